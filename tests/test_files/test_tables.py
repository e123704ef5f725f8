"""Delimited text and ARFF, in the forms that people and programs write."""

import bz2
import gzip

import numpy as np
import pandas as pd
import pytest

from tests.test_files.samples import BODY, CLEAN, GERMAN, LABELS, X
from toolkit.files.data import LIMITS

FORMS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "tabs for alignment": CLEAN.replace(",", "\t").replace("7\t", "7\t\t"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "decimal commas and spaces": GERMAN.replace(";", " "),
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "quoted decimal commas": "".join('"' + line.replace(";", '","') + '"\n' for line in GERMAN.split()),
    "thousands": CLEAN.replace("1200.25", '"1,200.25"'),
    "German thousands": GERMAN.replace("1200", "1.200"),
    "French thousands": GERMAN.replace("1200", "1\u202f200"),
    "true minus": CLEAN.replace("-", "−"),
    "stray spaces": CLEAN.replace(",", " ,\xa0 "),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n"),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.split()),
    "title": "My data\n\n" + CLEAN,
    "padded title": "My data,,\nYear,2020,\n" + CLEAN,
    "title as wide as the table": "Flowers, measured, by me\n" + CLEAN,
    "title above spaces": "Some data that I measured\n" + CLEAN.replace(",", " "),
    "Excel's sep line": "sep=;\n" + GERMAN,
    "savetxt": "# " + CLEAN,
    "savetxt with spaces": "# " + CLEAN.replace(",", " "),
    "id": "ID,a,b,kind\n" + "".join(f"p{i},{line}\n" for i, line in enumerate(BODY.split())),
    "R's row names": "a,b,kind\n" + "".join(f'"{i}",{line}\n' for i, line in enumerate(BODY.split(), 1)),
}


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_clean_result(read, text):
    data = read(text)
    assert (data.X.tolist(), data.labels.tolist()) == (X, LABELS)
    assert (data.features, data.label) == (["a", "b"], "kind")


@pytest.mark.parametrize("title", ["", "My data\n", "# one, two\n"])
def test_no_header(read, title):
    data = read(title + BODY)
    assert (data.X.tolist(), data.features, data.label) == (X, ["x1", "x2"], "x3")


def test_rows_are_the_files_own_and_what_is_left_out_is_reported(read):
    data = read('Title\n\nid,a,"two\nlines",class\n1,0,5,p\n\n2,1,6,q\n')
    assert data.rows.tolist() == [5, 7]
    assert data.features == ["a", "two lines"]
    assert data.notes == ["left out the title: row 1", "left out column 1 (id): an id or index"]


@pytest.mark.parametrize("top", ["a,b,class,when\n", "Measured 12:30\n", ""])
@pytest.mark.parametrize("separator", ",;|\t")
def test_a_time_of_day_is_not_a_libsvm_pair(read, top, separator):
    text = top + "1,2,n,2024-01-05 12:30\n3,4,p,2024-01-06 13:30\n"
    assert read(text.replace(",", separator), drop=4).X.tolist() == [[1, 2], [3, 4]]


ARFF = """% Comments, which hold 1, 2, 3
@RELATION 'two words'
@attribute 'a' integer
@attribute b REAL
@attribute note string
@attribute class { no, 'y\u00e9s, sir' }

@data
1.234,-2,'x y',no
% between the rows
{0 7, 2 z, 3 'y\u00e9s, sir'}
?,1,?,no
"""


def test_arff(read):
    data = read(ARFF, "data.arff", drop="note", skip_incomplete=True)
    assert (data.X.tolist(), data.labels.tolist()) == ([[1.234, -2], [7, 0]], ["no", "y\u00e9s, sir"])
    assert (data.features, data.rows.tolist(), data.skipped) == (["a", "b"], [9, 11], (12,))
    with pytest.raises(ValueError, match=r"maybe .* line 13"):
        read(ARFF + "1,2,x,maybe\n", "data.arff")
    with pytest.raises(ValueError, match="no rows"):
        read(ARFF[: ARFF.index("1.234")], "data.arff")


@pytest.mark.parametrize(("name", "pack"), [("data.csv.gz", gzip.compress), ("data.bz2", bz2.compress)])
def test_a_compressed_file(read, monkeypatch, name, pack):
    assert read(pack(GERMAN.encode()), name).X.tolist() == X
    with pytest.raises(ValueError, match=r"not a readable \.(gz|bz2) file"):
        read(pack(CLEAN.encode())[:-9], name)
    monkeypatch.setitem(LIMITS, "bytes unpacked", 1000)
    with pytest.raises(ValueError, match="limit of 1,000 bytes unpacked"):
        read(pack(CLEAN.encode() * 100), name)


def test_labels_that_differ_only_in_case_are_pointed_out(read):
    assert "separate classes: No, no" in repr(read(CLEAN + "1,2,No\n"))


def test_a_long_file_keeps_every_digit(read):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(3000, 3)), columns=list("abc")).assign(y=rng.integers(3, size=3000))
    for options in {}, {"sep": ";", "decimal": ","}:
        features, labels = read(frame.to_csv(**options))
        np.testing.assert_array_equal(np.c_[features, labels], frame)


@pytest.mark.parametrize("separator", "\t,")
def test_numbers_in_a_remark_do_not_make_spaces_the_separator(read, separator):
    rows = [("size", "note", "class"), *((f"{i}.5", "seen 7 of 9 times", "ab"[i % 2]) for i in range(4))]
    data = read("\n".join(map(separator.join, rows)), label="class", drop="note")
    assert data.X.tolist() == [[0.5], [1.5], [2.5], [3.5]]
