"""From the solver's multipliers to what a user wants to know."""

from dataclasses import replace

import jax.numpy as jnp
import numpy as np
from jax import lax

from toolkit.dual.fit import Fit
from toolkit.dual.problem import STORED_ROWS, Problem
from toolkit.dual.solver import Solution
from toolkit.dual.witness import EPS, clash, confirmed_under, normalised
from toolkit.results import Status
from toolkit.runtime import Array


def report(problem: Problem, solution: Solution) -> dict[str, Array]:
    """The fields of a `Fit` that the solution decides."""
    u, primal, scores, offset, noise, dual_value, status, witness, steps = solution
    bounds, used, eps = problem.bounds, problem.bounds > 0, jnp.finfo(u.dtype).eps
    agreement = problem.signs * (scores + offset)
    if problem.on_features:
        w, constant, square = primal[1:], primal[0], primal @ primal
    else:
        w = u @ (problem.X - problem.centre) if problem.kernel.name == "linear" else None
        constant, square = jnp.where(problem.tied, 0, u.sum()), jnp.maximum(u @ scores, 0)
    offset += constant
    if w is not None:
        offset -= w @ problem.centre
        drowned = (
            eps * abs(w) @ abs(problem.centre) > 0.25
        )  # w·x + offset, as a user computes it, is rounding
        status = jnp.where(drowned, int(Status.STALLED), status)

    hard = jnp.isinf(bounds)
    shortfall = jnp.where(used & (1 - agreement > 8 * (noise + eps)), 1 - agreement, 0)
    objective = square / 2 + jnp.where(hard, 0, bounds) @ shortfall
    # A hard margin's primal point is feasible only once it is stretched to meet every constraint.
    nearest = jnp.where(hard, agreement, 1).min()
    feasible = jnp.where(nearest > 0, objective / nearest**2, jnp.inf)
    gap = jnp.maximum(1 - dual_value / feasible, 0)
    apart = status != Status.NOT_SEPARABLE
    margin = jnp.where(square > 0, lax.rsqrt(jnp.where(square > 0, square, 1)), jnp.where(apart, jnp.inf, 0))
    valid = jnp.isfinite(problem.signs @ problem.X).all() & jnp.all(bounds >= 0) & (problem.kernel.gamma > 0)
    valid &= jnp.any(used & (problem.signs > 0)) & jnp.any(used & (problem.signs < 0))
    spoil = jnp.where(valid, 1, jnp.nan)  # a traced call cannot raise
    return {
        "alpha": jnp.where(u == 0, 0, problem.signs * u) * spoil,
        "offset": offset * spoil,
        "w": None if w is None else w * spoil,
        "margin": margin * spoil,
        "objective": objective * spoil,
        "gap": lax.stop_gradient(jnp.where(apart & valid, gap, jnp.inf)),
        "status": jnp.where(valid, status, int(Status.STALLED)),
        "errors": (used & ~(agreement > 4 * noise)).sum(),
        "witness": witness,
        "steps": steps,
    }


def _confirmed_witness(fit: Fit) -> np.ndarray | None:
    """For a hard margin that did not converge, the simplest witness that passes the check."""
    rows = np.flatnonzero(fit.sample_weight)
    X, signs, found = fit.X[rows], fit.signs[rows], None
    if fit.witness is not None:
        found = confirmed_under(fit.kernel, X, signs, fit.witness[rows])
    elif fit.status == Status.STALLED and fit.kernel.function is None and fit.alpha.any():
        # Multipliers that outgrew the precision are a rough witness, which the check may sharpen.
        found = confirmed_under(fit.kernel, X, signs, normalised(fit.alpha[rows], signs))
    if (found is None or len(rows) <= STORED_ROWS) and (simplest := clash(X, signs)) is not None:
        found = simplest
    return None if found is None else np.bincount(rows, found, len(fit.X))


def _polynomial_margin(fit: Fit) -> float:
    """At a huge C, ‖w‖² = uᵀKu is lost to cancellation. Leaving out K's null space keeps it."""
    X, u = fit.X[fit.support], (fit.alpha * fit.signs)[fit.support]
    square = fit.margin**-2.0
    blur = (
        8 * EPS * (np.sqrt(abs(fit.kernel.of_products((X * X).sum(1))) + fit.penalize_offset) @ abs(u)) ** 2
    )
    if blur <= 1e-9 * square or len(u) > STORED_ROWS:
        return fit.margin
    K = fit.kernel.matrix(X) + fit.penalize_offset
    values, vectors = np.linalg.eigh(K)
    real = values > 8 * len(u) * EPS * values[-1]
    square = np.clip(values[real] @ (u @ vectors[:, real]) ** 2, square - blur, square + blur)
    return square**-0.5 if square > (EPS * blur) * len(u) else np.inf


def plain(found: dict[str, Array], rows: int, features: int) -> dict[str, Array]:
    """An ordinary call's `report`, in Python's types and without its padding."""
    status, w = Status(int(found["status"])), found["w"]
    return found | {
        "status": status,
        "errors": int(found["errors"]),
        "steps": int(found["steps"]),
        "alpha": found["alpha"][:rows],
        "w": None if w is None else w[:features],
        "witness": found["witness"][:rows] if status == Status.NOT_SEPARABLE else None,
    }


def finished(fit: Fit) -> Fit:
    """The fit, with NOT_SEPARABLE only once that is confirmed."""
    if not np.isfinite(fit.objective + fit.offset):
        raise ValueError(f"The {fit.kernel} gives NaN or overflows on these data. Rescale X, or lower C.")
    if fit.status != Status.CONVERGED and np.isinf(fit.C):
        if (witness := _confirmed_witness(fit)) is not None:
            nothing: dict[str, Array] = {"offset": 0.0, "margin": 0.0, "objective": 0.0, "gap": np.inf}
            nothing |= {
                "alpha": np.zeros_like(fit.alpha),
                "w": None if fit.w is None else np.zeros_like(fit.w),
            }
            errors = int(np.count_nonzero(fit.sample_weight))
            return replace(fit, status=Status.NOT_SEPARABLE, witness=witness, errors=errors, **nothing)
        if fit.witness is not None:
            return replace(fit, status=Status.STALLED, witness=None)
    return (
        replace(fit, margin=_polynomial_margin(fit)) if fit.kernel.name == "poly" and fit.alpha.any() else fit
    )
