"""SVC where it is easy to drift from scikit-learn: ties, weights, parameters and many classes."""

import doctest

import numpy as np
import pytest
from sklearn import datasets, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import ConvergenceWarning, NotFittedError

import toolkit as tk
from toolkit.dual import voting
from toolkit.estimators import SVC

IRIS = datasets.load_iris(return_X_y=True)
LINE = np.arange(8.0)[:, None], np.repeat(["a", "b", "c", "d"], 2)


def test_a_score_of_zero_is_the_second_of_two_classes():
    ours, theirs = (kind(kernel="linear").fit([[-1], [1]], [0, 1]) for kind in (SVC, svm.SVC))
    assert ours.decision_function([[0]]).tolist() == [0]
    assert ours.predict([[0]]).tolist() == theirs.predict([[0]]).tolist() == [1]


@pytest.mark.parametrize(("break_ties", "winner"), [(False, 1), (True, 0)])
def test_a_pair_score_of_zero_votes_as_in_scikit_learn(break_ties, winner):
    X, y = [[-1], [1], [5]], [0, 1, 2]
    ours, theirs = (kind(kernel="linear", break_ties=break_ties).fit(X, y) for kind in (SVC, svm.SVC))
    np.testing.assert_allclose(ours.decision_function([[0]]), theirs.decision_function([[0]]))
    assert ours.predict([[0]]).tolist() == theirs.predict([[0]]).tolist() == [winner]


def test_balanced_class_weights_count_rows_of_weight_zero():
    weights = np.ones(150)
    weights[50:90] = 0
    ours, theirs = (
        kind(kernel="linear", class_weight="balanced", tol=1e-9).fit(*IRIS, weights)
        for kind in (SVC, svm.SVC)
    )
    assert ours.class_weight_.tolist() == [1, 1, 1]
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-3)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("absent", [["a"], ["b"], ["d"], ["a", "c"]], ids="".join)
def test_a_class_without_weight_keeps_its_column_and_never_wins(absent, kernel):
    X, y = LINE
    kept, queries = ~np.isin(y, absent), np.linspace(-2.1, 9, 30)[:, None]
    model = SVC(kernel=kernel, class_weight=dict.fromkeys("abcd", 2)).fit(X, y, kept)
    without = SVC(kernel=kernel, C=2).fit(X[kept], y[kept])
    assert model.classes_.tolist() == ["a", "b", "c", "d"]
    assert model.classes_[model.n_support_ == 0].tolist() == absent
    assert model.status_ == [tk.Status.CONVERGED] * 6
    np.testing.assert_array_equal(model.predict(queries), without.predict(queries))
    scores = model.decision_function(queries)
    assert scores.shape == (30, 4)
    np.testing.assert_array_equal(model.classes_[scores.argmax(1)], without.predict(queries))


@pytest.mark.parametrize("weight", [0, -1, np.nan, np.inf])
def test_a_bad_class_weight_is_named_with_its_class(weight):
    with pytest.raises(ValueError, match=f"class_weight must be positive.* is {weight} for class 'a'"):
        SVC(class_weight={"a": weight, "b": 1}).fit([[0], [1]], ["a", "b"])


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 1, 1, 1, 1, 1, -2, 1], "cannot be negative, but is -2 in row 6"),
        ([0] * 8, "is zero in every row"),
        ([0, 0, 1, 1, 0, 0, 0, 0], "is zero outside class 'b'"),
    ],
)
def test_bad_sample_weights_are_named(weights, message):
    with pytest.raises(ValueError, match=f"sample_weight {message}"):
        SVC().fit(*LINE, weights)


def test_a_value_too_large_is_named_by_its_row_in_x():
    with pytest.raises(ValueError, match="row 2, column 0, too large"):
        SVC().fit([[0], [1], [1e200]], [0, 1, 2])


@pytest.mark.parametrize("options", [{"probability": False}, svm.SVC().get_params()])
def test_no_probability_is_accepted(options):
    model = SVC(**options).fit(*LINE)
    np.testing.assert_array_equal(model.predict(LINE[0]), SVC().fit(*LINE).predict(LINE[0]))
    assert not hasattr(model, "predict_proba")


def test_probability_points_to_a_calibration_that_works():
    with pytest.raises(ValueError, match="CalibratedClassifierCV"):
        SVC(probability=True).fit(*LINE)
    ours, theirs = (
        CalibratedClassifierCV(kind(kernel="linear", tol=1e-9), ensemble=False).fit(*IRIS)
        for kind in (SVC, svm.SVC)
    )
    np.testing.assert_allclose(ours.predict_proba(IRIS[0]), theirs.predict_proba(IRIS[0]), atol=1e-3)


def test_the_budget_goes_by_its_own_name():
    with pytest.raises(ValueError, match="max_iter must be"):
        SVC(max_iter=0).fit(*LINE)
    with pytest.warns(ConvergenceWarning, match=r"MAX_STEPS\. Raise max_iter, or scale"):
        SVC(kernel="linear", C=100, max_iter=1).fit(IRIS[0][50:], IRIS[1][50:])


def test_coef_is_read_only_and_needs_a_fit():
    model = SVC(kernel="linear")
    with pytest.raises(NotFittedError):
        _ = model.coef_
    with pytest.raises(ValueError, match="read-only"):
        model.fit(*LINE).coef_[0, 0] = 0


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("options", [{}, {"break_ties": True}, {"decision_function_shape": "ovo"}], ids=str)
def test_many_classes_in_bands_score_as_in_scikit_learn(kernel, options, monkeypatch):
    monkeypatch.setattr(voting, "BAND_SCORES", 1)  # so 150 rows end in a short band
    rng = np.random.default_rng(0)
    X, y, queries = rng.normal(size=(31, 2)), np.arange(31) % 7, rng.normal(size=(150, 2))
    ours, theirs = (kind(kernel=kernel, C=10, tol=1e-9, **options).fit(X, y) for kind in (SVC, svm.SVC))
    np.testing.assert_allclose(ours.decision_function(queries), theirs.decision_function(queries), atol=1e-3)
    np.testing.assert_array_equal(ours.predict(queries), theirs.predict(queries))


def test_the_docstrings_example_runs():
    (example,) = doctest.DocTestFinder(recurse=False).find(SVC)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted > 0
    assert result.failed == 0
