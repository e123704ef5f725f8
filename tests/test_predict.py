"""`toolkit predict`."""

import csv
import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import toolkit as tk
from toolkit.cli import main
from toolkit.files import delimited

TRAIN = "id,mass,sex,class\n1,3,male,small\n2,2,female,small\n3,6,male,big\n4,5,female,big\n"
EXPECTED = "row,prediction,score\n2,big,2.5\n4,small,-3.5\n"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    """The model's score is mass − 4 ± 0.5."""
    monkeypatch.chdir(tmp_path)
    Path("train.csv").write_text(TRAIN)
    tk.save(tk.line([1, 0.5, -0.5], -4, classes=("small", "big")), "model", data=tk.read("train.csv"))


@pytest.fixture
def predict(capsys):
    def predict(text, options="", status=0):
        Path("new.csv").write_text(text, encoding="utf-8")
        assert main(["predict", "model", "new.csv", *options.split()]) == status
        return capsys.readouterr()

    return predict


@pytest.mark.parametrize(
    "text",
    [
        "sex,note,mass\nmale,x,7\n\nfemale,y,0\n",
        "\n8,7,male\n\n9,0,female\n",
        "mass;sex;class\n7,0;male;\n\n0;female;?\n",
    ],
    ids=["by name", "by position", "empty labels"],
)
def test_rows_need_no_label(predict, text):
    out, err = predict(text)
    assert (out, "accuracy" in err, "by position" in err) == (EXPECTED, False, "mass" not in text)


def test_accuracy_counts_the_rows_of_known_classes(predict):
    out, err = predict(TRAIN + "5,9,male,small\n6,9,male,\n7,9,male,huge\n8,,male,big\n", "--skip-incomplete")
    assert [line.split(",")[0] for line in out.split()] == ["row", *"2345678"]
    assert err.splitlines() == [
        "skipped 1 incomplete row: 9",
        "not scored: 1 row of classes that the model lacks, such as huge",
        "accuracy: 0.8000 (4 of 5)",
    ]


@pytest.mark.parametrize(("classes", "cells"), [((-1, 1), ("-1.0", "+1")), ((False, True), ("False", "1"))])
def test_a_label_is_matched_by_its_value(predict, classes, cells):
    Path("train.csv").write_text("a,y\n-1,0\n1,1\n")
    tk.save(tk.line([1], classes=classes), "model", data=tk.read("train.csv"))
    out, err = predict("a,y\n-2,{}\n2,{}\n".format(*cells))
    assert (out.split()[1], err) == (f"2,{classes[0]},-2", "accuracy: 1.0000 (2 of 2)\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mass,sex\n1,male\n2,unsure\n", "Row 3, column 2 (sex) has 'unsure'"),
        ("mass,sex\n1,male\n,male\n", "--skip-incomplete"),
        ("weight,sex\n1,male\n", "lacks these columns of the training file: mass"),
        ("1,male\n", "It has 2 columns"),
    ],
)
def test_a_fault_is_named_and_nothing_is_written(predict, text, message):
    Path("out.csv").write_text("earlier")
    for options in "", "--out out.csv":
        out, err = predict(text, options, status=2)
        assert (out, message in err, err.count("\n")) == ("", True, 1)
    assert Path("out.csv").read_text() == "earlier"
    assert sorted(os.listdir()) == ["model", "new.csv", "out.csv", "train.csv"]


@pytest.mark.parametrize("out", ["model", "./new.csv", "link"])
def test_an_input_is_never_replaced(predict, out):
    Path("link").symlink_to("new.csv")
    assert "would overwrite the input" in predict(TRAIN, f"--out {out}", status=2).err


@pytest.mark.parametrize(
    ("label", "cell"),
    [
        *((text, "'" + text) for text in ("=1+1", "@SUM(1)", "-2+3", "+A1", " =1", '=HYPERLINK("a","b")')),
        ("a;=1", "a;'=1"),
        ("\t=1\x1b", r"\x09=1\x1b"),
        *((text, text) for text in ("+", "-1", 'é, "x"', "a-b")),
    ],
)
def test_text_stays_text_in_a_spreadsheet(predict, label, cell):
    tk.save(tk.line([1], classes=("other", label)), "model")
    assert list(csv.reader(io.StringIO(predict("5\n").out)))[1] == ["1", cell, "5"]


def test_one_column_is_matched_by_its_name(predict):
    tk.save(tk.line([1]), "model", data=tk.read("train.csv", features="mass", label="class"))
    assert predict("mass\n5\n").out.split()[1:] == ["2,1,5"]
    assert "lacks" in predict("height\n5\n", status=2).err


@pytest.mark.parametrize("name", ["logistic-pairs", "rbf-ovo"])
def test_a_long_file_gets_the_models_own_answers(predict, monkeypatch, name):
    monkeypatch.setattr(delimited, "HEAD", 4000)
    monkeypatch.setattr(delimited, "PIECE", 4000)
    monkeypatch.setattr(delimited, "PIECE_PER_COLUMN", 1)
    monkeypatch.setattr("toolkit.cli.predict.BAND", 50)
    Path("model").write_bytes((Path(__file__).parent / f"released/models-1/{name}.model").read_bytes())
    model, X = tk.load("model"), np.random.default_rng(0).normal([2000, 50_000], [15, 7000], (1700, 2))
    text = pd.DataFrame(X).to_csv(index=False, header=False)
    assert predict(text, "--out out.csv") == ("Wrote 1,700 predictions to out.csv.\n", "")
    table, chosen = pd.read_csv("out.csv"), (np.arange(len(X)), model.predict(X) - 1)
    assert (table.row.tolist(), table.prediction.tolist()) == (
        list(range(1, 1701)),
        model.predict(X).tolist(),
    )
    np.testing.assert_allclose(table.score, model.decision_function(X)[chosen])
    if name == "logistic-pairs":
        np.testing.assert_allclose(table.probability, model.predict_proba(X)[chosen])
