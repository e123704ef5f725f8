"""Excel workbooks, as rows of cells.

`load_workbook` builds a row however long, pads it out to its last styled cell, and does not show which values
come from formulas. So openpyxl's parts are called one by one.
"""

import re
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any
from xml.etree.ElementTree import iterparse

from toolkit.files.cells import is_number
from toolkit.files.data import ReadError, check_limit
from toolkit.files.sheets import SAMPLE, Row, Sheet, collect, to_cell
from toolkit.tables import listing

MAX_COLUMNS = 16_384
"""Excel's own limit."""


def _rows(book: Any, sheet: Any, results: dict[int, set[str]]) -> Iterator[tuple[int, Row]]:
    """A sheet's rows. `results` gathers, by column, the values that were saved for its formulas."""
    from openpyxl.worksheet._reader import CELL_TAG, FORMULA_TAG, ROW_TAG, WorkSheetParser

    parser = WorkSheetParser(None, book.shared_strings, True, book.wb.epoch, book.wb._date_formats)
    width = 0
    for _, element in iterparse(book.archive.open(book.parser.rels[sheet.id].target)):
        if element.tag == CELL_TAG:
            check_limit(width := width + 1, MAX_COLUMNS, "cells in a row")
        elif element.tag == ROW_TAG:
            number, cells = parser.parse_row(element)
            row: list[str] = []
            for cell, source in zip(cells, element):
                column, text = cell["column"] - 1, to_cell(cell["value"])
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


def _choose(book: Any, name: str | None) -> Any:
    sheets = {sheet.name: sheet for sheet in book.parser.sheets if sheet.id}
    if name is None:
        tables = [key for key, each in sheets.items() if each.state == "visible" and _holds_table(book, each)]
        if len(tables) > 1:
            raise ReadError(f"Several sheets hold data: {listing(tables)}.", "Choose one with sheet=.")
        name = next(iter(tables or sheets))
    if name not in sheets:
        raise ReadError(f"There is no sheet {name!r}. The sheets are {listing(sheets)}.")
    return sheets[name]


def from_workbook(file: IO[bytes], name: str | None) -> Sheet:
    from openpyxl.reader.excel import ExcelReader, apply_stylesheet

    book = ExcelReader(file, keep_links=False)
    results: dict[int, set[str]] = {}
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles, which are not used
        book.read_manifest()
        book.read_strings()
        book.read_workbook()
        apply_stylesheet(book.archive, book.wb)  # only its style tells a date from a number
        chosen = _choose(book, name)
        sheet = collect(_rows(book, chosen, results))
    # XlsxWriter saves 0 for every formula, and sets this flag. openpyxl reports the flag even where absent.
    stale = re.search(rb"fullCalcOnLoad=.(1|true)", book.archive.read(book.parser.workbook_part_name))
    uncalculated = tuple(i for i, saved in results.items() if "" in saved or (stale and saved == {"0"}))
    notes = (f"read sheet {chosen.name}",) if len(book.parser.sheets) > 1 else ()
    return sheet._replace(notes=notes, uncalculated=uncalculated)
