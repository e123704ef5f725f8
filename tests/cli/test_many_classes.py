"""One model for a file of many classes, against scikit-learn and the estimators."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import toolkit as tk
from toolkit.cli import main
from toolkit.cli.confusion import Confusion

RBF = "--scale --kernel rbf --tol 1e-3"


@pytest.mark.parametrize("weight", [None, "balanced"])
def test_it_predicts_as_svc_does_where_votes_tie(fit, staff, weight):
    X, labels = staff(11, 8, 7, 6)
    peer = make_pipeline(StandardScaler(), tk.estimators.SVC(C=30, class_weight=weight, tol=None))
    queries = np.random.default_rng(0).normal(X.mean(0), X.std(0), (1000, 2)).round()
    expected = peer.fit(X, labels).predict(queries)
    assert (expected != peer.classes_[peer.decision_function(queries).argmax(1)]).any()
    pd.DataFrame(queries, columns=["year", "salary"]).assign(label=expected).to_csv("new.csv", index=False)
    options = "--scale --kernel rbf --C 30" + " --class-weight balanced" * bool(weight)
    first, *others = fit(f"staff.csv {options} --test new.csv --save staff.model --json")
    assert [pair["classes"] for pair in (first, *others)] == list(map(list, combinations(peer.classes_, 2)))
    assert first["model"]["test"]["accuracy"] == 1
    assert tk.load("staff.model").predict(queries).tolist() == expected.tolist()
    assert first["model"]["training"] == {
        "accuracy": peer.score(X, labels),
        "confusion": confusion_matrix(labels, peer.predict(X)).tolist(),
    }


def test_the_text_has_the_accuracy_and_the_confusion_table(fit, staff):
    staff(14, 10, 8)
    out = fit(f"staff.csv {RBF} --C 1")
    counts = np.array(fit(f"staff.csv {RBF} --C 1 --json")[0]["model"]["training"]["confusion"])
    assert f"training accuracy: {counts.trace() / 32:.4f} ({counts.trace()} of 32)" in out
    assert "CONVERGED in all 3 pairs" in out
    for code, row in enumerate(counts):
        assert ["grade", f"0{code}", *map(str, row)] in map(str.split, out.splitlines())


def test_ten_classes_fit_a_screen(fit, staff):
    staff(*[3] * 10)
    lines = fit("staff.csv --method logistic --penalty 0.1 --scale").splitlines()
    assert len(lines) <= 24
    assert lines[-3].split()[:3] == ["grade", "09", "#10"]


def test_a_hundred_classes_show_their_commonest_mistakes():
    labels = np.repeat(np.arange(100), 3)
    predicted = np.r_[7, 7, 7, 2, 2, labels[5:150], labels[150:] - (np.arange(150) % 3 == 0)]
    lines = Confusion.of(tuple(range(100)), labels, predicted).to_text().splitlines()
    assert [line.split() for line in lines[1:3]] == [["0", "7", "3"], ["1", "2", "2"]]
    assert (len(lines), "52 kinds" in lines[-1]) == (12, True)
    assert Confusion.of(tuple(range(100)), labels, labels).to_text() == "no class is taken for another"


@pytest.mark.parametrize("weight", [None, "balanced"])
@pytest.mark.filterwarnings("ignore:'C' was deprecated")
def test_each_logistic_pair_is_scikit_learns(fit, staff, weight):
    X, labels = staff(18, 9, 5)
    options = "--method logistic --penalty 0.5" + " --class-weight balanced" * bool(weight)
    for pair in fit(f"staff.csv {options} --json"):
        rows = np.isin(labels, pair["classes"])
        peer = LogisticRegression(C=2 / rows.sum(), class_weight=weight, solver="newton-cholesky", tol=1e-12)
        peer.fit(X[rows] - X[0], labels[rows])
        assert (pair["status"], pair["weights"]) == ("CONVERGED", pytest.approx(peer.coef_[0], rel=1e-6))


def test_a_saved_pair_keeps_its_order_its_feature_map_and_its_probabilities(fit, staff):
    X, _ = staff(18, 9, 5)
    Path("staff.csv").write_text(Path("staff.csv").read_text().replace("grade ", "g"))
    options = "--method logistic --penalty 0.5 --class-weight balanced --scale --quadratic --classes g00 g02"
    assert fit(f"staff.csv {options} --save pair.model").endswith("Wrote pair.model.\n")
    (pair,), model = fit(f"staff.csv {options} --json"), tk.load("pair.model")
    scores = tk.datasets.quadratic(X) @ pair["weights"] + pair["offset"]
    assert (model.classes, model.predict_proba(X)[:, 1]) == (("g02", "g00"), pytest.approx(expit(scores)))


def test_separable_pairs_vote_though_logistic_regression_has_no_minimum(fit):
    Path("apart.csv").write_text("x,class\n0,a\n1,a\n3,b\n4,b\n6,c\n7,c\n")
    out = fit("apart.csv --method logistic")
    for part in "DIVERGED in 3 of 3 pairs", "Give --penalty", "training accuracy: 1.0000":
        assert part in out


def test_a_label_with_too_many_values_is_refused(staff, capsys):
    staff(*[2] * 1001)
    assert main(["fit", "staff.csv"]) == 2
    assert "1,001 classes, and the limit is 1,000" in capsys.readouterr().err
