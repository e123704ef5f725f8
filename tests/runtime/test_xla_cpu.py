"""Each undocumented hint still takes effect. These look at what was compiled, since time is no test."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import toolkit as tk
from tests.compiling import optimised_jit
from toolkit.descent import steps
from toolkit.runtime import Ordinary, cache, xla_cpu

pytestmark = pytest.mark.skipif(jax.default_backend() != "cpu", reason="the hints are for a CPU")


@pytest.fixture
def module(cold, monkeypatch):
    """Makes a call, and gives the text of the last program that it compiled."""
    texts, compile_ = [], cache._compile
    monkeypatch.setattr(cache, "_compile", lambda *args: (texts.append(c := compile_(*args)), c)[1])
    return lambda call: (call(), texts[-1].as_text())[1]


def dispatches(train, features, folder, **options):
    """In one pass over 20,000 rows."""
    X = np.random.default_rng(0).normal(size=(20_000, features))
    return fusions_in(lambda: train(X, X[:, 0] > 0, max_epochs=1, **options), folder)


def fusions_in(call, folder):
    """How many operations XLA's runtime starts, by the profiler's count."""
    call()
    with jax.profiler.trace(folder):
        call()
    profile = jax.profiler.ProfileData.from_file(str(next(folder.rglob("*.xplane.pb"))))
    return sum(
        "fusion" in event.name for plane in profile.planes for line in plane.lines for event in line.events
    )


@pytest.mark.parametrize(
    ("train", "features", "options"),
    [
        (tk.perceptron, 20, {}),
        (tk.perceptron, 784, {"record": False}),
        (tk.lms, 200, {"seed": 1, "threshold": 1e-99}),
        (tk.averaged_perceptron, 100, {}),
        (tk.pegasos, 100, {}),
        (tk.winnow, 100, {}),
    ],
)
def test_a_pass_is_compiled_as_one_function(train, features, options, tmp_path):
    assert 0 < dispatches(train, features, tmp_path, **options) < 300


@pytest.mark.parametrize("part", ["hint", "groups"])
def test_without_either_part_it_is_not(part, cold, monkeypatch, tmp_path):
    if part == "hint":
        monkeypatch.setattr(xla_cpu, "set_xla_metadata", lambda value, **hints: value)
    elif xla_cpu._BEFORE_0_12:
        pytest.skip("this compiler needs no groups")
    else:
        monkeypatch.setattr(steps, "grouped", lambda function: function)
    assert dispatches(tk.pegasos, 100, tmp_path, max_corrections=2000) > 2000


@pytest.mark.parametrize("rows", [100, 4000])
def test_pair_steps_are_compiled_as_one_function(rows, tmp_path):
    X = np.random.default_rng(0).normal(size=(rows, 20))
    count = fusions_in(lambda: tk.svm(X, X[:, 0] > 0, C=1, kernel="rbf", tol=1e-3), tmp_path)
    assert 0 < count < 200 + rows


def test_a_hinted_loop_may_read_a_constant():
    """Before JAX 0.12, one that the compiler folded away made it abort."""
    assert (
        optimised_jit(lambda: xla_cpu.tight_loop(lambda x: x < 9, lambda x: x + 2, jnp.zeros((), int)))()
        == 10
    )


@pytest.mark.parametrize("values", [[-3, -1, -2], [-np.inf, 2, np.inf], [-0.5, 0, -np.inf], [1, -np.nan, 2]])
def test_the_quick_maximum_is_the_maximum(values):
    np.testing.assert_equal(float(xla_cpu.quick_max(jnp.array(values * 50, float))), np.max(values))


def test_the_near_argmax_tells_all_but_the_last_bits_apart():
    values = np.random.default_rng(0).permutation(300).reshape(100, 3).astype(np.float32) - 290
    assert xla_cpu.near_argmax(values).tolist() == values.argmax(0).tolist()


def sums(A):
    return (A @ A).sum(), abs(A).sum(1)


def test_sums_are_single_kernels_and_products_go_to_the_library(module):
    text = module(lambda: Ordinary().run(sums, np.ones((256, 256))))
    assert "reduce-window" not in text
    library = re.findall(r"calls=(%[\w.\-]+).*ynn", text)
    bodies = [block for block in text.split("\n\n") if block.split(" ")[0] in library]
    assert not any(" reduce(" in body for body in bodies)
    with jax.enable_x64(True):
        plain = optimised_jit(sums).lower(np.ones((256, 256))).compile().as_text()
    assert "reduce-window" in plain or plain.count("__ynn_fusion") > text.count("__ynn_fusion")


@pytest.mark.parametrize("solver", [False, True])
def test_the_compiler_knows_every_option(solver):
    lowered = jax.jit(jnp.sin).lower(1.0)
    assert lowered.compile(xla_cpu.compiler_options(solver))(0.0) == 0


def test_an_option_that_the_compiler_has_dropped_is_left_out():
    assert xla_cpu.compile_with(jax.jit(jnp.cos).lower(1.0), {"xla_cpu_no_such_option": 1})(0.0) == 1


def test_padded_data_are_read_in_place():
    padded = Ordinary().pad(np.ones((3, 3)), 32, 8)
    with jax.enable_x64(True):
        assert jax.device_put(padded).unsafe_buffer_pointer() == padded.ctypes.data


@pytest.mark.parametrize("length", [3, 8, 24, 128, 136])
def test_the_quick_dot_is_a_dot(length):
    u, v = np.random.default_rng(0).integers(-9, 9, (2, length)).astype(np.float32)
    assert xla_cpu.quick_dot(u, v) == u @ v
