"""`svm` and `separable`: from a user's arguments to a `Fit`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from toolkit.dual.derivative import solve_differentiably
from toolkit.dual.fit import Fit, Separability
from toolkit.dual.problem import FEW_FEATURES, STORED_ROWS, Problem
from toolkit.dual.report import finished, plain, report
from toolkit.dual.solver import solve
from toolkit.kernels import Kernel, check_kernel
from toolkit.patterns import (
    Classes,
    any_traced,
    check_count,
    check_labels,
    check_matrix,
    check_number,
    check_vector,
    float_type,
    pad,
    padded_size,
)
from toolkit.runtime import Array, compiled, floats_as, is_traced, outermost, precision, to_host

EXACT_ROWS = 4096
"""Past this many rows, a kernel problem stops at `LARGE_TOL` unless `tol` is given."""
LARGE_TOL = 1e-3
"""LIBSVM's default, in the same measure."""
QUICK_SIZE = 2**18
"""A problem with more entries, or many rows, runs one step per call, for the sake of progress and Ctrl-C."""


_report_alone = compiled(report)
_solve_at_once = outermost(lambda problem: report(problem, solve(problem)))
_solve_traced = compiled(lambda problem: report(problem, solve_differentiably(problem)))


def _solve_in_steps(problem: Problem) -> dict[str, Array]:
    from tqdm import tqdm

    with tqdm(desc="SVM", unit=" steps", delay=2, leave=False, disable=None) as progress:

        def repeat(unfinished: Callable[[Any], Array], step: Callable[[Any], Any], state: Any) -> Any:
            while unfinished(state):
                state = step(state)
                progress.update()
            return state

        return _report_alone(problem, solve(problem, repeat))


def _centre(X: Array, weights: Array, kernel: Kernel, penalize_offset: bool) -> Array:
    """A middle value of each column, where a shift changes nothing. Subtracting it keeps integers exact."""
    xp = jnp if is_traced(X, weights) else np
    if kernel.name != "rbf" and (kernel.name != "linear" or penalize_offset):
        return xp.zeros_like(X[0])
    if xp is jnp:
        weights = (weights > 0)[:, None]
        return lax.stop_gradient(jnp.where(weights, X, 0).sum(0) / jnp.maximum(weights.sum(), 1))
    used = np.flatnonzero(weights)
    sample = X[used[:: len(used) // 64 + 1]]
    return np.sort(sample, axis=0)[(len(sample) - 1) // 2]


def _weights(sample_weight: Any, signs: Array, classes: Classes) -> Array:
    if sample_weight is None:
        return np.ones(len(signs))
    weights = check_vector(sample_weight, "sample_weight", len(signs), "one per row", scalar=True)
    if is_traced(weights):
        return weights
    if weights.min() < 0:
        raise ValueError(
            f"sample_weight cannot be negative, but is {weights.min():g} in row {weights.argmin()}."
        )
    for sign, label in zip((-1, 1), classes):
        if not is_traced(signs) and not weights[signs == sign].any():
            raise ValueError(
                f"sample_weight is zero on every row of class {label!r}, which leaves one class."
            )
    return weights.copy()


def _start(start: Any, rows: int) -> Array | None:
    if start is None:
        return None
    alpha = start.alpha if isinstance(start, Fit) else start
    if isinstance(start, Fit) and len(alpha) < rows:
        alpha = pad(alpha if is_traced(alpha) else np.asarray(alpha), rows)
    return check_vector(alpha, "start", rows, "one multiplier per row")


def _padded(problem: Problem) -> Problem:
    """The same problem in one of a few shapes, so that small data sets share their compiled code."""
    rows, features = problem.X.shape
    few = (
        (32, 128, 512, 2048)
        if problem.kernel.name == "linear"
        else (32, 128, 384, STORED_ROWS, 2048, EXACT_ROWS)
    )
    height = padded_size(rows, few)
    width = features if problem.kernel.function or rows > few[-1] else padded_size(features, (7, 15, 31, 64))
    return replace(
        problem,
        X=pad(problem.X, height, width),
        signs=pad(problem.signs, height),
        bounds=pad(problem.bounds, height),
        centre=pad(problem.centre, width),
        start=None if problem.start is None else pad(problem.start, height),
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

    `kernel` is "linear", "poly", "rbf" or a JAX function of two points. `sample_weight` multiplies each
    row's C. `penalize_offset` puts the offset inside the norm. `start` is an earlier fit, on these rows or
    the first of them. `tol` is the violation of the optimality conditions to accept, in LIBSVM's measure: by
    default only rounding, except for a kernel on more than 4,096 rows.
    """
    X = check_matrix(X)
    rows, features = X.shape
    signs, classes = check_labels(labels, rows, positive)
    C = np.inf if C is None else check_number(C, "C", infinite=True)
    weights = _weights(sample_weight, signs, classes)
    function = check_kernel(kernel, X, gamma, degree, coef0)
    start = _start(start, rows)
    exact = rows <= EXACT_ROWS or (function.name == "linear" and features <= FEW_FEATURES)
    tol = LARGE_TOL * (not exact) if tol is None else check_number(tol, "tol", zero=True)
    traced = any_traced(X, signs, C, weights, function, start, tol)
    xp = jnp if traced else np
    hard = xp.isinf(C)  # kept out of the product, where 0 · ∞ would spoil the value or its gradient
    problem = Problem(
        X=X,
        signs=signs,
        bounds=xp.where(hard & (weights > 0), xp.inf, xp.where(hard, 1, C) * weights),
        kernel=function,
        tied=not penalize_offset,
        centre=_centre(X, weights, function, penalize_offset),
        start=start,
        tol=tol,
        max_steps=5000 + rows if max_steps is None else check_count(max_steps, "max_steps"),
    )
    given = {"name": "SVM", "classes": classes, "signs": signs, "C": C, "sample_weight": weights}
    fit = partial(Fit, **given, kernel=function, penalize_offset=bool(penalize_offset))
    if traced:
        return fit(X=X, **_solve_traced(floats_as(problem, float_type(X))))
    padded = _padded(problem)
    quick = padded.X.size <= QUICK_SIZE and len(padded.X) <= (2048 if padded.on_features else STORED_ROWS)
    with precision():
        found = to_host((_solve_at_once if quick else _solve_in_steps)(padded))
    return finished(fit(X=padded.X[:rows, :features], **plain(found, rows, features)))


def separable(X: Any, labels: Any, **options: Any) -> Separability:
    """Whether a hyperplane separates the classes: true with a separator, or false with a witness.

    `options` are those of `svm`, such as a kernel.
    """
    if "C" in options:
        raise ValueError("separable asks about a hard margin, so it takes no C.")
    return Separability(fit=svm(X, labels, **options))
