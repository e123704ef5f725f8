"""Projected gradient on one block of rows at a time, for kernels on more rows than a Gram matrix allows.

Kernel values here are float32, at twice the speed. The solver recomputes the scores before any verdict.
"""

from dataclasses import replace

import jax.numpy as jnp
from jax import lax

from toolkit.dual.explicit import descend
from toolkit.dual.problem import Dual, Point
from toolkit.dual.projection import Box
from toolkit.dual.spaces import Gram, Rows
from toolkit.runtime import Array, on_cpu

BLOCK_ON_CPU = 512
BLOCK_ELSEWHERE = 2048
STEPS_PER_BLOCK = 200
BLOCKS_PER_ROUND = 24


def block_size(rows: int) -> int:
    return min(BLOCK_ON_CPU if on_cpu() else BLOCK_ELSEWHERE, rows // 2)


def _urgency(box: Box, u: Array, residuals: Array) -> tuple[Array, Array]:
    """How much each row wants to rise, and to fall. Below zero it is content where it is."""
    least, greatest = box.offsets(u, residuals)
    residuals -= jnp.where(box.tied, (least + greatest) / 2, 0)
    return jnp.where(u < box.high, residuals, -jnp.inf), jnp.where(u > box.low, -residuals, -jnp.inf)


def _choose(box: Box, u: Array, residuals: Array, age: Array) -> Array:
    """Half a block of the worst violators on either side. The rest are free rows, the newest first."""
    size = block_size(len(u))
    up, down = (side.astype(jnp.float32) for side in _urgency(box, u, residuals))
    rising = lax.top_k(up, size // 4)[1]
    falling = lax.top_k(down.at[rising].set(-jnp.inf), size // 4)[1]
    rank = jnp.tanh(jnp.maximum(up, down)) + jnp.where(
        box.free(u), 2 + 100 / (1 + age.astype(jnp.float32)), 0
    )
    return lax.top_k(rank.at[rising].set(jnp.inf).at[falling].set(jnp.inf), size)[1]


def descend_round(dual: Dual, start: Point, tol: Array) -> Point:
    """Cut the violation fivefold, block by block. Rows far from violating rest until the end."""
    assert isinstance(dual.space, Rows)
    residuals, place = dual.z - start.scores, jnp.arange(len(dual.z))
    violation = dual.box.violation(start.u, residuals)
    resting = jnp.maximum(*_urgency(dual.box, start.u, residuals)) < -0.3 * violation
    awake = len(place) - resting.sum()
    places = jnp.where(resting, awake + jnp.cumsum(resting), jnp.cumsum(~resting)) - 1
    order = jnp.zeros_like(places).at[places].set(place)
    space = replace(
        dual.space, X=dual.space.X.astype(jnp.float32)[order], diagonal=dual.space.diagonal[order]
    )
    low, high = (jnp.where(resting, start.u, bound)[order] for bound in dual.box[:2])
    box, z = Box(low, high, dual.box.tied), dual.z[order]
    goal, last = jnp.maximum(violation / 5, tol), jnp.minimum(start.count + BLOCKS_PER_ROUND, dual.max_steps)

    def block(state: tuple[Array, ...]) -> tuple[Array, ...]:
        violation, count, u, Ku, joined = state
        rows = _choose(box, u, z - Ku, count - joined)
        gram, part = (
            Gram(K=space.block(rows), diagonal=space.diagonal[rows]),
            Box(low[rows], high[rows], box.tied),
        )
        solved, _ = descend(
            gram, part, z[rows], u[rows], Ku[rows], jnp.maximum(violation / 10, tol / 2), STEPS_PER_BLOCK
        )
        Ku += jnp.where(place < awake, space.effect(space.X[rows], solved - u[rows], (0, awake)), 0)
        u, joined = (
            u.at[rows].set(solved),
            joined.at[rows].set(jnp.where(joined[rows] == count, count, count + 1)),
        )
        return box.violation(u, z - Ku), count + 1, u, Ku, joined

    first = violation, start.count, start.u[order], start.scores[order], jnp.zeros_like(places)
    _, count, u, Ku, _ = lax.while_loop(lambda state: (state[0] > goal) & (state[1] < last), block, first)
    Ku += jnp.where(place < awake, 0, space.effect(space.X, u - start.u[order], (awake, len(z))))
    return Point(u[places], u[places], Ku[places], jnp.maximum(count, start.count + 1))
