"""Pair steps, against a plain loop that shares none of their code."""

import jax
import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from toolkit.dual import pairs
from toolkit.dual.projection import Box
from toolkit.dual.spaces import Gram, Rows, grams
from toolkit.kernels import Kernel

RNG = np.random.default_rng(0)
X, Z = RNG.normal(size=(40, 11)), RNG.choice([-1.0, 1.0], 40)
K, BOUNDS = rbf_kernel(X, gamma=0.05), RNG.uniform(0.5, 3, 40) * Z
LOW, HIGH = np.minimum(BOUNDS, 0), np.maximum(BOUNDS, 0)
TARGETS = Z + RNG.normal(size=40) / 10  # with no ties for the first pair


def naive_step(u):
    """Of the partners of the row that pulls up hardest, the best if there were no bounds. Then search."""
    r = TARGETS - K @ u
    i = max(np.flatnonzero(u < HIGH), key=lambda row: r[row])
    j = max(np.flatnonzero((u > LOW) & (r < r[i])), key=lambda row: (r[i] - r[row]) ** 2 / (1 - K[i, row]))
    way = np.eye(40)[i] - np.eye(40)[j]
    line = u + np.linspace(0, min(HIGH[i] - u[i], u[j] - LOW[j]), 20_001)[:, None] * way
    return line[(((line @ K) * line).sum(1) / 2 - line @ TARGETS).argmin()]


def descend(space, u, budget):
    return pairs.descend(space, Box(LOW, HIGH, True), u, TARGETS - K @ u, 1e-5, budget)


@pytest.mark.usefixtures("x64")
def test_each_step_is_the_minimum_on_the_best_pair():
    u, step = np.zeros(40), jax.jit(lambda u: descend(Gram(K=K, diagonal=K.diagonal()), u, 2)[0])
    for _ in range(12):  # the first turn of the loop only chooses
        expected, u = naive_step(u), np.asarray(step(u))
        np.testing.assert_allclose(u, expected, atol=2e-4)
        assert np.all((u >= LOW) & (u <= HIGH))


@pytest.mark.usefixtures("x64")
def test_a_cache_too_small_for_the_support_changes_nothing(monkeypatch):
    monkeypatch.setattr(grams, "MOST_SLOTS", 4)
    kernel = Kernel(name="rbf", gamma=0.05)
    rows = Rows(X=X, kernel=kernel, constant=0.0, diagonal=K.diagonal(), filled=None)
    u = np.asarray(jax.jit(lambda rows, u: descend(rows, u, 10_000)[0])(rows, np.zeros(40)))
    residuals = TARGETS - K @ u
    assert np.count_nonzero(u) > 20
    assert residuals[u < HIGH].max() - residuals[u > LOW].min() < 2e-5
    assert abs(u.sum()) < 1e-13
