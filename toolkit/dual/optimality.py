"""The checks behind every verdict on the dual."""

import jax.numpy as jnp
from jax import lax

from toolkit.dual.problem import Dual, Point
from toolkit.dual.witness import normalised
from toolkit.runtime import Array


def tidied(dual: Dual, u: Array) -> Array:
    """u with the entries that only rounding keeps off a bound put exactly on it."""
    small, box, diagonal = 32 * jnp.finfo(u.dtype).eps, dual.box, dual.space.diagonal
    free = box.free(u)
    u = jnp.where(free & box.tied & (free.sum() == 1), box.clip(-jnp.where(free, 0, u).sum()), u)
    bound = jnp.where(abs(u) > (box.high - box.low) / 2, box.high + box.low, 0)
    distance = abs(bound - u)
    # Either the sums that it enters cannot see the distance, or no score can.
    lost = (distance <= 2 * small * abs(bound)) | (dual.space.shares(u) <= small) & (
        distance <= small * abs(u).sum()
    )
    dust = (distance <= small**0.7 * abs(u).max()) & (
        distance * jnp.where(u != 0, diagonal, 0).max() <= small**0.8
    )
    return jnp.where(lost & (distance * diagonal <= small**0.5) | dust, bound, u)


def rounding(dual: Dual, point: Point) -> Array:
    """How far rounding can move each row's residual."""
    own_term = jnp.minimum(
        abs(point.u).max() * dual.space.diagonal, 1
    )  # all there is when the weights cancel
    return jnp.finfo(point.u.dtype).eps * (
        jnp.maximum(abs(dual.z), own_term) + dual.space.score_sizes(point.primal)
    )


def offset_of(dual: Dual, point: Point) -> Array:
    """The offset that the free rows agree on or, with none, the middle of the range that is allowed."""
    residuals, noise, free = dual.z - point.scores, rounding(dual, point), dual.box.free(point.u)
    trust = jnp.where(free, 1 / (1 + noise / (jnp.where(free, noise, jnp.inf).min() + 1e-30)), 0)
    least, greatest = dual.box.offsets(point.u, residuals)
    middle = jnp.where(
        jnp.isinf(least), greatest, jnp.where(jnp.isinf(greatest), least, (least + greatest) / 2)
    )
    return jnp.where(dual.box.tied, jnp.where(free.any(), trust @ residuals / trust.sum(), middle), 0)


def check(dual: Dual, point: Point, lenient: Array) -> tuple[Array, Array]:
    """Whether the optimality conditions hold to rounding, and whether rounding is fine enough to count.

    `lenient` allows more of it, for when further steps have stopped helping.
    """
    (u, primal, scores, _), box = point, dual.box
    eps, noise, residuals = jnp.finfo(u.dtype).eps, rounding(dual, point), dual.z - scores
    on_margins = box.violation(u, residuals, jnp.where(lenient, 64, 4) * noise) <= dual.tol
    balanced = ~box.tied | (abs(u.sum()) <= 128 * eps * abs(u).sum())
    resolved = jnp.where(u != 0, jnp.where(box.free(u), noise, noise - abs(residuals)), 0).max() <= eps**0.25
    return on_margins & balanced & dual.space.stationary(u, primal, lenient) & jnp.isfinite(
        scores
    ).all(), resolved


def witness_along(dual: Dual, direction: Array) -> Array:
    """Weights on the rows whose class means meet to rounding, if the dual falls without end this way.

    Otherwise zeros. `direction` is the last change in u.
    """
    signs = jnp.where(dual.box.high > 0, 1.0, -1.0).astype(direction.dtype)

    def attempt() -> Array:
        weights = normalised(jnp.maximum(signs * direction, 0), signs)
        return jnp.where((weights.sum() > 1.5) & dual.space.cancels(signs * weights), weights, 0)

    hard = jnp.isinf(dual.box.high - dual.box.low).any()
    return lax.cond(hard, attempt, lambda: jnp.zeros_like(direction))
