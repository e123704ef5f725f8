"""From cells, as people and spreadsheets write them, to numbers and labels."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from toolkit.files.arrow import Cells
from toolkit.files.data import Grid, ReadError

is_missing = re.compile(r"(?i:|\?|n/?a|nan|null|<na>|#n/a)|#[A-Z/0]+[!?]|#GETTING_DATA|Err:\d{3}").fullmatch
"""Whether a cell is a gap, or a spreadsheet's error value."""


_OTHER = {".": ",", ",": "."}
_GROUPING = " '’\xa0\u202f\u2009"


def _spelling(decimal: str) -> str:
    """A pattern for a number with this decimal mark. Both marks fit 12, and both fit 1,234."""
    fraction = r"(?:[.]\d*)?" if decimal == "." else r"(?:,\d+)?"
    grouped = rf"[1-9]\d{{0,2}}(?:[{_OTHER[decimal]}{_GROUPING}]\d{{3}})+{fraction}"
    plain = rf"(?:\d+{fraction}|[{decimal}]\d+)(?:[eE][-+−]?\d+)?"
    return f"[-+−–]?(?:{plain}|{grouped})"


_FITS = {mark: re.compile(_spelling(mark)).fullmatch for mark in _OTHER}
_TO_PYTHON = {mark: str.maketrans(f"−–{mark}", "--.", other + _GROUPING) for mark, other in _OTHER.items()}
_DOUBTFUL = r"[-+−–]?[1-9]\d{0,2}[.,]\d{3}"


def is_number(cell: str) -> bool:
    return bool(_FITS["."](cell) or _FITS[","](cell))


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)


def is_text(column: Sequence[str]) -> bool:
    """Whether a column holds more words than numbers, judged on cells from all along it."""
    sample = column[:: len(column) // 200 + 1 | 1]
    numbers = sum(map(is_number, sample))
    return 2 * numbers < len(sample) and sum(map(is_word, sample)) > numbers


def _shows(mark: str, cells: Cells) -> bool:
    """Whether some cell is a number with this decimal mark only."""
    numbers = cells[cells.matches(_spelling(mark))]
    # With an exponent a number was written by a program, and says nothing of how the rest were typed.
    return not numbers.matches(f".*e.*|{_spelling(_OTHER[mark])}").all()


def _doubt(grid: Grid, numeric: list[int], cells: Cells) -> str:
    """Words on the first cell such as 1,234, if there is one. `cells` holds the numeric columns in turn."""
    columns, rows = np.divmod(np.flatnonzero(cells.matches(_DOUBTFUL)), len(grid.numbers))
    if not len(rows):
        return ""
    row, column = rows.min(), numeric[columns[rows.argmin()]]
    cell = grid.columns[column][row]
    readings = f"{cell.replace(',', '.')} or {re.sub('[.,]', '', cell)}"
    return f"Row {grid.numbers[row]}, column {grid.title(column)} has {cell}, which could be {readings}."


class DecimalMark:
    """The mark that settles cells such as 1,234: the one given, or the one that the other numbers use.

    It gathers what each block of a file shows, so that one mark holds for them all.
    """

    def __init__(self, given: str | None) -> None:
        self.given, self.commas, self.doubt, self.taken = given, False, "", ""
        self.shown: set[str] = set()

    def of(self, grid: Grid, numeric: list[int]) -> str:
        if self.given:
            return self.given
        columns = [grid.columns[i] for i in numeric]
        marks = [mark for mark in _OTHER if any(mark.encode() in column.content() for column in columns)]
        self.commas |= grid.separator == ";" or "," in marks
        if marks and (self.commas or not grid.ends):
            cells = Cells.joined(columns)
            self.doubt = self.doubt or _doubt(grid, numeric, cells)
            if self.doubt or not grid.ends:
                unseen = set(_OTHER if self.commas else ".") - self.shown
                self.shown.update(mark for mark in unseen if _shows(mark, cells))
        if not self.doubt:
            return "," if "," in marks else "."
        mark = "".join(self.shown) if self.commas else "."
        if len(mark) != 1 or self.taken not in ("", mark):
            raise ReadError(self.doubt, 'Give the decimal mark: decimal="." or decimal=","')
        self.taken = mark
        return mark


def to_number(cell: str, decimal: str = ".") -> float:
    """NaN if the cell is not a number."""
    mark = decimal if _FITS[decimal](cell) else _OTHER[decimal]
    return float(cell.translate(_TO_PYTHON[mark])) if _FITS[mark](cell) else np.nan


def to_numbers(column: Cells, decimal: str) -> np.ndarray:
    """`to_number` of each cell, which Arrow finds for the plain ones."""
    if decimal == ".":
        with suppress(ValueError):
            return column.floats()
    plain, numbers = column.matches(rf"-?\d+(?:[{decimal}]\d+)?(?:[eE][-+]?\d+)?"), np.empty(len(column))
    numbers[plain] = column[plain].floats(decimal)
    numbers[~plain] = column[~plain].mapped(partial(to_number, decimal=decimal))
    return numbers


def tidy(text: str) -> str:
    """One spelling for text that looks the same."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "").split())


def to_labels(column: Cells | np.ndarray, decimal: str = ".") -> tuple[np.ndarray, np.ndarray]:
    """The labels, as numbers unless one is a word, and which of them are missing."""
    if isinstance(column, np.ndarray):
        return column.astype(float), ~np.isfinite(column)
    cells, codes = column.distinct()
    texts = list(map(tidy, cells))
    numeric = sum(map(is_number, texts)) > 1
    # A dash among numbers is a gap, but + and - are labels.
    if any(not numeric or any(map(str.isalnum, word)) for word in filter(is_word, texts)):
        return np.array(texts)[codes], np.array([bool(is_missing(text)) for text in texts])[codes]
    numbers = to_numbers(Cells.of(texts), decimal)[codes]
    return numbers, ~np.isfinite(numbers)
