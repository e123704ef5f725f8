"""Small calls, growth with size, and reading and predicting a long file."""

import io
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn import linear_model
from sklearn.svm import SVC

import toolkit as tk
from benchmarks import real_data
from benchmarks.harness import Case, Side, different_jobs, linear_data
from benchmarks.svm import clusters, within_their_tolerance
from toolkit.cli import main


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


def reading(rng: Generator, source: str | int) -> dict[str, Side]:
    """A real set by its name, or so many generated rows."""
    folder = tempfile.TemporaryDirectory()
    X, labels = real_data.load(source) if isinstance(source, str) else linear_data(rng, source, 10, 0.05)
    path = save_csv(folder.name, X, labels)

    def first_rows(X: Any) -> Any:
        with folder:
            return X[:100].ravel()

    return {
        "toolkit": Side(lambda: tk.read(path).X, first_rows),
        "pandas": Side(lambda: pd.read_csv(path).drop(columns="label").to_numpy(), first_rows),
    }


def long_file(rng: Generator, method: str, rows: int) -> dict[str, Side]:
    """From a trained model and a CSV to a CSV of predictions. Both sides train on the first 1,000 rows."""
    folder = tempfile.TemporaryDirectory()
    train = save_csv(folder.name, *linear_data(rng, 1000, 10, 0.05))
    header, _, body = train.read_text().partition("\n")
    source, model, out = (train.with_name(name) for name in ("long.csv", "model", "out.csv"))
    with source.open("w") as file:
        file.writelines([header + "\n", *[body] * (rows // 1000)])
    data = tk.read(train)
    tk.save(tk.svm(*data, C=1, kernel=method), model, data=data)
    peer = SVC(kernel=method).fit(*data)

    def ours() -> None:
        with redirect_stdout(io.StringIO()):
            main(["predict", str(model), str(source), "--out", str(out)])

    def theirs() -> None:
        X = pd.read_csv(source)[data.features].to_numpy()
        scores = X @ peer.coef_[0] + peer.intercept_ if method == "linear" else peer.decision_function(X)
        pd.DataFrame({"prediction": peer.classes_[(scores > 0) * 1], "score": scores}).to_csv(out)

    def written(_: None) -> Any:
        with folder:
            return pd.read_csv(out, nrows=1000)["score"].to_numpy()

    return {"toolkit": Side(ours, written), "pandas and scikit-learn": Side(theirs, written)}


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
    "read": [
        Case(f"tk.read, {source}", reading, (source,)) for source in ("pima", "letter", "mnist5k", 10**6)
    ],
    "predict-file": [
        Case(f"toolkit predict, {method}, {rows:,} × 10", long_file, (method, rows), within_their_tolerance)
        for method, rows in [("linear", 100_000), ("linear", 1_000_000), ("rbf", 1_000_000)]
    ],
}
