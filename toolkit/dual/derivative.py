"""The solution's derivatives, by the implicit function theorem on the KKT conditions.

On the final face, rows at a bound follow their bound, free rows stay on their margins, and Σu stays 0.
A Newton step solves just those equations. So a few steps from the solution, which leave its value alone,
give it the right derivatives, and none is taken through the solver's own steps.
"""

import jax.numpy as jnp
from jax import lax

from toolkit.dual import objective
from toolkit.dual.problem import Problem
from toolkit.dual.projection import Box
from toolkit.dual.report import change_in
from toolkit.dual.solver import Solution, solve
from toolkit.runtime import Array, differentiable

REFINEMENTS = 3
"""Each Newton step leaves a part in σλ of the error along a direction of curvature λ. A second derivative
starts from the first, so it gets one step fewer."""
DIGITS_PER_REFINEMENT = 0.45
"""The share of the digits that σ is set to gain. Beyond a half, rounding loses them again."""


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
    length = jnp.finfo(u.dtype).eps ** -DIGITS_PER_REFINEMENT * jnp.maximum(abs(u).max(), space.unit_step())
    step = lax.stop_gradient(space).newton_system(free, lax.stop_gradient(length), box.tied)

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


solve_differentiably = differentiable(solve, _following)
