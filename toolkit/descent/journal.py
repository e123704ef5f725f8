"""A record of corrections in bounded memory.

Correction c goes to slot c mod M, where the capacity M is odd. Each time the record fills, the stride
doubles and only its multiples are written. Any M consecutive multiples of a power of two fall in
different slots, so the entries that are kept never have to move.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax

from toolkit.runtime import Array
from toolkit.runtime.xla_cpu import with_row

MAX_ENTRIES = 16_385
MAX_NUMBERS = 2**21
"""16 MB of weights."""
LEAST_ENTRIES = 16
NOTES = ("pass", "row", "score", "rate")


class Journal(NamedTuple):
    notes: Array
    """The `NOTES` of the last correction, which may have no slot."""
    slots: Array
    """Each holds a correction's `NOTES` and then its weights."""
    stride: Array

    @staticmethod
    def open(start: Array, capacity: int) -> "Journal":
        notes = jnp.zeros(len(NOTES), start.dtype)
        slots = lax.empty((capacity, len(NOTES) + len(start)), start.dtype)
        return Journal(notes, with_row(slots, 0, jnp.concatenate([notes, start])), jnp.ones((), int))

    def write(self, count: Array, notes: Sequence[Array], weights: Callable[[], Array]) -> "Journal":
        """`weights` is called only for a correction that is kept."""
        capacity, entry = len(self.slots), jnp.stack([jnp.asarray(note, self.notes.dtype) for note in notes])
        stride = jnp.where(count >= capacity * self.stride, 2 * self.stride, self.stride)

        def keep(slots: Array) -> Array:
            slot = lax.rem(count, jnp.array(capacity, count.dtype))
            return with_row(slots, slot, jnp.concatenate([entry, weights()]))

        return Journal(
            entry, lax.cond(count & (stride - 1) == 0, keep, lambda slots: slots, self.slots), stride
        )

    def read(self, corrections: int, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of the corrections that were kept, 0 being the start, and their entries.

        The last correction, which led to the weights `last`, is always among them.
        """
        counts = np.arange(0, corrections + 1, int(self.stride))
        entries = np.asarray(self.slots)[counts % len(self.slots), : len(NOTES) + len(last)]
        if counts[-1] == corrections:
            return counts, entries
        return np.append(counts, corrections), np.vstack([entries, np.append(self.notes, last)])


def capacity_for(width: int, most_corrections: int = MAX_ENTRIES) -> int:
    return min(MAX_ENTRIES, max(MAX_NUMBERS // width, LEAST_ENTRIES), most_corrections + 1) | 1
