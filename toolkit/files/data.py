"""What `read` is asked for, what it returns, and the last checks that every format goes through."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from toolkit.tables import counted, listing, printable

Column = str | int
"""A column's name, or its number from 1."""

Cells = dict[str, Any]
"""Each feature and then the label as the file has them, under the titles that messages use."""

FEW_CLASSES = 20
"""So many different labels are believed in a file of any length."""


class ReadError(ValueError):
    """A problem, and perhaps a remedy. The remedy holds none of the file's text, and names the keywords."""

    def __str__(self) -> str:
        return printable(" ".join(self.args))


def check_limit(count: int, most: int, what: str) -> None:
    if count > most:
        raise ReadError(f"The file is past the limit of {most:,} {what}. Use fewer rows or columns.")


@dataclass(frozen=True, eq=False, repr=False)
class Data:
    """A file's patterns. It unpacks as `X, labels`."""

    X: np.ndarray
    labels: np.ndarray
    features: list[str]
    """The name of each column of X."""
    label: str
    """The name of the label's column."""
    rows: np.ndarray
    """Where each row of X stands in the file, counted from 1 as an editor or a spreadsheet does."""
    notes: list[str]
    """What was left out, and why."""
    columns: list[str]
    """The names of all the file's columns, used or not."""
    header: bool = False
    """Whether those names come from the file."""
    skipped: tuple[int, ...] = ()
    """The file's rows that `skip_incomplete` dropped."""

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.X, self.labels))

    def __repr__(self) -> str:
        classes, counts = np.unique(self.labels, return_counts=True)
        lines = [
            f"{counted(len(self.X), 'row')} (file rows {self.rows[0]} to {self.rows[-1]})",
            f"{counted(len(self.features), 'feature')}: {listing(self.features, 40)}",
            f"label {self.label}: {listing((f'{c} ({n:,})' for c, n in zip(classes, counts)), 40)}",
        ]
        return printable("\n  ".join([*lines, *self.notes]))


class Request(NamedTuple):
    """The keywords of `read`."""

    label: Column | None
    features: Column | Iterable[Column] | None
    drop: Column | Iterable[Column]
    skip_incomplete: bool
    header: bool | None
    decimal: str | None
    sheet: str | None
    like: Data | None


def find_column(column: Column, names: Sequence[str]) -> int:
    """The index of a column. A number is a position if there is one, even where names are numbers too."""
    text = " ".join(str(column).split())
    if text.isdecimal() and 1 <= int(text) <= len(names):
        return int(text) - 1
    if text in names:
        return names.index(text)
    if len(alike := [i for i, name in enumerate(names) if name.casefold() == text.casefold()]) == 1:
        return alike[0]
    raise ReadError(f"There is no column {text!r}. The columns, 1 to {len(names)}, are {listing(names)}.")


def find_columns(columns: Column | Iterable[Column], names: Sequence[str]) -> list[int]:
    """The indices of columns, where "a,b" is two and "3-5" is three, unless a column has that name."""
    if isinstance(columns, Iterable) and not isinstance(columns, str):
        return list(dict.fromkeys(i for column in columns for i in find_columns(column, names)))
    if (text := str(columns)) not in names and "," in text:
        return find_columns(text.split(","), names)
    if text not in names and re.fullmatch(r"\d+-\d+", text):
        first, last = sorted(find_column(end, names) for end in text.split("-"))
        return list(range(first, last + 1))
    return [find_column(text, names)]


def _bad_cell(data: Data, cells: Cells, row: int, column: int) -> str:
    title = list(cells)[column]
    cell = str(cells[title][row])[:60]
    problem = f"has {cell!r}, which is not a finite number" if cell else "is empty"
    problem = f"has no label: {cell!r}" if column == len(data.features) else problem
    return f"Row {data.rows[row]}, column {title} {problem}."


def finish(data: Data, cells: Cells, unlabelled: np.ndarray, misfits: dict[int, str], skip: bool) -> Data:
    """`data` without its unusable rows if the user allows that. Otherwise an error explains the first."""
    if not data.features:
        raise ReadError(f"No column is left for the features, besides the label {data.label!r}.")
    bad = np.c_[~np.isfinite(data.X), unlabelled]
    if wordy := np.flatnonzero(bad[:, :-1].all(0)).tolist():
        number = data.columns.index(data.features[wordy[0]]) + 1
        remedy = f"The column has no numbers: leave it out with drop={number}."
        raise ReadError(_bad_cell(data, cells, 0, wordy[0]), remedy)
    unusable = bad.any(1)
    unusable[list(misfits)] = True
    if unusable.any():
        row, skipped = int(unusable.argmax()), tuple(data.rows[unusable].tolist())
        problem = misfits.get(row) or _bad_cell(data, cells, row, bad[row].argmax())
        incomplete = counted(len(skipped), "incomplete row")
        if unusable.all():
            raise ReadError(f"{problem} No row is complete.")
        if not skip:
            raise ReadError(problem, f"Mend it, or drop {incomplete} with skip_incomplete=True.")
        X, labels, rows = (part[~unusable] for part in (data.X, data.labels, data.rows))
        notes = [*data.notes, f"skipped {incomplete}: {listing(skipped)}"]
        data = replace(data, X=X, labels=labels, rows=rows, notes=notes, skipped=skipped)
    labels, classes = data.labels, np.unique(data.labels)
    if len(classes) > max(FEW_CLASSES, len(labels) / 2):
        problem = f"The label {data.label!r} has {len(classes):,} different values in {len(labels):,} rows."
        raise ReadError(problem, "They are not classes: choose another column with label=.")
    spellings = Counter(str(label).casefold() for label in classes)
    if alike := [label for label in classes if spellings[str(label).casefold()] > 1]:
        data.notes.append(f"labels that differ only in letter case are separate classes: {listing(alike)}")
    whole = labels.dtype.kind == "f" and (abs(labels) < 2**53).all() and (labels % 1 == 0).all()
    return replace(data, labels=labels.astype(int)) if whole else data
