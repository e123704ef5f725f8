from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

import toolkit as tk
from tests import naive
from toolkit import Status

THREE = tk.datasets.three_patterns()
TENS = [10, 20, 30, 40], [-1, -1, 1, 1]


def signed(X, signs):
    return np.c_[np.ones(len(X)), X] * signs[:, None]


@pytest.mark.parametrize("batch", [False, True])
def test_relaxation_follows_the_exact_path(batch):
    run = tk.relaxation(*THREE, rate=1.5, batch=batch)
    expected = naive.path(
        naive.relaxation, naive.patterns(*THREE), b=1, rate=lambda k: Fraction(3, 2), batch=batch
    )
    assert run.status == Status.CONVERGED
    np.testing.assert_allclose(run.path, expected, atol=1e-14)


@pytest.mark.parametrize("batch", [False, True])
def test_lms_follows_the_exact_path(batch):
    run = tk.lms(*THREE, rate=tk.schedules.inverse(0.5), max_epochs=9, batch=batch)
    expected = naive.path(
        naive.lms, naive.patterns(*THREE), b=1, rate=lambda k: Fraction(1, 2 * k), epochs=9, batch=batch
    )
    np.testing.assert_allclose(run.path, expected, atol=1e-14)


def test_relaxation_stalls_at_rate_one_and_at_zero_margin():
    run = tk.relaxation(*THREE, rate=1)
    assert run.status == tk.relaxation(*THREE, b=0).status == Status.STALLED
    assert "classified correctly" in run.advice
    np.testing.assert_allclose(run.a, [2 / 3, -5 / 3, 2 / 3], atol=1e-7)


def test_the_printed_stop_of_lms_is_not_convergence():
    run = tk.lms(*THREE, rate=tk.schedules.inverse(0.5), threshold=1e-3)
    assert (run.status, run.corrections) == (Status.STALLED, 166)
    np.testing.assert_allclose([*run.a, run.values[-1]], [0.323666, -0.907088, 0.240809, 0.535842], atol=1e-6)
    steady = tk.lms(*THREE, rate=0.5)
    assert steady.status == Status.CONVERGED
    np.testing.assert_allclose(steady.a, [0, -1, 2], atol=1e-6)


def test_divergence_names_a_safe_rate():
    run = tk.lms(*TENS, rate=0.1)
    assert run.status == Status.DIVERGED
    assert f"{1 / 1601:.3g}" in run.advice
    assert tk.lms(*TENS).status != Status.DIVERGED

    Y = signed(*tk.datasets.pair(1, 3))
    run = tk.relaxation(*tk.datasets.pair(1, 3), rate=1.5, batch=True)
    assert run.status == Status.DIVERGED
    assert f"{1 / np.linalg.eigvalsh((Y.T / (Y * Y).sum(1)) @ Y)[-1]:.3g}" in run.advice


@pytest.mark.parametrize(
    "train",
    [
        tk.relaxation,
        tk.lms,
        tk.pegasos,
        tk.winnow,
        tk.pocket,
        lambda *data: tk.relaxation(*data, batch=True),
        lambda *data: tk.lms(*data, batch=True),
        lambda *data: tk.descend(tk.criteria.squared, *data, b=1),
        lambda *data: tk.descend(tk.criteria.logistic, *data, b=0, batch=True),
        lambda *data: tk.newton(tk.criteria.logistic, *data, b=0),
    ],
)
def test_no_default_diverges_on_the_four_classes(train):
    for classes in combinations(range(1, 5), 2):
        run = train(*tk.datasets.pair(*classes))
        assert run.status != Status.DIVERGED or (run.errors == 0 and "no minimum" in run.advice)
        assert abs(run.a).max() < 1e4


def test_the_optimal_step_follows_a_naive_loop():
    data = tk.datasets.pair(1, 3)
    Y, a = signed(*data), np.zeros(3)
    for _ in range(6):
        gradient = 2 * Y.T @ (Y @ a - 1)
        a = a - gradient * (gradient @ gradient) / (gradient @ (2 * Y.T @ Y) @ gradient)
    np.testing.assert_allclose(
        tk.descend(tk.criteria.least_squares, *data, b=1, rate="optimal", max_epochs=6).a, a
    )


def test_newton_follows_a_naive_loop_to_logistic_regression():
    data = tk.datasets.pair(1, 3)
    run = tk.newton(tk.criteria.logistic, *data, b=0)
    Y, a = signed(*data), np.zeros(3)
    for step in run.path[1:]:
        wrong = 1 / (1 + np.exp(Y @ a))
        a = a + np.linalg.solve((Y.T * wrong * (1 - wrong)) @ Y, wrong @ Y)
        np.testing.assert_allclose(step, a)
    assert run.status == Status.CONVERGED
    np.testing.assert_allclose(1 / (1 + np.exp(Y @ run.a)) @ Y, 0, atol=1e-7)


def test_pegasos_follows_a_naive_loop():
    data = tk.datasets.pair(1, 3)
    a = np.zeros(3)
    for t, y in enumerate(np.tile(signed(*data), (5, 1)), 1):
        rate = t**-0.5
        a = np.r_[a[0], (1 - rate * 0.2) * a[1:]] + rate * y * (a @ y <= 1)
    np.testing.assert_allclose(tk.pegasos(*data, penalty=0.2, max_epochs=5).a, a)


def test_newton_refuses_a_hessian_past_the_limit():
    with pytest.raises(ValueError, match=r"Hessian has 30,001 × 30,001"):
        tk.newton(tk.criteria.logistic, np.eye(20, 30_000), np.arange(20) % 2, b=0)
