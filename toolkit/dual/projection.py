"""The dual's feasible set, and the exact projection onto it."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from toolkit.runtime import Array
from toolkit.runtime.xla_cpu import quick_max

MOST_TRIALS = 100
"""More than bisection alone needs for every bit of a float64."""
SEARCH_ACCURACY = 0.05
"""A line search is content when its slope has fallen to this share of the first."""
TERM_ROUNDINGS = 2
"""Each term of the sum is a product and a difference."""


class Box(NamedTuple):
    """low ≤ u ≤ high and, where `tied`, a fixed Σu."""

    low: Array
    high: Array
    tied: Array

    def clip(self, v: Array) -> Array:
        return jnp.minimum(jnp.maximum(v, self.low), self.high)

    def free(self, v: Array) -> Array:
        return (v > self.low) & (v < self.high)

    def size(self) -> Array:
        """How many rows take part."""
        return (self.high > self.low).sum()

    def unbounded(self) -> Array:
        return jnp.isinf(self.high - self.low).any()

    def restricted(self, rows: Array) -> "Box":
        return Box(self.low[rows], self.high[rows], self.tied)

    def pulls(self, u: Array, residuals: Array) -> tuple[Array, Array]:
        """Each row's pull upwards, and downwards. It is −∞ where a bound is in the way."""
        return jnp.where(u < self.high, residuals, -jnp.inf), jnp.where(u > self.low, -residuals, -jnp.inf)

    def offsets(self, u: Array, residuals: Array, allowed: Array = 0.0) -> tuple[Array, Array]:
        """The least and the greatest offset that the rows allow. At the optimum, least ≤ greatest."""
        up, down = (quick_max(pull - allowed) for pull in self.pulls(u, residuals))
        return jnp.where(self.tied, up, jnp.maximum(up, 0)), -jnp.where(self.tied, down, jnp.maximum(down, 0))

    def middle_offset(self, u: Array, residuals: Array) -> Array:
        least, greatest = self.offsets(u, residuals)
        middle = jnp.where(
            jnp.isinf(least), greatest, jnp.where(jnp.isinf(greatest), least, (least + greatest) / 2)
        )
        return jnp.where(self.tied, middle, 0)

    def violation(self, u: Array, residuals: Array, allowed: Array = 0.0) -> Array:
        """The KKT violation beyond what is `allowed` for each row, in LIBSVM's measure."""
        least, greatest = self.offsets(u, residuals, allowed)
        return least - greatest


def crossing(
    box: Box,
    v: Array,
    d: Array,
    u: Array,
    level: Array,
    slope: Array,
    bracket: tuple[Array, Array],
    guess: Array,
) -> Array:
    """The t in `bracket` at which d·(clip(v − t d) − u) + level − slope·t crosses zero.

    That function falls and is piecewise linear, so Newton's method is exact once it is on the right piece.
    Bisection takes over where it would leave the bracket. Only a line search has a `level` above zero.
    """
    eps = jnp.finfo(v.dtype).eps

    def trial(state: tuple[Array, ...]) -> tuple[Array, ...]:
        t, left, right, _, count = state
        moved = v - t * d
        clipped, free = box.clip(moved), box.free(moved)
        terms, fall = d * (clipped - u), jnp.where(free, d * d, 0).sum()
        excess = terms.sum() + level - slope * t
        size = (abs(terms) + jnp.where(free, abs(d * v), 0)).sum()
        left, right = jnp.where(excess > 0, t, left), jnp.where(excess > 0, right, t)
        newton = t + excess / (fall + slope)
        following = jnp.where((newton > left) & (newton < right), newton, (left + right) / 2)
        done = (
            ~(abs(excess) > TERM_ROUNDINGS * eps * size + SEARCH_ACCURACY * abs(level))
            | (following == left)
            | (following == right)
        )
        return jnp.where(done, t, following), left, right, done, count + 1

    start = (jnp.clip(guess, *bracket), *bracket, False, 0)
    return lax.while_loop(lambda state: ~state[3] & (state[4] < MOST_TRIALS), trial, start)[0]


def shift_onto(box: Box, v: Array, u: Array, guess: Array = 0.0) -> Array:
    """The s for which clip(v − s) has the sum of u, a point in the box."""
    greatest, least = (v - u).max(), (v - u).min()
    bracket = jnp.where(box.tied, least, 0), jnp.where(box.tied, greatest, 0)
    return crossing(box, v, jnp.ones_like(v), u, 0.0, 0.0, bracket, guess)


def project(box: Box, v: Array) -> Array:
    """The u that minimises ‖u − v‖ subject to low ≤ u ≤ high and, where tied, Σu = 0."""
    return box.clip(v - shift_onto(box, v, jnp.zeros_like(v)))
