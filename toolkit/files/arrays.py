"""MATLAB, NumPy and LIBSVM files, which keep the features and the labels apart themselves."""

import io
import math
import re
from collections.abc import Callable
from typing import IO, Any

import numpy as np

from toolkit.files.arrow import Cells
from toolkit.files.data import Column, Grid, ReadError, Schema, check_limit
from toolkit.tables import listing


def is_libsvm(text: str) -> bool:
    """Whether the first line with more than a comment or a label has the form `label index:value …`."""
    lines = (line[0].partition("#")[0].strip() for line in re.finditer(".+", text))
    first = next((line for line in lines if not re.fullmatch(r"(?i)[-+.\de]*", line)), "")
    return re.fullmatch(r"(?i)[-+.\de]+([ \t]+(qid|\d+):[^\s:,;|]*)+", first) is not None


def _dense(array: Any) -> np.ndarray:
    if hasattr(array, "check_format"):  # an index out of range would write outside the dense array
        array.check_format()
    return array.toarray() if hasattr(array, "toarray") else array


def _matrix(load: Callable, name: str) -> np.ndarray:
    X = _dense(load(name))
    X = X[:, None] if X.ndim == 1 else X
    if X.ndim != 2 or X.dtype.kind not in "biuf":
        raise ReadError(f"{name} must be a matrix of real numbers, not {X.dtype} of shape {X.shape}.")
    return X


def _grid(X: Any, y: np.ndarray, first: int, rows: list[int], notes: list[str]) -> Grid:
    """X's columns, where the first is called x and the number `first`, and then y."""
    check_limit(X.shape[1], "features")
    check_limit(math.prod(X.shape), "entries in dense form")
    X, headings = _dense(X), [f"x{first + i}" for i in range(X.shape[1])]
    labels = Cells.of(y) if y.dtype.kind == "U" else y
    return Grid([*headings, "y"], [*X.T, labels], np.array(rows), notes, matrix=X)


def _pick(shapes: dict[str, tuple[int, ...]], load: Callable, label: Column | None) -> Grid:
    """The variables called X and y, or else the one matrix and vector that match. No other is loaded."""
    vectors = [name for name, shape in shapes.items() if math.prod(shape) == max(shape, default=0) > 1]
    matrices = [name for name, shape in shapes.items() if len(shape) == 2 and min(shape) > 1]
    matrices = [name for name in "Xx" if name in shapes][:1] or matrices
    vectors = [name for name in "yY" if name in shapes][:1] or vectors
    if (
        label is False and len(matrices) == 1 and set(vectors) <= set(matrices)
    ):  # rows to predict need no labels
        check_limit(math.prod(shapes[matrices[0]]), "entries in dense form")
        X = _matrix(load, matrices[0])
        return _grid(X, np.full(len(X), np.nan), 1, list(range(1, len(X) + 1)), [])
    if label not in (None, False):
        vectors = [name for name in shapes if name.casefold() == str(label).casefold()]
    pairs = [(X, y) for X in matrices for y in vectors]
    pairs = [(X, y) for X, y in pairs if math.prod(shapes[y]) in shapes[X]] or pairs
    if len(pairs) != 1:
        problem = f"There is not just one matrix and matching vector. The variables are: {listing(shapes)}."
        raise ReadError(problem, "Save them as X and y, or name the vector with label=.")
    check_limit(max(math.prod(shapes[name]) for name in pairs[0]), "entries in dense form")
    names = pairs[0]
    X, y = _matrix(load, names[0]), _dense(load(names[1]))
    if y.size not in y.shape or y.dtype.kind not in "biufSUO":
        raise ReadError(f"{names[1]} must be a vector of numbers or text (in MATLAB, char or cellstr).")
    if y.dtype.kind in "SO":  # bytes, or a cell array
        y = np.array(["".join(np.ravel(cell).astype(str)) for cell in y.flat])
    if y.size not in X.shape:
        raise ReadError(f"{names[0]} is {X.shape[0]} × {X.shape[1]}, but {names[1]} has {y.size} labels.")
    notes = [] if names == ("X", "y") else [f"read {names[0]} and {names[1]}"]
    if X.shape[0] != y.size:
        X, notes = X.T, [*notes, f"read each column of {names[0]} as a pattern"]
    return _grid(X, y.ravel(), 1, list(range(1, y.size + 1)), notes)


def from_matlab(file: IO[bytes], label: Column | None) -> Grid:
    from scipy.io import matlab

    shapes: dict[str, tuple[int, ...]] = {}
    for name, part in matlab.varmats_from_mat(file) if matlab.matfile_version(file)[0] == 1 else [("", file)]:
        try:
            shapes |= {key: shape for key, shape, _ in matlab.whosmat(part) if not key.startswith("__")}
        except TypeError:  # an object, such as a string or a table, has no shape to give
            shapes[name] = ()
    return _pick(shapes, lambda key: matlab.loadmat(file, variable_names=key, spmatrix=False)[key], label)


def from_numpy(file: IO[bytes], label: Column | None) -> Grid:
    archive, shapes = np.load(file, allow_pickle=False), {}  # a pickle would run code
    for name in archive:
        np.lib.format.read_magic(member := archive.zip.open(f"{name}.npy"))
        shapes[name] = np.lib.format.read_array_header_1_0(member)[0]
    return _pick(shapes, archive.get, label)


def from_libsvm(text: str, label: Column | None, like: Schema | None, start: int = 1) -> Grid:
    """`start` is the place in the file of the text's first line."""
    from sklearn.datasets import load_svmlight_file

    if label not in (None, False, "y"):
        raise ReadError("This format marks its own labels.", "Leave out label=.")
    try:
        X, y = load_svmlight_file(file := io.BytesIO(text.encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        row = file.getvalue().count(b"\n", 0, file.tell() - 1) + start  # the reader stops after the bad line
        cause = "An index is past the limit." if isinstance(error, OverflowError) else error
        raise ReadError(f"Row {row} is not in LIBSVM's form, `label index:value …`: {cause}") from None
    first, notes = int(X.indices.min(initial=1) > 0), []
    if like is not None:  # a sparse file need not reach the last feature, or stop at it
        first = int(like.columns[0] != "x0")
        end = first + len(like.columns) - bool(like.label)
        if len(unseen := np.unique(X.indices[(X.indices < first) | (X.indices >= end)])):
            notes = [f"left out features that the training file lacks: {listing(unseen)}"]
        X.resize(len(y), end)
    rows = [number for number, line in enumerate(text.split("\n"), start) if line.partition("#")[0].strip()]
    return _grid(X[:, first:], y, first, rows, notes)
