"""Mistake-driven procedures: the perceptron and its relatives, and Winnow.

Algorithm numbers are those of Duda, Hart and Stork, chapter 5. `Options` lists the shared keywords.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Unpack

import jax
import jax.numpy as jnp

from toolkit import criteria
from toolkit.checks import (
    check_data,
    check_flag,
    check_matrix,
    check_number,
    check_queries,
    check_size,
    column_names,
    require,
)
from toolkit.descent import ties
from toolkit.descent.procedure import Options, run_rule
from toolkit.descent.rules import ErrorCorrecting, Rule, Visit
from toolkit.descent.run import Run
from toolkit.kernels import Kernel, check_kernel
from toolkit.patterns import Patterns
from toolkit.results import equation
from toolkit.runtime import Array, boundary, pytree
from toolkit.scaling import Scaling, standardising

WINNOW_MASS = 4
"""With the default α, one entry of a⁺ or a⁻ may grow to this multiple of all that they held at first."""


def _run(name: str, rule: Rule, X: Any, labels: Any, b: Any, rate: Any, options: Options) -> Run:
    """Correct mistakes until none is left. A short pattern's small step is no stall, so tol is 0."""
    options.setdefault("tol", 0)
    return run_rule(name, rule, X, labels, b, rate, **options)


def perceptron(
    X: Any, labels: Any, *, b: Any = 0, rate: Any = 1, batch: bool | str = False, **options: Unpack[Options]
) -> Run:
    """Algorithm 4: a ← a + η(k) y wherever a·y ≤ b.

    `max_epochs=T` is the perceptron with offset for T passes.
    A schedule and a margin b make it Algorithm 5. `batch=True` adds all the misclassified patterns at once,
    which is Algorithm 3, or 6 with a schedule.

    Args:
        X: One row per pattern.
        labels: One label per row, of two classes.
        b: The target of the scores: a number, or one per row.
        rate: η: a number, or a JAX function of k, which counts from 1.
        batch: True to step on the sum over all the patterns, or "mean" on their mean.
        options: Any of `start`, `scale`, `max_epochs`, `max_corrections`, `tol`, `offset`, `record`,
            `positive`, `order` and `seed`.

    >>> X, labels = tk.datasets.three_patterns()
    >>> tk.perceptron(X, labels).path.tolist()[1:]
    [[1.0, -1.0, 0.0], [0.0, -2.0, 0.0], [1.0, -2.0, 0.5]]
    """
    rule = ErrorCorrecting(criterion=criteria.perceptron, batch=batch)
    return _run("Batch perceptron" if batch else "Perceptron", rule, X, labels, b, rate, options)


@pytree
class Pocket(ErrorCorrecting):
    """Its memory is the best weights so far, and their number of errors."""

    def begin(self, patterns: Patterns, a: Array, rounding: Array = 0.0) -> Any:
        return a, ties.score_all(patterns, a, ties.accumulate(rounding, a))[1].sum()

    def step(self, patterns: Patterns, a: Array, memory: Any, visit: Visit) -> tuple[Array, Any, Array]:
        a, _, rate = super().step(patterns, a, memory, visit)
        candidate = self.begin(patterns, a, visit.rounding)
        better = (candidate[1] < memory[1]) | (candidate[1] == 0)
        return a, jax.tree.map(partial(jnp.where, better), candidate, memory), rate

    def answer(self, a: Array, memory: Any, visits: Array) -> Array:
        return memory[0]

    def step_work(self, rows: int, width: int) -> int:
        return rows * width


def pocket(X: Any, labels: Any, *, b: Any = 0, rate: Any = 1, **options: Unpack[Options]) -> Run:
    """The perceptron, a ← a + η y wherever a·y ≤ b, returning the first weights with the fewest errors.

    `path` is the perceptron's own, so the result is one of its rows.

    Args:
        X: One row per pattern.
        labels: One label per row, of two classes.
        b: The target of the scores: a number, or one per row.
        rate: η: a number, or a JAX function of k, which counts from 1.
        options: Any of `start`, `scale`, `max_epochs`, `max_corrections`, `tol`, `offset`, `record`,
            `positive`, `order` and `seed`.

    >>> X, labels = tk.datasets.pair(1, 3)
    >>> tk.pocket(X, labels).errors < tk.perceptron(X, labels).errors
    True
    """
    return _run("Pocket perceptron", Pocket(criterion=criteria.perceptron), X, labels, b, rate, options)


@pytree
class Averaged(ErrorCorrecting):
    """Its memory is Σ (k − 1) Δa: what the visits before each correction lacked."""

    def begin(self, patterns: Patterns, a: Array) -> Any:
        return jnp.zeros_like(a)

    def step(self, patterns: Patterns, a: Array, memory: Any, visit: Visit) -> tuple[Array, Any, Array]:
        new, _, rate = super().step(patterns, a, memory, visit)
        return new, memory + (visit.k - 1) * (new - a), rate

    def answer(self, a: Array, memory: Any, visits: Array) -> Array:
        return a - memory / visits


def averaged_perceptron(X: Any, labels: Any, *, b: Any = 0, rate: Any = 1, **options: Unpack[Options]) -> Run:
    """The perceptron, returning the mean of its weights after every visit of `max_epochs` passes.

    `path` is the perceptron's own. Once it makes no more mistakes, the remaining passes count unrun.

    Args:
        X: One row per pattern.
        labels: One label per row, of two classes.
        b: The target of the scores: a number, or one per row.
        rate: η: a number, or a JAX function of k, which counts from 1.
        options: Any of `start`, `scale`, `max_epochs`, `max_corrections`, `tol`, `offset`, `record`,
            `positive`, `order` and `seed`.

    >>> X, labels = tk.datasets.three_patterns()
    >>> tk.averaged_perceptron(X, labels, max_epochs=2).a.round(3).tolist()
    [0.667, -1.667, 0.167]
    """
    return _run("Averaged perceptron", Averaged(criterion=criteria.perceptron), X, labels, b, rate, options)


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
    return _run(
        "Balanced Winnow", Winnow(criterion=criteria.perceptron, alpha=base), X, labels, b, 1, options
    )


@pytree
class OnCoefficients(ErrorCorrecting):
    """The perceptron on coefficients. Its patterns are z (1, k(x, x₁), k(x, x₂), …)."""

    is_gradient_step = False
    signs: Array

    def step(self, patterns: Patterns, a: Array, memory: Any, visit: Visit) -> tuple[Array, Any, Array]:
        place = jnp.arange(len(a))
        direction = jnp.where(place == visit.row + 1, self.signs[visit.row], jnp.where(place, 0, visit.y))
        return super().step(patterns, a, memory, visit._replace(y=direction))


@pytree
class KernelRun(Run):
    """A run whose `a` is the offset and then one signed coefficient per training row."""

    X: Array
    kernel: Kernel
    columns: Scaling | None
    """With `scale=True`: the map that X has been through, and that new rows go through."""

    def _line(self) -> Array:
        """(offset, weights) in the user's units, for a linear kernel."""
        xp = boundary(self.a, self.X).xp
        a = xp.concat([self.a[..., :1], (self.a[..., 1:, None] * self.X).sum(-2)], axis=-1)
        return a if self.columns is None else self.columns.to_user(a)

    @property
    def offset(self) -> Array:
        return (self._line() if self.kernel.name == "linear" else self.a)[..., 0][()]

    @property
    def weights(self) -> Array:
        if self.kernel.name != "linear":
            raise ValueError(
                f"The {self.kernel.name} kernel has no weight per feature. Use decision_function."
            )
        return self._line()[..., 1:]

    def _scores(self, X: Any) -> Array:
        if self.columns is not None:
            points, single = check_queries(X, self.X.shape[-1])
            X = self.columns.rows(points[0] if single else points)
        return self.kernel.expansion(X, self.X, self.a[1:]) + self.a[0]

    def equation(self, names: Sequence[str] | None = None) -> str:
        return f"g(x) = {equation(self.a[0], [])} + Σ aᵢ k(xᵢ, x), {self.kernel}"

    def _on_scale(self) -> str:
        return ""  # its patterns are kernel values, which say nothing of the user's columns

    def _weight_names(self) -> None:
        """Its coefficients belong to rows, not to columns."""


def kernel_perceptron(
    X: Any,
    labels: Any,
    *,
    kernel: Any = "rbf",
    gamma: Any = "scale",
    degree: int = 3,
    coef0: float = 0,
    b: Any = 0,
    rate: Any = 1,
    **options: Unpack[Options],
) -> KernelRun:
    """The perceptron in a kernel's feature space: g(x) = a₀ + Σ aᵢ k(xᵢ, x), and a mistake on row i adds η zᵢ
    to aᵢ and to a₀. It holds the whole Gram matrix.

    Args:
        X: One row per pattern.
        labels: One label per row, of two classes.
        kernel, gamma, degree, coef0: As in `svm`.
        b: The target of the scores: a number, or one per row.
        rate: η: a number, or a JAX function of k, which counts from 1.
        options: Any of `start`, `scale`, `max_epochs`, `max_corrections`, `tol`, `offset`, `record`,
            `positive`, `order` and `seed`.

    >>> X, labels = [[0, 0], [2, 2], [0, 2], [2, 0]], [1, 1, -1, -1]
    >>> tk.kernel_perceptron(X, labels).predict(X).tolist()
    [1, 1, -1, -1]
    """
    names, (X, signs, _) = column_names(X), check_data(X, labels, options.get("positive"))
    check_size(len(X), len(X), "The Gram matrix")
    columns = (
        standardising(X, options.get("offset", True))
        if check_flag(options.pop("scale", False), "scale")
        else None
    )
    X = X if columns is None else columns.rows(X)
    function = check_kernel(kernel, X, gamma, degree, coef0)
    gram = check_matrix(function.matrix(X), "The Gram matrix")
    call = boundary(gram, signs)
    rule = OnCoefficients(criterion=criteria.perceptron, signs=call.pad(signs, call.shape(len(X), 1)[0]))
    run = _run("Kernel perceptron", rule, gram, labels, b, rate, options)
    return KernelRun(**vars(replace(run, names=names)), X=X.copy(), kernel=function, columns=columns)
