"""Arrow takes the regular pieces of a long file. The csv module alone, and `float`, are the oracles."""

import csv
import io
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from toolkit.files import delimited
from toolkit.files.arrow import Cells, to_lines
from toolkit.files.cells import to_numbers
from toolkit.files.data import ReadError

CELLS = [
    "1",
    "-2.5",
    "",
    " 3 ",
    "\xa04",
    "é",
    '"a"',
    '"a,;b"',
    ' "q"',
    '"x""y"',
    '"u\nv"',
    'a"b',
    '"c"d',
    '"open',
]
LINES = st.lists(st.lists(st.sampled_from(CELLS), max_size=4) | st.just(["5", "6", "7"]), max_size=8)


def table_of(text, head, piece):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"HEAD": head, "PIECE": piece, "PIECE_PER_COLUMN": 0, "LAYOUT_ROWS": 0}.items():
            patch.setattr(delimited, name, value)
        try:
            with delimited.Source(io.BytesIO(text.encode())) as source:
                grid = delimited.joined(delimited.grids(source, None))
        except ReadError as error:
            return str(error)
    return grid.numbers.tolist(), list(map(list, grid.columns)), grid.misfits


@settings(max_examples=400)
@given(
    lines=LINES, separator=st.sampled_from(",;\t "), end=st.sampled_from(["", "\n"]), piece=st.integers(1, 30)
)
@example(lines=[["1", "2", '"u\nv"'], ["5", "6", "7"]], separator=",", end="\n", piece=1)
def test_any_cut_into_pieces_gives_the_table_that_the_csv_module_does(lines, separator, end, piece):
    head = "a,b,c\n".replace(",", separator) + "1,2,3\n".replace(",", separator) * 200
    text = head + "\n".join(map(separator.join, lines)) + end
    assert table_of(text, len(head) - 1, piece) == table_of(text, len(text), piece)


@pytest.mark.parametrize("line", ["1,2.5,a", '1,2,"a, b"', "1, 2, a", "1;2,5;a;", " 1  2\ta", "1,,a\n"])
def test_only_the_head_of_a_regular_file_goes_through_the_csv_module(read, monkeypatch, line):
    calls, rows = [], delimited._rows
    monkeypatch.setattr(delimited, "HEAD", 5000)
    monkeypatch.setattr(delimited, "_rows", lambda *args: calls.append(args) or rows(*args))
    data = read("\n".join([line, line.replace("a", "z")] * 2000), label=3, features=1)
    assert len(data.X) == 4000
    assert len(calls) == 1


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1),
    st.sampled_from(".,"),
    st.booleans(),
)
def test_floats_are_read_and_written_to_the_bit(values, decimal, gap):
    texts = [repr(value).replace(".", decimal) for value in values] + ["?"] * gap
    np.testing.assert_array_equal(to_numbers(Cells.of(texts), decimal), values + [np.nan] * gap)
    written = csv.reader(io.StringIO(to_lines([np.arange(len(values)), np.array(values)]).decode()))
    assert [(int(row), float(value)) for row, value in written] == list(enumerate(values))


def test_reading_and_writing_import_no_pandas(tmp_path):
    (tmp_path / "data.csv").write_text("x,kind,class\n1,a,p\n?,b,q\n2,b,q\n3,a,p\n")
    script = (
        "import sys, toolkit as tk; from toolkit.files.arrow import to_lines\n"
        "to_lines([tk.read(sys.argv[1], skip_incomplete=True).rows]); assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "data.csv"], check=True)
