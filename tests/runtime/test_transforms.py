"""`jit`, `vmap`, `grad` and `jvp` compose in any order, and agree with differences of ordinary calls."""

from functools import partial
from itertools import permutations

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import toolkit as tk
from toolkit.runtime import differentiable

X, LABELS = (part[::2] for part in tk.datasets.pair(1, 3))
X = X / 4
DIRECTION = np.random.default_rng(0).normal(size=X.shape)
POINTS = np.array([0.013, 0.029])

PROCEDURES = {
    "perceptron": partial(tk.perceptron, max_epochs=2),
    "pocket": partial(tk.pocket, max_epochs=2),
    "averaged": partial(tk.averaged_perceptron, max_epochs=2),
    "winnow": partial(tk.winnow, max_epochs=2),
    "kernel perceptron": partial(tk.kernel_perceptron, max_epochs=2),
    "relaxation": partial(tk.relaxation, batch=True, max_epochs=2),
    "pegasos": partial(tk.pegasos, max_epochs=2, seed=1),
    "optimal step": partial(tk.descend, tk.criteria.logistic, b=0, rate="optimal", max_epochs=2),
    "newton": partial(tk.newton, tk.criteria.logistic, b=0, max_epochs=2),
    "ho-kashyap": partial(tk.ho_kashyap, max_epochs=1),
    "machine": partial(tk.linear_machine, max_epochs=2),
}


def score(train, t):
    return (train(X + t * DIRECTION, LABELS).decision_function(np.array([[0.3, -0.7]])) ** 2).sum()


def differences(function, step=1e-6):
    return lambda t: (function(t + step) - function(t - step)) / (2 * step)


def summed_grad(function):
    return jax.grad(lambda t: function(t).sum())


def forward(function):
    return lambda t: jax.jvp(function, (t,), (jnp.ones_like(t),))[1]


@pytest.mark.slow
@pytest.mark.parametrize("name", PROCEDURES)
def test_the_gradient_of_a_batch(x64, name):
    function = partial(score, PROCEDURES[name])
    slopes = jax.jit(summed_grad(jax.vmap(function)))(POINTS)
    np.testing.assert_allclose(slopes, list(map(differences(function), POINTS)), rtol=1e-5)


def herons_root(square):
    """A loop that JAX cannot reverse."""
    return jax.lax.while_loop(
        lambda x: x * x > square * (1 + 1e-15), lambda x: (x + square / x) / 2, 1 + square
    )


root = differentiable(herons_root, lambda square: jax.lax.cond(square > 0, jnp.sqrt, jnp.zeros_like, square))


@pytest.mark.parametrize("order", list(permutations([jax.jit, jax.vmap, summed_grad, forward])))
def test_a_solver_takes_the_transformations_in_any_order(x64, order):
    composed = root
    for transform in order:
        composed = transform(composed)
    np.testing.assert_allclose(jax.jit(composed)(POINTS), -(POINTS**-1.5) / 4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("train", "order"),
    [
        (partial(tk.lms, max_epochs=2, record=True), [jax.vmap, summed_grad, forward]),
        (tk.least_squares, [jax.vmap, forward, summed_grad]),
        (partial(tk.svm, C=1), [jax.vmap, summed_grad, forward]),
        (partial(tk.svm, C=1, kernel="rbf"), [forward, jax.vmap, summed_grad]),
    ],
    ids=["lms", "least squares", "svm", "rbf svm"],
)
def test_second_derivatives(x64, train, order):
    function = composed = partial(score, train)
    for transform in order:
        composed = transform(composed)
    expected = list(map(differences(differences(function, 1e-4), 1e-4), POINTS))
    np.testing.assert_allclose(jax.jit(composed)(POINTS), expected, rtol=1e-4)


@pytest.mark.slow
def test_the_gradient_of_a_batch_whose_members_take_different_branches(x64):
    rng = np.random.default_rng(0)
    (wide, direction), labels = rng.normal(size=(2, 60, 10)), np.arange(60) % 2

    def margin(t):
        return tk.svm(wide + t * direction, labels, C=1, kernel="rbf").margin

    slopes = jax.jit(summed_grad(jax.vmap(margin)))(POINTS)
    np.testing.assert_allclose(slopes, list(map(differences(margin), POINTS)), rtol=1e-5)


def test_rates_under_grad_of_vmap():
    def total(rate):
        return tk.lms(*tk.datasets.three_patterns(), rate=rate, max_epochs=2).a.sum()

    slopes = jax.jit(summed_grad(jax.vmap(total)))(jnp.array([0.05, 0.1]))
    np.testing.assert_allclose(slopes, [-1.543, -1.832], atol=1e-3)


@pytest.mark.slow
def test_the_weights_of_a_wide_problem_follow_its_rows_out_of_their_span(x64):
    rng = np.random.default_rng(0)
    (wide, direction), probe = rng.normal(size=(2, 6, 40)), rng.normal(size=40)

    def weight(t):
        return tk.svm(wide + t * direction, np.arange(6) % 2, C=1).weights @ probe

    assert float(jax.jit(jax.grad(weight))(0.0)) == pytest.approx(differences(weight)(0.0), rel=1e-6)
