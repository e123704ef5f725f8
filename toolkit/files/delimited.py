"""Delimited text, a piece at a time.

The csv module finds the table, and takes any piece with ragged rows or cells of several lines. Arrow, which
is many times quicker, takes the rest.
"""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import IO, NamedTuple

import numpy as np

from toolkit.files import arrow
from toolkit.files.cells import is_number
from toolkit.files.data import LIMITS, SAMPLE, Grid, ReadError, Row, check_limit
from toolkit.files.layout import find_table, with_rows

SEPARATORS = ("\t", ";", "|", ",", " ")

PIECE, PIECE_PER_COLUMN = 2**20, 2**11
"""The characters that are read at once. A wide table gets more, since each column of a piece has a cost."""

HEAD = 2**16
"""The first piece is shorter, since the csv module takes it."""

LAYOUT_ROWS = 4 * SAMPLE
"""The first block has at least as many rows as `find_table` looks at."""


class Source(io.TextIOWrapper):
    """A text file, read in whole lines."""

    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, "utf-8-sig")  # type: ignore[arg-type]
        self.lines = 0
        self.head = self.piece(HEAD)
        """The first piece, which has enough lines to show the format."""
        while self.lines < SAMPLE and len(self.head) < PIECE and (line := self.piece()):
            self.head += line

    def piece(self, least: int = 0) -> str:
        """So many characters and the rest of their line, or "" at the end."""
        piece, rest = self.read(least), self.readline(LIMITS["characters in a line"] + 1)
        check_limit(len(rest), "characters in a line")
        if "\0" in (piece := piece + rest):
            raise UnicodeError
        self.lines += piece.count("\n")
        return piece


def _single_spaced(line: str) -> str:
    return " ".join(filter(None, line.replace("\t", " ").replace("\xa0", " ").strip().split(" ")))


def split(lines: Iterable[str], separator: str, first: int = 1) -> Iterator[tuple[int, Row]]:
    """Each row, with the number of its first line."""
    if separator == " ":
        lines = (_single_spaced(line) + "\n" for line in lines)
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), first
    try:
        for row in reader:
            end = first + reader.line_num
            if end > start + 1 and any(
                cell.count(separator) >= max(len(row) - 1, 1) for cell in row if "\n" in cell
            ):
                raise csv.Error("its cell runs on over the rows below")
            yield start, tuple(map(str.strip, row))
            start = end
    except csv.Error as error:
        problem = f"Row {start} seems to open a quote that it does not close, or a cell is too long"
        raise ReadError(f"{problem}: {error}.") from None


class _Merit(NamedTuple):
    """How well a separator splits the first lines. The later half count, since a title may come first."""

    numbers: int
    equal: int
    """How many rows have the commonest `width`."""
    width: int
    even: bool
    """Whether every line has it, the header too."""


def _merit(lines: list[str], separator: str) -> _Merit:
    try:
        rows = [row for line in lines for _, row in split([line], separator)]
    except ValueError:
        return _Merit(0, 0, 0, False)
    later = [row for row in rows[len(rows) // 2 :] if len(row) > 1]
    width, equal = max(Counter(map(len, later)).items(), key=lambda item: item[1], default=(0, 0))
    numbers = sum(is_number(cell) for row in later if len(row) == width for cell in row[:50])
    return _Merit(numbers, equal, width, all(len(row) == width for row in rows))


def _find_separator(text: str) -> tuple[str, int]:
    """The separator that suits the start of the text best, and how many cells it gives to a line."""
    sample = list(islice((line for line in io.StringIO(text) if line.strip()), SAMPLE))
    merits = {separator: _merit(sample, separator) for separator in SEPARATORS}
    if not merits[" "].even and any(merit.even and merit.numbers for merit in merits.values()):
        del merits[" "]  # it has found the numbers in a remark or an address
    separator = max(merits, key=lambda separator: merits[separator][:2])
    return separator, merits[separator].width


def _rows(source: Source, piece: str, separator: str, first: int, least: int = 0) -> list[tuple[int, Row]]:
    """The piece's rows that are not blank. It reads on to end a quoted cell, or to get `least` of them."""
    lines, rows = io.StringIO(piece), []
    for number, row in split(chain(lines, iter(source.piece, "")), separator, first):
        if any(row):
            rows.append((number, row))
        if lines.tell() == len(piece) and len(rows) >= least:
            break
    return rows


def _regular(table: Grid, piece: str, first: int, cells: int) -> Grid | None:
    """The piece's rows, if each line is blank or has so many `cells`, and none reaches past the table."""
    width = len(table.headings)
    if table.separator == " ":
        piece = "\n".join(map(_single_spaced, piece.split("\n")))
    # Arrow takes a quote after a space for text. One character is much quicker to look for than two.
    elif '"' in piece and ' "' in piece:
        return None
    piece = piece.removesuffix("\n") + "\n\n"  # a quote that is left open swallows the blank line
    try:
        columns = arrow.from_text(piece, table.separator, max(cells, width))
    except ValueError:
        return None
    filled = np.array([column.filled() for column in columns])
    if filled.shape[1] != piece.count("\n") or filled[width:].any():
        return None
    rows = np.flatnonzero(filled.any(0))
    columns = [column[rows] for column in columns[:width]]
    return replace(table, columns=columns, numbers=first + rows, misfits={})


def grids(source: Source, header: bool | None) -> Iterator[Grid]:
    """The table, in blocks that are not empty."""
    separator, cells = _find_separator(source.head)
    yield (table := find_table(_rows(source, source.head, separator, 1, LAYOUT_ROWS), header, separator))
    table = replace(table, notes=[], starts=False)
    while True:
        first = source.lines + 1
        if not (piece := source.piece(max(PIECE, PIECE_PER_COLUMN * len(table.headings)))):
            return
        grid = _regular(table, piece, first, cells)
        if grid is None and (rows := _rows(source, piece, separator, first)):
            grid = with_rows(table, *map(list, zip(*rows)))
        if grid is not None and len(grid.numbers):
            yield grid


def joined(blocks: Iterable[Grid]) -> Grid:
    parts, misfits, height = list[Grid](), dict[int, str](), 0
    for block in blocks:
        parts.append(block)
        misfits |= {height + index: why for index, why in block.misfits.items()}
        height += len(block.numbers)
        check_limit(height * len(block.headings), "cells")
    columns = [arrow.Cells.joined(column) for column in zip(*(part.columns for part in parts))]
    numbers = np.concatenate([part.numbers for part in parts])
    return replace(parts[0], columns=columns, numbers=numbers, misfits=misfits)
