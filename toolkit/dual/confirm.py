"""What only an ordinary call can do with the solver's report: raise, and confirm it beyond rounding."""

from itertools import combinations_with_replacement
from math import comb

import numpy as np

from toolkit import witness
from toolkit.dual.problem import STORED_ROWS, Problem
from toolkit.dual.report import Report
from toolkit.kernels import Kernel
from toolkit.witness import EPS

GRAM_ROUNDINGS = 8
"""The rounding in one value of a polynomial kernel."""
MARGIN_ACCURACY = 1e-9
"""A margin that may be less accurate than this is worked out again."""


def _confirmed_under(
    kernel: Kernel, X: np.ndarray, signs: np.ndarray, weights: np.ndarray
) -> np.ndarray | None:
    """`witness.confirmed`, in a kernel's feature space."""
    if kernel.name == "linear":
        return witness.confirmed(X, signs, weights)
    if kernel.name == "rbf":  # it separates any distinct points
        return None
    if kernel.name == "poly" and comb(X.shape[1] + kernel.degree, kernel.degree) <= len(X):
        # The monomials span the same space, without the Gram matrix's loss of half the digits.
        factors = np.c_[X, np.full(len(X), float(kernel.coef0 != 0))]
        terms = combinations_with_replacement(range(factors.shape[1]), kernel.degree)
        return witness.confirmed(np.transpose([factors[:, term].prod(1) for term in terms]), signs, weights)
    rows = np.flatnonzero(weights)
    found = witness.confirmed(kernel.matrix(X[rows]), signs[rows], weights[rows])
    return None if found is None else np.bincount(rows, found, len(X))


def _confirmed_witness(problem: Problem, found: Report) -> np.ndarray | None:
    """For a hard margin that did not converge, the simplest witness that passes the check."""
    rows = np.flatnonzero(problem.bounds)
    X, signs, kernel, weights = problem.X[rows], problem.signs[rows], problem.kernel, None
    if found.witness is not None and found.witness.any():
        weights = _confirmed_under(kernel, X, signs, found.witness[rows])
    elif found.stalled and kernel.function is None and found.alpha.any():
        # Multipliers that outgrew the precision are a rough witness, which the check may sharpen.
        weights = _confirmed_under(kernel, X, signs, witness.normalised(found.alpha[rows], signs))
    if (weights is None or len(rows) <= STORED_ROWS) and (simplest := witness.clash(X, signs)) is not None:
        weights = simplest
    return None if weights is None else np.bincount(rows, weights, len(problem.X))


def _polynomial_margin(problem: Problem, found: Report) -> float:
    """At a huge C, ‖w‖² = uᵀKu is lost to cancellation. Leaving out K's null space keeps it."""
    support, constant = np.flatnonzero(found.alpha), 1 - problem.tied
    X, u, square = problem.X[support], (found.alpha * problem.signs)[support], found.margin**-2.0
    lengths = np.sqrt(abs(problem.kernel.of_products((X * X).sum(1))) + constant)
    rounding = GRAM_ROUNDINGS * EPS * (lengths @ abs(u)) ** 2
    if rounding <= MARGIN_ACCURACY * square or len(u) > STORED_ROWS:
        return found.margin
    values, vectors = np.linalg.eigh(problem.kernel.matrix(X) + constant)
    real = values > GRAM_ROUNDINGS * len(u) * EPS * values[-1]
    square = np.clip(values[real] @ (u @ vectors[:, real]) ** 2, square - rounding, square + rounding)
    return square**-0.5 if square > EPS * rounding * len(u) else np.inf


def confirmed(problem: Problem, found: Report) -> Report:
    """The report, with a witness only if that is confirmed. Neither argument is padded."""
    if not np.isfinite(found.objective + found.offset):
        raise ValueError(f"The {problem.kernel} gives NaN or overflows on these data. Rescale X, or lower C.")
    if problem.hard and not found.optimal:
        if (weights := _confirmed_witness(problem, found)) is not None:
            return found._replace(
                alpha=np.zeros_like(found.alpha),
                offset=0.0,
                w=None if found.w is None else np.zeros_like(found.w),
                margin=0.0,
                objective=0.0,
                gap=np.inf,
                errors=int(np.count_nonzero(problem.bounds)),
                witness=weights,
            )
        found = found._replace(stalled=found.stalled or np.any(found.witness))
    if problem.kernel.name == "poly" and found.alpha.any():
        found = found._replace(margin=_polynomial_margin(problem, found))
    return found._replace(witness=None)
