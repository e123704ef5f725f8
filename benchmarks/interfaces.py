"""Small calls, and growth with size."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn import linear_model
from sklearn.svm import SVC

import toolkit as tk
from benchmarks.harness import Case, Side, different_jobs, linear_data
from benchmarks.svm import clusters, within_their_tolerance


def small(rng: Generator, method: str, rows: int) -> dict[str, Side]:
    X, signs = linear_data(rng, rows, 2 if rows < 100 else 20, 0 if method == "perceptron" else 0.05)
    if method == "perceptron":
        ours: Callable[[], Any] = lambda: tk.perceptron(X, signs, max_epochs=5)  # noqa: E731
        peer = linear_model.Perceptron(max_iter=5, tol=None, shuffle=False)
    else:
        ours, peer = lambda: tk.svm(X, signs, C=1, kernel=method), SVC(kernel=method)
    return {
        "toolkit": Side(ours, lambda result: result.decision_function(X)),
        "scikit-learn": Side(lambda: peer.fit(X, signs), lambda model: model.decision_function(X)),
    }


def save_csv(folder: str, X: Any, signs: Any) -> Path:
    path, header = Path(folder, f"{len(X)}.csv"), ",".join([*(f"x{i}" for i in range(X.shape[1])), "label"])
    np.savetxt(path, np.c_[X, signs], fmt="%.6g", delimiter=",", header=header, comments="")
    return path


def growth(rng: Generator, work: str) -> dict[str, Side]:
    """The same job on ten times the rows. Each side makes its own inputs, in its first call."""
    folder = tempfile.TemporaryDirectory()
    inputs: dict[int, Any] = {}

    def call(rows: int) -> Any:
        if rows not in inputs:
            X, signs = linear_data(rng, rows, 20, 0.05)
            fit = tk.svm(*clusters(rng, 2000, 20, 0.03), C=1, kernel="rbf") if work == "prediction" else None
            inputs[rows] = X, signs, save_csv(folder.name, X, signs) if work == "file reading" else fit
        X, signs, source = inputs[rows]
        return {
            "descent": lambda: tk.perceptron(X, signs, max_epochs=20).a,
            "heatmap": lambda: tk.landscape(tk.criteria.perceptron, X, signs, b=1).values,
            "prediction": lambda: source.predict(X),
            "file reading": lambda: tk.read(source).X,
        }[work]()

    return {"toolkit": Side(lambda: call(50_000)), "ten times the rows": Side(lambda: call(500_000))}


GROUPS = {
    "small": [
        Case(f"{method}, {rows:,} points", small, (method, rows), within_their_tolerance)
        for method, rows in [
            ("perceptron", 20),
            ("linear", 20),
            ("rbf", 20),
            ("linear", 500),
            ("rbf", 500),
            ("rbf", 3000),
        ]
    ],
    "growth": [
        Case(f"{work}, 50,000 × 20", growth, (work,), different_jobs)
        for work in ("descent", "heatmap", "prediction", "file reading")
    ],
}
