"""An exact answer as it would be on paper."""

import numpy as np

from toolkit.dual import multipliers
from toolkit.dual.problem import Problem
from toolkit.dual.report import Report
from toolkit.witness import EPS

NOISE = 64 * EPS
"""A weight is 0 if it is this share both of the sum that gives it and of the scores. So is such an offset."""
MOST_NOISE = 1e-12
"""Only a weight below this share of the largest is examined."""


def without_noise(offset: float) -> float:
    return np.float64(0) if abs(offset) <= NOISE else offset


def _plane_without_noise(
    problem: Problem, alpha: np.ndarray, w: np.ndarray, offset: float
) -> tuple[np.ndarray, float]:
    """Weights like 1.4e-17 as the zeros that they are, and the offset that goes with them."""
    sizes = abs(w)
    if not (small := (sizes > 0) & (sizes < MOST_NOISE * sizes.max())).any():
        return w, offset
    centre = problem.X[alpha.argmax()] * problem.tied
    shifted = abs(problem.X[problem.bounds > 0] - centre)
    terms, summed = sizes * shifted.max(0), alpha.max() * shifted[alpha[problem.bounds > 0] > 0].sum(0)
    noise = small & (terms <= NOISE * terms.sum()) & (sizes <= NOISE * (summed + sizes.max()))
    return np.where(noise, 0, w), offset + (noise * w) @ centre


def tidied(problem: Problem, found: Report) -> Report:
    """An exact answer with the multipliers of least norm, and no noise. Neither argument is padded."""
    if not found.optimal or problem.tol:
        return found
    X, signs, caps = problem.X, problem.signs, problem.bounds
    alpha, w, offset = found.alpha.copy(), found.w, found.offset
    if w is None:
        alpha = multipliers.shared_by_copies(X, signs, alpha, caps)
    else:
        rows = (multipliers.on_margins(X, signs, w, offset) & (caps > 0)).nonzero()[0]
        if len(rows) > 1 and not multipliers.clearly_independent(X[rows], problem.has_offset):
            terms = multipliers.sums_of(X[rows], signs[rows], problem.has_offset)
            alpha[rows] = multipliers.least_norm(terms, alpha[rows], caps[rows])
        w, offset = _plane_without_noise(problem, alpha, w, offset)
    return found._replace(alpha=alpha, w=w, offset=without_noise(offset))
