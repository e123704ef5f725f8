"""The patterns' columns without their units and origins, on which no verdict may depend."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from toolkit.descent.losses import score_unit
from toolkit.patterns import Patterns, middle_row
from toolkit.runtime import Array
from toolkit.scaling import CONSTANT_ROUNDINGS

SAMPLE_ROWS = 32
"""Enough rows to place the origin among them."""
FEW_ENTRIES, SLABS = 2**16, 8
"""XLA sums down a column one number at a time, so a larger matrix is first added up in whole slabs."""
STEADY = 0.5
"""A column can stand in for the offset's if its smallest entry is more than this share of its largest."""


class Columns(NamedTuple):
    """A change of weights that centres the columns, by taking multiples of the steadiest from the others.

    That `pivot` is the offset's column if there is one. Otherwise it may be the user's own column of ones.
    """

    pivot: Array
    origins: Array
    """Each column's multiple. The pivot's own is 0."""
    lengths: Array
    """Of the centred columns."""
    rounding: Array
    """One rounding of each column as it was given, as a length."""

    @property
    def varies(self) -> Array:
        return self.lengths > CONSTANT_ROUNDINGS * self.rounding

    def score_rounding(self, patterns: Patterns, a: Array) -> Array:
        """What rounding the user's weights does to a typical score, in units of a score that matters."""
        return abs(a) @ self.rounding / (jnp.sqrt(patterns.count) * score_unit(patterns.b))

    def centred(self, Y: Array) -> Array:
        """Patterns, or a sum of them such as a gradient."""
        return Y - lax.dynamic_index_in_dim(Y, self.pivot, -1, allow_negative_indices=False) * self.origins

    def to_user(self, u: Array) -> Array:
        """The weights that give the patterns the scores that u gives them once centred."""
        return u - jnp.where(jnp.arange(len(u)) == self.pivot, (self.origins * u).sum(), 0)

    def from_user(self, a: Array) -> Array:
        return self._replace(origins=-self.origins).to_user(a)


def _lengths(columns: Columns, Y: Array) -> Array:
    if Y.size <= FEW_ENTRIES:
        return jnp.linalg.norm(columns.centred(Y), axis=0)
    slabs = jnp.split(jnp.pad(Y, ((0, -len(Y) % SLABS), (0, 0))), SLABS)
    squares = lax.optimization_barrier(sum(columns.centred(slab) ** 2 for slab in slabs))
    return jnp.sqrt(jnp.ones(len(slabs[0]), Y.dtype) @ squares)


def columns_of(patterns: Patterns) -> Columns:
    """They are constants to JAX, since no answer depends on the choice."""
    Y = lax.stop_gradient(patterns.Y)
    sample = Y[(jnp.arange(SAMPLE_ROWS) / SAMPLE_ROWS * patterns.count).astype(int)]
    steadiness = jnp.nan_to_num(abs(sample).min(0) / abs(sample).max(0))
    pivot = steadiness.argmax()
    middle = middle_row(sample / sample[:, pivot, None], jnp.ones(SAMPLE_ROWS, bool))
    origins = jnp.where((steadiness[pivot] > STEADY) & (jnp.arange(len(middle)) != pivot), middle, 0)
    lengths = _lengths(Columns(pivot, origins, None, None), Y)
    return Columns(
        pivot, origins, lengths, jnp.finfo(Y.dtype).eps * (lengths + abs(origins) * lengths[pivot])
    )
