"""Where clashing rows at a huge C leave the weights in doubt, no fit is CONVERGED with wrong scores."""

import jax
import numpy as np

import toolkit as tk
from toolkit import Status


def clashing(seed):
    rng = np.random.default_rng(seed)
    X = np.round(rng.integers(-9, 10, (5, 3)) * 10.0 ** rng.integers(-3, 4, 3), 3)
    return np.r_[X, X[:3]], np.r_[1, -1, rng.choice([1, -1], 6)]


def assert_right_or_stalled(fits):
    statuses = []
    for seed, (status, weights, offset) in enumerate(fits):
        X, signs = clashing(seed)
        exact = tk.svm(X, signs, C=1e12)
        assert tk.symbolic.certify(exact).holds
        statuses.append(Status(int(status)))
        if status == Status.CONVERGED:
            np.testing.assert_allclose(X @ weights + offset, exact.decision_function(X), atol=1e-3)
    assert set(statuses) == {Status.CONVERGED, Status.STALLED}
    assert statuses.count(Status.CONVERGED) > len(statuses) / 2


def plane(X, signs):
    fit = tk.svm(X, signs, C=1e12)
    return fit.status, fit.weights, fit.offset


def test_a_traced_fit(x64):
    assert_right_or_stalled(map(jax.jit(plane), *zip(*map(clashing, range(60)))))


def test_a_fit_too_large_for_exact_arithmetic(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("toolkit.dual.cancellation.EXACT_ENTRIES", 0)
        fits = [plane(*clashing(seed)) for seed in range(60)]
    assert_right_or_stalled(fits)
