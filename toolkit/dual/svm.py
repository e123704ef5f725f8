"""`svm` and `separable`: from a user's arguments to a `Fit`."""

from dataclasses import replace
from typing import Any

import numpy as np

from toolkit.checks import (
    Classes,
    check_count,
    check_labels,
    check_matrix,
    check_number,
    check_vector,
    require,
)
from toolkit.dual.confirm import confirmed
from toolkit.dual.derivative import solve_differentiably
from toolkit.dual.fit import Fit, Separability
from toolkit.dual.problem import FEW_FEATURES, STORED_ROWS, Problem
from toolkit.dual.report import Report, report, spoiled, status_of
from toolkit.dual.solver import solve
from toolkit.kernels import Kernel, check_kernel
from toolkit.runtime import Array, Boundary, Ordinary, boundary

EXACT_ROWS = 4096
"""Past this many rows, a kernel problem stops at `LARGE_TOL` unless `tol` is given."""
LARGE_TOL = 1e-3
"""LIBSVM's default, in the same measure."""
BASE_STEPS = 5000
"""The default budget is this and one step per row: far more than any problem that can be solved takes."""
QUICK_ROWS, QUICK_ENTRIES = 2048, 2**18
"""A problem within these sizes is one compiled call. A larger one goes phase by phase."""


def _weights(sample_weight: Any, signs: Array, classes: Classes) -> Array:
    if sample_weight is None:
        return np.ones(len(signs))
    weights = check_vector(sample_weight, "sample_weight", len(signs), "one per row", scalar=True)
    require(
        weights.min() >= 0,
        lambda: f"sample_weight cannot be negative, but is {weights.min():g} in row {weights.argmin()}.",
    )
    negative, positive = (((signs == sign) & (weights > 0)).any() for sign in (-1, 1))
    require(
        negative & positive,
        lambda: (
            f"sample_weight is zero on every row of class {classes[int(negative)]!r}, which leaves one class."
        ),
    )
    return weights.copy()


def _check_range(kernel: Kernel, X: Array, weights: Array) -> None:
    """A polynomial is largest on the diagonal, so an overflow shows there before any work is done."""
    base = kernel.gamma * ((X * X).sum(1) * (weights > 0)).max() + abs(kernel.coef0)
    require(
        base <= float(np.finfo(base.dtype).max) ** (1 / kernel.degree),
        lambda: f"The {kernel} overflows on these data. Rescale X, or lower the degree.",
    )


def _start(start: Any, rows: int) -> Array | None:
    if start is None:
        return None
    alpha = start.alpha if isinstance(start, Fit) else start
    if isinstance(start, Fit) and len(alpha) < rows:
        call = boundary(alpha)
        alpha = call.pad(call.convert(alpha), rows)
    return check_vector(alpha, "start", rows, "one multiplier per row")


def _solve_at_once(problem: Problem) -> Report:
    return report(problem, solve(problem))


def _solve_traced(problem: Problem) -> Report:
    return report(problem, spoiled(problem, solve_differentiably(problem)))


def _padded(call: Boundary, problem: Problem) -> Problem:
    (rows, features), constant = problem.X.shape, int(problem.on_features)  # which adds a column of its own
    height, width = problem.kernel.padded_shape(call, rows, features + constant)
    return replace(
        problem,
        X=call.pad(problem.X, height, width - constant),
        signs=call.pad(problem.signs, height),
        bounds=call.pad(problem.bounds, height),
        start=None if problem.start is None else call.pad(problem.start, height),
    )


def _solve_ordinary(call: Ordinary, problem: Problem, padded: Problem) -> Report:
    (rows, features), height = problem.X.shape, len(padded.X)
    if padded.X.size <= QUICK_ENTRIES and height <= (QUICK_ROWS if problem.on_features else STORED_ROWS):
        found = call.driver().run(_solve_at_once, padded)
    else:
        work = rows * features * (min(rows, features) if problem.on_features else rows)
        with call.driver(parallel_work=work).showing_progress("SVM") as driver:
            padded = driver.put(padded)
            found = driver.run(report, padded, solve(padded, driver))
    found = call.fetch(found)
    w = None if found.w is None else found.w[:features].copy()
    return confirmed(
        problem, found._replace(alpha=found.alpha[:rows].copy(), w=w, witness=found.witness[:rows])
    )


def svm(
    X: Any,
    labels: Any,
    *,
    C: Any = None,
    kernel: Any = "linear",
    gamma: Any = "scale",
    degree: int = 3,
    coef0: Any = 0,
    sample_weight: Any = None,
    penalize_offset: bool = False,
    start: Any = None,
    tol: float | None = None,
    max_steps: int | None = None,
    positive: Any = None,
) -> Fit:
    """The support vector machine: minimise ½‖w‖² + C Σ max(0, 1 − z f(x)), or with no `C` a hard margin.

    Args:
        X: One row per pattern.
        labels: One label per row, of two classes.
        C: The cost of a violation. None and infinity give a hard margin.
        kernel: "linear", "poly", "rbf" or a JAX function of two points.
        gamma, degree, coef0: As in scikit-learn: (γ x·x′ + c)^p and exp(−γ‖x − x′‖²).
        sample_weight: Multiplies each row's C.
        penalize_offset: Whether to put the offset inside the norm.
        start: An earlier fit, on these rows or the first of them.
        tol: The KKT violation to accept, in LIBSVM's measure. By default only rounding, except for a kernel
            on more than 4,096 rows.
        max_steps: The budget. By default 5,000 plus the number of rows.
        positive: The label of the positive class. By default, the greater one.

    >>> fit = tk.svm([[0, 0], [2, 0], [0, 2], [3, 3]], [-1, 1, 1, 1])
    >>> fit.weights.round(9).tolist(), fit.support.tolist()
    ([1.0, 1.0], [0, 1, 2])
    """
    X = check_matrix(X)
    rows, features = X.shape
    signs, classes = check_labels(labels, rows, positive)
    C = np.inf if C is None else check_number(C, "C", infinite=True)
    weights = _weights(sample_weight, signs, classes)
    function = check_kernel(kernel, X, gamma, degree, coef0)
    if function.name == "poly":
        _check_range(function, X, weights)
    start = _start(start, rows)
    exact = rows <= EXACT_ROWS or (function.name == "linear" and features <= FEW_FEATURES)
    tol = LARGE_TOL * (not exact) if tol is None else check_number(tol, "tol", zero=True)
    call = boundary(X, signs, C, weights, function, start, tol)
    hard = call.xp.isinf(C)  # kept out of the product, where 0 · ∞ would spoil the value or its gradient
    problem = Problem(
        X=X,
        signs=signs,
        bounds=call.xp.where(hard & (weights > 0), np.inf, call.xp.where(hard, 1, C) * weights),
        filled=call.filled(rows),
        kernel=function,
        tied=not penalize_offset,
        start=start,
        tol=tol,
        max_steps=BASE_STEPS + rows if max_steps is None else check_count(max_steps, "max_steps"),
        on_features=function.name == "linear" and min(X.shape) <= FEW_FEATURES,
        hard=not (isinstance(C, float) and np.inf > C),
    )
    padded = _padded(call, problem)
    if isinstance(call, Ordinary):
        found = _solve_ordinary(call, problem, padded)
    else:
        found = call.solve(_solve_traced, padded)
    return Fit(
        name="SVM",
        classes=classes,
        status=status_of(call, found),
        errors=found.errors,
        alpha=found.alpha,
        offset=found.offset,
        w=found.w,
        margin=found.margin,
        objective=found.objective,
        gap=found.gap,
        witness=found.witness,
        steps=found.steps,
        X=padded.X[:rows, :features],
        signs=signs,
        C=C,
        sample_weight=weights,
        kernel=function,
        penalize_offset=bool(penalize_offset),
    )


def separable(X: Any, labels: Any, **options: Any) -> Separability:
    """Whether a hyperplane separates the classes: true with a separator, or false with a witness.

    Args:
        X: One row per pattern.
        labels: One label per row, of two classes.
        options: Those of `svm`, such as a kernel.

    >>> X, labels = [[0, 0], [2, 2], [0, 2], [2, 0]], [1, 1, -1, -1]
    >>> bool(tk.separable(X, labels)), bool(tk.separable(X, labels, kernel="rbf"))
    (False, True)
    """
    if "C" in options:
        raise ValueError("separable asks about a hard margin, so it takes no C.")
    return Separability(fit=svm(X, labels, **options))
