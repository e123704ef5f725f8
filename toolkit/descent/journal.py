"""A record of corrections in bounded memory.

Correction c goes to slot c mod M, where the capacity M is odd. Each time the record fills, the stride
doubles and only its multiples are written. Any M consecutive multiples of a power of two fall in
different slots, so the entries that are kept never have to move.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax

from toolkit.runtime import Array

MAX_ENTRIES = 16_385
MAX_NUMBERS = 2**21
NOTES = ("pass", "row", "score", "rate")


class Journal(NamedTuple):
    """Each slot holds a correction's `NOTES` and then its weights."""

    slots: Array
    stride: Array

    @staticmethod
    def open(start: Array, capacity: int) -> "Journal":
        slots = lax.empty((capacity, len(NOTES) + len(start)), start.dtype)
        first = jnp.concatenate([jnp.zeros(len(NOTES), start.dtype), start])
        return Journal(lax.dynamic_update_index_in_dim(slots, first, 0, 0), jnp.ones((), int))

    def write(self, count: Array, notes: Array, weights: Callable[[], Array]) -> "Journal":
        """`weights` is called only for a correction that is kept."""
        capacity = len(self.slots)
        stride = jnp.where(count >= capacity * self.stride, 2 * self.stride, self.stride)

        def keep(slots: Array) -> Array:
            slot = lax.rem(count, jnp.array(capacity, count.dtype))
            return lax.dynamic_update_index_in_dim(slots, jnp.concatenate([notes, weights()]), slot, 0)

        return Journal(lax.cond(count & (stride - 1) == 0, keep, lambda slots: slots, self.slots), stride)

    def read(self, corrections: int) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the corrections that were kept, 0 being the start, and their entries."""
        counts = np.arange(0, corrections + 1, int(self.stride))
        return counts, np.asarray(self.slots)[counts % len(self.slots)]


def capacity_for(width: int, most_corrections: int) -> int:
    return min(MAX_ENTRIES, max(MAX_NUMBERS // width, 16), most_corrections + 1) | 1
