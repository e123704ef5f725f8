"""Opening a file, and handing it to the reader of its format."""

import bz2
import gzip
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

from toolkit.files import arrays, delimited, sheets
from toolkit.files.data import LIMITS, Grid, ReadError, check_limit

PACKED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}

UNREAD = """.xls .xlsb .ods .numbers .json .jsonl .xml .html .pdf .docx .parquet .feather .arrow .h5 .hdf5
    .npy .pkl .pickle .rds .rda .rdata .sav .dta .sas7bdat .db .sqlite .zip .tar .tgz .xz .zst .7z .rar"""
"""Refused by name: taken for text, they would get a message that hides the cause."""

SAVING = {".mat": " Save it with -v7.", ".npz": " Save it with np.savez, and text labels with .astype(str)."}
"""The usual remedy where a library refuses a file."""

NAMED = (".xlsx", ".xlsm", ".arff", ".mat", ".npz", *UNREAD.split())
"""A file with any other ending is delimited text or LIBSVM, as its content shows."""


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[tuple[IO[bytes], str]]:
    """The file, unpacked, and the suffix of its format. A failure to read it gains the file's name."""
    source = Path(path).expanduser()
    suffix = Path(source.stem if source.suffix in PACKED else source).suffix.lower()
    with PACKED.get(source.suffix, open)(source, "rb") as file:
        try:
            yield file, suffix
        except ReadError as error:
            raise ReadError(f"{path}: {error.args[0]}", *error.args[1:]) from None
        except UnicodeError:
            raise ReadError(f'{path}: It is not UTF-8 text. Save it as "CSV UTF-8", .xlsx or .mat.') from None
        except MemoryError:
            raise
        except Exception as error:  # the libraries fail on a damaged file in many ways
            problem = f"{path}: The file is not a readable {source.suffix} file ({error})."
            raise ReadError(problem + SAVING.get(suffix, "")) from error


def _from_text(content: io.BytesIO, suffix: str, label: Any, header: bool | None, like: Any) -> Grid:
    size, lines = len(content.getvalue()), content.getvalue().count(b"\n")
    source = delimited.Source(content)
    if suffix == ".arff":
        return sheets.from_arff(source.head + source.piece(size))
    if arrays.is_libsvm(source.head):
        return arrays.from_libsvm(source.head + source.piece(size), label, like)
    blocks = delimited.grids(source, header)
    first = next(blocks)
    check_limit(min(lines * len(first.headings), size // 2), "cells")  # before the rest is split
    return delimited.joined(chain([first], blocks))


def load(file: IO[bytes], suffix: str, label: Any, header: bool | None, sheet: Any, like: Any) -> Grid:
    """All of a file. A `label` of False means that it need hold none."""
    if suffix in UNREAD.split():
        raise ReadError(f"A {suffix} file cannot be read. Save it as CSV, .xlsx, .arff, .mat or .npz.")
    check_limit(os.fstat(file.fileno()).st_size, "bytes unpacked")
    content = io.BytesIO(file.read(LIMITS["bytes unpacked"] + 1))
    check_limit(len(content.getvalue()), "bytes unpacked")
    if suffix in (".xlsx", ".xlsm", ".npz"):
        check_limit(sum(part.file_size for part in ZipFile(content).infolist()), "bytes unpacked")
    if suffix in (".xlsx", ".xlsm"):
        return sheets.from_workbook(content, sheet, header)
    if sheet is not None:
        raise ReadError("Only a workbook has sheets.", "Leave out sheet=.")
    if suffix in (".mat", ".npz"):
        return (arrays.from_matlab if suffix == ".mat" else arrays.from_numpy)(content, label)
    return _from_text(content, suffix, label, header, like)
