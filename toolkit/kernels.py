"""Kernels, with scikit-learn's formulas, and their products in bounded memory."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from toolkit.checks import check_count, check_number, check_queries, check_vector
from toolkit.patterns import middle_row
from toolkit.runtime import Array, Boundary, as_argument, boundary, on_cpu, pytree, static

NAMES = ("linear", "poly", "rbf")
TILE_ON_CPU = (1024, 512)
"""Rows and columns of K that are computed at once: as many as the processor's cache holds."""
TILE_ELSEWHERE = (32_768, 1024)
PAIRWISE_ENTRIES = 4096
"""XLA may store every pair's x − x′. A tile then takes only this many entries of the second matrix."""
QUERIES = (64, 512, 2048, 8192)
"""Queries are padded to one of these sizes, and go in bands of the last, so that they share compiled code."""
NARROW = 8
"""With no more features, taking x − x′ is as quick as a matrix product."""
DIGITS_TO_LOSE = 0.2
"""The share of its digits that RBF may lose by expanding ‖x − x′‖², which loses log₁₀(γ‖x‖²)."""
DEGREE_BITS = 4
"""All degrees that fit in so many bits share their compiled code."""


def _distances_by_subtracting(A: Array, B: Array) -> Array:
    squares = (A.T[:, :, None] - B.T[:, None]) ** 2
    distances = sum(squares) if A.shape[1] <= NARROW else squares.sum(0)
    return lax.optimization_barrier(distances)  # alone in its loop, exp is vectorised


def _distances_by_expanding(A: Array, B: Array) -> Array:
    return jnp.maximum((A * A).sum(1)[:, None] + (B * B).sum(1) - 2 * (A @ B.T), 0)


@pytree
class Kernel:
    """x·x′, (γ x·x′ + c)^p, exp(−γ‖x − x′‖²), or a user's function of two points."""

    name: str = static()
    gamma: Any = 1.0
    coef0: Any = 0.0
    degree: Any = 1
    degree_bits: int = static(default=DEGREE_BITS)
    function: Callable[[Array, Array], Array] | None = None
    eps: float | None = static(default=None)
    """The precision that decides how distances are taken, if not that of the rows."""

    def of_products(self, dot: Any) -> Any:
        """The linear or polynomial kernel from x·x′, in floats or in exact fractions."""
        if self.name == "linear":
            return dot
        base, power = self.gamma * dot + self.coef0, 1
        for place in reversed(range(self.degree_bits)):  # square and multiply
            bit = (self.degree >> place) & 1
            power = power * power * (bit * base + (1 - bit))
        return power

    def is_finite_at(self, squared_lengths: Array) -> Array:
        """Whether a polynomial stays in range at rows of these lengths. It is largest on the diagonal."""
        largest = float(np.finfo(squared_lengths.dtype).max)
        return self.gamma * squared_lengths + abs(self.coef0) <= largest ** (1 / self.degree)

    def _typed(self, dtype: Any) -> "Kernel":
        return replace(self, gamma=jnp.asarray(self.gamma, dtype), coef0=jnp.asarray(self.coef0, dtype))

    def _gram(self, subtracting: bool, A: Array, B: Array) -> Array:
        if self.function is not None:
            return jax.vmap(jax.vmap(self.function, (None, 0)), (0, None))(A, B).astype(A.dtype)
        typed = self._typed(A.dtype)
        if self.name != "rbf":
            return typed.of_products(A @ B.T)
        return jnp.exp(
            -typed.gamma * (_distances_by_subtracting if subtracting else _distances_by_expanding)(A, B)
        )

    def _accurately(self, compute: Callable[..., Array], A: Array, B: Array) -> Array:
        """`compute(subtracting, A, B)`, which expands RBF's square only where that keeps its digits."""
        if self.name != "rbf" or A.shape[1] <= NARROW:
            return compute(self.name not in ("linear", "poly"), A, B)
        reach = jnp.minimum((A * A).sum(1).max(), (B * B).sum(1).max())
        far = self.gamma * reach > (self.eps or jnp.finfo(A.dtype).eps) ** -DIGITS_TO_LOSE
        return lax.cond(far, partial(compute, True), partial(compute, False), A, B)

    def gram(self, A: Array, B: Array, constant: Array = 0.0) -> Array:
        """k(a, b) + constant, for every row a of A and b of B."""
        return self._accurately(lambda *args: self._gram(*args) + constant, A, B)

    def diagonal(self, X: Array) -> Array:
        """k(x, x) for every row."""
        if self.function is not None:
            return jax.vmap(self.function)(X, X).astype(X.dtype)
        return (
            jnp.ones(len(X), X.dtype)
            if self.name == "rbf"
            else self._typed(X.dtype).of_products((X * X).sum(1))
        )

    def centre(self, rows: Array, used: Array) -> Array:
        """A point to measure from. RBF ignores a shift, and loses digits far from the origin."""
        return middle_row(rows, used) if self.name == "rbf" else jnp.zeros_like(rows[0])

    def times(
        self,
        A: Array,
        B: Array,
        coefficients: Array,
        count: Array | None = None,
        span: tuple[Array, Array] | None = None,
    ) -> Array:
        """gram(A, B) @ coefficients, a tile at a time. Rows of B from `count` on have zero coefficients.

        With a `span`, only the rows of A in that range are sure to be computed.
        """

        def in_tiles(subtracting: bool, A: Array, B: Array) -> Array:
            tall, wide = TILE_ON_CPU if on_cpu() else TILE_ELSEWHERE
            if subtracting and (A.shape[1] > NARROW or self.function is not None):
                wide = max(NARROW, min(wide, PAIRWISE_ENTRIES // A.shape[1]))
            tile = min(tall, len(A)), min(wide, len(B))
            return _tiled_product(partial(self._gram, subtracting), A, B, coefficients, tile, count, span)

        return self._accurately(in_tiles, A, B)

    def padded_shape(self, call: Boundary, rows: int, features: int) -> tuple[int, int]:
        """A user's function takes points of their own length only."""
        height, width = call.shape(rows, features)
        return height, width if self.function is None else features

    def expansion(self, X: Any, rows: Array, coefficients: Array) -> Array:
        """Σ coefficientsᵢ k(rowsᵢ, x) for each x of a user's X. Coefficients may have several columns."""
        if rows.ndim > 2:
            raise ValueError("A batch holds one classifier per member. Use jax.vmap over it, or pick one.")
        points, single = check_queries(X, rows.shape[1])
        call = boundary(points, rows, coefficients, self)
        kernel, rows, coefficients = call.convert((self, rows, coefficients))
        used = call.rows_in_use(coefficients)
        height, width = self.padded_shape(call, len(used), rows.shape[1])
        rows = call.pad(
            rows[np.resize(used, height)], height, width
        )  # real rows, at which a kernel is finite
        coefficients = call.pad(coefficients[used], height, *coefficients.shape[1:])
        given = kernel, rows, coefficients, call.filled(len(used))
        scores = call.map_rows(_expand, points, *given, sizes=QUERIES, width=width, work=rows.size)
        return scores[0] if single else scores

    def matrix(self, X: Array) -> Array:
        """The whole Gram matrix of checked data."""
        call = boundary(X, self)
        height, width = self.padded_shape(call, *X.shape)
        rows = call.pad(X[np.resize(np.arange(len(X)), height)], height, width)
        return call.run(_matrix, call.convert(self), rows)[: len(X), : len(X)]

    def __repr__(self) -> str:
        if self.name in ("linear", "custom") or not isinstance(self.gamma, float):
            return f"{self.name} kernel"
        shape = f", degree {self.degree}, coef0 {self.coef0:g}" if self.name == "poly" else ""
        return f"{self.name} kernel with gamma {self.gamma:.6g}{shape}"


def _tiled_product(
    gram: Callable[[Array, Array], Array],
    A: Array,
    B: Array,
    coefficients: Array,
    tile: tuple[int, int],
    count: Array | None,
    span: tuple[Array, Array] | None,
) -> Array:
    (tall, wide), tail = tile, coefficients.shape[1:]
    extra = -len(B) % wide
    B = jnp.concatenate([B, B[:extra]]).reshape(-1, wide, B.shape[1])
    coefficients = jnp.concatenate([coefficients, 0 * coefficients[:extra]]).reshape(-1, wide, *tail)

    def band(index: Array, result: Array) -> Array:
        rows = lax.dynamic_slice_in_dim(A, index * tall, tall)  # the last band overlaps the one before

        @jax.checkpoint
        def add(column: Array, part: Array) -> Array:
            K, c = gram(rows, B[column]), coefficients[column].astype(A.dtype)
            return part + (K @ c if tail else (K * c).sum(1))  # a sum fuses with the kernel's own loop

        columns = len(B) if count is None else -(-count // wide)
        part = lax.fori_loop(0, columns, add, jnp.zeros((tall, *tail), result.dtype))
        return lax.dynamic_update_slice_in_dim(result, part, index * tall, 0)

    first, end = span or (0, len(A))
    return lax.fori_loop(first // tall, -(-end // tall), band, jnp.zeros((len(A), *tail), coefficients.dtype))


def _expand(points: Array, kernel: Kernel, rows: Array, coefficients: Array, count: Array | None) -> Array:
    centre = kernel.centre(rows, coefficients.reshape(len(rows), -1).any(1))
    return kernel.times(points - centre, rows - centre, coefficients, count)


def _matrix(kernel: Kernel, X: Array) -> Array:
    X -= kernel.centre(X, jnp.ones(len(X), bool))
    return kernel.gram(X, X)


def check_kernel(kernel: Any, X: Array, gamma: Any, degree: Any, coef0: Any) -> Kernel:
    """The kernel that the user's arguments name."""
    if callable(kernel):
        return Kernel(name="custom", function=as_argument(kernel, "kernel", X.shape[1:], X.shape[1:]))
    if not isinstance(kernel, str) or kernel not in NAMES:
        raise ValueError(
            f'kernel must be "linear", "poly", "rbf" or a function of two points, not {kernel!r}.'
        )
    if kernel == "linear":
        return Kernel(name=kernel)
    if not isinstance(gamma, str):
        gamma = check_number(gamma, "gamma")
    elif gamma == "scale":
        spread = X.shape[1] * X.var()
        gamma = 1 / (spread + (spread == 0))
    elif gamma == "auto":
        gamma = 1 / X.shape[1]
    else:
        raise ValueError(f'gamma must be "scale", "auto" or a positive number, not {gamma!r}.')
    if kernel == "rbf":
        return Kernel(name=kernel, gamma=gamma)
    coef0, degree = (
        check_vector(coef0, "coef0", 1, "one number", scalar=True)[0],
        check_count(degree, "degree"),
    )
    return Kernel(
        name=kernel,
        gamma=gamma,
        coef0=coef0,
        degree=degree,
        degree_bits=max(DEGREE_BITS, degree.bit_length()),
    )
