"""Delimited text and workbooks, as rows of cells."""

import csv
import io
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from toolkit.files.cells import is_number
from toolkit.files.data import listing

MAX_CELLS = 50_000_000
"""Cells are strings while they are read, and take ten times the room of the numbers."""

SEPARATORS = ("\t", ";", "|", ",", " ")
SAMPLE = 100
"""How many rows decide a file's layout."""

Row = tuple[str, ...]


class Sheet(NamedTuple):
    """The rows that are not blank, and where each stands in the file."""

    rows: list[Row]
    numbers: list[int]
    separator: str = ""
    notes: tuple[str, ...] = ()


def _check_cells(cells: int) -> None:
    if cells > MAX_CELLS:
        raise ValueError(f"The table is past the limit of {MAX_CELLS:,} cells. Use fewer rows or columns.")


def _collect(numbered: Iterable[tuple[int, Row]], separator: str = "") -> Sheet:
    sheet, widest = Sheet([], [], separator), 0
    for number, row in numbered:
        if any(row):
            sheet.rows.append(row)
            sheet.numbers.append(number)
            widest = max(widest, len(row))
            _check_cells(len(sheet.rows) * widest)
    return sheet


def _split(lines: Iterable[str], separator: str) -> Iterator[tuple[int, Row]]:
    if separator == " ":
        lines = (line.replace("\t", " ").replace("\xa0", " ").strip() + "\n" for line in lines)
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for row in reader:
            if reader.line_num > start and any(
                cell.count(separator) >= max(len(row) - 1, 1) for cell in row if "\n" in cell
            ):
                raise csv.Error("its cell runs on over the rows below")
            yield start, tuple(map(str.strip, row))
            start = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"Row {start} seems to open a quote that it does not close: {error}.") from None


def _merit(lines: list[str], separator: str) -> tuple[int, int, int]:
    """How well `separator` splits the lines: the numbers that it yields, then the rows of equal length."""
    try:
        rows = [row for line in lines for _, row in _split([line], separator) if len(row) > 1]
    except ValueError:
        return 0, 0, 0
    width, equal = max(Counter(map(len, rows)).items(), key=lambda item: item[1], default=(0, 0))
    return sum(is_number(cell) for row in rows if len(row) == width for cell in row[:50]), equal, width


def from_text(text: str) -> Sheet:
    sample = list(islice((line for line in io.StringIO(text[:1_000_000]) if line.strip()), SAMPLE))
    merits = {separator: _merit(sample[len(sample) // 2 :], separator) for separator in SEPARATORS}
    separator = max(merits, key=lambda separator: merits[separator][:2])
    _check_cells(min(text.count("\n") * merits[separator][2], len(text) // 2))
    return _collect(_split(io.StringIO(text), separator), separator)


def _cell(value: Any) -> str:
    """A workbook's value as text. The exponent keeps 1.234 from being taken for a thousand and more."""
    if isinstance(value, float):
        return repr(value) if "e" in repr(value) else f"{value!r}e0"
    return "" if value is None else str(value).strip()


def _rows(worksheet: Any) -> Iterator[tuple[int, Row]]:
    worksheet.reset_dimensions()  # some programs record the wrong ones
    return enumerate((tuple(map(_cell, row)) for row in worksheet.iter_rows(values_only=True)), 1)


def _holds_table(worksheet: Any) -> bool:
    filled = ([cell for cell in row if cell] for _, row in islice(_rows(worksheet), SAMPLE))
    return sum(len(cells) > 1 and any(map(is_number, cells)) for cells in filled) > 1


def _choose(book: Any, name: str | None) -> Any:
    if name is None:
        tables = [each for each in book.worksheets if each.sheet_state == "visible" and _holds_table(each)]
        if len(tables) > 1:
            raise ValueError(
                f"Several sheets hold data: {listing(t.title for t in tables)}. Choose one with --sheet."
            )
        return (tables or book.worksheets)[0]
    if name not in book.sheetnames:
        raise ValueError(f"There is no sheet {name!r}. The sheets are {listing(book.sheetnames)}.")
    return book[name]


def from_workbook(path: Path, name: str | None) -> Sheet:
    import openpyxl

    # Its warnings are about styles and extensions, which are not read.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore", category=UserWarning):
        try:
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
                worksheet = _choose(book, name)
                notes = (f"read sheet {worksheet.title}",) if len(book.sheetnames) > 1 else ()
                return _collect(_rows(worksheet))._replace(notes=notes)
        except ValueError:
            raise
        except Exception as error:  # a damaged file fails in the zip, XML or workbook layer
            raise ValueError(f"The file is not a readable .xlsx workbook: {error}.") from None
