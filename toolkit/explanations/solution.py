"""An SVM's optimum in fractions, with all that a page or a verdict says about it."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from toolkit.dual.fit import Fit
from toolkit.dual.optimum import ExactProblem
from toolkit.exact import decimals, fractions, shortest_solution
from toolkit.explanations.numerals import rational, rationals
from toolkit.explanations.record import check_small, check_unscaled

MOST_KERNEL_ROWS = 100
"""Exact kernel values have sixteen digits each, which makes a larger system slow to solve."""


class RationalProblem(ExactProblem):
    """A fit's problem with each float read as the fraction that it stands for, so that C may be 1/3."""

    def __init__(self, fit: Fit) -> None:
        check_small(*fit.X.shape)
        check_unscaled(fit.scaling)
        if fit.kernel.name != "linear" and len(fit.X) > MOST_KERNEL_ROWS:
            raise ValueError(f"With a kernel, working in fractions is for at most {MOST_KERNEL_ROWS} rows.")
        if not fit.sample_weight.all():
            raise ValueError("Some rows have no weight. Leave them out, so that the rows can be numbered.")
        hard = np.isinf(fit.C)
        kernel = replace(fit.kernel, gamma=rational(fit.kernel.gamma), coef0=rational(fit.kernel.coef0))
        caps = rationals(fit.sample_weight) * (1 if hard else rational(fit.C))
        super().__init__(
            replace(fit, X=rationals(fit.X), kernel=kernel, sample_weight=caps, C=fit.C if hard else 1.0)
        )
        self.rounded = None if kernel.name in ("linear", "poly") else decimals(fit.kernel.matrix(fit.X))
        """The Gram matrix of a kernel that has no exact values."""

    def gram(self, left: np.ndarray | slice, right: np.ndarray) -> np.ndarray:
        if self.rounded is None:
            return super().gram(left, right)
        return self.rounded[left][:, right] + int(self.penalized)


class ExactSolution:
    """The optimum of a fit that has converged."""

    def __init__(self, fit: Fit) -> None:
        if not fit.margin > 0:
            raise ValueError("The kernel is not an inner product, so the KKT conditions prove nothing.")
        self.fit, self.problem = fit, RationalProblem(fit)
        if (best := self.problem.optimum(fit.alpha)) is None:
            raise ValueError("No exact optimum lies near this fit. tk.symbolic.certify(fit) says more.")
        self.X, self.z, self.caps = map(fractions, (self.problem.X, self.problem.z, self.problem.caps))
        if self.problem.hard:
            self.caps = np.full(len(self.z), np.inf)
        self.alpha = self._least_norm(fractions(best.u) * self.z)
        self.offset, self.norm2 = fractions([best.offset, best.norm2])
        self.scores = self.z * fractions(best.scores)
        """z f(x) at each row."""
        self.weights: Any = self.alpha * self.z @ self.X if fit.kernel.name == "linear" else None

    def free(self, alpha: np.ndarray) -> np.ndarray:
        """The rows whose multiplier is at neither bound."""
        return np.flatnonzero((alpha > 0) & (alpha < self.caps))

    def gram(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return fractions(self.problem.gram(left, right))

    def sums(self, rows: np.ndarray) -> np.ndarray:
        """A matrix that takes these rows' multipliers to what all optima agree on: w, and Σ α z."""
        features = self.X[rows].T if self.fit.kernel.name == "linear" else self.gram(rows, rows)
        return np.vstack([features, *[abs(self.z[rows])] * self.fit.has_offset]) * self.z[rows]

    def _least_norm(self, alpha: np.ndarray) -> np.ndarray:
        """Where many multipliers are optimal, the floats leave their rounding in the exact ones."""
        if len(free := self.free(alpha)) and not self.fit.unique:
            sums = self.sums(free)
            shortest = shortest_solution(sums, sums @ alpha[free])
            if ((shortest >= 0) & (shortest <= self.caps[free])).all():
                alpha[free] = shortest
        return alpha

    def offsets(self) -> tuple[Fraction, Fraction]:
        """The least and the greatest optimal offset. They differ only if no multiplier is free."""
        if not self.problem.tied or len(self.free(self.alpha)):
            return self.offset, self.offset
        on_margin = self.offset + self.z * (1 - self.scores)
        below = (self.alpha == 0) == (self.z > 0)
        return on_margin[below].max(), on_margin[~below].min()

    def objective(self, norm2: Fraction, scores: np.ndarray) -> Fraction:
        """The primal objective of a classifier with this ‖w‖² and these scores."""
        return norm2 / 2 + (0 if self.problem.hard else self.caps @ np.maximum(1 - scores, 0))
