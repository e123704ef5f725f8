"""The one SVM solver. It is projected gradient on the dual, in up to three phases:

1. Constraint generation, for a hard margin on many rows: solve for a few rows until no other objects.
2. Plain steps, which find the support: `spectral` on all the rows, or on `working_sets` of them.
3. `proximal` steps, until the KKT conditions hold on fresh scores or a witness appears.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from toolkit.dual import proximal, spectral, working_sets
from toolkit.dual.problem import STORED_ROWS, Dual, Point, Problem
from toolkit.dual.projection import project
from toolkit.dual.proximal import Iterate
from toolkit.dual.spaces import Features, Rows
from toolkit.runtime import INLINE, Array, Driver

TOL_SHARE = 0.9
"""Plain steps aim a little inside the tolerance, since their running scores drift."""
MOST_ROUNDS = 12
"""Of constraint generation. If rows still object after so many, the support is too large for it."""
ROWS_PER_FEATURE = 16
"""A linear support has about one row per feature, so a subset this much larger has room for it."""
GOLDEN_RATIO = 0.618034
"""Its multiples scatter evenly over (0, 1), which makes the first subset a sample of all the rows."""


def _open(problem: Problem) -> tuple[Dual, Iterate]:
    dual = problem.dual()
    point = dual.origin()
    if problem.start is not None:
        point = dual.at(project(dual.box, problem.start * problem.signs), point.count)
    return dual, proximal.begin(point)


def _plain_tol(dual: Dual) -> Array:
    """With no tolerance given, plain steps hand over once they have all but found the support."""
    return jnp.where(dual.tol > 0, dual.tol, proximal.FOUND)


def _spectral_steps(dual: Dual, state: Iterate) -> Iterate:
    space, (u, _, scores, _) = dual.space, state.point
    budget = jnp.minimum(space.plain_budget(), dual.max_steps)
    u, count = spectral.descend(
        space.quickened(), dual.box, dual.z, u, scores, TOL_SHARE * _plain_tol(dual), budget
    )
    return proximal.begin(Point(u, space.lift(u), scores, count))


def _working_sets_pay(dual: Dual, state: Iterate) -> Array:
    unfinished = state.running & ~state.stalled & ~state.witness.any() & (state.point.count < dual.max_steps)
    return (
        unfinished & (dual.violation(state.point) > _plain_tol(dual)) & ~working_sets.crawl(dual, state.point)
    )


def _working_set_round(dual: Dual, state: Iterate) -> Iterate:
    return proximal.begin(working_sets.descend(dual, state.point, TOL_SHARE * _plain_tol(dual)))


class _Subset(NamedTuple):
    """The state of constraint generation."""

    state: Iterate
    agreement: Array
    rounds: Array
    pending: Array


def _subset_size(dual: Dual) -> int:
    return max(STORED_ROWS, ROWS_PER_FEATURE * len(dual.centre) * isinstance(dual.space, Features))


def _first_subset(dual: Dual, state: Iterate) -> _Subset:
    scattered = jnp.arange(len(dual.z), dtype=dual.z.dtype) * GOLDEN_RATIO % 1
    return _Subset(state, scattered, jnp.zeros((), int), dual.box.unbounded())


def _next_subset(dual: Dual, last: _Subset) -> _Subset:
    """Solve for the support so far and the rows that do worst, and see whether any other objects."""
    used, before = dual.box.high > dual.box.low, last.state.point
    need = jnp.where(used, -last.agreement, -jnp.inf).astype(jnp.float32)
    rows = lax.top_k(jnp.where(before.u != 0, jnp.inf, need), _subset_size(dual))[1]
    part = replace(dual.restricted(rows), max_steps=dual.max_steps - before.count)
    end = _solve(part, proximal.begin(part.origin()), INLINE, cold=True)

    u, witness = (jnp.zeros_like(dual.z).at[rows].set(values) for values in (end.point.u, end.witness))
    primal = dual.space.reported(end.point.primal, u)
    point = Point(u, primal, dual.space.scores(primal), before.count + end.point.count)
    agreement = dual.z * (point.scores + end.offset)
    objected = ((agreement < 1) & used).at[rows].set(False).any()
    has_room = jnp.count_nonzero(u) < len(rows) // 2
    pending = end.optimal & objected & has_room & (last.rounds + 1 < MOST_ROUNDS)
    # A subset that is inseparable, or too thin, settles that for all the rows.
    state = proximal.begin(point)._replace(witness=witness, stalled=end.stalled & ~end.optimal)
    return _Subset(state, agreement, last.rounds + 1, pending)


def _solve(dual: Dual, state: Iterate, driver: Driver, cold: bool) -> Iterate:
    run, many = driver.run, len(dual.z) > 2 * _subset_size(dual)
    if dual.hard and many and cold:
        first = run(_first_subset, dual, state)
        state = driver.loop(lambda subset: subset.pending, partial(run, _next_subset, dual), first).state

    if isinstance(dual.space, Rows):
        pay, one_round = partial(run, _working_sets_pay, dual), partial(run, _working_set_round, dual)
        state = driver.loop(
            pay, lambda state: run(proximal.arrive, dual, driver.loop(pay, one_round, state)), state
        )
    elif not many:
        state = run(_spectral_steps, dual, state)

    def proximal_step(state: Iterate) -> Iterate:
        work = dual.space.newton_work()
        return run(
            proximal.arrive,
            dual,
            driver.repeat(proximal.is_searching, proximal.newton_step, dual, state, work),
        )

    return driver.loop(proximal.is_running, proximal_step, state)


class Solution(NamedTuple):
    u: Array
    primal: Array
    scores: Array
    """Without the offset."""
    offset: Array
    """For the rows less `centre`."""
    centre: Array
    rounding: Array
    dual_value: Array
    optimal: Array
    stalled: Array
    witness: Array
    steps: Array


def _close(dual: Dual, end: Iterate) -> Solution:
    u, primal, scores, count = end.point
    primal, square = dual.space.net_of_rounding(u, primal, scores)
    return Solution(
        u=u,
        primal=primal,
        scores=scores,
        offset=end.offset + dual.offset_shift,
        centre=dual.centre,
        rounding=end.rounding,
        dual_value=abs(u).sum() - square / 2,
        optimal=end.optimal,
        stalled=end.stalled,
        witness=jnp.where(end.optimal, 0, end.witness),
        steps=count,
    )


def solve(problem: Problem, driver: Driver = INLINE) -> Solution:
    dual, state = driver.run(_open, problem)
    return driver.run(_close, dual, _solve(dual, state, driver, cold=problem.start is None))
