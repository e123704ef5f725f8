"""Descent on a criterion: any criterion, relaxation, LMS, Newton's method and Pegasos.

Algorithm numbers are those of Duda, Hart and Stork, chapter 5. `Options` lists the shared keywords.
"""

from dataclasses import replace
from typing import Any, Unpack

import jax.numpy as jnp

from toolkit import criteria, schedules
from toolkit.checks import check_number, check_penalty
from toolkit.criteria import Criterion
from toolkit.descent.loop import Derived
from toolkit.descent.losses import curvature, slope
from toolkit.descent.minimisers import AnyCriterion, Minimiser
from toolkit.descent.newton import Newton
from toolkit.descent.options import Options
from toolkit.descent.procedure import run_rule
from toolkit.descent.rules import ErrorCorrecting, Visit
from toolkit.descent.run import Run
from toolkit.patterns import Patterns
from toolkit.runtime import Array, boundary, pytree


@pytree
class OptimalStep(AnyCriterion):
    """Batch descent to the lowest point along the gradient of the criterion's quadratic model."""

    def step(self, patterns: Patterns, a: Array, memory: Any, visit: Visit) -> tuple[Array, Any, Array]:
        Y, scores, b, norm2, *_ = visit
        gradient = self.gradient(patterns, a, slope(self.criterion, scores, b, norm2))
        along = curvature(self.criterion, scores, b, norm2) @ (Y @ gradient) ** 2
        along += 2 * self.penalty_at(gradient, patterns.count)  # as for any quadratic form
        rate = jnp.where(along > 0, gradient @ gradient / jnp.where(along > 0, along, 1), 0)
        return super().step(patterns, a, memory, visit._replace(rate=rate))


def descend(
    criterion: Criterion,
    X: Any,
    labels: Any,
    *,
    b: Any,
    penalty: Any = 0,
    rate: Any = None,
    batch: bool | str | None = None,
    **options: Unpack[Options],
) -> Run:
    """Algorithm 1, gradient descent on any criterion: a ← a − η(k) ∇J(a).

    J is one pattern's loss at a time or, with `batch=True`, their sum. `rate` is a number, a schedule, or
    "optimal" for the batch step ‖∇J‖² / (∇Jᵀ H ∇J). By default it is one over the criterion's curvature.

    Args:
        criterion: One pattern's loss, as a JAX function of its score, b and ‖y‖².
        X: One row per pattern.
        labels: One label per row, of two classes.
        b: The target of the scores: a number, or one per row.
        penalty: λ, which adds λ‖w‖² / 2 to each pattern's loss.
        rate: η: a number, a JAX function of k, or "optimal".
        batch: True to step on the sum over all the patterns, or "mean" on their mean.
        options: Any of `start`, `scale`, `max_epochs`, `max_corrections`, `tol`, `offset`, `record`,
            `positive`, `order` and `seed`.

    >>> X, labels = tk.datasets.three_patterns()
    >>> tk.descend(tk.criteria.perceptron, X, labels, b=0, rate=1).a.tolist()
    [1.0, -2.0, 0.5]
    """
    name = f"Descent on {getattr(criterion, '__name__', 'a criterion')}"
    penalty = check_penalty(penalty)
    if not (isinstance(rate, str) and rate == "optimal"):
        rule = AnyCriterion(criterion=criterion, penalty=penalty, batch=batch or False)
        return run_rule(name, rule, X, labels, b, Derived() if rate is None else rate, **options)
    if batch is False:
        raise ValueError('rate="optimal" is a batch step, so batch cannot be False.')
    return run_rule(
        name, OptimalStep(criterion=criterion, penalty=penalty, batch=True), X, labels, b, 1, **options
    )


def relaxation(
    X: Any,
    labels: Any,
    *,
    b: Any = 1,
    rate: Any = None,
    batch: bool | str = False,
    **options: Unpack[Options],
) -> Run:
    """Algorithm 9, or 8 with `batch=True`: a ← a + η (b − a·y) y / ‖y‖², for each y with a·y ≤ b.

    The default η is 1.5, divided for a batch by the largest eigenvalue of Σ yyᵀ / ‖y‖².

    Args:
        X: One row per pattern.
        labels: One label per row, of two classes.
        b: The target of the scores: a number, or one per row.
        rate: η: a number, or a JAX function of k, which counts from 1.
        batch: True to step on the sum over all the patterns, or "mean" on their mean.
        options: Any of `start`, `scale`, `max_epochs`, `max_corrections`, `tol`, `offset`, `record`,
            `positive`, `order` and `seed`.

    >>> X, labels = tk.datasets.three_patterns()
    >>> tk.relaxation(X, labels).a.round(4).tolist()
    [0.8175, -2.0025, 0.66]
    """
    if rate is None:
        rate = Derived(multiple=1.5) if batch else 1.5
    rule = ErrorCorrecting(criterion=criteria.relaxation, batch=batch)
    return run_rule("Batch relaxation" if batch else "Relaxation", rule, X, labels, b, rate, **options)


def lms(
    X: Any,
    labels: Any,
    *,
    b: Any = 1,
    rate: Any = None,
    batch: bool | str = False,
    threshold: float | None = None,
    **options: Unpack[Options],
) -> Run:
    """Algorithm 10, the Widrow-Hoff rule: a ← a + η(k) (b − a·y) y.

    `threshold` adds the printed stop, after the first step that is shorter. That is not convergence. The
    default η is 1 / max ‖y‖², or for a batch one over the largest eigenvalue of Σ yyᵀ.

    Args:
        X: One row per pattern.
        labels: One label per row, of two classes.
        b: The target of the scores: a number, or one per row.
        rate: η: a number, or a JAX function of k, which counts from 1.
        batch: True to step on the sum over all the patterns, or "mean" on their mean.
        threshold: The step length below which to stop.
        options: Any of `start`, `scale`, `max_epochs`, `max_corrections`, `tol`, `offset`, `record`,
            `positive`, `order` and `seed`.

    >>> X, labels = tk.datasets.three_patterns()
    >>> tk.lms(X, labels, rate=0.5).weights.round(4).tolist()
    [-1.0, 2.0]
    """
    rule = Minimiser(criterion=criteria.least_squares, batch=batch, factor=0.5)
    rate = Derived() if rate is None else rate
    shortest = None if threshold is None else check_number(threshold, "threshold")
    return run_rule("Batch LMS" if batch else "LMS", rule, X, labels, b, rate, shortest, **options)


def newton(
    criterion: Criterion,
    X: Any,
    labels: Any,
    *,
    b: Any,
    penalty: Any = 0,
    rate: Any = 1,
    **options: Unpack[Options],
) -> Run:
    """Algorithm 2, Newton descent on a smooth criterion: a ← a − η H⁻¹ ∇J(a).

    A step that would go uphill is shortened, so it reaches the minimum of a convex criterion on columns of
    any scale. Where there is no minimum, as for the logistic loss on separable classes, it is DIVERGED.

    Args:
        criterion: One pattern's loss, as a JAX function of its score, b and ‖y‖².
        X: One row per pattern.
        labels: One label per row, of two classes.
        b: The target of the scores: a number, or one per row.
        penalty: λ, to minimise the mean loss plus λ‖w‖² / 2.
        rate: The longest η: a number, or a JAX function of k, which counts from 1.
        options: Any of `start`, `scale`, `max_epochs`, `max_corrections`, `tol`, `offset`, `record`,
            `positive`, `order` and `seed`.

    >>> tk.newton(tk.criteria.logistic, [0, 1, 2, 3], [0, 1, 0, 1], b=0).a.round(3).tolist()
    [-1.362, 0.908]
    """
    name = f"Newton descent on {getattr(criterion, '__name__', 'a criterion')}"
    rule = Newton(criterion=criterion, penalty=check_penalty(penalty))
    return run_rule(name, rule, X, labels, b, rate, **options)


def logistic(X: Any, labels: Any, *, penalty: Any = 0, **options: Unpack[Options]) -> Run:
    """Logistic regression: `newton` on log(1 + exp(−score)). scikit-learn's C is 1 / (nλ).

    Args:
        X: One row per pattern.
        labels: One label per row, of two classes.
        penalty: λ, to minimise the mean loss plus λ‖w‖² / 2. Separable classes need one.
        options: Any of `start`, `scale`, `max_epochs`, `max_corrections`, `tol`, `offset`, `record`,
            `positive`, `order` and `seed`.

    >>> tk.logistic([0, 1, 2, 3], [0, 1, 0, 1]).predict_proba([3]).round(3).tolist()
    [[0.204, 0.796]]
    """
    run = newton(criteria.logistic, X, labels, b=0, penalty=penalty, **options)
    return replace(run, name="Logistic regression")


def pegasos(
    X: Any, labels: Any, *, penalty: float = 0.01, b: Any = 1, rate: Any = None, **options: Unpack[Options]
) -> Run:
    """Pegasos, descent on the mean hinge loss plus λ‖w‖² / 2, where λ is `penalty`.

    At every visit w ← (1 − ηλ) w, and a ← a + η y if a·y ≤ 1 held before that. The offset is not shrunk.
    The default rate is η(k) = 1 / √k, divided by λ if that is above 1. It only approaches its minimum, so
    it usually ends with MAX_STEPS.

    Args:
        X: One row per pattern.
        labels: One label per row, of two classes.
        penalty: λ.
        b: The target of the scores: a number, or one per row.
        rate: η: a number, or a JAX function of k, which counts from 1.
        options: Any of `start`, `scale`, `max_epochs`, `max_corrections`, `tol`, `offset`, `record`,
            `positive`, `order` and `seed`.

    >>> X, labels = tk.datasets.three_patterns()
    >>> tk.pegasos(X, labels, penalty=0.1).predict(X).tolist()
    [1, 1, -1]
    """
    penalty = check_number(penalty, "penalty")
    if rate is None:
        rate = schedules.inverse_sqrt(1 / boundary(penalty).xp.maximum(penalty, 1))
    rule = Minimiser(criterion=criteria.perceptron, penalty=penalty)
    return run_rule("Pegasos", rule, X, labels, b, rate, **options)
