"""Files that stop with a message, and the options that settle them."""

import pytest

from tests.test_files.samples import BODY, CLEAN, LABELS, X
from toolkit.files.data import LIMITS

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
