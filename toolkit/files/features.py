"""From the columns in use to `Data`: numbers, indicators of words, labels, and the rows that are complete."""

import re
from collections import Counter
from typing import Any

import numpy as np

from toolkit.files.arrow import Cells
from toolkit.files.cells import (
    DecimalMark,
    is_missing,
    is_number,
    is_text,
    is_word,
    tidy,
    to_labels,
    to_numbers,
)
from toolkit.files.data import Data, Grid, ReadError, Schema, check_limit
from toolkit.tables import counted, listing

FEW_CLASSES = 20
"""So many different labels are believed in a file of any length."""

FEW_WORDS, MOST_WORDS = 5, 60
"""Categories may be half as many as their rows, or the first number in a short file, up to the second."""

COUNTER_ROWS = 10
"""In fewer rows than this, 1, 2, 3, … is as likely a worked example's feature as a row counter."""

TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")

Words = dict[int, list[str]]
"""The columns that give features, each with its words. A column of numbers has none."""


def _are_amounts(words: list[str]) -> bool:
    """Whether they are numbers at heart: dates, times, or amounts of one unit such as $5 or 5 kg."""
    units = {re.sub(r"^(\W*?)-?[\d.,]*\d", r"\1#", word) for word in words}
    dates = all(re.match(r"\d+[-/.]\w+[-/.]\d+|\d+:\d\d", word) for word in words)
    return dates or (len(units) == 1 and units != set(words))


def _categories(column: Cells) -> list[str]:
    """A column's words, if most rows hold one of a few. Names and remarks do not."""
    if all(map(is_number, column[:2])) or not is_text(column):
        return []
    cells, codes = column.distinct()
    counts = dict(zip(cells, np.bincount(codes).tolist()))
    filled = sum(count for cell, count in counts.items() if is_word(cell))
    words = sorted(filter(is_word, set(map(tidy, counts))))
    few = len(words) <= min(max(FEW_WORDS, filled / 2), MOST_WORDS, filled - 1)
    mostly_words = 2 * filled > len(column) and len(words) > sum(map(is_number, counts))
    return words if few and mostly_words and not _are_amounts(words) else []


def _note_case(grid: Grid, values: Any, what: str, outcome: str) -> None:
    spellings = Counter(str(each).casefold() for each in values)
    if alike := [each for each in values if spellings[str(each).casefold()] > 1]:
        grid.notes.append(f"{what} that differ only in letter case are separate {outcome}: {listing(alike)}")


def _places(column: Cells, known: list[str]) -> np.ndarray:
    places = {word: place for place, word in enumerate(known)}
    return column.mapped(lambda cell: places.get(tidy(cell), np.nan))


def _to_matrix(grid: Grid, words: Words, mark: str) -> np.ndarray:
    """A number for each cell, where a word has its place in the list. Any other cell is NaN."""
    X = np.empty((len(grid.numbers), len(words)))
    for index, (i, known) in enumerate(words.items()):
        X[:, index] = _places(grid.columns[i], known) if known else to_numbers(grid.columns[i], mark)
    return X


def _mark_summary(grid: Grid, words: Words) -> None:
    for i, column in enumerate(grid.columns):
        cell = column[-1]
        if cell.lower().rstrip(":") in TOTALS and column.count(cell) == 1 and cell not in words.get(i, ()):
            summary = f"Row {grid.numbers[-1]} is headed {cell!r}, so it seems to be a summary."
            grid.misfits[len(column) - 1] = summary


def _fault(grid: Grid, row: int, column: Any, words: Words) -> str:
    """What is wrong with a cell of a feature, or else of the label."""
    cell = str(grid.columns[column][row])[:60]
    if column not in words:
        fault = f"has no label: {cell!r}"
    elif not cell:
        fault = "is empty"
    elif words[column]:
        fault = f"has {cell!r}, which is not one of the known words ({listing(words[column])})"
    else:
        fault = f"has {cell!r}, which is not a finite number"
    return f"Row {grid.numbers[row]}, column {grid.title(column)} {fault}."


def _check_columns(grid: Grid, words: Words, X: np.ndarray, listed: bool) -> None:
    """Refuse a training file's column that holds no feature."""
    features = list(words)
    starts = (X[:, 0] - np.arange(len(X)))[np.isfinite(X[:, 0])]  # a counter's are all 0, or all 1
    counts = len(starts) >= COUNTER_ROWS and starts[0] in (0, 1) and not np.ptp(starts)
    if counts and not listed and len(features) > 1:
        remedy = f"Leave it out with drop={features[0] + 1}, or keep it by listing it in features=."
        raise ReadError(f"Column {grid.title(features[0])} seems only to count the rows.", remedy)
    for column in np.compress(~np.isfinite(X).any(0), features):
        remedy = f"It is not a column of numbers or of a few words: leave it out with drop={column + 1}."
        raise ReadError(_fault(grid, 0, column, words), remedy)


def _unusable(grid: Grid, words: Words, label: int | None, bad: np.ndarray, skip: bool) -> np.ndarray:
    """The rows to skip, if the user allows that. `bad` marks the cells of the features and then the label."""
    unusable = bad.any(1)
    unusable[list(grid.misfits)] = True
    if not unusable.any():
        return unusable
    row, incomplete = int(unusable.argmax()), counted(int(unusable.sum()), "incomplete row")
    problem = grid.misfits.get(row) or _fault(grid, row, [*words, label][bad[row].argmax()], words)
    if grid.whole and unusable.all():
        raise ReadError(f"{problem} No row is complete.")
    if not skip:
        remedy = f"Mend it, or drop {incomplete if grid.whole else 'such rows'} with skip_incomplete=True."
        raise ReadError(problem, remedy)
    for (i, known), marked in zip(words.items(), bad.T):
        if known and (unknown := {c for c in grid.columns[i][marked] if not is_missing(c)}):
            grid.notes.append(f"skipped unknown words in column {grid.title(i)}: {listing(sorted(unknown))}")
    return unusable


def _settle_words(grid: Grid, words: Words, X: np.ndarray) -> None:
    """Report the words, less any that only skipped rows have, whose indicators would be all 0."""
    for index, (i, known) in enumerate(words.items()):
        if known:
            places, X[:, index] = np.unique(X[:, index], return_inverse=True)
            words[i] = kept = [known[int(place)] for place in places]
            grid.notes.append(f"made an indicator for each word in column {grid.title(i)}: {listing(kept)}")
            _note_case(grid, kept, "words", "features")


def _with_indicators(X: np.ndarray, words: Words) -> np.ndarray:
    """X with a column of 0 and 1 for each word, in place of the words' places."""
    if not any(words.values()):
        return X
    check_limit(len(X) * sum(len(known) or 1 for known in words.values()), "entries in dense form")
    columns = zip(X.T[:, :, None], words.values())
    return np.hstack([x == np.arange(len(known)) if known else x for x, known in columns], dtype=float)


def _checked_labels(grid: Grid, name: str, labels: np.ndarray) -> np.ndarray:
    if len(classes := np.unique(labels)) > max(FEW_CLASSES, len(labels) / 2):
        problem = f"The label {name!r} has {len(classes):,} different values in {len(labels):,} rows."
        raise ReadError(problem, "They are not classes: choose another column with label=.")
    _note_case(grid, classes, "labels", "classes")
    whole = labels.dtype.kind == "f" and (abs(labels) < 2**53).all() and (labels % 1 == 0).all()
    return labels.astype(int) if whole else labels


def to_data(
    grid: Grid,
    label: int | None,
    features: list[int],
    decimal: DecimalMark,
    skip: bool,
    like: Schema | None = None,
    listed: bool = False,
) -> Data:
    """`listed` says whether the user chose the features. Without a `label`, the labels are None."""
    grid.check_formulas([*features, label])
    words: Words = dict(zip(features, like.sources.values())) if like else {i: [] for i in features}
    if grid.ends and grid.matrix is None:
        _mark_summary(grid, words)
    if grid.matrix is not None:
        whole = features == list(range(grid.matrix.shape[1]))  # then it need not be copied
        X, mark = np.ascontiguousarray(grid.matrix if whole else grid.matrix[:, features], float), "."
    else:
        words = words if like else {i: _categories(grid.columns[i]) for i in features}
        mark = decimal.of(grid, [i for i in features if not words[i]])
        X = _to_matrix(grid, words, mark)
    if not like:
        _check_columns(grid, words, X, listed or grid.matrix is not None)
    labels, unlabelled = None, np.zeros(len(X), bool)
    if label is not None:
        labels, unlabelled = to_labels(grid.columns[label], mark)
    kept = ~_unusable(grid, words, label, np.c_[~np.isfinite(X), unlabelled], skip)
    X, rows = X if kept.all() else X[kept], grid.numbers
    if not like:
        _settle_words(grid, words, X)
    name = "" if label is None else grid.names[label]
    return Data(
        X=_with_indicators(X, words),
        labels=None if labels is None else _checked_labels(grid, name, labels[kept]),
        rows=rows[kept],
        skipped=tuple(rows[~kept].tolist()),
        notes=grid.notes,
        columns=grid.names,
        header=bool(grid.header),
        label=name,
        sources={grid.names[i]: known for i, known in words.items()},
    )
