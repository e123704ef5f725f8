"""A polynomial kernel as a linear one on its monomials, which keeps the digits that a Gram matrix loses.

(γ x·x′ + c)^p = Σ shareₘ(c) m(√γ x) m(√γ x′), over the monomials m of degree up to p.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations_with_replacement
from math import comb, factorial, prod
from typing import Any

import numpy as np

from toolkit.checks import MAX_CELLS
from toolkit.dual.kkt import LEAST_DIGITS
from toolkit.dual.problem import FEW_FEATURES, Problem
from toolkit.dual.report import Report
from toolkit.kernels import Kernel
from toolkit.runtime import Array, Boundary, boundary

FEW_TERMS = 31
"""So many cost no more than a Gram matrix. With the offset they fill one shape, which all degrees share."""
TRACED_TERMS = 64
"""A traced call cannot tell whether it needs them, and in float32 it usually does."""
LARGE_SCORE_TERMS = 1e7
"""If a score may be the sum of terms this large, a Gram matrix leaves it fewer than nine digits."""
BAND_ENTRIES = 2**20
"""The most monomials of queries that are held at once."""


@lru_cache(32)
def _table(columns: int, degree: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns whose product is each monomial, and its multinomial coefficient."""
    terms = list(combinations_with_replacement(range(columns), degree))
    counts = [factorial(degree) / prod(map(factorial, Counter(term).values())) for term in terms]
    return np.transpose(terms), np.array(counts)


@dataclass(frozen=True)
class Monomials:
    features: int
    degree: int
    homogeneous: bool
    """Whether coef0 is known to be 0, which leaves only the monomials of the full degree."""

    @property
    def count(self) -> int:
        return comb(self.features - self.homogeneous + self.degree, self.degree)

    def of(self, X: Array, filler: Any = 1) -> Array:
        """Each row's monomials, in floats or exact fractions. Factors of `filler` make up their degree."""
        columns = X.__array_namespace__().concat([X, 0 * X[:, :1] + filler], axis=1)
        factors = _table(self.features + 1 - self.homogeneous, self.degree)[0]
        return prod(columns[:, factor] for factor in factors)

    def shares(self, kernel: Kernel, X: Array) -> Array:
        """The weight of each monomial in the kernel."""
        counts = _table(self.features + 1 - self.homogeneous, self.degree)[1].astype(X.dtype)
        return counts * self.of(X.__array_namespace__().ones_like(X[:1]), kernel.coef0)[0]

    def features_of(self, kernel: Kernel, X: Array) -> Array:
        """Rows whose inner products are the kernel's values. That takes coef0 ≥ 0."""
        return self.of(kernel.gamma**0.5 * X) * self.shares(kernel, X) ** 0.5

    def solved(self, problem: Problem, solve: Callable[[Problem], Report]) -> Report:
        """The problem's report, by a way to `solve` linear ones."""
        linear = self.linear(problem)
        return self.from_linear(problem, linear, solve(linear))

    def linear(self, problem: Problem) -> Problem:
        """The same problem, on those rows."""
        kernel, X, xp = problem.kernel, problem.X, problem.X.__array_namespace__()
        kept = (problem.bounds > 0) | kernel.is_finite_at((X * X).sum(1))
        return replace(
            problem,
            X=self.features_of(kernel, xp.where(kept[:, None], X, 0 * X)),
            kernel=Kernel(name="linear", gamma=kernel.gamma),
            on_features=True,
            in_pairs=False,
        )

    def from_linear(self, problem: Problem, linear: Problem, found: Report) -> Report:
        """The report of the `linear` problem, with the polynomial's coefficients in place of its weights."""
        assert found.w is not None
        rounding = np.finfo(linear.X.dtype).eps
        terms = (abs(linear.X) @ abs(found.w) * (found.alpha > 0)).max()
        resolved = rounding * terms <= rounding**LEAST_DIGITS  # unlike a user's columns, these are rounded
        return found._replace(
            w=found.w * self.shares(problem.kernel, problem.X) ** 0.5,
            optimal=found.optimal & resolved,
            stalled=found.stalled | (found.optimal & ~resolved),
        )

    def from_gram(self, problem: Problem, found: Report) -> Report:
        """The report of the kernel's own problem, with the polynomial's coefficients."""
        sums = (found.alpha * problem.signs) @ self.of(problem.kernel.gamma**0.5 * problem.X)
        return found._replace(w=sums * self.shares(problem.kernel, problem.X))

    def scores(self, points: Array, gamma: Array, coefficients: Array) -> Array:
        """The polynomial at each checked point."""
        call, height = boundary(points, gamma, coefficients), BAND_ENTRIES // self.count
        points = call.convert(points) * call.convert(gamma) ** 0.5
        bands = [points[start : start + height] for start in range(0, len(points), height)]
        return call.xp.concatenate([call.matmul(self.of(band), coefficients) for band in bands])


def few_monomials(call: Boundary, problem: Problem) -> Monomials | None:
    """The monomials, if they are cheap, or if they are affordable and a Gram matrix would lose digits."""
    kernel, (rows, features) = problem.kernel, problem.X.shape
    known = isinstance(kernel.coef0, float)
    if kernel.name != "poly" or kernel.degree > 2 * FEW_TERMS or (known and kernel.coef0 < 0):
        return None
    monomials = Monomials(features, kernel.degree, known and bool(kernel.coef0 == 0))
    most = TRACED_TERMS if call.traced else FEW_TERMS
    if not call.traced and most < monomials.count < FEW_FEATURES:
        bounds = problem.bounds[problem.bounds > 0]
        diagonal = kernel.of_products(call.squared_lengths(problem.X)[problem.bounds > 0])
        # Twice as many rows as terms are seldom separable, and only the monomials can confirm a witness.
        crowded = problem.hard and len(bounds) > 2 * monomials.count
        if crowded or diagonal.max() > LARGE_SCORE_TERMS / (len(bounds) if problem.hard else bounds.sum()):
            most = FEW_FEATURES
    return monomials if monomials.count <= min(most, MAX_CELLS // rows) else None
