"""Delimited text and ARFF, as rows of cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from toolkit.files.cells import is_number
from toolkit.files.data import ReadError, check_limit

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
    uncalculated: tuple[int, ...] = ()
    """The columns with formulas whose values the workbook lacks."""


def collect(numbered: Iterable[tuple[int, Row]], separator: str = "") -> Sheet:
    sheet, widest = Sheet([], [], separator), 0
    for number, row in numbered:
        if any(row):
            sheet.rows.append(row)
            sheet.numbers.append(number)
            widest = max(widest, len(row))
            check_limit(len(sheet.rows) * widest, MAX_CELLS, "cells")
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
        raise ReadError(f"Row {start} seems to open a quote that it does not close: {error}.") from None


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
    check_limit(min(text.count("\n") * merits[separator][2], len(text) // 2), MAX_CELLS, "cells")
    return collect(_split(io.StringIO(text), separator), separator)


def to_cell(value: Any) -> str:
    """A typed value as text. The exponent keeps 1.234 from being taken for a thousand and more."""
    if isinstance(value, float):
        return repr(value) if "e" in repr(value) else f"{value!r}e0"
    return "" if value is None else str(value).strip()


def from_arff(text: str) -> Sheet:
    import arff

    starts = [line.lstrip()[:1] for line in text.split("\n")]
    numbers = [number for number, start in enumerate(starts, 1) if start not in ("", "%", "@")]
    check_limit(len(numbers) * starts.count("@"), MAX_CELLS, "cells")
    # To Weka an integer attribute is any number, but the library would cut off its fraction.
    loaded = arff.loads(re.sub(r"(?im)^(@attribute\s.*\s)integer *$", r"\1numeric", text))
    rows = [tuple(to_cell(value) or "?" for value in row) for row in loaded["data"]]
    header = tuple(name for name, _ in loaded["attributes"])
    return Sheet([header, *rows], [0, *numbers[-len(rows) :]])
