"""Checks of the other arguments."""

import math
import numbers
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from toolkit.checks.matrices import LARGEST, as_floats, check_matrix
from toolkit.runtime import Array, is_traced


def require(condition: Array, message: Callable[[], str]) -> None:
    """Raise if a condition on the inputs is known to fail."""
    if not is_traced(condition) and not condition:
        raise ValueError(message())


def check_concrete(value: Any, message: str) -> None:
    if is_traced(value):
        raise ValueError(message)


def check_single(batched: Any) -> None:
    if batched:
        raise ValueError("A batch holds one classifier per member. Use jax.vmap over it, or pick one.")


def check_penalty(penalty: Any) -> Array | None:
    """None for a penalty that is known to be 0, so that it costs nothing."""
    penalty = check_number(penalty, "penalty", zero=True)
    return penalty if is_traced(penalty) or penalty else None


def check_batch(batch: Any) -> bool | str:
    if isinstance(batch, str) and batch == "mean":
        return batch
    return batch is not None and check_flag(batch, "batch", ' It may also be "mean".')


def check_number(value: Any, name: str, *, zero: bool = False, infinite: bool = False) -> Array:
    """A positive number as a float, so that 1 and 1.0 share their compiled code."""
    if type(value) in (int, float) and 0 < value < LARGEST:
        return float(value)
    kind = "zero or positive" if zero else "positive"
    if isinstance(value, jax.core.Tracer) and value.shape == ():
        return value
    if is_traced(value) or np.ndim(value) or np.asarray(value).dtype.kind not in "iufO":
        raise ValueError(f"{name} must be one {kind} number, not {value!r}.")
    number = float(as_floats(value, name))
    if not (number > 0 or (zero and number == 0)) or (math.isinf(number) and not infinite):
        raise ValueError(f"{name} must be {kind}{'' if infinite else ' and finite'}, not {value!r}.")
    return number


def check_count(value: Any, name: str, least: int = 1) -> int:
    """A whole number, cut to what 32 bits hold: no budget that large is ever spent."""
    if getattr(value, "shape", None) == () and not is_traced(value):
        value = value.item()
    if not (isinstance(value, numbers.Real) and not value < least and value % 1 == 0):
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return min(int(value), 2**31 - 1)  # type: ignore[call-overload]


def check_vector(values: Any, name: str, length: int, meaning: str, *, scalar: bool = False) -> Array:
    """`length` finite numbers. With `scalar`, one number stands for them all."""
    if scalar and type(values) in (int, float) and abs(values) < LARGEST:
        return np.full(length, float(values))
    traced = is_traced(values)
    array: Array = jnp.asarray(values) if traced else as_floats(values, name)
    if array.shape != (length,) and not (scalar and array.shape == ()):
        raise ValueError(f"{name} must have {length} entries ({meaning}), not shape {array.shape}.")
    if not traced and not (finite := np.isfinite(array)).all():
        place = f" at index {finite.argmin()}" if array.ndim else ""
        raise ValueError(f"{name} must be finite, but has {array.ravel()[finite.argmin()]}{place}.")
    return (jnp if traced else np).broadcast_to(array, (length,))


def check_sample_weight(sample_weight: Any, rows: int) -> Array:
    if sample_weight is None:
        return np.ones(rows)
    weights = check_vector(sample_weight, "sample_weight", rows, "one per row", scalar=True)
    require(
        weights.min() >= 0,
        lambda: (
            f"sample_weight cannot be negative, but is {weights.min():g} in row {weights.argmin()}. "
            "A weight of 0 leaves a row out."
        ),
    )
    return weights


def check_real(value: Any, name: str) -> Array:
    """One finite number, of either sign."""
    return check_vector(value, name, 1, "one number", scalar=True)[0]


def check_flag(value: Any, name: str, hint: str = "") -> bool:
    if not isinstance(value, numbers.Integral | np.bool_) or value not in (0, 1):
        raise ValueError(f"{name} must be True or False, not {value!r}.{hint}")
    return bool(value)


def check_seed(seed: Any) -> Array:
    if is_traced(seed):
        return seed
    check_count(seed, "seed", least=0)
    return np.uint32(int(seed) % 2**32)


def check_order(order: Any, rows: int) -> Array:
    order = check_vector(order, "order", rows, "each row once")
    if not is_traced(order) and len(missing := np.setdiff1d(np.arange(rows), order)):
        raise ValueError(f"order must name each row from 0 to {rows - 1} once, but leaves out {missing[0]}.")
    return order.astype(int)


def check_weights(weights: Any, width: int, name: str = "weights") -> tuple[Array, tuple[int, ...]]:
    """Weight vectors as the rows of a matrix, and the shape that they came in."""
    try:
        array = (jnp if is_traced(weights) else np).asarray(weights)
    except ValueError:
        raise ValueError(f"{name} is ragged. Every row must have {width} entries, offset first.") from None
    if array.shape[-1:] != (width,):
        raise ValueError(f"{name} must have {width} entries per row, offset first, not shape {array.shape}.")
    return check_matrix(array.reshape(-1, width), name), array.shape[:-1]


def check_directions(directions: Any, width: int) -> Array:
    directions, shape = check_weights(directions, width, "directions")
    if shape != (2,) or (not is_traced(directions) and np.linalg.matrix_rank(directions) < 2):
        raise ValueError("directions must be two vectors that are not parallel.")
    return directions
