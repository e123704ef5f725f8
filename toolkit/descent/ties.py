"""Ties as on paper. A score within accumulated rounding of its target is taken to equal it.

On decimal data, that is what lets a run make the same corrections as a calculation by hand.
"""

import jax.numpy as jnp
from jax import lax

from toolkit.patterns import Patterns, is_error
from toolkit.runtime import Array
from toolkit.runtime.xla_cpu import quick_dot, row_of

STEP_ROUNDINGS = 2
"""A correction rounds a product and a sum."""
FORGETTING = 200
"""The bound forgets all but the last 1 / (200 √ε) corrections: 14 in float32, and 300,000 in float64.
Otherwise a long run would see ties everywhere."""
FINAL_ROUNDINGS = 4096
"""A reported weight is taken to be right to so many roundings: twelve digits in float64."""


def _eps(array: Array) -> float:
    return float(jnp.finfo(array.dtype).eps)


def rounding_of(a: Array) -> Array:
    """How far one correction may have put each weight from its value on paper."""
    return STEP_ROUNDINGS * _eps(a) * abs(lax.stop_gradient(a))


def accumulate(rounding: Array, a: Array) -> Array:
    """The bound on each weight's rounding, after a correction that led to `a`."""
    return (1 - FORGETTING * _eps(a) ** 0.5) * rounding + rounding_of(a)


def final_rounding(rounding: Array, a: Array) -> Array:
    """The bound for weights that are reported. However they came about, a clear score of theirs is no tie."""
    return jnp.minimum(rounding, FINAL_ROUNDINGS * _eps(a) * abs(lax.stop_gradient(a)))


def largest_rounding(reach: Array) -> Array:
    """The most that `accumulate` can add to the bound's length, while ‖a‖ stays within `reach`."""
    return STEP_ROUNDINGS * _eps(reach) ** 0.5 / FORGETTING * reach


def snap(score: Array, b: Array, rounding: Array) -> Array:
    """b where the score is within `rounding` of it. The derivative stays the score's."""
    unchanged_slope = score - lax.stop_gradient(score)
    tied = (abs(score - b) <= rounding) & jnp.isfinite(rounding)
    return jnp.where(tied, lax.stop_gradient(b) + unchanged_slope, score)


def may_tie(distance: Array, norm2: Array, bound: Array) -> Array:
    """By Cauchy-Schwarz, from a `bound` on the rounding's length. It spares most scores a second sum."""
    return distance**2 <= bound**2 * norm2


def score_one(patterns: Patterns, row: Array, a: Array, rounding: Array, bound: Array) -> Array:
    """One pattern's score."""
    score, b = quick_dot(row_of(patterns.Y, row), a), row_of(patterns.b, row)

    def settled() -> Array:
        return snap(score, b, quick_dot(abs(row_of(patterns.Y, row)), rounding))

    return lax.cond(may_tie(score - b, row_of(patterns.norm2, row), bound), settled, lambda: score)


def score_all(patterns: Patterns, a: Array, rounding: Array) -> tuple[Array, Array]:
    """Every pattern's score, and whether it is an error."""
    Y, b, norm2, _ = patterns
    scores, bound = Y @ a, rounding.sum()
    near = (may_tie(scores - b, norm2, bound) | may_tie(scores, norm2, bound)) & patterns.real
    spread = lax.cond(near.any(), lambda: abs(Y) @ rounding, lambda: jnp.zeros_like(scores))
    return snap(scores, b, spread), is_error(scores, spread) & patterns.real
