"""Whether the parts of an answer to an SVM problem are an optimum, to the digits written."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog

from toolkit.check.written import Written
from toolkit.exact import decimals, fractions
from toolkit.explanations.numerals import Numerals
from toolkit.explanations.solution import ExactSolution


@dataclass(frozen=True)
class Answer:
    """A part that was not given is None, and counts as right."""

    best: ExactSolution
    weights: Written | None = None
    offset: Written | None = None
    alpha: Written | None = None

    @property
    def write(self) -> Numerals:
        return Numerals(
            decimal=any(part.room.any() for part in (self.weights, self.offset, self.alpha) if part)
        )

    def products(self) -> np.ndarray:
        """w·x at each row, by the answer's weights or else by its multipliers."""
        best = self.best
        if self.weights:
            return best.X @ self.weights.values
        assert self.alpha
        return fractions(best.problem.times(decimals(self.alpha.values * best.z)))

    def weights_are_right(self) -> bool:
        """They may also follow from rounded multipliers."""
        best, weights, alpha = self.best, self.weights, self.alpha
        if weights is None or weights.matches(best.weights):
            return True
        return alpha is not None and weights.matches(alpha.values * best.z @ best.X) and self.alpha_is_right()

    def offset_is_right(self) -> bool:
        """It may be anywhere in its range, or follow from the rounded numbers at a row on the margin."""
        if self.offset is None:
            return True
        ends = [*self.best.offsets(), *(self.best.z - self.products())[self.best.scores == 1]]
        (offset,), (room,) = self.offset
        return min(ends) - room <= offset <= max(ends) + room

    def alpha_is_right(self) -> bool:
        """Whether any optimum rounds to it. Only the rows on the margin have a choice."""
        best, alpha, choice = self.best, self.alpha, self.best.scores == 1
        if alpha is None or alpha.matches(best.alpha):
            return True
        if not choice.any() or not alpha.part(~choice).matches(best.alpha[~choice]):
            return False
        values, room = alpha.part(choice)
        low, high = np.maximum(values - room, 0), np.minimum(values + room, best.caps[choice])
        sums = best.sums(np.flatnonzero(choice))
        spans, missing = sums * (high - low), sums @ (best.alpha[choice] - low)
        reach = abs(spans).sum(1)
        if (low > high).any() or (abs(missing) > reach).any():
            return False
        # In units of the room, the solver's own tolerance is far below a written digit.
        reach[reach == 0] = 1
        A, b = (spans.T / reach).T.astype(float), (missing / reach).astype(float)
        return linprog(np.zeros(len(values)), A_eq=A, b_eq=b, bounds=(0, 1)).success
