"""The solution's derivatives, by the implicit function theorem on the KKT conditions.

On the final face, rows at a bound follow their bound, free rows stay on their margins, and Σu stays 0.
A Newton step solves just those equations. So a few steps from the solution, which leave its value alone,
give it the right derivatives, and none is taken through the solver's own steps.
"""

from typing import cast

import jax.numpy as jnp
from jax import lax

from toolkit.dual import objective
from toolkit.dual.kkt import LEAST_DIGITS, STRICT_ROUNDINGS
from toolkit.dual.problem import Problem
from toolkit.dual.projection import Box
from toolkit.dual.report import change_in
from toolkit.dual.solver import Solution, solve
from toolkit.dual.spaces import Features, NewtonSystem, Space
from toolkit.runtime import Array, differentiable

REFINEMENTS = 3
"""Each Newton step leaves a part in σλ of the error along a direction of curvature λ. A second derivative
starts from the first, so it gets one step fewer."""
DIGITS_PER_REFINEMENT = 0.45
"""The share of the digits that σ is set to gain. Beyond a half, rounding loses them again."""


def _long_step(space: Space, u: Array, box: Box) -> NewtonSystem:
    """The Newton step on u's face, so long that it all but puts the free rows on their margins."""
    length = space.eps**-DIGITS_PER_REFINEMENT * jnp.maximum(abs(u).max(), space.unit_step())
    return space.newton_system(box.free(u), length, box.tied)


def _pushed(problem: Problem, box: Box, solution: Solution, residuals: Array) -> Array:
    """The change in u on the rows that follow their bounds. A bound of 0 is followed as it rises.

    With no free row to keep Σu at 0, the row at one end or the other of the offset's range does that.
    """
    u, signs = solution.u, lax.stop_gradient(problem.signs)
    up, down = box.pulls(u, residuals)
    stuck = box.tied & ~box.free(u).any()
    offset = jnp.where(stuck, jnp.where(signs > 0, -down.max(), up.max()), solution.offset)
    enters = (box.low == box.high) & (signs * (residuals - offset) > 0)
    pushed = change_in(jnp.where(enters | ((u != 0) & ~box.free(u)), signs * problem.bounds, 0))
    entering = jnp.where(stuck & enters, pushed, 0)
    pushed = pushed.at[down.argmax()].add(-entering @ (signs > 0).astype(u.dtype))
    return pushed.at[up.argmax()].add(-entering @ (signs < 0).astype(u.dtype))


def _following(problem: Problem) -> Solution:
    """The solution, as a function that follows a small change in the problem."""
    fixed = lax.stop_gradient(problem)
    solution, box = solve_differentiably(fixed), fixed.dual().box
    space = problem.space(solution.centre, idle_rows=True).reversible()
    u, primal, offset, free = solution.u, solution.primal, solution.offset, box.free(solution.u)
    step = _long_step(*lax.stop_gradient((space, u)), box)

    held = lax.stop_gradient(space.scores(primal))
    u += _pushed(problem, box, solution, objective.residuals(u, held, fixed.signs))
    for _ in range(REFINEMENTS):
        drift = change_in(space.lift(u) - primal)
        d, _, db, delta = step(drift, change_in(-space.scores(primal) - offset), change_in(-u.sum()))
        u, primal, offset = u + delta, primal + d + space.unseen(drift), offset + db
    moving = space.scores(primal)
    scores = jnp.where(fixed.bounds > 0, solution.scores, held) + change_in(moving)
    # With Σu at 0 the offset adds nothing, but it keeps the digits of the free rows' terms.
    dual = (fixed.signs - solution.offset) @ u - space.inner(primal, primal, moving) / 2

    # With no free row the offset is the middle of its range, and follows the rows at the two ends.
    middle = box.middle_offset(solution.u, objective.residuals(solution.u, scores, fixed.signs))
    offset = jnp.where(box.tied & ~free.any(), solution.offset + change_in(middle), offset)
    dual_value = solution.dual_value + change_in(dual)
    return solution._replace(u=u, primal=primal, scores=scores, offset=offset, dual_value=dual_value)


def _solve_unless_sensitive(problem: Problem) -> Solution:
    """The solution, stalled if the rounding of Σαzx could move its scores or change its face.

    That takes a huge C and rows that cancel. An ordinary call goes further, in `cancellation`.
    """
    solution = solve(problem)
    if not (problem.soft and problem.on_features):  # a kernel's scores are those sums, and show it
        return solution
    u, dual = solution.u, problem.dual()
    space, box = cast(Features, dual.space), dual.box
    noise, allowed = STRICT_ROUNDINGS * space.eps * (abs(u) @ space.sizes), space.eps**LEAST_DIGITS

    def is_sensitive() -> Array:
        uneven = noise * jnp.sqrt(1 + jnp.arange(len(noise), dtype=u.dtype) / len(noise))  # along no row
        _, change, db, delta = _long_step(space, u, box)(uneven, jnp.zeros_like(u), 0.0)
        leaves = box.free(u) & (abs(delta) >= jnp.minimum(u - box.low, box.high - u))
        return leaves.any() | (abs(change + db).max() > allowed)

    may_be = ~box.unbounded() & (space.score_sizes(noise).max() > allowed)
    sensitive = lax.cond(solution.optimal & may_be, is_sensitive, lambda: False)
    return solution._replace(optimal=solution.optimal & ~sensitive, stalled=solution.stalled | sensitive)


solve_differentiably = differentiable(_solve_unless_sensitive, _following)
