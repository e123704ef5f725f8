"""From the solver's multipliers to what a user wants to know."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import lax

from toolkit.dual import objective
from toolkit.dual.kkt import MOST_ALLOWED, STRICT_ROUNDINGS
from toolkit.dual.problem import Problem
from toolkit.dual.solver import Solution
from toolkit.patterns import is_error
from toolkit.results import Status, first_status
from toolkit.runtime import Array, Boundary

HINGE_ROUNDINGS = 8
"""A hinge below this many roundings is none. A large C would turn it into a false gap."""
MOST_SCORE_ROUNDING = 0.25
"""Past this share of the margin, w·x + offset as a user computes it is no longer the solution."""
SAMPLE_ROWS = 64
"""A kernel that may be indefinite is tested for that on so many rows, those with the largest multipliers."""


class Report(NamedTuple):
    """The fields of a `Fit` that the solution decides, and the evidence for its status."""

    alpha: Array
    offset: Array
    w: Array | None
    margin: Array
    objective: Array
    gap: Array
    errors: Array
    separates: Array
    witness: Array
    steps: Array
    optimal: Array
    stalled: Array


def measures(
    agreement: Array, rounding: Array, bounds: Array, square: Array, dual_value: Array
) -> dict[str, Array]:
    """A classifier's objective, gap and errors, from each row's z·f(x) and its rounding, and from ‖w‖²."""
    xp, used = agreement.__array_namespace__(), bounds > 0
    hard = xp.isinf(bounds)
    hinge = xp.where(used & (1 - agreement > HINGE_ROUNDINGS * rounding), 1 - agreement, 0)
    primal = square / 2 + xp.where(hard, 0, bounds) @ hinge
    # A hard margin's primal point is feasible only once it is stretched to meet every constraint.
    nearest = xp.where(hard, agreement, 1).min()
    share = dual_value * xp.maximum(nearest, 0) ** 2 / xp.where(primal == 0, 1, abs(primal))
    gap = xp.maximum(xp.where(primal < 0, -1, 1) - share, 0)
    errors = (used & is_error(agreement, STRICT_ROUNDINGS * rounding)).sum()
    return {"objective": primal, "gap": gap, "errors": errors}


def _is_indefinite(problem: Problem, solution: Solution) -> Array:
    """Whether the kernel is seen not to be an inner product. A free offset cancels a constant part."""
    kernel = problem.kernel
    if kernel.name in ("linear", "poly", "rbf"):
        return kernel.name == "poly" and (kernel.coef0 < 0) & ((kernel.degree > 1) | ~problem.tied)
    rank = jnp.where(problem.bounds > 0, abs(solution.u), -1).astype(jnp.float32)
    rank, rows = lax.top_k(lax.stop_gradient(rank), min(len(rank), SAMPLE_ROWS))
    X = problem.on_rows(jnp.where(rank < 0, rows[0], rows), rank).X
    K = lax.stop_gradient(X if kernel.name == "precomputed" else kernel.gram(X, X)) + problem.constant
    ridge = jnp.finfo(K.dtype).eps ** 0.5 * abs(K).max() + jnp.finfo(K.dtype).tiny
    K += jnp.where(problem.tied, K[0, 0] - K[0] - K[:, :1], 0)
    return jnp.isnan(jnp.linalg.cholesky(K + ridge * jnp.eye(len(K), dtype=K.dtype))[-1, -1])


def checked_for_shift(found: Report, centre: Array) -> Report:
    """The report, stalled if its rows are so far from the origin that w·x + offset loses the answer."""
    assert found.w is not None
    lost = jnp.finfo(centre.dtype).eps * abs(found.w * centre).sum() > MOST_SCORE_ROUNDING
    return found._replace(
        optimal=found.optimal & ~lost, stalled=found.stalled | lost, separates=found.separates & ~lost
    )


def report(problem: Problem, solution: Solution) -> Report:
    u, primal, scores, offset, centre, rounding, dual_value, optimal, stalled, witness, steps = solution
    eps, agreement = jnp.finfo(u.dtype).eps, problem.signs * (scores + offset)
    indefinite = _is_indefinite(problem, solution)
    if problem.on_features:
        w, square = primal[1:], primal @ primal
        offset += primal[0]
    else:
        w = u @ (problem.X - centre) if problem.kernel.name == "linear" else None
        square = jnp.where(indefinite, u @ scores, jnp.maximum(u @ scores, 0))
        dual_value = -objective.value(u, square, problem.signs)
        offset += problem.constant * u.sum()
    if w is not None:
        offset -= w @ centre
    margin = jnp.where(square == 0, jnp.inf, lax.rsqrt(jnp.where(square > 0, square, 1)))
    separates = problem.hard and ~jnp.any(
        (problem.bounds > 0) & is_error(agreement, STRICT_ROUNDINGS * rounding)
    )
    rounding = jnp.where(optimal, jnp.minimum(rounding + eps, MOST_ALLOWED), 0)
    found = Report(
        alpha=jnp.where(u == 0, 0, problem.signs * u),
        offset=offset,
        w=w,
        margin=jnp.where(indefinite, jnp.nan, margin + 0 * square),
        **measures(agreement, rounding, problem.bounds, square, dual_value),
        separates=separates,
        witness=witness,
        steps=steps,
        optimal=optimal,
        stalled=stalled,
    )
    return found if w is None else checked_for_shift(found, centre)


def status_of(call: Boundary, found: Report, refuted: Array) -> Any:
    return first_status(
        call,
        (found.optimal, Status.CONVERGED),
        (refuted, Status.NOT_SEPARABLE),
        (found.stalled, Status.STALLED),
    )


def _spoiled(problem: Problem, solution: Solution) -> Solution:
    """NaN in place of an answer to bad values or inseparable data."""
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
        dual_value=solution.dual_value * spoil,
        witness=witness,
        optimal=solution.optimal & valid,
        stalled=solution.stalled | ~valid,
    )


def change_in(value: Array) -> Array:
    """Zero, with the derivatives of `value`."""
    return value - lax.stop_gradient(value)


def traced_report(problem: Problem, solution: Solution) -> Report:
    """For a call that cannot raise. The objective takes the dual's derivative, as its hinges have kinks."""
    solution = _spoiled(problem, solution)
    found = report(problem, solution)
    if found.w is not None:  # far from the origin, the user's scores are not the solver's
        wrong = is_error(problem.signs * (problem.X @ found.w + found.offset), 0) & (problem.bounds > 0)
        found = found._replace(errors=jnp.where(found.optimal, found.errors, wrong.sum()))
    return found._replace(
        alpha=lax.stop_gradient(found.alpha) + change_in(problem.signs * solution.u),  # a 0 may rise
        objective=lax.stop_gradient(found.objective) + change_in(solution.dual_value),
        gap=lax.stop_gradient(found.gap),
    )
