"""From the solver's multipliers to what a user wants to know."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import lax

from toolkit.dual.kkt import STRICT_ROUNDINGS
from toolkit.dual.problem import Problem
from toolkit.dual.solver import Solution
from toolkit.patterns import is_error
from toolkit.results import Status, first_status
from toolkit.runtime import Array, Boundary

HINGE_ROUNDINGS = 8
"""A hinge below this many roundings is none. A large C would turn it into a false gap."""
MOST_SCORE_ROUNDING = 0.25
"""Past this share of the margin, w·x + offset as a user computes it is no longer the solution."""


class Report(NamedTuple):
    """The fields of a `Fit` that the solution decides, and the evidence for its status."""

    alpha: Array
    offset: Array
    w: Array | None
    margin: Array
    objective: Array
    gap: Array
    errors: Array
    witness: Array
    steps: Array
    optimal: Array
    stalled: Array


def report(problem: Problem, solution: Solution) -> Report:
    u, primal, scores, offset, centre, rounding, dual_value, optimal, stalled, witness, steps = solution
    bounds, used, eps = problem.bounds, problem.bounds > 0, jnp.finfo(u.dtype).eps
    agreement = problem.signs * (scores + offset)
    if problem.on_features:
        w, constant, square = primal[1:], primal[0], primal @ primal
    else:
        w = u @ (problem.X - centre) if problem.kernel.name == "linear" else None
        constant, square = jnp.where(problem.tied, 0, u.sum()), jnp.maximum(u @ scores, 0)
    offset += constant
    if w is not None:
        offset -= w @ centre
        lost = eps * abs(w) @ abs(centre) > MOST_SCORE_ROUNDING
        optimal, stalled = optimal & ~lost, stalled | lost

    hard = jnp.isinf(bounds)
    hinge = jnp.where(used & (1 - agreement > HINGE_ROUNDINGS * (rounding + eps)), 1 - agreement, 0)
    objective = square / 2 + jnp.where(hard, 0, bounds) @ hinge
    # A hard margin's primal point is feasible only once it is stretched to meet every constraint.
    nearest = jnp.where(hard, agreement, 1).min() if problem.hard else 1
    feasible = jnp.where(nearest > 0, objective / nearest**2, jnp.inf)
    return Report(
        alpha=jnp.where(u == 0, 0, problem.signs * u),
        offset=offset,
        w=w,
        margin=jnp.where(square == 0, jnp.inf, lax.rsqrt(jnp.where(square == 0, 1, square))),
        objective=objective,
        gap=lax.stop_gradient(jnp.maximum(1 - dual_value / feasible, 0)),
        errors=(used & is_error(agreement, STRICT_ROUNDINGS * rounding)).sum(),
        witness=witness,
        steps=steps,
        optimal=optimal,
        stalled=stalled,
    )


def status_of(call: Boundary, found: Report) -> Any:
    return first_status(
        call,
        (found.optimal, Status.CONVERGED),
        (found.witness is not None and found.witness.any(), Status.NOT_SEPARABLE),
        (found.stalled, Status.STALLED),
    )


def spoiled(problem: Problem, solution: Solution) -> Solution:
    """For a traced call, which cannot raise: NaN in place of an answer to bad values or inseparable data."""
    used, signs = problem.bounds > 0, problem.signs
    valid = jnp.isfinite(signs @ problem.X).all() & jnp.all(problem.bounds >= 0) & (problem.kernel.gamma > 0)
    valid &= jnp.any(used & (signs > 0)) & jnp.any(used & (signs < 0))
    witness = jnp.where(valid, solution.witness, 0)
    spoil = jnp.where(valid & ~witness.any(), 1, jnp.nan).astype(signs.dtype)  # a factor spoils gradients too
    return solution._replace(
        u=solution.u * spoil,
        primal=solution.primal * spoil,
        scores=solution.scores * spoil,
        offset=solution.offset * spoil,
        witness=witness,
        optimal=solution.optimal & valid,
        stalled=solution.stalled | ~valid,
    )
