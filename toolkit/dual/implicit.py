"""Implicit projected gradient, u⁺ = P(u − σ∇f(u⁺)), for where plain steps crawl.

With the gradient taken at the new point, a step of any length σ is stable, and a long one lands on the
optimum. Finding u⁺ is a smooth convex problem in the primal, quadratic on each face of the box. So it
is solved by exact steps on the current face, each with a line search, until the face stops changing.
Then the optimality conditions are checked, σ grows, and the next step begins.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from toolkit.dual import objective
from toolkit.dual.optimality import check, offset_of, rounding, tidied, witness_along
from toolkit.dual.problem import Dual, Point
from toolkit.dual.projection import crossing, project, shift_onto
from toolkit.results import Status
from toolkit.runtime import Array

UNFINISHED = int(Status.MAX_STEPS)
PATIENCE = 12
"""How many steps may end with only rounding left to gain before the run has stalled."""
MOST_FACES = 60
"""The most faces that one step may try."""
FOUND = 2e-3
"""The violation below which the face is probably right, so that the first step can go all the way."""


class Iterate(NamedTuple):
    point: Point
    """Where the current step began."""
    primal: Array
    """On its way to that of u⁺."""
    trial: Array
    """u − σ(∇f + offset) at that primal: clipped to the box, it is the candidate for u⁺."""
    length: Array
    faces: Array
    """How many faces the current step has tried."""
    arrivals: Array
    idle: Array
    status: Array
    witness: Array


def _aim(dual: Dual, point: Point, length: Array, arrivals: Array, idle: Array, witness: Array) -> Iterate:
    """Judge the point that has been reached, and set up the step from it."""
    optimal, resolved = check(dual, point, lenient=idle >= 3)
    idle += ~resolved
    stuck = (idle > PATIENCE) | optimal | ~jnp.isfinite(point.scores).all()
    status = jnp.where(
        witness.any(), int(Status.NOT_SEPARABLE), jnp.where(stuck, int(Status.STALLED), UNFINISHED)
    )
    status = jnp.where(optimal & resolved, int(Status.CONVERGED), status).astype(int)
    length = jnp.minimum(length, dual.space.longest_step())
    trial = point.u - length * (objective.gradient(point.u, point.scores, dual.z) + offset_of(dual, point))
    return Iterate(point, point.primal, trial, length, 0 * idle, arrivals, idle, status, witness)


def begin(dual: Dual, point: Point) -> Iterate:
    """Unless the face seems found, the first length would move u by about its own size."""
    u, _, scores, _ = point
    floor = jnp.finfo(u.dtype).eps ** 0.5 * (abs(scores) + abs(dual.z)).max()
    violation = jnp.maximum(dual.box.violation(u, dual.z - scores), floor)
    length = jnp.where(violation < FOUND, jnp.finfo(u.dtype).eps ** -0.65, 1) * abs(u).max() / violation
    length = jnp.where(length > 0, length, jnp.minimum(1 / dual.space.diagonal.mean(), dual.box.high.max()))
    none = jnp.zeros((), int)
    return _aim(dual, point, length, none, none, 0 * u)


def _arrive(dual: Dual, state: Iterate, settled: Array) -> Iterate:
    """Take the step that has been found."""
    space, reached = dual.space, project(dual.box, state.trial)
    u = jnp.where(state.idle < PATIENCE // 2, tidied(dual, reached), reached)
    primal = space.reported(state.primal, u)
    point, change = Point(u, primal, space.scores(primal), state.point.count), u - state.point.u
    # The residuals that a step leaves are its change over its length. Once those are rounding, a shorter
    # step is the more accurate.
    fruitless = jnp.all(abs(change) <= state.length * rounding(dual, point)) | ~settled
    growth = jnp.where(
        fruitless, 1 / 30, jnp.where(state.faces <= 4, 1000 / state.faces.astype(u.dtype) ** 3, 4)
    )
    idle = state.idle + (fruitless | (state.length >= space.longest_step()))
    return _aim(dual, point, state.length * growth, state.arrivals + 1, idle, witness_along(dual, change))


def _hold_offset(dual: Dual, trial: Array) -> tuple[Array, Array]:
    """With no free row, move the offset to its best place and on to the nearest row, which counts as free."""
    trial -= shift_onto(dual.box, trial, jnp.zeros_like(trial))
    beyond = trial - dual.box.clip(trial)
    nearest = jnp.where(dual.box.high > dual.box.low, abs(beyond), jnp.inf).argmin()
    return trial - beyond[nearest], dual.box.free(trial) | (jnp.arange(len(trial)) == nearest)


def face_step(dual: Dual, state: Iterate) -> Iterate:
    """One exact step on a face, cut short where that face stops being the right one."""
    space, box = dual.space, dual.box
    u, primal, length = state.point.u, state.primal, state.length
    # The first try stays on u's own face, which is right once the support is known.
    first = (state.faces == 0) & box.free(u).any()
    free = box.free(jnp.where(first, u, state.trial))
    trial, free = lax.cond(
        box.tied & ~free.any(), lambda: _hold_offset(dual, state.trial), lambda: (state.trial, free)
    )
    reached = box.clip(trial)
    assumed = jnp.where(first, u, reached)
    base = jnp.where(free, u, assumed)
    step = space.face_step(free, length, box.tied)
    d, change, db, delta = step(space.lift_closely(base) - primal, (trial - u) / length, -base.sum())
    goal = jnp.where(free, u + delta, trial - length * (change + db))
    # An early step need only be found to a tenth of its own size, since the next one mends it.
    closeness = jnp.where(state.arrivals < 8, 0.1, 1e-6)
    close_enough = closeness * abs(box.clip(goal) - u).max() + 4 * jnp.finfo(u.dtype).eps * abs(u).max()
    holds = abs(box.clip(goal) - jnp.where(free, goal, assumed)).max() <= close_enough

    def search() -> Array:
        downhill = reached @ (change + db) - space.inner(primal, d, change)
        curvature, bracket = space.inner(d, d, change), (0 * length, jnp.ones_like(length))
        t = crossing(box, trial, trial - goal, reached, length * downhill, length * curvature, bracket, 1.0)
        return jnp.where(downhill > 0, t, jnp.where(first, 0, 1))

    t = lax.cond(holds, lambda: jnp.ones_like(length), search)
    trial = (1 - t) * trial + t * goal
    point = state.point._replace(count=state.point.count + 1)
    moved = state._replace(point=point, primal=primal + t * d, trial=trial, faces=state.faces + 1)
    failed = state._replace(status=jnp.array(int(Status.STALLED), int))
    branch = jnp.where(jnp.isfinite(trial).all(), 1 + (holds | (moved.faces >= MOST_FACES)), 0)
    return lax.switch(branch, [lambda: failed, lambda: moved, lambda: _arrive(dual, moved, holds)])
