from fractions import Fraction

import jax
import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

import toolkit as tk
from tests import naive
from toolkit import Status

APART, MIXED = tk.datasets.pair(1, 2), tk.datasets.pair(1, 3)


@pytest.mark.parametrize(
    ("data", "batch", "corrections", "a"),
    [
        (tk.datasets.three_patterns(), False, 3, [1, -2, 0.5]),
        (([5, 6, 7, 8], [-1, -1, 1, 1]), False, 135, [-19, 3]),
        (APART, True, 23, [34, -30.4, 34.1]),
    ],
)
def test_known_runs(data, batch, corrections, a):
    run = tk.perceptron(*data, batch=batch)
    assert (run.status, run.corrections, run.errors) == (Status.CONVERGED, corrections, 0)
    np.testing.assert_allclose(run.a, a)


@pytest.mark.parametrize("batch", [False, True])
def test_variable_increment_with_a_margin(batch):
    run = tk.perceptron(*APART, b=1, rate=tk.schedules.inverse(2), batch=batch, max_epochs=10)
    expected = naive.path(
        naive.perceptron, naive.patterns(*APART), b=1, rate=lambda k: Fraction(2, k), epochs=10, batch=batch
    )
    np.testing.assert_allclose(run.path, expected, atol=1e-12)


def test_a_seed_draws_the_order_that_is_followed():
    run = tk.perceptron(*APART, seed=4)
    assert sorted(run.order) == list(range(20)) != list(run.order)
    np.testing.assert_allclose(
        run.path, naive.path(naive.perceptron, naive.patterns(*APART), order=list(run.order)), atol=1e-12
    )
    np.testing.assert_array_equal(tk.perceptron(*APART, order=run.order).path, run.path)


def test_the_pocket_holds_the_first_best_weights():
    path = naive.path(naive.perceptron, naive.patterns(*MIXED), epochs=30)
    errors = (path @ np.array(naive.patterns(*MIXED), float).T <= 1e-9).sum(1)
    run = tk.pocket(*MIXED, max_epochs=30)
    assert run.errors == errors.min() < errors[-1]
    np.testing.assert_allclose(run.a, path[errors.argmin()])


@pytest.mark.parametrize("data", [APART, MIXED])
def test_the_average_is_over_every_visit(data):
    Y = naive.patterns(*data)
    a = total = Y[0] * 0
    for y in Y * 40:
        a = a + y * (a @ y <= 0)
        total = total + a
    np.testing.assert_allclose(tk.averaged_perceptron(*data, max_epochs=40).a, (total / 800).astype(float))


def test_winnow_follows_a_naive_loop():
    run = tk.winnow(*APART, alpha=1.1)
    plus, minus, path = np.ones(3), np.ones(3), [np.zeros(3)]
    for y in np.array(naive.patterns(*APART) * run.epochs, float):
        if (plus - minus) @ y <= 0:
            plus, minus = plus * 1.1**y, minus * 1.1**-y
            path.append(plus - minus)
    assert run.status == Status.CONVERGED
    np.testing.assert_allclose(run.path, path, atol=1e-12)


def test_the_kernel_perceptron_follows_a_naive_loop():
    X, signs = MIXED
    run = tk.kernel_perceptron(X, signs, gamma=0.2)
    K, counts = rbf_kernel(X, gamma=0.2) + 1, np.zeros(20)
    for i in list(range(20)) * run.epochs:
        counts[i] += signs[i] * (K[i] @ (counts * signs)) <= 0
    assert run.status == Status.CONVERGED
    np.testing.assert_array_equal(run.mistakes, counts)
    np.testing.assert_allclose(run.decision_function(X), K @ (counts * signs))
    with pytest.raises(ValueError, match="no weight per feature"):
        _ = run.weights


def test_a_gram_matrix_gives_the_same_kernel_perceptron():
    X, signs = MIXED
    K = rbf_kernel(X, gamma=0.2)
    run = tk.kernel_perceptron(K, signs, kernel="precomputed")
    expected = tk.kernel_perceptron(X, signs, gamma=0.2).decision_function(X)
    np.testing.assert_allclose(run.decision_function(K[:5]), expected[:5])
    with pytest.raises(ValueError, match="needs the columns"):
        tk.kernel_perceptron(K, signs, kernel="precomputed", scale=True)


def test_a_linear_kernel_gives_the_plain_perceptron():
    np.testing.assert_allclose(
        tk.kernel_perceptron(*APART, kernel="linear").weights, tk.perceptron(*APART).weights
    )


@pytest.mark.parametrize(
    "train", [tk.pocket, tk.averaged_perceptron, tk.winnow, tk.kernel_perceptron, tk.ho_kashyap]
)
def test_traced_calls_agree(x64, train):
    np.testing.assert_allclose(jax.jit(train)(*APART).a, train(*APART).a, atol=1e-9)


def test_the_pocket_counts_ties_as_on_paper():
    assert tk.pocket([-0.6, 0.2, -0.1, -0.8], [1, 1, -1, -1]).errors == 1


def test_winnows_default_converges_where_a_separator_exists():
    for seed in range(40):
        grid = np.random.default_rng(seed).integers(0, 5, (60, 3))
        assert tk.winnow(grid, grid @ [2, -3, 4] > 6).status == Status.CONVERGED
    assert tk.winnow(*APART, b=10).status == Status.CONVERGED
