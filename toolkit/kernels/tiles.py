"""A product with a Gram matrix that is never held whole."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import lax

from toolkit.runtime import Array, on_cpu

TILE_ON_CPU = (1024, 256)
"""Rows and columns of K that are computed at once: as many as the processor's cache holds."""
SMALL_TILE = (256, 64)
"""For a product that would leave most of a larger tile empty."""
TILE_ELSEWHERE = (32_768, 1024)


def tile_shape(small: bool) -> tuple[int, int]:
    return (SMALL_TILE if small else TILE_ON_CPU) if on_cpu() else TILE_ELSEWHERE


def tiled_product(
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
