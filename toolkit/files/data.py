"""The grid that every format is read into, the data that `read` makes of it, and the limits on both."""

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from toolkit.checks import MAX_CELLS
from toolkit.tables import counted, listing, printable

Row = tuple[str, ...]

Column = str | int
"""A column's name, or its number from 1."""

SAMPLE = 100
"""How many rows decide a file's layout."""

LIMITS = {
    "bytes unpacked": 1_000_000_000,  # a file is held in memory whole
    "cells": 50_000_000,  # a sheet's are strings while it is read, with ten times the room of numbers
    "cells in a row": 16_384,  # Excel's own limit
    "characters in a line": 100_000_000,  # a file that is read in blocks has no other limit
    "features": 1_000_000,  # each is given a name
    "entries in dense form": MAX_CELLS,
}


class ReadError(ValueError):
    """A problem, and perhaps a remedy. The remedy holds none of the file's text, and names the keywords."""

    def __str__(self) -> str:
        return printable(" ".join(self.args))


def check_limit(count: int, what: str) -> None:
    if count > LIMITS[what]:
        raise ReadError(f"The file is past the limit of {LIMITS[what]:,} {what}. Use fewer rows or columns.")


@dataclass
class Grid:
    headings: list[str]
    """Each column's heading, which may be empty."""
    columns: list[Any]
    """`Cells`, or arrays from a format that holds numbers."""
    numbers: np.ndarray
    """Each row's place in the file."""
    notes: list[str]
    header: bool | None = False
    """Whether the headings come from the file. None if there seem to be none, and the user has not said."""
    separator: str = ""
    misfits: dict[int, str] = field(default_factory=dict)
    """Rows that are no pattern whatever the columns in use, and why."""
    uncalculated: tuple[int, ...] = ()
    """The columns with formulas whose values the workbook lacks."""
    matrix: Any = None
    """All the columns but the last, from a format that holds them as numbers and apart from the labels."""
    starts: bool = True
    ends: bool = True
    """Whether it holds the table's first row, and its last. A block of a long file does not hold both."""

    def __post_init__(self) -> None:
        """Gives each column a distinct name. One with no heading is x and its number."""
        names = [heading or f"x{number}" for number, heading in enumerate(self.headings, 1)]
        counts = Counter(names)
        self.names = [name if counts[name] == 1 else f"{name}[{i}]" for i, name in enumerate(names, 1)]

    @property
    def whole(self) -> bool:
        return self.starts and self.ends

    def title(self, column: int) -> str:
        """What messages call a column."""
        number, heading = column + 1, self.headings[column]
        return f"{number} ({heading or self.names[column]})" if self.header else heading or str(number)

    def check_formulas(self, used: Container[int | None]) -> None:
        if stale := [self.title(i) for i in self.uncalculated if i in used]:
            problem = f"The formulas have not been calculated in column {listing(stale)}."
            raise ReadError(problem, "Open the workbook in a spreadsheet program, recalculate and save it.")


@dataclass(frozen=True, eq=False, kw_only=True)
class Schema:
    """How a file's columns became features. It is all that reading another file in the same way needs."""

    columns: list[str]
    """The names of all the file's columns, used or not."""
    header: bool
    """Whether those names come from the file."""
    label: str
    """The name of the label's column, which is empty if there is none."""
    sources: dict[str, list[str]]
    """The columns that give the features, in order, each with its words. A column of numbers has none."""

    @cached_property
    def features(self) -> list[str]:
        """The name of each column of X."""
        groups = ([f"{name}={word}" for word in words] or [name] for name, words in self.sources.items())
        return [feature for group in groups for feature in group]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Data(Schema):
    """A file's patterns. It unpacks as `X, labels`."""

    X: np.ndarray
    labels: Any
    """An array, or None if no label was read."""
    rows: np.ndarray
    """Where each row of X stands in the file, counted from 1 as an editor or a spreadsheet does."""
    notes: list[str]
    """What was left out or turned into indicators, and why."""
    skipped: tuple[int, ...]
    """The file's rows that `skip_incomplete` dropped."""

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.X, self.labels))

    def __repr__(self) -> str:
        lines = [
            f"{counted(len(self.X), 'row')} (file rows {self.rows[0]} to {self.rows[-1]})",
            f"{counted(len(self.features), 'feature')}: {listing(self.features, 40)}",
        ]
        if self.labels is not None:
            classes = (f"{name} ({n:,})" for name, n in zip(*np.unique(self.labels, return_counts=True)))
            lines.append(f"label {self.label}: {listing(classes, 40)}")
        return printable("\n  ".join([*lines, *self.notes]))
