"""What the spaces' face steps share."""

from collections.abc import Callable
from typing import TypeAlias

import jax.numpy as jnp

from toolkit.runtime import Array

FaceStep: TypeAlias = Callable[[Array, Array, Array], tuple[Array, Array, Array, Array]]
"""From e, r and missing, to d, scores(d), db and δ."""


def nth_true(counts: Array, ranks: Array) -> tuple[Array, Array]:
    """From a mask's running sum: where its true entries of these ranks are, and which of them exist."""
    return jnp.minimum(jnp.searchsorted(counts, ranks + 1), len(counts) - 1), ranks < counts[-1]
