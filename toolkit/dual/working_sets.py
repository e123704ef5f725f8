"""Plain steps on working sets, with shrinking, for kernel problems of many rows.

Kernel values here are float32, at twice the speed. The solver recomputes the scores before any verdict.
"""

from dataclasses import replace
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from toolkit.dual import pairs, spectral
from toolkit.dual.problem import Dual, Point
from toolkit.dual.projection import Box
from toolkit.dual.spaces import Features, Gram, Rows
from toolkit.runtime import Array, on_cpu
from toolkit.runtime.xla_cpu import near_argmax

SIZE_ON_CPU = 512
"""Its Gram matrix fits the processor's own cache."""
SIZE_ELSEWHERE = 2048
PAIRS_PER_ROW, SPECTRAL_STEPS = 20, 200
"""The most steps on one set."""
SETS_PER_ROUND = 24
"""A round ends after so many, to shrink afresh and to answer Ctrl-C."""
ROUND_GAIN, SET_GAIN = 5, 10
"""The factors by which a round, and the steps on one set, aim to cut the KKT violation."""
SHRINK_MARGIN = 0.3
"""A row is set aside for a round if it is this share of the violation clear of violating."""
LEAST_SETS, SWEEPS, SWEEPS_PER_FREE_SET = 20, 4, 32
"""After this many sets and sweeps of the rows, plain steps are crawling. Newton steps are dear on a large
face, so each set's worth of free rows adds to the patience."""


def _size(rows: int) -> int:
    return min(SIZE_ON_CPU if on_cpu() else SIZE_ELSEWHERE, rows // 4 * 2)


def crawl(dual: Dual, point: Point) -> Array:
    size = _size(len(point.u))
    sweeps = SWEEPS + SWEEPS_PER_FREE_SET * dual.box.free(point.u).sum() / size
    return point.count > LEAST_SETS + sweeps * dual.box.size() / size


def _urgency(dual: Dual, point: Point) -> tuple[Array, Array]:
    """How much each row wants to rise, and to fall. Below zero it is content where it is."""
    residuals = dual.residuals(point)
    return dual.box.pulls(point.u, residuals - dual.box.middle_offset(point.u, residuals))


def _most_urgent(urgency: Array, count: int) -> Array:
    """About the first so many rows, in order. Each is the first of its own pile, which spares a long sort."""
    piles = jnp.pad(urgency, (0, -len(urgency) % count), constant_values=-jnp.inf).reshape(-1, count)
    rows = near_argmax(piles) * count + jnp.arange(count, dtype=jnp.int32)
    values, order = lax.top_k(piles.ravel()[rows], count)
    return jnp.where(values > -jnp.inf, rows[order], len(urgency))


def _next_set(dual: Dual, point: Point, last: Array) -> Array:
    """Violators, and up to half a set of the last one's newest free rows. An empty place is past the end."""
    size, none = len(last), len(point.u)
    free = dual.box.free(point.u)[last] & (last < none)
    count = jnp.minimum(free.sum(), size // 2)
    places = jnp.where(free & (jnp.cumsum(free) <= count), size - count + jnp.cumsum(free) - 1, size)
    kept = jnp.full_like(last, none).at[places].set(last)
    up, down = (side.astype(jnp.float32).at[kept].set(-jnp.inf) for side in _urgency(dual, point))
    rising = _most_urgent(jnp.where(up >= down, up, -jnp.inf), size // 2)
    falling = _most_urgent(jnp.where(up < down, down, -jnp.inf), size // 2)
    return jnp.where(kept < none, kept, jnp.stack([rising, falling], 1).ravel())


def _solve_set(dual: Dual, point: Point, rows: Array, tol: Array) -> Array:
    """The multipliers of these rows, with the others held."""
    part, u, taken = dual.restricted(rows), point.u[rows], rows < len(point.u)
    box = Box(jnp.where(taken, part.box.low, u), jnp.where(taken, part.box.high, u), part.box.tied)
    assert isinstance(part.space, Gram)
    if dual.in_pairs and on_cpu():
        residuals = dual.residuals(point)[rows]
        return pairs.descend(part.space, box, u, residuals, tol, PAIRS_PER_ROW * len(rows))[0]
    return spectral.descend(part.space, box, part.z, u, point.scores[rows], tol, SPECTRAL_STEPS)[0]


class _Round(NamedTuple):
    point: Point
    rows: Array
    violation: Array


def _cut_violation(dual: Dual, start: Point, goal: Array, tol: Array, last_step: Array) -> Point:
    def one_set(state: _Round) -> _Round:
        assert not isinstance(dual.space, Features)
        u, _, scores, count = state.point
        rows = _next_set(dual, state.point, state.rows)
        solved = _solve_set(dual, state.point, rows, jnp.maximum(state.violation / SET_GAIN, tol / 2))
        scores += dual.space.effect(rows, solved - u[rows])
        u = u.at[rows].set(solved)
        point = Point(u, u, scores, count + 1)
        return _Round(point, rows, dual.violation(point))

    def unfinished(state: _Round) -> Array:
        return (state.violation > goal) & (state.point.count < last_step)

    empty = jnp.full(_size(len(start.u)), len(start.u), jnp.int32)
    return lax.while_loop(unfinished, one_set, _Round(start, empty, dual.violation(start))).point


def _with_shrinking(dual: Dual, start: Point, tol: Array, last_step: Array) -> Point:
    """Put the active rows first, cut their violation set by set, and then update the others."""
    assert isinstance(dual.space, Rows)
    violation, place = dual.violation(start), jnp.arange(len(dual.z))
    shrunk = jnp.maximum(*_urgency(dual, start)) < -SHRINK_MARGIN * violation
    active = len(place) - shrunk.sum()
    places = jnp.where(shrunk, active + jnp.cumsum(shrunk), jnp.cumsum(~shrunk)) - 1
    order = jnp.zeros_like(places).at[places].set(place)
    space = replace(dual.space, X=dual.space.X[order], diagonal=dual.space.diagonal[order])
    low, high = (jnp.where(shrunk, start.u, bound)[order] for bound in dual.box[:2])
    part = replace(
        dual, space=replace(space, filled=active), box=Box(low, high, dual.box.tied), z=dual.z[order]
    )
    before = Point(start.u[order], start.u[order], start.scores[order], start.count)

    u, _, scores, count = _cut_violation(
        part, before, jnp.maximum(violation / ROUND_GAIN, tol), tol, last_step
    )
    scores = jnp.where(place < active, scores, before.scores + space.effect(None, u - before.u, first=active))
    return Point(u[places], u[places], scores[places], count)


def descend(dual: Dual, start: Point, tol: Array) -> Point:
    """One round of sets. Rows of a stored K cannot be moved, and cost too little to set aside."""
    last_step = jnp.minimum(start.count + SETS_PER_ROUND, dual.max_steps)
    if isinstance(dual.space, Rows):
        end = _with_shrinking(replace(dual, space=dual.space.quickened()), start, tol, last_step)
    else:
        end = _cut_violation(dual, start, tol, tol, last_step)
    return end._replace(count=jnp.maximum(end.count, start.count + 1))
