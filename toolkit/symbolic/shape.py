"""The shape of a loss φ: whether it is convex, smooth, of bounded slope, and above the 0/1 error."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context

import sympy as sp

from toolkit.symbolic.algebra import Undecided, tidy
from toolkit.symbolic.calculus import Piece, by_sign, ends, extremes
from toolkit.symbolic.claims import Verdict
from toolkit.symbolic.pieces import differ, folded, is_visible, joins, value_at
from toolkit.symbolic.reals import (
    Root,
    by_size,
    compare,
    evident_sign,
    inside,
    is_infinite,
    sign_of,
    to_float,
)

CHORDS = [sp.Rational(10) ** -power for power in (*range(13), -1, -2, -3)]
"""Half-widths of the chords that are tried, round a place where the loss is known not to be convex."""
BOUND_DIGITS = 4
"""A bound is shown rounded up to this many digits."""


@dataclass(frozen=True)
class LossCounterexample:
    scores: tuple[float, ...] = ()
    """Where the fact fails. An infinite score stands for the limit there."""
    probabilities: tuple[float, ...] = ()
    """The probabilities of the positive class at which it fails, for a fact about the expected loss."""


def refuted(reason: str, scores: Iterable[sp.Expr] = (), probabilities: Iterable[sp.Expr] = ()) -> Verdict:
    found = LossCounterexample(tuple(map(to_float, scores)), tuple(map(to_float, probabilities)))
    return Verdict(False, reason, found)


def show(number: sp.Expr, digits: int = 6) -> str:
    return f"{to_float(number):.{digits}g}".replace("inf", "infinity")


def _samples(piece: Piece) -> list[sp.Expr]:
    """Its middle and, as a loss is often flat far from its features, a point near each end."""
    low, high, _ = piece
    if piece.is_point:
        return [low]
    near = [(low, low + 2), (high - 2, high)] if compare(high - low, sp.Integer(2)) > 0 else []
    return [inside(*span) for span in [(low, high), *near] if span[0] != span[1]]


def _where_negative(pieces: list[Piece]) -> Iterator[sp.Expr]:
    """Scores at which the pieces are negative. If it ends without any, there are none."""
    for piece in pieces:  # a lucky guess spares the search for zeros, which may fail
        yield from (score for score in _samples(piece) if evident_sign(piece.formula, score) == -1)
    for piece in pieces:
        yield from (score for part in by_sign(piece) if part.sign() < 0 for score in _samples(part))


def _where_not_convex(pieces: list[Piece]) -> Iterator[sp.Expr]:
    for join in joins(pieces):
        if join.jumps() or compare(*join.slopes()) > 0:
            yield join.score
    yield from _where_negative([piece.derivative().derivative() for piece in pieces[::2]])


def convex(pieces: list[Piece]) -> Verdict:
    score = None
    for score in _where_not_convex(pieces):
        for half in CHORDS:
            near = score if score.is_Rational else round(sp.Rational(to_float(score)) / half * 10) * half / 10
            for middle in (near, near - half, near + half):
                scores = middle - half, middle, middle + half
                left, value, right = (value_at(pieces, x) for x in scores)
                if evident_sign(value - (chord := (left + right) / 2)) == 1 and is_visible(value, chord):
                    low, at, high = (show(x, 15) for x in scores)
                    return refuted(f"at {at} it is above its chord from {low} to {high}.", scores)
    if score is not None:
        raise Undecided(f"it bends the wrong way near {show(score)}, but by no more than rounding")
    return Verdict(True, "it has no jump, and its slope never falls.")


def bounds_error(pieces: list[Piece]) -> Verdict:
    """A score of 0 is an error."""
    halves, score = folded(pieces), None
    for side, error in ((-1, sp.S.One), (1, sp.S.Zero)):
        excess = [half[side < 0].holding(half[side < 0].formula - error) for half in halves]
        for distance in _where_negative(excess):
            if is_visible(value := value_at(pieces, score := side * distance), error):
                digits = 6 if show(value) != show(error) else 16
                return refuted(f"at {show(score, 15)} it is {show(value, digits)}, below {error}.", [score])
    if score is not None:
        raise Undecided(f"it is below the error at {show(score)}, but by no more than rounding")
    return Verdict(True, "it is at least 1 up to a score of 0, and never negative.")


def _rounded_up(number: sp.Expr) -> sp.Rational:
    if not math.isfinite(to_float(number)):
        raise Undecided("its bound is beyond the range of floats")
    return sp.Rational(str(Context(BOUND_DIGITS, ROUND_CEILING).create_decimal(str(to_float(number)))))


def _supremum(pieces: list[Piece]) -> sp.Expr:
    """The least bound on the size of bounded pieces, or a decimal just above it if it has no closed form."""

    def size(value: sp.Expr) -> sp.Expr:
        if not value.has(Root):
            return sign_of(value) * value
        bound = _rounded_up(value if to_float(value) > 0 else -value)
        if compare(bound**2, value**2) < 0:
            raise Undecided("its bound was not found")
        return bound

    bound = max((size(extreme.value) for extreme in extremes(pieces)), key=by_size)
    return min(tidy(bound), tidy(sp.expand(sp.radsimp(bound))), key=sp.count_ops)


def _bounded(pieces: list[Piece], name: str) -> tuple[Verdict, sp.Expr | None]:
    for value, score, _ in ends(pieces):
        if is_infinite(value):
            return refuted(f"its {name} grows without bound towards {show(score)}.", [score]), None
    try:
        bound = _supremum(pieces)
    except Undecided:
        return Verdict(True, f"its {name} is bounded, though the bound was not found."), None
    return Verdict(True, f"its {name} is at most {show(_rounded_up(bound))} in size."), bound


def _jump(pieces: list[Piece]) -> Verdict | None:
    for join in joins(pieces):
        if join.jumps():
            left, value, right = map(show, join.values())
            reason = f"it jumps at {show(join.score)}: it is {value} there, {left} before and {right} after."
            return refuted(reason, [join.score])
    return None


def bounded_slope(pieces: list[Piece]) -> Verdict:
    """Whether the loss is Lipschitz. A kink is allowed, and a jump is not."""
    if (jump := _jump(pieces)) is not None:
        return jump
    return _bounded([piece.derivative() for piece in pieces[::2]], "slope")[0]


def smooth(pieces: list[Piece]) -> tuple[Verdict, sp.Expr | None]:
    """Whether the slope is Lipschitz, and with what constant."""
    if (jump := _jump(pieces)) is not None:
        return jump, None
    for join in joins(pieces):
        if differ(*join.slopes()):
            left, right = map(show, join.slopes())
            reason = f"its slope jumps from {left} to {right} at {show(join.score)}."
            return refuted(reason, [join.score]), None
    return _bounded([piece.derivative().derivative() for piece in pieces[::2]], "curvature")
