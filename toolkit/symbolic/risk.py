"""What minimising a loss φ achieves, where the positive class has probability p.

A score f then has the expected loss p φ(f) + (1 − p) φ(−f). Swapping the classes negates f, so it is enough
to study p > ½.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import sympy as sp

from toolkit.symbolic.algebra import Undecided, factored, tidy
from toolkit.symbolic.calculus import Extreme, Piece, by_sign, ends, extremes, zeros
from toolkit.symbolic.cases import piecewise
from toolkit.symbolic.claims import Verdict
from toolkit.symbolic.pieces import differ, folded, join_at, joins
from toolkit.symbolic.reals import Root, by_size, compare, in_order, inside, is_infinite, sign_of, to_float
from toolkit.symbolic.shape import refuted, show
from toolkit.symbolic.symbols import SCORE

ZERO, HALF, ONE = sp.S.Zero, sp.S.Half, sp.S.One
TRIALS = [sp.Rational(text) for text in ("0.75", "1", "0.9", "0.6", "0.51", "0.501", "0.500001")]
"""Values of p, in the search for a counterexample to calibration."""


def _risks(pieces: list[Piece], p: sp.Expr) -> list[Extreme]:
    """The extremes of the expected loss over the scores from 0 up. With 1 − p, over those from 0 down."""
    halves = folded(pieces)
    return list(extremes([own.holding(p * own.formula + (1 - p) * other.formula) for own, other in halves]))


def _lowest(found: list[Extreme]) -> sp.Expr:
    return min((extreme.value for extreme in found), key=by_size)


def _miscalibrated(p: sp.Expr) -> Verdict:
    return refuted(f"at p = {show(p)}, no positive score does better than those up to 0.", probabilities=[p])


def _calibrated_if_convex(pieces: list[Piece]) -> Verdict:
    """A convex loss is calibrated exactly if it has a derivative at 0, and that is negative."""
    left, right = join_at(pieces, ZERO).slopes()
    if sign_of(right) >= 0:
        return _miscalibrated(ONE)
    if differ(left, right):
        return _miscalibrated(inside(HALF, left / (left + right)))
    return Verdict(True, f"it is convex, with a slope of {show(right)} at 0.")


def _right_sign_wins(pieces: list[Piece]) -> bool:
    """A sufficient condition for calibration, for all p at once.

    Write the expected loss of ±t as mean ∓ (2p − 1) gap, for t ≥ 0. Where the gap is positive, t beats −t.
    The other negative scores, and the limits at which the gap vanishes, cost at least `floor`. Some t beats
    that too, for every p > ½, if (mean − floor) / gap comes arbitrarily near 0 or goes below it.
    """
    floors, winning = [], []
    for own, other in folded(pieces):
        gap, mean = own.holding((other.formula - own.formula) / 2), (other.formula + own.formula) / 2
        for part in by_sign(gap):
            wrong = part.holding(other.formula)
            if part.sign() <= 0:
                floors.append(_lowest(list(extremes([wrong]))))
                continue
            winning.append((part, mean))
            for gap_there, cost in zip(ends([part]), ends([wrong])):
                if gap_there.value.has(Root) or sign_of(gap_there.value) == 0:
                    floors.append(cost.value)
    floor = min(floors, key=by_size)
    if floor == -sp.oo or any(end.value == -sp.oo for end in ends(part.holding(m) for part, m in winning)):
        return False
    ratios = [part.holding((mean - floor) / part.formula) for part, mean in winning]
    return any(sign_of(extreme.value) <= 0 for extreme in extremes(ratios))


def calibrated(pieces: list[Piece], is_convex: bool) -> Verdict:
    """Whether, for every p > ½, the expected loss has a higher infimum over scores up to 0 than over all.

    This is the definition of Bartlett, Jordan and McAuliffe (2006).
    """
    if is_convex:
        return _calibrated_if_convex(pieces)
    with suppress(Undecided):
        if _right_sign_wins(pieces):
            return Verdict(True, "for every p but 1/2, a score of the right sign does strictly best.")
    for p in TRIALS:
        if compare(_lowest(_risks(pieces, 1 - p)), _lowest(_risks(pieces, p))) <= 0:
            return _miscalibrated(p)
    raise Undecided("it is not convex, and neither a proof nor a counterexample was found")


def _is_regular(pieces: list[Piece], score: sp.Expr) -> bool:
    """Whether φ has a derivative at ±score, and falls at −score."""
    own, other = join_at(pieces, score).slopes(), join_at(pieces, -score).slopes()
    finite = not any(map(is_infinite, (*own, *other)))
    return finite and not differ(*own) and not differ(*other) and sign_of(other[0]) < 0


def _link(pieces: list[Piece]) -> list[Piece] | None:
    """p as a function of its minimiser f > 0, if every p between 0 and 1 is proved to have one that gives it.

    Where φ falls at both f and −f, the expected loss is stationary only for p = φ′(−f) / (φ′(−f) + φ′(f)).
    Where φ has stopped falling at f, the expected loss rises for every p, which is written p = 1. A minimiser
    exists if this function tends to 1.
    """
    if any(join.jumps() for join in joins(pieces)) or not _is_regular(pieces, ZERO):
        return None
    link = []
    for own, other in folded(pieces)[1::2]:
        slope, push = own.derivative(), other.derivative()  # φ′(f) and −φ′(−f)
        for part in slope.cut(in_order([*zeros(slope), *zeros(push)])):
            signs = part.sign(), part.holding(push.formula).sign()
            if signs not in ((-1, 1), (0, 1), (1, 1), (1, 0)):
                return None
            link.append(
                part.holding(factored(push.formula / (push.formula - part.formula)) if signs[0] < 0 else ONE)
            )
    for left, right in pairwise(link):
        if not (left.formula == right.formula == 1 or _is_regular(pieces, left.high)):
            return None
    return link if compare(link[-1].end(), ONE) == 0 else None


def _as_formula(link: list[Piece]) -> sp.Expr:
    """The link on the whole line. It is continuous there, so a join with no closed form can be a float."""
    below = [(1 - part.at(-SCORE), -part.low) for part in reversed(link)]
    branches: list[tuple[sp.Expr, sp.Expr]] = []
    for formula, high in [*below, *((part.formula, part.high) for part in link)]:
        if branches and factored(branches[-1][0] - formula) == 0:
            branches.pop()
        branches.append((formula, sp.Float(to_float(high), 12) if high.has(Root) else high))
    return piecewise([(tidy(formula), sp.Le(SCORE, high)) for formula, high in branches])


def _minimisers(pieces: list[Piece], p: sp.Expr) -> list[sp.Expr]:
    """Some scores that minimise the expected loss. If there are none, the infimum is not attained."""
    found = _risks(pieces, p) + [extreme._replace(score=-extreme.score) for extreme in _risks(pieces, 1 - p)]
    lowest = _lowest(found)
    return [score for value, score, attained in found if attained and compare(value, lowest) == 0]


def _suspects(pieces: list[Piece]) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Pairs of probabilities that may share a minimiser. A kink holds it for a whole range of p."""
    yield sp.Rational("0.75"), sp.Rational("0.9")
    for own, _ in folded(pieces)[::2]:
        slopes = zip(join_at(pieces, own.low).slopes(), reversed(join_at(pieces, -own.low).slopes()))
        low, high = (y / (x + y) if sign_of(x) < 0 and sign_of(y) < 0 else ONE for x, y in slopes)
        if sp.nan not in (low, high) and compare(low, high) < 0:
            yield (middle := inside(low, high)), inside(middle, high)
    yield sp.Rational("0.999"), sp.Rational("0.9999")


def probability(pieces: list[Piece]) -> tuple[Verdict, sp.Expr | None]:
    """Whether the score that minimises the expected loss determines p, and by what formula."""
    with suppress(Undecided):
        if link := _link(pieces):
            return Verdict(True, "the best score determines p."), _as_formula(link)
    for p, q in _suspects(pieces):
        first, second = _minimisers(pieces, p), _minimisers(pieces, q)
        if not (first and second):
            p = q if first else p
            return refuted(f"at p = {show(p)} no score is best.", probabilities=[p]), None
        for score in first:
            if score in second:
                reason = f"{show(score)} is the best score both at p = {show(p)} and at p = {show(q)}."
                return refuted(reason, [score], [p, q]), None
    raise Undecided("neither a formula nor a counterexample was found")
