"""Checks of X: dense, sparse or a data frame."""

import numbers
from typing import Any, NoReturn

import jax.numpy as jnp
import numpy as np

from toolkit.runtime import Array, float_type, is_traced

MAX_CELLS = 250_000_000
"""The most entries that a dense data matrix may have: 2 GB in float64."""

MAX_COLUMNS = 2**25
"""The most columns of a sparse matrix. One number for each, such as a weight, then takes 270 MB."""

LARGEST = 1e150
"""The longest that a row may be. Past this, inner products overflow."""


def check_size(rows: int, columns: int, what: str = "X") -> None:
    if rows * columns > MAX_CELLS:
        raise ValueError(
            f"{what} has {rows:,} × {columns:,} entries in dense form, past the limit of {MAX_CELLS:,}. "
            "Use fewer rows or columns."
        )


def as_floats(values: Any, name: str) -> np.ndarray:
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
        X = as_floats(X.toarray() if hasattr(X, "toarray") else X, name)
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
