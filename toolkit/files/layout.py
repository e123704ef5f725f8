"""Where a sheet's table begins, and whether it has a header."""

from collections.abc import Callable
from itertools import zip_longest
from statistics import multimode
from typing import NamedTuple

from toolkit.files.cells import is_number, is_text, is_word, tidy
from toolkit.files.data import ReadError
from toolkit.files.sheets import SAMPLE, Row, Sheet
from toolkit.tables import listing

LABEL_NAMES = ("label", "class", "target")
TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")


class Grid(NamedTuple):
    header: list[str] | None
    columns: list[Row]
    numbers: list[int]
    """Each row's place in the file."""
    misfits: dict[int, str]
    """Rows that are no pattern whatever the columns in use, and why."""
    notes: list[str]
    uncalculated: tuple[int, ...]


def _extent(row: Row) -> int:
    """The length of a row without its trailing empty cells."""
    return next(length for length in range(len(row), 0, -1) if row[length - 1])


def _usual_extent(rows: list[Row]) -> int:
    return max(multimode(map(_extent, rows[: 2 * SAMPLE])))


def _uncommented(row: Row, separator: str) -> Row:
    """A header without the # that NumPy's savetxt puts before it."""
    return row[1:] if row[0] == "#" and separator == " " else (row[0].removeprefix("# "), *row[1:])


def _top(sheet: Sheet, header: bool | None) -> tuple[int, bool]:
    """The table's first row, and whether it is a header. What stands above it is a title."""
    rows = sheet.rows[: 2 * SAMPLE]
    later = [row for row in rows if any(map(is_number, row))] or rows
    later = later[len(later) // 2 :]
    width = _usual_extent(later)
    columns = list(zip_longest(*later, fillvalue=""))[:width]
    numeric = [i for i, column in enumerate(columns) if any(column) and not is_text(column)]
    wordy = [i for i, column in enumerate(columns) if is_text(column)]

    def mostly(kind: Callable[[str], bool], row: Row) -> bool:
        return 2 * sum(kind(row[i]) for i in numeric if i < len(row)) > len(numeric)

    full = [row for row in rows if _extent(row) == width and not row[0].startswith("# ")]
    patterns = [row for row in full if mostly(is_number, row)]

    def has_class(row: Row) -> bool:
        """Whether the row shares a word with a row of data, as a row of data with gaps would."""
        filled = [i for i in wordy if i < len(row) and row[i]]
        return any(other is not row and other[i] == row[i] for other in patterns for i in filled)

    def names_label(row: Row, names: tuple[str, ...]) -> bool:
        return any(cell.lower() in names for cell in row) and sum(map(bool, row)) > 1

    def is_header(row: Row) -> bool:
        if row[0].startswith("# ") or row[0] == "#":
            row = _uncommented(row, sheet.separator)
            if len(row) < width:
                return False
        if sum(map(bool, row)) < 2 or (has_class(row) and not names_label(row, ("y",))):
            return False
        return mostly(is_word, row) or names_label(row, LABEL_NAMES)

    def is_title(row: Row) -> bool:
        lone = sum(map(bool, row)) == 1 and not any(map(is_number, row))
        return (lone or row[0].startswith("#")) and not has_class(row)

    def merit(index: int) -> tuple[bool, bool, int, int]:
        """What sets the header apart from a title above it, or a row of units below."""
        row = _uncommented(rows[index], sheet.separator)
        fits = len(row) >= width and not any(row[width:])
        names = {cell for cell in row[1:] if any(map(str.isalnum, cell))}  # an index has no heading
        return fits, names_label(row, (*LABEL_NAMES, "y", "id")), len(names), index

    first = rows.index(patterns[0]) if patterns else len(rows) - 1
    if header is not False and (headers := [i for i, row in enumerate(rows[: first + 1]) if is_header(row)]):
        return max(headers, key=merit), True
    return next((i for i in range(first) if not is_title(rows[i])), first), bool(header)


def _misfits(sheet: Sheet, width: int) -> dict[int, str]:
    # Between spaces an empty cell leaves no trace, and the cells after it would slide into other columns.
    fewest = width if sheet.separator == " " else 0
    misfits = {
        index: f"Row {sheet.numbers[index]} has {_extent(row)} cells, but the table has {width} columns."
        for index, row in enumerate(sheet.rows)
        if len(row) < fewest or any(row[width:])
    }
    *others, last = sheet.rows
    for i, cell in enumerate(last):
        if cell.lower().rstrip(":") in TOTALS and not any(row[i : i + 1] == (cell,) for row in others):
            misfits[len(others)] = f"Row {sheet.numbers[-1]} is headed {cell!r}, so it seems to be a summary."
    return misfits


def find_table(sheet: Sheet, header: bool | None) -> Grid:
    if not sheet.rows:
        raise ReadError("The file is empty.")
    if not any(is_number(cell) for row in sheet.rows for cell in row):
        raise ReadError(f"There are no rows of numbers. The last is {listing(sheet.rows[-1])[:80]!r}.")
    top, headed = _top(sheet, header)
    notes = [*sheet.notes, *[f"left out the title: row {listing(sheet.numbers[:top])}"] * (top > 0)]
    body = sheet._replace(rows=sheet.rows[top + headed :], numbers=sheet.numbers[top + headed :])
    if not body.rows:
        raise ReadError("There are no rows of data below the header.")
    width, names = _usual_extent(body.rows), None
    if headed:
        names = [tidy(name) for name in _uncommented(sheet.rows[top], sheet.separator)]
        if len(names) == width - 1 and all(row[0] == str(n) for n, row in enumerate(body.rows, 1)):
            names.insert(0, "")  # R gives its row names no heading
        if sheet.separator and (len(names) < width or (sheet.separator == " " and len(names) > width)):
            raise ReadError(
                f"The header in row {sheet.numbers[top]} has {len(names)} cells, but the rows below have "
                f"{width}. Put quotes round any cell that holds {sheet.separator!r}."
            )
        width = max(width, len(names))
        names += [""] * (width - len(names))
    columns = list(zip(*(row[:width] + ("",) * (width - len(row)) for row in body.rows)))
    return Grid(names, columns, body.numbers, _misfits(body, width), notes, sheet.uncalculated)
