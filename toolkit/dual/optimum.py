"""An SVM's exact optimum, found from a float answer's face. `toolkit.dual.objective` states the problem."""

from typing import NamedTuple

import numpy as np
from flint import fmpq

from toolkit.dual.fit import Fit
from toolkit.exact import decimals, exact_gram, in_fractions, product, solve_near

MAX_FREE = 300
MAX_ENTRIES = 2_000_000
ROUNDINGS = 4
"""What a float multiplier may have lost on its way from C and the row's weight."""


def _check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise ValueError(f"Exact arithmetic on {size:,} {what} would take too long. The limit is {limit:,}.")


class Optimum(NamedTuple):
    u: np.ndarray
    offset: fmpq
    scores: np.ndarray
    """f(x) at each row."""
    norm2: fmpq
    """‖w‖², with the offset's square if that is penalised."""


class ExactProblem:
    """A fit's problem in fractions, on the rows that have any weight."""

    def __init__(self, fit: Fit) -> None:
        self.rows = np.flatnonzero(np.asarray(fit.sample_weight) > 0)
        _check_size(len(self.rows) * fit.X.shape[1], MAX_ENTRIES, "entries of X")
        self.X, self.z, weights = (
            decimals(np.asarray(part)[self.rows]) for part in (fit.X, fit.signs, fit.sample_weight)
        )
        self.scaling = None if fit.scaling is None else in_fractions(fit.scaling)
        if self.scaling is not None:
            self.X = self.scaling.rows(self.X)
        self.kernel = fit.kernel
        self.hard, self.penalized = bool(np.isinf(fit.C)), fit.penalize_offset
        self.tied = fit.has_offset and not self.penalized
        self.caps = weights * decimals(0.0 if self.hard else fit.C)[()]
        """Each multiplier's upper bound, unless the margin is hard."""

    def gram(self, left: np.ndarray | slice, right: np.ndarray) -> np.ndarray:
        _check_size(len(self.X[left]) * len(right), MAX_ENTRIES, "kernel values")
        return exact_gram(self.kernel, self.X[left], self.X[right]) + int(self.penalized)

    def weights(self, u: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(u != 0)
        return product(self.X[used].T, u[used])

    def plane(self, best: Optimum) -> np.ndarray:
        """A linear optimum's offset and weights, in the user's units."""
        a = np.array([[best.offset, *self.weights(best.u)]])
        return (a if self.scaling is None else self.scaling.to_user(a))[0]

    def times(self, u: np.ndarray) -> np.ndarray:
        """Ku."""
        if self.kernel.name == "linear":
            return product(self.X, self.weights(u)) + u.sum() * int(self.penalized)
        used = np.flatnonzero(u != 0)
        return product(self.gram(slice(None), used), u[used])

    def _judge(self, u: np.ndarray, residuals: np.ndarray) -> tuple[fmpq, list[int]]:
        """The offset to add to Ku, and the rows that must move. With none, u is optimal.

        The offset must be at least the residual z − Ku of every row whose u can rise, and at most that of
        every row whose u can fall.
        """
        grow, shrink = self.hard | (u * self.z < self.caps), u != 0
        rise, fall = (np.flatnonzero(np.where(self.z * way > 0, grow, shrink)).tolist() for way in (1, -1))
        up, down = sorted(rise, key=residuals.item)[-1:], sorted(fall, key=residuals.item)[:1]
        if self.tied and u.sum() != 0:
            return fmpq(0), up if u.sum() < 0 else down
        offset = residuals[up + down].sum() / 2 if self.tied else fmpq(0)
        return offset, [row for row in up if residuals[row] > offset] + [
            row for row in down if residuals[row] < offset
        ]

    def _direction(
        self, u: np.ndarray, residuals: np.ndarray, free: np.ndarray
    ) -> tuple[np.ndarray, bool] | None:
        """The step to the face's minimum and True, or else a ray that descends along the face and False."""
        system, target = self.gram(free, free), residuals[free]
        if self.tied:
            border = decimals(np.ones(len(free)))
            system = np.block([[fmpq(0), border], [border[:, None], system]])
            target = np.append(-u.sum(), target)
        if (step := solve_near(system, target, 0 * target)) is not None:
            return step[-len(free) :], True
        ray = solve_near(np.vstack([system, target]), np.r_[0 * target, decimals([1])], 0 * target)
        return None if ray is None else (ray[-len(free) :], False)

    def _move(self, u: np.ndarray, residuals: np.ndarray, free: np.ndarray) -> np.ndarray | None:
        """Move u along its face, and return the rows that are still free. None if nothing ends the move."""
        if (found := self._direction(u, residuals, free)) is None:
            return None
        direction, arrives = found
        stops = [(fmpq(1), -1)] if arrives else []
        for row, change in zip(free, direction * self.z[free]):
            if change < 0 or (change > 0 and not self.hard):
                stops.append((((self.caps[row] if change > 0 else 0) - u[row] * self.z[row]) / change, row))
        if not stops:
            return None
        length, blocked = min(stops)
        u[free] += direction * length
        return free[free != blocked]

    def optimum(self, alpha: np.ndarray) -> Optimum | None:
        """The point at which the KKT conditions hold exactly, if a few steps from `alpha` reach it.

        One step does, unless a tie in floats is no tie in fractions. Then a few rows change sides.
        """
        caps = np.inf if self.hard else self.caps.astype(float)
        full = alpha >= caps * (1 - ROUNDINGS * np.finfo(alpha.dtype).eps)
        u = np.where(full, self.caps, decimals(alpha)) * self.z
        free = np.flatnonzero((alpha > 0) & ~full)
        _check_size(len(free), MAX_FREE, "free support vectors")
        # Where the face has many minima, the rows furthest from a bound absorb the rounding.
        free, settled = free[np.argsort(-np.minimum(alpha, caps - alpha)[free])], False
        for _ in range(20 + 2 * len(free)):
            residuals = self.z - self.times(u)
            offset, wanted = self._judge(u, residuals)
            if not wanted:
                Ku = self.z - residuals
                return Optimum(u, u.sum() if self.penalized else offset, Ku + offset, u @ Ku)
            if settled or not len(free):
                free = np.append(free, np.setdiff1d(wanted, free))
            if (remaining := self._move(u, residuals, free)) is None:
                return None
            free, settled = remaining, len(remaining) == len(free)
        return None
