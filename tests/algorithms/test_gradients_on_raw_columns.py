"""Gradients by X, on years in float32 and timestamps in float64, against differences of ordinary calls."""

import jax
import numpy as np
import pytest

import toolkit as tk
from toolkit.algorithms.gradient import logistic

YEARS = np.array([(2000, 20), (2001, 23), (2002, 19), (2003, 25), (2004, 18), (2005, 21)], float)
TIMES = YEARS * [60, 1] + [1.7e9, 0]
MIXED = np.array([0, 1, 1, 0, 0, 1])
SHORT = {"scale": True, "max_epochs": 1}


def weight(train, **options):
    return lambda X: train(X, MIXED, **options).weights.ravel()[-1]


SOLVERS = {
    "least squares": weight(tk.least_squares),
    "ho-kashyap": weight(tk.ho_kashyap, max_epochs=2),
    "logistic": weight(logistic),
}
OTHERS = {
    "perceptron": weight(tk.perceptron, **SHORT),
    "kernel perceptron": lambda X: tk.kernel_perceptron(X, MIXED, **SHORT).decision_function(X)[0],
    "batch lms": weight(tk.lms, batch=True, **SHORT),
    "machine": weight(tk.linear_machine, **SHORT),
    "evaluate": lambda X: tk.evaluate(tk.criteria.logistic, [-1001, 0.5, 0], X, MIXED, b=0, penalty=0.1),
    "landscape": lambda X: tk.landscape(tk.criteria.squared, X, MIXED, b=1, resolution=2).values[0, 0],
}


def differences(function, X, step=2.0**-10):
    moves = step * np.eye(X.size).reshape(-1, *X.shape)
    return np.reshape([function(X + move) - function(X - move) for move in moves], X.shape) / (2 * step)


def check(function, X, digits):
    expected = differences(function, X)
    assert abs(expected).max() > 0
    np.testing.assert_allclose(
        jax.jit(jax.grad(function))(X), expected, atol=0.1**digits * abs(expected).max()
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", SOLVERS | OTHERS)
def test_three_digits_on_years_in_float32(name):
    check((SOLVERS | OTHERS)[name], YEARS, 3)


@pytest.mark.parametrize("name", SOLVERS)
def test_timestamps_in_float64(x64, name):
    check(SOLVERS[name], TIMES, 5)
