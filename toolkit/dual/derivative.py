"""The solution's derivatives, by the implicit function theorem on the KKT conditions.

On the final face, rows at a bound follow their bound, free rows stay on their margins, and Σu stays 0.
A Newton step solves just those equations. So a few steps from the solution, which leave its value alone,
give it the right derivatives, and none is taken through the solver's own steps.
"""

import jax.numpy as jnp
from jax import lax

from toolkit.dual import objective
from toolkit.dual.problem import Problem
from toolkit.dual.solver import Solution, solve
from toolkit.runtime import Array, differentiable

REFINEMENTS = 3
"""Each Newton step leaves a part in σλ of the error along a direction of curvature λ. A second derivative
starts from the first, so it gets one step fewer."""
DIGITS_PER_REFINEMENT = 0.45
"""The share of the digits that σ is set to gain. Beyond a half, rounding loses them again."""


def _change(value: Array) -> Array:
    """Zero, with the derivatives of `value`."""
    return value - lax.stop_gradient(value)


def _following(problem: Problem) -> Solution:
    """The solution, as a function that follows a small change in the problem."""
    fixed = lax.stop_gradient(problem)
    solution, box = solve_differentiably(fixed), fixed.dual().box
    space = problem.space(solution.centre).reversible()
    u, primal, offset, free = solution.u, solution.primal, solution.offset, box.free(solution.u)
    length = jnp.finfo(u.dtype).eps ** -DIGITS_PER_REFINEMENT * jnp.maximum(abs(u).max(), space.unit_step())
    step = lax.stop_gradient(space).newton_system(free, lax.stop_gradient(length), box.tied)

    u += _change(jnp.where((u != 0) & ~free, fixed.signs * problem.bounds, 0))
    for _ in range(REFINEMENTS):
        drift = _change(space.lift(u) - primal)
        d, _, db, delta = step(drift, _change(-space.scores(primal) - offset), _change(-u.sum()))
        u, primal, offset = u + delta, primal + d + space.unseen(drift), offset + db
    scores = solution.scores + _change(space.scores(primal))

    # With no free row the offset is the middle of its range, and follows the rows at the two ends.
    middle = box.middle_offset(solution.u, objective.residuals(solution.u, scores, fixed.signs))
    offset = jnp.where(box.tied & ~free.any(), solution.offset + _change(middle), offset)
    return solution._replace(u=u, primal=primal, scores=scores, offset=offset)


solve_differentiably = differentiable(solve, _following)
