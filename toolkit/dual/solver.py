"""The one SVM solver: plain projected-gradient steps while they pay, then implicit ones until optimal."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import jax.numpy as jnp
from jax import lax

from toolkit.dual import blocks, explicit, implicit
from toolkit.dual.optimality import offset_of, rounding, tidied
from toolkit.dual.problem import STORED_ROWS, Dual, Point, Problem
from toolkit.dual.projection import project
from toolkit.dual.spaces import LARGEST_FACE, Features, Gram, Rows
from toolkit.results import Status
from toolkit.runtime import Array, compiled

HANDOVER = 0.9 * implicit.FOUND
"""The violation at which plain steps have all but found the support."""
MOST_SIFTS = 12
WORK_PER_CALL = 1e9
"""Arithmetic in one compiled call. Between calls, Python can show progress and answer Ctrl-C."""

Repeat: TypeAlias = Callable[[Callable[[Any], Array], Callable[[Any], Any], Any], Any]


class Solution(NamedTuple):
    u: Array
    primal: Array
    scores: Array
    """Without the offset."""
    offset: Array
    """For the centred rows."""
    noise: Array
    dual_value: Array
    status: Array
    witness: Array
    steps: Array


def _at(dual: Dual, u: Array, count: Array) -> Point:
    primal = dual.space.lift(u)
    return Point(u, primal, dual.space.scores(primal), count)


@compiled
def _open(problem: Problem) -> tuple[Dual, Point]:
    dual, count = problem.dual(), jnp.zeros((), int)
    if problem.start is not None:
        return dual, _at(dual, project(dual.box, problem.start * problem.signs), count)
    zeros = jnp.zeros_like(dual.z)
    return dual, Point(zeros, dual.space.lift(zeros), zeros, count)


@compiled
def _refresh(dual: Dual, point: Point) -> Point:
    """The point with its scores computed anew, in full precision."""
    return _at(dual, tidied(dual, point.u), point.count)


def _plain_goal(dual: Dual) -> Array:
    return jnp.where(dual.tol > 0, 0.9 * dual.tol, HANDOVER)


@compiled
def _descend_whole(dual: Dual, point: Point) -> Point:
    space = dual.space
    if isinstance(space, Gram) and len(point.u) > 128:  # in float32 it fits a faster cache
        space = replace(space, K=space.K.astype(jnp.float32))
    # About the cost of a few face steps.
    budget = (
        8 + space.X.shape[1] // 4 + 4000 // len(point.u)
        if isinstance(space, Features)
        else 150 + len(point.u) // 3
    )
    u, count = explicit.descend(
        space, dual.box, dual.z, point.u, point.scores, _plain_goal(dual), jnp.minimum(budget, dual.max_steps)
    )
    return _refresh(dual, point._replace(u=u, count=count))


@compiled
def _blocks_pay(dual: Dual, sifted: "_Sifting | None", point: Point) -> Array:
    """Go on unless done or crawling. Exact steps are dear on a large face, so that gets more patience."""
    fits = dual.box.free(point.u).sum() < 0.8 * LARGEST_FACE
    crawling = point.count > 20 + jnp.where(fits, 16, 48) * len(point.u) // blocks.block_size(len(point.u))
    unfinished = dual.box.violation(point.u, dual.z - point.scores) > _plain_goal(dual) / 0.9
    unfinished &= sifted is None or sifted.verdict == implicit.UNFINISHED
    return unfinished & (point.count < dual.max_steps) & ~crawling


_descend_round = compiled(lambda dual, point: blocks.descend_round(dual, point, _plain_goal(dual)))


class _Sifting(NamedTuple):
    point: Point
    agreement: Array
    rounds_left: Array
    witness: Array
    verdict: Array
    """What a block that is inseparable, or too thin, settles for all the rows."""


def _sift_size(problem: Problem) -> int:
    return max(STORED_ROWS, 16 * problem.X.shape[1] * problem.on_features)


@compiled
def _begin_sifting(problem: Problem, point: Point) -> _Sifting:
    scattered = jnp.arange(len(point.u), dtype=point.u.dtype) * 0.618034 % 1  # so the first block is a sample
    rounds = jnp.where(jnp.isinf(problem.bounds).any(), MOST_SIFTS, 0)
    return _Sifting(point, scattered, rounds, point.u, point.count + implicit.UNFINISHED)


@compiled
def _sift(problem: Problem, dual: Dual, state: _Sifting) -> _Sifting:
    """A hard margin often rests on few rows. Solve for the block that does worst, and see who objects."""
    need = jnp.where(problem.bounds > 0, -state.agreement, -jnp.inf).astype(jnp.float32)
    rows = lax.top_k(jnp.where(state.point.u != 0, jnp.inf, need), _sift_size(problem))[1]
    block = {name: getattr(problem, name)[rows] for name in ("X", "signs", "bounds")}
    part = solve(replace(problem, **block, max_steps=problem.max_steps - state.point.count))
    u, witness = (jnp.zeros_like(dual.z).at[rows].set(values) for values in (part.u, part.witness))
    primal = part.primal if problem.on_features else u
    point = Point(u, primal, dual.space.scores(primal), state.point.count + part.steps)
    agreement = problem.signs * (point.scores + part.offset)
    objected = ((agreement < 1) & (problem.bounds > 0)).at[rows].set(False).any()
    solved, roomy = part.status == Status.CONVERGED, jnp.count_nonzero(u) < len(rows) // 2
    rounds_left = jnp.where(objected & solved & roomy, state.rounds_left - 1, 0)
    return _Sifting(point, agreement, rounds_left, witness, jnp.where(solved, state.verdict, part.status))


@compiled
def _steps_remain(dual: Dual, state: implicit.Iterate) -> Array:
    return (state.status == implicit.UNFINISHED) & (state.point.count < dual.max_steps)


@compiled
def _face_steps(dual: Dual, state: implicit.Iterate) -> implicit.Iterate:
    """As many face steps as take a moment."""
    work = len(dual.z) * (len(state.point.primal) + 20) ** 2
    last = state.point.count + 1 + int(WORK_PER_CALL / work)
    return lax.while_loop(
        lambda s: _steps_remain(dual, s) & (s.point.count < last), partial(implicit.face_step, dual), state
    )


@compiled
def _close(dual: Dual, end: implicit.Iterate) -> Solution:
    u, primal, scores, count = end.point
    primal, square = dual.space.settled(u, primal, scores)
    reached = u, primal, scores, offset_of(dual, end.point) + dual.lean
    u, primal, scores, offset = (jnp.where(end.status == Status.NOT_SEPARABLE, 0, part) for part in reached)
    value = abs(u).sum() - square / 2
    return Solution(
        u, primal, scores, offset, rounding(dual, end.point), value, end.status, end.witness, count
    )


@compiled
def _begin(dual: Dual, point: Point, sifted: _Sifting | None) -> implicit.Iterate:
    start = implicit.begin(dual, point)
    if sifted is None:
        return start
    status = jnp.where(sifted.verdict == implicit.UNFINISHED, start.status, sifted.verdict)
    return start._replace(status=status, witness=sifted.witness)


def solve(problem: Problem, repeat: Repeat = lax.while_loop) -> Solution:
    """Solve the dual. A Python `repeat` runs each step as its own call, and compiles only those needed."""
    dual, point = _open(problem)
    sifted = None
    if problem.start is None and len(problem.X) > 2 * _sift_size(problem):
        sifted = repeat(
            lambda s: s.rounds_left > 0, partial(_sift, problem, dual), _begin_sifting(problem, point)
        )
        point = sifted.point
    if isinstance(dual.space, Rows):
        pays, step = partial(_blocks_pay, dual, sifted), partial(_descend_round, dual)
        point = repeat(pays, lambda point: _refresh(dual, repeat(pays, step, point)), point)
    elif sifted is None:
        point = _descend_whole(dual, point)
    steps = partial(implicit.face_step if repeat is lax.while_loop else _face_steps, dual)
    return _close(dual, repeat(partial(_steps_remain, dual), steps, _begin(dual, point, sifted)))
