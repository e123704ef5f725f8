"""Logistic regression, against the quickest of scikit-learn's solvers that gets the same six digits."""

import timeit
import warnings
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.linear_model import LogisticRegression

from benchmarks import real_data
from benchmarks.harness import Case, Side, linear_data
from toolkit.algorithms.gradient import logistic

TWO_CLASSES = ("pima", "banana", "phoneme", "spambase", "magic")
SOLVERS = ("lbfgs", "newton-cg", "newton-cholesky")
"""Of the others, liblinear penalises the offset, and sag and saga are far slower."""
TOLERANCES = 0.1 ** np.arange(3, 13)


def six_digits(ours: Any, theirs: Any) -> bool:
    return bool(np.abs(ours - theirs).max() <= 1e-6 * np.abs(theirs).max())


def _coefficients(model: Any) -> np.ndarray:
    return np.append(model.intercept_, model.coef_)


def _quickest(X: np.ndarray, labels: np.ndarray) -> Any:
    """Each solver stops at the loosest tolerance that gives six digits."""

    def model(solver: str, tol: float) -> Any:
        return LogisticRegression(solver=solver, tol=tol, max_iter=10_000).fit(X, labels)

    best, accurate = _coefficients(model("newton-cholesky", TOLERANCES[-1])), []
    for solver in SOLVERS:
        models = (model(solver, tol) for tol in TOLERANCES)
        if found := next((each for each in models if six_digits(_coefficients(each), best)), None):
            accurate.append(found)
    return min(
        accurate, key=lambda each: min(timeit.repeat(partial(each.fit, X, labels), number=1, repeat=3))
    )


def regression(rng: Generator, name: str | None) -> dict[str, Side]:
    X, labels = real_data.load(name) if name else linear_data(rng, 200_000, 50, flipped=0.05)
    with warnings.catch_warnings(action="ignore"):
        peer = _quickest(X, labels)
    return {
        "toolkit": Side(lambda: logistic(X, labels, penalty=1 / len(X)).a),
        "scikit-learn": Side(lambda: peer.fit(X, labels), _coefficients),
    }


GROUPS = {
    "logistic": [
        Case(f"Logistic regression, {name or '200,000 × 50'}", regression, (name,), six_digits)
        for name in (*TWO_CLASSES, None)
    ]
}
