"""Input checks. A traced value cannot raise, so only its shape is checked."""

import math
import numbers
from collections.abc import Callable
from typing import Any, NoReturn

import jax
import jax.numpy as jnp
import numpy as np

from toolkit.runtime import Array, float_type, is_traced

MAX_CELLS = 250_000_000
"""The most entries that a dense data matrix may have: 2 GB in float64."""

MAX_COLUMNS = 2**25
"""The most columns of a sparse matrix. One number for each, such as a weight, then takes 270 MB."""

LARGEST = 1e150
"""The longest that a row may be. Past this, inner products overflow."""

Classes = tuple[Any, ...]


def check_size(rows: int, columns: int, what: str = "X") -> None:
    if rows * columns > MAX_CELLS:
        raise ValueError(
            f"{what} has {rows:,} × {columns:,} entries in dense form, past the limit of {MAX_CELLS:,}. "
            "Use fewer rows or columns."
        )


def _numbers(values: Any, name: str) -> np.ndarray:
    """`values` in float64, or an error that names the first row in the way."""
    try:
        array = np.ma.filled(values.astype(float), np.nan) if np.ma.isMA(values) else np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(array.dtype)
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        rows = np.atleast_1d(np.asarray(values, dtype=object)) if not isinstance(values, list) else values
        for index, row in enumerate(rows):
            cells = np.asarray(row, dtype=object).ravel()
            if len(cells) != (first := np.asarray(rows[0], dtype=object).size):
                raise ValueError(
                    f"{name} is ragged: row {index} has {len(cells)} entries and row 0 has {first}."
                ) from None
            for cell in cells:
                if not isinstance(cell, numbers.Real):
                    raise ValueError(f"{name} has {cell!r} in row {index}, not a real number.") from None
        raise ValueError(f"{name} must hold real numbers: {error}") from None


def require(condition: Array, message: Callable[[], str]) -> None:
    """Raise if a condition on the inputs is known to fail."""
    if not is_traced(condition) and not condition:
        raise ValueError(message())


def check_concrete(value: Any, message: str) -> None:
    if is_traced(value):
        raise ValueError(message)


def _refuse_entry(name: str, value: float, row: int, column: int) -> NoReturn:
    if np.isfinite(value):
        raise ValueError(
            f"{name} has {value:g} in row {row}, column {column}, too large to square. Rescale it."
        )
    cause = "NaN" if np.isnan(value) else "infinity"
    raise ValueError(f"{name} has {cause} in row {row}, column {column}. Fill it in or drop the row.")


def check_matrix(X: Any, name: str = "X") -> Array:
    """X as finite floats with one row per pattern. A flat X is one feature."""
    if len(getattr(X, "shape", ())) == 2:
        check_size(X.shape[0], X.shape[1], name)
    traced = is_traced(X)
    if traced:
        X = jnp.asarray(X, float_type(X))
    else:
        X = _numbers(X.toarray() if hasattr(X, "toarray") else X, name)
    if X.size == 0:
        raise ValueError(f"{name} is empty: its shape is {X.shape}.")
    if X.ndim not in (1, 2):
        raise ValueError(
            f"{name} must have one row per pattern and one column per feature, not shape {X.shape}."
        )
    X = X.reshape(len(X), -1)
    if traced or np.einsum("ij,ij->", X, X) <= LARGEST**2:
        return X
    if not (fine := np.einsum("ij,ij->i", X, X) <= LARGEST**2).all():
        row = int(fine.argmin())
        column = int(np.abs(X[row]).argmax())
        _refuse_entry(name, X[row, column], row, column)
    return X


def is_sparse(X: Any) -> bool:
    """Whether X is one of SciPy's sparse matrices, which takes no import."""
    return hasattr(X, "tocsr")


def check_sparse(X: Any) -> Any:
    """A sparse X as finite floats in CSR form, with no entry twice."""
    if X.ndim != 2 or 0 in X.shape or X.dtype.kind not in "biuf":
        return check_matrix(X)
    if X.shape[1] > MAX_COLUMNS:
        raise ValueError(
            f"X has {X.shape[1]:,} columns, past the limit of {MAX_COLUMNS:,}. Hash them to fewer."
        )
    X = X.tocsr().astype(np.float64)
    X.sum_duplicates()
    if not (fine := abs(X.data) <= LARGEST / X.shape[1]).all():
        entry = fine.argmin()
        _refuse_entry("X", X.data[entry], np.searchsorted(X.indptr, entry, "right") - 1, X.indices[entry])
    return X


def column_names(X: Any) -> tuple[str, ...] | None:
    """The names of a data frame's columns, if they are text and all differ."""
    names = tuple(getattr(X, "columns", ()))
    usable = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    return names if names and usable else None


def match_columns(X: Any, names: tuple[str, ...] | None) -> Any:
    """The columns of a data frame that have these names, in this order. Other data go by position."""
    given = list(getattr(X, "columns", ()))
    if names is None or not any(isinstance(name, str) for name in given):
        return X
    if missing := set(names).difference(given):
        name = min(missing, key=names.index)
        raise ValueError(f"X has no column {name!r}, which the classifier was trained on.")
    return X[list(names)]


def check_queries(X: Any, features: int, sparse: bool = False) -> tuple[Array, bool]:
    """Rows to classify, and whether they came as one flat point. With `sparse`, sparse ones stay so."""
    points = check_sparse(X) if sparse and is_sparse(X) else check_matrix(X)
    single = features > 1 and points.shape == (features, 1) and np.ndim(X) == 1
    if not single and points.shape[1] != features:
        raise ValueError(f"X has {points.shape[1]} feature(s), but the classifier was trained on {features}.")
    return (points.T if single else points), single


def check_length(labels: Array, rows: int) -> Array:
    if labels.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"X has {rows} rows but labels has shape {labels.shape}. Give one label per row.")
    return labels.reshape(rows)


def check_classes(labels: Any, rows: int) -> tuple[np.ndarray, Classes]:
    """The labels as an array, and their distinct values in order."""
    array = np.asarray(labels)
    if array.dtype.kind in "US" and not isinstance(labels, np.ndarray):
        array = np.asarray(labels, dtype=object)  # NumPy would turn a NaN among words into "nan"
    array = check_length(array, rows)
    if array.dtype == object:
        unusable = np.array(
            [not isinstance(v, str | bytes | numbers.Real | np.bool_) or v != v for v in array]
        )
    else:
        unusable = ~np.isfinite(array) if array.dtype.kind == "f" else np.zeros(rows, bool)
    if unusable.any():
        row = int(unusable.argmax())
        raise ValueError(f"labels has {array[row]} in row {row}. A label cannot be missing, NaN or infinity.")
    try:
        classes = tuple(np.unique(array).tolist())
    except TypeError:
        raise ValueError("labels mixes text and numbers. Use one kind.") from None
    if len(classes) == 1:
        raise ValueError(f"labels has only one class, {classes[0]!r}. Give patterns of two classes.")
    return array, classes


def _traced_signs(labels: Array, positive: Any) -> tuple[Array, Classes]:
    """A traced value cannot raise, so labels other than ±1, 0/1 or booleans give NaN, which shows."""
    if positive not in (None, 1, 0, -1):
        raise ValueError(f"Traced labels are ±1, 0/1 or booleans, so positive cannot be {positive!r}.")
    values = labels * 1.0
    low = jnp.where((values == 0).any(), 0, -1) if positive in (None, 1) else int(positive)
    signs = jnp.where(values == 1, 1.0, jnp.where(values == low, -1.0, jnp.nan))
    classes = (False, True) if labels.dtype == bool else tuple(jnp.asarray([low, 1]).astype(labels.dtype))
    return (signs, classes) if positive in (None, 1) else (-signs, classes[::-1])


def check_labels(labels: Any, rows: int, positive: Any = None) -> tuple[Array, Classes]:
    """Each row's sign, and the classes as (negative, positive)."""
    if is_traced(labels):
        return _traced_signs(check_length(jnp.asarray(labels), rows), positive)
    array, classes = check_classes(labels, rows)
    if len(classes) > 2:
        shown = ", ".join(map(repr, classes[:5])) + ", …" * (len(classes) > 5)
        raise ValueError(
            f"labels has {len(classes)} classes ({shown}), and two are needed. "
            "Pick two, or use tk.linear_machine or the SVM's multiclass."
        )
    if positive is not None and positive not in classes:
        raise ValueError(
            f"positive={positive!r} is not one of the labels, {classes[0]!r} and {classes[1]!r}."
        )
    if positive is not None and positive == classes[0]:
        classes = classes[::-1]
    return np.where(array == classes[1], 1.0, -1.0), classes


def check_data(X: Any, labels: Any, positive: Any = None) -> tuple[Array, Array, Classes]:
    """X, the signs and the classes. Labels of ±1 name both classes, so one class or one pattern will do."""
    given, X = X, check_matrix(X)
    if is_traced(labels) or not _is_one_sign(labels):
        return X, *check_labels(labels, len(X), positive)
    signs = np.ravel(labels)
    X = X.T if len(signs) == 1 and np.ndim(given) == 1 else X
    both, classes = check_labels(np.r_[check_length(signs, len(X)), -1, 1], len(X) + 2, positive)
    return X, both[:-2], classes


def _is_one_sign(labels: Any) -> bool:
    array = np.asarray(labels)
    first = array.flat[0] if array.size and array.dtype.kind in "if" else 0
    return abs(first) == 1 and bool((array == first).all())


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
    number = float(_numbers(value, name))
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
    array: Array = jnp.asarray(values) if traced else _numbers(values, name)
    if array.shape != (length,) and not (scalar and array.shape == ()):
        raise ValueError(f"{name} must have {length} entries ({meaning}), not shape {array.shape}.")
    if not traced and not (finite := np.isfinite(array)).all():
        place = f" at index {finite.argmin()}" if array.ndim else ""
        raise ValueError(f"{name} must be finite, but has {array.ravel()[finite.argmin()]}{place}.")
    return (jnp if traced else np).broadcast_to(array, (length,))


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
