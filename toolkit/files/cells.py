"""From cells, as people and spreadsheets write them, to numbers and labels."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

import numpy as np

from toolkit.files.data import Grid, ReadError

is_missing = re.compile(r"(?i:|\?|n/?a|nan|null|<na>|#n/a)|#[A-Z/0]+[!?]|#GETTING_DATA|Err:\d{3}").fullmatch
"""Whether a cell is a gap, or a spreadsheet's error value."""


def _spelling(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’\xa0\u202f\u2009]\d{{3}})+(?:[{decimal}]\d*)?"
    plain = rf"(?:\d+(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+−]?\d+)?"
    return f"[-+−–]?(?:{plain}|{grouped})(?<!,)"


_OTHER = {".": ",", ",": "."}
_FITS = {mark: re.compile(_spelling(mark, other)).fullmatch for mark, other in _OTHER.items()}
"""Whether a cell is a number with this decimal mark. Both fit 12, and both fit 1,234."""
_TO_PYTHON = {a: str.maketrans(f"−–{a}", "--.", f"{b} '’\xa0\u202f\u2009") for a, b in _OTHER.items()}
_DOUBTFUL = re.compile(r"\n([-+−–]?[1-9]\d{0,2}[.,]\d{3})\n").search


def is_number(cell: str) -> bool:
    return bool(_FITS["."](cell) or _FITS[","](cell))


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)


def is_text(column: Sequence[str]) -> bool:
    """Whether a column holds more words than numbers, judged on cells from all along it."""
    sample = column[:: len(column) // 200 + 1 | 1]
    return sum(map(is_word, sample)) > sum(map(is_number, sample))


def _shows(mark: str, cells: list[str], text: str) -> bool:
    """Whether some cell is a number with this decimal mark only."""
    other = _OTHER[mark]
    possible = mark in text or re.search(rf"[{other}]\d{{3}}[{other}]", text)
    # With an exponent a number was written by a program, and says nothing of how the rest were typed.
    return bool(possible) and any("e" not in c and _FITS[mark](c) and not _FITS[other](c) for c in cells)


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
        cells = list(chain.from_iterable(zip(*(grid.columns[i] for i in numeric))))
        text = "\n".join(("", *cells, ""))
        self.commas |= grid.separator == ";" or "," in text
        if (self.commas or not grid.ends) and not self.doubt and (found := _DOUBTFUL(text)):
            row, column = divmod(cells.index(cell := found[1]), len(numeric))
            readings = f"{cell.replace(',', '.')} or {re.sub('[.,]', '', cell)}"
            place = f"Row {grid.numbers[row]}, column {grid.title(numeric[column])}"
            self.doubt = f"{place} has {cell}, which could be {readings}."
        if self.doubt or not grid.ends:
            self.shown.update([mark for mark in _OTHER.keys() - self.shown if _shows(mark, cells, text)])
        if not self.doubt:
            return "," if "," in text else "."
        mark = "".join(self.shown) if self.commas else "."
        if len(mark) != 1 or self.taken not in ("", mark):
            raise ReadError(self.doubt, 'Give the decimal mark: decimal="." or decimal=","')
        self.taken = mark
        return mark


def _number(cell: str, decimal: str) -> float:
    mark = decimal if _FITS[decimal](cell) else _OTHER[decimal]
    return float(cell.translate(_TO_PYTHON[mark])) if _FITS[mark](cell) else np.nan


def to_numbers(column: Sequence[str], decimal: str) -> np.ndarray:
    """The cells as floats, with NaN for any that is not a number."""
    text = "\0".join(column)
    if "_" not in text and (decimal == "." or "." not in text):  # Python would read 1_2 as 12
        with suppress(ValueError):
            return np.array(column if decimal == "." else text.replace(",", ".").split("\0"), float)
    return np.array([_number(cell, decimal) for cell in column])


def tidy(text: str) -> str:
    """One spelling for text that looks the same."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "").split())


def to_labels(column: Sequence[str], decimal: str = ".") -> tuple[np.ndarray, np.ndarray]:
    """The labels, as numbers unless one is a word, and which of them are missing."""
    if isinstance(column, np.ndarray) and column.dtype.kind != "U":
        return column.astype(float), ~np.isfinite(column)
    distinct = {cell: tidy(cell) for cell in set(column)}
    words = [text for text in distinct.values() if is_word(text)]
    numeric = sum(map(is_number, distinct.values())) > 1
    # A dash among numbers is a gap, but + and - are labels.
    if any(not numeric or any(map(str.isalnum, word)) for word in words):
        missing = {cell for cell, text in distinct.items() if is_missing(text)}
        return np.array([distinct[cell] for cell in column]), np.array([cell in missing for cell in column])
    numbers = to_numbers(column, decimal)
    return numbers, ~np.isfinite(numbers)
