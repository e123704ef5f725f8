"""What the spaces share."""

from collections.abc import Callable
from typing import Self, TypeAlias

import jax.numpy as jnp

from toolkit.runtime import Array, pytree

NewtonSystem: TypeAlias = Callable[[Array, Array, Array], tuple[Array, Array, Array, Array]]
"""From e, r and missing, to d, scores(d), db and δ."""

ALL_PAIRS = 2**16
"""Up to this many comparisons, making them all is quicker than a binary search, and far less to compile."""


@pytree
class Base:
    diagonal: Array
    """k(x, x) for each row."""

    @property
    def eps(self) -> float:
        return float(jnp.finfo(self.diagonal.dtype).eps)

    @property
    def least_curvature(self) -> float:
        """A floor for K's diagonal, whose reciprocal can still be multiplied without overflow."""
        return float(jnp.finfo(self.diagonal.dtype).tiny ** 0.5)

    def unit_step(self) -> Array:
        """The σ that is exact along the most curved coordinate."""
        return 1 / jnp.maximum(abs(self.diagonal).max(), self.least_curvature)

    def unseen(self, primal: Array) -> Array:
        """The part outside the rows' span, which a Newton step leaves out."""
        return 0

    def quickened(self) -> Self:
        """The space for plain steps, which may trade digits for speed."""
        return self

    def reversible(self) -> Self:
        """The space with loops of fixed length, which `jax.grad` needs."""
        return self


def nth_true(counts: Array, ranks: Array) -> tuple[Array, Array]:
    """From a mask's running sum: where its true entries of these ranks are, and which of them exist."""
    method = "compare_all" if len(counts) * len(ranks) <= ALL_PAIRS else "scan"
    places = jnp.searchsorted(counts, ranks + 1, method=method)
    return jnp.minimum(places, len(counts) - 1), ranks < counts[-1]
