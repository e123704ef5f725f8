"""Many classes, against scikit-learn and against each two-class problem solved alone."""

import pickle
from itertools import combinations

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

import toolkit as tk
from toolkit import Status

IRIS, SPECIES = load_iris(return_X_y=True)
NAMES = np.array(["setosa", "versicolor", "virginica"])[SPECIES]
FOUR = tk.datasets.four_classes()


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
def test_one_against_one_scores_as_scikit_learn_does(kernel):
    options = {"C": 2, "kernel": kernel, "degree": 2, "coef0": 1}
    many, peer = tk.svm(IRIS, NAMES, multiclass="ovo", **options), SVC(tol=1e-9, **options).fit(IRIS, NAMES)
    queries = IRIS[::3] + 0.07
    assert (many.status, many.classes) == (Status.CONVERGED, ("setosa", "versicolor", "virginica"))
    np.testing.assert_allclose(many.decision_function(queries), peer.decision_function(queries), atol=2e-3)
    assert many.predict(queries[-1]) == "virginica"
    assert many.errors == (peer.predict(IRIS) != NAMES).sum() == round(150 * (1 - many.score(IRIS, NAMES)))


def test_tied_votes_go_as_they_do_in_svc():
    rng = np.random.default_rng(0)
    labels, queries = rng.permutation(NAMES), rng.normal(IRIS.mean(0), IRIS.std(0), (500, 4))
    many = tk.svm(IRIS, labels, C=20, kernel="rbf", gamma=1, multiclass="ovo")
    peer = SVC(C=20, gamma=1, tol=1e-9).fit(IRIS, labels)
    assert (peer.predict(queries) != peer.classes_[peer.decision_function(queries).argmax(1)]).any()
    np.testing.assert_array_equal(many.predict(queries), peer.predict(queries))


def test_a_score_of_zero_votes_as_it_does_in_svc():
    X, labels, between = [[-1], [1], [5]], ["a", "b", "c"], [[0], [3]]
    expected = SVC(kernel="linear").fit(X, labels).predict(between).tolist()
    assert tk.svm(X, labels, C=1, multiclass="ovo").predict(between).tolist() == expected == ["b", "c"]


def test_each_against_the_rest_scores_as_scikit_learn_does():
    many = tk.svm(IRIS, NAMES, C=2, kernel="rbf", multiclass="ovr")
    peer = OneVsRestClassifier(SVC(C=2, tol=1e-9)).fit(IRIS, NAMES)
    np.testing.assert_allclose(many.decision_function(IRIS), peer.decision_function(IRIS), atol=1e-4)
    assert [fit.classes for fit in many.fits] == [(False, True)] * 3
    np.testing.assert_allclose(many.fits[1].decision_function(IRIS), many.decision_function(IRIS)[:, 1])


def test_each_fit_is_that_of_its_pair_alone():
    weights = np.arange(150) % 3
    many = tk.svm(IRIS, NAMES, C=1, sample_weight=weights, multiclass="ovo")
    for pair, fit in zip(combinations(many.classes, 2), many.fits, strict=True):
        rows = np.isin(NAMES, pair)
        alone = tk.svm(IRIS[rows], NAMES[rows], C=1, sample_weight=weights[rows])
        assert (fit.classes, fit.status, fit.errors) == (pair, Status.CONVERGED, alone.errors)
        np.testing.assert_allclose([*fit.weights, fit.offset], [*alone.weights, alone.offset], atol=1e-9)
        np.testing.assert_allclose(fit.alpha * fit.signs @ fit.X, fit.weights, atol=1e-9)


@pytest.mark.slow
def test_classes_of_very_different_sizes_with_a_large_c():
    """The pairs need several shapes, several threads, and for some more than plain steps."""
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(5), [450, 400, 330, 6, 1])
    X = rng.normal(size=(len(labels), 2)) + np.c_[labels, labels % 2]
    many = tk.svm(X, labels, C=1e4, kernel="rbf", gamma=0.5, tol=1e-3, multiclass="ovo")
    assert many.status == Status.CONVERGED
    assert max(fit.steps for fit in many.fits) > 100
    for fit in many.fits:
        K = np.exp(-0.5 * ((fit.X[:, None] - fit.X) ** 2).sum(2))
        agreement = fit.signs * (K @ (fit.alpha * fit.signs) + fit.offset)
        assert agreement[fit.alpha < 1e4].min() > 1 - 1e-3
        assert agreement[fit.alpha > 0].max() < 1 + 1e-3


def test_raw_columns_are_scaled_and_matched_by_name():
    wine = load_wine(as_frame=True)
    many = tk.svm(wine.data, wine.target, C=1, scale=True, multiclass="ovo")
    scaled = ((wine.data - wine.data.mean()) / wine.data.std(ddof=0)).to_numpy()
    expected = SVC(kernel="linear", tol=1e-9).fit(scaled, wine.target).decision_function(scaled)
    np.testing.assert_allclose(many.decision_function(wine.data.iloc[:, ::-1]), expected, atol=1e-4)
    assert many.fits[0].score(wine.data[wine.target < 2], wine.target[wine.target < 2]) == 1
    assert "Class 0 against 1: f(x) = " in many.equation()
    assert "alcohol" in many.equation()


def test_the_worst_status_is_reported_with_its_pair():
    many = tk.svm(IRIS, NAMES, multiclass="ovo")
    assert [fit.status for fit in many.fits] == [Status.CONVERGED, Status.CONVERGED, Status.NOT_SEPARABLE]
    assert many.status is Status.NOT_SEPARABLE
    assert "Class versicolor against virginica: No hyperplane" in repr(many)
    with pytest.raises(ValueError, match="nothing to predict with"):
        many.predict(IRIS)
    assert tk.svm(IRIS, NAMES, C=100, max_steps=1, multiclass="ovo").status is Status.MAX_STEPS


def test_it_keeps_its_own_data_and_pickles():
    X = IRIS.copy()
    many = tk.svm(X, pd.Series(NAMES), C=2, kernel="rbf", multiclass="ovo")
    before, X[:] = many.decision_function(IRIS), 0
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(many)).decision_function(IRIS), before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "3 classes .* multiclass"),
        ({"multiclass": True}, 'must be "ovo" or "ovr", not True'),
        ({"multiclass": "ovo", "positive": "setosa"}, "positive is for two classes"),
        ({"multiclass": "ovr", "sample_weight": SPECIES != 1}, "zero on every row of class 'versicolor'"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        tk.svm(IRIS, NAMES, C=1, **options)


@pytest.mark.slow
@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize(("strategy", "kernel"), [("ovo", "rbf"), ("ovr", "linear")])
def test_batches_and_gradients_agree_with_ordinary_calls(strategy, kernel):
    rng = np.random.default_rng(1)
    labels, queries = np.array(list("aabbbcccc")), rng.normal(size=(4, 2))
    batch, direction = rng.normal(size=(2, 2, 9, 2))

    def loss(X):
        many = tk.svm(X, labels, C=3, kernel=kernel, gamma=0.4, multiclass=strategy)
        return (many.decision_function(queries) ** 2).sum() + many.fits[1].objective, many.status

    (values, statuses), slopes = jax.jit(jax.vmap(jax.value_and_grad(loss, has_aux=True)))(batch)
    assert statuses.tolist() == [0, 0]
    for X, way, value, slope in zip(batch, direction, values, slopes):
        difference = (loss(X + 1e-6 * way)[0] - loss(X - 1e-6 * way)[0]) / 2e-6
        assert (value, jnp.vdot(slope, way)) == pytest.approx((loss(X)[0], difference), rel=1e-6)


def test_traced_labels_are_refused():
    with pytest.raises(ValueError, match="labels that are not traced"):
        jax.jit(lambda labels: tk.svm(FOUR[0], labels, C=1, multiclass="ovo").status)(FOUR[1])


def test_a_jitted_fit_says_which_pair_is_inseparable():
    many = jax.jit(lambda X: tk.svm(X, list("abac"), multiclass="ovo"))(jnp.arange(4.0))
    assert many.advice.startswith("Class a against b: No hyperplane")
