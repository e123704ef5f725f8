"""Penalties, Newton's method as a model, and probabilities."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression, Ridge

import toolkit as tk
from toolkit import Status
from toolkit.algorithms.gradient import logistic

pytestmark = pytest.mark.filterwarnings("ignore:'C' was deprecated:FutureWarning")

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 2))
LABELS = X @ [2, 1] + RNG.logistic(size=200) > 0
Y = np.c_[np.ones(200), X] * np.where(LABELS, 1, -1)[:, None]
GROUPS = np.eye(3)[RNG.integers(3, size=200)]
RAW = X * [100, 1e-9] + [1.7e9, 0]


def pseudo_huber(score, b, norm2):
    return jnp.sqrt(1 + 100 * (score - b) ** 2)


def huber(score, b, norm2):
    return jnp.where(abs(score - b) < 0.01, 50 * (score - b) ** 2, abs(score - b) - 0.005)


def exponential(score, b, norm2):
    return jnp.exp(b - score)


def test_six_digits_of_scikit_learn_on_raw_columns():
    X, labels = load_breast_cancer(return_X_y=True)
    run = logistic(X, labels, penalty=1 / len(X))
    peer = LogisticRegression(C=1, solver="newton-cholesky", tol=1e-13).fit(X, labels)
    assert_allclose(run.a, np.r_[peer.intercept_, peer.coef_[0]], rtol=1e-6)
    assert_allclose(run.predict_proba(X), peer.predict_proba(X), atol=1e-7)
    ridge = Ridge(alpha=len(X) * 0.01 / 2, solver="svd").fit(X, 2 * labels - 1)
    assert_allclose(
        tk.least_squares(X, labels, penalty=0.01).a, np.r_[ridge.intercept_, ridge.coef_], rtol=1e-6
    )


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (RAW, {}),
        (RAW, {"start": [0, 1, 1]}),
        (np.c_[RAW, np.ones(200)], {"offset": False}),
        (np.c_[RAW, RAW, np.full(200, 0.1)], {}),
    ],
)
def test_the_same_model_whatever_the_columns(columns, options):
    plain, run = logistic(X, LABELS), logistic(columns, LABELS, **options)
    assert (run.status, run.errors) == (Status.CONVERGED, plain.errors)
    assert_allclose(run.decision_function(columns), plain.decision_function(X), atol=1e-6)


@pytest.mark.parametrize("features", [20, 70])
def test_every_step_on_many_rows_is_the_books(features, x64):
    """Traced rows are not padded, so their last block overlaps the one before."""
    rng = np.random.default_rng(0)
    X, signs = rng.normal(size=(1203, features)), rng.choice([-1, 1], 1203)
    run = jax.jit(lambda X: logistic(X, signs, max_epochs=2, record=True))(X)
    Y, a = np.c_[np.ones(len(X)), X] * signs[:, None], np.zeros(features + 1)
    assert len(run.path) == 3
    for step in run.path[1:]:
        wrong = expit(-Y @ a)
        a = a + np.linalg.solve((Y.T * wrong * (1 - wrong)) @ Y, wrong @ Y)
        assert_allclose(step, a, atol=1e-12)


def test_the_rounding_of_many_rows_moves_no_weight_of_collinear_indicators():
    """Each row is there 500 times, which leaves the minimum where it was."""
    rows, columns = np.argsort(LABELS), np.c_[X, GROUPS]
    few, many = (logistic(columns[each], LABELS[each]) for each in (rows, np.repeat(rows, 500)))
    assert many.status == Status.CONVERGED
    assert_allclose(many.a, few.a, rtol=1e-6)


@pytest.mark.parametrize("criterion", [pseudo_huber, huber])
def test_a_step_that_would_go_uphill_is_shortened(criterion, x64):
    run = tk.newton(criterion, RAW, LABELS, b=1)
    best = minimize(
        lambda a: float(criterion(Y @ a, 1, 1).sum()), np.zeros(3), method="Nelder-Mead", tol=1e-6
    )
    assert run.status == Status.CONVERGED
    assert run.values[-1] <= best.fun * (1 + 1e-7)
    assert np.diff(run.values).max() < 1e-5
    assert run.table().rows[1][4] < 1


def test_no_minimum_is_diverged():
    separable = tk.newton(tk.criteria.logistic, [0, 1, 2, 3], [0, 0, 1, 1], b=0)
    one_pure_group = logistic(np.c_[X, GROUPS], LABELS | (GROUPS[:, 0] > 0))
    descent = tk.descend(tk.criteria.logistic, [0, 1, 2, 3], [0, 0, 1, 1], b=0, batch=True, rate=1000)
    for run in separable, one_pure_group, descent:
        assert run.status == Status.DIVERGED
        assert "Give a penalty" in run.advice
    assert separable.errors == 0
    assert logistic([0, 1, 2, 3], [0, 0, 1, 1], penalty=1e-9).status == Status.CONVERGED
    assert tk.newton(tk.criteria.squared, [0, 1, 2, 3], [0, 0, 1, 1], b=1).status == Status.CONVERGED


def test_rows_that_tie_but_for_rounding_leave_no_minimum():
    """Only weights too large to keep their digits could split the second and last rows."""
    X, signs = 1e9 + np.array([[-8, -1], [7, 5], [5, -2], [-6, -8]]), np.array([-1, -1, 1, 1])
    run = logistic(X, signs, offset=False)
    assert run.unbounded
    assert np.logaddexp(0, -signs * (X @ run.weights)).sum() == pytest.approx(2 * np.log(2), abs=1e-4)


def test_a_zero_pattern_does_not_hide_the_minimum():
    run = logistic(np.r_[X, [[0, 0]]], np.r_[LABELS, True], offset=False)
    assert run.status == Status.CONVERGED
    assert_allclose(run.a, logistic(X, LABELS, offset=False).a)


def test_one_far_row_is_not_taken_for_separation():
    row = np.flatnonzero(LABELS)[0]
    far = X.copy()
    far[row, 0] = 1e9
    run = logistic(far, LABELS)
    assert run.status == Status.CONVERGED
    assert_allclose(run.a, logistic(np.delete(X, row, 0), np.delete(LABELS, row)).a, rtol=1e-6)


@pytest.mark.slow
def test_the_minimum_has_first_and_second_derivatives(x64):
    def weight(t):
        def loss(score, b, norm2):
            return jnp.exp(-t * score)

        return tk.newton(loss, X[:20] + t * X[20:40], LABELS[:20], b=0, penalty=t / 10).weights[0]

    first, second = jax.jit(lambda t: jax.jvp(jax.grad(weight), (t,), (1.0,)))(0.7)
    below, here, above = (weight(np.array(0.7 + step)) for step in (-1e-3, 0, 1e-3))
    assert_allclose([first, second], [(above - below) / 2e-3, (above - 2 * here + below) / 1e-6], rtol=1e-3)


def test_without_a_minimum_there_is_no_derivative():
    slopes = jax.jit(jax.vmap(jax.grad(lambda x: logistic(x, [0, 0, 1, 1]).weights[0])))
    assert np.isnan(slopes(np.array([[0.0, 1, 2, 3], [0, 2, 1, 3]]))).all(1).tolist() == [True, False]


@pytest.mark.parametrize("options", [{"batch": True}, {"rate": "optimal"}])
def test_descent_with_a_penalty_reaches_ridge_regression(options):
    run = tk.descend(tk.criteria.least_squares, X, LABELS, b=1, penalty=0.5, **options)
    best = np.linalg.solve(Y.T @ Y + 200 * 0.5 / 2 * np.diag([0, 1, 1]), Y.sum(0))
    assert run.status == Status.CONVERGED
    assert_allclose(run.a, best, atol=1e-6)
    assert run.values[-1] == pytest.approx(((Y @ best - 1) ** 2).sum() + 200 * 0.5 * best[1:] @ best[1:] / 2)


def test_pegasos_is_the_hinge_with_a_penalty():
    options = {"b": 1, "penalty": 0.2, "rate": tk.schedules.inverse_sqrt(1), "max_epochs": 3}
    assert_allclose(
        tk.descend(tk.criteria.perceptron, X, LABELS, **options).a, tk.pegasos(X, LABELS, **options).a
    )


@pytest.mark.parametrize("scale", [False, True])
def test_the_landscape_round_a_run_has_its_penalty(scale):
    run = logistic(X * [5, 1], LABELS, penalty=0.3, scale=scale)
    land = tk.landscape(tk.criteria.logistic, X * [5, 1], LABELS, around=run, resolution=3)
    a, units = land.points[0, 2], (X * [5, 1]).std(0) if scale else 1
    expected = np.logaddexp(0, -(Y * [1, 5, 1]) @ a).sum() + 200 * 0.3 * ((a[1:] * units) ** 2).sum() / 2
    assert land.values[0, 2] == pytest.approx(expected)
    if not scale:
        assert tk.evaluate(tk.criteria.logistic, a, X * [5, 1], LABELS, b=0, penalty=0.3) == pytest.approx(
            expected
        )


@pytest.mark.parametrize(
    ("criterion", "b", "link"),
    [
        (tk.criteria.logistic, 0, expit),
        (exponential, 0, lambda f: expit(2 * f)),
        (tk.criteria.least_squares, 1, lambda f: np.clip((1 + f) / 2, 0, 1)),
    ],
)
def test_probabilities_follow_from_the_loss(criterion, b, link):
    run, points = tk.descend(criterion, X, LABELS, b=b, batch=True), np.r_[X, 1e4 * X[:5]]
    chances = link(run.decision_function(points))
    assert_allclose(run.predict_proba(points), np.c_[1 - chances, chances], atol=1e-12)
    assert run.predict_proba(X[0]).shape == (2,)


@pytest.mark.parametrize(
    ("criterion", "b", "reason"),
    [
        (tk.criteria.perceptron, 1, "kink"),
        (lambda score, b, norm2: jax.nn.sigmoid(-score), 0, "not convex"),
        (tk.criteria.least_squares, 0, "does not fall"),
        (tk.criteria.least_squares, np.arange(200), "b of its own"),
    ],
)
def test_a_loss_without_probabilities_says_why(criterion, b, reason):
    with pytest.raises(ValueError, match=reason):
        tk.descend(criterion, X, LABELS, b=b, batch=True, max_epochs=1).predict_proba(X)


def test_traced_probabilities():
    chances = jax.jit(lambda penalty: logistic(X, LABELS, penalty=penalty).predict_proba(X))(0.1)
    assert_allclose(chances, logistic(X, LABELS, penalty=0.1).predict_proba(X), atol=1e-5)
