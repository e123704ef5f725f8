"""Balanced Winnow: Algorithm 7 of Duda, Hart and Stork, chapter 5."""

from typing import Any, NamedTuple, Unpack

import jax.numpy as jnp

from toolkit import criteria
from toolkit.algorithms.perceptrons import correct_mistakes
from toolkit.checks import check_number, require
from toolkit.descent.options import Options
from toolkit.descent.rules import ErrorCorrecting, Visit
from toolkit.descent.run import Run
from toolkit.patterns import Patterns
from toolkit.runtime import Array, pytree

WINNOW_MASS = 4
"""With the default α, one entry of a⁺ or a⁻ may grow to this multiple of all that they held at first."""


class Exponents(NamedTuple):
    exponents: Array
    growth: Array
    """log α."""
    first_growth: Array
    limit: Array
    """The most that the default α lets an exponent of e reach."""


@pytree
class Winnow(ErrorCorrecting):
    """Its memory is the exponents, on which it is a perceptron: a⁺ = α^θ and a⁻ = α^−θ."""

    is_gradient_step = False
    remedy = "Ask tk.separable(X, labels) whether a separator exists, or lower alpha."
    alpha: Array | None

    def begin(self, patterns: Patterns, a: Array) -> Exponents:
        sizes, powers = abs(patterns.Y).max(0), jnp.arcsinh(a / 2)
        growth = jnp.log(2) / sizes.max() if self.alpha is None else jnp.log(self.alpha)
        limit = jnp.maximum(jnp.log(WINNOW_MASS * (sizes > 0).sum()), abs(powers).max())
        return Exponents(powers / growth, growth, growth, limit)

    def step(self, patterns: Patterns, a: Array, memory: Any, visit: Visit) -> tuple[Array, Any, Array]:
        exponents, growth, first_growth, limit = memory
        exponents, _, rate = super().step(patterns, exponents, (), visit)
        if self.alpha is None:
            growth /= jnp.maximum(growth * abs(exponents).max() / limit, 1)
        a = 2 * jnp.sinh(growth * exponents) * (first_growth / growth)
        return a, Exponents(exponents, growth, first_growth, limit), rate


def winnow(X: Any, labels: Any, *, alpha: float | None = None, b: Any = 0, **options: Unpack[Options]) -> Run:
    """Algorithm 7, balanced Winnow: wherever a·y ≤ b, a⁺ᵢ ← α^yᵢ a⁺ᵢ and a⁻ᵢ ← α^−yᵢ a⁻ᵢ, with a = a⁺ − a⁻.

    Both halves start at 1. A fixed α can diverge on separable data, so the default one adapts. At first no
    correction more than doubles an entry. It is lowered, for the corrections so far too, just enough that no
    entry outgrows 4 times their number. That converges wherever a separator exists.

    Args:
        X: One row per pattern.
        labels: One label per row, of two classes.
        alpha: The base α of the multiplicative update.
        b: The target of the scores: a number, or one per row.
        options: Any of `start`, `scale`, `max_epochs`, `max_corrections`, `tol`, `offset`, `record`,
            `positive`, `order` and `seed`.

    >>> X, labels = tk.datasets.three_patterns()
    >>> tk.winnow(X, labels).predict(X).tolist()
    [1, 1, -1]
    """
    base = None if alpha is None else check_number(alpha, "alpha")
    require(base is None or base > 1, lambda: f"alpha must be above 1, not {base:g}.")
    if "rate" in options:
        raise TypeError("winnow takes alpha in place of a rate.")
    return correct_mistakes(
        "Balanced Winnow", Winnow(criterion=criteria.perceptron, alpha=base), X, labels, b, 1, options
    )
