"""Kernels that are polynomial, indefinite or nearly singular."""

import jax.numpy as jnp
import numpy as np
import pytest

import toolkit as tk
from tests.dual.cases import XOR, XOR_LABELS
from toolkit import Status


@pytest.mark.parametrize("kernel", ["poly", lambda x, y: (1 + x @ y) ** 2])
def test_a_quadratic_kernel_learns_the_product(kernel):
    fit = tk.svm(XOR - 1, XOR_LABELS, kernel=kernel, degree=2, gamma=1, coef0=1)
    np.testing.assert_allclose([*fit.alpha, fit.margin], [1 / 8] * 4 + [2**0.5])
    np.testing.assert_allclose(fit.decision_function([[2, 3], [-0.5, 4]]), [6, -2])
    with pytest.raises(ValueError, match="no weight per feature"):
        _ = fit.weights


@pytest.mark.parametrize(("coef0", "errors", "objective"), [(0, 2, 2.66653469), (1, 1, 2.64889587)])
def test_a_polynomial_with_few_terms_is_exact_far_from_the_origin(coef0, errors, objective):
    x, signs = np.arange(99, 103), np.array([-1, 1, -1, 1])
    fit = tk.svm(x, signs, C=1, kernel="poly", degree=4, coef0=coef0)
    assert (fit.status, fit.errors, (fit.predict(x) != signs).sum()) == (Status.CONVERGED, errors, errors)
    assert fit.objective == pytest.approx(objective, abs=1e-8)
    assert fit.slack.sum() + fit.margin**-2 / 2 == pytest.approx(fit.objective, rel=1e-11)
    assert tk.symbolic.certify(fit).holds


def test_an_indefinite_kernel_is_named_and_has_no_margin():
    fit = tk.svm([0, 1], [-1, 1], C=1, kernel="poly", degree=2, gamma=1, coef0=-1)
    assert (fit.status, fit.objective, fit.gap) == (Status.CONVERGED, 2.5, 0)
    assert np.isnan(fit.margin)
    assert "indefinite" in repr(fit)


def test_an_indefinite_function_ends_at_a_kkt_point():
    X = np.random.default_rng(0).normal(size=(30, 2))
    signs = np.sign(X[:, 0] + X.prod(1))
    fit = tk.svm(X, signs, C=10, kernel=lambda x, y: jnp.tanh(x @ y - 1))
    agreement = signs * (np.tanh(X @ X.T - 1) @ (fit.alpha * signs) + fit.offset)
    assert fit.status == Status.CONVERGED
    assert np.isnan(fit.margin)
    assert "indefinite" in fit.advice
    assert agreement[fit.alpha < 10].min() > 1 - 1e-3
    assert agreement[fit.alpha > 0].max() < 1 + 1e-3
    np.testing.assert_allclose(fit.decision_function(X) * signs, agreement, atol=1e-10)


def test_a_stalled_kernel_keeps_scores_that_mean_something():
    x, signs = np.arange(20), np.resize([-1, 1], 20)
    fit = tk.svm(x, signs, kernel="rbf")
    u = (fit.alpha * signs).astype(np.longdouble)
    K = np.exp(-np.longdouble(fit.kernel.gamma) * np.subtract.outer(x, x) ** 2)
    assert (fit.status, fit.errors) == (Status.STALLED, (fit.predict(x) != signs).sum())
    assert (fit.objective, fit.margin) == pytest.approx((u @ K @ u / 2, (u @ K @ u) ** -0.5), rel=0.05)
