"""Delimited text, and what every table goes through."""

import bz2
import gzip

import numpy as np
import pandas as pd
import pytest

import toolkit as tk
from toolkit.files.data import LIMITS

X = [[1.5, -2], [1200.25, 3], [0.125, 4], [7, 5.5]]
LABELS = ["no", "no", "yes", "yes"]
CLEAN = "a,b,kind\n1.5,-2,no\n1200.25,3,no\n0.125,4,yes\n7,5.5,yes\n"
BODY = CLEAN.partition("\n")[2]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(text, name="data.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tk.read(tmp_path / name, **options)

    return read


def numbered(heading, rows=12, start=1):
    """A file whose first column counts the rows, and alone would separate the classes."""
    body = "".join(f"{start + i},{i % 3},{'FM'[2 * i >= rows]}\n" for i in range(rows))
    return body if heading is None else f"{heading},w,sex\n{body}"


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


def test_an_index_that_pandas_saved_twice(read):
    frame = pd.DataFrame(X, columns=["a", "b"], index=[8, 3, 3, 1]).assign(kind=LABELS)
    features, labels = read(frame.reset_index(names="Unnamed: 0").to_csv())
    assert (features.tolist(), labels.tolist()) == (X, LABELS)


@pytest.mark.parametrize(
    ("text", "label", "classes"),
    [
        ("x,y,class\n0,0,1\n1,1,2\n0,1,3\n", "class", [1, 2, 3]),
        ("Target,a\n2,0\n1,1\n0,0\n", "Target", [2, 1, 0]),
        ("a,b,y\n0,5,0\n1,6,1\n0,7,2\n", "y", [0, 1, 2]),
        ("x,y\n0.5,y\n1,n\n2,y\n3,n\n", "y", ["y", "n", "y", "n"]),
        ("x,y,colour\n0,0,red\n1,1,red\n0,1,blue\n", "colour", ["red", "red", "blue"]),
        ("a,ill,c\n1,+1,4\n2,-1,5\n3,1.0,6\n", "ill", [1, -1, 1]),
        ("1,+\n2,-\n3,-\n", "x2", ["+", "-", "-"]),
        ("a,pain\n1,None\n2,mild\n", "pain", ["None", "mild"]),
        ("a,b\n1,caf\u00e9\n2,cafe\u0301\n3,t\n", "b", None),
        ("kind,a\np,1.5\np,1.5\nq,2.5\nq,3.5\n", "kind", ["p", "p", "q", "q"]),
        ("a,class_id\n1.5,7\n2.5,7\n3.5,8\n", "class_id", [7, 7, 8]),
        ("a,tag\n1,#1\n2,#yes!\n", "tag", ["#1", "#yes!"]),
        ("0,1,label\n5,6,p\n7,8,q\n", "label", ["p", "q"]),
    ],
)
def test_the_label_is_found(read, text, label, classes):
    data = read(text, label=None if classes else label)
    assert (data.label, data.labels.tolist()) == (label, classes or ["café", "café", "t"])


@pytest.mark.parametrize(("label", "drop"), [("c", "a"), (3, 1), ("3", ["1"]), ("C", "a,1")])
def test_columns_by_name_or_number(read, label, drop):
    data = read("a,b,c\n0,5,0\n1,6,1\n", label=label, drop=drop)
    assert (data.X.tolist(), data.label, data.features) == ([[5], [6]], "c", ["b"])


FAULTS = [
    ("a,b,c\n0,5,0\n1,6,1\n0,7,1\n", r"c \(column 3\), a \(column 1\)\. Choose one with label="),
    ("class,x,label\n0,5,0\n1,6,1\n", r"label: label \(column 3\), class \(column 1\)\."),
    ("x,y,z\n1,5,0\n2,6,1\n3,7,1\n", r"label: z \(column 3\), y \(column 2\)\."),
    ("x,y\n0.5,1.25\n2,3.5\n-1.5,4\n", r"label: y \(column 2\), x \(column 1\)\."),
    ("who,a,ill\np,1,0\nq,2,1\nr,3,1\n", r"label: ill \(column 3\), who \(column 1\)\."),
    ("age,smoker,sick\n30,no,0\n40,yes,0\n50,no,1\n60,yes,1\n", r"sick \(column 3\), smoker \(column 2\)\."),
    ("0.5,1,1\n0.7,0,1\n2.5,1,2\n2.7,0,2\n4.5,1,3\n4.9,0,3\n", r"x3 \(column 3\), x2 \(column 2\)\."),
    ("x,y,sex,ill\n1,5,F,0\n2,6,M,0\n3,7,F,1\n4,8,M,1\n", r"ill \(column 4\), sex \(column 3\)\."),
    ("a,sex,class_id\n1,F,1\n2,M,2\n3,F,3\n4,M,3\n", r"class_id \(column 3\), sex \(column 2\)\."),
    *(
        (CLEAN.replace("3,no", f"3,{e}"), "Row 3.* has no label")
        for e in ("#NULL!", "#SPILL!", "#CALC!", "#DIV/0!", "#N/A", "#NAME?", "#WERT!", "Err:502")
    ),
    ("who,a,class\np,1,0\nq,2,1\n", r"Row 2, column 1 \(who\) has 'p'.*drop=1"),
    (CLEAN.replace("0.125", ""), r"Row 4, column 1 \(a\) is empty.*skip_incomplete=True"),
    (CLEAN.replace("0.125", "1_2"), r"Row 4, column 1 \(a\) has '1_2'"),
    (CLEAN.replace("5.5", "inf"), r"Row 5, column 2 \(b\) has 'inf'"),
    (CLEAN.replace("3,no", "3,NA"), r"Row 3, column 3 \(kind\) has no label"),
    (CLEAN.replace("3,no", "3"), r"Row 3, column 3 \(kind\) has no label"),
    (CLEAN.replace("1.5", "1,5"), "Row 2 has 4 cells"),
    (CLEAN.replace("3,no", '3,"no'), "Row 3 seems to open a quote"),
    (BODY.replace("1.5", "abc"), "Row 1, column 1 has 'abc'"),
    (BODY.replace("1.5,-2", "?,?"), r"Row 1, column 1 has '\?'"),
    (BODY.replace("1.5,-2", ","), "Row 1, column 1 is empty"),
    ("abc,no\n1,no\n2,yes\n3,no\n", "Row 1, column 1 has 'abc'"),
    (CLEAN + "1208.875,10.5,Total\n", "Row 6 is headed 'Total'"),
    (CLEAN.replace("kind", "kind\ncm,kg,-"), r"Row 2, column 1 \(a\) has 'cm'"),
    (CLEAN.replace("1.5,-2", "lost,broken"), r"Row 2, column 1 \(a\) has 'lost'"),
    (BODY.replace("1.5,-2", "lost,broken"), "Row 1, column 1 has 'lost'"),
    (CLEAN + CLEAN, r"Row 6, column 1 \(a\) has 'a'"),
    (CLEAN.replace(",", " ").replace("a b", "a in cm b"), "header in row 1 has 5 cells"),
    ("a;class\n1,234;p\n5;q\n", "could be 1.234 or 1234"),
    ("a;class\n1.234;p\n5;q\n", "could be 1.234 or 1234"),
    ("400,500,kind\n" + BODY, "header=True or header=False"),
    ("0,1,2\n1.5,3,0\n2.5,4,1\n3.5,5,1\n", "header=True or header=False"),
    ("a,y\n" + "".join(f"{i},{i / 7}\n" for i in range(30)), "30 different values"),
    (CLEAN.encode("utf-16"), "not UTF-8"),
    (CLEAN.replace("no", "né").encode("cp1252"), "not UTF-8"),
    ("a,b,class\n", "no rows"),
    ("1\n2\n", "two columns"),
    ("\n \n", "empty"),
]


@pytest.mark.parametrize(("text", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_a_fault_is_named(read, text, message):
    with pytest.raises(ValueError, match=rf"data\.csv: .*{message}"):
        read(text)


def test_the_likely_labels_are_listed_first(read):
    rng = np.random.default_rng(0)
    frame = (
        pd.DataFrame(rng.normal(size=(30, 14)))
        .add_prefix("c")
        .assign(c11=np.arange(30) % 4, c13=np.arange(30) % 5)
    )
    with pytest.raises(ValueError, match=r"label: c13 \(column 14\), c11 \(column 12\), c0 "):
        read(frame.to_csv(index=False))


@pytest.mark.parametrize(
    "heading",
    [
        "rownames",
        "row.names",
        "Index",
        "row_idx",
        "Row number",
        "...1",
        "patient_id",
        "PassengerId",
        "ID no.",
    ],
)
def test_an_index_or_id_is_left_out_and_reported(read, heading):
    data = read(numbered(heading, rows=4))
    assert (data.features, data.notes) == (["w"], [f"left out column 1 ({heading}): an id or index"])
    assert read(numbered(heading), features=[heading, "w"]).features == [heading, "w"]


@pytest.mark.parametrize("heading", ["acid", "LIPID", "Idle", "width", "index", "body mass index"])
def test_a_measurement_is_no_id(read, heading):
    assert read(CLEAN.replace("a,", f"{heading},")).features == [heading, "b"]


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("heading", ["X", "No", None])
def test_a_column_that_counts_the_rows_needs_a_choice(read, heading, start):
    text = numbered(heading, start=start)
    with pytest.raises(ValueError, match=r"Column 1 .*count the rows.*drop=1.*features="):
        read(text + "Total,12,\n", skip_incomplete=True)
    kept = read(text, features=[1, 2])
    assert (read(text, drop=1).X.shape, kept.X.shape, read(text, like=kept).X.shape) == (
        (12, 1),
        (12, 2),
        (12, 2),
    )


def test_a_count_is_a_feature_in_a_short_file_or_alone(read):
    assert read("x,label\n1,0\n2,0\n3,1\n").X.tolist() == [[1], [2], [3]]
    assert read(numbered("t", rows=9)).features == ["t", "w"]
    assert read(numbered("t"), drop="w").features == ["t"]


@pytest.mark.parametrize(
    ("options", "features"),
    [
        ({"features": ["c", "a"]}, "ca"),
        ({"features": "c,a"}, "ca"),
        ({"features": np.array([3, 1])}, "ca"),
        ({"features": 2}, "b"),
        ({"features": "1-3", "drop": "b"}, "ac"),
    ],
)
def test_features_are_listed_in_the_order_wanted(read, options, features):
    data = read("a,b,c,note,class\n1,2,3,odd,p\n4,5,6,,q\n", **options)
    assert (data.features, data.label) == (list(features), "class")
    assert data.X[0].tolist() == [" abc".index(name) for name in features]


def test_the_one_column_that_is_not_listed_is_the_label(read):
    text = "ill,a,b\n1,0,1\n2,1,0\n3,1,1\n"
    assert read(text, features=["a", "b"]).label == "ill"
    for options, message in [
        ({"features": "1-3"}, "too few are left"),
        ({"features": "1-3", "label": 1}, "ill is the label"),
        ({"features": [], "label": 1}, "No column is left"),
        ({"features": "2-4"}, "no column '4'"),
    ]:
        with pytest.raises(ValueError, match=message):
            read(text, **options)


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


def test_options_settle_the_doubts(read):
    text = "a;class\n1,234;p\n5;q\n"
    assert [read(text, decimal=mark).X[0, 0] for mark in ",."] == [1.234, 1234]
    assert read("400,500,kind\n" + BODY, header=True).features == ["400", "500"]
    assert len(read("400,500,kind\n" + BODY, header=False).X) == 5


def test_incomplete_rows_are_skipped_and_counted(read):
    data = read(CLEAN + "?,1,no\n1,2\n1,2,3,no\n", skip_incomplete=True)
    assert (data.X.tolist(), data.labels.tolist(), data.skipped) == (X, LABELS, (6, 7, 8))
    assert "skipped 3 incomplete rows: 6, 7, 8" in repr(data)


def test_a_gap_counts_only_in_a_column_that_is_used(read):
    assert read("a,class,note\n1,p\n2,q,odd\n", drop="note").X.tolist() == [[1], [2]]
    with pytest.raises(ValueError, match="Row 3 has 2 cells"):  # here the gap could be in any column
        read("class a b\np 1 2\nq 4\nq 5 6\n", drop="b")


def test_a_test_file_is_matched_by_name_or_else_by_position(read):
    train = read("id,a,b,kind\n1,0,5,p\n2,1,6,q\n")
    for text in "kind,b,extra,a\nq,8,x,7\n", "3,7,8,q\n":
        test = read(text, like=train)
        assert (test.X.tolist(), test.labels.tolist()) == ([[7, 8]], ["q"])
    with pytest.raises(ValueError, match="lacks these columns of the training file: b"):
        read("a,c,kind\n1,2,p\n", like=train)
    with pytest.raises(ValueError, match="has 3 columns, but the training file has 4"):
        read("1,2,p\n", like=train)


def test_a_long_file_keeps_every_digit(read):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(3000, 3)), columns=list("abc")).assign(y=rng.integers(3, size=3000))
    for options in {}, {"sep": ";", "decimal": ","}:
        features, labels = read(frame.to_csv(**options))
        np.testing.assert_array_equal(np.c_[features, labels], frame)


def test_a_table_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setitem(LIMITS, "cells", 14)
    with pytest.raises(ValueError, match="limit of 14 cells"):
        read(CLEAN)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.xlsx", r"not a readable \.xlsx"),
        ("a.arff", r"not a readable \.arff"),
        ("a.npz", r"not a readable \.npz"),
        ("a.mat", "-v7"),
        ("a.xls", r"A \.xls file cannot be read\. Save it as"),
        ("a.parquet", r"A \.parquet file cannot be read"),
        ("a.json.gz", r"A \.json file cannot be read"),
    ],
)
def test_a_format_that_cannot_be_read_is_named(read, name, message):
    with pytest.raises(ValueError, match=message):
        read(CLEAN, name)
