from dataclasses import replace
from fractions import Fraction as F
from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_digits

import toolkit as tk
from toolkit.symbolic import certify

T = [[0, 0], [2, 0], [0, 2], [3, 3]], [-1, 1, 1, 1]
XOR = [[0, 0], [2, 2], [0, 2], [2, 0]], [1, 1, -1, -1]
SQUARE = {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1}
CLOUD = np.random.default_rng(0).normal(size=(25, 2)), np.resize([1, -1], 25)

PROBLEMS = {
    "hard": (*T, {}),
    "penalized": (*T, {"penalize_offset": True}),
    "rank deficient": ([[0, 0, 5, 0], [2, 0, 5, 2], [0, 2, 5, 0], [3, 3, 5, 3]], T[1], {}),
    "copies": ([-1, 1, 1], [-1, 1, 1], {}),
    "soft": ([-3, -2, -1, 1, 2, 3, -4], [-1, -1, -1, 1, 1, 1, 1], {"C": 1}),
    "no free row": ([0, 0.1, 0.5], [-1, -1, 1], {"C": 1}),
    "weighted": ([9, -1, 1, 4], [-1, -1, 1, 1], {"C": 10, "sample_weight": [0, 1, 1, 1]}),
    "shifted": ([10000.1, 10001.1], [-1, 1], {"C": 10}),
    "scales": ([[0, 0], [0.002, 0], [0, 2000]], [-1, 1, 1], {}),
    "no direction": (*XOR, {"C": 1e10}),
    "poly": ([[1, 1], [-1, -1], [1, -1], [-1, 1]], XOR[1], SQUARE),
    "soft poly": (*CLOUD, SQUARE | {"C": 2, "gamma": "scale"}),
    "thirds": ([0, 0.1, 0.2, 0.5], [-1, -1, -1, 1], {"C": 1, "sample_weight": [1 / 3, 1 / 3, 1 / 3, 1]}),
    "ties in floats only": (
        np.array([[x, y] for x in range(4) for y in (0, 1)])
        @ [[np.cos(1), np.sin(1)], [-np.sin(1), np.cos(1)]],
        [-1, 1] * 4,
        {},
    ),
}
INSEPARABLE = {
    "xor": (*XOR, {}),
    "clash": ([-1, 0, 0, 1], [-1, -1, 1, 1], {}),
    "inseparable poly": ([0.1, 0.2, 0.3, 0.4], [1, -1, 1, -1], SQUARE),
    "cloud": (*CLOUD, {}),
}


@cache
def fitted(name):
    X, labels, options = (PROBLEMS | INSEPARABLE)[name]
    return tk.svm(X, labels, **options)


@pytest.mark.parametrize("name", PROBLEMS | INSEPARABLE)
def test_a_right_fit_is_certified(name):
    certificate = certify(fitted(name))
    assert certificate, certificate.reason
    assert (certificate.witness is not None) == (name in INSEPARABLE)


@pytest.mark.parametrize(
    ("name", "weights", "offset", "alpha"),
    [
        ("hard", (1, 1), -1, (1, F(1, 2), F(1, 2), 0)),
        ("penalized", (1, 1), -1, (2, F(1, 2), F(1, 2), 0)),
        ("rank deficient", (F(1, 2), 1, 0, F(1, 2)), -1, (F(3, 4), F(1, 4), F(1, 2), 0)),
        ("soft", (F(2, 5),), F(1, 5), (F(2, 25), 1, 1, 1, F(2, 25), 0, 1)),
        ("no free row", (F(2, 5),), F("-1.02"), (0, 1, 1)),
        ("weighted", (1,), 0, (0, F(1, 2), F(1, 2), 0)),
        ("shifted", (2,), F("-20001.2"), (2, 2)),
        ("no direction", (0, 0), 0, (10**10,) * 4),
        ("poly", None, 0, (F(1, 8),) * 4),
    ],
)
def test_it_gives_the_exact_answer(name, weights, offset, alpha):
    certificate = certify(fitted(name))
    assert (certificate.weights, certificate.offset, certificate.alpha) == (weights, offset, alpha)


def nudged(values, index, by=1e-4):
    values = np.array(values)
    values[index] += by * abs(values).max()
    return values


TAMPERING = {
    "alpha": lambda fit: {"alpha": nudged(fit.alpha, fit.alpha.argmax(), -1e-4)},
    "alpha of the least row": lambda fit: {"alpha": nudged(fit.alpha, fit.alpha.argmin())},
    "alpha scaled": lambda fit: {"alpha": fit.alpha * 1.0001},
    "alpha zero": lambda fit: {"alpha": 0 * fit.alpha},
    "alpha NaN": lambda fit: {"alpha": np.nan * fit.alpha},
    "offset": lambda fit: {"offset": fit.offset + 1e-4 * (1 + abs(fit.offset))},
    "offset NaN": lambda fit: {"offset": np.nan},
    "margin": lambda fit: {"margin": fit.margin * 1.0001},
    "objective": lambda fit: {"objective": fit.objective * 1.0001},
    "status": lambda fit: {"status": tk.Status.NOT_SEPARABLE},
    "unfinished": lambda fit: {"status": tk.Status.MAX_STEPS},
    "witness": lambda fit: {"witness": np.ones(len(fit.X))},
}


@pytest.mark.parametrize("name", [name for name in PROBLEMS if name != "no direction"])
def test_a_tampered_optimum_fails(name):
    fit = fitted(name)
    for field, tamper in TAMPERING.items():
        assert certify(replace(fit, **tamper(fit))).holds is False, field
    for column in range(0 if fit.w is None else len(fit.w)):
        assert "weights" in certify(replace(fit, w=nudged(fit.w, column))).reason


@pytest.mark.parametrize("name", INSEPARABLE)
def test_a_tampered_witness_fails(name):
    fit = fitted(name)
    for witness in (nudged(fit.witness, 0, 1e-5), 2 * fit.witness, -fit.witness, 0 * fit.witness, None):
        assert not certify(replace(fit, witness=witness))
    assert not certify(replace(fit, C=1.0))
    assert not certify(replace(fit, status=tk.Status.CONVERGED, witness=None))


def test_a_witness_to_rounding_is_no_witness():
    fit = replace(fitted("clash"), X=np.c_[[-1, 0.3, 0.1 + 0.2, 1]])
    assert "convex hulls" in certify(fit).reason
    assert not certify(fit)


def test_a_fit_that_ignores_a_row_fails():
    X, labels = [[0.0], [2.0], [1.0]], [-1, 1, 1]
    fit = replace(tk.svm(X, labels, sample_weight=[1, 1, 0]), sample_weight=np.ones(3))
    assert not certify(fit)
    assert certify(fit).weights == (2,)


@pytest.mark.parametrize("C", [None, 100])
def test_breast_cancer_unscaled(C):
    fit = tk.svm(*load_breast_cancer(return_X_y=True), C=C)
    certificate = certify(fit)
    assert certificate, certificate.reason
    if C is None:
        assert float(sum(w * w for w in certificate.weights)) ** -0.5 == pytest.approx(
            4.137136842545e-05, rel=1e-11
        )
    assert not certify(replace(fit, alpha=nudged(fit.alpha, fit.support[0])))
    assert not certify(replace(fit, w=nudged(fit.w, 0)))


def test_a_witness_on_digits():
    X, digit = load_digits(return_X_y=True)
    assert certify(tk.svm(X, digit == 8)).witness is not None


def test_a_fit_from_a_traced_call_in_float32():
    fit = jax.jit(lambda X: tk.svm(X, jnp.array(T[1])))(jnp.array(T[0]) / 10)
    assert certify(fit).holds
    assert certify(fit).weights == (10, 10)


def test_what_it_cannot_check_is_refused():
    fit = fitted("poly")
    for other, message in [
        ("a fit", "result of tk.svm"),
        (replace(fit, kernel=replace(fit.kernel, name="rbf")), "rbf kernel"),
        (replace(fit, kernel=replace(fit.kernel, coef0=-1.0)), "coef0"),
        (replace(fit, status=np.zeros(2, int)), "pick one member"),
        (replace(fit, X=np.zeros((4, 600_000))), "limit is 2,000,000"),
    ]:
        with pytest.raises(ValueError, match=message):
            certify(other)
