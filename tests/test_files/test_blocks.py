"""A file that is read in blocks gives what it gives when read whole."""

import gzip
import tracemalloc

import numpy as np
import pyarrow as pa
import pytest

from toolkit.files import blocks, delimited
from toolkit.files.data import LIMITS

ROWS = 2000
KINDS = ["a\nc"] + ["a c", "b c"] * 20
LINES = [f'{i * 37 % 1000 / 8},"{KINDS[i % 41]}",{i % 11 + 1}.125,{"pq"[i % 3 > 0]}' for i in range(ROWS)]
HEADER = "u,kind,v,class"


def table(lines=LINES, header=HEADER):
    return "\n".join([header, *lines, ""])


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "LIBSVM_ROWS", 300)
    monkeypatch.setattr(delimited, "HEAD", 5000)
    monkeypatch.setattr(delimited, "PIECE", 5000)
    monkeypatch.setattr(delimited, "PIECE_PER_COLUMN", 1)


@pytest.fixture
def train(read):
    return read(table())


@pytest.fixture
def in_blocks(tmp_path):
    def in_blocks(text, like, name="data.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return list(blocks.read_blocks(tmp_path / name, like, **options))

    return in_blocks


FILES = {
    "clean": table(),
    "packed": gzip.compress(table().encode()),
    "untidy": "\ufeffTitle\n\n" + table(LINES[:900] + [",,,"] * 900 + LINES[900:]).replace("\n", "\r\n"),
    "no header": table(header=""),
    "German": table().replace(",", ";").replace(".", ","),
    "blocks with no complete row": table(LINES[:500] + ['?,"a c",1,p'] * 1000 + LINES),
    "bad rows": table([*LINES[:700], "1,z,2,p", *LINES, "1,a c,2,p,3", *LINES, "1,a c,2,Total"]),
    "a mark that only the first block shows": table(
        ["0,5;a c;1;p"] + ["1.234;a c;2;q"] * ROWS, "u;kind;v;class"
    ),
}


@pytest.mark.parametrize("form", FILES)
def test_the_blocks_add_up_to_the_whole(read, in_blocks, train, form):
    name = "data.csv.gz" if form == "packed" else "data.csv"
    whole = read(FILES[form], name, like=train, skip_incomplete=True)
    parts = in_blocks(FILES[form], train, name, skip_incomplete=True)
    assert len(parts) > 3
    for field in "X", "rows", "labels", "skipped":
        joined = np.concatenate([getattr(part, field) for part in parts])
        assert joined.tolist() == np.asarray(getattr(whole, field)).tolist()


def test_libsvm_rows_keep_their_numbers(read, in_blocks):
    text = "# made by hand\n\n" + "".join(f"{i % 2} {i % 5 + 1}:{i}\n" for i in range(ROWS))
    whole = read(text)
    parts = in_blocks(text, whole)
    assert len(parts) > 3
    np.testing.assert_array_equal(np.concatenate([part.X for part in parts]), whole.X)
    np.testing.assert_array_equal(np.concatenate([part.rows for part in parts]), whole.rows)
    with pytest.raises(ValueError, match="Row 1501 is not in LIBSVM's form"):
        in_blocks("1 1:1\n" * 1500 + "1 x\n", whole)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table([*LINES, "1,z,2,p"]), r"Row 2051, column 2 \(kind\) has 'z'.*drop such rows"),
        (table(["1.234,a c,2,p"] * ROWS + ['"0,5",a c,2,p']), "Row 2.* could be 1.234 or 1234"),
        (table([*LINES, '"0,5",a c,2,p']), "could be"),
        (table() + "\0", "not UTF-8"),
        (table() + "1" * 20_000, "limit of 10,000 characters in a line"),
        ("", "empty"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_late_fault_is_named(in_blocks, train, monkeypatch, text, message):
    monkeypatch.setitem(LIMITS, "characters in a line", 10_000)
    with pytest.raises(ValueError, match=rf"data\.csv: .*{message}"):
        in_blocks(text, train)


def test_a_file_with_no_complete_row_is_refused(in_blocks, train):
    with pytest.raises(ValueError, match="No row is complete"):
        in_blocks(table(["1,z,2,p"] * ROWS), train, skip_incomplete=True)


def test_memory_does_not_grow_with_the_file(tmp_path, train):
    def peak(copies):
        (tmp_path / "long.csv").write_text(table(LINES * copies))
        rows, arrow, before = 0, 0, pa.total_allocated_bytes()
        tracemalloc.start()
        try:
            for part in blocks.read_blocks(tmp_path / "long.csv", train):
                rows, arrow = rows + len(part.X), max(arrow, pa.total_allocated_bytes() - before)
            assert rows == ROWS * copies
            return tracemalloc.get_traced_memory()[1] + arrow
        finally:
            tracemalloc.stop()

    short = peak(2)
    assert peak(10) < 1.2 * short
    assert peak(30) < 1.5 * short  # Python 3.11 takes a fifth more by then, and no more after it
