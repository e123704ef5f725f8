"""ARFF files and Excel workbooks, as rows of cells."""

import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any
from xml.etree.ElementTree import iterparse

from toolkit.files.cells import is_number
from toolkit.files.data import SAMPLE, Grid, ReadError, Row, check_limit
from toolkit.files.layout import find_table
from toolkit.tables import listing


def _to_cell(value: Any) -> str:
    """A typed value as text. The exponent keeps 1.234 from being taken for a thousand and more."""
    if isinstance(value, float):
        return repr(value) if "e" in repr(value) else f"{value!r}e0"
    return "" if value is None else str(value).strip()


def from_arff(text: str) -> Grid:
    import arff

    starts = [line.lstrip()[:1] for line in text.split("\n")]
    numbers = [number for number, start in enumerate(starts, 1) if start not in ("", "%", "@")]
    check_limit(len(numbers) * starts.count("@"), "cells")
    # To Weka an integer attribute is any number, but the library would cut off its fraction.
    loaded = arff.loads(re.sub(r"(?im)^(@attribute\s.*\s)integer *$", r"\1numeric", text))
    rows = [tuple(_to_cell(value) or "?" for value in row) for row in loaded["data"]]
    header = tuple(name for name, _ in loaded["attributes"])
    return find_table(zip([0, *numbers[-len(rows) :]], [header, *rows]), header=True)


def _rows(book: Any, sheet: Any, results: dict[int, set[str]]) -> Iterator[tuple[int, Row]]:
    """A sheet's rows. `results` gathers, by column, the values that were saved for its formulas.

    `load_workbook` builds a row however long, pads it out to its last styled cell, and does not show which
    values come from formulas. So openpyxl's parts are called one by one.
    """
    from openpyxl.worksheet._reader import CELL_TAG, FORMULA_TAG, ROW_TAG, WorkSheetParser

    parser = WorkSheetParser(None, book.shared_strings, True, book.wb.epoch, book.wb._date_formats)
    width = 0
    for _, element in iterparse(book.archive.open(book.parser.rels[sheet.id].target)):
        if element.tag == CELL_TAG:
            check_limit(width := width + 1, "cells in a row")
        elif element.tag == ROW_TAG:
            number, cells = parser.parse_row(element)
            row: list[str] = []
            for cell, source in zip(cells, element):
                column, text = cell["column"] - 1, _to_cell(cell["value"])
                if source.find(FORMULA_TAG) is not None and cell["data_type"] != "str":  # "str" gave ""
                    results.setdefault(column, set()).add(text)
                    text = text or "0"  # so that the table keeps its shape
                if text:
                    row += [""] * (column + 1 - len(row))
                    row[column] = text
            yield number, tuple(row)
            element.clear()
            width = 0


def _holds_table(book: Any, sheet: Any) -> bool:
    filled = ([cell for cell in row if cell] for _, row in islice(_rows(book, sheet, {}), SAMPLE))
    return sum(len(cells) > 1 and any(map(is_number, cells)) for cells in filled) > 1


def _choose_sheet(book: Any, name: str | None) -> Any:
    sheets = {sheet.name: sheet for sheet in book.parser.sheets if sheet.id}
    if name is None:
        tables = [key for key, each in sheets.items() if each.state == "visible" and _holds_table(book, each)]
        if len(tables) > 1:
            raise ReadError(f"Several sheets hold data: {listing(tables)}.", "Choose one with sheet=.")
        name = next(iter(tables or sheets))
    if name not in sheets:
        raise ReadError(f"There is no sheet {name!r}. The sheets are {listing(sheets)}.")
    return sheets[name]


def from_workbook(file: IO[bytes], name: str | None, header: bool | None) -> Grid:
    from openpyxl.reader.excel import ExcelReader, apply_stylesheet

    book = ExcelReader(file, keep_links=False)
    results: dict[int, set[str]] = {}
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles, which are not used
        book.read_manifest()
        book.read_strings()
        book.read_workbook()
        apply_stylesheet(book.archive, book.wb)  # only its style tells a date from a number
        chosen = _choose_sheet(book, name)
        grid = find_table(_rows(book, chosen, results), header)
    # XlsxWriter saves 0 for every formula, and sets this flag. openpyxl reports the flag even where absent.
    stale = re.search(rb"fullCalcOnLoad=.(1|true)", book.archive.read(book.parser.workbook_part_name))
    grid.uncalculated = tuple(i for i, saved in results.items() if "" in saved or (stale and saved == {"0"}))
    if len(book.parser.sheets) > 1:
        grid.notes.insert(0, f"read sheet {chosen.name}")
    return grid
