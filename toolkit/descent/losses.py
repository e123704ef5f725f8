"""What follows from one pattern's loss alone: its derivatives, its shape, and the probabilities it fits."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from toolkit.checks import require
from toolkit.criteria import Criterion
from toolkit.runtime import Array, boundary

FAR_SCORES = 2.0 ** np.arange(-10, 54)
"""Distances above b. They double, so a slope that underflows at one of them was tiny at the one before."""
GRID = np.sinh(np.linspace(-7.01, 7, 256))
"""Where a loss's shape is read: up to 550 units from b, and most closely near it."""
HALVINGS = 40
"""Of each cell of that grid. What is then left of a change in slope is a jump."""
SCORES_PER_CALL = (256, 16_384)


def slope(criterion: Criterion, score: Array, b: Array, norm2: Array) -> Array:
    """The loss's derivative by the score, for one pattern or many. A zero pattern has no pull."""
    derivative = jax.grad(criterion) if jnp.ndim(score) == 0 else jax.vmap(jax.grad(criterion))
    return jnp.where(norm2 > 0, derivative(score, b, norm2), 0.0)


def curvature(criterion: Criterion, scores: Array, b: Array, norm2: Array) -> Array:
    """The loss's second derivative by the score, for each pattern."""
    return jnp.where(norm2 > 0, jax.vmap(jax.grad(partial(slope, criterion)))(scores, b, norm2), 0.0)


def score_unit(b: Array) -> Array:
    """The size of a score that matters: that of the targets, or 1 if they are 0."""
    largest = jnp.abs(b).max()
    return jnp.where(largest > 0, largest, 1)


def _slopes(criterion: Criterion, b: Array, scores: Array) -> Array:
    """For a pattern of length 1."""
    return slope(criterion, scores, jnp.full_like(scores, b), jnp.ones_like(scores))


def falls_forever(criterion: Criterion, b: Array) -> Array:
    """Whether the loss only approaches its least value, as the logistic loss does and the hinge does not."""
    slopes = _slopes(criterion, b, b + FAR_SCORES.astype(b.dtype))
    fades = (slopes < 0) & (slopes > jnp.sqrt(jnp.finfo(b.dtype).eps) * slopes[0])
    return fades.any() & ~(slopes > 0).any()


class Shape(NamedTuple):
    """What a loss's slopes show on a grid. These are samples: `tk.symbolic` gives proofs."""

    smooth: Array
    convex: Array
    falls_at_zero: Array


def _shape(criterion: Criterion, b: Array) -> Shape:
    slopes = partial(_slopes, criterion, b)

    def steeper_half(_: Array, cells: tuple[Array, Array]) -> tuple[Array, Array]:
        low, high = cells
        middle = (low + high) / 2
        left = abs(slopes(middle) - slopes(low)) > abs(slopes(high) - slopes(middle))
        return jnp.where(left, low, middle), jnp.where(left, middle, high)

    scores = b + score_unit(b) * GRID.astype(b.dtype)
    low, high = lax.fori_loop(0, HALVINGS, steeper_half, (scores[:-1], scores[1:]))
    on_grid = slopes(scores)
    usual = jnp.where(abs(GRID) < 2, abs(on_grid), 0).max()
    noise = jnp.finfo(b.dtype).eps ** (1 / 3) * (abs(slopes(low)) + usual)
    return Shape(
        smooth=~jnp.any(abs(slopes(high) - slopes(low)) > noise),
        convex=~jnp.any(jnp.diff(on_grid) < -noise),
        falls_at_zero=slopes(jnp.zeros(1, b.dtype))[0] < 0,
    )


def shape_of(criterion: Criterion, b: Array) -> Shape:
    """For a criterion that is ready for compiled code, and one target b."""
    call = boundary(b, criterion)
    return call.run(_shape, criterion, call.xp.asarray(b, call.dtype))


def check_gives_probabilities(criterion: Criterion, b: Array) -> Array:
    """Raise if the loss is known to give none. Where it is traced, the result says whether it does."""
    shape, none = shape_of(criterion, b), "This loss gives no probabilities, since"
    remedy = "Use decision_function, or a loss such as tk.criteria.logistic."
    require(shape.smooth, lambda: f"{none} its kink draws many probabilities to the same score. {remedy}")
    require(shape.convex, lambda: f"{none} it is not convex. {remedy}")
    require(shape.falls_at_zero, lambda: f"{none} with this b it does not fall at a score of 0. {remedy}")
    return shape.smooth & shape.convex & shape.falls_at_zero


def _probabilities(scores: Array, criterion: Criterion, b: Array, valid: Array) -> Array:
    """The expected loss p φ(f) + (1 − p) φ(−f) is least where p φ′(f) = (1 − p) φ′(−f)."""
    down, up = (jnp.maximum(-_slopes(criterion, b, sign * scores[:, 0]), 0) for sign in (1, -1))
    largest = jnp.finfo(scores.dtype).max ** 0.5  # XLA may multiply by a reciprocal, which must not vanish
    pulls = jnp.minimum(jnp.stack([down, up], 1), largest)
    return jnp.where(valid, pulls / pulls.sum(1, keepdims=True), jnp.nan)


def probabilities(criterion: Criterion, b: Array, scores: Array) -> Array:
    """For each score f, the chances of the negative and the positive class at which f is the best score."""
    valid, call = check_gives_probabilities(criterion, b), boundary(scores, criterion, b)
    given = criterion, call.xp.asarray(b, call.dtype), valid
    rows = call.map_rows(
        _probabilities, scores.reshape(-1, 1), *given, sizes=SCORES_PER_CALL, width=1, work=1
    )
    return rows.reshape(*scores.shape, 2)
