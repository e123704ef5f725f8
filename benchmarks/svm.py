"""The SVM beside LIBSVM, oneDAL, LIBLINEAR and Clarabel. A kernel fit shows its dual objective."""

from functools import partial
from typing import Any

import clarabel
import jax
import numpy as np
from numpy.random import Generator
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, LinearSVC

import toolkit as tk
from benchmarks.harness import Case, Side, linear_data, no_worse


def onedal(**options: Any) -> Any:
    from sklearnex.svm import SVC

    return SVC(cache_size=2000, **options)


def clusters(rng: Generator, rows: int, features: int, flipped: float) -> tuple[Any, Any]:
    seed = int(rng.integers(2**31))
    return make_classification(
        rows, features, n_informative=15, n_redundant=0, flip_y=flipped, random_state=seed
    )


def dual_objective(X: Any, u: Any, gamma: float) -> float:
    X, u = X[u != 0], u[u != 0]
    bands = np.array_split(np.arange(len(u)), len(u) // 1000 + 1)
    return sum(u[band] @ rbf_kernel(X[band], X, gamma=gamma) @ u for band in bands) / 2 - abs(u).sum()


def _peer_dual(model: Any, gamma: float) -> float:
    return dual_objective(model.support_vectors_, model.dual_coef_[0], gamma)


def rbf(rng: Generator, rows: int, features: int, C: float, flipped: float) -> dict[str, Side]:
    X, y = clusters(rng, rows, features, flipped)
    gamma, peer = 1 / (features * X.var()), onedal(C=C)
    return {
        "toolkit": Side(
            lambda: tk.svm(X, y, C=C, kernel="rbf"),
            lambda fit: dual_objective(X, fit.alpha * fit.signs, gamma),
        ),
        "oneDAL": Side(lambda: peer.fit(X, y), lambda model: _peer_dual(model, gamma)),
    }


def many(rng: Generator, kernel: str, tol: float | None) -> dict[str, Side]:
    jax.config.update("jax_enable_x64", True)
    signs = np.repeat([1.0, -1.0], 20)
    X = rng.normal(size=(1000, 40, 2)) + signs[:, None]
    options: dict[str, Any] = {"C": 1.0, "kernel": kernel, "gamma": 0.5}
    batched = jax.jit(jax.vmap(lambda x: tk.svm(x, signs, tol=tol, **options).alpha))

    def total(multipliers: Any) -> float:
        if kernel == "rbf":
            return sum(dual_objective(x, u, 0.5) for x, u in zip(X, multipliers))
        return (np.einsum("bi,bij->bj", multipliers, X) ** 2).sum() / 2 - abs(multipliers).sum()

    return {
        "toolkit": Side(lambda: batched(X), lambda alpha: total(np.asarray(alpha) * signs)),
        "a loop over SVC": Side(
            lambda: [SVC(**options).fit(x, signs) for x in X],
            lambda models: total(np.array([np.bincount(m.support_, m.dual_coef_[0], 40) for m in models])),
        ),
    }


def hard(rng: Generator, rows: int, features: int) -> dict[str, Side]:
    X, signs = linear_data(rng, rows, features)
    Y = np.c_[np.ones(rows), X] * signs[:, None]

    def interior_point() -> np.ndarray:
        settings = clarabel.DefaultSettings()
        settings.verbose = False
        P, q = sparse.diags(np.r_[0.0, np.ones(features)], format="csc"), np.zeros(features + 1)
        cones = [clarabel.NonnegativeConeT(rows)]
        return np.array(
            clarabel.DefaultSolver(P, q, sparse.csc_matrix(-Y), -np.ones(rows), cones, settings).solve().x
        )

    def objective(a: np.ndarray) -> float:
        return a[1:] @ a[1:] / 2 / (Y @ a).min() ** 2

    return {
        "toolkit": Side(lambda: tk.svm(X, signs), lambda fit: objective(np.r_[fit.offset, fit.weights])),
        "Clarabel": Side(interior_point, objective),
    }


def soft(rng: Generator, rows: int, features: int) -> dict[str, Side]:
    X, signs = linear_data(rng, rows, features, 0.05)

    def objective(w: np.ndarray, offset: float) -> float:
        return w @ w / 2 + np.maximum(1 - signs * (X @ w + offset), 0).sum()

    peer = LinearSVC(loss="hinge", max_iter=100_000, random_state=0)
    return {
        "toolkit": Side(lambda: tk.svm(X, signs, C=1), lambda fit: objective(fit.weights, fit.offset)),
        "LIBLINEAR": Side(
            lambda: peer.fit(X, signs), lambda model: objective(model.coef_[0], model.intercept_[0])
        ),
    }


def predict(rng: Generator, features: int) -> dict[str, Side]:
    X, y = clusters(rng, 104_000, features, 0.03)
    train, queries = (X[:4000], y[:4000]), X[4000:]
    models = {
        "toolkit": tk.svm(*train, C=1, kernel="rbf"),
        "oneDAL": onedal().fit(*train),
        "LIBSVM": SVC().fit(*train),
    }
    return {name: Side(partial(model.decision_function, queries)) for name, model in models.items()}


def memory(rng: Generator) -> dict[str, Side]:
    X, y = clusters(rng, 100_000, 20, 0.03)
    return {"toolkit": Side(lambda: tk.svm(X, y, C=1, kernel="rbf").predict(X))}


def within_their_tolerance(ours: Any, theirs: Any) -> bool:
    return bool(np.abs(ours - theirs).max() < 0.03)


def near(ours: Any, theirs: Any) -> bool:
    return bool(np.isclose(ours, theirs, rtol=1e-5))


GROUPS = {
    "rbf": [
        Case(
            f"{rows:,} × {features}, C = {C}, {flipped:.0%} noise",
            rbf,
            (rows, features, C, flipped),
            no_worse,
        )
        for rows, features, flipped in [(10_000, 20, 0.03), (10_000, 200, 0), (30_000, 50, 0.03)]
        for C in (1, 100)
    ],
    "svm-batch": [
        Case(f"1,000 {kernel} SVMs of 40 points, tol = {tol}", many, (kernel, tol), near if tol else no_worse)
        for kernel in ("rbf", "linear")
        for tol in (None, 1e-3)
    ],
    "linear": [
        Case("Hard margin, 100,000 × 20", hard, (100_000, 20), no_worse),
        Case("C = 1, 20,000 × 20, 5% flipped", soft, (20_000, 20), no_worse),
    ],
    "predict": [
        Case(
            f"RBF scores of 100,000 rows with {features} features",
            predict,
            (features,),
            within_their_tolerance,
        )
        for features in (20, 200)
    ],
    "memory": [Case("RBF fit and prediction, 100,000 × 20", memory)],
}
