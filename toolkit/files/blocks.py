"""A file of any length, read a block of rows at a time into the columns of a training file."""

import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from os import PathLike
from typing import IO, Any

import numpy as np

from toolkit.files import arrays, sheets
from toolkit.files.cells import DecimalMark
from toolkit.files.columns import match
from toolkit.files.data import LIMITS, SAMPLE, Data, Grid, ReadError, Schema, check_limit
from toolkit.files.features import to_data
from toolkit.files.formats import NAMED, check_text, load, opened
from toolkit.files.layout import find_table, with_rows

PIECE = 2**20
"""So many characters are read at once. They are as many as decide the separator."""

ROWS = 1024
"""The cells of so many rows stay in the processor's cache, and a kernel takes them without padding."""

CELLS, ENTRIES = 2**18, 2**22
"""A wide file's blocks have fewer rows: they hold about so many strings, or dense features of LIBSVM."""


def _pieces(file: IO[bytes]) -> Iterator[str]:
    """The text, in pieces of whole lines."""
    with io.TextIOWrapper(file, "utf-8-sig") as text:
        while piece := text.read(PIECE):
            rest = text.readline(LIMITS["characters in a line"] + 1)
            check_limit(len(rest), "characters in a line")
            yield check_text(piece + rest)


def _batches(items: Iterator[Any], size: int) -> Iterator[tuple[list[Any], bool]]:
    """Lists of `size` items, and whether each is the last, which takes the remainder too."""
    batch = list(islice(items, size))
    while len(following := list(islice(items, size))) == size:
        yield batch, False
        batch = following
    yield batch + following, True


def _text_grids(file: IO[bytes], like: Schema, header: bool | None) -> Iterator[Grid]:
    pieces = _pieces(file)
    head = next(pieces, "")
    lines = chain.from_iterable(map(io.StringIO, chain([head], pieces)))
    if arrays.is_libsvm(head):
        height = min(ROWS, ENTRIES // len(like.features) + 1)
        for index, (batch, ends) in enumerate(_batches(lines, height)):
            if any(line.partition("#")[0].strip() for line in batch):
                grid = arrays.from_libsvm("".join(batch), None, like, start=1 + index * height)
                yield replace(grid, starts=not index, ends=ends)
        return
    separator, width = sheets.find_separator(head)
    rows = (numbered for numbered in sheets.split(lines, separator) if any(numbered[1]))
    height = max(min(ROWS, CELLS // (width + 1)), 2 * SAMPLE)  # the first block must show the layout
    batches = _batches(rows, height)
    batch, ends = next(batches)
    yield (first := replace(find_table(batch, header, separator), ends=ends))
    for batch, ends in batches:
        yield with_rows(replace(first, notes=[], starts=False, ends=ends), *map(list, zip(*batch)))


def read_blocks(
    path: str | PathLike[str],
    like: Schema,
    *,
    skip_incomplete: bool = False,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Iterator[Data]:
    """The rows of `read(path, like=like, label=False)`. Formats other than text come as one block.

    If the file has the label's column, `labels` holds its cells as they stand, gaps included.
    """
    with opened(path) as (file, suffix):
        whole = suffix in NAMED or sheet is not None
        grids = [load(file, suffix, False, header, sheet, like)] if whole else _text_grids(file, like, header)
        mark, used, complete = DecimalMark(decimal), None, False
        for grid in grids:
            label, features = used = used or match(grid, like, labelled=False)
            data = to_data(grid, None, features, mark, skip_incomplete, like)
            if label is not None:
                cells = np.array(grid.columns[label], object)
                data = replace(data, labels=cells[np.isin(grid.numbers, data.rows)])
            complete |= len(data.rows) > 0
            yield data
        if not complete:
            raise ReadError("No row is complete.")
