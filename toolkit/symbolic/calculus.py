"""The zeros, signs, limits and extremes of a formula in the score, on an interval where it is analytic."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import sympy as sp
from flint import ctx
from sympy.core.function import PoleError
from sympy.series.gruntz import gruntz

from toolkit.symbolic.algebra import Factor, Undecided, factored, factors
from toolkit.symbolic.reals import (
    PRECISIONS,
    Root,
    ball,
    compare,
    evident_sign,
    in_order,
    inside,
    is_constant,
    is_infinite,
    sign_of,
)
from toolkit.symbolic.symbols import SCORE

MAX_DEPTH = 8
"""How many derivatives deep the search for zeros goes."""
ROOT_WIDTH = sp.Rational(1, 10**13)
"""How closely a root is enclosed, relative to its size. Floats choose the points, which limits it."""


class Piece(NamedTuple):
    """A formula that is analytic on the open interval from low to high, or a value where those are equal."""

    low: sp.Expr
    high: sp.Expr
    formula: sp.Expr

    @property
    def is_point(self) -> bool:
        return self.low == self.high

    def holding(self, formula: sp.Expr) -> "Piece":
        return self._replace(formula=formula)

    def derivative(self) -> "Piece":
        return self.holding(factored(self.formula.diff(SCORE)))

    def at(self, score: sp.Expr) -> sp.Expr:
        return self.formula.xreplace({SCORE: score})

    def start(self) -> sp.Expr:
        return limit(self.formula, self.low, "+")

    def end(self) -> sp.Expr:
        return limit(self.formula, self.high, "-")

    def cut(self, scores: Iterable[sp.Expr]) -> list["Piece"]:
        """The open pieces between these scores, which are in order."""
        return [Piece(low, high, self.formula) for low, high in pairwise([self.low, *scores, self.high])]

    def sign(self) -> int:
        """The sign of a piece that has only one."""
        point = self.low if self.is_point else inside(self.low, self.high)
        return evident_sign(self.formula, point) or sign_of(self.at(point))


class Extreme(NamedTuple):
    value: sp.Expr
    score: sp.Expr
    attained: bool
    """If not, the value is only the limit at that score."""


def is_analytic(formula: sp.Expr, score: sp.Expr) -> bool:
    with ctx.workprec(PRECISIONS[0]):
        return not is_infinite(score) and ball(formula, score).is_finite()


@lru_cache(maxsize=4096)
def limit(formula: sp.Expr, score: sp.Expr, side: str) -> sp.Expr:
    """The limit from above ("+") or below ("-"), which may be infinite."""
    if is_constant(formula) or is_analytic(formula, score):
        return formula.xreplace({SCORE: score})
    formula = factored(formula)
    if is_constant(formula) or is_analytic(formula, score):
        return formula.xreplace({SCORE: score})
    try:
        value = sp.nan if sp.Tuple(formula, score).has(Root) else gruntz(formula, SCORE, score, side)
    except (NotImplementedError, PoleError, RecursionError, ValueError):
        value = sp.nan
    if not (is_infinite(value) or is_analytic(value, sp.S.Zero)):
        raise Undecided("a limit was not found")
    return value


def _like_difference(generator: sp.Expr, level: sp.Expr) -> sp.Expr:
    """Something with the sign of generator − level, from inside the generator, which is increasing."""
    if isinstance(generator, sp.log):
        return generator.args[0] - sp.exp(level)
    if isinstance(generator, sp.atan):
        within = compare(level**2, sp.pi**2 / 4) < 0
        return generator.args[0] - sp.tan(level) if within else -level
    if isinstance(generator, sp.exp):
        return generator.exp - sp.log(level) if sign_of(level) > 0 else sp.S.One
    if generator.is_Pow:
        return generator.base - level ** (1 / generator.exp) if sign_of(level) > 0 else sp.S.One
    return generator - level


def _varying(factor: Factor) -> list[sp.Expr]:
    return [generator for generator in factor.used if not is_constant(generator)]


def _logs(factor: Factor) -> list[sp.Expr]:
    return [generator for generator in _varying(factor) if isinstance(generator, sp.log)]


def _without_logs(factor: Factor) -> list[sp.Expr] | None:
    """x has the sign of exp(x) − 1, which for a sum of logs may be in one generator."""
    with suppress(Undecided):
        grown = sp.exp(factor.base) - 1
        if all(len(_varying(part)) <= 1 for part in factors(grown)[1]) and not grown.has(*_logs(factor)):
            return [grown]
    return None


def solved(factor: Factor) -> list[sp.Expr] | None:
    """For a line or a quadratic in one generator: simpler formulas, whose product has its base's sign."""
    if len(varying := _varying(factor)) != 1:
        return _without_logs(factor) if _logs(factor) else None
    if max(coefficients := factor.coefficients(varying[0])) > 2:
        return None
    a, b, c = (coefficients.get(power, sp.S.Zero) for power in (2, 1, 0))
    if sign_of(a) == 0:
        return [b, _like_difference(varying[0], factored(-c / b))] if sign_of(b) else [c]
    discriminant = factored(b**2 - 4 * a * c)
    if sign_of(discriminant) < 0:
        return [a]
    levels = [sp.expand((-b + side * sp.sqrt(discriminant)) / (2 * a)) for side in (-1, 1)]
    return [a, *(_like_difference(varying[0], level) for level in levels)]


def _enclose(piece: Piece, first_sign: int) -> sp.Expr:
    """The one zero of a piece, by bisection."""
    low, high, formula = piece
    while not (low.is_Rational and high.is_Rational and high - low <= ROOT_WIDTH * abs(high)):
        middle = inside(low, high)
        side = evident_sign(formula, middle) or sign_of(piece.at(middle))
        if side == 0:
            return middle
        low, high = (middle, high) if side == first_sign else (low, middle)
    return Root.between(low, high)


def _zeros_by_rolle(factor: Factor, piece: Piece, depth: int) -> list[sp.Expr]:
    """Between two zeros of its derivative, a function has at most one zero (Rolle's theorem).

    Dividing first by one of its coefficients makes the derivative simpler in the outermost generator.
    """
    if depth == MAX_DEPTH:
        raise Undecided("the zeros of a formula were not found")
    outermost = max((generator for generator in factor.used if generator.has(SCORE)), key=sp.count_ops)
    coefficients = factor.coefficients(outermost)
    survives_derivatives = isinstance(outermost, sp.exp) or outermost.is_Pow
    f, divisor = piece.formula, coefficients[min(coefficients) if survives_derivatives else max(coefficients)]
    turning = f.diff(SCORE) * divisor - f * divisor.diff(SCORE)
    cuts = in_order(x for part in (divisor, turning) for x in zeros(piece.holding(part), depth + 1))
    found = [x for x in cuts if not evident_sign(f, x)]
    for part in piece.cut(cuts):
        if not (scale := part.holding(divisor).sign()):
            raise Undecided("the zeros of a formula were not found")
        first, last = (
            (not is_infinite(x) and evident_sign(f, x)) or scale * sign_of(limit(f / divisor, x, side))
            for x, side in ((part.low, "+"), (part.high, "-"))
        )
        if first * last < 0:
            found.append(_enclose(part, first))
    return found


@lru_cache(maxsize=4096)
def zeros(piece: Piece, depth: int = 0) -> list[sp.Expr]:
    """Scores inside the piece, in order, which include all its zeros unless it is 0 throughout."""
    found = []
    for factor in factors(piece.formula)[1]:
        base = factor.base
        if factor.power < 0 or is_constant(base) or base.is_positive or base.is_negative:
            continue
        if is_constant(slope := base.diff(SCORE)) and base.is_polynomial(SCORE):
            found += [factored(-base.xreplace({SCORE: 0}) / slope)] if sign_of(slope) else []
        elif parts := solved(factor):
            found += [x for part in parts for x in zeros(piece.holding(part), depth)]
        else:
            found += _zeros_by_rolle(factor, piece.holding(base), depth)
    return in_order(x for x in found if compare(piece.low, x) < 0 < compare(piece.high, x))


def by_sign(piece: Piece) -> list[Piece]:
    """The piece, cut into open pieces of one sign each."""
    return [piece] if piece.is_point else piece.cut(zeros(piece))


def ends(pieces: Iterable[Piece]) -> Iterator[Extreme]:
    """The values at points, and the limits at the ends of intervals. Only these can be infinite."""
    for piece in pieces:
        yield Extreme(piece.start(), piece.low, piece.is_point)
        if not piece.is_point:
            yield Extreme(piece.end(), piece.high, False)


def extremes(pieces: list[Piece]) -> Iterator[Extreme]:
    """Values among which are the infimum and the supremum. Those that are quick to find come first."""
    yield from ends(pieces)
    for piece in pieces:
        if not piece.is_point:
            turns = zeros(piece.derivative()) or [inside(piece.low, piece.high)]  # it may be flat
            yield from (Extreme(piece.at(score), score, True) for score in turns)
