"""The criterion's Hessian: summing it over the patterns, and inverting it."""

import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax

from toolkit.descent.columns import Columns
from toolkit.descent.rules import SUM_ROUNDINGS
from toolkit.patterns import Patterns
from toolkit.runtime import Array, on_cpu
from toolkit.runtime.xla_cpu import LANES, tightly

ONE_BLOCK = 512
"""Up to so many rows, a loop over blocks does not repay its compiling."""
NARROW, UNROLLED_ROWS = 64, 8
"""A Hessian up to this width stays in a CPU's first cache. It gains the products of a few rows sooner than a
library could be called to multiply them."""
LIBRARY_ROWS = 128
"""For a wider one, the fewest rows that repay that call."""
BLOCKS_PER_GROUP = 64
"""Blocks are summed in groups, since one long running sum would gather too much rounding."""


def _inner(A: Array, B: Array) -> Array:
    """AᵀB, for a matrix or a vector A."""
    if len(B) != UNROLLED_ROWS:
        return A.T @ B
    return reduce(operator.add, (A[row, ..., None] * B[row] for row in range(UNROLLED_ROWS)))


def _sum_of_blocks(sums_of: Callable[..., Any], size: int, patterns: Patterns, *weights: Array) -> Any:
    """`sums_of(Y, *weights)`, which are weighted sums over the rows, so many rows at a time."""
    height = len(patterns.Y)

    @jax.jit
    def block(index: Array) -> Any:
        first = jnp.minimum(index * size, height - size)
        rows = partial(
            lax.dynamic_slice_in_dim, start_index=first, slice_size=size, allow_negative_indices=False
        )
        new = first + jnp.arange(size) >= index * size if height % size else 1  # the last block may overlap
        return sums_of(rows(patterns.Y), *(rows(weight) * new for weight in weights))

    def total(part: Callable[[Array], Any], first: Array, end: Array) -> Any:
        zeros = jax.tree.map(jnp.zeros_like, block.eval_shape(first))
        return lax.fori_loop(first, end, lambda i, sums: jax.tree.map(jnp.add, sums, part(i)), zeros)

    def group(index: Array) -> Any:
        return total(block, index * BLOCKS_PER_GROUP, jnp.minimum((index + 1) * BLOCKS_PER_GROUP, blocks))

    blocks = jnp.asarray(-(-patterns.count // size), int)
    return tightly(lambda: total(group, jnp.zeros_like(blocks), -(-blocks // BLOCKS_PER_GROUP)))


def weighted_sums(patterns: Patterns, columns: Columns, slopes: Array, bends: Array) -> tuple[Array, Array]:
    """Σ slope·y and Σ bend·yyᵀ, over the centred patterns y. A CPU never copies the patterns."""
    height, width = patterns.Y.shape
    if not on_cpu() or height <= max(ONE_BLOCK, width):
        Y = columns.centred(patterns.Y)
        return slopes @ Y, (Y.T * bends) @ Y
    half = LANES * -(-width // (2 * LANES))

    def sums_of(Y: Array, slopes: Array, bends: Array) -> tuple[Array, Array, Array]:
        """The Hessian is symmetric, so its upper right quarter is left out."""
        Y = lax.optimization_barrier(columns.centred(Y))  # or XLA would centre an entry at each use
        bent = lax.optimization_barrier(Y * bends[:, None])
        return _inner(slopes, Y), _inner(bent[:, :half], Y[:, :half]), _inner(bent[:, half:], Y)

    size = UNROLLED_ROWS if width <= NARROW else max(LIBRARY_ROWS, width)
    gradient, corner, bottom = _sum_of_blocks(sums_of, size, patterns, slopes, bends)
    return gradient, jnp.block([[corner, bottom[:, :half].T], [bottom]])


def diagonal(matrix: Array) -> Array:
    """`jnp.diag`, in a form that compiles to fewer kernels."""
    return jnp.where(jnp.eye(len(matrix), dtype=bool), matrix, 0).sum(1)


def inverse_root(hessian: Array, gradient: Array, noise: Array, lengths: Array) -> Array:
    """W such that −WWᵀ∇J leads downhill, and is Newton's step where the Hessian is positive definite.

    Where the criterion has no curvature the step is very long, or zero if the gradient there is only `noise`.
    A column of length 0 gets no step.
    """
    eps, free = jnp.finfo(hessian.dtype).eps, lengths > 0
    eye = jnp.eye(len(hessian), dtype=hessian.dtype)
    # With a unit diagonal, a column in small units is not taken for a direction without curvature.
    scale = jnp.where(free, lax.rsqrt(jnp.maximum(abs(diagonal(hessian)), (eps * lengths) ** 2)), 0)
    scaled = hessian * scale * scale[:, None] + eye * ~free
    cholesky = lax.linalg.cholesky(scaled, symmetrize_input=False)

    def by_cholesky() -> Array:
        return lax.linalg.triangular_solve(cholesky, eye, lower=True, transpose_a=True)

    def by_eigenvectors() -> Array:
        vectors, values = lax.linalg.eigh(scaled, symmetrize_input=False)
        least, pulls = eps * free.sum(), abs(scale * gradient @ vectors)
        pulled = pulls > scale * noise @ abs(vectors) + jnp.sqrt(eps) * pulls.max()
        return vectors * jnp.where(
            pulled | (abs(values) > SUM_ROUNDINGS * least), lax.rsqrt(jnp.maximum(abs(values), least)), 0
        )

    well_posed = jnp.all(diagonal(cholesky) ** 2 > jnp.sqrt(eps))
    return scale[:, None] * lax.cond(well_posed, by_cholesky, by_eigenvectors)
