"""Users' functions: what compiled code is shared between them, and what is not."""

import copy
import pickle
from functools import partial, wraps

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import toolkit as tk
from toolkit.runtime import as_argument, shapes

X, LABELS = tk.datasets.three_patterns()
PERCEPTRON = np.array([1, -2, 0.5])
HEIGHT = 1.0


def square(x, z):
    return (1 + x @ z) ** 2


def scaled(x, z, scale):
    return HEIGHT * (scale * x) @ z


def descend(criterion):
    return tk.descend(criterion, X, LABELS, b=0, rate=1).a


def test_the_constants_of_an_inner_jit_are_part_of_the_key():
    def make(w):
        return jax.jit(partial(scaled, scale=w))

    margins = [tk.svm(X, LABELS, kernel=make(size * np.ones(2))).margin for size in (1, 100)]
    np.testing.assert_allclose(margins, [1.25**0.5 / 2, 1.25**0.5 * 5])


def test_a_changed_closure_is_seen():
    def loss(score, b, norm2):
        return jnp.where(score <= b, height * (b - score), 0.0)

    for height in (1.0, 2.0):
        np.testing.assert_array_equal(descend(loss), height * PERCEPTRON)


@pytest.mark.parametrize("kind", ["jvp", "vjp"])
def test_a_changed_derivative_rule_is_seen(kind):
    def slope(x):
        return jnp.where(x >= 0, height, 0.0)

    ramp = getattr(jax, f"custom_{kind}")(lambda x: jnp.maximum(x, 0))
    if kind == "jvp":
        ramp.defjvp(lambda x, dx: (ramp(*x), slope(*x) * dx[0]))
    else:
        ramp.defvjp(lambda x: (ramp(x), x), lambda x, g: (slope(x) * g,))
    for height in (1.0, 2.0):
        np.testing.assert_array_equal(descend(lambda score, b, _: ramp(b - score)), height * PERCEPTRON)


def test_a_function_that_wraps_a_built_in_one_is_the_users(monkeypatch):
    loss = wraps(tk.criteria.perceptron)(lambda *args: HEIGHT * tk.criteria.perceptron(*args))
    np.testing.assert_array_equal(descend(loss), PERCEPTRON)
    monkeypatch.setitem(globals(), "HEIGHT", 2.0)
    np.testing.assert_array_equal(descend(loss), 2 * PERCEPTRON)


@pytest.fixture
def little_padding(monkeypatch):
    """`vmap` compiles a callback once for each row."""
    monkeypatch.setattr(shapes, "stepped_shape", lambda rows, columns: (8, 8))


def test_callbacks_are_told_apart_and_never_kept_on_disk(cold, little_padding):
    seen = [], []
    for log in seen:

        def loss(score, b, norm2, log=log):
            jax.debug.callback(lambda score: log.append(score), score)
            return tk.criteria.perceptron(score, b, norm2)

        np.testing.assert_array_equal(descend(loss), PERCEPTRON)
    assert len(seen[0]) == len(seen[1]) > 0
    assert not list(cold.iterdir())


@pytest.mark.parametrize("activation", [jax.nn.softplus, jax.nn.relu, jnp.square])
def test_a_fresh_lambda_has_the_same_key(activation):
    first, second, other = (
        as_argument(
            lambda score, b, norm2, shift=shift: activation(b - score + shift), "loss", (), (), ()
        ).code
        for shift in (0.1, 0.1, np.nextafter(0.1, 1).item())
    )
    assert first == second != other
    assert first.portable


@pytest.mark.parametrize("wrap", [lambda f: f, jax.jit])
def test_a_fit_owns_the_arrays_that_its_kernel_closes_over(wrap):
    w = np.ones(2)
    fit = tk.svm(X, LABELS, kernel=wrap(partial(scaled, scale=w)))
    w *= 7
    np.testing.assert_allclose(fit.decision_function(X), tk.svm(X, LABELS).decision_function(X))


@pytest.mark.parametrize("train", [tk.svm, tk.kernel_perceptron])
@pytest.mark.parametrize("kernel", [square, partial(scaled, scale=np.array([1.0, 3.0]))])
def test_a_result_with_a_top_level_kernel_pickles(train, kernel):
    result = train(X, LABELS, kernel=kernel)
    for twin in (pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
        np.testing.assert_array_equal(twin.decision_function(X), result.decision_function(X))
    np.testing.assert_allclose(jax.jit(twin.decision_function)(X), result.decision_function(X), rtol=1e-5)


def test_a_kernel_that_has_changed_is_not_traced_again(monkeypatch):
    fit = tk.svm(X, LABELS, kernel=partial(scaled, scale=np.ones(2)))
    scores = fit.decision_function(X)
    monkeypatch.setitem(globals(), "HEIGHT", 2.0)
    np.testing.assert_array_equal(fit.decision_function(X), scores)
    for use in (lambda: pickle.dumps(fit), lambda: jax.jit(fit.decision_function)(X)):
        with pytest.raises(ValueError, match="has changed"):
            use()


def test_a_kernel_is_never_asked_about_padding():
    def cosine(x, z):
        return x @ z / jnp.sqrt((x @ x) * (z @ z))

    unit = X / np.linalg.norm(X, axis=1, keepdims=True)
    fit = tk.svm(X, LABELS, kernel=cosine)
    np.testing.assert_allclose(fit.decision_function(X), tk.svm(unit, LABELS).decision_function(unit))


def test_a_criterion_may_multiply_matrices():
    def loss(score, b, norm2):
        return ((tk.criteria.perceptron(score, b, norm2) * np.eye(30)) @ np.ones((30, 30))).mean()

    np.testing.assert_allclose(descend(loss), PERCEPTRON)
    traced = jax.jit(lambda X: tk.descend(loss, X, LABELS, b=0, rate=1).a)(X)
    np.testing.assert_allclose(traced, PERCEPTRON, rtol=1e-5)


def test_a_criterion_may_print(capsys, little_padding):
    def loss(score, b, norm2):
        jax.debug.print("score {}", score)
        return jnp.where(score <= b, b - score, 0.0)

    np.testing.assert_array_equal(descend(loss), PERCEPTRON)
    assert "score" in capsys.readouterr().out


@pytest.mark.parametrize("loss", [lambda score, b, norm2: b * norm2, lambda score, b, norm2: -score])
def test_a_criterion_may_ignore_its_inputs(loss):
    run = tk.descend(loss, X, LABELS, b=0, rate=1, max_epochs=1, record=False, seed=1)
    assert run.a.tolist() == ([1, -2, 0.5] if run.corrections else [0, 0, 0])
