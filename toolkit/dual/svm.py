"""`svm` and `separable`: from a user's arguments to a `Fit`."""

from dataclasses import replace
from typing import Any

import numpy as np

from toolkit.checks import (
    Classes,
    check_count,
    check_flag,
    check_labels,
    check_matrix,
    check_number,
    check_vector,
    column_names,
    require,
)
from toolkit.dual.confirm import confirmed
from toolkit.dual.fit import Fit, Separability
from toolkit.dual.monomials import few_monomials
from toolkit.dual.problem import FEW_FEATURES, Problem
from toolkit.dual.report import Report, checked_for_shift, status_of
from toolkit.dual.routes import LARGE_TOL, solved
from toolkit.dual.tidy import without_noise
from toolkit.kernels import Kernel, check_kernel
from toolkit.runtime import Array, Boundary, boundary
from toolkit.scaling import Scaling, standardising

EXACT_ROWS = 4096
"""Past this many rows, a problem that is not solved on its features stops at `LARGE_TOL` by default."""
BASE_STEPS = 5000
"""The default budget is this and one step per row: far more than any problem that can be solved takes."""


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
    """An overflow is refused before any work is done."""
    require(
        (kernel.is_finite_at(boundary(X).squared_lengths(X)) | (weights == 0)).all(),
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


def _in_users_units(call: Boundary, found: Report, scaling: Scaling) -> Report:
    a = scaling.to_user(call.xp.append(found.offset, found.w))
    offset = a[0] if call.traced else without_noise(a[0])
    return checked_for_shift(found._replace(offset=offset, w=a[1:]), scaling.centre)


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
    scale: bool = False,
    offset: bool = True,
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
        scale: Whether to train on standardised columns. Queries and weights stay in the units of X.
        offset: False puts the hyperplane through the origin.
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
    names, given = column_names(X), check_matrix(X)
    rows, features = given.shape
    signs, classes = check_labels(labels, rows, positive)
    C = np.inf if C is None else check_number(C, "C", infinite=True)
    weights = _weights(sample_weight, signs, classes)
    offset = check_flag(offset, "offset")
    penalize_offset = check_flag(penalize_offset, "penalize_offset") and offset
    scaling = standardising(given, offset, weights) if check_flag(scale, "scale") else None
    X = given if scaling is None else scaling.rows(given)
    function = check_kernel(kernel, X, gamma, degree, coef0)
    if function.name == "poly":
        _check_range(function, X, weights)
    start = _start(start, rows)
    tol = None if tol is None else check_number(tol, "tol", zero=True)
    call = boundary(X, signs, C, weights, function, start, tol)
    hard = call.xp.isinf(C)  # kept out of the product, where 0 · ∞ would spoil the value or its gradient
    problem = Problem(
        X=X,
        signs=signs,
        bounds=call.xp.where(hard & (weights > 0), np.inf, call.xp.where(hard, 0, C) * weights),
        filled=call.filled(rows),
        kernel=function,
        tied=offset and not penalize_offset,
        has_offset=offset,
        start=start,
        tol=tol,
        max_steps=BASE_STEPS + rows if max_steps is None else check_count(max_steps, "max_steps"),
        on_features=function.name == "linear" and min(X.shape) <= FEW_FEATURES,
        hard=not (isinstance(C, float) and np.inf > C),
    )
    monomials = few_monomials(call, problem)
    if tol is None:
        exact = rows <= EXACT_ROWS or monomials or (function.name == "linear" and features <= FEW_FEATURES)
        problem = replace(problem, tol=0.0 if exact else LARGE_TOL)
    found, kept = solved(call, problem, monomials)
    if scaling is not None and function.name == "linear":
        found = _in_users_units(call, found, call.convert(scaling))
    fit = Fit(
        name="SVM",
        classes=classes,
        status=status_of(call, found),
        errors=found.errors,
        names=names,
        alpha=found.alpha,
        offset=found.offset,
        w=None if monomials else found.w,
        coefficients=found.w if monomials else None,
        monomials=monomials,
        margin=found.margin,
        objective=found.objective,
        gap=found.gap,
        separates=found.separates,
        witness=found.witness,
        steps=found.steps,
        X=kept if scaling is None else call.convert(given.copy()),
        signs=signs,
        C=C,
        sample_weight=weights,
        kernel=function,
        scaling=scaling,
        has_offset=offset,
        penalize_offset=penalize_offset,
    )
    return fit if call.traced else confirmed(fit)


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
