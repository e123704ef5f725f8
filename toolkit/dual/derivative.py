"""The solution's derivative, from the optimality conditions and not through the solver's steps.

On the final face, rows at a bound follow their bound, free rows stay on their margins, and Σu stays 0.
Those equations are linear in the change, and are the very ones that a face step solves.
"""

import jax
import jax.numpy as jnp
import numpy as np

from toolkit.dual.problem import Problem
from toolkit.dual.solver import Solution, solve
from toolkit.dual.spaces import Rows
from toolkit.runtime import Array, one_at_a_time

REFINEMENTS = 3
"""Each face step leaves a part in σλ of the error along a direction of curvature λ."""


@jax.custom_jvp
def solve_differentiably(problem: Problem) -> Solution:
    return one_at_a_time(lambda problem: solve(problem))(problem)


@solve_differentiably.defjvp
def _tangent(primals: tuple[Problem], tangents: tuple[Problem]) -> tuple[Solution, Solution]:
    problem, solution = primals[0], solve_differentiably(*primals)
    u, (space, box, *_) = solution.u, problem.dual()
    if isinstance(space, Rows):
        space = space.reversible()
    free = box.free(u)

    def with_point_held(problem: Problem) -> tuple[Array, Array, Array]:
        moved = problem.space()
        moved = moved.reversible() if isinstance(moved, Rows) else moved
        return moved.lift(u), moved.scores(solution.primal), problem.bounds

    lift_drift, score_drift, bound_drift = jax.jvp(with_point_held, primals, tangents)[1]
    length = jnp.finfo(u.dtype).eps ** -0.45 * jnp.maximum(
        abs(u).max(), 1 / jnp.maximum(space.diagonal.max(), 1e-20)
    )
    step = space.face_step(free, jax.lax.stop_gradient(length), box.tied)
    du = jnp.where((u != 0) & ~free, problem.signs * bound_drift, 0)
    dprimal, dscores, doffset = 0 * lift_drift, score_drift, 0 * du.sum()
    for _ in range(REFINEMENTS):
        d, change, db, delta = step(lift_drift + space.lift(du) - dprimal, -dscores - doffset, -du.sum())
        du, dprimal, dscores, doffset = du + delta, dprimal + d, dscores + change, doffset + db

    # With no free row the offset is the middle of its range, and follows the rows at the two ends.
    residuals = problem.signs - solution.scores
    ends = [jnp.where(u < box.high, residuals, -jnp.inf), jnp.where(u > box.low, -residuals, -jnp.inf)]
    at_ends = [jnp.isfinite(end) & (end == end.max()) for end in ends]
    shares = sum(at_end / jnp.maximum(at_end.sum(), 1) for at_end in at_ends).astype(u.dtype)  # type: ignore[union-attr]
    middle = -(shares / jnp.maximum(shares.sum(), 1)) @ dscores
    doffset = jnp.where(box.tied & ~free.any(), middle, doffset)

    solved = ~solution.witness.any()
    du, dprimal, dscores, doffset = (jnp.where(solved, part, 0) for part in (du, dprimal, dscores, doffset))
    whole, zeros = np.zeros((), jax.dtypes.float0), jnp.zeros_like(u)
    return solution, Solution(du, dprimal, dscores, doffset, zeros, zeros[0], whole, zeros, whole)
