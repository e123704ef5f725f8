"""Where many multipliers are optimal: whether they are, and which have the least norm.

All the optima have the same Σαz, Σαzφ(x) and Σα, and differ only on the rows that lie on their margins.
Any α within its bounds that has those sums is an optimum too.
"""

import numpy as np

ON_MARGIN = 1e-9
"""How near to its margin a row must be, beyond the rounding of its score."""
SHARE_OF_SIZE, DEPENDENT = 1e-3, 1e-12
"""A column is measured by its spread plus this share of its size. Rounding then stays below the second."""
CLEARLY_INDEPENDENT = 1e-5
"""A Cholesky pivot of this relative size is no product of rounding."""
NOISE = 1e-12
"""The share of the largest multiplier that the sums may be off by, and that counts as on a bound."""
MOST_STEPS, HALVINGS = 60, 60
"""Of Newton's method and its line search. A handful is the rule."""


def on_margins(X: np.ndarray, signs: np.ndarray, w: np.ndarray, offset: float) -> np.ndarray:
    scores = np.einsum("ij,j->i", X, w)  # BLAS would leave threads spinning beside the next fit
    return abs(scores + offset - signs) <= ON_MARGIN + DEPENDENT * abs(offset)


def sums_of(features: np.ndarray, signs: np.ndarray, offset: bool) -> np.ndarray:
    """Each row's term in the sums that all optima share, in columns of size 1."""
    shifted = features - offset * features[0]
    sizes = (abs(shifted) + SHARE_OF_SIZE * abs(features)).max(0) + np.finfo(float).tiny
    return np.column_stack([abs(signs), offset * signs, shifted / sizes * signs[:, None]])


def clearly_independent(X: np.ndarray, offset: bool) -> bool:
    """A quick test that no row depends on the others, as holds on the margins of most fits."""
    rows = X[1:] - X[0] if offset else X
    if len(rows) > rows.shape[1]:
        return False
    gram = rows @ rows.T
    try:
        return bool(np.linalg.cholesky(gram).diagonal().min() > CLEARLY_INDEPENDENT * gram.max() ** 0.5)
    except np.linalg.LinAlgError:
        return False


def _dependence(terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that depend on others, and orthonormal columns that state the sums over those rows."""
    basis, values, _ = np.linalg.svd(terms, full_matrices=False)
    basis = basis[:, values > DEPENDENT * values[0]]
    rows = np.flatnonzero((basis**2).sum(1) < 1 - NOISE)
    basis, values, _ = np.linalg.svd(basis[rows], full_matrices=False)
    return rows, basis[:, values > 0.5]  # each is 1 or 0


def _nearest_to_zero(basis: np.ndarray, alpha: np.ndarray, caps: np.ndarray) -> np.ndarray:
    """The least α in [0, caps] with the same α·basis. It is clip(basis·λ), and Newton's method finds λ."""
    v, noise = basis @ (alpha @ basis), NOISE * alpha.max()
    for _ in range(MOST_STEPS):
        found = np.where(v <= noise, 0, np.where(v >= caps - noise, caps, v))
        miss = (alpha - found) @ basis
        if abs(miss).max() <= noise:
            return found
        free = basis[(found > 0) & (found < caps)]
        ridge = np.clip(abs(miss).max() / alpha.max(), NOISE, CLEARLY_INDEPENDENT)
        step = basis @ np.linalg.solve(free.T @ free + ridge * np.eye(len(miss)), miss)
        low, high = 0.0, 1.0
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            rising = step @ (alpha - np.clip(v + middle * step, 0, caps)) > 0
            low, high = (middle, high) if rising else (low, middle)
        v = v + high * step
    return alpha


def least_norm(terms: np.ndarray, alpha: np.ndarray, caps: np.ndarray) -> np.ndarray:
    """Of the multipliers within their bounds that give the same sums of `terms`, those of least norm."""
    (rows, basis), least = _dependence(terms), alpha.copy()
    if alpha[rows].any():
        least[rows] = _nearest_to_zero(basis, alpha[rows], caps[rows])
    return least


def shared_by_copies(X: np.ndarray, signs: np.ndarray, alpha: np.ndarray, caps: np.ndarray) -> np.ndarray:
    """The multipliers, with those of a row's copies as nearly equal as their bounds allow."""
    keys = np.einsum("ij,j->i", X, np.sqrt(np.arange(2, X.shape[1] + 2)))
    if np.diff(np.sort(keys)).all():
        return alpha
    groups = np.unique(np.c_[signs, X] + 0.0, axis=0, return_inverse=True)[1]
    full = caps == 0
    while True:
        left = np.bincount(groups, alpha - np.where(full, caps, 0))
        level = (left / np.maximum(np.bincount(groups, ~full), 1))[groups]
        if not (filled := ~full & (level >= caps * (1 - NOISE))).any():
            return np.where(full, caps, np.maximum(level, 0))
        full |= filled


def is_unique(terms: np.ndarray, alpha: np.ndarray, caps: np.ndarray) -> bool:
    """Whether no change that keeps the sums stays within the bounds."""
    from scipy.optimize import linprog

    rows, basis = _dependence(terms)
    inwards = (alpha[rows] == 0) * 1.0 - (alpha[rows] == caps[rows])
    if not len(rows):
        return True
    if (inwards == 0).any() and np.linalg.matrix_rank(basis[inwards == 0], ON_MARGIN) < (inwards == 0).sum():
        return False
    # Changes form a cone, so the most that rows can leave their bounds by is 0, or else at least 1.
    limits = [sorted((0, way)) if way else (None, None) for way in inwards]
    return bool(linprog(-inwards, A_eq=basis.T, b_eq=np.zeros(basis.shape[1]), bounds=limits).fun > -0.5)
