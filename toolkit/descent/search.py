"""The line search of Newton's method."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from toolkit.descent.rules import SUM_ROUNDINGS
from toolkit.runtime import Array

SUFFICIENT_FALL, FLAT_ENOUGH = 1e-4, 0.1
"""The constants of the strong Wolfe conditions, as shares of the slope at the start of a step."""


class _Search(NamedTuple):
    length: Array
    terms: Array
    low: Array
    high: Array
    done: Array


def line_search(
    terms_at: Callable[[Array], Array], before: Array, fall: Array, longest: Array, shortest: Array
) -> tuple[Array, Array]:
    """A step's length t and `terms_at(t)`, which sum to the criterion after it, as `before` do at 0.

    It is `longest` if that goes downhill, or else near the lowest point on the way, by bisection. `fall` is
    minus the slope at 0.
    """
    rounding = SUM_ROUNDINGS * jnp.finfo(before.dtype).eps * abs(before)

    def bisect(search: _Search) -> _Search:
        t = search.length
        terms, slopes = jax.jvp(terms_at, (t,), (jnp.ones_like(t),))
        lower, slope = (terms - before - rounding).sum() <= -SUFFICIENT_FALL * t * fall, slopes.sum()
        done = lower & ((t == longest) | (abs(slope) <= FLAT_ENOUGH * fall)) | ~(t > search.low)
        beyond = ~lower | (slope > 0)
        low, high = jnp.where(beyond, search.low, t), jnp.where(beyond, t, search.high)
        middle = (low + high) / 2
        following = jnp.where((middle - low > shortest) & (middle < high), middle, low)
        return _Search(jnp.where(done, t, following), terms, low, high, done)

    start = _Search(longest, before, jnp.zeros_like(longest), longest, jnp.array(False))
    search = lax.while_loop(lambda search: ~search.done, bisect, start)
    return search.length, search.terms
