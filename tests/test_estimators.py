"""The estimators, against scikit-learn's checks and its own classifiers."""

import pickle

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn import datasets, linear_model, svm
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import toolkit as tk
from toolkit.estimators import SVC, CriterionClassifier, Perceptron

T = np.array([[0, 0], [2, 0], [0, 2], [3, 3]]), np.array(["no", "yes", "yes", "yes"])
XOR = np.array([[0, 0], [2, 2], [0, 2], [2, 0]]), np.array([1, 1, 0, 0])
IRIS = datasets.load_iris(return_X_y=True)


def cubic(score, b, norm2):
    return jnp.where(score <= b, (b - score) ** 3, 0.0)


def square(x, z):
    return (1 + x @ z) ** 2


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", [Perceptron, CriterionClassifier, SVC])
def test_scikit_learns_checks(kind):
    results = check_estimator(kind(), on_fail=None, on_skip=None)
    assert len(results) > 50
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}


def test_svc_has_scikit_learns_defaults():
    theirs = svm.SVC().get_params() | {"probability": False}  # which scikit-learn is retiring
    assert SVC().get_params() == theirs


@pytest.mark.parametrize("name", ["iris", "wine", "digits"])
def test_svc_predicts_as_scikit_learn_does(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    ours, theirs = (kind(decision_function_shape="ovo").fit(X[::2], y[::2]) for kind in (SVC, svm.SVC))
    scores = theirs.decision_function(X)
    np.testing.assert_allclose(ours.decision_function(X), scores, atol=0.01)
    clear = abs(scores).min(1) > 0.01
    assert clear.mean() > 0.5
    np.testing.assert_array_equal(ours.predict(X)[clear], theirs.predict(X)[clear])


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "options",
    [
        {"kernel": "linear", "class_weight": "balanced"},
        {"kernel": "rbf", "gamma": "auto", "class_weight": {0: 3}, "break_ties": True},
        {"kernel": "poly", "gamma": 0.3, "degree": 2, "coef0": 1},
    ],
    ids=lambda options: options["kernel"],
)
def test_svc_has_scikit_learns_attributes(options, classes):
    rng = np.random.default_rng(1)
    y = rng.integers(classes, size=50)
    X, weights = rng.normal(size=(50, 3)) + np.eye(4, 3)[y], rng.uniform(0.5, 2, 50)
    ours, theirs = (kind(tol=1e-9, **options).fit(X, y, weights) for kind in (SVC, svm.SVC))
    names = "classes_ class_weight_ support_ support_vectors_ n_support_ dual_coef_ intercept_ shape_fit_"
    for name in [*names.split(), "fit_status_", *["coef_"] * (options["kernel"] == "linear")]:
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-3, err_msg=name)
    assert hasattr(ours, "coef_") == hasattr(theirs, "coef_")
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-4)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


def test_support_counts_rows_of_weight_zero():
    model = SVC(kernel="linear", C=10).fit([[9], [-1], [1], [4]], [0, 0, 1, 1], sample_weight=[0, 1, 1, 1])
    assert model.support_.tolist() == [1, 2]
    np.testing.assert_allclose([model.coef_[0, 0], model.intercept_[0]], [1, 0], atol=1e-9)


@pytest.mark.parametrize("C", [None, np.inf])
def test_a_hard_margin(C):
    np.testing.assert_allclose(SVC(C=C, kernel="linear").fit(*T).coef_, [[1, 1]])
    with pytest.raises(ValueError, match="not separable"):
        SVC(C=C, kernel="linear").fit(*XOR)


def test_the_perceptron_goes_one_against_the_rest_as_scikit_learns_does():
    X, y = IRIS[0][::3] * 10 // 1, IRIS[1][::3]
    with pytest.warns(ConvergenceWarning, match="Class 1 against the rest.*MAX_STEPS.*max_epochs"):
        ours = Perceptron(max_epochs=7).fit(X, y)
    theirs = linear_model.Perceptron(max_iter=7, tol=None, shuffle=False).fit(X, y)
    np.testing.assert_array_equal(ours.coef_, theirs.coef_)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))
    assert ours.status_[:2] == [tk.Status.CONVERGED, tk.Status.MAX_STEPS]


def test_a_criterion_reaches_its_minimum():
    model = CriterionClassifier(tk.criteria.least_squares).fit(*T)
    line = linear_model.LinearRegression().fit(T[0], [-1, 1, 1, 1])
    np.testing.assert_allclose(model.decision_function(T[0]), line.predict(T[0]), atol=1e-6)


@pytest.mark.filterwarnings("ignore:'C' was deprecated:FutureWarning")
def test_the_default_is_logistic_regression_on_raw_columns():
    X, y = datasets.load_wine(return_X_y=True)
    ours = CriterionClassifier(penalty=1 / len(X)).fit(X, y)
    theirs = OneVsRestClassifier(linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-12)).fit(
        X, y
    )
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-7)
    with pytest.warns(ConvergenceWarning, match="no minimum.*penalty"):
        assert CriterionClassifier().fit(X, y).score(X, y) == 1


def test_a_kink_is_descended_and_gives_no_probabilities():
    model = CriterionClassifier(tk.criteria.perceptron, scale=True).fit(*T)
    np.testing.assert_array_equal(
        model.coef_[0], tk.descend(tk.criteria.perceptron, *T, b=1, scale=True).weights
    )
    assert not hasattr(model, "predict_proba")
    with pytest.raises(ValueError, match="kink"):
        model.predict_proba(T[0])


def test_an_svc_that_runs_out_of_steps_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = SVC(C=100, max_iter=1).fit(*IRIS)
    assert model.fit_status_ == 1


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("model", [Perceptron(), CriterionClassifier(cubic, rate=0.01), SVC(kernel=square)])
@pytest.mark.parametrize("form", [csr_array, lambda X: pd.DataFrame(X, columns=["a", "b"])])
def test_pickled_with_other_containers_and_text_labels(model, form):
    X, y = form(T[0]), T[1]
    assert pickle.loads(pickle.dumps(model.fit(X, y))).predict(X).tolist() == y.tolist()


def test_a_sparse_matrix_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="past the limit"):
        SVC().fit(csr_array((2, 2_000_000_000)), [0, 1])


def test_a_grid_search_over_a_pipeline_scores_as_with_scikit_learn():
    grid = {"svc__C": [0.1, 10], "svc__kernel": ["linear", "rbf"]}
    ours, theirs = (
        GridSearchCV(make_pipeline(StandardScaler(), kind()), grid, cv=3).fit(*IRIS)
        for kind in (SVC, svm.SVC)
    )
    np.testing.assert_allclose(*(search.cv_results_["mean_test_score"] for search in (ours, theirs)))
