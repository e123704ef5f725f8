"""Users' data files: delimited text, Excel, ARFF, MATLAB, NumPy and LIBSVM."""

import bz2
import gzip
import io
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

from toolkit.files import arrays, sheets
from toolkit.files.cells import to_data
from toolkit.files.columns import choose, match
from toolkit.files.data import LIMITS, Column, Data, Grid, ReadError, check_limit

__all__ = ["Data", "read"]

PACKED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}

UNREAD = """.xls .xlsb .ods .numbers .json .jsonl .xml .html .pdf .docx .parquet .feather .arrow .h5 .hdf5
    .npy .pkl .pickle .rds .rda .rdata .sav .dta .sas7bdat .db .sqlite .zip .tar .tgz .xz .zst .7z .rar"""
"""Refused by name: taken for text, they would get a message that hides the cause."""

SAVING = {".mat": " Save it with -v7.", ".npz": " Save it with np.savez, and text labels with .astype(str)."}
"""The usual remedy where a library refuses a file."""


def _load(file: IO[bytes], suffix: str, label: Any, header: bool | None, sheet: Any, like: Any) -> Grid:
    if suffix in UNREAD.split():
        raise ReadError(f"A {suffix} file cannot be read. Save it as CSV, .xlsx, .arff, .mat or .npz.")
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
    text = io.TextIOWrapper(content, "utf-8-sig").read()
    if "\0" in text:
        raise UnicodeError
    if suffix == ".arff":
        return sheets.from_arff(text)
    return arrays.from_libsvm(text, label, like) if arrays.is_libsvm(text) else sheets.from_text(text, header)


def read(
    path: str | PathLike[str],
    *,
    label: Column | None = None,
    features: Column | Iterable[Column] | None = None,
    drop: Column | Iterable[Column] = (),
    skip_incomplete: bool = False,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    like: Data | None = None,
) -> Data:
    r"""The patterns and labels in a file. The result unpacks: `X, labels = tk.read("iris.csv")`.

    Args:
        path: The file.
        label, features, drop: Columns, by name or by number from 1.
        skip_incomplete: Whether to leave out rows with a missing value.
        header, decimal, sheet: These settle what a file leaves in doubt.
        like: An earlier result, into whose columns to read a test file.

    >>> import pathlib
    >>> _ = pathlib.Path("points.csv").write_text("x,y,class\n0,0,no\n2,1,yes\n")
    >>> tk.read("points.csv").X.tolist()
    [[0.0, 0.0], [2.0, 1.0]]
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
    if like is not None and (label is not None or features is not None or drop):
        raise ValueError("like fixes the columns, so it cannot go with label, features or drop.")
    source, listed = Path(path).expanduser(), features is not None or like is not None
    suffix = Path(source.stem if source.suffix in PACKED else source).suffix.lower()
    with PACKED.get(source.suffix, open)(source, "rb") as file:
        try:
            check_limit(source.stat().st_size, "bytes unpacked")
            grid = _load(file, suffix, label, header, sheet, like)
            used = choose(grid, label, features, drop) if like is None else match(grid, like)
            return to_data(grid, *used, decimal, skip_incomplete, listed)
        except ReadError as error:
            raise ReadError(f"{path}: {error.args[0]}", *error.args[1:]) from None
        except UnicodeError:
            raise ReadError(f'{path}: It is not UTF-8 text. Save it as "CSV UTF-8", .xlsx or .mat.') from None
        except MemoryError:
            raise
        except Exception as error:  # the libraries fail on a damaged file in many ways
            problem = f"{path}: The file is not a readable {source.suffix} file ({error})."
            raise ReadError(problem + SAVING.get(suffix, "")) from error
