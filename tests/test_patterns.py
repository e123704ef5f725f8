import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import toolkit as tk

X, LABELS = [[1.0, 2], [2, 0], [-1, 1]], [1, -1, -1]


@pytest.mark.parametrize("train", [tk.perceptron, tk.svm, tk.ho_kashyap])
@pytest.mark.parametrize(
    ("data", "labels", "message"),
    [
        ([[1, 2], [np.nan, 0], [1, 1]], LABELS, "NaN in row 1, column 0"),
        ([[1, 2], [2, 0], [1, -np.inf]], LABELS, "infinity in row 2, column 1"),
        ([[1, 2], [None, 0], [1, 1]], LABELS, "row 1"),
        (np.ma.masked_equal(X, 0), LABELS, "NaN in row 1, column 1"),
        ([[1, 2], [1e200, 0], [1, 1]], LABELS, "row 1, column 0, too large"),
        ([[1, 2], [2], [1, 1]], LABELS, "ragged: row 1 has 1"),
        ([[1, 2], [2, "x"], [1, 1]], LABELS, "'x' in row 1"),
        (np.array(X) * 1j, LABELS, "not a real number"),
        ([], [], "empty"),
        (np.zeros((3, 0)), LABELS, r"empty.*\(3, 0\)"),
        (np.zeros((3, 2, 2)), LABELS, r"\(3, 2, 2\)"),
        (sparse.csr_array((3, 2_000_000_000)), LABELS, "past the limit"),
        (X, [1, -1], r"3 rows.*\(2,\)"),
        (X, [2, 2, 2], "one class"),
        (X, [1, 2, 3], "3 classes"),
        (X, [1, np.nan, 1], "nan in row 1"),
        (X, ["a", np.nan, "a"], "nan in row 1"),
        (X, ["a", "b", None], "None in row 2"),
        (X, ["a", 1, 1], "mixes text and numbers"),
    ],
)
def test_bad_data_names_its_cause(train, data, labels, message):
    with pytest.raises(ValueError, match=message):
        train(data, labels)


@pytest.mark.parametrize(
    ("train", "options", "message"),
    [
        (tk.perceptron, {"rate": 0}, "rate must be positive"),
        (tk.perceptron, {"rate": np.nan}, "rate must be positive"),
        (tk.perceptron, {"rate": "fast"}, "rate must be one positive number"),
        (tk.perceptron, {"rate": lambda k: -1 / k}, "must be positive"),
        (tk.perceptron, {"rate": lambda k: 1 if k < 3 else 2}, "jnp.where"),
        (tk.perceptron, {"b": [1, 2]}, "b must have 3 entries"),
        (tk.perceptron, {"b": np.inf}, "b must be finite"),
        (tk.perceptron, {"start": [0, 0]}, "start must have 3 entries"),
        (tk.perceptron, {"start": [1, 0, 0], "offset": False}, "offset must be 0"),
        (tk.perceptron, {"max_epochs": 0}, "max_epochs"),
        (tk.perceptron, {"max_epochs": 1.5}, "max_epochs"),
        (tk.perceptron, {"order": [0, 0, 1]}, "leaves out 2"),
        (tk.perceptron, {"positive": 7}, "not one of the labels"),
        (tk.perceptron, {"offset": 0.5}, "True or False"),
        (tk.ho_kashyap, {"b": "a"}, "not a real number"),
        (tk.lms, {"tol": -1}, "tol"),
        (tk.winnow, {"alpha": 1}, "above 1"),
        (tk.ho_kashyap, {"b": 0}, "b must be positive"),
        (tk.svm, {"C": 0}, "C must be positive"),
        (tk.svm, {"C": np.nan}, "C must be positive"),
        (tk.svm, {"kernel": "gauss"}, "kernel must be"),
        (tk.svm, {"kernel": "rbf", "gamma": -1}, "gamma must be positive"),
        (tk.svm, {"kernel": lambda x, y: x * y}, "one number"),
        (tk.svm, {"kernel": "poly", "degree": 900, "gamma": 10, "C": 1}, "overflows"),
        (tk.svm, {"kernel": "poly", "degree": 10**6, "C": 1}, "overflows.*lower the degree"),
        (tk.svm, {"sample_weight": [1, -1, 1]}, "row 1"),
        (tk.svm, {"sample_weight": [0, 1, 1]}, "class 1"),
    ],
)
def test_bad_options_name_their_cause(train, options, message):
    with pytest.raises(ValueError, match=message):
        train(X, LABELS, **options)


@pytest.mark.parametrize("name", ["max_epoch", "threshold", "shortest_step"])
def test_an_option_that_is_not_its_own_is_refused(name):
    with pytest.raises(TypeError, match=name):
        tk.perceptron(X, LABELS, **{name: 3})


@pytest.mark.parametrize(
    "store", [list, np.float32, np.asfortranarray, jnp.array, sparse.csr_matrix, pd.DataFrame]
)
def test_storage_does_not_change_the_run(store):
    run = tk.perceptron(store(X), LABELS)
    assert (run.corrections, run.weights.tolist(), run.offset) == (10, [1, 2], -4)


@pytest.mark.parametrize("pair", [(0, 1), np.uint8([0, 1]), (1, 2), (False, True), ("no", "yes")])
@pytest.mark.parametrize("train", [tk.least_squares, tk.svm])
def test_any_two_labels_give_one_result(train, pair):
    labels = np.repeat(pair, 2)
    result = train([10, 20, 30, 40], labels)
    assert -result.offset / result.weights[0] == pytest.approx(25)
    assert result.predict([[24], [26]]).tolist() == list(pair)


def test_positive_names_the_class_and_a_tie_is_negative():
    run = tk.perceptron([-1, 1], ["cat", "dog"], positive="cat")
    assert run.weights[0] < 0
    assert run.predict([-1, 0, 1]).tolist() == ["cat", "dog", "dog"]


def test_queries_are_checked_and_may_be_one_point():
    run = tk.perceptron(X, LABELS)
    assert run.predict([1, 2]) == 1
    with pytest.raises(ValueError, match="trained on 2"):
        run.predict([[1, 2, 3]])


@pytest.mark.parametrize("train", [tk.perceptron, tk.svm])
@pytest.mark.parametrize(
    ("data", "labels"), [(X, [1, 0, -1]), (X, [1, 2, 2]), (np.array(X) * [1, np.nan], LABELS)]
)
def test_bad_traced_data_never_converge(train, data, labels):
    assert jax.jit(train)(jnp.array(data), jnp.array(labels)).status != tk.Status.CONVERGED
