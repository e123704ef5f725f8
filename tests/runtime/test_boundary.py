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
from toolkit.runtime import pytree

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
