"""Projected gradient, u ← P(u − σ∇f(u)), on the whole dual or on one block of rows at a time."""

from dataclasses import replace
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from toolkit.dual import objective
from toolkit.dual.projection import Box, shift_onto
from toolkit.dual.spaces import Gram, Rows, Space
from toolkit.runtime import Array, on_cpu, reduce_together

import os
BLOCK_ON_CPU = int(os.environ.get("BL", 512))
BLOCK_ELSEWHERE = 2048
STEPS_PER_BLOCK = int(os.environ.get("ST", 200))
FR = float(os.environ.get("FR", .1))


class _Descent(NamedTuple):
    u: Array
    Ku: Array
    length: Array
    offset: Array
    allowance: Array
    """How far the objective may rise: its distance below a running mean of its past values."""
    last_square: Array
    last_curvature: Array
    count: Array


def descend(space: Space, box: Box, z: Array, u: Array, Ku: Array, tol: Array, budget: int) -> tuple[Array, Array, Array]:
    """Spectral projected gradient until the violation is at most `tol`. Returns u, Ku and the steps taken.

    A step's length is one over the curvature along the last two steps (Barzilai and Borwein). It may go
    uphill within the allowance (Zhang and Hager), and is otherwise cut to the exact minimum on its line.
    """
    # A step far longer than the box would leave the projection no digits to work with.
    first = jnp.minimum(1 / jnp.maximum(space.diagonal().max(), 1e-30), 10 * (box.high - box.low).max())

    def step(state: _Descent) -> _Descent:
        gradient = objective.gradient(state.u, state.Ku, z)
        v = state.u - state.length * gradient
        shift = shift_onto(box, v, state.u, guess=state.offset * state.length)
        target = box.clip(v - shift)
        d = target - state.u
        Kd = space.scores(space.lift(d))
        square, curvature, slope = reduce_together(sum=[d * d, d * Kd, d * (gradient + shift / state.length)])
        whole = slope + curvature / 2 <= state.allowance
        t = jnp.where(whole, 1, jnp.clip(-slope / curvature, 0, 1))
        spectral = (square + state.last_square) / (curvature + state.last_curvature)
        return _Descent(
            u=jnp.where(whole, target, state.u + t * d),
            Ku=state.Ku + t * Kd,
            length=jnp.where(spectral > 0, jnp.minimum(spectral, 1e6 * first), state.length),
            offset=shift / state.length,
            allowance=0.85 * (state.allowance - t * slope - t * t * curvature / 2),
            last_square=square,
            last_curvature=curvature,
            count=state.count + 1,
        )

    def unfinished(state: _Descent) -> Array:
        return (box.violation(state.u, z - state.Ku) > tol) & (state.count < budget)

    zero = jnp.zeros_like(first)
    end = lax.while_loop(unfinished, step, _Descent(u, Ku, first, zero, zero, zero, zero, 0))
    sound = jnp.isfinite(end.Ku).all()
    return jnp.where(sound, end.u, u), jnp.where(sound, end.Ku, Ku), end.count


def block_size() -> int:
    return BLOCK_ON_CPU if on_cpu() else BLOCK_ELSEWHERE


class Blocks(NamedTuple):
    u: Array
    Ku: Array
    joined: Array
    """For each row, the number of the block at which it last came in."""
    count: Array


def _choose(box: Box, state: Blocks, residuals: Array) -> Array:
    """Half a block of the worst violators on either side. The rest are free rows, the newest first."""
    size, u = block_size(), state.u
    up, down = jnp.where(u < box.high, residuals, -jnp.inf), jnp.where(u > box.low, -residuals, -jnp.inf)
    offset = jnp.where(box.tied, (up.max() - down.max()) / 2, 0)
    rising = lax.top_k(up.astype(jnp.float32), size // 4)[1]
    falling = lax.top_k(down.astype(jnp.float32).at[rising].set(-jnp.inf), size // 4)[1]
    urgency = jnp.tanh(jnp.maximum(up - offset, down + offset))
    rank = (urgency + jnp.where(box.free(u), 2 + 100 / (1 + state.count - state.joined), 0)).astype(jnp.float32)
    return lax.top_k(rank.at[rising].set(jnp.inf).at[falling].set(jnp.inf), size)[1]


def descend_block(space: Rows, box: Box, z: Array, tol: Array, state: Blocks) -> Blocks:
    """Descend on one block with the other rows held, in the precision of the space's rows."""
    u, Ku, joined, count = state
    rows = _choose(box, state, z - Ku)
    inner_tol = jnp.maximum(FR * box.violation(u, z - Ku), tol / 2)
    part = Box(box.low[rows], box.high[rows], box.tied)
    solved, _, _ = descend(Gram(K=space.block(rows)), part, z[rows], u[rows], Ku[rows], inner_tol, STEPS_PER_BLOCK)
    change = solved - u[rows]
    moved = jnp.argsort(change == 0)
    added = space.kernel.times(space.X, space.X[rows[moved]], change[moved], (change != 0).sum())
    return Blocks(
        u.at[rows].set(solved),
        Ku + added + space.constant * change.sum(),
        joined.at[rows].set(jnp.where(joined[rows] == count, count, count + 1)),
        count + 1,
    )


def in_float32(space: Rows) -> Rows:
    """Twice the speed. The scores are recomputed in full precision before any verdict."""
    return replace(space, X=space.X.astype(jnp.float32))
