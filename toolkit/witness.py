"""Witnesses that no hyperplane separates the classes, and the checks that make one a verdict."""

from collections.abc import Callable

import numpy as np

from toolkit.runtime import Array

EPS = np.finfo(float).eps
NEGLIGIBLE = 1e-6
"""A weight below this share of the largest is taken for the solver's noise."""
RANK_ROUNDINGS = 1e3
"""A singular value counts only if it is this many roundings clear of zero."""
ROW_ROUNDINGS = 8
"""What projecting a row, or a weight, may add to its rounding."""
MOST_LEVERAGE = 0.9
"""A row with more leverage holds up a direction by itself, so its rounding there cannot be averaged out."""


def normalised(weights: Array, signs: Array, offset: Array = True) -> Array:
    """Weights that sum to 1 within each class, or to 1 overall without an offset. Zeros stay zeros."""
    xp = weights.__array_namespace__()
    plus = signs > 0
    sums = xp.where(offset, xp.where(plus, (weights * plus).sum(), (weights * ~plus).sum()), weights.sum())
    return weights / xp.where(sums > 0, sums, 1)


def clash(X: np.ndarray, signs: np.ndarray) -> np.ndarray | None:
    """The simplest witness, good for any kernel: one point that is in both classes."""
    points = np.unique(X + 0.0, axis=0, return_inverse=True)[1]
    shared = np.intersect1d(points[signs > 0], points[signs < 0])
    return normalised(1.0 * (points == shared[0]), signs) if len(shared) else None


def _overlap(features: np.ndarray, signs: np.ndarray, witness: np.ndarray, offset: bool) -> np.ndarray | None:
    """A sharpened witness if its rows span the data with room to spare, so that no rounding can part them."""
    used = witness > NEGLIGIBLE * witness.max()
    patterns = (
        np.c_[np.full(len(signs), float(offset)), features - offset * features[used][0]] * signs[:, None]
    )
    size, spread = np.r_[1, abs(features).max(0)], abs(patterns).max(0)
    if not (varies := spread > 0).any():
        return None
    patterns, rounding = patterns[:, varies] / spread[varies], EPS * (size[varies] / spread[varies]).max()
    basis, values, directions = np.linalg.svd(patterns[used], full_matrices=False)
    rank = (values > RANK_ROUNDINGS * rounding * values[0]).sum()
    outside = patterns - patterns @ directions[:rank].T @ directions[:rank]
    # A direction in which the witness's rows are flat could hide a thin margin. It does not if all the data
    # are flat there, with more rows than had to be, or if even the rounding there overlaps.
    all_flat = len(signs) > rank + 2 and abs(outside).max() <= ROW_ROUNDINGS * rounding * np.sqrt(rank)
    weighted = np.linalg.qr(witness[used, None] * patterns[used])[0]
    if rank < varies.sum() and not all_flat and (weighted @ weighted.sum(0)).max() > MOST_LEVERAGE:
        return None
    kept = witness[used] - basis[:, :rank] @ (witness[used] @ basis[:, :rank])
    if not rank or kept.min() <= ROW_ROUNDINGS * rounding * values[0] / values[rank - 1] * witness.max():
        return None
    return normalised(np.bincount(np.flatnonzero(used), kept, len(signs)), signs, offset)


def _fewest_rows(features: np.ndarray, signs: np.ndarray, witness: np.ndarray) -> np.ndarray:
    """The same witness on at most d + 2 rows (Carathéodory). Rows leave in groups, half of them a round."""
    features = features - features[witness.argmax()]
    points = np.c_[
        signs > 0, signs < 0, signs[:, None] * features / (abs(features).max(0) + np.finfo(float).tiny)
    ]
    points, witness = points[:, points[witness > 0].any(0)], witness.copy()
    while len(rows := np.flatnonzero(witness)) > (most := points.shape[1]):
        groups = np.array_split(rows, min(len(rows), 2 * most))
        totals = np.array([witness[group].sum() for group in groups])
        means = np.array([witness[group] @ points[group] for group in groups]) / totals[:, None]
        moves, kept = np.linalg.qr(means, "complete")[0][:, most:], totals.copy()
        while moves.size:  # each move keeps the weighted sum, and goes on until a group is empty
            move = moves[:, 0]
            leaving = (abs(move) / (kept + EPS**2)).argmax()
            moved = kept - move * (kept[leaving] / move[leaving])
            kept = np.where(moved > RANK_ROUNDINGS * EPS * kept, moved, 0)  # groups that tie leave together
            pivot = abs(moves[leaving]).argmax()
            moves = np.delete(
                moves - np.outer(moves[:, pivot], moves[leaving] / moves[leaving, pivot]), pivot, 1
            )
            moves[leaving] = 0
        for group, factor in zip(groups, kept / totals):
            witness[group] *= factor
    return witness


def confirmed(
    X: np.ndarray,
    signs: np.ndarray,
    witness: np.ndarray,
    offset: bool = True,
    features_of: Callable[[np.ndarray], np.ndarray] | None = None,
) -> np.ndarray | None:
    """The witness, once it is known to rule out even a margin thinner than rounding. Otherwise None.

    Floats can tell where the hulls overlap. Where they only touch, exact arithmetic decides.
    """
    features = features_of(X) if features_of else X
    found = _overlap(features, signs, witness, offset)
    if found is None:
        from toolkit.exact import decimals
        from toolkit.exact_witness import exact_witness, magnified_witness

        given = features_of(decimals(X)) if features_of else X
        exact = exact_witness(given, signs, witness, offset)
        if exact is None and np.count_nonzero(witness) > features.shape[1] + 1:
            witness = normalised(magnified_witness(given, signs, witness, offset), signs, offset)
            exact = exact_witness(given, signs, witness, offset)
        if exact is None:
            return None
        found = np.array(exact, float)
    if offset:
        return _fewest_rows(features, signs, found)
    return _fewest_rows(features * signs[:, None], abs(signs), found)
