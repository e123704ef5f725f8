"""Rows of K, one at a time and in float32. Most are never asked for, and a few again and again."""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from toolkit.runtime import Array
from toolkit.runtime.xla_cpu import row_of, with_row


class Stored(NamedTuple):
    """Every row of unit · K."""

    K: Array
    unit: Array

    def holds(self, i: Array) -> Array:
        return True

    def row(self, i: Array) -> Array:
        return (self.unit.astype(self.K.dtype) * row_of(self.K, i)).astype(jnp.float32)


class RowCache(NamedTuple):
    """The rows that were computed last. The nth goes in slot n, modulo the number of slots."""

    last: Array
    numbers: Array
    """Each row's n."""
    slots: Array

    def holds(self, i: Array) -> Array:
        """Whether row i is here, and will still be once another is added."""
        return row_of(self.numbers, i) > self.last + 1 - len(self.slots)

    def row(self, i: Array) -> Array:
        return row_of(self.slots, self._slot(row_of(self.numbers, i)))

    def adding(self, i: Array, row: Array) -> "RowCache":
        n = self.last + 1
        return RowCache(n, with_row(self.numbers, i, n), with_row(self.slots, self._slot(n), row))

    def _slot(self, n: Array) -> Array:
        return lax.rem(n, jnp.int32(len(self.slots)))


class OnDemand(NamedTuple):
    """The means to compute rows, and to keep some."""

    compute: Callable[[Array], Array]
    slots: int
    rows: int

    def empty_cache(self) -> RowCache:
        slots = jnp.zeros((self.slots, self.rows), jnp.float32)
        return RowCache(jnp.int32(self.slots), jnp.zeros(self.rows, jnp.int32), slots)
