"""The perceptron, and its pocket and averaged forms.

Algorithm numbers are those of Duda, Hart and Stork, chapter 5. `Options` lists the shared keywords.
"""

from functools import partial
from typing import Any, Unpack

import jax
import jax.numpy as jnp

from toolkit import criteria
from toolkit.descent import ties
from toolkit.descent.options import Options
from toolkit.descent.procedure import run_rule
from toolkit.descent.rules import ErrorCorrecting, Rule, Visit
from toolkit.descent.run import Run
from toolkit.patterns import Patterns
from toolkit.runtime import Array, pytree


def correct_mistakes(name: str, rule: Rule, X: Any, labels: Any, b: Any, rate: Any, options: Options) -> Run:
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
    return correct_mistakes("Batch perceptron" if batch else "Perceptron", rule, X, labels, b, rate, options)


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
    return correct_mistakes(
        "Pocket perceptron", Pocket(criterion=criteria.perceptron), X, labels, b, rate, options
    )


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
    return correct_mistakes(
        "Averaged perceptron", Averaged(criterion=criteria.perceptron), X, labels, b, rate, options
    )
