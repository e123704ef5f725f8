"""What `read` is asked for, what it returns, and the last checks that every format goes through."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

Column = str | int
"""A column's name, or its number from 1."""


def listing(items: Iterable[Any], most: int = 10) -> str:
    texts = [str(item) for item in items]
    return ", ".join(texts[:most]) + f", … ({len(texts):,} in all)" * (len(texts) > most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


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
        return "\n  ".join([*lines, *self.notes])


class Request(NamedTuple):
    """The keywords of `read`."""

    label: Column | None
    drop: tuple[Column, ...]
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
    raise ValueError(
        f"There is no column {text!r}. Give a number from 1 to {len(names)}, or one of {listing(names)}."
    )


def find_columns(columns: Iterable[Column], names: Sequence[str]) -> set[int]:
    """The indices of columns, where "a,b" is two unless one has that name."""
    parts = ([column] if column in names else str(column).split(",") for column in columns)
    return {find_column(part, names) for group in parts for part in group}


def bad_cell(row: int, column: str, cell: str) -> str:
    problem = f"has {cell[:60]!r}, which is not a finite number" if cell else "is empty"
    return f"Row {row}, column {column} {problem}."


def finish(data: Data, unusable: np.ndarray, explain: Callable[[int], str], skip_incomplete: bool) -> Data:
    """`data` without its unusable rows if the user allows that. Otherwise an error explains the first."""
    if not data.features:
        raise ValueError(f"No column is left for the features, besides the label {data.label!r}.")
    if unusable.all():
        raise ValueError(
            f"{explain(0)} No row is complete." if len(unusable) else "There are no rows of data."
        )
    if unusable.any():
        skipped = tuple(data.rows[unusable].tolist())
        incomplete = counted(len(skipped), "incomplete row")
        if not skip_incomplete:
            raise ValueError(
                f"{explain(int(unusable.argmax()))} Mend it, or drop {incomplete} with --skip-incomplete."
            )
        X, labels, rows = (part[~unusable] for part in (data.X, data.labels, data.rows))
        notes = [*data.notes, f"skipped {incomplete}: {listing(skipped)}"]
        data = replace(data, X=X, labels=labels, rows=rows, notes=notes, skipped=skipped)
    labels = data.labels
    if (distinct := len(classes := np.unique(labels))) > max(20, len(labels) / 2):
        raise ValueError(
            f"The label {data.label!r} has {distinct:,} different values in {len(labels):,} rows, so they "
            "are not classes. Choose another column with --label."
        )
    spellings = Counter(str(label).casefold() for label in classes)
    if alike := [label for label in classes if spellings[str(label).casefold()] > 1]:
        note = f"labels that differ only in letter case are separate classes: {listing(alike)}"
        data = replace(data, notes=[*data.notes, note])
    whole = labels.dtype.kind == "f" and (abs(labels) < 2**53).all() and (labels % 1 == 0).all()
    return replace(data, labels=labels.astype(int)) if whole else data
