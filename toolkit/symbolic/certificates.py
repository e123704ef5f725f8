"""An SVM's answer, checked in exact fractions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from toolkit.checks import check_concrete, check_matrix, is_sparse
from toolkit.dual.fit import Fit
from toolkit.dual.optimum import ROUNDINGS, ExactProblem, Optimum
from toolkit.exact import decimals, fraction
from toolkit.exact_witness import exact_witness
from toolkit.results import Status
from toolkit.runtime import Ordinary

LOOSEST = 1e-3
"""However badly the data are scaled, a fit must agree with the exact answer to this relative error."""

WITNESS_ROOM, OBJECTIVE_ROOM = 8, 4
"""Multiples of the tolerance. A witness is a solved system, and the objective is a square of the weights."""

LEAST_LENGTH = 1e-150
"""Stands in for the length of rows that are all zero. Its inverse can still be squared."""

SMALL_GRAM = 100
"""Up to this many rows, a kernel's exact witness may draw on rows that the float one leaves out."""


@dataclass(frozen=True)
class Certificate:
    """Whether a fit is right, with the exact answer wherever one was found."""

    holds: bool
    reason: str
    alpha: tuple[Fraction, ...] | None = None
    offset: Fraction | None = None
    weights: tuple[Fraction, ...] | None = None
    """For a linear kernel."""
    witness: tuple[Fraction, ...] | None = None

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        return f"{'Certified' if self.holds else 'Not certified'}: {self.reason}"


def _per_row(fit: Fit, rows: np.ndarray, values: Any) -> tuple[Fraction, ...]:
    given = dict(zip(rows, map(fraction, values)))
    return tuple(given.get(row, Fraction(0)) for row in range(len(fit.X)))


def _certify_witness(fit: Fit, problem: ExactProblem) -> Certificate:
    if not problem.hard:
        return Certificate(False, "the status is NOT_SEPARABLE, but a soft margin always has an optimum.")
    if fit.witness is None or not _are_weights(fit.witness, fit) or not fit.witness.any():
        return Certificate(False, "the status is NOT_SEPARABLE, but there is no witness with weights ≥ 0.")
    every_row = fit.kernel.name == "linear" or len(problem.rows) <= SMALL_GRAM
    used = np.flatnonzero((fit.witness[problem.rows] > 0) | every_row)
    rows = problem.rows[used]
    # Two means in the kernel's feature space are equal if they have the same product with each row used.
    features = problem.X[used] if fit.kernel.name == "linear" else problem.gram(used, used)
    exact = exact_witness(features, fit.signs[rows], fit.witness[rows], fit.has_offset)
    tolerance = WITNESS_ROOM * np.finfo(fit.witness.dtype).eps ** 0.5
    place = "both convex hulls" if fit.has_offset else "the signed rows' convex hull and at the origin"
    if exact is None or abs(np.array(exact, float) - fit.witness[rows]).max() > tolerance:
        return Certificate(False, f"the witness does not give a point that lies in {place}.")
    return Certificate(True, f"exactly the same point lies in {place}.", witness=_per_row(fit, rows, exact))


def _are_weights(values: np.ndarray, fit: Fit) -> bool:
    """One finite number ≥ 0 per row, and 0 for a row without weight."""
    fine = np.shape(values) == fit.signs.shape and np.all(np.isfinite(values) & (values >= 0))
    return bool(fine and not values[fit.sample_weight == 0].any())


class _Comparison:
    """A fit's own numbers beside the exact optimum's, and how much rounding can explain."""

    def __init__(self, fit: Fit, problem: ExactProblem, best: Optimum) -> None:
        self.fit, self.problem, self.best = fit, problem, best
        self.X, self.alpha = problem.X.astype(float), fit.alpha[problem.rows]
        self.z, self.scores = problem.z.astype(float), best.scores.astype(float)
        self.exact_alpha, self.norm = best.u.astype(float) * self.z, math.sqrt(float(best.norm2))
        self.weights = None if fit.w is None else problem.weights(best.u).astype(float)
        self.caps = np.inf if problem.hard else problem.caps.astype(float)
        self.lengths = np.sqrt(fit.kernel.of_products((self.X**2).sum(1)) + problem.penalized)
        self.rounding = ROUNDINGS * float(np.finfo(self.alpha.dtype).eps)
        self.tolerance = min(LOOSEST, self.rounding**0.5 + self.rounding * self._terms())
        self.slack = self.tolerance * (self.norm + 1 / max(self.lengths.max(), LEAST_LENGTH))
        """How far w may be from the exact one."""

    def _terms(self) -> float:
        """The size of the terms in a score. A linear fit sums only its capped rows, and then its weights."""
        summed = (self.weights is None) | (self.exact_alpha >= self.caps)
        terms = abs(float(self.best.offset)) + self.lengths.max() * (
            self.lengths @ (summed * self.exact_alpha)
        )
        if self.weights is None:
            return terms
        weights = self.problem.plane(self.best)[1:].astype(float)
        return terms + (abs(self.fit.X[self.problem.rows]) @ abs(weights)).max()

    def _alpha_is_optimal(self) -> bool:
        alpha, tolerance = self.alpha, self.tolerance
        if abs(alpha - self.exact_alpha).max() <= tolerance * self.exact_alpha.max():
            return True
        # Repeated or tied rows allow many multipliers, so others pass if they give the same optimum.
        change, shortfall = decimals(alpha) * self.problem.z - self.best.u, 1 - self.z * self.scores
        distance = math.sqrt(float(change @ self.problem.times(change)))
        return bool(
            distance <= self.slack + self.rounding * (self.lengths @ alpha)
            and (not self.problem.tied or abs(alpha @ self.z) <= tolerance * alpha.max())
            and np.all(alpha <= self.caps * (1 + tolerance))
            and np.all((alpha == 0) | (shortfall >= -tolerance))
            and np.all((alpha >= self.caps * (1 - tolerance)) | (shortfall <= tolerance))
        )

    def _is_the_norm(self, norm: float) -> bool:
        """A kernel fit has ‖w‖² only as uᵀKu, whose terms can cancel."""
        lost = self.rounding * (self.lengths @ self.alpha) ** 2 if self.weights is None else 0
        most = LOOSEST * (self.slack / self.tolerance) ** 2
        return abs(norm - self.norm) <= self.slack or abs(norm**2 - self.norm**2) <= min(lost, most)

    def _shift(self) -> float:
        """From the exact offset to the one that the fit should have.

        With no free row it is the middle of a range, but a tie broken by 1e-17 puts the exact one at an end.
        """
        idle = self.alpha == 0
        if not self.problem.tied or not np.all(idle | (self.alpha >= self.caps * (1 - self.rounding))):
            return 0.0
        residuals, rises = self.z - self.scores, idle == (self.z > 0)
        return float(residuals[rises].max(initial=-np.inf) + residuals[~rises].min(initial=np.inf)) / 2

    def faults(self) -> Iterator[str]:
        """Each test is written so that a NaN fails it."""
        fit, best, tolerance = self.fit, self.best, self.tolerance
        if not self._alpha_is_optimal():
            yield "alpha is not optimal"
        if self.weights is not None:
            w = fit.weights * (1 if fit.scaling is None else fit.scaling.spread)
            if not (error := np.linalg.norm(w - self.weights)) <= self.slack:
                yield f"the weights are {error:.3g} from the exact ones"
        offset = float(best.offset if fit.w is None else self.problem.plane(best)[0]) + self._shift()
        scores, rows = self.scores + self._shift(), fit.X[self.problem.rows].astype(float)
        error = abs(fit.decision_function(rows) - scores).max()
        if not abs(fit.offset - offset) <= tolerance * (1 + abs(offset)):
            yield f"the offset is {fit.offset:.12g}, not {offset:.12g}"
        elif not error <= tolerance * (1 + abs(scores).max()):
            yield f"the scores are up to {error:.3g} from the exact ones"
        if not (fit.margin > 0 and self._is_the_norm(1 / fit.margin)):
            yield f"the margin is {fit.margin:.12g}, not {1 / self.norm if self.norm else math.inf:.12g}"
        objective = float(best.u @ self.problem.z - best.norm2 / 2)
        if not abs(fit.objective - objective) <= OBJECTIVE_ROOM * tolerance * objective:
            yield f"the objective is {fit.objective:.12g}, not {objective:.12g}"


def certify(fit: Fit) -> Certificate:
    """Check an SVM's answer in exact fractions, reading its inputs as the decimals that they print as.

    For CONVERGED it solves the final face exactly, checks the KKT conditions on every row with no
    tolerance, and then compares the fit's numbers with that optimum. For NOT_SEPARABLE it makes the witness
    exact. The kernel must be linear or polynomial.

    Args:
        fit: One result of `svm`.

    >>> tk.symbolic.certify(tk.svm([0, 0.1, 0.5], [-1, -1, 1], C=1)).offset
    Fraction(-51, 50)
    """
    if not isinstance(fit, Fit):
        raise ValueError(f"certify takes a two-class result of tk.svm, not a {type(fit).__name__}.")
    check_concrete(fit, "certify takes one fit, outside jit, vmap and grad.")
    if np.ndim(fit.status):
        raise ValueError("certify takes one fit. From a batch, pick one member.")
    if is_sparse(fit.X):
        fit = replace(fit, X=check_matrix(fit.X))
    if fit.kernel.name not in ("linear", "poly"):
        raise ValueError(f"The {fit.kernel.name} kernel has no exact fractions. Use a linear or poly kernel.")
    if fit.kernel.coef0 < 0:
        raise ValueError(
            "With coef0 < 0 the kernel is not an inner product, so the conditions prove nothing."
        )
    fit, status = Ordinary().fetch(fit), Status(int(fit.status))
    if status not in (Status.CONVERGED, Status.NOT_SEPARABLE):
        return Certificate(False, f"the status is {status}, which claims neither an optimum nor a witness.")
    problem = ExactProblem(fit)
    if status == Status.NOT_SEPARABLE:
        return _certify_witness(fit, problem)
    if fit.witness is not None and fit.witness.any():
        return Certificate(False, "the status is CONVERGED, but the fit has a witness.")
    if not _are_weights(fit.alpha, fit):
        return Certificate(False, "alpha must be finite and ≥ 0, and 0 on rows without weight.")
    if (best := problem.optimum(fit.alpha[problem.rows])) is None:
        return Certificate(False, "the KKT conditions hold nowhere near this alpha.")
    faults = list(_Comparison(fit, problem, best).faults())
    offset, *weights = map(fraction, [best.offset] if fit.w is None else problem.plane(best))
    return Certificate(
        not faults,
        f"{'; '.join(faults) or 'the KKT conditions hold exactly, and the fit agrees to rounding'}.",
        _per_row(fit, problem.rows, best.u * problem.z),
        offset,
        tuple(weights) or None,
    )
