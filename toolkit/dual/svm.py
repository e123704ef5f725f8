"""`svm` and `separable`: from a user's arguments to a `Fit`."""

from typing import Any

import numpy as np

from toolkit import sparse
from toolkit.checks import (
    MAX_CELLS,
    Classes,
    check_classes,
    check_concrete,
    check_count,
    check_flag,
    check_labels,
    check_matrix,
    check_number,
    check_sample_weight,
    check_sparse,
    check_vector,
    column_names,
    is_sparse,
    require,
)
from toolkit.dual import multiclass as many
from toolkit.dual.fit import Fit, Separability
from toolkit.dual.task import Task
from toolkit.kernels import NAMES, Kernel, check_kernel, check_scale
from toolkit.runtime import Array, boundary
from toolkit.scaling import standardising


def _checked(X: Any, may_stay_sparse: bool) -> Array:
    """Sparse rows stay so if they are wide, to be solved on their Gram matrix. That has a limit too."""
    if not (may_stay_sparse and is_sparse(X) and X.ndim == 2):
        return check_matrix(X)
    rows, features = X.shape
    stays = sparse.is_worthwhile(X) and (rows**2 <= MAX_CELLS or rows * features > MAX_CELLS)
    return check_sparse(X) if stays else check_matrix(X)


def _weights(sample_weight: Any, codes: Array, classes: Classes) -> Array:
    """`codes` has each row's index among the classes."""
    weights = check_sample_weight(sample_weight, len(codes))
    if sample_weight is None:
        return weights
    present = ((codes == np.arange(len(classes))[:, None]) & (weights > 0)).any(1)
    left = ", which leaves one class" * (len(classes) == 2)
    require(
        present.all(),
        lambda: f"sample_weight is zero on every row of class {classes[present.argmin()]!r}{left}.",
    )
    return weights.copy()


def _many_classes(labels: Any, rows: int, strategy: Any, **two_class_options: Any) -> tuple[Array, Classes]:
    """Each row's index among the classes, and those."""
    if not isinstance(strategy, str) or strategy not in many.STRATEGIES:
        raise ValueError(f'multiclass must be "ovo" or "ovr", not {strategy!r}.')
    for name, value in two_class_options.items():
        if value is not None:
            raise ValueError(f"{name} is for two classes, so it cannot be given with multiclass.")
    check_concrete(labels, "multiclass needs labels that are not traced, since they fix its shape.")
    given, classes = check_classes(labels, rows)
    return np.searchsorted(np.array(classes, given.dtype), given), classes


def _check_range(kernel: Kernel, X: Array, weights: Array) -> None:
    """An overflow is refused before any work is done."""
    lengths = sparse.squared_lengths(X) if is_sparse(X) else boundary(X).squared_lengths(X)
    require(
        (kernel.is_finite_at(lengths) | (weights == 0)).all(),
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
    multiclass: str | None = None,
) -> Any:
    """The support vector machine: minimise ½‖w‖² + C Σ max(0, 1 − z f(x)), or with no `C` a hard margin.

    Args:
        X: One row per pattern, dense or sparse. With `kernel="precomputed"`, the Gram matrix.
        labels: One label per row, of two classes unless `multiclass` is given.
        C: The cost of a violation. None and infinity give a hard margin.
        kernel: "linear", "poly", "rbf", "sigmoid", "precomputed" or a JAX function of two points.
        gamma, degree, coef0: As in scikit-learn: (γ x·x′ + c)^p, exp(−γ‖x − x′‖²) and tanh(γ x·x′ + c).
        sample_weight: Multiplies each row's C.
        scale: Whether to train on standardised columns. Queries and weights stay in the units of X.
        offset: False puts the hyperplane through the origin.
        penalize_offset: Whether to put the offset inside the norm.
        start: An earlier fit, on these rows or the first of them.
        tol: The KKT violation to accept, in LIBSVM's measure. By default only rounding, except for a kernel
            on more than 4,096 rows.
        max_steps: The budget. By default 5,000 plus the number of rows.
        positive: The label of the positive class. By default, the greater one.
        multiclass: "ovo" for an SVM on each pair of classes, or "ovr" for one on each against the rest.

    >>> fit = tk.svm([[0, 0], [2, 0], [0, 2], [3, 3]], [-1, 1, 1, 1])
    >>> fit.weights.round(9).tolist(), fit.support.tolist()
    ([1.0, 1.0], [0, 1, 2])
    """
    scale = check_scale(scale, kernel)
    traced = boundary(labels, C, gamma, coef0, sample_weight, start, tol).traced
    given = _checked(X, may_stay_sparse=isinstance(kernel, str) and kernel in NAMES and not (scale or traced))
    rows = given.shape[0]
    if multiclass is None:
        signs, classes = check_labels(labels, rows, positive)
        codes = signs > 0
    else:
        codes, classes = _many_classes(labels, rows, multiclass, start=start, positive=positive)
    C = np.inf if C is None else check_number(C, "C", infinite=True)
    weights = _weights(sample_weight, codes, classes)
    offset = check_flag(offset, "offset")
    scaling = standardising(given, offset, weights) if scale else None
    scaled = given if scaling is None else scaling.rows(given)
    function = check_kernel(
        kernel, scaled, gamma, degree, coef0, None if sample_weight is None else weights > 0
    )
    if function.name == "poly":
        _check_range(function, scaled, weights)
    task = Task(
        X=given,
        names=None if function.name == "precomputed" else column_names(X),
        scaling=scaling,
        kernel=function,
        C=C,
        sample_weight=weights,
        has_offset=offset,
        penalize_offset=check_flag(penalize_offset, "penalize_offset") and offset,
        tol=None if tol is None else check_number(tol, "tol", zero=True),
        max_steps=None if max_steps is None else check_count(max_steps, "max_steps"),
    )
    if multiclass is not None:
        return many.solved(task, codes, classes, multiclass)
    return task.solved(signs, classes, _start(start, rows))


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
    for name in options.keys() & {"C", "multiclass"}:
        raise ValueError(f"separable asks about a hard margin between two classes, so it takes no {name}.")
    return Separability(fit=svm(X, labels, **options))
