"""Which columns are the label and the features."""

import numpy as np
import pandas as pd
import pytest

from tests.test_files.samples import CLEAN, LABELS, X


def numbered(heading, rows=12, start=1):
    """A file whose first column counts the rows, and alone would separate the classes."""
    body = "".join(f"{start + i},{i % 3},{'FM'[2 * i >= rows]}\n" for i in range(rows))
    return body if heading is None else f"{heading},w,sex\n{body}"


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


def test_a_test_file_is_matched_by_name_or_else_by_position(read):
    train = read("id,a,b,kind\n1,0,5,p\n2,1,6,q\n")
    for text in "kind,b,extra,a\nq,8,x,7\n", "3,7,8,q\n":
        test = read(text, like=train)
        assert (test.X.tolist(), test.labels.tolist()) == ([[7, 8]], ["q"])
    with pytest.raises(ValueError, match="lacks these columns of the training file: b"):
        read("a,c,kind\n1,2,p\n", like=train)
    with pytest.raises(ValueError, match="has 3 columns, but the training file has 4"):
        read("1,2,p\n", like=train)
