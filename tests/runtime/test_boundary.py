import pickle
import re
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import toolkit as tk
from toolkit.runtime import Ordinary, pytree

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


def test_only_the_checks_and_the_boundary_look_for_tracers():
    package = Path(tk.__file__).parent
    asking = {
        path.relative_to(package).as_posix()
        for path in package.rglob("*.py")
        if re.search("is_traced\\(|Tracer", path.read_text("utf-8"))
    }
    assert {name for name in asking if not name.startswith("checks/")} == {"runtime/boundary.py"}


def test_classes_with_the_same_fields_are_different_trees():
    first, second = (pytree(type(name, (), {"__annotations__": {"value": int}}))(value=1) for name in "AB")
    assert jax.tree.structure(first) != jax.tree.structure(second)


@pytest.mark.parametrize("train", [tk.perceptron, tk.svm, tk.kernel_perceptron, tk.linear_machine])
def test_results_pickle_and_own_their_data(train):
    data = X.copy()
    result = train(data, LABELS)
    data[:] = 0
    assert pickle.loads(pickle.dumps(result)).predict(X).tolist() == LABELS.tolist()


def mixed(x):
    return {
        "vector": x / 3,
        "one": x[:1],
        "sum": x.sum(),
        "count": len(x) + 2**40,
        "flag": x[0] > 0,
        "none": None,
    }


def test_a_solvers_results_come_back_as_they_would_one_by_one():
    x = np.array([1.0, np.inf])
    packed, plain = Ordinary().solve(mixed, x), Ordinary().run(mixed, x)
    np.testing.assert_equal(packed, plain)
    assert jax.tree.map(type, packed) == jax.tree.map(type, plain)
