"""Whatever the columns' units and origins, a verdict is true and a result agrees with itself."""

import re
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

import toolkit as tk
from toolkit import Status

Js, LOGISTIC = tk.criteria.least_squares, tk.criteria.logistic
SWAMPED = np.array([[1e9, 1], [2e9, 1], [1e9, 2], [2e9, 2], [3e9, 2]]), np.array([-1, -1, 1, 1, 1])
SLIGHT_SLOPE = np.array([[-7, -4], [-4, -4], [5, 0], [4, -2]]) + np.array([0, 1e9]), np.array([1, 1, -1, -1])
CONSTANT_COLUMN = np.array([[-5, 7e9], [-7, 7e9], [1, 7e9]]) + 1e9, np.array([1, -1, 1])


@st.composite
def raw_data(draw):
    """Integers, with each column rescaled and shifted by up to 1e9. No entry loses its own digits."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    grid = rng.integers(-9, 10, (draw(st.integers(3, 20)), 2))
    signs = np.where(
        grid @ rng.normal(size=2) + draw(st.sampled_from([0, 9])) * rng.normal(size=len(grid)) > 0, 1, -1
    )
    signs[-1] = -signs[0] if np.ptp(signs) == 0 else signs[-1]
    units = np.array([draw(st.sampled_from([1, 0.1, 1e3, 1e-9, 1e9])) for _ in range(2)])
    origins = np.array([draw(st.sampled_from([0, 2000, 1e9])) for _ in range(2)])
    return 1.0 * grid * units + origins * np.minimum(units, 1), signs


def scores_on_paper(a, X, signs):
    return np.array(
        [
            z * sum(Fraction(w) * Fraction(x) for w, x in zip(a, [1, *row]))
            for row, z in zip(X, signs.tolist())
        ],
        float,
    )


def least(loss, X, signs, offset):
    """By BFGS, on an orthonormal basis of the scores that any weights can give."""
    Y = np.c_[np.ones(len(X)), X - X[0]] if offset else X
    left, sizes, _ = np.linalg.svd(Y / np.maximum(abs(Y).max(0), 1e-300), full_matrices=False)
    basis = signs[:, None] * left[:, sizes > (1e-6 if offset else 1e-13)]  # less is the entries' rounding
    return minimize(lambda u: loss(basis @ u).sum(), np.zeros(basis.shape[1])).fun


def square(scores):
    return (scores - 1) ** 2


def softplus(scores):
    return np.logaddexp(0, -scores)


MINIMISERS = {
    "lms": (tk.lms, square),
    "batch lms": (partial(tk.lms, batch=True), square),
    "scaled lms": (partial(tk.lms, batch=True, scale=True), square),
    "descend": (partial(tk.descend, LOGISTIC, b=0, batch=True), softplus),
    "optimal step": (partial(tk.descend, Js, b=1, rate="optimal"), square),
    "least squares": (tk.least_squares, square),
    "newton": (partial(tk.newton, LOGISTIC, b=0), softplus),
}


@pytest.mark.parametrize("name", MINIMISERS)
@settings(max_examples=40)
@given(data=raw_data(), offset=st.booleans())
@example(data=SWAMPED, offset=True)
def test_converged_means_the_minimum(name, data, offset):
    train, loss = MINIMISERS[name]
    run = train(*data, offset=offset)
    if name == "newton":
        assert run.status == Status.CONVERGED or run.unbounded
    if run.status == Status.CONVERGED or name in ("least squares", "newton"):
        assert loss(scores_on_paper(run.a, *data)).sum() <= least(loss, *data, offset) + 1e-4


@pytest.mark.parametrize("data", [SWAMPED, SLIGHT_SLOPE, CONSTANT_COLUMN])
def test_least_squares_converges_on_shifted_columns(data):
    run = tk.least_squares(*data)
    assert run.status == Status.CONVERGED
    assert square(scores_on_paper(run.a, *data)).sum() <= least(square, *data, True) + 1e-9


@settings(max_examples=25)
@given(data=raw_data())
@example(data=SWAMPED)
def test_pegasos_is_converged_only_at_the_svm(data):
    run = tk.pegasos(*data, penalty=0.1, max_epochs=50)
    fit = tk.svm(*data, C=1 / (0.1 * len(data[0])))
    assert run.status != Status.CONVERGED or run.values[-1] * fit.C <= fit.objective + 1e-6


PROCEDURES = {name: train for name, (train, _) in MINIMISERS.items()} | {
    "perceptron": partial(tk.perceptron, max_epochs=30),
    "scaled perceptron": partial(tk.perceptron, scale=True, max_epochs=30),
    "pocket": partial(tk.pocket, max_epochs=30),
    "averaged": partial(tk.averaged_perceptron, max_epochs=30),
    "winnow": partial(tk.winnow, max_epochs=30),
    "relaxation": partial(tk.relaxation, rate=1),
    "diverging lms": partial(tk.lms, rate=1, max_epochs=2),
    "pegasos": partial(tk.pegasos, max_epochs=30),
    "ho-kashyap": partial(tk.ho_kashyap, max_epochs=300),
    "svm": partial(tk.svm, C=1),
    "unfinished svm": partial(tk.svm, C=1, max_steps=1),
}


@pytest.mark.parametrize("name", PROCEDURES)
@settings(max_examples=25)
@given(data=raw_data())
def test_a_result_describes_the_classifier_that_predicts(name, data):
    (X, signs), result = data, PROCEDURES[name](*data)
    a = np.r_[result.offset, result.weights]
    if not abs(a).max() < 1e150:
        assert result.status == Status.DIVERGED
        return
    scores = signs * result.decision_function(X)
    clear = abs(scores) > 1e-12 * (abs(a[0]) + abs(X) @ abs(a[1:]))
    wrong = result.predict(X) != signs
    assert (wrong & clear).sum() <= result.errors <= (wrong | ~clear).sum()
    assert result.score(X, signs) == pytest.approx(1 - wrong.mean())

    text = result.equation().split(" = ")[1].replace("−", "-").replace("- ", "-").replace("+ ", "")
    printed = scores_on_paper([Fraction(term.split("·")[0]) for term in text.split()], X, signs)
    assert ((printed <= 0) == wrong)[clear].all()

    advice = result.advice
    assert re.findall(r"still misclassified: (\d+)", advice) in ([], [str(result.errors)])
    assert not (result.errors and re.search("classified correctly|no training row is mis", advice))
    assert result.errors or not re.search("whether a separator|No hyperplane", advice)
    assert "scale=True" not in advice or "scaled" not in name
    if "svm" in name:
        objective = a[1:] @ a[1:] / 2 + np.maximum(1 - scores, 0).sum()
        assert result.objective == pytest.approx(objective, rel=1e-4, abs=1e-4)
        assert (1 - result.gap) * objective <= tk.svm(X, signs, C=1).objective * (1 + 1e-4) + 1e-4
    elif clear.all() and a[1:].any():
        assert result.margin == pytest.approx(scores.min() / np.linalg.norm(a[1:]), rel=1e-3)
