"""A loss as a function of the score: analytic pieces, and its value at each join between them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import sympy as sp

from toolkit.symbolic.algebra import Undecided, factored
from toolkit.symbolic.calculus import Piece, is_analytic, zeros
from toolkit.symbolic.cases import CaseReader, Open
from toolkit.symbolic.constants import expressions
from toolkit.symbolic.reals import compare, in_order, inside, is_infinite, to_float
from toolkit.symbolic.symbols import SCORE

MAX_JOINS = 32
"""The work grows with the square of their number."""
ROUNDING = 2.0**-48
"""Sixteen roundings. A smaller gap may come from how a constant was computed, so it refutes nothing."""


class Join(NamedTuple):
    left: Piece
    point: Piece
    right: Piece

    @property
    def score(self) -> sp.Expr:
        return self.point.low

    def values(self) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
        """The limit from the left, the value, and the limit from the right."""
        return self.left.end(), self.point.formula, self.right.start()

    def slopes(self) -> tuple[sp.Expr, sp.Expr]:
        return self.left.derivative().end(), self.right.derivative().start()

    def jumps(self) -> bool:
        return any(differ(*pair) for pair in pairwise(self.values()))


def differ(x: sp.Expr, y: sp.Expr) -> bool:
    if compare(x, y) == 0:
        return False
    if is_infinite(x) or is_infinite(y) or is_visible(x, y):
        return True
    raise Undecided("it turns on a difference that is only rounding")


def is_visible(x: sp.Expr, y: sp.Expr) -> bool:
    """Whether floats show that two numbers differ."""
    return abs(to_float(x - y)) > ROUNDING * max(1, abs(to_float(x)), abs(to_float(y)))


class _IntervalReader(CaseReader):
    def __init__(self, low: sp.Expr, high: sp.Expr) -> None:
        self.low, self.high = low, high

    def side(self, expression: sp.Expr) -> int:
        piece = Piece(self.low, self.high, expression)
        if not piece.is_point and (cuts := zeros(piece)):
            raise Open(*cuts)
        return piece.sign()


def _spans(cuts: list[sp.Expr]) -> list[tuple[sp.Expr, sp.Expr]]:
    """The intervals between the cuts and, between those, the inner cuts themselves."""
    return list(pairwise(cut for cut in cuts for _ in range(2)))[1:-1]


def _read(code: Any, b: sp.Expr) -> Iterator[Piece]:
    waiting, joins = [(-sp.oo, sp.oo)], 0
    while waiting:
        low, high = waiting.pop(0)
        try:
            arguments = map(expressions, (low if low == high else SCORE, b, 1))
            (formula,) = _IntervalReader(low, high).run(code, *arguments)
            yield Piece(low, high, sp.nan if is_infinite(formula[()]) else formula[()])
        except Open as question:
            waiting[:0] = _spans([low, *question.args, high])
            if (joins := joins + len(question.args)) > MAX_JOINS:
                raise Undecided(f"it has more than {MAX_JOINS} joins") from None


def read_pieces(code: Any, b: sp.Expr) -> list[Piece]:
    """Intervals and points in turn, which cover the line. A loss that is not finite there is NaN."""
    pieces: list[Piece] = []
    for piece in _read(code, b):
        pieces.append(piece if piece.formula is sp.nan else piece.holding(factored(piece.formula)))
        if len(pieces) >= 3 and not piece.is_point and _is_seamless(join := Join(*pieces[-3:])):
            pieces[-3:] = [join.left._replace(high=piece.high)]
    return pieces


def _is_seamless(join: Join) -> bool:
    """Whether the code changes its method and not its function, as softplus does."""
    left, point, right = join
    same = left.formula == right.formula and point.formula is not sp.nan
    return same and is_analytic(left.formula, join.score) and compare(left.end(), point.formula) == 0


def joins(pieces: list[Piece]) -> list[Join]:
    return [Join(*pieces[i - 1 : i + 2]) for i in range(1, len(pieces), 2)]


def join_at(pieces: list[Piece], score: sp.Expr) -> Join:
    """The loss at a score and on each side of it, whether or not its formula changes there."""
    i, piece = next((i, p) for i, p in enumerate(pieces) if compare(score, p.high) < p.is_point)
    if piece.is_point:
        return Join(*pieces[i - 1 : i + 2])
    left, right = piece.cut([score])
    return Join(left, Piece(score, score, piece.at(score)), right)


def value_at(pieces: list[Piece], score: sp.Expr) -> sp.Expr:
    return join_at(pieces, score).point.formula


def folded(pieces: list[Piece]) -> list[tuple[Piece, Piece]]:
    """φ(score) and φ(−score), on shared pieces that cover the scores from 0 up. The first is the point 0."""
    scores = (side * join.score for join in joins(pieces) for side in (1, -1))
    cuts = in_order([sp.S.Zero, sp.oo, *(score for score in scores if compare(score, sp.S.Zero) > 0)])

    def part(low: sp.Expr, high: sp.Expr, side: int) -> Piece:
        if low == high:
            return Piece(low, high, value_at(pieces, side * low))
        return Piece(low, high, join_at(pieces, side * inside(low, high)).left.at(side * SCORE))

    return [(part(*span, 1), part(*span, -1)) for span in [(cuts[0], cuts[0]), *_spans(cuts)]]
