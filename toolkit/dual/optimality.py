"""The dual problem, and the checks behind every verdict on it."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from toolkit.dual.projection import Box
from toolkit.dual.spaces import Space
from toolkit.dual.witness import normalised
from toolkit.runtime import Array


class Dual(NamedTuple):
    space: Space
    box: Box
    z: Array
    tol: Array
    """The violation that is allowed beyond rounding."""


def tidied(dual: Dual, u: Array) -> Array:
    """u with the entries that only rounding keeps off a bound put exactly on it."""
    small, box = 32 * jnp.finfo(u.dtype).eps, dual.box
    free = box.free(u)
    u = jnp.where(free & box.tied & (free.sum() == 1), box.clip(-jnp.where(free, 0, u).sum()), u)
    lost = (dual.space.shares(u) <= small) & (abs(u) <= small * abs(u).sum())
    full = abs(u) >= (1 - 2 * small) * (box.high - box.low)
    tidy = jnp.where(full, box.high + box.low, jnp.where(lost, 0, u))
    return jnp.where(abs(tidy - u) * dual.space.diagonal() <= small**0.5, tidy, u)


def rounding(dual: Dual, u: Array, primal: Array) -> Array:
    """How far rounding can move each row's residual."""
    own_term = jnp.minimum(abs(u).max() * dual.space.diagonal(), 1)  # all there is when the weights cancel
    return jnp.finfo(u.dtype).eps * (jnp.maximum(abs(dual.z), own_term) + dual.space.score_sizes(primal))


def offset_of(dual: Dual, u: Array, primal: Array, scores: Array) -> Array:
    """The offset that the free rows agree on or, with none, the middle of the range that is allowed."""
    residuals, noise = dual.z - scores, rounding(dual, u, primal)
    free = dual.box.free(u)
    trust = jnp.where(free, 1 / (1 + noise / (jnp.where(free, noise, jnp.inf).min() + 1e-30)), 0)
    least, greatest = dual.box.offsets(u, residuals)
    middle = jnp.where(jnp.isinf(least), greatest, jnp.where(jnp.isinf(greatest), least, (least + greatest) / 2))
    return jnp.where(dual.box.tied, jnp.where(free.any(), trust @ residuals / trust.sum(), middle), 0)


def check(dual: Dual, u: Array, primal: Array, scores: Array) -> tuple[Array, Array]:
    """Whether the optimality conditions hold, and whether rounding is small enough for that to mean much."""
    space, box, z, tol = dual
    eps, noise = jnp.finfo(u.dtype).eps, rounding(dual, u, primal)
    on_margins = box.violation(u, z - scores, 4 * noise) <= tol
    stationary = space.negligible(primal - space.lift(u), u, 128 * eps, abs(primal).max())
    balanced = ~box.tied | (abs(u.sum()) <= 128 * eps * abs(u).sum())
    resolved = jnp.where(u != 0, jnp.where(box.free(u), noise, noise - abs(z - scores)), 0).max() <= eps**0.25
    return on_margins & stationary & balanced & jnp.isfinite(scores).all(), resolved


def witness_along(dual: Dual, direction: Array) -> Array:
    """Weights on the rows whose class means meet to rounding, if the dual falls without end this way.

    Otherwise zeros. `direction` is the last change in u.
    """
    space, box, _, _ = dual
    signs = jnp.where(box.high > 0, 1.0, -1.0).astype(direction.dtype)

    def attempt() -> Array:
        weights = normalised(jnp.maximum(signs * direction, 0), signs)
        u = signs * weights
        meet = (weights.sum() > 1.5) & space.cancels(u)
        return jnp.where(meet, weights, 0)

    hard = jnp.isinf(box.high - box.low).any()
    return lax.cond(hard, attempt, lambda: jnp.zeros_like(direction))
