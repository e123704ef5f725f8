"""The one SVM solver. It is projected gradient on the dual, in up to three phases:

1. For a hard margin on many rows, a few of them. If they have no solution, neither has the whole.
2. `plain` steps, which find the support.
3. `proximal` steps, until the KKT conditions hold on fresh scores or a witness appears.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import lax

from toolkit.dual import objective, plain, proximal
from toolkit.dual.problem import STORED_ROWS, Dual, Point, Problem
from toolkit.dual.projection import project
from toolkit.dual.proximal import Iterate
from toolkit.dual.spaces import Features, Gram
from toolkit.runtime import INLINE, Array, Driver

MOST_ROUNDS = 12
"""Of constraint generation. If rows still object after so many, the support is too large for it."""
ROWS_PER_FEATURE = 16
"""A linear support has about one row per feature, so a subset this much larger has room for it."""
THIN_DIGITS = 0.5
"""A margin that costs a few rows this share of the digits may cost a few more rows all of them."""
GOLDEN_RATIO = 0.618034
"""Its multiples scatter evenly over (0, 1), which makes the first subset a sample of all the rows."""


def _open(problem: Problem) -> tuple[Dual, Iterate]:
    dual = problem.dual()
    point = dual.origin()
    if problem.start is not None:
        count = point.count if problem.steps_taken is None else problem.steps_taken
        point = dual.at(project(dual.box, problem.start * problem.signs), count)
    return dual, proximal.begin(point)


def _subset_size(dual: Dual) -> int:
    return max(STORED_ROWS, ROWS_PER_FEATURE * len(dual.centre) * isinstance(dual.space, Features))


def _is_large(dual: Dual) -> bool:
    return len(dual.z) > 2 * _subset_size(dual)


class _Generation(NamedTuple):
    """The state of constraint generation: solving for a few rows, until no other objects."""

    state: Iterate
    agreement: Array
    rounds: Array
    pending: Array


def _first_subset(dual: Dual, state: Iterate) -> _Generation:
    scattered = jnp.arange(len(dual.z), dtype=dual.z.dtype) * GOLDEN_RATIO % 1
    return _Generation(state, scattered, jnp.zeros((), int), dual.box.unbounded())


def _next_subset(dual: Dual, need: Array | None, last: _Generation) -> _Generation:
    """Solve for the support so far and the neediest objectors, by default the worst, and see who objects."""
    before, used = last.state.point, dual.box.high > dual.box.low
    need = -last.agreement if need is None else jnp.where(last.agreement < 1, need, need + need.min())
    need = jnp.where(before.u != 0, jnp.inf, jnp.where(used, need, -jnp.inf))
    rows = lax.top_k(need.astype(jnp.float32), _subset_size(dual))[1]
    part = replace(dual.restricted(rows), max_steps=dual.max_steps - before.count)
    start = part.at(before.u[rows], jnp.zeros_like(before.count))
    end = _solve(part, proximal.begin(start), INLINE)

    u, witness = (jnp.zeros_like(dual.z).at[rows].set(values) for values in (end.point.u, end.witness))
    primal = dual.space.reported(end.point.primal, u)
    point = Point(u, primal, dual.space.scores(primal), before.count + end.point.count)
    agreement = dual.z * (point.scores + end.offset)
    objected = ((agreement < 1) & used).at[rows].set(False).any()
    has_room = jnp.count_nonzero(u) < len(rows) // 2
    pending = end.optimal & objected & has_room & (last.rounds + 1 < MOST_ROUNDS)
    # A subset that is inseparable, or too thin, settles that for all the rows.
    state = proximal.begin(point)._replace(witness=witness, stalled=end.stalled & ~end.optimal)
    return _Generation(state, agreement, last.rounds + 1, pending)


def _neighbourhood(dual: Dual, state: Iterate) -> tuple[Array, _Generation]:
    """Minus each row's squared distance from where the support is densest, and a start from there."""
    space, point = dual.space, state.point
    densest = space.scores(jnp.sign(abs(point.u))).argmax()
    similarity = space.scores(jnp.zeros_like(point.u).at[densest].set(1))
    first = _first_subset(dual, proximal.begin(dual.origin()._replace(count=point.count)))
    pending = first.pending & plain.is_unfinished(dual, state)
    return 2 * similarity - space.diagonal - space.diagonal[densest], first._replace(pending=pending)


def _looks_thin(dual: Dual, last: _Generation) -> Array:
    size = abs(last.state.point.u) @ dual.space.diagonal
    return last.pending & ((last.rounds == 0) | (size > jnp.finfo(size.dtype).eps ** -THIN_DIGITS))


def _probed(dual: Dual, state: Iterate, driver: Driver) -> Iterate:
    """A kernel's margin is thinnest where the classes mingle. The rows there may settle it for all."""
    nearness, first = driver.run(_neighbourhood, dual, state)
    pending, step = partial(driver.run, _looks_thin, dual), partial(driver.run, _next_subset, dual, nearness)
    end = driver.loop(pending, step, first).state
    point = state.point._replace(count=end.point.count)
    return state._replace(point=point, stalled=end.stalled, witness=end.witness)


def _linear_support(dual: Dual, state: Iterate, driver: Driver, cold: bool, resumed: bool) -> Iterate:
    if not (_is_large(dual) or resumed):
        return driver.run(plain.on_all_rows, dual, state)
    if not (dual.hard and cold):
        return state
    first = driver.run(_first_subset, dual, state)
    return driver.loop(
        lambda subset: subset.pending, partial(driver.run, _next_subset, dual, None), first
    ).state


def _kernel_support(dual: Dual, state: Iterate, driver: Driver, resumed: bool) -> Iterate:
    def phase(function: Callable[[Dual, Iterate], Any]) -> Callable[[Iterate], Any]:
        return partial(driver.run, function, dual)

    pay, one_round, arrive = map(phase, (plain.working_sets_pay, plain.on_working_sets, proximal.arrive))
    all_rows = isinstance(dual.space, Gram) or plain.takes_all_rows(len(dual.z), len(dual.centre))
    if all_rows and not resumed:
        state = phase(plain.on_all_rows)(state)
    if len(dual.z) <= STORED_ROWS:
        return state
    if all_rows and not resumed:
        state = arrive(state)
    if dual.hard and _is_large(dual):
        state = _probed(dual, state if all_rows else one_round(state), driver)
    return driver.loop(pay, lambda state: arrive(driver.loop(pay, one_round, state)), state)


def _solve(dual: Dual, state: Iterate, driver: Driver, cold: bool = True, resumed: bool = False) -> Iterate:
    if isinstance(dual.space, Features):
        state = _linear_support(dual, state, driver, cold, resumed)
    else:
        state = _kernel_support(dual, state, driver, resumed)

    def proximal_step(state: Iterate) -> Iterate:
        work = dual.space.newton_work()
        found = driver.repeat(proximal.is_searching, proximal.newton_step, dual, state, work)
        return driver.run(proximal.arrive, dual, found)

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
        dual_value=-objective.value(u, square, jnp.sign(u)),
        optimal=end.optimal,
        stalled=end.stalled,
        witness=jnp.where(end.optimal, 0, end.witness),
        steps=count,
    )


def solve(problem: Problem, driver: Driver = INLINE) -> Solution:
    dual, state = driver.run(_open, problem)
    end = _solve(dual, state, driver, cold=problem.start is None, resumed=problem.steps_taken is not None)
    return driver.run(_close, dual, end)


def solve_plainly(problem: Problem, driver: Driver = INLINE, sets: bool = False) -> Solution:
    """A kernel's plain steps and their verdict, which is all that most problems with a tolerance need."""
    dual, state = driver.run(_open, problem)
    state = (
        _kernel_support(dual, state, driver, False) if sets else driver.run(plain.on_all_rows, dual, state)
    )
    return driver.run(_close, dual, driver.run(proximal.arrive, dual, state))
