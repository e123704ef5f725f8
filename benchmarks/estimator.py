"""`estimators.SVC` beside LIBSVM and oneDAL, on real data and on the kinds that are hardest for it."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import sparse
from sklearn.datasets import make_moons
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import SVC

import toolkit as tk
from benchmarks import real_data
from benchmarks.harness import Case, Side, different_jobs, linear_data, no_worse
from benchmarks.svm import dual_objective, onedal, within_their_tolerance


def _objective(X: Any, y: Any, model: Any) -> float:
    """The sum of the pairs' dual objectives."""
    own, gamma, total = y[model.support_], 1 / (X.shape[1] * X.var()), 0.0
    for i, j in combinations(range(y.max() + 1), 2):
        u = np.where(own == i, model.dual_coef_[j - 1], np.where(own == j, model.dual_coef_[i], 0))
        total += dual_objective(X[model.support_], u, gamma)
    return total


def _fits(X: Any, y: Any, C: float, **peers: Any) -> dict[str, Side]:
    kinds: dict[str, Any] = {"toolkit": tk.estimators.SVC, "LIBSVM": partial(SVC, cache_size=2000), **peers}
    return {
        name: Side(partial(kind(C=C).fit, X, y), partial(_objective, X, y)) for name, kind in kinds.items()
    }


def real(rng: Generator, name: str, C: float) -> dict[str, Side]:
    X, y = real_data.load(name)
    order = rng.permutation(len(X))
    return _fits(X[order], y[order], C, oneDAL=onedal)


def plane(rng: Generator, rows: int, C: float) -> dict[str, Side]:
    X, y = make_moons(rows, noise=0.3, random_state=int(rng.integers(2**31)))
    return _fits(X, y, C)


def _steps(X: Any, y: Any, step: str, **options: Any) -> dict[str, Side]:
    def side(model: Any) -> Side:
        if step == "fit":
            return Side(lambda: model.fit(X, y), lambda model: model.decision_function(X[:100]))
        model.fit(X, y)
        return Side(lambda: model.predict(X), lambda _: model.decision_function(X[:100]))

    options |= {"decision_function_shape": "ovo"}
    return {"toolkit": side(tk.estimators.SVC(**options)), "LIBSVM": side(SVC(**options))}


def small_classes(rng: Generator, each: int, step: str) -> dict[str, Side]:
    y = np.repeat(np.arange(100), each)
    return _steps(1.5 * rng.normal(size=(100, 10))[y] + rng.normal(size=(len(y), 10)), y, step)


def text(rng: Generator, kernel: str, step: str) -> dict[str, Side]:
    """4,500 documents of 150 words. Each of two topics has its own order for Zipf's law over 22,000 terms."""
    y, shares = rng.integers(0, 2, 4500), 1 / np.arange(1, 22_001)
    ranks = rng.choice(22_000, (4500, 150), p=shares / shares.sum())
    topical = rng.random(ranks.shape) < 0.05 * y[:, None]
    words = np.where(topical, rng.permutation(22_000)[ranks], ranks).astype(np.int32)
    counts = sparse.csr_matrix((np.ones(words.size), words.ravel(), np.arange(4501) * 150), (4500, 22_000))
    counts.sum_duplicates()
    return _steps(TfidfTransformer().fit_transform(counts), y, step, kernel=kernel)


def _indicators(rng: Generator, rows: int, features: int) -> tuple[Any, Any]:
    """An age, a salary, and three categories as indicator columns."""
    age, salary = rng.integers(18, 80, rows), rng.lognormal(10.5, 0.6, rows).round()
    flags = np.hstack([np.eye(features // 3)[rng.integers(0, features // 3, rows)] for _ in range(3)])
    scores = flags @ rng.normal(size=flags.shape[1]) + (age - 50) / 20 + (salary - 4e4) / 3e4
    return np.c_[age, salary, flags], scores + rng.normal(size=rows) > 0


def cliff(rng: Generator, raw: bool, rows: int, features: int) -> dict[str, Side]:
    def side(rows: int, features: int) -> Side:
        X, y = _indicators(rng, rows, features) if raw else linear_data(rng, rows, features, 0.05)
        return Side(lambda: tk.svm(X, y, C=1), lambda fit: fit.objective)

    return {
        "toolkit": side(rows, features),
        "a tenth more of both": side(rows * 11 // 10, features * 11 // 10),
    }


def thin(rng: Generator, name: str) -> dict[str, Side]:
    X, y = real_data.load(name)
    return {
        "toolkit": Side(lambda: tk.svm(X, y, C=100, kernel="rbf").objective),
        "with a hard margin": Side(lambda: tk.svm(X, y, kernel="rbf").objective),
    }


GROUPS = {
    "real": [
        Case(f"{name}, C = {C}", real, (name, C), no_worse) for name in real_data.NAMES for C in (1, 100)
    ],
    "plane": [
        Case(f"Two noisy moons, {rows:,} rows, C = {C:,}", plane, (rows, C), no_worse)
        for rows, C in [(1000, 1), (1000, 100), (1000, 10_000), (5000, 100), (5000, 10_000), (20_000, 100)]
    ],
    "classes": [
        Case(f"{step}, 100 classes of {each} rows", small_classes, (each, step), within_their_tolerance)
        for each in (10, 30)
        for step in ("fit", "predict")
    ],
    "text": [
        Case(f"{step}, {kernel}, 4,500 sparse documents", text, (kernel, step), within_their_tolerance)
        for kernel, step in [("linear", "fit"), ("rbf", "fit"), ("rbf", "predict")]
    ],
    "cliffs": [
        Case(
            f"{kind}, linear, {rows:,} × {features:,}", cliff, (kind == "Raw", rows, features), different_jobs
        )
        for kind, rows, features in [("Noisy", 4000, 500), ("Raw", 4000, 500), ("Noisy", 500, 3000)]
    ],
    "thin": [Case("RBF on phoneme, C = 100", thin, ("phoneme",), different_jobs)],
}
