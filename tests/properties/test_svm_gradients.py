"""Every gradient of the SVM against finite differences of ordinary calls, on raw columns too."""

from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import toolkit as tk

ROWS = 12
SIGNS = np.resize([1, -1], ROWS)
KERNELS = {
    "linear": lambda p: {},
    "poly": lambda p: {"kernel": "poly", "degree": 2, "gamma": p[0], "coef0": p[1], "scale": True},
    "own": lambda p: {"kernel": lambda x, y: jnp.exp(-p @ (x - y) ** 2)},
}
RAW = np.array([[2000, 50_000], [5, 20_000]])
"""The origins and units of years and salaries."""


def figures(kernel, inputs, queries):
    X, C, weights, p = inputs
    fit = tk.svm(X, SIGNS, C=C, sample_weight=weights, **KERNELS[kernel](p))
    found = [fit.objective, fit.margin, *fit.decision_function(queries)]
    return [*found, *fit.weights] if kernel == "linear" else found, fit


@cache
def jacobian(kernel):
    return jax.jit(jax.jacrev(lambda *args: jnp.stack(figures(kernel, *args)[0])))


def face(fit):
    return np.r_[fit.alpha > 0, fit.alpha < fit.bounds].tolist()


@pytest.mark.parametrize(
    ("kernel", "dtype"),
    [("linear", np.float64), ("linear", np.float32), ("poly", np.float64), ("own", np.float32)],
)
@settings(max_examples=12)
@given(seed=st.integers(0, 10**6), raw=st.booleans(), coef0=st.sampled_from([1.0, 0.0]))
def test_gradients_match_finite_differences(kernel, dtype, seed, raw, coef0):
    rng = np.random.default_rng(seed)
    origin, unit = RAW if raw else np.array([[0, 0], [1, 1]])
    points = origin + unit * (rng.normal(size=(ROWS + 2, 2)) + np.resize(SIGNS, ROWS + 2)[:, None] / 2)
    weights = rng.uniform(0.5, 2, ROWS) * (np.arange(ROWS) > 0)
    p = 0.3 / unit**2 if kernel == "own" else np.array([0.5, coef0])
    *inputs, queries = (np.array(x, dtype) for x in (points[:ROWS], 1, weights, p, points[ROWS:]))
    with jax.enable_x64(dtype == np.float64):
        slopes = jax.device_get(jacobian(kernel)(inputs, queries))

    inputs, queries = [x.astype(float) for x in inputs], queries.astype(float)
    values, fit = figures(kernel, inputs, queries)
    assume(np.any((fit.alpha > 0) & (fit.alpha < fit.bounds)) and np.isfinite(fit.margin))
    sizes = [unit, 1, 1, p if kernel == "own" else 1]
    for place, size in enumerate(sizes):
        direction = size * rng.uniform(0.1, 1, inputs[place].shape)  # upwards, for the weight of 0

        def moved(step, place=place, direction=direction):
            return figures(
                kernel, [x + step * direction if i == place else x for i, x in enumerate(inputs)], queries
            )

        (near, near_fit), (far, far_fit) = moved(1e-5), moved(2e-5)
        assume(face(near_fit) == face(far_fit) and face(far_fit)[1:ROWS] == face(fit)[1:ROWS])
        expected = (4 * np.array(near) - far - 3 * np.array(values)) / 2e-5
        terms = (slopes[place] * direction).reshape(len(values), -1)
        room = (1e-5 if dtype == np.float64 else 1e-3) * (abs(terms).sum(1) + np.abs(values))
        np.testing.assert_array_less(abs(terms.sum(1) - expected), room)
