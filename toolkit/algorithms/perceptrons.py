"""Mistake-driven procedures: the perceptron and its relatives, and Winnow.

Algorithm numbers are those of Duda, Hart and Stork, chapter 5. `Options` lists the shared keywords.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import jax
import jax.numpy as jnp

from toolkit import criteria
from toolkit.checks import check_labels, check_matrix, check_number, check_size, column_names, require
from toolkit.descent import ties
from toolkit.descent.procedure import Options, run_rule
from toolkit.descent.rules import ErrorCorrecting, Rule, Visit
from toolkit.descent.run import Run
from toolkit.kernels import Kernel, check_kernel
from toolkit.patterns import Patterns
from toolkit.results import equation
from toolkit.runtime import Array, boundary, pytree


def _run(name: str, rule: Rule, X: Any, labels: Any, b: Any, rate: Any, options: Options) -> Run:
    """Correct mistakes until none is left. A short pattern's small step is no stall, so tol is 0."""
    options.setdefault("tol", 0)
    return run_rule(name, rule, X, labels, b, rate, **options)


def perceptron(
    X: Any, labels: Any, *, b: Any = 0, rate: Any = 1, batch: bool = False, **options: Unpack[Options]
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
        batch: Whether to step on all the patterns at once.
        options: Any of `start`, `max_epochs`, `tol`, `offset`, `record`, `positive`, `order` and `seed`.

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
        options: Any of `start`, `max_epochs`, `tol`, `offset`, `record`, `positive`, `order` and `seed`.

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
        options: Any of `start`, `max_epochs`, `tol`, `offset`, `record`, `positive`, `order` and `seed`.

    >>> X, labels = tk.datasets.three_patterns()
    >>> tk.averaged_perceptron(X, labels, max_epochs=2).a.round(3).tolist()
    [0.667, -1.667, 0.167]
    """
    return _run("Averaged perceptron", Averaged(criterion=criteria.perceptron), X, labels, b, rate, options)


@pytree
class Winnow(ErrorCorrecting):
    """Its memory is the exponents, on which it is a perceptron: a⁺ = α^θ and a⁻ = α^−θ."""

    is_gradient_step = False
    remedy = "Ask tk.separable(X, labels) whether a separator exists, or lower alpha."
    alpha: Array | None

    def begin(self, patterns: Patterns, a: Array) -> Any:
        growth = jnp.log(2) / abs(patterns.Y).max() if self.alpha is None else jnp.log(self.alpha)
        return jnp.arcsinh(a / 2) / growth, growth

    def step(self, patterns: Patterns, a: Array, memory: Any, visit: Visit) -> tuple[Array, Any, Array]:
        exponents, growth = memory
        exponents, _, rate = super().step(patterns, exponents, (), visit)
        return 2 * jnp.sinh(growth * exponents), (exponents, growth), rate


def winnow(X: Any, labels: Any, *, alpha: float | None = None, b: Any = 0, **options: Unpack[Options]) -> Run:
    """Algorithm 7, balanced Winnow: wherever a·y ≤ b, a⁺ᵢ ← α^yᵢ a⁺ᵢ and a⁻ᵢ ← α^−yᵢ a⁻ᵢ, with a = a⁺ − a⁻.

    Both halves start at 1. The default α > 1 is such that no correction more than doubles an entry.

    Args:
        X: One row per pattern.
        labels: One label per row, of two classes.
        alpha: The base α of the multiplicative update.
        b: The target of the scores: a number, or one per row.
        options: Any of `start`, `max_epochs`, `tol`, `offset`, `record`, `positive`, `order` and `seed`.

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

    @property
    def weights(self) -> Array:
        if self.kernel.name != "linear":
            raise ValueError(
                f"The {self.kernel.name} kernel has no weight per feature. Use decision_function."
            )
        return (self.a[..., 1:, None] * self.X).sum(-2)

    def _scores(self, X: Any) -> Array:
        return self.kernel.expansion(X, self.X, self.a[1:]) + self.offset

    def equation(self, names: Sequence[str] | None = None) -> str:
        return f"g(x) = {equation(self.offset, [])} + Σ aᵢ k(xᵢ, x), {self.kernel}"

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
        options: Any of `start`, `max_epochs`, `tol`, `offset`, `record`, `positive`, `order` and `seed`.

    >>> X, labels = [[0, 0], [2, 2], [0, 2], [2, 0]], [1, 1, -1, -1]
    >>> tk.kernel_perceptron(X, labels).predict(X).tolist()
    [1, 1, -1, -1]
    """
    names, X = column_names(X), check_matrix(X)
    check_size(len(X), len(X), "The Gram matrix")
    signs, _ = check_labels(labels, len(X), options.get("positive"))
    function = check_kernel(kernel, X, gamma, degree, coef0)
    gram = check_matrix(function.matrix(X), "The Gram matrix")
    call = boundary(gram, signs)
    rule = OnCoefficients(criterion=criteria.perceptron, signs=call.pad(signs, call.shape(len(X), 1)[0]))
    run = _run("Kernel perceptron", rule, gram, labels, b, rate, options)
    return KernelRun(**vars(replace(run, names=names)), X=X.copy(), kernel=function)
