"""Numbers and labels, as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain

import numpy as np

from toolkit.files.data import ReadError

MISSING = re.compile(r"(?i:|\?|n/?a|nan|null|<na>|#n/a)|#[A-Z/0]+[!?]|#GETTING_DATA|Err:\d{3}")
"""A gap, or a spreadsheet's error value."""


def _spelling(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands} '’\xa0\u202f\u2009]\d{{3}})+(?:[{decimal}]\d*)?"
    plain = rf"(?:\d+(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+−]?\d+)?"
    return re.compile(f"[-+−–]?(?:{plain}|{grouped})")


_OTHER = {".": ",", ",": "."}
_SPELLINGS = {mark: _spelling(mark, other) for mark, other in _OTHER.items()}
_SIGNS = {"−": "-", "–": "-"} | dict.fromkeys(" '’\xa0\u202f\u2009", "")
_TO_PYTHON = {".": str.maketrans(_SIGNS | {",": ""}), ",": str.maketrans(_SIGNS | {".": "", ",": "."})}


def _marks(cell: str) -> list[str]:
    """The decimal marks with which `cell` is a number. Both fit 12, and both fit 1,234."""
    return [mark for mark, spelling in _SPELLINGS.items() if spelling.fullmatch(cell) and cell[-1] != ","]


def is_number(cell: str) -> bool:
    return bool(_marks(cell))


def is_missing(cell: str) -> bool:
    return bool(MISSING.fullmatch(cell))


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not is_number(cell)


def is_text(column: Sequence[str]) -> bool:
    """Whether a column holds more words than numbers, judged on cells from all along it."""
    sample = column[:: len(column) // 200 + 1 | 1]
    return sum(map(is_word, sample)) > sum(map(is_number, sample))


def decimal_mark(columns: Mapping[str, Sequence[str]], rows: Sequence[int], semicolons: bool) -> str:
    """The mark that settles cells such as 1,234, which is the one that the file's other numbers use."""
    cells = list(chain.from_iterable(zip(*columns.values())))
    text = "\n".join(("", *cells, ""))
    doubt = (semicolons or "," in text) and re.search(r"\n([-+−–]?[1-9]\d{0,2}[.,]\d{3})\n", text)
    if not doubt:
        return "," if "," in text else "."

    def shown(mark: str) -> bool:
        possible = re.search(rf"[{mark}]|[{_OTHER[mark]}]\d{{3}}[{_OTHER[mark]}]", text)
        # With an exponent a number was written by a program, and says nothing of how the rest were typed.
        return bool(possible) and any("e" not in cell and _marks(cell) == [mark] for cell in cells)

    if len(used := [mark for mark in _SPELLINGS if shown(mark)]) == 1:
        return used[0]
    row, column = divmod(cells.index(cell := doubt[1]), len(columns))
    readings = f"{cell.replace(',', '.')} or {re.sub('[.,]', '', cell)}"
    problem = f"Row {rows[row]}, column {list(columns)[column]} has {cell}, which could be {readings}."
    raise ReadError(problem, 'Give the decimal mark: decimal="." or decimal=","')


def _number(cell: str, decimal: str) -> float:
    if not (marks := _marks(cell)):
        return np.nan
    return float(cell.translate(_TO_PYTHON[decimal if decimal in marks else marks[0]]))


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
    distinct = {cell: tidy(cell) for cell in set(column)}
    words = [text for text in distinct.values() if is_word(text)]
    numeric = sum(map(is_number, distinct.values())) > 1
    # A dash among numbers is a gap, but + and - are labels.
    if any(not numeric or any(map(str.isalnum, word)) for word in words):
        missing = {cell for cell, text in distinct.items() if is_missing(text)}
        return np.array([distinct[cell] for cell in column]), np.array([cell in missing for cell in column])
    numbers = to_numbers(column, decimal)
    return numbers, ~np.isfinite(numbers)
