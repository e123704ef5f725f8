"""The options that the procedures share: what each means, its check, and its default."""

from typing import Any, TypedDict

import jax
import jax.numpy as jnp
import numpy as np

from toolkit import schedules
from toolkit.checks import check_count, check_number, check_order, check_seed, check_vector, require
from toolkit.descent.loop import Derived
from toolkit.descent.rules import Rule
from toolkit.runtime import Array, Boundary, as_argument, boundary

DEFAULT_EPOCHS = 1000
DEFAULT_TOL, TOL_ROUNDINGS = 1e-8, 30
"""The default `tol` is the greater of this and so many roundings, which float32 can still reach."""


class Options(TypedDict, total=False):
    """What every procedure takes besides its rate and b."""

    start: Any
    """The first (offset, weights). Zero by default."""
    max_epochs: int
    """The most passes, or steps for a batch."""
    max_corrections: int | None
    """The most corrections. It lifts the default `max_epochs` as far as they need."""
    tol: float | None
    """How small the gradient or the steps must get, relative to their usual size. 1e-8 by default."""
    scale: bool
    """Whether to train on standardised columns. The start and the results are in the user's units."""
    offset: bool
    """False for a plane through the origin."""
    record: bool | None
    """Whether to keep the path. By default an ordinary call does and a traced call does not."""
    positive: Any
    """The label of the positive class. By default, the greater one."""
    order: Any
    """The rows in the order to visit them on every pass, or "random_mistake" to draw each row to correct."""
    seed: int | None
    """Draws that order, or those rows, at random."""


def schedule_of(rate: Any) -> Any:
    if isinstance(rate, Derived):
        return rate
    if not callable(rate):
        return schedules.constant(rate)
    schedule = as_argument(rate, "schedule", ())
    check_number(boundary(None, schedule).run(_rate_at, schedule, 1.0), "The schedule's rate at k = 1")
    return schedule


def _rate_at(schedule: Any, k: Array) -> Array:
    return schedule(k)


def start_of(call: Boundary, start: Any, features: int, offset: bool) -> Array:
    if start is None:
        return np.zeros(features + 1)
    if not offset and np.shape(start) == (features,):
        return call.xp.append(0.0, check_vector(start, "start", features, "the weights"))
    start = check_vector(start, "start", features + 1, "the offset, then the weights")
    if not offset:
        require(start[0] == 0, lambda: f"With offset=False the start's offset must be 0, not {start[0]:g}.")
    return start


def _draws(seed: Array, count: int) -> Array:
    """The first draws do not depend on the count, so padding does not change the order."""
    with jax.threefry_partitionable(True):
        return jax.random.bits(jax.random.key(seed), (count,), jnp.uint32)


def drawing_seed(rule: Rule, options: Options) -> Array | None:
    """The seed if rows are to be drawn from the mistakes, and otherwise None."""
    order, seed = options.get("order"), options.get("seed")
    if not isinstance(order, str):
        return None
    if order != "random_mistake":
        raise ValueError(f'order must list the rows, or be "random_mistake", not {order!r}.')
    if rule.batch or rule.penalty is not None:
        raise ValueError('order="random_mistake" corrects one row at a time, with no batch and no penalty.')
    return check_seed(0 if seed is None else seed)


def budget_of(options: Options) -> tuple[int, int | None]:
    """The most passes and corrections. A pass without a correction is the last."""
    given = options.get("max_corrections")
    corrections = None if given is None else check_count(given, "max_corrections")
    epochs = options.get("max_epochs", max(DEFAULT_EPOCHS, corrections or 0))
    return check_count(epochs, "max_epochs"), corrections


def order_of(call: Boundary, order: Any, seed: Any, rows: int, height: int) -> Array | None:
    if order is not None and seed is not None:
        raise ValueError("Give order or seed, not both.")
    if seed is not None:
        return call.run(_draws, check_seed(seed), count=height)[:rows].argsort(stable=True)
    return None if order is None else check_order(order, rows)


def tolerance(call: Boundary, tol: Any) -> Array:
    if tol is None:
        return max(DEFAULT_TOL, TOL_ROUNDINGS * float(np.finfo(call.dtype).eps))
    return check_number(tol, "tol", zero=True)
