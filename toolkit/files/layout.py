"""Where a sheet's table begins, and whether it has a header."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain, islice, repeat, zip_longest
from statistics import multimode

import numpy as np

from toolkit.files.arrow import Cells
from toolkit.files.cells import is_number, is_text, is_word, tidy
from toolkit.files.data import SAMPLE, Grid, ReadError, Row, check_limit
from toolkit.tables import listing

LABEL_NAMES = ("label", "class", "target")


def _extent(row: Row) -> int:
    """The length of a row without its trailing empty cells."""
    return next(length for length in range(len(row), 0, -1) if row[length - 1])


def _usual_extent(rows: list[Row]) -> int:
    return max(multimode(map(_extent, rows[: 2 * SAMPLE])))


def _uncommented(row: Row, separator: str) -> Row:
    """A header without the # that NumPy's savetxt puts before it."""
    return row[1:] if row[0] == "#" and separator == " " else (row[0].removeprefix("# "), *row[1:])


def _top(rows: list[Row], header: bool | None, separator: str) -> tuple[int, bool]:
    """The table's first row, and whether it is a header. What stands above it is a title."""
    later = [row for row in rows if any(map(is_number, row))] or rows
    later = later[len(later) // 2 :]
    width = _usual_extent(later)
    columns = list(zip_longest(*later, fillvalue=""))[:width]
    numeric = [i for i, column in enumerate(columns) if any(column) and not is_text(column)]
    wordy = [i for i, column in enumerate(columns) if is_text(column)]

    def mostly(kind: Callable[[str], bool], row: Row) -> bool:
        return not numeric or 2 * sum(kind(row[i]) for i in numeric if i < len(row)) > len(numeric)

    full = [row for row in rows if _extent(row) == width and not row[0].startswith("# ")]
    patterns = [row for row in full if mostly(is_number, row)]

    def has_class(row: Row) -> bool:
        """Whether the row shares a word with a row of data, as a row of data with gaps would."""
        filled = [i for i in wordy if i < len(row) and row[i]]
        return any(other is not row and other[i] == row[i] for other in patterns for i in filled)

    def names_label(row: Row, names: tuple[str, ...]) -> bool:
        return any(cell.lower() in names for cell in row)

    def is_header(row: Row) -> bool:
        if comment := row[0].partition(" ")[0] == "#":
            row = _uncommented(row, separator)
        if sum(map(bool, row)) < min(2, width) or (comment and len(row) < width):
            return False
        named = mostly(is_word, row) or names_label(row, LABEL_NAMES)
        return named and (names_label(row, ("y",)) or not has_class(row))

    def is_title(row: Row) -> bool:
        lone = sum(map(bool, row)) == 1 and not any(map(is_number, row))
        return (lone or row[0].startswith("#")) and not has_class(row)

    def merit(index: int) -> tuple[bool, bool, int, int]:
        """What sets the header apart from a title above it, or a row of units below."""
        row = _uncommented(rows[index], separator)
        fits = len(row) >= width and not any(row[width:])
        names = {cell for cell in row[1:] if any(map(str.isalnum, cell))}  # an index has no heading
        return fits, names_label(row, (*LABEL_NAMES, "y", "id")), len(names), index

    first = rows.index(patterns[0]) if patterns else len(rows) - 1
    if header is not False and (headers := [i for i, row in enumerate(rows[: first + 1]) if is_header(row)]):
        return max(headers, key=merit), True
    return next((i for i in range(first) if not is_title(rows[i])), first), bool(header)


def with_rows(grid: Grid, numbers: list[int], rows: list[Row]) -> Grid:
    """The grid's headings over these rows."""
    width = len(grid.headings)
    # Between spaces an empty cell leaves no trace, and the cells after it would slide into other columns.
    fewest = width if grid.separator == " " else 0
    misfits = {
        index: f"Row {numbers[index]} has {_extent(row)} cells, but the table has {width} columns."
        for index, row in enumerate(rows)
        if len(row) != width and (len(row) < fewest or any(row[width:]))
    }
    check_limit(len(rows) * width, "cells")
    columns = islice(chain(zip_longest(*rows, fillvalue=""), repeat(("",) * len(rows))), width)
    return replace(grid, columns=list(map(Cells.of, columns)), numbers=np.array(numbers), misfits=misfits)


def find_table(numbered: Iterable[tuple[int, Row]], header: bool | None, separator: str = "") -> Grid:
    """The table in a sheet's rows, each of which comes with its place in the file."""
    rows, numbers, widest = [], [], 0
    for number, row in numbered:
        if any(row):
            rows.append(row)
            numbers.append(number)
            check_limit(len(rows) * (widest := max(widest, len(row))), "cells")
    if not rows:
        raise ReadError("The file is empty.")
    top, headed = _top(rows[: 2 * SAMPLE], header, separator)
    notes = [f"left out the title: row {listing(numbers[:top])}"] if top else []
    body, places = rows[top + headed :], numbers[top + headed :]
    if not body:
        raise ReadError("There are no rows of data below the header.")
    width, headings = _usual_extent(body), []
    if headed:
        headings = [tidy(cell) for cell in _uncommented(rows[top], separator)]
        if len(headings) == width - 1 and all(row[0] == str(n) for n, row in enumerate(body, 1)):
            headings.insert(0, "")  # R gives its row names no heading
        if separator and (len(headings) < width or (separator == " " and len(headings) > width)):
            problem = f"The header in row {numbers[top]} has {len(headings)} cells, but the rows below have"
            raise ReadError(f"{problem} {width}. Put quotes round any cell that holds {separator!r}.")
    headings += [""] * (width - len(headings))
    return with_rows(Grid(headings, [], np.array([]), notes, headed or header, separator), places, body)
