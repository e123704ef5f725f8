"""The proximal point method (Rockafellar, 1976): u⁺ = P(u − σ∇f(u⁺)), for where plain steps crawl.

With the gradient taken at the new point, a step of any length σ is stable, and a long one lands on the
optimum. Finding u⁺ is a smooth convex problem in the primal, quadratic on each face of the box. Semismooth
Newton (Qi and Sun, 1993) solves it, by exact steps on the current face until the face stops changing.
Then the KKT conditions are checked, σ grows, and the next proximal step begins.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from toolkit.dual import kkt
from toolkit.dual.problem import Dual, Point
from toolkit.dual.projection import crossing, project, shift_onto
from toolkit.dual.spaces import Features
from toolkit.runtime import Array

FOUND = 2e-3
"""The KKT violation below which the face is probably right, so that the first step can go all the way."""
LEAST_VIOLATION = 0.5
"""A violation finer than this share of the digits says nothing of the step that is needed."""
ALL_THE_WAY = 0.65
"""The share of the digits that such a step gains. A longer one would lose them again to rounding."""
MOST_FACES = 60
"""The most Newton steps in one proximal step."""
EASY_FACES, EASY_GROWTH, GROWTH, SHRINKAGE = 4, 1000, 4, 30
"""σ grows by 1000 / faces³ after a step that took few faces, and by 4 after another. After a step that
gained only rounding it shrinks, since a shorter one is the more accurate."""
EARLY_STEPS, EARLY_ACCURACY, LATE_ACCURACY = 8, 0.1, 1e-6
"""An early step need only be found to a tenth of its own size, since the next one mends it."""
WITNESS_NEAR = 1e-6
"""A hard margin's optimum has ‖w‖² = Σα. Below this share, the steps may be a witness, so none is early."""
LENIENT_AFTER, SNAP_UNTIL, PATIENCE = 3, 6, 12
"""After so many idle steps: the check allows more rounding; u is no longer snapped, in case that is what
holds it back; and the solver has stalled."""
MOST_KERNEL_ROUNDING = 0.05
"""A kernel's step is taken back if it leaves the scores more rounding, since it predicts by the same sums."""


class Iterate(NamedTuple):
    point: Point
    """Where the current proximal step began."""
    offset: Array
    rounding: Array
    """Of each row's residual, at `point`."""
    primal: Array
    """On its way to that of u⁺."""
    trial: Array
    """u − σ(∇f + offset) at that primal: clipped to the box, it is the candidate for u⁺."""
    length: Array
    faces: Array
    """How many Newton steps the current proximal step has taken."""
    found: Array
    """Whether the last of them stayed on its face, which makes it u⁺."""
    steps: Array
    idle: Array
    """How many proximal steps have ended with only rounding left to gain."""
    optimal: Array
    stalled: Array
    witness: Array
    running: Array
    searching: Array
    """Whether Newton's method has more to do."""


def is_running(state: Iterate) -> Array:
    return state.running


def is_searching(state: Iterate) -> Array:
    return state.searching


def begin(point: Point) -> Iterate:
    """A state with no step under way, so that `arrive` judges `point` itself."""
    zeros, none, no = jnp.zeros_like(point.u), jnp.zeros((), int), jnp.array(False)
    return Iterate(
        point=point,
        offset=zeros[0],
        rounding=zeros,
        primal=point.primal,
        trial=point.u,
        length=zeros[0],
        faces=none,
        found=no,
        steps=none,
        idle=none,
        optimal=no,
        stalled=no,
        witness=zeros,
        running=~no,
        searching=no,
    )


def _first_length(dual: Dual, point: Point) -> Array:
    """Unless the face seems found, this σ would move u by about its own size."""
    eps = jnp.finfo(point.u.dtype).eps
    violation = jnp.maximum(
        dual.violation(point), eps**LEAST_VIOLATION * (abs(point.scores) + abs(dual.z)).max()
    )
    length = jnp.where(violation < FOUND, eps**-ALL_THE_WAY, 1) * abs(point.u).max() / violation
    return jnp.where(length > 0, length, jnp.minimum(1 / dual.space.diagonal.mean(), dual.box.high.max()))


def arrive(dual: Dual, state: Iterate) -> Iterate:
    """Take the proximal step that has been found, judge its end on fresh scores, and set up the next."""
    space, moved = dual.space, state.faces > 0
    u = jnp.where(moved, project(dual.box, state.trial), state.point.u)
    u = jnp.where(state.idle < SNAP_UNTIL, kkt.snapped_to_bounds(dual, u), u)
    primal = space.reported(state.primal, u)
    point = Point(u, primal, space.scores(primal), state.point.count)
    rounding, change = kkt.rounding_bound(dual, point), jnp.where(moved, u - state.point.u, 0)

    # The residuals that a step leaves are its change over its length.
    fruitless = jnp.all(abs(change) <= state.length * rounding) | ~state.found
    if not isinstance(space, Features):
        lost = moved & jnp.any((u != 0) & (rounding > MOST_KERNEL_ROUNDING))
        point, rounding = jax.tree.map(
            partial(jnp.where, lost), (state.point, state.rounding), (point, rounding)
        )
        fruitless |= lost
    idle = state.idle + (moved & (fruitless | (state.length >= space.longest_step())))
    growth = jnp.where(state.faces <= EASY_FACES, EASY_GROWTH / state.faces.astype(u.dtype) ** 3, GROWTH)
    length = state.length * jnp.where(fruitless, 1 / SHRINKAGE, growth)
    length = jnp.minimum(jnp.where(moved, length, _first_length(dual, point)), space.longest_step())

    holds, resolved = kkt.check(dual, point, rounding, lenient=idle >= LENIENT_AFTER)
    idle += ~resolved
    witness = state.witness + kkt.witness_along(dual, change) if dual.hard else state.witness
    stalled = state.stalled | (holds & ~resolved) | (idle > PATIENCE) | ~jnp.isfinite(point.scores).all()
    running = ~holds & ~stalled & ~witness.any() & (point.count < dual.max_steps)
    offset = kkt.offset_of(dual, point, rounding)
    return state._replace(
        point=point,
        offset=offset,
        rounding=rounding,
        primal=point.primal,
        trial=point.u + length * (dual.residuals(point) - offset),
        length=length,
        faces=jnp.zeros_like(state.faces),
        steps=state.steps + moved,
        idle=idle,
        optimal=holds & resolved,
        stalled=stalled,
        witness=witness,
        running=running,
        searching=running,
    )


def _free_one_row(dual: Dual, trial: Array) -> tuple[Array, Array]:
    """With no free row, move the offset to its best place and on to the nearest row, which counts as free."""
    trial -= shift_onto(dual.box, trial, jnp.zeros_like(trial))
    beyond = trial - dual.box.clip(trial)
    nearest = jnp.where(dual.box.high > dual.box.low, abs(beyond), jnp.inf).argmin()
    return trial - beyond[nearest], dual.box.free(trial) | (jnp.arange(len(trial)) == nearest)


def newton_step(dual: Dual, state: Iterate) -> Iterate:
    """One exact step on a face, cut short by a line search where that face stops being the right one."""
    space, box = dual.space, dual.box
    u, primal, length = state.point.u, state.primal, state.length
    # The first try stays on u's own face, which is right once the support is known.
    first = (state.faces == 0) & box.free(u).any()
    free = box.free(jnp.where(first, u, state.trial))
    trial, free = lax.cond(
        box.tied & ~free.any(), lambda: _free_one_row(dual, state.trial), lambda: (state.trial, free)
    )
    reached = box.clip(trial)
    assumed = jnp.where(first, u, reached)
    base = jnp.where(free, u, assumed)
    step = space.newton_system(free, length, box.tied)
    d, change, db, delta = step(space.lift_closely(base) - primal, (trial - u) / length, -base.sum())
    goal = jnp.where(free, u + delta, trial - length * (change + db))
    early = state.steps < EARLY_STEPS
    if dual.hard:
        square = space.inner(state.point.primal, state.point.primal, state.point.scores)
        early &= ~box.unbounded() | (square >= WITNESS_NEAR * abs(u).sum())
    accuracy = jnp.where(early, EARLY_ACCURACY, LATE_ACCURACY) * abs(box.clip(goal) - u).max()
    accuracy += kkt.STRICT_ROUNDINGS * jnp.finfo(u.dtype).eps * abs(u).max()
    found = abs(box.clip(goal) - jnp.where(free, goal, assumed)).max() <= accuracy

    def line_search() -> Array:
        downhill = reached @ (change + db) - space.inner(primal, d, change)
        curvature, bracket = space.inner(d, d, change), (0 * length, jnp.ones_like(length))
        t = crossing(box, trial, trial - goal, reached, length * downhill, length * curvature, bracket, 1.0)
        return jnp.where(downhill > 0, t, jnp.where(first, 0, 1))

    t = lax.cond(found, lambda: jnp.ones_like(length), line_search)
    trial = (1 - t) * trial + t * goal
    point, faces = state.point._replace(count=state.point.count + 1), state.faces + 1
    failed, ended = ~jnp.isfinite(trial).all(), found | (faces >= MOST_FACES)
    abandoned = failed | (~ended & (point.count >= dual.max_steps))  # which leaves u where the step began
    return state._replace(
        point=point,
        primal=jnp.where(abandoned, point.primal, primal + t * d),
        trial=trial,
        faces=jnp.where(abandoned, 0, faces),
        found=found,
        stalled=failed,
        searching=~ended & ~abandoned,
    )
