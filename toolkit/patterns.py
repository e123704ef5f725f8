"""The signed, augmented patterns y = ±(1, x), and what counts as an error on one."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import lax

from toolkit.checks import check_flag, check_vector
from toolkit.runtime import Array, Boundary

SAMPLE_ROWS = 128
"""Enough rows to find the middle of."""
TIE_ROUNDINGS = 256
"""The roundings that weights are taken to have gathered, where no run kept count."""


class Patterns(NamedTuple):
    """What a criterion is summed over. Rows from `count` on, and spare columns, are zero padding."""

    Y: Array
    b: Array
    norm2: Array
    filled: Array | None = None
    """How many rows are not padding, or None for all."""

    @property
    def count(self) -> Array:  # type: ignore[override]
        return len(self.Y) if self.filled is None else self.filled

    @property
    def real(self) -> Array:
        return jnp.arange(len(self.Y)) < self.count


def sign_patterns(call: Boundary, X: Array, signs: Array, b: Any, offset: bool = True) -> Patterns:
    """The patterns ±(1, x), or ±(0, x) without an offset, of checked inputs."""
    offset = check_flag(offset, "offset", " To start from an offset, give start.")
    rows = len(X)
    b = check_vector(b, "b", rows, "one per row, or a single number", scalar=True)
    height, width = call.shape(rows, X.shape[1] + 1, stepped=True)
    Y = call.pad(X, height, width, first=float(offset))
    Y *= call.pad(signs, height)[:, None]
    return Patterns(Y, call.pad(b, height), call.squared_lengths(Y), call.filled(rows))


def is_error(scores: Array, rounding: Array) -> Array:
    """The one rule for ties: a score is an error unless it is above 0 by more than its rounding."""
    return ~(scores > rounding)


def score_rounding(call: Boundary, Y: Array, a: Array) -> Array:
    """How far Y @ a may be from its value on paper, for weights whose history is not known."""
    return TIE_ROUNDINGS * jnp.finfo(call.dtype).eps * call.matmul(abs(Y), abs(a))


def middle_row(X: Array, used: Array) -> Array:
    """A point to measure the `used` rows from: in each column, the entry that is nearest to the mean.

    Unlike the mean itself, it keeps integers exact, and stays among the rows when one of them is far off.
    """
    sample = jnp.append(used.argmax(), jnp.arange(0, len(X), -(-len(X) // SAMPLE_ROWS)))
    X, used = lax.stop_gradient((X, used) if len(X) <= SAMPLE_ROWS else (X[sample], used[sample]))
    mean = jnp.where(used[:, None], X, 0).sum(0) / jnp.maximum(used.sum(), 1).astype(X.dtype)
    distances = jnp.where(used[:, None], abs(X - mean), jnp.inf)
    return jnp.take_along_axis(X, distances.argmin(0)[None], 0)[0]
