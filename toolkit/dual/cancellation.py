"""A huge C makes the weights Σαzx a sum of huge terms that cancel, which floats cannot always check.

The free rows usually pin the weights down all the same. Where they do not, exact arithmetic decides.
"""

from dataclasses import replace

import numpy as np

from toolkit.dual.fit import Fit
from toolkit.dual.kkt import MOST_ALLOWED
from toolkit.dual.multipliers import DEPENDENT, SHARE_OF_SIZE
from toolkit.patterns import is_error
from toolkit.results import Status
from toolkit.runtime import Ordinary
from toolkit.witness import EPS

WEIGHT_ROUNDINGS = 16
"""How far the solver's weights are taken to be from Σαzx."""
HARMLESS = 1e-7
"""A doubt below this is left alone. It is a bound, and far above the usual error."""
SAMPLE_ROWS = 1024
"""The rows that are examined, those furthest from their bounds first."""
EXACT_ENTRIES, EXACT_FREE, EXACT_SCORES = 20_000, 100, 100_000
"""Exact arithmetic is quick on up to so many entries of X, free rows and kernel values."""


def _unpinned(X: np.ndarray, room: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The directions that no row of X pins. A row counts only if its multiplier has `room` for the noise."""
    while len(X):
        if (firm := room > noise @ abs(np.linalg.pinv(X, DEPENDENT))).all():
            _, values, directions = np.linalg.svd(X, full_matrices=len(X) < X.shape[1])
            return directions[(values > DEPENDENT * values[0]).sum() :].T
        X, room = X[firm], room[firm]
    return np.eye(X.shape[1])


def _doubts(fit: Fit) -> tuple[float, float]:
    """How far the rounding in Σαzx could move a score, and the weights as a share of their length."""
    used, tied = np.flatnonzero(fit.sample_weight), fit.has_offset and not fit.penalize_offset
    room = np.minimum(fit.alpha, fit.bounds - fit.alpha)
    rows = used[np.argsort(-room[used])[:SAMPLE_ROWS]]
    given, total = fit.features_of(fit.X[rows]), fit.alpha.sum()
    X = given - tied * given[0]
    spread, size = abs(X).max(0), abs(given).max(0)
    noise = EPS * total * (WEIGHT_ROUNDINGS * spread + size)
    if spread @ noise <= (HARMLESS if fit.X.size <= EXACT_ENTRIES else MOST_ALLOWED):
        return 0, 0
    units, free = np.where(size > 0, spread + SHARE_OF_SIZE * size, 1), room[rows] > 0
    scaled = np.c_[np.full(len(X), fit.has_offset), X / units]
    loose = _unpinned(scaled[free], room[rows[free]], np.r_[EPS * total, noise / units])
    _, reach, turns = np.linalg.svd(scaled @ loose, full_matrices=False)

    def projector(directions: np.ndarray) -> np.ndarray:
        basis = np.linalg.qr(directions[1:, directions[1:].any(0)] / units[:, None])[0]
        return basis @ basis.T

    in_scores = abs(X @ projector(loose @ turns[reach > HARMLESS].T)) @ noise
    return in_scores.max(), np.linalg.norm(abs(projector(loose)) @ noise) / (1 / fit.margin + 1 / units.max())


def _exactly(fit: Fit) -> Fit | None:
    """The fit with the exact optimum's figures, if that is quick to find."""
    free = (fit.alpha > 0) & (fit.alpha < fit.bounds)
    values = len(fit.X) * len(fit.support) if fit.monomials else 0
    if fit.X.size > EXACT_ENTRIES or free.sum() > EXACT_FREE or values > EXACT_SCORES:
        return None
    from toolkit.dual.optimum import ExactProblem

    problem = ExactProblem(fit)
    if (best := problem.optimum(fit.alpha[problem.rows])) is None:
        return None
    if fit.monomials is None:
        plane = problem.plane(best).astype(float)
        fit = replace(fit, offset=plane[0], w=plane[1:])
    else:
        sums, ones = (best.u @ fit.monomials.of(problem.X)).astype(float), np.ones_like(fit.X[:1])
        shares = fit.monomials.shares(fit.kernel, ones) * fit.monomials.of(fit.kernel.gamma**0.5 * ones)[0]
        fit = replace(fit, offset=np.float64(best.offset), coefficients=sums * shares)
    return replace(
        fit,
        alpha=np.bincount(problem.rows, (best.u * problem.z).astype(float), len(fit.X)),
        margin=np.float64(best.norm2) ** -0.5 if best.norm2 else np.inf,
        objective=np.float64(best.u @ problem.z - best.norm2 / 2),
        gap=0.0,
        errors=int(is_error((best.scores * problem.z).astype(float), 0).sum()),
    )


def may_cancel(totals: np.ndarray, longest_square: float, width: int) -> np.ndarray:
    """A quick bound on `_doubts`, from each fit's Σα and the size of the features."""
    return EPS * totals * (2 * WEIGHT_ROUNDINGS + 1) * 2 * width * longest_square > HARMLESS


def beyond_cancellation(fit: Fit) -> Fit:
    """A converged fit on explicit features: as it is, made exact, or stalled."""
    lengths = Ordinary().squared_lengths(fit.scaled(fit.X))[fit.sample_weight > 0]
    width = fit.monomials.count if fit.monomials else fit.X.shape[1]
    if not may_cancel(fit.alpha.sum(), fit.kernel.of_products(lengths.max()), width):
        return fit
    in_scores, in_weights = _doubts(fit)
    if max(in_scores, in_weights) <= HARMLESS:
        return fit
    return _exactly(fit) or (fit if in_scores <= MOST_ALLOWED else replace(fit, status=Status.STALLED))
