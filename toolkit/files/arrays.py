"""MATLAB and LIBSVM files, which keep the features and the labels apart themselves."""

import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from toolkit.checks import check_size
from toolkit.files.cells import to_labels
from toolkit.files.data import Data, Request, bad_cell, counted, find_columns, finish, listing

MAX_FEATURES = 1_000_000


def _check_shape(rows: int, columns: int) -> None:
    check_size(rows, columns, "The file")
    if columns > MAX_FEATURES:
        raise ValueError(f"The file has {columns:,} features, past the limit of {MAX_FEATURES:,}.")


def _data(
    X: np.ndarray, y: np.ndarray, names: list[str], rows: np.ndarray, request: Request, notes: list[str]
) -> Data:
    if request.label not in (None, "y"):
        raise ValueError("This format marks its own labels, so --label does not apply.")
    dropped, columns = find_columns(request.drop, names), names
    if request.like is not None:
        names = [name for name in request.like.columns if name != request.like.label]
        if len(names) != X.shape[1]:
            raise ValueError(f"The file has {X.shape[1]} features, but the training file has {len(names)}.")
        used = set(request.like.features)
        dropped = {i for i, name in enumerate(names) if name not in used}
    elif dropped:
        notes = [*notes, f"left out {listing(names[i] for i in sorted(dropped))}: as asked"]
    features = [name for i, name in enumerate(names) if i not in dropped]
    X = np.delete(X, list(dropped), axis=1) if dropped else X
    labels, unlabelled = to_labels(y.tolist()) if y.dtype.kind == "U" else (y, ~np.isfinite(y))

    def explain(row: int) -> str:
        if unlabelled[row]:
            return f"Row {rows[row]} has no label."
        column = np.isfinite(X[row]).argmin()
        return bad_cell(rows[row], features[column], str(X[row, column]))

    data = Data(X, labels, features, "y", rows, notes, [*columns, "y"])
    return finish(data, unlabelled | ~np.isfinite(X).all(1), explain, request.skip_incomplete)


def _matlab(reader: Callable[..., Any], path: Path, **options: Any) -> Any:
    with path.open("rb") as file:
        try:
            return reader(file, **options)
        except Exception as error:  # a damaged file fails in many ways
            raise ValueError(f"The file is not a readable .mat file ({error}). Save it with -v7.") from None


def from_matlab(path: Path, request: Request) -> Data:
    from scipy.io import loadmat, whosmat

    shapes = {name: shape for name, shape, _ in _matlab(whosmat, path)}
    wanted = [next((name for name in pair if name in shapes), "") for pair in ("Xx", "yY")]
    if not all(wanted):
        raise ValueError(f"The file must hold variables X and y, but has {listing(shapes) or 'none'}.")
    for name in wanted:
        check_size(shapes[name][0], int(np.prod(shapes[name][1:])), name)
    variables = _matlab(loadmat, path, variable_names=wanted, spmatrix=False)
    X, y = (v.toarray() if hasattr(v, "toarray") else v for v in map(variables.get, wanted))
    if X.ndim != 2 or X.dtype.kind not in "biuf":
        raise ValueError(f"X must be a matrix of real numbers, not {X.dtype} of shape {X.shape}.")
    if y.size != max(y.shape) or y.dtype.kind not in "biufUO":
        raise ValueError(f"y must be a vector of numbers or text, not {y.dtype} of shape {y.shape}.")
    y = y.ravel()
    if y.dtype == object:  # a cell array
        y = np.array(["".join(map(str, np.ravel(cell))) for cell in y])
    if len(y) not in X.shape:
        raise ValueError(f"X is {len(X)} × {X.shape[1]}, but y has {counted(len(y), 'label')}.")
    notes = ["read each column of X as a pattern"] * (len(X) != len(y))
    X = np.ascontiguousarray(X.T if notes else X, float)
    _check_shape(*X.shape)
    names = [f"x{i + 1}" for i in range(X.shape[1])]
    return _data(
        X, y if y.dtype.kind == "U" else y.astype(float), names, np.arange(len(X)) + 1, request, notes
    )


def is_libsvm(text: str) -> bool:
    """Whether the first line with more than a label has the form `label index:value …`."""
    first = re.search(r"^[ \t]*[^\s#]+[ \t]+[^\s#].*", text[:100_000], re.MULTILINE)
    return bool(first and re.match(r"\s*[^\s;]+(\s+qid:\d+)?\s+\d+:[^\s:,;]*(\s+\d+:|\s*$|\s*#)", first[0]))


def _svmlight(lines: list[str], rows: list[int]) -> tuple[Any, np.ndarray]:
    from sklearn.datasets import load_svmlight_file

    try:
        return load_svmlight_file(io.BytesIO("\n".join(lines).encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        if len(lines) > 1:  # the reader does not say where, so halve the lines until one is left
            half = len(lines) // 2
            _svmlight(lines[:half], rows[:half])
            _svmlight(lines[half:], rows[half:])
        cause = (
            f"An index is past the limit of {MAX_FEATURES:,}" if isinstance(error, OverflowError) else error
        )
        raise ValueError(f"Row {rows[0]} is not in LIBSVM's form, `label index:value …`: {cause}") from None


def from_libsvm(text: str, request: Request) -> Data:
    numbered = {n: line for n, line in enumerate(text.split("\n"), 1) if line.partition("#")[0].strip()}
    sparse, y = _svmlight(list(numbered.values()), list(numbered))
    first, end, notes = int(sparse.indices.min(initial=1) > 0), sparse.shape[1], []
    if (like := request.like) is not None:  # a sparse file need not reach the last feature, or stop at it
        first = int(like.columns[0] != "x0")
        end = first + len(like.columns) - 1
        if len(unseen := np.unique(sparse.indices[(sparse.indices < first) | (sparse.indices >= end)])):
            notes = [f"left out features that the training file lacks: {listing(unseen)}"]
    _check_shape(len(y), end - first)
    sparse.resize(len(y), end)
    names = [f"x{i}" for i in range(first, end)]
    return _data(sparse[:, first:].toarray(), y, names, np.array(list(numbered)), request, notes)
