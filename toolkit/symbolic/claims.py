"""Whether a correction raises a mistake's score: proved, refuted with a counterexample, or undecided.

The mistakes are split into cases in which every comparison in the update has one outcome. A case gives the
score and ‖y‖² as formulas in positive symbols, so proving it means finding the sign of one expression.
"""

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from toolkit.checks import check_real
from toolkit.criteria import Criterion
from toolkit.runtime import in_float64
from toolkit.symbolic.cases import MAX_CASES, CaseReader, Open
from toolkit.symbolic.constants import exact, expressions
from toolkit.symbolic.formulas import COORDINATES, as_vectors, coordinates, real_update
from toolkit.symbolic.reader import trace
from toolkit.symbolic.signs import positive_root, sign
from toolkit.symbolic.symbols import RATE, A, Y

SAMPLES = [sp.Rational(text) for text in ("1", "2", "1/2", "4", "1/8", "16", "1/128", "128")]
"""Values for a case's symbols, in the search for a counterexample."""


@dataclass(frozen=True)
class Counterexample:
    """A mistake, and its score after the real update. `a` and `y` start with the offset's entry."""

    a: tuple[float, float]
    y: tuple[float, float]
    score: float
    b: float
    norm2: float
    rate: float
    new_score: float


@dataclass(frozen=True)
class Verdict:
    holds: bool | None
    """True if proved, False if refuted, None if undecided."""
    reason: str
    counterexample: Any = None

    def __bool__(self) -> bool:
        return self.holds is True

    def __repr__(self) -> str:
        return f"{ {True: 'Proved', False: 'Refuted', None: 'Undecided'}[self.holds] }: {self.reason}"


class _Case(NamedTuple):
    score: sp.Expr
    norm2: sp.Expr
    assumed: tuple[tuple[sp.Expr, int], ...] = ()
    """Signs that could not be turned into ranges. Proving the case under each of them proves it."""

    def at(self, values: dict[Any, Any]) -> "_Case":
        return _Case(self.score.xreplace(values), self.norm2.xreplace(values))

    def split(self, expression: sp.Expr) -> list["_Case"]:
        """Cases that cover this one, and say more about the expression's sign."""
        if not self.assumed and (found := positive_root(expression)):
            t, root = found
            return [self.at({t: value}) for value in (root, root + t, root / (1 + t))]
        return [self._replace(assumed=(*self.assumed, (expression, side))) for side in (0, 1, -1)]

    def points(self) -> Iterator["_Case"]:
        symbols = list(sp.ordered(self.score.free_symbols | self.norm2.free_symbols))
        for values in itertools.product(SAMPLES, repeat=len(symbols)):
            yield self.at(dict(zip(symbols, values)))


class _SignReader(CaseReader):
    def __init__(self, case: _Case) -> None:
        self.assumed = dict(case.assumed)

    def side(self, expression: sp.Expr) -> int:
        side = self.assumed.get(expression, sign(expression))
        if side is None:
            raise Open(expression)
        return side


def _rises(code: Any, case: _Case, b: float) -> bool:
    """Whether the score rises throughout the case. Raises `Open` if the case is too wide to say."""
    reader, a, y = _SignReader(case), coordinates("_a"), coordinates("_y")
    (new,) = reader.run(code, a, y, *map(expressions, (case.score, exact(b), case.norm2, RATE)))
    if any(entry.has(sp.nan, sp.oo, -sp.oo, sp.zoo) for entry in new):
        return False
    gain = as_vectors(new, a, y).xreplace({A: case.score, Y: case.norm2}) - case.score
    return reader.side(sp.factor_terms(gain / RATE)) > 0


def _cases(code: Any, b: float) -> Iterator[tuple[_Case, bool]]:
    """Cases that cover every mistake, each with whether the score is proved to rise there."""
    t, u = sp.symbols("t u", positive=True)
    waiting = deque([_Case(sp.S.Zero, u), _Case(-t, u)])
    for _ in range(MAX_CASES):
        if not waiting:
            return
        case = waiting.popleft()
        try:
            yield case, _rises(code, case, b)
        except Open as question:
            waiting.extend(case.split(*question.args))
    yield from ((case, False) for case in waiting)


def _try(update: Callable[..., Any], point: _Case, b: float) -> Counterexample | None:
    """Run the real update at one point, and return that if the score does not rise."""
    score, norm2 = float(point.score), float(point.norm2)
    length = math.sqrt(norm2 - 1 if norm2 >= 1 else norm2)
    a, y = ((score, 0.0), (1.0, length)) if norm2 >= 1 else ((0.0, score / length), (0.0, length))
    with in_float64():
        new = np.asarray(update(np.array(a), np.array(y), score, b, norm2, 1.0))
    with np.errstate(invalid="ignore", over="ignore"):
        new_score = float(new @ y)
    if math.isfinite(new_score) and new_score > np.dot(a, y):
        return None
    return Counterexample(a, y, score, b, norm2, 1.0, new_score)


def _fails_exactly(code: Any, point: _Case, b: float) -> bool:
    try:
        return not _rises(code, point, b)
    except Open:
        return False


def improves(criterion: Criterion, *, b: float = 1) -> Verdict:
    """On a mistake (score ≤ 0), does a correction at any positive rate strictly raise that pattern's score?

    The claim is about real numbers, and covers every pattern but zero. A counterexample holds both exactly
    and when the real update runs it. An update that gives NaN or infinite weights is one.

    Args:
        criterion: One pattern's loss, as a JAX function of its score, b and ‖y‖².
        b: The target of the scores.

    >>> tk.symbolic.improves(tk.criteria.perceptron).holds
    True
    """
    b = float(check_real(b, "b"))
    update = real_update(criterion)
    code, _ = trace(update, (COORDINATES,), (COORDINATES,), (), (), (), ())
    doubtful: dict[_Case, None] = {}
    for case, rises in _cases(code, b):
        region = case.at({})
        if rises or region in doubtful:
            continue
        doubtful[region] = None
        for point in region.points():
            if _fails_exactly(code, point, b) and (found := _try(update, point, b)):
                return Verdict(
                    False,
                    f"with b = {b:g}, ‖y‖² = {found.norm2:g} and a rate of 1, a correction takes the score "
                    f"from {found.score:g} to {found.new_score:g}.",
                    found,
                )
    if doubtful:
        score, norm2, _ = next(iter(doubtful))
        return Verdict(
            None, f"no proof and no counterexample for score = {score} and ‖y‖² = {norm2}, with t, u > 0."
        )
    if _try(update, _Case(sp.S.Zero, sp.S.One), b):
        return Verdict(None, "it holds for real numbers, but rounding leaves a score of 0 uncorrected.")
    return Verdict(True, f"with b = {b:g}, a correction raises every score ≤ 0, at any positive rate.")
