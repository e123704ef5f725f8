"""What only an ordinary call can do with a fit: raise, and confirm it beyond the solver's rounding."""

from dataclasses import replace
from functools import partial

import numpy as np

from toolkit import witness
from toolkit.checks import is_sparse
from toolkit.dual.cancellation import beyond_cancellation
from toolkit.dual.fit import Fit
from toolkit.dual.problem import STORED_ROWS
from toolkit.dual.report import measures
from toolkit.results import Status

MOST_ENTRIES = 2**24
"""A witness on sparse rows is confirmed only if their dense form is no larger."""
COARSE_OFFSET = 1e6
"""Beside a larger offset, the scores that a user computes have fewer than ten digits."""


def _monomials_of(fit: Fit, X: np.ndarray) -> np.ndarray:
    assert fit.monomials is not None
    if fit.scaling is not None and X.dtype == object:
        from toolkit.exact import in_fractions

        return fit.monomials.of(in_fractions(fit.scaling).rows(X))
    return fit.monomials.of(fit.scaled(X))


def _witness(fit: Fit) -> np.ndarray | None:
    """For a hard margin that did not converge, the simplest witness that passes the check."""
    assert fit.witness is not None
    used, offset, rough, weights = np.flatnonzero(fit.sample_weight), fit.has_offset, fit.witness, None
    if fit.status == Status.STALLED and fit.kernel.function is None:
        # Multipliers that outgrew the precision are a rough witness, which the check may sharpen.
        rough = witness.normalised(fit.alpha, fit.signs, offset)
    if is_sparse(fit.X):  # the witness's own rows and columns are few enough to be dense
        used = np.flatnonzero(rough)
        columns = np.unique(fit.X[used].indices)
        if not 0 < len(used) * len(columns) <= MOST_ENTRIES:
            return None
        X = fit.X[used][:, columns].toarray()
    else:
        X = fit.kernel.among(fit.X, used)
    signs, rough = fit.signs[used], rough[used]
    if rough.any() and (fit.w is not None or fit.monomials):
        features_of = partial(_monomials_of, fit) if fit.monomials else None
        weights = witness.confirmed(X, signs, rough, offset, features_of)
    elif rough.any() and fit.kernel.name != "rbf":  # which separates any distinct points
        rows = np.flatnonzero(rough)
        weights = witness.confirmed(
            fit.kernel.matrix(fit.scaled(fit.kernel.among(X, rows))), signs[rows], rough[rows], offset
        )
        weights = None if weights is None else np.bincount(rows, weights, len(X))
    if (weights is None or len(X) <= STORED_ROWS) and (simplest := witness.clash(X, signs)) is not None:
        weights = witness.normalised(simplest, signs, offset)
    return None if weights is None else np.bincount(used, weights, len(fit.signs))


def _refuted(fit: Fit, weights: np.ndarray) -> Fit:
    return replace(
        fit,
        status=Status.NOT_SEPARABLE,
        alpha=np.zeros_like(fit.alpha),
        offset=0.0,
        w=None if fit.w is None else np.zeros_like(fit.w),
        margin=0.0,
        objective=0.0,
        gap=np.inf,
        errors=int(np.count_nonzero(fit.sample_weight)),
        witness=weights,
    )


def _remeasured(fit: Fit) -> Fit:
    """The fit, judged by the very scores that `predict` uses."""
    rows = fit.sample_weight > 0
    scores, u = fit.decision_function(fit.X[rows]), (fit.alpha * fit.signs)[rows]
    square = fit.margin**-2
    if np.isnan(square):
        square = u @ (scores - fit.offset * (not fit.penalize_offset))
    found = measures(fit.signs[rows] * scores, 0, fit.bounds[rows], square, fit.alpha.sum() - square / 2)
    return replace(fit, errors=int(found.pop("errors")), **({} if fit.status == Status.CONVERGED else found))


def confirmed(fit: Fit) -> Fit:
    """The fit, with a witness only if that is confirmed, and figures that are true of its predictions."""
    if not np.isfinite(fit.objective + fit.offset):
        raise ValueError(f"The {fit.kernel} gives NaN or overflows on these data. Rescale X, or lower C.")
    converged, explicit = fit.status == Status.CONVERGED, fit.w is not None or fit.monomials
    if np.isinf(fit.C) and not converged and (weights := _witness(fit)) is not None:
        return _refuted(fit, weights)
    fit = replace(
        fit, witness=None, status=Status.STALLED if fit.status == Status.NOT_SEPARABLE else fit.status
    )
    if converged and explicit and not is_sparse(fit.X) and np.isfinite(fit.C) and fit.alpha.any():
        fit = beyond_cancellation(fit)
    return fit if fit.status == Status.CONVERGED and abs(fit.offset) < COARSE_OFFSET else _remeasured(fit)
