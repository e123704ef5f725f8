"""Cross-validation, against scikit-learn's pipelines on the same folds."""

import sys

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from toolkit.cli import main
from toolkit.cli.choosing import searched, stratified_folds


@pytest.mark.parametrize(("count", "seed"), [(2, 0), (5, 1), (7, 2**32 - 1)])
def test_the_folds_are_scikit_learns(count, seed):
    labels = np.random.default_rng(seed).permutation(np.repeat(list("abcd"), [7, 31, 12, 9]))
    folds = stratified_folds(labels, count, seed)
    splits = StratifiedKFold(count, shuffle=True, random_state=seed).split(labels, labels)
    assert [np.flatnonzero(folds == fold).tolist() for fold in range(count)] == [
        held.tolist() for _, held in splits
    ]


@pytest.mark.parametrize(
    ("sizes", "scale", "weight"),
    [
        ((14, 10, 8), True, None),
        ((14, 10, 8), False, "balanced"),
        ((22, 10), True, None),
        ((22, 10), True, "balanced"),
    ],
)
def test_a_search_is_that_of_a_pipeline(fit, staff, sizes, scale, weight):
    X, labels = staff(*sizes)
    pipeline = make_pipeline(StandardScaler() if scale else None, SVC(class_weight=weight, tol=1e-7))
    folds, gamma = StratifiedKFold(4, shuffle=True, random_state=3), 2 if scale else 1e-7
    grid = {"svc__C": [10, 30, 200], "svc__gamma": ["scale", gamma]}
    peer = GridSearchCV(pipeline, grid, cv=folds).fit(X, labels)
    options = (
        "--kernel rbf --tol 1e-5 --json" + " --scale" * scale + " --class-weight balanced" * bool(weight)
    )
    first = fit(f"{options} --cv 4 --seed 3 --gamma scale {gamma} --C 200 10 30 staff.csv")[0]
    search, model = first.pop("cv"), first.pop("model", None)
    expected = np.transpose([peer.cv_results_[f"split{fold}_test_score"] for fold in range(4)])
    assert [each["accuracies"] for each in search["table"]] == expected.tolist()
    assert search["best"] == {"C": peer.best_params_["svc__C"], "gamma": peer.best_params_["svc__gamma"]}
    assert search["accuracy"] == pytest.approx(peer.best_score_)
    refit = fit("staff.csv {} --C {C} --gamma {gamma}".format(options, **search["best"]))[0]
    assert first.items() <= refit.items()
    if model:
        held_out = cross_val_predict(peer.best_estimator_, X, labels, cv=folds)
        assert model["cv"]["confusion"] == confusion_matrix(labels, held_out).tolist()


@pytest.mark.filterwarnings("ignore:'C' was deprecated")
def test_penalties_are_chosen_on_five_folds_by_default(fit, staff):
    X, labels = staff(20, 10)
    out = fit("staff.csv --method logistic --scale --penalty 0.001 10 0.1")
    folds, accuracies = StratifiedKFold(5, shuffle=True, random_state=0), {}
    for penalty in 10, 0.1, 0.001:
        peer = make_pipeline(StandardScaler(), LogisticRegression(C=1 / (24 * penalty), tol=1e-9))
        accuracies[penalty] = round(cross_val_score(peer, X, labels, cv=folds).mean(), 4)
        assert [str(penalty), f"{accuracies[penalty]:.4f}"] in map(str.split, out.splitlines())
    assert f"best: --penalty {max(accuracies, key=accuracies.get)}\n" in out


def test_a_fold_without_a_classifier_is_not_scored(fit, staff):
    staff(22, 10)
    out = fit("staff.csv --C inf 1 --cv 2 --scale")
    for part in "none*", "of 4 fits ended with NOT_SEPARABLE", "best: --C 1\n":
        assert part in out
    assert "accuracy: none" in fit("staff.csv --cv 2 --scale")


def test_each_fit_starts_from_the_last_of_its_fold_and_gamma():
    class Model:
        status, classes = 0, (0, 1)

        def __init__(self, X, labels, start, C, gamma):
            self.path = [*(start.path if start else []), (X.sum(), gamma, C)]
            paths.append(self.path)

        def predict(self, X):
            return np.zeros(len(X), int)

    paths = []
    searched(Model, 2.0 ** np.arange(6), np.arange(6) % 2, {"C": [1, 2], "gamma": [3, 4, 5]}, 3, 0)
    whole = [path for path in paths if len(path) == 2]
    assert (len(paths), len({path[0] for path in whole})) == (18, 9)
    assert all(path == [(*path[0][:2], 1), (*path[0][:2], 2)] for path in whole)


def test_a_terminal_shows_progress(staff, capsys, monkeypatch):
    staff(20, 10)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert (
        main(["fit", "staff.csv", "--method", "logistic", "--scale", "--penalty", "1", "2", "--cv", "3"]) == 0
    )
    out, err = capsys.readouterr()
    assert ("0/6" in err, "0/6" in out) == (True, False)
