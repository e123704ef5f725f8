"""The container of a model: a zip file with one JSON record, and arrays in NumPy's format."""

import io
import json
import math
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np

from toolkit.checks import MAX_CELLS, is_sparse
from toolkit.storage.output import Place, check_output, replacing

VERSION = 1
"""Raise it with any change that a release which reads this version would misread."""

RECORD = "toolkit-model.json"
"""The first member. Its name stands at a fixed place in the file, and so marks a model, even a broken one."""
NAME_AT = 30

MAX_BYTES, MAX_RECORD_BYTES = 10 * MAX_CELLS, 100_000_000
"""Unpacked. There is room for a support as large as any dense X, and for the names of a million columns."""

CSR = ("data", "indices", "indptr")
"""The arrays of a sparse matrix."""


class ModelError(ValueError):
    """What is wrong with a model file, in words that follow its name."""


def _is_model(file: IO[bytes]) -> bool:
    return file.read(NAME_AT + len(RECORD))[NAME_AT:] == RECORD.encode()


def check_target(path: Place) -> Path:
    """Where a model may be saved. It replaces only a model, and so never the data that it came from."""
    target = check_output(path)
    if target.exists() and target.stat().st_size:
        with target.open("rb") as file:
            if not _is_model(file):
                raise ValueError(f"Saving would overwrite {path}, which is not a model. Choose another name.")
    return target


def _fits(record_bytes: int, array_bytes: int) -> bool:
    return record_bytes <= MAX_RECORD_BYTES and array_bytes <= MAX_BYTES


def _limits() -> str:
    return f"the limit of {MAX_BYTES:,} bytes of arrays and {MAX_RECORD_BYTES:,} of text"


def write(path: Place, record: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Equal models give equal bytes, since no time is recorded."""
    shapes = {name: array.shape for name, array in arrays.items()}
    text = json.dumps({"version": VERSION, **record, "arrays": shapes}, indent=1, allow_nan=False)
    members: dict[str, np.ndarray] = {}
    for name, array in arrays.items():
        members |= (
            {f"{name}.{part}": getattr(array, part) for part in CSR} if is_sparse(array) else {name: array}
        )
    if not _fits(len(text), sum(array.nbytes for array in members.values())):
        raise ValueError(f"The model is past {_limits()}.")
    check_target(path)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(RECORD), text)
        for name, array in members.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, (1, 0), allow_pickle=False)


def _content(archive: zipfile.ZipFile, name: str) -> bytes:
    """A member, checked against its CRC."""
    info = archive.getinfo(name)
    if info.compress_type != zipfile.ZIP_STORED:  # so that a small file cannot fill the memory
        raise ValueError(f"{name} is compressed")
    return archive.read(info)


def _dense(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    member = io.BytesIO(content := _content(archive, f"{name}.npy"))
    np.lib.format.read_magic(member)
    shape, _, dtype = np.lib.format.read_array_header_1_0(member)
    if dtype.kind not in "if" or math.prod(shape) * dtype.itemsize != len(content) - member.tell():
        raise ValueError(f"{name} does not hold the numbers that it declares")
    array = np.load(io.BytesIO(content), allow_pickle=False)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} is not finite")
    return array


def _array(archive: zipfile.ZipFile, name: str, shape: list[int]) -> Any:
    if f"{name}.data.npy" not in archive.namelist():
        return _dense(archive, name)
    from scipy.sparse import csr_array

    matrix = csr_array(tuple(_dense(archive, f"{name}.{part}") for part in CSR), tuple(shape))
    matrix.check_format()  # an index out of range would read outside the arrays
    return matrix


def read(file: IO[bytes]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The record and the arrays. Damage raises whatever the library that meets it does."""
    if not _is_model(file):
        raise ModelError("is not a toolkit model. Make one with tk.save or toolkit fit --save.")
    with zipfile.ZipFile(file) as archive:
        sizes = {
            member.filename: max(member.file_size, member.compress_size) for member in archive.infolist()
        }
        if not _fits(sizes.pop(RECORD), sum(sizes.values())):
            raise ModelError(f"is past {_limits()}.")
        record = json.loads(_content(archive, RECORD))
        if (version := record["version"]) > VERSION:
            raise ModelError(
                f"has format {version}, and this toolkit reads up to {VERSION}. Upgrade toolkit."
            )
        return record, {name: _array(archive, name, shape) for name, shape in record["arrays"].items()}
