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
from toolkit.dual.optimality import Dual, check, offset_of, rounding, tidied, witness_along
from toolkit.dual.projection import crossing, shift_onto
from toolkit.results import Status
from toolkit.runtime import Array

import os
UNFINISHED = int(Status.MAX_STEPS)
PATIENCE = 12
"""How many steps may end with only rounding left to gain before the run has stalled."""
MOST_FACES = 60
"""The most faces that one step may try."""
G1, G2, S0, INEX = (float(os.environ.get(k, v)) for k, v in (("G1", 1000), ("G2", 10), ("S0", 1), ("INEX", 1e-6)))


class Iterate(NamedTuple):
    u: Array
    """Where the current step began."""
    primal: Array
    trial: Array
    """u − σ(∇f + offset) at the current primal: clipped to the box, it is the candidate for u⁺."""
    length: Array
    faces: Array
    """How many faces the current step has tried."""
    idle: Array
    count: Array
    status: Array
    witness: Array
    scores: Array
    working: Array
    """The primal on the way to u⁺."""


def _aim(dual: Dual, state: Iterate) -> Iterate:
    """Judge the point that has been reached, and set up the step from it."""
    u, primal, scores = state.u, state.primal, state.scores
    optimal, resolved = check(dual, u, primal, scores)
    idle = state.idle + ~resolved
    status = jnp.where((idle > PATIENCE) | optimal | ~jnp.isfinite(scores).all(), int(Status.STALLED), UNFINISHED)
    status = jnp.where(optimal & resolved, int(Status.CONVERGED), status)
    status = jnp.where(state.witness.any() & ~optimal, int(Status.NOT_SEPARABLE), status)
    gradient = objective.gradient(u, scores, dual.z) + offset_of(dual, u, primal, scores)
    return state._replace(trial=u - state.length * gradient, idle=idle, status=status.astype(int), faces=0 * state.faces, working=primal)


def begin(dual: Dual, u: Array, scores: Array, count: Array) -> Iterate:
    """The first length would move u by about its own size."""
    space, whole = dual.space, jnp.zeros((), int)
    violation = jnp.maximum(dual.box.violation(u, dual.z - scores), jnp.finfo(u.dtype).eps ** 0.5 * (abs(scores) + abs(dual.z)).max())
    length = jnp.minimum(S0 * abs(u).max() / violation, space.longest_step())
    length = jnp.where(length > 0, length, 1)
    return _aim(dual, Iterate(u, space.lift(u), u, length, whole, whole, whole + count, whole, 0 * u, scores, space.lift(u)))


def _arrive(dual: Dual, state: Iterate, settled: Array) -> Iterate:
    """Take the step that has been found."""
    space, box = dual.space, dual.box
    u = tidied(dual, box.clip(state.trial))
    primal = space.reported(state.working, u)
    moved = abs(u - state.u) / state.length  # the residuals that this step left
    only_rounding = jnp.all(moved <= rounding(dual, u, primal))
    growth = jnp.where(only_rounding | ~settled, 1 / 30, jnp.where(state.faces <= 2, G1, G2))
    arrived = state._replace(
        u=u,
        primal=primal,
        scores=space.scores(primal),
        length=jnp.minimum(state.length * growth, space.longest_step()),
        idle=state.idle + (only_rounding | ~settled | (state.length >= space.longest_step())),
        witness=witness_along(dual, u - state.u),
    )
    return _aim(dual, arrived)


def face_step(dual: Dual, state: Iterate) -> Iterate:
    """One exact step on a face, cut short where that face stops being the right one."""
    space, box, _, _ = dual
    u, primal, trial, length = state.u, state.working, state.trial, state.length
    # The first try stays on u's own face, which is right once the support is known.
    first, reached = (state.faces == 0) & box.free(u).any(), box.clip(trial)
    assumed = jnp.where(first, u, reached)
    free = box.free(assumed)
    # With no free row the offset can slide. Slide it to the nearest row, which then holds it.
    nearest = jnp.where(box.high > box.low, abs(trial - reached), jnp.inf).argmin()
    slides = box.tied & ~free.any()
    trial -= jnp.where(slides, trial[nearest] - reached[nearest], 0)
    free |= slides & (jnp.arange(len(u)) == nearest)
    base = jnp.where(free, u, assumed)
    step = space.face_step(free, length, box.tied)
    d, change, db, delta = step(space.lift_closely(base) - primal, (trial - u) / length, -base.sum())
    goal = jnp.where(free, u + delta, trial - length * (change + db))

    close_enough = INEX * abs(box.clip(goal) - u).max() + 4 * jnp.finfo(u.dtype).eps * abs(u).max()
    holds = abs(box.clip(goal) - jnp.where(free, goal, assumed)).max() <= close_enough

    def search() -> Array:
        downhill = reached @ (change + db) - space.inner(primal, d, change)
        bracket = jnp.zeros_like(length), jnp.ones_like(length)
        t = crossing(box, trial, trial - goal, reached, length * downhill, length * space.inner(d, d, change), bracket, 1.0)
        return jnp.where(downhill > 0, t, jnp.where(first, 0, 1))

    t = lax.cond(holds, lambda: jnp.ones_like(length), search)
    trial = (1 - t) * trial + t * goal
    shift = shift_onto(box, trial, jnp.zeros_like(u))
    settled = holds & (abs(box.clip(trial - shift) - box.clip(trial)).max() <= 1e3 * close_enough)
    moved = state._replace(working=primal + t * d, trial=trial - shift, faces=state.faces + 1, count=state.count + 1)
    if os.environ.get("DBG"):
        import jax
        jax.debug.print("{} len {:.2e} free {} t {:.3g} holds {} settled {} viol {:.2e} umax {:.2e} idle {}", state.count, length, free.sum(), t, holds, settled, box.violation(u, dual.z - state.scores), abs(u).max(), state.idle)
    failed = state._replace(status=jnp.array(int(Status.STALLED), int))
    branch = jnp.where(jnp.isfinite(moved.trial).all(), 1 + (settled | (moved.faces >= MOST_FACES)), 0)
    return lax.switch(branch, [lambda: failed, lambda: moved, lambda: _arrive(dual, moved, settled)])
