"""A loaded model predicts as the saved result did, to the bit."""

from dataclasses import replace
from itertools import combinations

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import toolkit as tk
from toolkit.algorithms.pairwise import PairwiseRuns

RNG = np.random.default_rng(0)
POINTS, CLASSES = tk.datasets.four_classes()
RAW = POINTS * [3, 1500] + [2000, 50_000]  # years and salaries
PAIR = CLASSES > 2
WORDS = sparse.random_array((40, 2000), density=0.02, rng=RNG, format="csr")
GRAM = (POINTS @ POINTS.T + 1) ** 2


def svm(multiclass=None, **options):
    return lambda X: tk.svm(X, CLASSES if multiclass else PAIR, C=1, multiclass=multiclass, **options)


def pairwise(X):
    pairs = [np.isin(CLASSES, pair) for pair in combinations(range(1, 5), 2)]
    return PairwiseRuns.of([tk.logistic(X[rows], CLASSES[rows], penalty=0.1) for rows in pairs], X, CLASSES)


RESULTS = {
    "line": (POINTS, lambda X: tk.line([0.1, -0.7], 0.3)),
    "perceptron": (RAW, lambda X: tk.perceptron(X, PAIR, scale=True, max_epochs=5)),
    "linear machine": (RAW, lambda X: tk.linear_machine(X, CLASSES, max_epochs=5, scale=True)),
    "kernel perceptron": (RAW, lambda X: tk.kernel_perceptron(X, PAIR, scale=True, max_epochs=5)),
    "pairs of runs": (RAW, pairwise),
    "linear": (RAW, svm(scale=True)),
    "rbf": (RAW, svm(kernel="rbf", scale=True)),
    "monomials": (POINTS, svm(kernel="poly", degree=2, coef0=1, scale=True)),
    "precomputed": (GRAM, svm(kernel="precomputed")),
    "sparse rbf": (WORDS, svm(kernel="rbf")),
    "homogeneous monomials, ovo": (POINTS, svm("ovo", kernel="poly", degree=2, scale=True)),
    "sparse rbf, ovo": (WORDS, svm("ovo", kernel="rbf")),
    "precomputed, ovr": (GRAM, svm("ovr", kernel="precomputed")),
    "sparse linear, ovr": (WORDS, svm("ovr")),
}


@pytest.fixture
def kept(tmp_path):
    def kept(result, **options):
        tk.save(result, tmp_path / "model", **options)
        return tk.load(tmp_path / "model")

    return kept


@pytest.mark.parametrize(("X", "train"), RESULTS.values(), ids=RESULTS)
def test_every_classifier_comes_back(kept, tmp_path, X, train):
    result = train(X)
    model, first = kept(result), (tmp_path / "model").read_bytes()
    point = X[[3]].toarray()[0] if sparse.issparse(X) else X[3]
    for queries in X * 1.01, point:
        np.testing.assert_array_equal(
            model.decision_function(queries), result.decision_function(queries), strict=True
        )
        np.testing.assert_array_equal(model.predict(queries), result.predict(queries), strict=True)
    assert (model.status, model.name) == (result.status, result.name)
    assert repr(model).startswith(result.name)
    assert model.equation()
    kept(model)
    assert (tmp_path / "model").read_bytes() == first


@pytest.mark.parametrize("classes", [(3, -7), (1.0, 2.0), (False, True), ("1", "nö\n"), (2**62, 2**62 + 1)])
def test_classes_keep_their_type_and_order(kept, classes):
    model = kept(tk.line([1], classes=classes))
    assert [(type(each), each) for each in model.predict([-1, 1]).tolist()] == [(type(c), c) for c in classes]


def test_probabilities_are_kept_where_the_loss_gives_them(kept):
    for result in tk.logistic(RAW, PAIR, penalty=0.1), pairwise(RAW):
        for queries in RAW, RAW[0]:
            np.testing.assert_array_equal(kept(result).predict_proba(queries), result.predict_proba(queries))
    with pytest.raises(ValueError, match="no probabilities"):
        kept(tk.perceptron(RAW, PAIR, max_epochs=5)).predict_proba(RAW)


def test_a_users_criterion_loses_only_its_probabilities_and_says_so(kept):
    run = tk.descend(lambda score, b, norm2: jnp.exp(-score), POINTS, PAIR, b=0, rate=1e-3, max_epochs=1)
    with pytest.warns(UserWarning, match="lack your criterion's predict_proba") as caught:
        model = kept(run)
    assert caught[0].filename == __file__
    np.testing.assert_array_equal(model.decision_function(POINTS), run.decision_function(POINTS))


def test_a_frames_columns_are_still_matched_by_name(kept):
    frame = pd.DataFrame(RAW, columns=["year", "pay"])
    run = tk.logistic(frame, PAIR, penalty=0.1)
    model = kept(run)
    np.testing.assert_array_equal(
        model.decision_function(frame[["pay", "year"]]), run.decision_function(frame)
    )
    assert model.equation().endswith("·pay")


def test_a_quadratic_model_takes_the_plain_features(kept):
    line = tk.line([1, 2, 3, 4, 5], 6)
    model = kept(line, quadratic=True)
    assert model.decision_function([2, 10]) == 6 + 2 + 2 * 10 + 3 * 4 + 4 * 20 + 5 * 100
    with pytest.raises(ValueError, match=r"has 3 features, which datasets\.quadratic never gives"):
        kept(tk.line([1, 2, 3]), quadratic=True)


def test_a_member_of_a_batch_is_kept_and_a_model_can_be_traced(kept):
    batch = jax.vmap(lambda rate: tk.perceptron(POINTS, PAIR, rate=rate, max_epochs=2))(jnp.array([1.0, 2.0]))
    with pytest.raises(ValueError, match="batch"):
        kept(batch)
    member = jax.tree.map(lambda x: x[1], batch)
    scores = jax.jit(lambda model, X: model.decision_function(X))(kept(member), POINTS)
    np.testing.assert_allclose(scores, POINTS @ member.weights + member.offset, atol=1e-4)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: replace(svm(scale=True)(RAW), status=tk.Status.NOT_SEPARABLE), "not separable"),
        (lambda: tk.kernel_perceptron(POINTS, PAIR, kernel=lambda a, b: a @ b, max_epochs=1), "your kernel"),
        (lambda: tk.line([1], classes=(b"a", b"b")), "must be text, numbers or booleans"),
        (lambda: jax.tree.map(lambda x: x * np.nan, tk.line([1])), "not finite"),
        (lambda: np.ones(3), "not a ndarray"),
    ],
)
def test_what_cannot_be_kept_is_refused(kept, tmp_path, make, message):
    with pytest.raises(ValueError, match=message):
        kept(make())
    assert not list(tmp_path.iterdir())


def test_a_traced_result_is_refused(kept):
    with pytest.raises(ValueError, match="traced result"):
        jax.jit(lambda w: kept(tk.line(w)))(jnp.ones(2))
