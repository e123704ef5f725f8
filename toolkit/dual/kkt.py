"""The KKT conditions, and the rounding to which they can be checked."""

import jax.numpy as jnp
from jax import lax

from toolkit.dual.problem import Dual, Point
from toolkit.runtime import Array
from toolkit.witness import normalised

LOST_ROUNDINGS = 32
"""A term below this many roundings of a sum is lost in it."""
UNSEEN_CHANGE, UNSEEN_IN_U, UNSEEN_IN_SCORES = 0.5, 0.7, 0.8
"""The share of the digits that moving a multiplier onto its bound must leave alone: in its own score if the
sums lose it anyway, and otherwise in u and in every score."""
STRICT_ROUNDINGS, LENIENT_ROUNDINGS = 4, 64
"""How many `rounding_bound`s a residual may be off: at first, and once more steps have stopped helping."""
MOST_ALLOWED = 1e-3
"""Rounding never excuses more than LIBSVM's default tolerance, even in float32."""
BALANCE_ROUNDINGS = 128
"""How far Σu may be from 0."""
LEAST_DIGITS = 0.25
"""A verdict needs this share of the digits in every score that matters."""


def snapped_to_bounds(dual: Dual, u: Array) -> Array:
    """u with the entries that only rounding keeps off a bound put exactly on it."""
    small, box, diagonal = LOST_ROUNDINGS * jnp.finfo(u.dtype).eps, dual.box, dual.space.diagonal
    free = box.free(u)
    u = jnp.where(free & box.tied & (free.sum() == 1), box.clip(-jnp.where(free, 0, u).sum()), u)
    bound = jnp.where(abs(u) > (box.high - box.low) / 2, box.high + box.low, 0)
    distance = abs(bound - u)
    lost_in_bound = distance <= 2 * small * abs(bound)
    lost_in_sums = (dual.space.shares(u) <= small) & (distance <= small * abs(u).sum())
    lost = (lost_in_bound | lost_in_sums) & (distance * diagonal <= small**UNSEEN_CHANGE)
    unseen = distance <= small**UNSEEN_IN_U * abs(u).max()
    unseen &= distance * jnp.where(u != 0, diagonal, 0).max() <= small**UNSEEN_IN_SCORES
    return jnp.where(lost | unseen, bound, u)


def rounding_bound(dual: Dual, point: Point) -> Array:
    """How far rounding can move each row's residual."""
    own_term = jnp.minimum(abs(point.u).max() * dual.space.diagonal, 1)  # all there is if the weights cancel
    terms = jnp.maximum(abs(dual.z), own_term) + dual.space.score_sizes(point.primal)
    return jnp.finfo(point.u.dtype).eps * terms


def offset_of(dual: Dual, point: Point, rounding: Array) -> Array:
    """The offset that the free rows agree on or, with none, the middle of the range that is allowed."""
    residuals, free = dual.residuals(point), dual.box.free(point.u)
    finest = jnp.where(free, rounding, jnp.inf).min() + jnp.finfo(rounding.dtype).tiny
    trust = jnp.where(free, 1 / (1 + rounding / finest), 0)
    agreed = (trust * residuals).sum() / trust.sum()
    return jnp.where(dual.box.tied & free.any(), agreed, dual.box.middle_offset(point.u, residuals))


def check(dual: Dual, point: Point, rounding: Array, lenient: Array) -> tuple[Array, Array]:
    """Whether the KKT conditions hold to rounding, and whether rounding is fine enough for that to count."""
    (u, primal, scores, _), box = point, dual.box
    eps, residuals = jnp.finfo(u.dtype).eps, dual.residuals(point)
    allowed = jnp.minimum(jnp.where(lenient, LENIENT_ROUNDINGS, STRICT_ROUNDINGS) * rounding, MOST_ALLOWED)
    on_margins = box.violation(u, residuals, allowed) <= dual.tol
    balanced = ~box.tied | (abs(u.sum()) <= BALANCE_ROUNDINGS * eps * abs(u).sum())
    holds = on_margins & balanced & dual.space.stationary(u, primal, lenient) & jnp.isfinite(scores).all()
    in_doubt = jnp.where(box.free(u), rounding, rounding - abs(residuals))
    return holds, jnp.where(u != 0, in_doubt, 0).max() <= eps**LEAST_DIGITS


def witness_along(dual: Dual, direction: Array) -> Array:
    """Weights on the rows whose class means meet to rounding, if the dual falls without end this way.

    Otherwise zeros. `direction` is the last change in u.
    """
    signs = jnp.where(dual.box.high > 0, 1.0, -1.0).astype(direction.dtype)

    def attempt() -> Array:
        weights = normalised(jnp.maximum(signs * direction, 0), signs, dual.has_offset)
        complete = jnp.round(weights.sum()) == 1 + dual.has_offset
        return jnp.where(complete & dual.space.cancels(signs * weights), weights, 0)

    return lax.cond(dual.box.unbounded() & direction.any(), attempt, lambda: jnp.zeros_like(direction))
