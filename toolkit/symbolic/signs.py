"""The sign of an expression over all values of its symbols, and where it may change."""

from functools import lru_cache
from typing import Any

import sympy as sp


def _known_sign(expression: sp.Expr) -> int | None:
    if expression.is_zero:
        return 0
    return 1 if expression.is_positive else -1 if expression.is_negative else None


def _relax(expression: sp.Expr) -> sp.Expr:
    """Each exp, tanh and log replaced by a rational function of a new symbol, which covers its range."""
    symbols: dict[Any, sp.Symbol] = {}

    def stand_in(call: Any) -> sp.Expr:
        argument = sp.expand(call.args[0])
        side = sign(argument - 1 if isinstance(call, sp.log) else argument)
        flip = side or (-1 if argument.could_extract_minus_sign() else 1)
        key = argument if isinstance(call, sp.log) else flip * argument
        u = symbols.setdefault((call.func, key), sp.Dummy(positive=True))
        if isinstance(call, sp.log):
            return side * u if side is not None else call
        growth = (1 + u if side else u) ** flip
        return growth if isinstance(call, sp.exp) else (growth - 1) / (growth + 1)

    return expression.replace(lambda part: isinstance(part, sp.exp | sp.tanh | sp.log), stand_in)


def _factor_sign(factor: sp.Expr) -> int | None:
    if (known := _known_sign(factor)) is not None:
        return known
    base, power = factor.as_base_exp()
    if power != 1 and power.is_Integer:
        inner = _factor_sign(base)
        return inner ** abs(int(power)) if inner else None
    if len(factor.free_symbols) == 1:
        (symbol,) = factor.free_symbols
        polynomial = factor.as_poly(symbol)
        rational = polynomial is not None and (polynomial.domain.is_ZZ or polynomial.domain.is_QQ)
        if rational and symbol.is_positive and polynomial.count_roots(0) == 0:  # Sturm's theorem
            return _known_sign(polynomial.eval(1))
    return None


@lru_cache(maxsize=4096)
def sign(expression: sp.Expr) -> int | None:
    """−1, 0 or 1 if the expression is proved to have that sign wherever it is defined, else None."""
    if (known := _known_sign(expression)) is not None:
        return known
    product = 1
    for factor in sp.Mul.make_args(sp.factor(_relax(expression))):
        if (side := _factor_sign(factor)) is None:
            return None
        product *= side
    return product


def positive_root(expression: sp.Expr) -> tuple[sp.Symbol, sp.Expr] | None:
    """A symbol and a positive value of it, at which the expression or an argument inside it is zero."""
    inner = [call.args[0] for call in sp.ordered(expression.atoms(sp.Function))]
    for part in (expression, *inner):
        for factor in sp.Mul.make_args(sp.factor(part)):
            for symbol in sp.ordered(factor.free_symbols):
                polynomial = factor.as_base_exp()[0].as_poly(symbol)
                if polynomial is None or polynomial.degree() > 2:
                    continue
                for root in sp.roots(polynomial):
                    if sign(root) == 1:
                        return symbol, root
    return None
