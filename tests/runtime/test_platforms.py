"""Where calls run, and what is lowered for a GPU. None of this needs one."""

import re
from functools import partial
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import toolkit as tk
from toolkit.dual import pairs
from toolkit.runtime import Ordinary, cache, devices, drivers

GPU = SimpleNamespace(platform="gpu")


class Placed(Exception):
    pass


def sample(rows, features):
    return np.broadcast_to(np.arange(rows)[:, None] / rows, (rows, features)), np.arange(rows) % 2


@pytest.mark.parametrize(
    ("call", "shape", "platform"),
    [
        (tk.lms, (20, 2), "cpu"),
        (tk.perceptron, (200_000, 100), "cpu"),
        (tk.pocket, (100_000, 20), "cpu"),
        (lambda *data: tk.lms(*data, batch=True), (1000, 20), "cpu"),
        (lambda *data: tk.svm(*data, C=1, kernel="rbf"), (360, 64), "cpu"),
        (lambda *data: tk.svm(*data, C=1), (5000, 20), "cpu"),
        (lambda *data: tk.landscape(tk.criteria.perceptron, *data, b=0), (20, 2), "cpu"),
        (lambda *data: tk.svm(*data, C=1, kernel="rbf"), (50_000, 50), "gpu"),
        (lambda *data: tk.svm(*data, C=1), (400_000, 512), "gpu"),
        (lambda *data: tk.landscape(tk.criteria.perceptron, *data, b=0, resolution=1024), (20_000, 2), "gpu"),
    ],
)
def test_only_large_parallel_work_goes_to_a_gpu(call, shape, platform, monkeypatch):
    def stop(program, device):
        raise Placed(device.platform)

    monkeypatch.setattr(Ordinary, "pad", lambda self, array, *shape, **_: np.zeros(shape))  # never touched
    monkeypatch.setattr(devices, "default_device", lambda: GPU)
    monkeypatch.setattr(drivers.FromPython, "put", lambda self, tree: tree)
    monkeypatch.setattr(cache, "executable", stop)
    with pytest.raises(Placed, match=platform):
        call(*sample(*shape))


@pytest.mark.parametrize("choice", ["cpu", jax.devices("cpu")[-1]])
def test_a_users_default_device_is_kept(choice):
    with jax.default_device(choice):
        assert devices.device_for(1e15).platform == "cpu"


@pytest.mark.slow
def test_the_code_for_a_gpu_gives_the_same_answer(request, monkeypatch):
    X = np.random.default_rng(0).normal(size=(1500, 6))
    train = partial(tk.svm, labels=X[:, 0] > X[:, 1] ** 2, C=1, kernel="rbf", gamma=0.2)
    here = train(X)
    request.getfixturevalue("cold")
    monkeypatch.setattr(cache, "tracing_for", lambda cpu: devices.tracing_for(cpu=False))
    monkeypatch.delattr(pairs, "descend")  # a GPU takes no pair steps
    there = train(np.c_[X, np.zeros((1500, 4))])  # wide enough for distances to come from products
    np.testing.assert_allclose(there.alpha, here.alpha, atol=1e-8)


def scores(train, **options):
    return lambda X, labels: train(X, labels, **options).decision_function(X).sum()


TRACED = {
    "linear": scores(tk.svm, C=1),
    "rbf": scores(tk.svm, C=1, kernel="rbf"),
    "own kernel": scores(tk.svm, C=1, kernel=lambda x, z: (1 + x @ z) ** 2),
    "least squares": scores(tk.least_squares),
    "ho-kashyap": scores(tk.ho_kashyap, max_epochs=2),
    "batch lms": scores(tk.lms, batch=True, max_epochs=2),
    "newton": lambda *data: tk.newton(tk.criteria.logistic, *data, b=0, max_epochs=2).a.sum(),
    "kernel perceptron": scores(tk.kernel_perceptron, max_epochs=2),
    "machine": scores(tk.linear_machine, method="least_squares"),
    "landscape": lambda *data: tk.landscape(tk.criteria.squared, *data, b=1, resolution=4).values.sum(),
    "evaluate": lambda *data: tk.evaluate(tk.criteria.squared, np.ones(11), *data, b=1),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", TRACED)
def test_every_product_lowered_for_a_gpu_has_full_precision(name):
    rows = 1100 if name == "rbf" else 12
    function = jax.value_and_grad(lambda X: TRACED[name](X, np.arange(rows) % 2))
    text = jax.jit(function).trace(jnp.ones((rows, 10))).lower(lowering_platforms=("cuda",)).as_text()
    products = re.findall(r"stablehlo\.dot_general.*", text)
    assert products
    assert [product for product in products if "HIGHEST" not in product] == []
    assert "xla_cpu" not in text
