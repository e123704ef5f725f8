"""An ordinary call and a traced one give the same answer, on the hard cases too."""

from functools import partial

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer

import toolkit as tk
from tests.compiling import optimised_jit
from toolkit import Status

ROWS = 7


@st.composite
def awkward(draw, features=2):
    """One shape, so that each test compiles once: decimals with ties and repeats, in any units, far off."""
    grid = np.array(draw(st.lists(st.integers(-3, 3), min_size=ROWS * 2, max_size=ROWS * 2))).reshape(ROWS, 2)
    units = [draw(st.sampled_from([0.1, 1, 1e-3, 1e3])) for _ in range(2)]
    X = np.round(grid * units + draw(st.sampled_from([0, 0, 2000])), 3)
    signs = np.array([1, -1, *(draw(st.sampled_from([1, -1])) for _ in range(ROWS - 2))], float)
    return np.tile(X, features // 2), signs


def both(train):
    traced = optimised_jit(train)

    def call(*args):
        with jax.enable_x64(True):
            return train(*args), jax.device_get(traced(*args))

    return call


RUNS = {
    "perceptron": both(partial(tk.perceptron, max_epochs=20)),
    "batch perceptron": both(partial(tk.perceptron, batch=True, max_epochs=20)),
    "pocket": both(partial(tk.pocket, max_epochs=20)),
    "relaxation": both(partial(tk.relaxation, max_epochs=5)),
    "lms": both(partial(tk.lms, max_epochs=5)),
    "least squares": both(tk.least_squares),
}
FITS = {
    kernel: both(lambda X, signs, C, kernel=kernel: tk.svm(X, signs, C=C, kernel=kernel, gamma=0.5))
    for kernel in ("linear", "rbf")
}


@pytest.mark.parametrize("name", RUNS)
@given(data=awkward())
def test_a_traced_run_is_the_ordinary_run(name, data):
    plain, traced = RUNS[name](*data)
    assert (traced.status, traced.errors) == (plain.status, plain.errors)
    assert_allclose(traced.a, plain.a, rtol=1e-6, atol=1e-9 * abs(plain.a).max())
    if "perceptron" in name:
        assert traced.mistakes.tolist() == plain.mistakes.tolist()


@pytest.mark.parametrize(("kernel", "features"), [("linear", 2), ("rbf", 10)])
@given(data=st.data())
def test_a_traced_fit_is_the_ordinary_fit(kernel, features, data):
    X, signs = data.draw(awkward(features))
    C = data.draw(st.sampled_from([0.01, 1.0, 100.0, np.inf][: 3 + (kernel == "linear")]))
    plain, traced = FITS[kernel](X, signs, C)
    assert traced.status == plain.status
    if plain.status == Status.CONVERGED:
        assert traced.objective == pytest.approx(plain.objective, rel=1e-8)
        scores = plain.decision_function(X)
        assert_allclose(traced.decision_function(X), scores, atol=1e-7 * (1 + abs(scores).max()))


def rbf(X, labels, C, gamma):
    return tk.svm(X, labels, C=C, kernel="rbf", gamma=gamma)


traced_rbf = optimised_jit(rbf)


def in_float32(X, *others):
    X = X.astype(np.float32)
    return rbf(X, *others), traced_rbf(X, *others)


@pytest.mark.slow
def test_float32_rbf_keeps_its_digits_on_far_apart_clusters():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 30)) + 1000 * (np.arange(400) < 200)[:, None]
    plain, traced = in_float32(X, rng.integers(2, size=400), 10.0, 0.05)
    assert traced.status == Status.CONVERGED
    assert float(traced.objective) == pytest.approx(plain.objective, rel=1e-4)


@pytest.mark.parametrize("C", [10, 316, 3162, 31_620])
def test_float32_is_right_or_has_not_converged(C):
    X, labels = (part[:400] for part in load_breast_cancer(return_X_y=True))
    plain, traced = in_float32(X, labels, float(C), float(1 / (30 * X.var())))
    error = abs(traced.decision_function(X) - plain.decision_function(X)).max()
    assert traced.status != Status.CONVERGED or error < 0.02
    assert traced.status == Status.CONVERGED or C > 10
