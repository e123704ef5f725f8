"""Columns of text in Arrow, which splits, searches and converts them without making Python's strings.

`pa.array`, `pa.scalar` and `to_numpy` import pandas wherever it is installed, so they are not used.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

BATCH = 4096
"""Cells become Python's strings so many at a time, since a search may end at the first."""


def _from_numpy(values: np.ndarray) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def _to_numpy(array: pa.Array, dtype: Any) -> np.ndarray:
    return np.from_dlpack(array.cast(pa.from_numpy_dtype(dtype)))


class Cells(Sequence[str]):
    """One column. Like an array, it takes a slice, a mask or indices."""

    def __init__(self, array: pa.Array) -> None:
        self.array = array

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Cells":
        encoded = [text.encode(errors="backslashreplace") for text in texts]
        ends = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
        return cls(pa.StringArray.from_buffers(len(encoded), *map(pa.py_buffer, (ends, b"".join(encoded)))))

    @classmethod
    def joined(cls, parts: Iterable["Cells"]) -> "Cells":
        return cls(pa.concat_arrays([part.array for part in parts]))

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, int | np.integer):
            return self.array[index].as_py()
        if isinstance(index, slice):
            index = np.arange(*index.indices(len(self)))
        return Cells(self.array.take(_from_numpy(np.flatnonzero(index) if index.dtype == bool else index)))

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), BATCH):
            yield from self.array[start : start + BATCH].to_pylist()

    def distinct(self) -> tuple[list[str], np.ndarray]:
        """The different cells, and each row's index among them."""
        encoded = self.array.dictionary_encode()
        return encoded.dictionary.to_pylist(), _to_numpy(encoded.indices, np.int32)

    def mapped(self, function: Callable[[str], Any]) -> np.ndarray:
        """The function of each cell. It is called once for each different one."""
        cells, codes = self.distinct()
        return np.array([function(cell) for cell in cells])[codes]

    def filled(self) -> np.ndarray:
        return _to_numpy(pc.binary_length(self.array), np.int32) > 0

    def content(self) -> bytes:
        """The cells, end to end."""
        _, ends, text = self.array.buffers()
        return text[: np.frombuffer(ends, np.int32)[len(self)]].to_pybytes()

    def matches(self, pattern: str) -> np.ndarray:
        """Whether each whole cell matches a pattern of RE2."""
        return _to_numpy(pc.match_substring_regex(self.array, f"^(?:{pattern})$"), np.int8) > 0

    def floats(self, decimal: str = ".") -> np.ndarray:
        """A cell that is not a plain number raises a ValueError."""
        array = self.array if decimal == "." else pc.replace_substring(self.array, decimal, ".")
        return _to_numpy(array, np.float64)


def from_text(text: str, separator: str, width: int) -> list[Cells]:
    """The columns, without the space round each cell. A row of another width raises a ValueError.

    A blank line gives a row of empty cells.
    """
    content, names = text.encode(), list(map(str, range(width)))
    table = pyarrow.csv.read_csv(
        pa.py_buffer(content),
        pyarrow.csv.ReadOptions(column_names=names, block_size=len(content), use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    return [Cells(pc.utf8_trim_whitespace(column.combine_chunks())) for column in table.columns]


def to_lines(columns: Sequence[Cells | np.ndarray]) -> bytes:
    """CSV, from cells that have any quotes already. A float gets the fewest digits that give it back."""
    comma, newline, nothing = Cells.of([",", "\n", ""]).array
    arrays = (each.array if isinstance(each, Cells) else _from_numpy(each) for each in columns)
    lines = pc.binary_join_element_wise(*(array.cast(pa.string()) for array in arrays), comma)
    return Cells(pc.binary_join_element_wise(lines, nothing, newline)).content()
