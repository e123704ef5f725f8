"""Rates as functions of k, which counts visits (steps, for a batch) from 1.

Any JAX function of k is a schedule too. k arrives as a float, so it never wraps.
"""

from collections.abc import Callable

import jax.numpy as jnp
from jax.tree_util import Partial

from toolkit.checks import check_number
from toolkit.runtime import Array

Schedule = Callable[[Array], Array]


def _constant(rate: Array, k: Array) -> Array:
    return rate


def _inverse(rate: Array, k: Array) -> Array:
    return rate / k


def _inverse_sqrt(rate: Array, k: Array) -> Array:
    return rate / jnp.sqrt(k)


def constant(rate: Array) -> Schedule:
    """η(k) = rate.

    Args:
        rate: η(1), a positive number.

    >>> float(tk.schedules.constant(2)(4.0))
    2.0
    """
    return Partial(_constant, check_number(rate, "rate"))


def inverse(rate: Array = 1.0) -> Schedule:
    """η(k) = rate / k.

    Args:
        rate: η(1), a positive number.

    >>> float(tk.schedules.inverse(2)(4.0))
    0.5
    """
    return Partial(_inverse, check_number(rate, "rate"))


def inverse_sqrt(rate: Array = 1.0) -> Schedule:
    """η(k) = rate / √k.

    Args:
        rate: η(1), a positive number.

    >>> float(tk.schedules.inverse_sqrt(2)(4.0))
    1.0
    """
    return Partial(_inverse_sqrt, check_number(rate, "rate"))
