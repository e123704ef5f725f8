"""Scores for many classes, from one SVM for each pair of them or for each against the rest."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from toolkit.checks import check_matrix, is_sparse
from toolkit.dual.monomials import Monomials
from toolkit.kernels import QUERIES, Kernel
from toolkit.results import Status
from toolkit.runtime import Array, boundary, pytree, static

WORST_FIRST = Status.NOT_SEPARABLE, Status.DIVERGED, Status.STALLED, Status.MAX_STEPS, Status.CONVERGED
"""Many two-class results have the first of these statuses that any of them has."""
BAND_SCORES = 2**21
"""The most scores, or kernel values, to hold at once. The pairs grow as the square of the classes."""


@pytree
class Machines:
    """Two-class SVMs that share their support. The scores of each are one row, with a column per point."""

    kernel: Kernel
    support: Array
    coefficients: Array
    """A column per machine or, with `counts`, per rival of the row's own class, as in LIBSVM."""
    counts: tuple[int, ...] | None = static(default=None)
    """For pairs (0, 1), (0, 2), …: how many rows of the support each class has, in their order."""
    offsets: Array
    weights: Array | None
    """A row per machine, if the kernel is linear or has `monomials`. They then replace the support."""
    monomials: Monomials | None = static(default=None)

    def scores(self, points: Array) -> Iterator[Array]:
        """The scores of checked points, band by band."""
        by_class = self.weights is None and self.counts is not None
        most = max(BAND_SCORES // max(len(self.offsets), by_class * len(self.coefficients)), QUERIES[0])
        height = max(size for size in QUERIES if size <= most)  # which needs no padding
        bands = (points[start : start + height] for start in range(0, points.shape[0], height))
        sums: Iterator[Array]
        if self.weights is not None:
            sums = map(self._by_weights, bands)
        elif by_class:
            sums = map(self._by_pairs, self.kernel.between(self.support, bands))
        else:
            sums = iter([self.kernel.expansion(points, self.support, self.coefficients).T])
        return (band + self.offsets[:, None] for band in sums)

    def _by_weights(self, points: Array) -> Array:
        assert self.weights is not None
        if self.monomials is not None:
            return self.monomials.scores(check_matrix(points), self.kernel.gamma, self.weights.T).T
        if is_sparse(points) or is_sparse(self.weights):
            scores = points @ self.weights.T
            return (scores.toarray() if is_sparse(scores) else scores).T
        return boundary(points, self.weights).matmul(self.weights, points.T)

    def _by_pairs(self, K: Array) -> Array:
        """From the kernel's values, with a row for each row of the support."""
        assert self.counts is not None
        call, ends = boundary(K, self.coefficients), np.cumsum([0, *self.counts])
        by_rival = call.xp.stack([call.matmul(self.coefficients[a:b].T, K[a:b]) for a, b in pairwise(ends)])
        return call.xp.concatenate([by_rival[i, i:] + by_rival[i + 1 :, i] for i in range(len(by_rival) - 1)])


def _net(values: Array, classes: int) -> Array:
    """For each class, the sum over the pairs where it is first, less the sum where it is second."""
    at = np.zeros((classes, classes), int)
    at[np.triu_indices(classes, 1)] = np.arange(len(values))

    def total(pairs: np.ndarray) -> Array:
        return values[pairs].sum(0, dtype=values.dtype)

    return values.__array_namespace__().stack(
        [total(at[c, c + 1 :]) - total(at[:c, c]) for c in range(classes)]
    )


def votes(first_wins: Array, classes: int) -> Array:
    """How many pairs each class wins. Class c is second in c pairs, and `_net` takes off its losses."""
    return _net(first_wins.astype(np.int16), classes) + np.arange(classes)[:, None]


def _confidence(scores: Array, classes: int) -> Array:
    """Each class's net score over its pairs, squeezed to within a third of a vote."""
    sums = _net(scores, classes)
    return sums / (3 * (abs(sums) + 1))


def class_scores(scores: Array, classes: int) -> Array:
    """From the pairs' scores, positive for the first class: scikit-learn's votes, with ties broken."""
    return votes(scores >= 0, classes) + _confidence(scores, classes)


def tally(bands: Iterable[Array], classes: int) -> Array:
    """`class_scores` with a row per point. A score of 0 votes for the second class, as it does in LIBSVM."""
    parts = [(votes(band > 0, classes) + _confidence(band, classes)).T for band in bands]
    return boundary(parts[0]).xp.concatenate(parts)


def most_votes(tallies: Array) -> Array:
    """LIBSVM's choice, which is the first of the classes with the most votes."""
    return tallies.round().argmax(-1)
