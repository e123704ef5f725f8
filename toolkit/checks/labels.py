"""Checks of the labels, which give the classes and each row's sign."""

import numbers
from typing import Any

import jax.numpy as jnp
import numpy as np

from toolkit.checks.matrices import check_matrix
from toolkit.runtime import Array, is_traced

Classes = tuple[Any, ...]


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
