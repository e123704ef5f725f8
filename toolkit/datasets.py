"""The study's data, from chapter 5 of Duda, Hart and Stork, *Pattern Classification*, second edition."""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from toolkit.checks import check_count, check_matrix, check_size
from toolkit.runtime import Array

# fmt: off
_TABLE = {
    1: [(0.1, 1.1), (6.8, 7.1), (-3.5, -4.1), (2.0, 2.7), (4.1, 2.8),
        (3.1, 5.0), (-0.8, -1.3), (0.9, 1.2), (5.0, 6.4), (3.9, 4.0)],
    2: [(7.1, 4.2), (-1.4, -4.3), (4.5, 0.0), (6.3, 1.6), (4.2, 1.9),
        (1.4, -3.2), (2.4, -4.0), (2.5, -6.1), (8.4, 3.7), (4.1, -2.2)],
    3: [(-3.0, -2.9), (0.5, 8.7), (2.9, 2.1), (-0.1, 5.2), (-4.0, 2.2),
        (-1.3, 3.7), (-3.4, 6.2), (-4.1, 3.4), (-5.1, 1.6), (1.9, 5.1)],
    4: [(-2.0, -8.4), (-8.9, 0.2), (-4.2, -7.7), (-8.5, -3.2), (-6.7, -4.0),
        (-0.5, -9.2), (-5.3, -6.7), (-8.7, -6.4), (-7.1, -9.7), (-8.0, -6.3)],
}
# fmt: on


def three_patterns() -> tuple[np.ndarray, np.ndarray]:
    """(−1, 0) and (0, 0.5) in the positive class, and (1, 0) in the negative one.

    >>> tk.datasets.three_patterns()[1].tolist()
    [1, 1, -1]
    """
    return np.array([[-1, 0], [0, 0.5], [1, 0]]), np.array([1, 1, -1])


def four_classes() -> tuple[np.ndarray, np.ndarray]:
    """The forty points of the table, and their classes from 1 to 4.

    >>> tk.datasets.four_classes()[0].shape
    (40, 2)
    """
    return np.concatenate(list(_TABLE.values())), np.repeat(list(_TABLE), 10)


def pair(positive: int, negative: int, k: int = 10) -> tuple[np.ndarray, np.ndarray]:
    """The first k points of class `positive`, labelled 1, then those of class `negative`, labelled −1.

    Args:
        positive, negative: Two of the classes 1 to 4.
        k: How many points of each, up to 10.

    >>> tk.datasets.pair(3, 4, k=1)[0].tolist()
    [[-3.0, -2.9], [-2.0, -8.4]]
    """
    if positive == negative or not {positive, negative} <= _TABLE.keys():
        raise ValueError(f"Pick two different classes from 1 to 4, not {positive!r} and {negative!r}.")
    if (k := check_count(k, "k")) > 10:
        raise ValueError(f"Each class has 10 points, so k cannot be {k}.")
    return np.array(_TABLE[positive][:k] + _TABLE[negative][:k]), np.repeat([1, -1], k)


def _products(features: int) -> list[tuple[int, ...]]:
    return list(combinations_with_replacement(range(features), 2))


def quadratic(X: Any) -> Array:
    """The features and then their products in pairs: (x1, x2) becomes (x1, x2, x1², x1·x2, x2²).

    Args:
        X: One row per pattern.

    >>> tk.datasets.quadratic([[2, 3]]).tolist()
    [[2.0, 3.0, 4.0, 6.0, 9.0]]
    """
    X = check_matrix(X)
    check_size(len(X), X.shape[1] * (X.shape[1] + 3) // 2, "The quadratic map of X")
    left, right = np.transpose(_products(X.shape[1]))
    return X.__array_namespace__().concat([X, X[:, left] * X[:, right]], axis=1)


def quadratic_names(names: list[str]) -> list[str]:
    """The names of `quadratic`'s columns."""
    return [
        *names,
        *(f"{names[i]}²" if i == j else f"{names[i]}·{names[j]}" for i, j in _products(len(names))),
    ]


def exercise(kind: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A problem to solve by hand: a few points with small whole coordinates, and their labels ±1.

    With its default settings, the procedure needs few steps and simple fractions, and has only one answer. A
    seed gives the same problem in every release, and any 64 seeds in a row give different ones.

    Args:
        kind: "perceptron", "relaxation", "least_squares" or "svm".
        seed: Any whole number from 0, such as a student's.

    >>> X, labels = tk.datasets.exercise("svm", 1)
    >>> len(tk.svm(X, labels).support)
    3
    """
    from toolkit import exercises  # which loads sympy

    if not isinstance(kind, str) or kind not in exercises.KINDS:
        raise ValueError(f"kind must be one of {', '.join(map(repr, exercises.KINDS))}, not {kind!r}.")
    check_count(seed, "seed", least=0)
    rows = np.array(exercises.problem(kind, int(seed)))
    return rows[:, :2], rows[:, 2]
