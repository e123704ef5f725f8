"""From cells, as people and spreadsheets write them, to numbers and labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

import numpy as np

from toolkit.files.data import Data, Grid, ReadError
from toolkit.tables import counted, listing

FEW_CLASSES = 20
"""So many different labels are believed in a file of any length."""

COUNTER_ROWS = 10
"""In fewer rows than this, 1, 2, 3, … is as likely a worked example's feature as a row counter."""

BLOCK = 1024
"""A row's cells lie together in memory, so columns are read quickest this many rows at a time."""

is_missing = re.compile(r"(?i:|\?|n/?a|nan|null|<na>|#n/a)|#[A-Z/0]+[!?]|#GETTING_DATA|Err:\d{3}").fullmatch
"""Whether a cell is a gap, or a spreadsheet's error value."""


def _spelling(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’\xa0\u202f\u2009]\d{{3}})+(?:[{decimal}]\d*)?"
    plain = rf"(?:\d+(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+−]?\d+)?"
    return f"[-+−–]?(?:{plain}|{grouped})(?<!,)"


_OTHER = {".": ",", ",": "."}
_FITS = {mark: re.compile(_spelling(mark, other)).fullmatch for mark, other in _OTHER.items()}
"""Whether a cell is a number with this decimal mark. Both fit 12, and both fit 1,234."""
_TO_PYTHON = {a: str.maketrans(f"−–{a}", "--.", f"{b} '’\xa0\u202f\u2009") for a, b in _OTHER.items()}


def is_number(cell: str) -> bool:
    return bool(_FITS["."](cell) or _FITS[","](cell))


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)


def is_text(column: Sequence[str]) -> bool:
    """Whether a column holds more words than numbers, judged on cells from all along it."""
    sample = column[:: len(column) // 200 + 1 | 1]
    return sum(map(is_word, sample)) > sum(map(is_number, sample))


def _decimal_mark(grid: Grid, features: list[int]) -> str:
    """The mark that settles cells such as 1,234, which is the one that the file's other numbers use."""
    cells = list(chain.from_iterable(zip(*(grid.columns[i] for i in features))))
    text = "\n".join(("", *cells, ""))
    doubt = (grid.separator == ";" or "," in text) and re.search(r"\n([-+−–]?[1-9]\d{0,2}[.,]\d{3})\n", text)
    if not doubt:
        return "," if "," in text else "."

    def shown(mark: str, other: str) -> bool:
        possible = re.search(rf"[{mark}]|[{other}]\d{{3}}[{other}]", text)
        # With an exponent a number was written by a program, and says nothing of how the rest were typed.
        return bool(possible) and any("e" not in c and _FITS[mark](c) and not _FITS[other](c) for c in cells)

    if len(used := [mark for mark, other in _OTHER.items() if shown(mark, other)]) == 1:
        return used[0]
    row, column = divmod(cells.index(cell := doubt[1]), len(features))
    place = f"Row {grid.numbers[row]}, column {grid.title(features[column])}"
    problem = f"{place} has {cell}, which could be {cell.replace(',', '.')} or {re.sub('[.,]', '', cell)}."
    raise ReadError(problem, 'Give the decimal mark: decimal="." or decimal=","')


def _number(cell: str, decimal: str) -> float:
    mark = decimal if _FITS[decimal](cell) else _OTHER[decimal]
    return float(cell.translate(_TO_PYTHON[mark])) if _FITS[mark](cell) else np.nan


def _to_numbers(column: Sequence[str], decimal: str) -> np.ndarray:
    """The cells as floats, with NaN for any that is not a number."""
    text = "\0".join(column)
    if "_" not in text and (decimal == "." or "." not in text):  # Python would read 1_2 as 12
        with suppress(ValueError):
            return np.array(column if decimal == "." else text.replace(",", ".").split("\0"), float)
    return np.array([_number(cell, decimal) for cell in column])


def tidy(text: str) -> str:
    """One spelling for text that looks the same."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "").split())


def to_labels(column: Sequence[str], decimal: str = ".") -> tuple[np.ndarray, np.ndarray]:
    """The labels, as numbers unless one is a word, and which of them are missing."""
    if isinstance(column, np.ndarray) and column.dtype.kind != "U":
        return column.astype(float), ~np.isfinite(column)
    distinct = {cell: tidy(cell) for cell in set(column)}
    words = [text for text in distinct.values() if is_word(text)]
    numeric = sum(map(is_number, distinct.values())) > 1
    # A dash among numbers is a gap, but + and - are labels.
    if any(not numeric or any(map(str.isalnum, word)) for word in words):
        missing = {cell for cell, text in distinct.items() if is_missing(text)}
        return np.array([distinct[cell] for cell in column]), np.array([cell in missing for cell in column])
    numbers = _to_numbers(column, decimal)
    return numbers, ~np.isfinite(numbers)


def _unusable(grid: Grid, used: list[int], bad: np.ndarray, skip: bool) -> np.ndarray:
    """The rows to skip, if the user allows that. `bad` marks the cells of the features and then the label."""
    unusable, wordy = bad.any(1), np.flatnonzero(bad[:, :-1].all(0))
    unusable[list(grid.misfits)] = True
    if not unusable.any():
        return unusable
    row, incomplete = int(unusable.argmax()), counted(int(unusable.sum()), "incomplete row")
    column = used[wordy[0] if len(wordy) else bad[row].argmax()]
    cell = str(grid.columns[column][row])[:60]
    fault = f"has {cell!r}, which is not a finite number" if cell else "is empty"
    fault = f"has no label: {cell!r}" if column == used[-1] else fault
    problem = f"Row {grid.numbers[row]}, column {grid.title(column)} {fault}."
    if len(wordy):
        raise ReadError(problem, f"The column has no numbers: leave it out with drop={column + 1}.")
    if unusable.all():
        raise ReadError(f"{grid.misfits.get(row, problem)} No row is complete.")
    if not skip:
        remedy = f"Mend it, or drop {incomplete} with skip_incomplete=True."
        raise ReadError(grid.misfits.get(row, problem), remedy)
    grid.notes.append(f"skipped {incomplete}: {listing(np.compress(unusable, grid.numbers))}")
    return unusable


def to_data(grid: Grid, label: int, features: list[int], mark: str | None, skip: bool, listed: bool) -> Data:
    """`mark` is the decimal mark if it was given, and `listed` says whether the features were."""
    grid.check_formulas([*features, label])
    if not features:
        raise ReadError(f"No column is left for the features, besides the label {grid.names[label]!r}.")
    if grid.matrix is not None:
        whole = features == list(range(label))  # then it need not be copied
        X = np.ascontiguousarray(grid.matrix if whole else grid.matrix[:, features], float)
    else:
        X, mark = np.empty((len(grid.numbers), len(features))), mark or _decimal_mark(grid, features)
        for start in range(0, len(X), BLOCK):
            for index, i in enumerate(features):
                X[start : start + BLOCK, index] = _to_numbers(grid.columns[i][start : start + BLOCK], mark)
        starts = (X[:, 0] - np.arange(len(X)))[np.isfinite(X[:, 0])]  # a counter's are all 0, or all 1
        if not listed and len(features) > 1 and len(starts) >= COUNTER_ROWS and set(starts) in ({0}, {1}):
            remedy = f"Leave it out with drop={features[0] + 1}, or keep it by listing it in features=."
            raise ReadError(f"Column {grid.title(features[0])} seems only to count the rows.", remedy)
    labels, unlabelled = to_labels(grid.columns[label], mark or ".")
    rows, name = np.array(grid.numbers), grid.names[label]
    unusable = _unusable(grid, [*features, label], np.c_[~np.isfinite(X), unlabelled], skip)
    if skipped := tuple(rows[unusable].tolist()):
        X, labels, rows = X[~unusable], labels[~unusable], rows[~unusable]
    if len(classes := np.unique(labels)) > max(FEW_CLASSES, len(labels) / 2):
        problem = f"The label {name!r} has {len(classes):,} different values in {len(labels):,} rows."
        raise ReadError(problem, "They are not classes: choose another column with label=.")
    spellings = Counter(str(each).casefold() for each in classes)
    if alike := [each for each in classes if spellings[str(each).casefold()] > 1]:
        grid.notes.append(f"labels that differ only in letter case are separate classes: {listing(alike)}")
    if labels.dtype.kind == "f" and (abs(labels) < 2**53).all() and (labels % 1 == 0).all():
        labels = labels.astype(int)
    used = [grid.names[i] for i in features]
    return Data(X, labels, used, name, rows, grid.notes, grid.names, bool(grid.header), skipped)
