"""Each of the solver's routes, checked by recomputing its claims with scikit-learn's kernels."""

from fractions import Fraction

import jax
import numpy as np
import pytest
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

import toolkit as tk
from toolkit import Status
from toolkit.dual.spaces import Features


def sample(rows, features, flipped=0.05):
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(rows, features))
    return X, np.sign(X @ rng.normal(size=features)) * np.where(rng.random(rows) < flipped, -1, 1)


def audit(X, signs, u, offset, C, **kernel):
    """Each row's agreement, and the primal and dual objectives."""
    scores = pairwise_kernels(X, X[u != 0], filter_params=True, **kernel) @ u[u != 0]
    agreement = signs * (scores + offset)
    return agreement, u @ scores / 2 + C * np.maximum(1 - agreement, 0).sum(), abs(u).sum() - u @ scores / 2


@pytest.mark.parametrize(
    ("shape", "kernel", "C", "penalize"),
    [
        ((6000, 8), "linear", 1, False),
        ((20, 900), "linear", 1, False),
        pytest.param((600, 700), "linear", 0.01, True, marks=pytest.mark.slow),
        ((300, 4), "poly", 100, False),
        ((300, 2), "rbf", 1e4, True),
        pytest.param((1500, 6), "rbf", 10, False, marks=pytest.mark.slow),
        pytest.param((1500, 6), "rbf", 10, True, marks=pytest.mark.slow),
    ],
)
def test_the_default_answer_is_exact(shape, kernel, C, penalize):
    X, signs = sample(*shape)
    fit = tk.svm(X, signs, C=C, kernel=kernel, gamma=0.3, coef0=1, penalize_offset=penalize)
    u = fit.alpha * signs
    agreement, _, _ = audit(X, signs, u, fit.offset, C, metric=kernel, gamma=0.3, coef0=1)
    assert fit.status == Status.CONVERGED
    assert fit.alpha.min() >= 0
    assert fit.alpha.max() <= C
    assert u.sum() == pytest.approx(fit.offset * penalize, abs=1e-10 * C)
    assert agreement[fit.alpha < C].min() > 1 - 1e-8
    assert agreement[fit.alpha > 0].max() < 1 + 1e-8
    np.testing.assert_allclose(fit.decision_function(X) * signs, agreement, atol=1e-8)


@pytest.mark.parametrize("C", [1, 100])
def test_a_large_kernel_problem_beats_libsvm_and_reports_its_true_gap(C):
    X, signs = sample(5000, 10)
    fit, peer = tk.svm(X, signs, C=C, kernel="rbf", gamma=0.1), SVC(C=C, gamma=0.1).fit(X, signs)
    _, primal, dual = audit(X, signs, fit.alpha * signs, fit.offset, C, metric="rbf", gamma=0.1)
    theirs = np.bincount(peer.support_, peer.dual_coef_[0], len(X))
    assert fit.status == Status.CONVERGED
    assert dual >= audit(X, signs, theirs, 0, C, metric="rbf", gamma=0.1)[2]
    assert (fit.objective, fit.gap) == pytest.approx((primal, 1 - dual / primal), rel=1e-4)


def test_an_empty_budget_is_reported_with_its_true_gap():
    X, signs = sample(100, 5)
    fit = tk.svm(X, signs, C=10, max_steps=3)
    _, primal, dual = audit(X, signs, fit.alpha * signs, fit.offset, 10, metric="linear")
    assert fit.status == Status.MAX_STEPS
    assert "max_steps" in fit.advice
    assert fit.gap == pytest.approx(1 - dual / primal)


def test_a_warm_start_saves_steps_and_changes_nothing():
    X, signs = sample(100, 5)
    cold = tk.svm(X, signs, C=10)
    assert tk.svm(X, signs, C=10, start=cold).steps < cold.steps / 4
    for start in (tk.svm(X, signs, C=1e4), tk.svm(X[:50], signs[:50], C=10), tk.svm(X, -signs, C=1e-3)):
        np.testing.assert_allclose(tk.svm(X, signs, C=10, start=start).alpha, cold.alpha, atol=1e-9)


def test_a_weight_of_two_is_a_repeated_row():
    X, signs = sample(25, 3, flipped=0.3)
    counts = np.arange(25) % 3
    weighted, repeated = (
        tk.svm(X, signs, C=1, sample_weight=counts),
        tk.svm(X.repeat(counts, 0), signs.repeat(counts), C=1),
    )
    np.testing.assert_allclose(weighted.decision_function(X), repeated.decision_function(X), atol=1e-12)


def test_rbf_keeps_its_digits_on_far_apart_clusters():
    X, signs = sample(30, 2)
    X = np.round(X * 64) / 64
    near, far = (
        tk.svm(X + step * (np.arange(30) % 2)[:, None], signs, C=10, kernel="rbf", gamma=1)
        for step in (100, 2**30)
    )
    np.testing.assert_allclose(far.alpha, near.alpha, atol=1e-10)
    np.testing.assert_allclose(far.decision_function(far.X), near.decision_function(near.X), atol=1e-10)


@pytest.mark.parametrize("seed", range(40))
def test_awkward_linear_data_are_certified(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(-9, 10, (rng.integers(4, 20), rng.integers(1, 5)))
    X = np.c_[X, X[:, 0] - X[:, -1]] + rng.choice([0, 10**5])
    X = np.r_[X, X[:3]]
    X = np.array(
        [[float(f"{v}e{e}") for v in column] for column, e in zip(X.T, rng.integers(-3, 4, X.shape[1]))]
    ).T
    signs = np.r_[1, -1, rng.choice([1, -1], len(X) - 2)]
    fit = tk.svm(X, signs, C=[None, 1e-6, 1, 1e6][seed % 4])
    assert fit.status in (Status.CONVERGED, Status.NOT_SEPARABLE)
    assert tk.symbolic.certify(fit).holds


@pytest.mark.slow
@pytest.mark.parametrize("kernel", ["linear", "poly"])
def test_a_hard_margin_on_many_rows(kernel):
    X, signs = sample(5000, 3, flipped=0)
    fit = tk.svm(X, signs, kernel=kernel, degree=2, gamma=0.3, coef0=1, tol=0)
    agreement = signs * fit.decision_function(X)
    assert fit.status == Status.CONVERGED
    np.testing.assert_allclose([agreement.min(), *agreement[fit.support]], 1, rtol=1e-6)

    signs[agreement.argsort()[2500]] *= -1
    fit = tk.svm(X, signs, kernel=kernel, degree=2, gamma=0.3, coef0=1)
    assert fit.status == Status.NOT_SEPARABLE
    np.testing.assert_allclose(
        fit.witness * signs @ (tk.datasets.quadratic(X) if kernel == "poly" else X), 0, atol=1e-12
    )


def test_clashing_rows_at_a_huge_c_cancel_exactly(x64):
    rng = np.random.default_rng(0)
    X, u = np.tile(rng.normal(size=(8, 3)), (2, 1)), np.repeat([1e12, -1e12], 8) + rng.normal(size=16)
    exact = [float(sum(Fraction(a) * Fraction(x) for a, x in zip(u, column))) for column in X.T]
    lifted = jax.jit(lambda X, u: Features.of(X, X[0]).lift_closely(u))(X, u)
    assert abs(u @ X - exact).max() > 1e-6 > 1e-9 > abs(lifted - np.array(exact)).max()


@pytest.mark.slow
def test_many_raw_columns_come_back_to_their_features():
    """Beside a salary, the Gram matrix has lost the indicator columns' digits."""
    rng = np.random.default_rng(0)
    flags, salary = np.eye(520)[rng.integers(0, 520, 600)], rng.lognormal(14, 0.6, 600).round()
    signs = np.sign(flags @ rng.normal(size=520) + salary / 1e6 - 1.3 + rng.normal(size=600))
    fit = tk.svm(np.c_[salary, flags], signs, C=1)
    agreement = signs * (salary * fit.weights[0] + flags @ fit.weights[1:] + fit.offset)
    assert fit.status == Status.CONVERGED
    assert agreement[fit.alpha < 1].min() > 1 - 1e-8
    assert agreement[fit.alpha > 0].max() < 1 + 1e-8
    np.testing.assert_allclose(fit.alpha * signs @ flags, fit.weights[1:], atol=1e-7)


@pytest.mark.slow
def test_a_kernels_thin_margin_is_found_on_a_few_rows():
    X, signs = sample(5000, 3, flipped=0.2)
    fit = tk.svm(X, signs, kernel="rbf", gamma=0.3, max_steps=600)
    assert fit.status == Status.STALLED
    assert "Give a C" in fit.advice


@pytest.mark.slow
def test_a_large_gram_matrix_at_a_large_c():
    X, signs = sample(1100, 2, flipped=0.2)
    fit = tk.svm(pairwise_kernels(X, metric="rbf"), signs, C=1e3, kernel="precomputed", tol=1e-3)
    agreement, _, _ = audit(X, signs, fit.alpha * signs, fit.offset, 1e3, metric="rbf")
    assert fit.status == Status.CONVERGED
    assert agreement[fit.alpha < 1e3].min() > 1 - 1e-3
    assert agreement[fit.alpha > 0].max() < 1 + 1e-3
