"""`describe`: what kind of loss a criterion is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from toolkit.checks import check_real
from toolkit.criteria import Criterion
from toolkit.runtime import as_criterion, in_float64
from toolkit.symbolic import risk, shape
from toolkit.symbolic.algebra import Undecided
from toolkit.symbolic.calculus import Piece
from toolkit.symbolic.cases import by_cases
from toolkit.symbolic.claims import Verdict
from toolkit.symbolic.constants import exact, expressions
from toolkit.symbolic.pieces import read_pieces
from toolkit.symbolic.reader import trace
from toolkit.symbolic.reals import inside, to_float
from toolkit.symbolic.symbols import SCORE

_TITLES = {
    "convex": "convex",
    "smooth": "smooth",
    "bounds_error": "bounds the 0/1 error",
    "calibrated": "calibrated",
    "bounded_slope": "bounded slope",
    "gives_probability": "gives a probability",
}
_ANSWERS = {True: "yes", False: "no", None: "undecided"}


@dataclass(frozen=True)
class Facts:
    """Facts about a loss φ(score). p is the probability of the positive class."""

    loss: sp.Expr
    convex: Verdict
    smooth: Verdict
    """Its slope changes by at most `curvature` times the change in the score."""
    bounds_error: Verdict
    calibrated: Verdict
    """Only scores of the right sign come near the lowest expected loss."""
    bounded_slope: Verdict
    gives_probability: Verdict
    """The score that minimises the expected loss determines p, by the formula `probability`."""
    curvature: sp.Expr | None = None
    probability: sp.Expr | None = None

    def _rows(self) -> list[tuple[str, str, str]]:
        verdicts = {title: getattr(self, name) for name, title in _TITLES.items()}
        return [(title, _ANSWERS[verdict.holds], verdict.reason) for title, verdict in verdicts.items()]

    def _formulas(self, *names: str) -> list[tuple[str, sp.Expr]]:
        formulas = zip(names, (self.loss, self.curvature, self.probability))
        return [(name, formula) for name, formula in formulas if formula is not None]

    def __repr__(self) -> str:
        titles, answers, _ = (max(map(len, column)) for column in zip(*self._rows()))
        table = [f"{title:{titles}}  {answer:{answers}}  {reason}" for title, answer, reason in self._rows()]
        loss, *rest = (f"{name} = {formula}" for name, formula in self._formulas("loss", "curvature", "p"))
        return "\n".join([loss, *table, *rest])

    def _repr_latex_(self) -> str:
        table = r" \\ ".join(" & ".join(rf"\text{{{cell}}}" for cell in row) for row in self._rows())
        loss, *rest = (
            rf"\displaystyle {name} {sp.latex(formula.xreplace({SCORE: sp.Symbol('f')}))}"
            for name, formula in self._formulas(r"\varphi(f) =", r"|\varphi''| \leq", "p =")
        )
        lines = [loss, rf"\begin{{array}}{{lll}} {table} \end{{array}}", *rest]
        return r"$\begin{array}{l} " + r" \\[1ex] ".join(lines) + r" \end{array}$"


def _undecided(obstacle: Exception | str) -> Verdict:
    return Verdict(None, f"{obstacle}.")


def _attempt(decide: Callable[..., Any], *arguments: Any) -> tuple[Verdict, sp.Expr | None]:
    """A verdict, and the formula that comes with it, if any."""
    try:
        answer = decide(*arguments)
    except Undecided as obstacle:
        answer = _undecided(obstacle)
    return (answer, None) if isinstance(answer, Verdict) else answer


def _not_finite(criterion: Criterion, b: float, piece: Piece) -> dict[str, Verdict]:
    """The facts are about losses that are finite everywhere. One that is not has no slope to bound."""
    score = piece.low if piece.is_point else inside(piece.low, piece.high)
    with in_float64():
        value = float(criterion(*map(np.float64, (to_float(score), b, 1))))
    if np.isfinite(value):
        raise Undecided(f"a part of it is not finite at {shape.show(score)}")
    reason = f"it is {value} at {shape.show(score)}"
    no_slope = shape.refuted(f"{reason}.", [score])
    return dict.fromkeys(_TITLES, _undecided(reason)) | {"smooth": no_slope, "bounded_slope": no_slope}


def describe(criterion: Criterion, b: float = 1) -> Facts:
    """What kind of loss φ(score) a criterion is, at ‖y‖² = 1.

    `convex`, `smooth`, `bounds_error`, `calibrated`, `bounded_slope` and `gives_probability` are each proved
    for real numbers, refuted with a counterexample, or undecided. `curvature` bounds |φ″|, and `probability`
    turns the score that minimises the expected loss into the probability of the positive class.

    Args:
        criterion: One pattern's loss, as a JAX function of its score, b and ‖y‖².
        b: The target of the scores.

    >>> facts = tk.symbolic.describe(tk.criteria.logistic, b=0)
    >>> facts.convex.holds, facts.curvature, facts.probability
    (True, 1/4, exp(score)/(exp(score) + 1))
    >>> facts.bounds_error
    Refuted: at 0 it is 0.693147, below 1.
    """
    b = float(check_real(b, "b"))
    ready = as_criterion(criterion)
    code, _ = trace(lambda *arguments: ready(*arguments) * 1.0, (), (), ())
    loss = by_cases(lambda reader: reader.run(code, *map(expressions, (SCORE, b, 1)))[0][()], [SCORE])
    try:
        pieces = read_pieces(code, exact(b))
        for piece in pieces:
            if piece.formula is sp.nan:
                return Facts(loss, **_not_finite(ready, b, piece))
    except Undecided as obstacle:
        return Facts(loss, *[_undecided(obstacle)] * len(_TITLES))
    convex, _ = _attempt(shape.convex, pieces)
    smooth, curvature = _attempt(shape.smooth, pieces)
    bounds_error, _ = _attempt(shape.bounds_error, pieces)
    calibrated, _ = _attempt(risk.calibrated, pieces, bool(convex))
    bounded_slope, _ = _attempt(shape.bounded_slope, pieces)
    estimates, probability = _attempt(risk.probability, pieces)
    return Facts(
        loss, convex, smooth, bounds_error, calibrated, bounded_slope, estimates, curvature, probability
    )
