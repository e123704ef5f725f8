"""The kernels as compiled code computes them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from toolkit.kernels.tiles import tile_shape, tiled_product
from toolkit.patterns import middle_row
from toolkit.runtime import Array, pytree, static
from toolkit.runtime.xla_cpu import row_of

PAIRWISE_ENTRIES = 4096
"""XLA may store every pair's x − x′. A tile then takes only this many entries of the second matrix."""
NARROW = 8
"""With no more features, taking x − x′ is as quick as a matrix product."""
DIGITS_TO_LOSE = 0.2
"""The share of its digits that RBF may lose by expanding ‖x − x′‖², which loses log₁₀(γ‖x‖²)."""
DEGREE_BITS = 4
"""All degrees that fit in so many bits share their compiled code."""


def bits_for(degree: int) -> int:
    return max(DEGREE_BITS, degree.bit_length())


def _distances_by_subtracting(A: Array, B: Array) -> Array:
    squares = (A.T[:, :, None] - B.T[:, None]) ** 2
    distances = sum(squares) if A.shape[1] <= NARROW else squares.sum(0)
    return lax.optimization_barrier(distances)  # alone in its loop, exp is vectorised


def expanded(A_lengths: Array, B_lengths: Array, products: Array) -> Array:
    return (A_lengths[:, None] + B_lengths - 2 * products).clip(0)


def _distances_by_expanding(A: Array, B: Array) -> Array:
    return expanded((A * A).sum(1), (B * B).sum(1), A @ B.T)


@pytree
class Formula:
    """x·x′, (γ x·x′ + c)^p, exp(−γ‖x − x′‖²), tanh(γ x·x′ + c), or a user's function of two points.

    The kernel "precomputed" has none of these. Its points are their kernel values with the training rows.
    """

    name: str = static()
    gamma: Any = 1.0
    coef0: Any = 0.0
    degree: Any = 1
    degree_bits: int = static(default=DEGREE_BITS)
    function: Callable[[Array, Array], Array] | None = None
    eps: float | None = static(default=None)
    """The precision that decides how distances are taken, if not that of the rows."""

    def of_products(self, dot: Any) -> Any:
        """The kernel from x·x′, if that is all it depends on. A polynomial may be of exact fractions."""
        if self.name == "linear":
            return dot
        base, power = self.gamma * dot + self.coef0, 1
        if self.name == "sigmoid":
            return base.__array_namespace__().tanh(base)
        for place in reversed(range(self.degree_bits)):  # square and multiply
            bit = (self.degree >> place) & 1
            power = power * power * (bit * base + (1 - bit))
        return power

    def of_distances(self, squares: Array) -> Array:
        """RBF from ‖x − x′‖²."""
        exponents = -self.gamma * squares
        return exponents.__array_namespace__().exp(exponents)

    def is_finite_at(self, squared_lengths: Array) -> Array:
        """Whether a polynomial stays in range at rows of these lengths. It is largest on the diagonal."""
        largest = float(np.finfo(squared_lengths.dtype).max)
        return self.gamma * squared_lengths + abs(self.coef0) <= largest ** (1 / self.degree)

    def _typed(self, dtype: Any) -> Self:
        return replace(self, gamma=jnp.asarray(self.gamma, dtype), coef0=jnp.asarray(self.coef0, dtype))

    def _gram(self, subtracting: bool, A: Array, B: Array) -> Array:
        if self.function is not None:
            return jax.vmap(jax.vmap(self.function, (None, 0)), (0, None))(A, B).astype(A.dtype)
        typed = self._typed(A.dtype)
        if self.name != "rbf":
            return typed.of_products(A @ B.T)
        distances = _distances_by_subtracting if subtracting else _distances_by_expanding
        return typed.of_distances(distances(A, B))

    def _accurately(self, compute: Callable[..., Array], A: Array, B: Array) -> Array:
        """`compute(subtracting, A, B)`, which expands RBF's square only where that keeps its digits."""
        if self.name != "rbf" or A.shape[1] <= NARROW:
            return compute(self.name in ("rbf", "custom"), A, B)
        reach = jnp.minimum((A * A).sum(1).max(), (B * B).sum(1).max())
        far = self.gamma * reach > (self.eps or jnp.finfo(A.dtype).eps) ** -DIGITS_TO_LOSE
        return lax.cond(far, partial(compute, True), partial(compute, False), A, B)

    def gram(self, A: Array, B: Array, constant: Array = 0.0) -> Array:
        """k(a, b) + constant, for every row a of A and b of B."""
        return self._accurately(lambda *args: self._gram(*args) + constant, A, B)

    def rows_of(self, X: Array) -> Callable[[Array], Array]:
        """A function from i to row i of gram(X, X). It reads X by columns, as a CPU is quickest to."""
        if self.function is not None:
            return lambda i: self._gram(True, row_of(X, i)[None], X)[0]
        typed, X = self._typed(X.dtype), jnp.pad(X, ((0, 0), (0, -X.shape[1] % NARROW)))
        columns = lax.optimization_barrier(X.T.reshape(-1, NARROW, len(X)))

        def row(i: Array) -> Array:
            def add(state: tuple[Array, Array]) -> tuple[Array, Array]:
                group, total = state
                block, x = row_of(columns, group), row_of(row_of(X, i).reshape(-1, NARROW, 1), group)
                return group + 1, total + sum((block - x) ** 2 if self.name == "rbf" else block * x)

            _, total = lax.while_loop(
                lambda state: state[0] < len(columns), add, (0, jnp.zeros(len(X), X.dtype))
            )
            return typed.of_distances(total) if self.name == "rbf" else typed.of_products(total)

        return row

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
        small: bool = False,
    ) -> Array:
        """gram(A, B) @ coefficients, a tile at a time. Rows of B from `count` on have zero coefficients.

        With a `span`, only the rows of A in that range are sure to be computed.
        """

        if self.name == "linear":
            return A @ (B.T @ coefficients.astype(B.dtype))

        def in_tiles(subtracting: bool, A: Array, B: Array) -> Array:
            tall, wide = tile_shape(small)
            if subtracting and (A.shape[1] > NARROW or self.function is not None):
                wide = max(NARROW, min(wide, PAIRWISE_ENTRIES // A.shape[1]))
            tile = min(tall, len(A)), min(wide, len(B))
            return tiled_product(partial(self._gram, subtracting), A, B, coefficients, tile, count, span)

        return self._accurately(in_tiles, A, B)

    def __repr__(self) -> str:
        if self.name in ("linear", "custom", "precomputed") or not isinstance(self.gamma, float):
            return f"{self.name} kernel"
        degree = f", degree {self.degree}" if self.name == "poly" else ""
        coef0 = "" if self.name == "rbf" else f", coef0 {self.coef0:g}"
        return f"{self.name} kernel with gamma {self.gamma:.6g}{degree}{coef0}"
