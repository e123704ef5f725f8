"""A kernel's values on users' data: dense, sparse, or a precomputed Gram matrix."""

from collections.abc import Iterable, Iterator
from typing import Any

import jax.numpy as jnp
import numpy as np

from toolkit import sparse
from toolkit.checks import check_matrix, check_queries, check_single, check_size, is_sparse
from toolkit.kernels.formulas import Formula, expanded
from toolkit.runtime import Array, Boundary, Ordinary, boundary, pytree

QUERIES = (64, 256, 1024, 4096)
"""Queries are padded to one of these sizes, and go in bands of the last, so that they share compiled code."""
FARTHEST = 1e9
"""RBF on sparse rows expands ‖x − x′‖². Past this γ‖x‖², fewer than seven digits are left."""


@pytree
class Kernel(Formula):
    """A formula, with the padding and the bands that it needs outside compiled code."""

    def padded_shape(self, call: Boundary, rows: int, features: int) -> tuple[int, int]:
        """A user's function takes points of their own length only."""
        height, width = call.shape(rows, features)
        return height, {"custom": features, "precomputed": height}.get(self.name, width)

    def among(self, X: Array, rows: Array) -> Array:
        """The training data of these rows alone."""
        return X[rows[:, None], rows] if self.name == "precomputed" else X[rows]

    def _on_sparse(self, A: Array, B: Array) -> Iterator[tuple[slice, np.ndarray]]:
        """gram(A, B), a band of rows at a time."""
        A_lengths, B_lengths = sparse.squared_lengths(A), sparse.squared_lengths(B)
        if self.name == "rbf" and self.gamma * min(A_lengths.max(), B_lengths.max()) > FARTHEST:
            raise ValueError(f"Sparse rows this long lose their digits in the {self}. Scale the columns.")
        for band, dot in sparse.products(A, B):
            if self.name == "rbf":
                yield band, self.of_distances(expanded(A_lengths[band], B_lengths, dot))
            else:
                yield band, self.of_products(dot)

    def expansion(self, X: Any, rows: Array, coefficients: Array) -> Array:
        """Σ coefficientsᵢ k(rowsᵢ, x) for each x of a user's X. Coefficients may have several columns.

        For a precomputed kernel, X is checked already and `rows` holds indices.
        """
        check_single(rows.ndim > 2)
        if self.name == "precomputed":
            return boundary(X, coefficients).matmul(X[:, rows], coefficients)
        points, single = check_queries(X, rows.shape[1], is_sparse(rows))
        if is_sparse(rows) and boundary(points).traced:
            rows = check_matrix(rows)
        if is_sparse(rows):
            used = Ordinary().rows_in_use(coefficients)
            bands = self._on_sparse(type(rows)(points), rows[used])
            scores = np.concatenate([K @ coefficients[used] for _, K in bands])
            return scores[0] if single else scores
        call = boundary(points, rows, coefficients, self)
        kernel, rows, coefficients = call.convert((self, rows, coefficients))
        used = call.rows_in_use(coefficients)
        rows = self._padded(call, rows[used])
        height, width = rows.shape
        coefficients = call.pad(coefficients[used], height, *coefficients.shape[1:])
        given = kernel, rows, coefficients, call.filled(len(used))
        scores = call.map_rows(_expand, points, *given, sizes=QUERIES, width=width, work=rows.size)
        return scores[0] if single else scores

    def between(self, rows: Array, bands: Iterable[Array]) -> Iterator[Array]:
        """gram(rows, band) for each band of checked points. If precomputed, `rows` holds indices."""
        if self.name == "precomputed":
            yield from (band[:, rows].T for band in bands)
        elif is_sparse(rows):
            for band in bands:
                yield np.concatenate([K for _, K in self._on_sparse(type(rows)(band), rows)]).T
        else:
            padded = self._padded(boundary(rows, self), rows)
            for band in map(check_matrix, bands):
                call = boundary(band, rows, self)
                height = len(band) if call.traced else next(size for size in QUERIES if size >= len(band))
                given = call.convert(self), padded, self._padded(call, band, (height, padded.shape[1]))
                yield call.run(_between, *given)[: len(rows), : len(band)]

    def _padded(self, call: Boundary, X: Array, shape: tuple[int, int] | None = None) -> Array:
        """X filled out with its own rows, at which a kernel is finite."""
        height, width = shape or self.padded_shape(call, *X.shape)
        return call.pad(X[np.arange(height) % len(X)], height, width)

    def matrix(self, X: Array) -> Array:
        """The whole Gram matrix of checked data."""
        if self.name == "precomputed":
            return X
        if is_sparse(X):
            check_size(X.shape[0], X.shape[0], "The Gram matrix")
            K = np.empty((X.shape[0], X.shape[0]))
            for band, values in self._on_sparse(X, X):
                K[band] = values
            return K
        call = boundary(X, self)
        rows = self._padded(call, X)
        return call.run(_between, call.convert(self), rows, rows)[: len(X), : len(X)]


def _expand(points: Array, kernel: Kernel, rows: Array, coefficients: Array, count: Array | None) -> Array:
    centre = kernel.centre(rows, coefficients.reshape(len(rows), -1).any(1))
    return kernel.times(points - centre, rows - centre, coefficients, count)


def _between(kernel: Kernel, A: Array, B: Array) -> Array:
    centre = kernel.centre(A, jnp.ones(len(A), bool))
    return kernel.gram(A - centre, B - centre)
