"""MATLAB, NumPy and LIBSVM files, which keep the features and the labels apart themselves."""

import io
import math
import re
from typing import IO, Any

import numpy as np

from toolkit.checks import MAX_CELLS
from toolkit.files.cells import to_labels
from toolkit.files.data import Data, ReadError, Request, check_limit, find_columns, finish
from toolkit.tables import listing

MAX_FEATURES = 1_000_000
"""Each feature is given a name."""

_NO_FEATURES = re.compile(r"(?i)[-+.\de]*")
_FEATURES = re.compile(r"(?i)[-+.\de]+([ \t]+(qid|\d+):[^\s:,;|]*)+")


def is_libsvm(text: str) -> bool:
    """Whether the first line with more than a comment or a label has the form `label index:value …`."""
    lines = (line[0].partition("#")[0].strip() for line in re.finditer(".+", text))
    first = next((line for line in lines if not _NO_FEATURES.fullmatch(line)), "")
    return _FEATURES.fullmatch(first) is not None


def _dense(array: Any) -> np.ndarray:
    if hasattr(array, "check_format"):  # an index out of range would write outside the dense array
        array.check_format()
    return array.toarray() if hasattr(array, "toarray") else array


def _data(X: Any, y: np.ndarray, first: int, rows: np.ndarray, request: Request, notes: list[str]) -> Data:
    """The features of X that were asked for, where the first is called x and the number `first`."""
    check_limit(X.shape[1], MAX_FEATURES, "features")
    check_limit(math.prod(X.shape), MAX_CELLS, "entries in dense form")
    names = [f"x{first + i}" for i in range(X.shape[1])]
    if (like := request.like) is not None:
        places = {name: i for i, name in enumerate(name for name in like.columns if name != like.label)}
        if len(places) != len(names):
            raise ReadError(f"The file has {len(names)} features, but the training file has {len(places)}.")
        names, used = list(places), [places[name] for name in like.features]
    else:
        listed = range(len(names)) if request.features is None else find_columns(request.features, names)
        if dropped := set(find_columns(request.drop, names)):
            notes = [*notes, f"left out {listing(names[i] for i in sorted(dropped))}: as asked"]
        used = [i for i in listed if i not in dropped]
    X = _dense(X if used == list(range(len(names))) else X[:, used])
    labels, unlabelled = to_labels(y.tolist()) if y.dtype.kind == "U" else (y.astype(float), ~np.isfinite(y))
    features = [names[i] for i in used]
    data = Data(np.ascontiguousarray(X, float), labels, features, "y", rows, notes, [*names, "y"])
    return finish(data, dict(zip(features, X.T), y=y), unlabelled, {}, request.skip_incomplete)


def _pick(shapes: dict[str, tuple[int, ...]], request: Request) -> tuple[str, str]:
    """The variables called X and y, or else the one matrix and vector that match."""
    vectors = [name for name, shape in shapes.items() if math.prod(shape) == max(shape, default=0) > 1]
    matrices = [name for name, shape in shapes.items() if len(shape) == 2 and min(shape) > 1]
    matrices = [name for name in "Xx" if name in shapes][:1] or matrices
    vectors = [name for name in "yY" if name in shapes][:1] or vectors
    if request.label is not None:
        vectors = [name for name in shapes if name.casefold() == str(request.label).casefold()]
    pairs = [(X, y) for X in matrices for y in vectors]
    if len(pairs) > 1:
        pairs = [(X, y) for X, y in pairs if math.prod(shapes[y]) in shapes[X]]
    if len(pairs) != 1:
        problem = f"There is not just one matrix and matching vector. The variables are: {listing(shapes)}."
        raise ReadError(problem, "Save them as X and y, or name the vector with label=.")
    check_limit(max(math.prod(shapes[name]) for name in pairs[0]), MAX_CELLS, "entries in dense form")
    return pairs[0]


def _from_pair(X: Any, y: np.ndarray, names: tuple[str, str], request: Request) -> Data:
    if X.ndim != 2 or X.dtype.kind not in "biuf":
        raise ReadError(f"{names[0]} must be a matrix of real numbers, not {X.dtype} of shape {X.shape}.")
    if y.size not in y.shape or y.dtype.kind not in "biufSUO":
        raise ReadError(f"{names[1]} must be a vector of numbers or text (in MATLAB, char or cellstr).")
    if y.dtype.kind in "SO":  # bytes, or a cell array
        y = np.array(["".join(np.ravel(cell).astype(str)) for cell in y.flat])
    if y.size not in X.shape:
        raise ReadError(f"{names[0]} is {X.shape[0]} × {X.shape[1]}, but {names[1]} has {y.size} labels.")
    notes = [] if names == ("X", "y") else [f"read {names[0]} and {names[1]}"]
    if X.shape[0] != y.size:
        X, notes = X.T, [*notes, f"read each column of {names[0]} as a pattern"]
    return _data(X, y.ravel(), 1, np.arange(y.size) + 1, request, notes)


def from_matlab(file: IO[bytes], request: Request) -> Data:
    from scipy.io import matlab

    shapes: dict[str, tuple[int, ...]] = {}
    for name, part in matlab.varmats_from_mat(file) if matlab.matfile_version(file)[0] == 1 else [("", file)]:
        try:
            shapes |= {key: shape for key, shape, _ in matlab.whosmat(part) if not key.startswith("__")}
        except TypeError:  # an object, such as a string or a table, has no shape to give
            shapes[name] = ()
    names = _pick(shapes, request)
    X, y = map(matlab.loadmat(file, variable_names=names, spmatrix=False).get, names)
    return _from_pair(_dense(X), _dense(y), names, request)


def from_numpy(file: IO[bytes], request: Request) -> Data:
    archive, shapes = np.load(file, allow_pickle=False), {}  # a pickle would run code
    for name in archive:
        np.lib.format.read_magic(member := archive.zip.open(f"{name}.npy"))
        shapes[name] = np.lib.format.read_array_header_1_0(member)[0]
    names = _pick(shapes, request)
    X, y = map(archive.get, names)
    return _from_pair(X[:, None] if X.ndim == 1 else X, y, names, request)


def from_libsvm(text: str, request: Request) -> Data:
    from sklearn.datasets import load_svmlight_file

    if request.label not in (None, "y"):
        raise ReadError("This format marks its own labels.", "Leave out label=.")
    try:
        X, y = load_svmlight_file(file := io.BytesIO(text.encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        row = file.getvalue().count(b"\n", 0, file.tell() - 1) + 1  # the reader stops after the bad line
        cause = "An index is past the limit." if isinstance(error, OverflowError) else error
        raise ReadError(f"Row {row} is not in LIBSVM's form, `label index:value …`: {cause}") from None
    first, notes = int(X.indices.min(initial=1) > 0), []
    if (like := request.like) is not None:  # a sparse file need not reach the last feature, or stop at it
        first = int(like.columns[0] != "x0")
        end = first + len(like.columns) - 1
        if len(unseen := np.unique(X.indices[(X.indices < first) | (X.indices >= end)])):
            notes = [f"left out features that the training file lacks: {listing(unseen)}"]
        X.resize(len(y), end)
    rows = [number for number, line in enumerate(text.split("\n"), 1) if line.partition("#")[0].strip()]
    return _data(X[:, first:], y, first, np.array(rows), request, notes)
