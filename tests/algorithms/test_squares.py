from itertools import combinations

import jax
import numpy as np
import pytest

import toolkit as tk
from toolkit import Status

OUTLIER = [0, 1, 2, 3, 40], [-1, -1, -1, 1, 1]


@pytest.mark.parametrize(
    ("data", "a", "errors"),
    [
        (([10, 20, 30, 40], [-1, -1, 1, 1]), [-2, 0.08], 0),
        (OUTLIER, [-1727 / 2977, 123 / 2977], 1),
        (([[1, 2], [2, 0], [3, 1], [2, 3]], [1, 1, -1, -1]), [11 / 3, -4 / 3, -2 / 3], 0),
        (([[0, 0], [2, 2], [0, 2], [2, 0]], [1, 1, -1, -1]), [0, 0, 0], 4),
        ((1e9 + np.arange(4), [-1, -1, 1, 1]), [-0.8e9 - 1.2, 0.8], 0),
    ],
)
def test_known_solutions(data, a, errors):
    run = tk.least_squares(*data)
    assert (run.status, run.errors) == (Status.CONVERGED, errors)
    np.testing.assert_allclose(run.a, a, rtol=1e-12)


@pytest.mark.parametrize("copies", [1, 4])
def test_dependent_columns_give_the_shortest_solution(copies):
    X, signs = np.random.default_rng(0).normal(size=(6, 2)), np.resize([1, -1], 6)
    X = np.c_[X, np.tile(3 * X, copies), np.full(6, 5)]
    np.testing.assert_allclose(tk.least_squares(X, signs).a, np.linalg.pinv(np.c_[np.ones(6), X]) @ signs)


def test_fishers_targets_give_his_discriminant():
    X, signs = (part[3:] for part in tk.datasets.pair(1, 3))
    plus, minus = X[signs > 0], X[signs < 0]
    scatter = np.cov(plus.T) * 6 + np.cov(minus.T) * 9
    direction = np.linalg.solve(scatter, plus.mean(0) - minus.mean(0))
    run = tk.least_squares(X, signs, b="fisher")
    np.testing.assert_allclose(
        run.weights / np.linalg.norm(run.weights), direction / np.linalg.norm(direction)
    )
    assert run.offset == pytest.approx(-X.mean(0) @ run.weights)


@pytest.mark.parametrize("descent", [False, True])
def test_ho_kashyap_follows_a_naive_loop(descent):
    X, signs = tk.datasets.pair(2, 4)
    Y, a, b = np.c_[np.ones(20), X] * signs[:, None], np.zeros(3), np.ones(20)
    run = tk.ho_kashyap(X, signs, rate=0.5, descent=descent, max_epochs=4)
    assert len(run.path) == 5
    for step in run.path[1:]:
        e = Y @ a - b
        b = b + 0.5 * (e + abs(e))
        a = a - Y.T @ (Y @ a - b) / np.linalg.norm(Y, 2) ** 2 if descent else np.linalg.pinv(Y) @ b
        np.testing.assert_allclose(step, a, atol=1e-14)


@pytest.mark.parametrize("descent", [False, True])
def test_ho_kashyap_decides_every_pair(descent):
    for classes in combinations(range(1, 5), 2):
        X, signs = tk.datasets.pair(*classes)
        run = tk.ho_kashyap(X, signs, descent=descent)
        if classes == (1, 3):
            assert run.status == Status.NOT_SEPARABLE
            assert run.witness.min() >= 0
            np.testing.assert_allclose([run.witness[:10].sum(), run.witness[10:].sum()], 1)
            np.testing.assert_allclose(run.witness[:10] @ X[:10], run.witness[10:] @ X[10:], atol=1e-13)
        else:
            assert (run.status, run.witness) == (Status.CONVERGED, None)
            assert (run.predict(X) == signs).all()


@pytest.mark.parametrize(
    ("X", "labels", "options", "status"),
    [
        (*OUTLIER, {}, Status.CONVERGED),
        ([[0, 0], [2, 2], [0, 2], [2, 0]], [1, 1, -1, -1], {}, Status.NOT_SEPARABLE),
        ([-1, 0, 0, 1], [-1, -1, 1, 1], {}, Status.NOT_SEPARABLE),
        ([1, 2], [-1, 1], {"offset": False}, Status.NOT_SEPARABLE),
    ],
)
def test_ho_kashyap_verdicts(X, labels, options, status):
    assert tk.ho_kashyap(X, labels, **options).status == status


def test_a_thin_gap_is_never_called_inseparable():
    assert tk.ho_kashyap([0, 1, 1 + 1e-15, 2], [-1, -1, 1, 1]).status != Status.NOT_SEPARABLE


@pytest.mark.parametrize("rows", [2, 5])
def test_the_gradient_matches_differences(x64, rows):
    X, direction = np.random.default_rng(0).normal(size=(2, rows, 2))

    def weight(t):
        return tk.least_squares(X + t * direction, np.arange(rows) % 2).weights[0]

    slope = float(jax.jit(jax.grad(weight))(0.0))
    assert slope == pytest.approx((weight(1e-6) - weight(-1e-6)) / 2e-6, rel=1e-6)


def test_ho_kashyaps_criterion_falls():
    assert (np.diff(tk.ho_kashyap(*tk.datasets.pair(2, 4)).values) < 0).all()


def test_without_an_offset_the_verdict_is_about_the_origin():
    run = tk.ho_kashyap([[1, 0], [2, 0], [3, 1], [4, 1]], [0, 1, 0, 1], offset=False)
    assert (run.status, "through the origin" in run.advice) == (Status.NOT_SEPARABLE, True)
