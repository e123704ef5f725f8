"""Exact real numbers, compared by ball arithmetic: each operation bounds its own rounding."""

import math
import operator
from functools import cmp_to_key, lru_cache, reduce
from itertools import pairwise
from typing import Any

import sympy as sp
from flint import arb, ctx, fmpq

from toolkit.symbolic.algebra import Undecided, factored

PRECISIONS = (128, 4096)
"""Bits. The second tells 1 from 1 + exp(−2000)."""

_FUNCTIONS = {name: getattr(arb, name) for name in ("exp", "log", "atan", "tan", "tanh", "sinh", "cosh")}


class Root(sp.Dummy):
    """A number with no closed form, which lies between two rationals."""

    bounds: tuple[sp.Rational, sp.Rational]

    @classmethod
    def between(cls, low: sp.Rational, high: sp.Rational) -> "Root":
        root = cls("root", real=True)
        root.bounds = low, high
        return root


def is_constant(expression: sp.Expr) -> bool:
    return all(isinstance(symbol, Root) for symbol in expression.free_symbols)


def ball(expression: sp.Expr, at: Any = None) -> Any:
    """An interval round the value, with the variable at `at`. It is finite only where that is analytic."""
    if expression.is_Rational:
        return arb(fmpq(expression.p, expression.q))
    if isinstance(expression, Root):
        return arb.union(*map(ball, expression.bounds))
    if expression.is_Symbol:
        return ball(at)
    if expression.is_NumberSymbol and expression in (sp.E, sp.pi):
        return arb.const_e() if expression is sp.E else arb.pi()
    parts = [ball(argument, at) for argument in expression.args]
    if not all(part.is_finite() for part in parts):
        return arb.nan()
    if expression.is_Add or expression.is_Mul:
        return reduce(operator.add if expression.is_Add else operator.mul, parts)
    if expression.is_Pow and expression.exp.is_Integer:
        return parts[0] ** int(expression.exp)
    if expression.is_Pow:
        return (parts[0].log() * parts[1]).exp()
    function = _FUNCTIONS.get(type(expression).__name__)
    return function(*parts) if function else arb.nan()


def evident_sign(expression: sp.Expr, at: Any = None, bits: int = PRECISIONS[0]) -> int | None:
    """1 or −1, if the ball round the value leaves 0 out."""
    with ctx.workprec(bits):
        value = ball(expression, at)
        return 1 if value > 0 else -1 if value < 0 else None


@lru_cache(maxsize=4096)
def sign_of(number: sp.Expr) -> int:
    """The sign of a constant, which may be infinite."""
    if number.is_Rational or number in (sp.oo, -sp.oo):
        return int(sp.sign(number))
    if side := evident_sign(number):
        return side
    if factored(number) == 0:
        return 0
    if side := evident_sign(number, bits=PRECISIONS[1]):
        return side
    raise Undecided("two numbers could be neither told apart nor proved equal")


def compare(x: sp.Expr, y: sp.Expr) -> int:
    """The sign of x − y."""
    if x == y:
        return 0
    if is_infinite(x) or is_infinite(y):
        return sign_of(x) if is_infinite(x) else -sign_of(y)
    return sign_of(x - y)


by_size = cmp_to_key(compare)


def is_infinite(number: sp.Expr) -> bool:
    return number is sp.oo or number is sp.S.NegativeInfinity


def in_order(numbers: Any) -> list[sp.Expr]:
    """Sorted, with each value once."""
    ordered = sorted(dict.fromkeys(numbers), key=by_size)
    return ordered[:1] + [y for x, y in pairwise(ordered) if compare(x, y)]


def to_float(number: sp.Expr) -> float:
    if number.is_Number:
        return float(number)
    with ctx.workprec(PRECISIONS[1]):
        return float(ball(number))


def inside(low: sp.Expr, high: sp.Expr) -> sp.Rational:
    """A short decimal near the middle of an open interval, or a stride into one that has no middle."""
    x, y = to_float(low), to_float(high)
    if math.isinf(x) and math.isinf(y):
        x, y = -1.0, 1.0
    x, y = (y - 2 * max(1, abs(y)) if math.isinf(x) else x), (x + 2 * max(1, abs(x)) if math.isinf(y) else y)
    if 0 < y - x < math.inf:
        digits = -math.floor(math.log10(y - x))
        middles = (round(x / 2 + y / 2, places) for places in range(digits - 1, digits + 2))
        point = sp.Rational(str(next((m for m in middles if abs(m - x / 2 - y / 2) <= (y - x) / 4), x)))
        if compare(low, point) < 0 < compare(high, point):
            return point
    raise Undecided("it changes within an interval that floats cannot resolve")
