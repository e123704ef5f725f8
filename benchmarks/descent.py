"""The perceptron, LMS and heatmaps."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from numpy.random import Generator
from sklearn.linear_model import Perceptron, SGDRegressor

import toolkit as tk
from benchmarks.harness import Case, Side, linear_data

PASSES = 20
SHAPES = [(100_000, 5), (100_000, 20), (100_000, 100), (20_000, 784)]
IN_ORDER: dict[str, Any] = {"max_iter": PASSES, "tol": None, "shuffle": False}


def _coefficients(model: Any) -> np.ndarray:
    return np.append(model.intercept_, model.coef_)


def passes(rng: Generator, name: str, rows: int, features: int, flipped: float) -> dict[str, Side]:
    X, signs = linear_data(rng, rows, features, flipped)
    train, rate = (tk.lms, 0.1 / features) if name == "LMS" else (tk.perceptron, 1.0)
    peer = (
        SGDRegressor(penalty=None, learning_rate="constant", eta0=rate, **IN_ORDER)
        if name == "LMS"
        else Perceptron(**IN_ORDER)
    )
    return {
        "toolkit": Side(lambda: train(X, signs, rate=rate, max_epochs=PASSES, record=False).a),
        "scikit-learn": Side(lambda: peer.fit(X, signs), _coefficients),
        "toolkit, recording": Side(lambda: train(X, signs, rate=rate, max_epochs=PASSES).a),
    }


def many(rng: Generator, over: str, flipped: float) -> dict[str, Side]:
    jax.config.update("jax_enable_x64", True)
    sets = [linear_data(rng, 100, 5, flipped) for _ in range(2000)]
    rates = rng.uniform(0.1, 2, 2000) if over == "rates" else np.ones(2000)
    X, signs = map(np.array, zip(*(sets[:1] * 2000 if over == "rates" else sets)))

    def train(X: Any, signs: Any, rate: Any) -> Any:
        return tk.perceptron(X, signs, rate=rate, max_epochs=PASSES).a

    batched = jax.jit(jax.vmap(train, (None, None, 0) if over == "rates" else 0))
    return {
        "toolkit": Side(
            lambda: batched(X[0], signs[0], rates) if over == "rates" else batched(X, signs, rates)
        ),
        "scikit-learn": Side(
            lambda: [Perceptron(eta0=rate, **IN_ORDER).fit(x, z) for x, z, rate in zip(X, signs, rates)],
            lambda models: np.array([_coefficients(model) for model in models]),
        ),
    }


# Each takes a tile of b − score, which it may overwrite, and the patterns' ‖y‖².
IN_NUMPY: dict[str, Callable[[Any, Any], Any]] = {
    "misclassified": lambda m, norm2: np.count_nonzero(m >= 0, axis=1),
    "perceptron": lambda m, norm2: np.maximum(m, 0, out=m).sum(1),
    "squared": lambda m, norm2: np.einsum("ij,ij->i", np.maximum(m, 0, out=m), m),
    "relaxation": lambda m, norm2: np.square(np.maximum(m, 0, out=m), out=m) @ (0.5 / norm2),
    "least_squares": lambda m, norm2: np.einsum("ij,ij->i", m, m),
    "logistic": lambda m, norm2: (np.maximum(m, 0) + np.log1p(np.exp(-abs(m)))).sum(1),
}


def heatmap(rng: Generator, name: str, rows: int, width: int) -> dict[str, Side]:
    (X, signs), plane = linear_data(rng, rows, width - 1, 0.05), rng.normal(size=(3, width))

    def tiled() -> np.ndarray:
        Y = np.c_[np.ones(rows), X] * signs[:, None]
        s, t = np.meshgrid(*[np.linspace(-3, 3, 512)] * 2)
        cells, shortfalls = np.c_[np.ones(s.size), s.ravel(), t.ravel()], np.eye(3, 1) - plane @ Y.T
        step, norm2 = 65_536 // rows, (Y * Y).sum(1)
        tiles = [IN_NUMPY[name](cells[i : i + step] @ shortfalls, norm2) for i in range(0, s.size, step)]
        return np.concatenate(tiles).reshape(s.shape)

    options: dict[str, Any] = {
        "b": 1,
        "origin": plane[0],
        "directions": plane[1:],
        "extent": 3,
        "resolution": 512,
    }
    return {
        "toolkit": Side(lambda: tk.landscape(getattr(tk.criteria, name), X, signs, **options).values),
        "cache-tiled NumPy": Side(tiled),
    }


GROUPS = {
    "descent": [
        Case(f"{name}, {rows:,} × {features}, {flipped:.0%} flipped", passes, (name, rows, features, flipped))
        for name in ("Perceptron", "LMS")
        for rows, features in SHAPES
        for flipped in (0, 0.05)
    ],
    "descent-batch": [
        Case(f"2,000 perceptrons of 100 points over {over}, {flipped:.0%} flipped", many, (over, flipped))
        for over in ("data sets", "rates")
        for flipped in (0, 0.05)
    ],
    "heatmaps": [
        Case(
            f"{name}, 512 × 512 cells, {rows:,} patterns in {width} dimensions", heatmap, (name, rows, width)
        )
        for name in IN_NUMPY
        for rows, width in [(100, 3), (1000, 10), (10_000, 50)]
    ],
}
