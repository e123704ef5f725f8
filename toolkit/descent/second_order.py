"""The parts of a Newton step: the gradient and the Hessian, the solve, and the line search."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jax.scipy.linalg import solve_triangular

from toolkit.descent.columns import Columns
from toolkit.descent.rules import SUM_ROUNDINGS
from toolkit.patterns import Patterns
from toolkit.runtime import Array, on_cpu

BLOCK_ENTRIES = 8192
"""A CPU sums so many entries at a time, which stay in its cache. The patterns are never copied."""
SUFFICIENT_FALL, FLAT_ENOUGH = 1e-4, 0.1
"""The constants of the strong Wolfe conditions, as shares of the slope at the start of a step."""


def weighted_sums(patterns: Patterns, columns: Columns, slopes: Array, bends: Array) -> tuple[Array, Array]:
    """Σ slope·y and Σ bend·yyᵀ, over the centred patterns y."""
    height, width = patterns.Y.shape
    size = min(max(BLOCK_ENTRIES // width, width), height) if on_cpu() else height

    def add(block: Array, sums: tuple[Array, Array]) -> tuple[Array, Array]:
        first = jnp.minimum(block * size, height - size)  # the last block may overlap the one before
        Y, slope, bend = (lax.dynamic_slice_in_dim(part, first, size) for part in (patterns.Y, slopes, bends))
        Y, new = columns.centred(Y), first + jnp.arange(size) >= block * size
        return sums[0] + (slope * new) @ Y, sums[1] + (Y.T * (bend * new)) @ Y

    zeros = jnp.zeros((width, width), patterns.Y.dtype)
    return lax.fori_loop(0, -(-patterns.count // size), add, (zeros[0], zeros))


def inverse_root(hessian: Array, gradient: Array, noise: Array, lengths: Array) -> Array:
    """W such that −WWᵀ∇J leads downhill, and is Newton's step where the Hessian is positive definite.

    Where the criterion has no curvature the step is very long, or zero if the gradient there is only `noise`.
    A column of length 0 gets no step.
    """
    eps, free = jnp.finfo(hessian.dtype).eps, lengths > 0
    # With a unit diagonal, a column in small units is not taken for a direction without curvature.
    scale = jnp.where(free, lax.rsqrt(jnp.maximum(abs(jnp.diag(hessian)), (eps * lengths) ** 2)), 0)
    scaled = hessian * scale * scale[:, None] + jnp.diag(~free)
    cholesky = lax.linalg.cholesky(scaled, symmetrize_input=False)

    def by_cholesky() -> Array:
        return solve_triangular(cholesky, jnp.eye(len(scale), dtype=scale.dtype), lower=True).T

    def by_eigenvectors() -> Array:
        vectors, values = lax.linalg.eigh(scaled, symmetrize_input=False)
        least, pulls = eps * free.sum(), abs(scale * gradient @ vectors)
        pulled = pulls > scale * noise @ abs(vectors) + jnp.sqrt(eps) * pulls.max()
        return vectors * jnp.where(
            pulled | (abs(values) > least), lax.rsqrt(jnp.maximum(abs(values), least)), 0
        )

    well_posed = jnp.all(jnp.diag(cholesky) ** 2 > jnp.sqrt(eps))
    return scale[:, None] * lax.cond(well_posed, by_cholesky, by_eigenvectors)


class _Search(NamedTuple):
    length: Array
    low: Array
    high: Array
    found: Array


def step_length(terms: Callable[[Array], Array], fall: Array, longest: Array, shortest: Array) -> Array:
    """`longest` if that step goes downhill, or else one near the lowest point on the way, by bisection.

    `terms(t)` sum to the criterion after a step of length t, and `fall` is minus its slope at 0.
    """
    before = terms(jnp.zeros_like(longest))
    rounding = SUM_ROUNDINGS * jnp.finfo(before.dtype).eps * abs(before).sum()

    def is_open(search: _Search) -> Array:
        return ~search.found & (search.length - search.low > shortest) & (search.length < search.high)

    def bisect(search: _Search) -> _Search:
        t = search.length
        rise, slope = jax.jvp(lambda t: (terms(t) - before).sum(), (t,), (jnp.ones_like(t),))
        lower = rise <= rounding - SUFFICIENT_FALL * t * fall
        found = lower & ((t == longest) | (abs(slope) <= FLAT_ENOUGH * fall))
        beyond = ~lower | (slope > 0)
        low, high = jnp.where(beyond, search.low, t), jnp.where(beyond, t, jnp.minimum(search.high, longest))
        return _Search(jnp.where(found, t, (low + high) / 2), low, high, found)

    search = lax.while_loop(
        is_open, bisect, _Search(longest, 0 * longest, jnp.inf + longest, jnp.array(False))
    )
    return jnp.where(search.found, search.length, search.low)
