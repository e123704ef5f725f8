"""Users' data files: delimited text, Excel, MATLAB and LIBSVM."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from toolkit.files import arrays, sheets
from toolkit.files.columns import from_sheet
from toolkit.files.data import Column, Data, Request

__all__ = ["Data", "read"]

MAX_BYTES = 1_000_000_000


def _text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ValueError('The file is not UTF-8 text. Save it as "CSV UTF-8", .xlsx or .mat.')
    return text


def _read(path: Path, request: Request) -> Data:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise ValueError(f"The file has {size:,} bytes, past the limit of {MAX_BYTES:,}.")
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return from_sheet(sheets.from_workbook(path, request.sheet), request)
    if suffix in (".xls", ".xlsb", ".ods", ".numbers"):
        raise ValueError(f"A {suffix} workbook cannot be read. Save it as .xlsx or CSV.")
    if request.sheet is not None:
        raise ValueError("--sheet is for .xlsx workbooks.")
    if suffix == ".mat":
        return arrays.from_matlab(path, request)
    text = _text(path)
    return (
        arrays.from_libsvm(text, request)
        if arrays.is_libsvm(text)
        else from_sheet(sheets.from_text(text), request)
    )


def read(
    path: str | PathLike[str],
    *,
    label: Column | None = None,
    drop: Column | Iterable[Column] = (),
    skip_incomplete: bool = False,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    like: Data | None = None,
) -> Data:
    """The patterns and labels in a file. The result unpacks: `X, labels = tk.read("iris.csv")`.

    `label` and `drop` give columns by name, or by number from 1. `header`, `decimal` and `sheet` settle what
    a file leaves in doubt. `like` reads a test file into the columns of an earlier result. Errors name these
    keywords as the command spells them: `--skip-incomplete` is `skip_incomplete=True`.
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
    if like is not None and (label is not None or drop):
        raise ValueError("like fixes the columns, so it cannot go with label or drop.")
    drop = tuple(drop) if isinstance(drop, Iterable) and not isinstance(drop, str) else (drop,)
    try:
        return _read(
            Path(path).expanduser(), Request(label, drop, skip_incomplete, header, decimal, sheet, like)
        )
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
