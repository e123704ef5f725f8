"""A file of any length, read a block of rows at a time into the columns of a training file."""

import io
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from os import PathLike
from typing import IO

from toolkit.files import arrays, delimited
from toolkit.files.arrow import Cells
from toolkit.files.cells import DecimalMark
from toolkit.files.columns import match
from toolkit.files.data import Data, Grid, ReadError, Schema
from toolkit.files.delimited import Source
from toolkit.files.features import to_data
from toolkit.files.formats import NAMED, load, opened

LIBSVM_ROWS, LIBSVM_ENTRIES = 4096, 2**22
"""A block of a LIBSVM file has at most so many rows, and about so many entries in dense form."""


def _libsvm_grids(source: Source, like: Schema) -> Iterator[Grid]:
    lines = chain(io.StringIO(source.head), iter(source.piece, ""))
    height, start = min(LIBSVM_ROWS, LIBSVM_ENTRIES // len(like.features) + 1), 1
    while batch := list(islice(lines, height)):
        if any(line.partition("#")[0].strip() for line in batch):
            yield replace(arrays.from_libsvm("".join(batch), None, like, start), starts=False)
        start += height


def _delimited_grids(source: Source, header: bool | None) -> Iterator[Grid]:
    # The last block joins the one before, since a few rows cannot show whether theirs is a summary.
    grids = delimited.grids(source, header)
    last = list(islice(grids, 2))
    for grid in grids:
        yield replace(last[0], ends=False)
        last = [last[1], grid]
    yield delimited.joined(last)


def _ahead(grids: Iterator[Grid]) -> Iterator[Grid]:
    """Each block is split on another core, while the one before it is in use."""
    with ThreadPoolExecutor(1) as pool:
        grid = next(grids, None)
        while grid is not None:
            following = pool.submit(next, grids, None)
            yield grid
            grid = following.result()


def _grids(
    file: IO[bytes], suffix: str, header: bool | None, sheet: str | None, like: Schema
) -> Generator[Grid, None, None]:
    if suffix in NAMED or sheet is not None:
        yield load(file, suffix, False, header, sheet, like)
        return
    with Source(file) as source:
        libsvm = arrays.is_libsvm(source.head)
        grids = _libsvm_grids(source, like) if libsvm else _delimited_grids(source, header)
        yield from _ahead(grids) if file.seekable() else grids  # Ctrl-C cannot end a thread's wait for a pipe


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
    with opened(path) as (file, suffix), closing(_grids(file, suffix, header, sheet, like)) as grids:
        mark, used, complete = DecimalMark(decimal), None, False
        for grid in grids:
            label, features = used = used or match(grid, like, labelled=False)
            data = to_data(grid, None, features, mark, skip_incomplete, like)
            if label is not None:
                cells = grid.columns[label]
                cells = cells if isinstance(cells, Cells) else Cells.of(map(str, cells.tolist()))
                data = replace(data, labels=cells[grid.numbers.searchsorted(data.rows)])
            complete |= len(data.rows) > 0
            yield data
        if not complete:
            raise ReadError("No row is complete.")
