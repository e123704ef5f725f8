"""Plain steps on working sets, with shrinking (Joachims, 1999), for kernels on too many rows to store K.

Kernel values here are float32, at twice the speed. The solver recomputes the scores before any verdict.
"""

from dataclasses import replace

import jax.numpy as jnp
from jax import lax

from toolkit.dual import objective, spectral
from toolkit.dual.problem import Dual, Point
from toolkit.dual.projection import Box
from toolkit.dual.spaces import LARGEST_FACE, Rows
from toolkit.runtime import Array, on_cpu

SIZE_ON_CPU = 512
"""Its Gram matrix fits the processor's own cache."""
SIZE_ELSEWHERE = 2048
STEPS_PER_SET = 200
SETS_PER_ROUND = 24
"""A round ends after so many, to shrink afresh and to answer Ctrl-C."""
ROUND_GAIN, SET_GAIN = 5, 10
"""The factors by which a round, and the steps on one set, aim to cut the KKT violation."""
SHRINK_MARGIN = 0.3
"""A row is set aside for a round if it is this share of the violation clear of violating."""
NEWCOMER_RANK = 100
"""The rank of a free row that has just joined the set. It falls with age, and a violator's is below 1."""
LEAST_SETS, SWEEPS, SWEEPS_ON_LARGE_FACE = 20, 16, 48
"""After this many sets and sweeps of the rows, plain steps are crawling. Newton steps are dear on a large
face, so that gets more patience."""
LARGE_FACE = 0.8 * LARGEST_FACE


def _size(rows: int) -> int:
    return min(SIZE_ON_CPU if on_cpu() else SIZE_ELSEWHERE, rows // 2)


def crawl(dual: Dual, point: Point) -> Array:
    assert isinstance(dual.space, Rows)
    sweeps = jnp.where(dual.box.free(point.u).sum() < LARGE_FACE, SWEEPS, SWEEPS_ON_LARGE_FACE)
    return point.count > LEAST_SETS + sweeps * dual.space.count // _size(len(point.u))


def _urgency(box: Box, u: Array, residuals: Array) -> tuple[Array, Array]:
    """How much each row wants to rise, and to fall. Below zero it is content where it is."""
    return box.pulls(u, residuals - box.middle_offset(u, residuals))


def _choose(box: Box, u: Array, residuals: Array, age: Array) -> Array:
    """Half a set of the worst violators on either side. The rest are free rows, the newest first."""
    size = _size(len(u))
    up, down = (side.astype(jnp.float32) for side in _urgency(box, u, residuals))
    rising = lax.top_k(up, size // 4)[1]
    falling = lax.top_k(down.at[rising].set(-jnp.inf), size // 4)[1]
    newest_free = jnp.where(box.free(u), 2 + NEWCOMER_RANK / (1 + age.astype(jnp.float32)), 0)
    rank = jnp.tanh(jnp.maximum(up, down)) + newest_free
    return lax.top_k(rank.at[rising].set(jnp.inf).at[falling].set(jnp.inf), size)[1]


def descend(dual: Dual, start: Point, tol: Array) -> Point:
    """One round: put the active rows first, cut their violation set by set, and then update the others."""
    assert isinstance(dual.space, Rows)
    violation, place = dual.violation(start), jnp.arange(len(dual.z))
    shrunk = jnp.maximum(*_urgency(dual.box, start.u, dual.residuals(start))) < -SHRINK_MARGIN * violation
    active = len(place) - shrunk.sum()
    places = jnp.where(shrunk, active + jnp.cumsum(shrunk), jnp.cumsum(~shrunk)) - 1
    order = jnp.zeros_like(places).at[places].set(place)
    space = replace(dual.space.quickened(), diagonal=dual.space.diagonal[order])
    space = replace(space, X=space.X[order])
    low, high = (jnp.where(shrunk, start.u, bound)[order] for bound in dual.box[:2])
    box, z = Box(low, high, dual.box.tied), dual.z[order]
    goal = jnp.maximum(violation / ROUND_GAIN, tol)
    last = jnp.minimum(start.count + SETS_PER_ROUND, dual.max_steps)

    def one_set(state: tuple[Array, ...]) -> tuple[Array, ...]:
        violation, count, u, Ku, joined = state
        rows = _choose(box, u, objective.residuals(u, Ku, z), count - joined)
        part = space.restricted(rows), box.restricted(rows), z[rows], u[rows], Ku[rows]
        solved, _ = spectral.descend(*part, jnp.maximum(violation / SET_GAIN, tol / 2), STEPS_PER_SET)
        Ku += jnp.where(place < active, space.effect(space.X[rows], solved - u[rows], (0, active)), 0)
        u = u.at[rows].set(solved)
        joined = joined.at[rows].set(jnp.where(joined[rows] == count, count, count + 1))
        return box.violation(u, objective.residuals(u, Ku, z)), count + 1, u, Ku, joined

    first = violation, start.count, start.u[order], start.scores[order], jnp.zeros_like(places)
    _, count, u, Ku, _ = lax.while_loop(lambda state: (state[0] > goal) & (state[1] < last), one_set, first)
    Ku += jnp.where(place < active, 0, space.effect(space.X, u - start.u[order], (active, space.count)))
    return Point(u[places], u[places], Ku[places], jnp.maximum(count, start.count + 1))
