"""Each undocumented hint still takes effect. These read the compiled module, since time is no test."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import toolkit as tk
from toolkit.runtime import Ordinary, cache, xla_cpu

pytestmark = pytest.mark.skipif(jax.default_backend() != "cpu", reason="the hints are for a CPU")


@pytest.fixture
def module(cold, monkeypatch):
    """Makes a call, and gives the text of the last program that it compiled."""
    texts, compile_ = [], cache._compile
    monkeypatch.setattr(cache, "_compile", lambda *args: (texts.append(c := compile_(*args)), c)[1])
    return lambda call: (call(), texts[-1].as_text())[1]


def loops_left_to_the_runtime(text):
    """How many `while` loops XLA steps through one operation at a time, counting from the entry."""
    computations = {block.split()[block.startswith("ENTRY")]: block for block in text.strip().split("\n\n")}

    def count(block):
        loops = 0
        for line in block.splitlines()[1:]:
            # A hinted call is compiled whole if its callee is the loop, or before 0.12 in any case.
            whole = "xla_cpu_small_call" in line and (xla_cpu._BEFORE_0_12 or "inlineable" not in line)
            if " fusion(" not in line and not whole:
                callees = re.findall(
                    r"(?:body|to_apply|branch_computations)=\{?((?:%[\w.\-]+(?:, )?)+)", line
                )
                names = [name for group in callees for name in re.findall(r"%[\w.\-]+", group)]
                loops += (" while(" in line) + sum(count(computations[name]) for name in names)
        return loops

    return count(next(block for block in computations.values() if block.startswith("ENTRY")))


@pytest.mark.parametrize(
    ("train", "features", "options"),
    [
        (tk.perceptron, 20, {}),
        (tk.perceptron, 784, {"record": False}),
        (tk.lms, 100, {}),
        (tk.lms, 784, {"threshold": 1e-9}),
    ],
)
def test_a_pass_is_compiled_as_one_function(module, train, features, options):
    X = np.random.default_rng(0).normal(size=(5000, features))
    text = module(lambda: train(X, X[:, 0] > 0, max_epochs=1, **options))
    assert loops_left_to_the_runtime(text) <= 1  # the loop over passes


def test_without_the_hint_it_is_not(module, monkeypatch):
    monkeypatch.setattr(xla_cpu, "_is_plain", lambda jaxpr: False)
    X = np.random.default_rng(0).normal(size=(5000, 100))
    assert loops_left_to_the_runtime(module(lambda: tk.lms(X, X[:, 0] > 0, max_epochs=1))) == 2


def sums(A):
    return (A @ A).sum(), abs(A).sum(1)


def test_sums_are_single_kernels_and_products_go_to_the_library(module):
    text = module(lambda: Ordinary().run(sums, np.ones((256, 256))))
    assert "reduce-window" not in text
    library = re.findall(r"calls=(%[\w.\-]+).*ynn", text)
    bodies = [block for block in text.split("\n\n") if block.split(" ")[0] in library]
    assert not any(" reduce(" in body for body in bodies)
    with jax.enable_x64(True):
        plain = jax.jit(sums).lower(np.ones((256, 256))).compile().as_text()
    assert "reduce-window" in plain or plain.count("__ynn_fusion") > text.count("__ynn_fusion")


@pytest.mark.parametrize("solver", [False, True])
def test_the_compiler_knows_every_option(solver):
    lowered = jax.jit(jnp.sin).lower(1.0)
    assert lowered.compile(xla_cpu.compiler_options(solver))(0.0) == 0
    with pytest.raises(jax.errors.JaxRuntimeError, match="No such compile option"):
        lowered.compile({"xla_cpu_no_such_option": 1})


def test_padded_data_are_read_in_place():
    padded = Ordinary().pad(np.ones((3, 3)), 32, 8)
    with jax.enable_x64(True):
        assert jax.device_put(padded).unsafe_buffer_pointer() == padded.ctypes.data


@pytest.mark.parametrize("length", [3, 8, 24, 128, 136])
def test_the_quick_dot_is_a_dot(length):
    u, v = np.random.default_rng(0).integers(-9, 9, (2, length)).astype(np.float32)
    assert xla_cpu.quick_dot(u, v) == u @ v
