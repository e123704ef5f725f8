"""From a witness in floats to one that balances exactly."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.linalg import qr

from toolkit.exact import decimals, fraction, product, solve_near

NEAR = 1e-4
"""How far a weight of an exact witness may be from the float one."""

NOISE_LEVELS = (1e-12, 0, 1e-6)
"""Shares of the largest weight to try dropping below: a tiny weight may be rounding, or may be needed."""

REPAIRS = 8
"""How many times to drop the rows whose exact weight came out negative, and solve again."""

NNLS_SWEEPS = 50
"""Steps per row for nonnegative least squares. SciPy's default of 3 is too few for dependent columns."""


def _balance(patterns: np.ndarray, weights: np.ndarray) -> np.ndarray | None:
    """Weights ≥ 0 near the given ones, under which the patterns sum to zero."""
    kept, zero = np.arange(len(weights)), decimals(np.zeros(patterns.shape[1]))
    for _ in range(REPAIRS):
        solved = solve_near(patterns[kept].T, zero, weights[kept])
        if solved is None or not (solved > 0).any():
            return None
        if (solved >= 0).all():
            balanced = 0 * weights
            balanced[kept] = solved
            return balanced
        kept = kept[solved >= 0]
    return None


def _signed(features: np.ndarray, signs: np.ndarray) -> np.ndarray:
    return np.c_[decimals(np.ones(len(signs))), decimals(features)] * decimals(signs)[:, None]


def _recruit(
    features: np.ndarray, signs: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    """Balance the first row with the rest and, where they are in line only to rounding, a trace of others."""
    rough = np.c_[np.ones(len(signs)), features.astype(float)] * signs[:, None]
    for _ in range(2 * rough.shape[1]):
        patterns = _signed(features[rows], signs[rows])
        rest, first = patterns[1:], patterns[0]
        nearest = solve_near(product(rest, rest.T), -product(rest, first), 0 * rest[:, 0])
        if nearest is None:
            break
        weights = np.r_[decimals([1]), nearest]
        if (weights < 0).any():
            rows = rows[weights >= 0]
            continue
        if not (miss := product(patterns.T, weights)).any():
            return rows, weights
        pulls = rough @ (miss / abs(miss).max()).astype(float)
        pulls[rows] = 0
        if pulls.min() >= 0:
            break
        rows = np.append(rows, pulls.argmin())
    return rows, None


def _attempts(
    features: np.ndarray, signs: np.ndarray, witness: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    """Sets of rows, each with exact weights that balance it, or None."""
    used = np.flatnonzero(witness > 0)
    patterns = _signed(features[used], signs[used])
    # Heavy rows in clearly different directions come first, since they can absorb the rounding.
    rough = patterns.astype(float)
    rough *= witness[used, None] / (abs(rough).max(0) + np.finfo(float).tiny)
    order = qr(rough.T, mode="r", pivoting=True)[1]
    used, patterns = used[order], patterns[order]
    for noise in NOISE_LEVELS:
        real = witness[used] > noise * witness.max()
        yield used[real], _balance(patterns[real], decimals(witness[used[real]]))
    if 1 < real.sum() <= patterns.shape[1] + 1:
        yield _recruit(features, signs, used[real])


def magnified_witness(
    features: np.ndarray, signs: np.ndarray, witness: np.ndarray, offset: bool
) -> np.ndarray:
    """Weights on a witness's rows that also balance the directions in which those are flat only to rounding.

    Rotated data have such directions. Exact products magnify them, so that floats can see them.
    """
    from scipy.optimize import nnls

    used = np.flatnonzero(witness > max(NOISE_LEVELS) * witness.max())
    patterns = _signed(features[used], signs[used])[:, 1 - offset :]
    directions = np.linalg.svd(patterns.astype(float), full_matrices=False)[2]
    turned = product(patterns, decimals(directions.T)).astype(float)
    system = np.c_[turned / (abs(turned).max(0) + np.finfo(float).tiny), np.ones(len(used))].T
    weights = nnls(system, np.eye(len(system))[-1], maxiter=NNLS_SWEEPS * len(used))[0]
    return np.bincount(used, weights, len(witness))


def exact_witness(features: Any, signs: Any, witness: Any, offset: bool = True) -> list[Fraction] | None:
    """An exact witness near a float one, or None if none is found, as when the classes are a hair apart.

    A witness has a weight ≥ 0 per row, summing to 1 in each class, and the two weighted means are equal.
    Without an offset they sum to 1 overall, and the weighted mean of the signed rows is the origin.
    """
    features, signs, witness = np.asarray(features), np.asarray(signs).astype(int), np.asarray(witness, float)
    if not (witness > 0).any():
        return None
    if not offset:  # the signed rows as one class, against the origin as the other
        rows = np.r_[features * signs[:, None].astype(features.dtype), 0 * features[:1]]
        found = exact_witness(rows, np.r_[abs(signs), -1], np.r_[witness, 1])
        return found and found[:-1]
    for rows, weights in _attempts(features, signs, witness):
        if weights is not None:
            exact = decimals(np.zeros(len(witness)))
            exact[rows] = weights * 2 / weights.sum()
            if abs(exact.astype(float) - witness).max() <= NEAR:
                return [fraction(weight) for weight in exact]
    return None
