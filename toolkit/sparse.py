"""Inner products of sparse rows, such as the words of documents. The rows are never made dense."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from toolkit.checks import MAX_CELLS

NARROW, NARROW_SHARE, FILLED = 512, 0.25, 0.1
"""A matrix is quicker in dense form, and smaller than its Gram matrix or hardly larger than itself, if it has
no more columns than this, or than this share of its rows, or more than this share of its entries filled."""
RAW_ENTRY = 1e3
"""A larger entry, such as a year or a salary, needs the centring that only dense rows can have."""
COMMON = 1 / 150
"""A column that is filled for this share of the pairs of rows is quicker in a dense product."""
BAND_ENTRIES, MOST_COMMON = 2**21, 1024
"""The most products that are worked out at once, and the most columns that are taken as dense."""


def is_worthwhile(X: Any) -> bool:
    """Whether X is better kept sparse, or has to be."""
    rows, columns = X.shape
    wide = columns > max(NARROW, NARROW_SHARE * rows) and X.nnz < FILLED * rows * columns
    return rows * columns > MAX_CELLS or (wide and abs(X.data).max(initial=0) <= RAW_ENTRY)


def squared_lengths(X: Any) -> np.ndarray:
    return np.asarray(X.multiply(X).sum(1)).ravel()


def variance(X: Any, weights: np.ndarray | None = None) -> float:
    """Of all the entries, zeros included, with a weight on each row."""
    moments = np.asarray(X.sum(1)).ravel(), squared_lengths(X)
    mean, mean_square = (np.average(sums, weights=weights) / X.shape[1] for sums in moments)
    return max(mean_square - mean**2, 0.0)


def products(A: Any, B: Any) -> Iterator[tuple[slice, np.ndarray]]:
    """A @ B.T for two CSR matrices, a dense band of rows at a time."""
    in_A, in_B = (np.bincount(X.indices, minlength=X.shape[1]) / X.shape[0] for X in (A, B))
    shared = np.flatnonzero(in_A * in_B)
    shared = shared[np.argsort(-(in_A * in_B)[shared], stable=True)]
    split = min(int((in_A * in_B > COMMON).sum()), MOST_COMMON)
    common, rare = shared[:split], shared[split:]
    B_common, B_rare = B[:, common].toarray().T, B[:, rare].T.tocsr()
    A_common, A_rare = A[:, common], A[:, rare]
    height = max(BAND_ENTRIES // max(B.shape[0], split), 1)
    for start in range(0, A.shape[0], height):
        band = slice(start, start + height)
        yield band, A_common[band].toarray() @ B_common + (A_rare[band] @ B_rare).toarray()
