"""The dual's feasible set, and the exact projection onto it."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from toolkit.runtime import Array, reduce_together

MOST_TRIALS = 100


class Box(NamedTuple):
    """low ≤ u ≤ high and, where `tied`, a fixed Σu."""

    low: Array
    high: Array
    tied: Array

    def clip(self, v: Array) -> Array:
        return jnp.minimum(jnp.maximum(v, self.low), self.high)

    def free(self, v: Array) -> Array:
        return (v > self.low) & (v < self.high)

    def offsets(self, u: Array, residuals: Array, slack: Array = 0.0) -> tuple[Array, Array]:
        """The least and the greatest offset that the rows allow. At the optimum, least ≤ greatest."""
        least, greatest = reduce_together(
            max=[jnp.where(u < self.high, residuals - slack, -jnp.inf)],
            min=[jnp.where(u > self.low, residuals + slack, jnp.inf)],
        )
        return jnp.where(self.tied, least, jnp.maximum(least, 0)), jnp.where(self.tied, greatest, jnp.minimum(greatest, 0))

    def violation(self, u: Array, residuals: Array, slack: Array = 0.0) -> Array:
        """How far the optimality conditions are from holding, in LIBSVM's measure."""
        least, greatest = self.offsets(u, residuals, slack)
        return least - greatest


def crossing(
    box: Box, v: Array, d: Array, u: Array, level: Array, slope: Array, bracket: tuple[Array, Array], guess: Array
) -> Array:
    """The t in `bracket` at which d·(clip(v − t d) − u) + level − slope·t crosses zero.

    That function falls and is piecewise linear, so Newton's method is exact once it is on the right piece.
    Bisection takes over where it would leave the bracket.
    """
    eps = jnp.finfo(v.dtype).eps

    def trial(state: tuple[Array, ...]) -> tuple[Array, ...]:
        t, left, right, _, count = state
        moved = v - t * d
        clipped, free = box.clip(moved), box.free(moved)
        excess, fall, size = reduce_together(
            sum=[d * (clipped - u), jnp.where(free, d * d, 0), jnp.where(free, abs(d) * (abs(v) + abs(moved)), abs(d * (clipped - u)))]
        )
        excess += level - slope * t
        left, right = jnp.where(excess > 0, t, left), jnp.where(excess > 0, right, t)
        newton = t + excess / (fall + slope)
        following = jnp.where((newton > left) & (newton < right), newton, (left + right) / 2)
        done = ~(abs(excess) > 2 * eps * (size + abs(level))) | (following == left) | (following == right)
        return jnp.where(done, t, following), left, right, done, count + 1

    start = (jnp.clip(guess, *bracket), *bracket, False, 0)
    return lax.while_loop(lambda state: ~state[3] & (state[4] < MOST_TRIALS), trial, start)[0]


def shift_onto(box: Box, v: Array, u: Array, guess: Array = 0.0) -> Array:
    """The s for which clip(v − s) has the sum of u, a point in the box."""
    greatest, least = reduce_together(max=[v - u], min=[v - u])
    bracket = jnp.where(box.tied, least, 0), jnp.where(box.tied, greatest, 0)
    return crossing(box, v, jnp.ones_like(v), u, 0.0, 0.0, bracket, guess)


def project(box: Box, v: Array) -> Array:
    """The u that minimises ‖u − v‖ subject to low ≤ u ≤ high and, where tied, Σu = 0."""
    return box.clip(v - shift_onto(box, v, jnp.zeros_like(v)))
