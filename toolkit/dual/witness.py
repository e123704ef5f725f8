"""Witnesses that no hyperplane separates the classes, and the check that makes one a verdict."""

from typing import Any

import numpy as np

from toolkit.results import Status
from toolkit.runtime import Array


def normalised(weights: Array, signs: Array, offset: bool = True) -> Array:
    """Weights that sum to 1 within each class, or to 1 overall without an offset. Zeros stay zeros."""
    xp = weights.__array_namespace__()
    plus = signs > 0
    sums = xp.where(plus, (weights * plus).sum(), (weights * ~plus).sum()) if offset else weights.sum()
    return weights / xp.where(sums > 0, sums, 1)


def _clear_rank(patterns: np.ndarray, scale: np.ndarray) -> int | None:
    """The rank, unless some direction is neither plainly there nor mere rounding."""
    values = np.linalg.svd(patterns / scale, compute_uv=False)
    present = values > 1e-8 * values[0]
    return int(present.sum()) if (values[~present] <= 8 * np.finfo(float).eps * values[0]).all() else None


def confirmed(features: np.ndarray, signs: np.ndarray, witness: np.ndarray, offset: bool = True) -> bool:
    """Whether a witness that holds to rounding also rules out a margin thinner than rounding.

    It does if its rows span the data with room to spare, for then the hulls overlap. If they only touch,
    floats cannot tell, and exact arithmetic decides.
    """
    used = witness > 1e-6 * witness.max()
    patterns = np.c_[np.full(len(signs), float(offset)), features]
    scale = np.abs(patterns).max(0) + np.finfo(float).tiny
    rank = _clear_rank(patterns[used], scale)
    if rank is not None and used.sum() > rank and len(signs) > rank + 2 and rank == _clear_rank(patterns, scale):
        return True
    from toolkit.dual.exact import exact_witness

    if not offset:  # through the origin, the classes are inseparable if the signed patterns' hull holds it
        features, signs = np.r_[features * signs[:, None], 0 * features[:1]], np.r_[abs(signs), -1]
        witness = np.r_[witness, 1]
    return exact_witness(features, signs, witness) is not None


def verdict(problem: Any, status: Status, witness: np.ndarray) -> tuple[Status, np.ndarray | None]:
    """The status and the witness to report, once a claim of NOT_SEPARABLE has been confirmed."""
    if status != Status.NOT_SEPARABLE:
        return status, None
    X, signs, kernel = problem.X, problem.signs, problem.kernel
    rows = np.flatnonzero(witness)
    points = np.unique(X[rows], axis=0, return_inverse=True)[1]
    if len(clashing := np.intersect1d(points[signs[rows] > 0], points[signs[rows] < 0])):
        return status, normalised(np.bincount(rows, points == clashing[0], len(X)), signs)
    used = problem.bounds > 0
    if kernel.name == "rbf":  # it separates any distinct points
        return Status.STALLED, None
    features = X[used] if kernel.name == "linear" else kernel.matrix(X[rows])
    used = used if kernel.name == "linear" else rows
    return (status, witness) if confirmed(features, signs[used], witness[used]) else (Status.STALLED, None)
