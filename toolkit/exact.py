"""Exact arithmetic on data read as the decimals they print as. Arrays here hold flint's rationals."""

from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, nmod_mat

from toolkit.scaling import Scaling

PRIME = 2**61 - 1
"""Pivots are found modulo this prime. An unlucky one could hide a solution, but never fake one."""


def decimals(values: Any) -> np.ndarray:
    """Each number as the decimal that it prints as, so 0.1 is 1/10. Exact numbers stay as they are."""
    values = np.asarray(values)
    if values.dtype == object:
        return np.vectorize(lambda q: fmpq(q.numerator, q.denominator), otypes=[object])(values)
    distinct, places = np.unique(values, return_inverse=True)
    exact = [fmpq(*Decimal(str(value)).as_integer_ratio()) for value in distinct]
    return np.array(exact, object)[places.ravel()].reshape(values.shape)


def in_fractions(scaling: Scaling) -> Scaling:
    """The scaling, for exact rows."""
    return Scaling(centre=decimals(scaling.centre), spread=decimals(scaling.spread))


def fraction(value: Any) -> Fraction:
    return Fraction(int(value.numerator), int(value.denominator))


def fractions(values: Any) -> np.ndarray:
    """From the exact numbers of flint or sympy."""
    return np.vectorize(fraction, otypes=[object])(values)


def _matrix(array: np.ndarray) -> fmpq_mat:
    columns = array.shape[1] if array.ndim == 2 else 1
    return fmpq_mat(len(array), columns, array.ravel().tolist())


def product(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """A @ B, for a matrix A and a matrix or vector B."""
    return np.array((_matrix(A) * _matrix(B)).entries(), object).reshape(len(A), *B.shape[1:])


def exact_gram(kernel: Any, A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """A linear or polynomial kernel's value for every exact row of A and of B."""
    kernel = replace(kernel, gamma=decimals(kernel.gamma)[()], coef0=decimals(kernel.coef0)[()])
    kernel = replace(kernel, degree=int(kernel.degree))
    return kernel.of_products(product(A, B.T))


def _independent_columns(A: np.ndarray) -> list[int]:
    """The columns that are no combination of earlier ones."""
    echelon, rank = nmod_mat(_matrix(A).numer_denom()[0], PRIME).rref()
    columns = iter(range(A.shape[1]))
    return [next(column for column in columns if echelon[row, column] != 0) for row in range(rank)]


def solve_near(A: np.ndarray, target: np.ndarray, guess: np.ndarray) -> np.ndarray | None:
    """A solution of Ax = target, or None. Where there are many, the later unknowns keep their guess."""
    x = guess.copy()
    if columns := _independent_columns(A):
        rows = _independent_columns(A[:, columns].T)
        x[columns] = fmpq(0)
        rest = target[rows] - product(A[rows], x)
        x[columns] = _matrix(A[np.ix_(rows, columns)]).solve(_matrix(rest)).entries()
    return x if (product(A, x) == target).all() else None


def shortest_solution(Y: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The shortest solution of the normal equations, which is the one in the span of their rows."""
    Y, b = decimals(Y), decimals(b)
    gram, right = product(Y.T, Y), product(Y.T, b)
    combination = solve_near(product(gram, gram), right, 0 * right)
    assert combination is not None  # normal equations always have a solution
    return fractions(product(gram, combination))


def is_singular(A: np.ndarray) -> bool:
    return _matrix(decimals(A)).det() == 0
