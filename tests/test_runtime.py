import pickle
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import toolkit as tk

X, LABELS = tk.datasets.three_patterns()


def test_ordinary_calls_use_float64_and_leave_the_flag_off():
    assert not jax.config.jax_enable_x64
    for result in (tk.relaxation(X, LABELS), tk.svm(X, LABELS)):
        assert type(result.weights) is np.ndarray
        assert result.weights.dtype == result.decision_function(X).dtype == np.float64
    assert jnp.ones(1).dtype == jnp.float32


def test_using_the_core_loads_no_heavy_library():
    code = (
        "import sys, toolkit as tk; tk.svm, tk.perceptron, tk.landscape, tk.ho_kashyap; print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "jax" in loaded
    assert not {"sympy", "matplotlib", "pandas", "sklearn"} & set(loaded)


@pytest.mark.parametrize("train", [tk.perceptron, tk.lms, lambda *data: tk.svm(*data, C=1)])
def test_fifty_sizes_compile_at_most_four_times(train, compilations):
    jax.clear_caches()
    rng = np.random.default_rng(0)
    for rows in range(4, 504, 10):
        train(rng.normal(size=(rows, 2 + rows % 3)), np.arange(rows) % 2)
    assert 1 <= len(compilations) <= 4


def test_new_numbers_and_fresh_lambdas_compile_nothing(compilations):
    def call(number):
        tk.descend(lambda score, b, norm2: (score - b) ** 4, X, LABELS, b=number, rate=number / 100)
        tk.svm(X, LABELS, C=number, penalize_offset=number == 1)

    call(1.0)
    compilations.clear()
    for number in (1, 2, np.float32(3), np.int64(4)):
        call(number)
    assert not compilations


def test_a_changed_closure_is_not_served_from_the_cache():
    def loss(score, b, norm2):
        return jnp.where(score <= b, height * (b - score), 0.0)

    height = 1.0
    first = tk.descend(loss, X, LABELS, b=0, rate=1)
    height = 2.0
    assert tk.descend(loss, X, LABELS, b=0, rate=1).a.tolist() == (2 * first.a).tolist()


def test_a_criterion_may_print(capsys):
    def loss(score, b, norm2):
        jax.debug.print("score {}", score)
        return jnp.where(score <= b, b - score, 0.0)

    assert tk.descend(loss, X, LABELS, b=0, rate=1).a.tolist() == [1, -2, 0.5]
    assert "score" in capsys.readouterr().out


@pytest.mark.parametrize("train", [tk.perceptron, tk.svm, tk.kernel_perceptron, tk.linear_machine])
def test_results_pickle_and_own_their_data(train):
    data = X.copy()
    result = train(data, LABELS)
    data[:] = 0
    assert pickle.loads(pickle.dumps(result)).predict(X).tolist() == LABELS.tolist()


@pytest.mark.parametrize("loss", [lambda score, b, norm2: b * norm2, lambda score, b, norm2: -score])
def test_a_criterion_may_ignore_its_inputs(loss):
    run = tk.descend(loss, X, LABELS, b=0, rate=1, max_epochs=1, record=False, seed=1)
    assert run.a.tolist() == ([1, -2, 0.5] if run.corrections else [0, 0, 0])
