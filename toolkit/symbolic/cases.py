"""Reading code one case at a time, and writing the cases as one flat formula."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import sympy as sp

from toolkit.symbolic.algebra import Undecided, factored, factors, tidy
from toolkit.symbolic.calculus import solved
from toolkit.symbolic.constants import exact, expressions
from toolkit.symbolic.reader import RELATIONS, Reader, trace
from toolkit.symbolic.signs import sign

MAX_CASES = 200


class Open(Exception):
    """The case does not settle the sign of this."""


class CaseReader(Reader):
    """Settles every comparison. What JAX would make NaN or infinite is NaN, and spreads as it does there."""

    def side(self, expression: sp.Expr) -> int:
        """The expression's sign throughout the case. Raises `Open` if the case is too wide to say."""
        raise NotImplementedError

    def defined(self, name: str, x: Any, y: Any = None) -> bool:
        match name:
            case "div":
                return self.side(y) != 0
            case "log" | "log2" | "rsqrt":
                return self.side(x) > 0
            case "log1p":
                return self.side(1 + x) > 0
            case "sqrt":
                return self.side(x) >= 0
            case "pow" if y.is_Integer:
                return bool(y >= 0) or self.side(x) != 0
            case "pow":
                return self.side(x) > 0 or (self.side(x) == 0 and self.side(y) > 0)
        return True

    def scalar(self, name: str, *operands: Any) -> Any:
        if sp.nan in operands:
            return sp.nan
        infinite = sp.oo in operands or -sp.oo in operands
        if name in RELATIONS and not infinite:
            return RELATIONS[name](self.side(operands[0] - operands[1]), 0)
        if name in ("max", "min"):
            return self.select(self.scalar("lt" if name == "max" else "gt", *operands), *operands)
        if name not in RELATIONS and (infinite or not self.defined(name, *operands)):
            return sp.nan
        if name in ("abs", "sign"):
            return self.side(operands[0]) * (operands[0] if name == "abs" else sp.S.One)
        result = super().scalar(name, *operands)
        if name in ("sqrt", "rsqrt", "pow"):  # sympy writes the root of a square as an absolute value
            return result.replace(sp.Abs, lambda x: self.side(x) * x)
        return result


class _Bound(NamedTuple):
    """quantity − level has this sign."""

    quantity: sp.Expr
    level: sp.Expr
    side: int


def _known_side(bounds: Sequence[_Bound], quantity: sp.Expr, level: sp.Expr) -> int | None:
    for bound in bounds:
        gap = sign(bound.level - level) if bound.quantity == quantity else None
        if gap is not None and gap * bound.side >= 0:
            return gap or bound.side
    return None


class _BoundsReader(CaseReader):
    """Reads the case in which these bounds hold. A new bound is on the first variable that it can be on."""

    def __init__(self, variables: Sequence[sp.Symbol], bounds: Sequence[_Bound]) -> None:
        self.variables, self.bounds = variables, bounds

    def defined(self, name: str, x: Any, y: Any = None) -> bool:
        return True  # a formula such as 1/b shows by itself where it has no value

    def side(self, expression: sp.Expr) -> int:
        if (known := sign(expression)) is not None:
            return known
        product, found = factors(expression)
        for factor in found:
            parts = None if factor.base.is_polynomial() else solved(factor)
            sides = [self._bounded(factor.base)] if parts is None else map(self.side, parts)
            product *= sp.prod(sides) ** abs(factor.power)
        return int(sp.sign(product))

    def _bounded(self, expression: sp.Expr) -> int:
        if (known := sign(expression)) is not None:
            return known
        constant, quantity = expression.as_coeff_Add()
        level, direction = -constant, 1
        for variable in self.variables:
            slope = expression.diff(variable)
            if not slope.has(variable) and (rising := sign(slope)):
                quantity, level, direction = variable, sp.expand(variable - expression / slope), rising
                break
        if (known := _known_side(self.bounds, quantity, level)) is None:
            raise Open(quantity, level)
        return direction * known


class _Case(NamedTuple):
    bounds: tuple[_Bound, ...]
    formula: sp.Expr

    def on_ties(self, formula: sp.Expr) -> sp.Expr:
        ties = [sp.Tuple(quantity, level) for quantity, level, side in self.bounds if side == 0]
        while ties:
            old, new = ties[0][::-1] if ties[0][0].is_number else ties[0]
            known = {} if old.is_number else {old: new}
            formula, *ties = (part.xreplace(known) for part in (formula, *ties[1:]))
        return formula

    def agrees(self, formula: sp.Expr, *, everywhere: bool = False) -> bool:
        """Whether another formula gives this case's values."""
        both = [self.formula, formula] if everywhere else [self.on_ties(self.formula), self.on_ties(formula)]
        try:
            return both[0] == both[1] or factored(both[0] - both[1]) == 0
        except Undecided:
            return False

    def meets(self, tests: Sequence[Any]) -> bool | None:
        """Whether the tests all hold throughout the case, or one fails throughout it, or None."""
        sides = [_known_side(self.bounds, *test.args) for test in tests]
        truths = {None if side is None else bool(test.func(side, 0)) for test, side in zip(tests, sides)}
        return False if False in truths else None if None in truths else True

    def tests(self, tie: Any) -> list[Any]:
        """Its tightest upper bounds. Earlier cases have taken what is below its lower ones."""
        return [
            (sp.Lt if side else tie)(quantity, level, evaluate=False)
            for i, (quantity, level, side) in enumerate(self.bounds)
            if side <= 0 and _known_side(self.bounds[i + 1 :], quantity, level) != -1
        ]


def _cases(read: Callable[[Reader], sp.Expr], variables: Sequence[sp.Symbol]) -> Iterator[_Case]:
    """Cases that cover everything, from low to high."""
    waiting: list[tuple[_Bound, ...]] = [()]
    for _ in range(MAX_CASES):
        bounds = waiting.pop()
        try:
            yield _Case(bounds, read(_BoundsReader(variables, bounds)))
        except Open as question:
            quantity, level = question.args
            gap = quantity - level
            possible = {1: gap.is_positive, 0: gap.is_zero, -1: gap.is_negative}  # by the symbols' own signs
            waiting += [
                (*bounds, _Bound(quantity, level, side)) for side in possible if possible[side] is not False
            ]
        if not waiting:
            return
    raise Undecided("it has too many cases")


def _is_covered(case: _Case, later: list[tuple[sp.Expr, list[Any]]], everywhere: bool) -> bool:
    """Whether the later branches would give the case its own values anyway."""
    for formula, tests in later:
        if (meets := case.meets(tests)) is not False and not case.agrees(formula, everywhere=everywhere):
            return False
        if meets:
            return True
    return False


def piecewise(branches: Sequence[tuple[sp.Expr, Any]]) -> sp.Expr:
    """The last branch takes the rest. Left to evaluate, sympy would turn `score <= b` round."""
    *first, (last, _) = branches
    return sp.Piecewise(*first, (last, True), evaluate=False) if first else last


def by_cases(read: Callable[[Reader], sp.Expr], variables: Sequence[sp.Symbol]) -> sp.Expr:
    """What `read` gives, as one list of branches in rising order. With too many, it is left nested."""
    try:
        cases = list(_cases(read, variables))
    except Undecided:
        return read(Reader())
    branches: list[tuple[sp.Expr, list[Any]]] = []
    for i, case in reversed(list(enumerate(cases))):
        is_tie = any(bound.side == 0 for bound in case.bounds)
        if is_tie and case.bounds[-1].side == 0 and case.agrees(below := cases[i - 1].formula):
            if not _is_covered(case._replace(formula=below), branches, everywhere=True):
                branches.insert(0, (below, case.tests(sp.Le)))
        elif not _is_covered(case, branches, everywhere=False):
            branches.insert(0, (case.on_ties(case.formula), case.tests(sp.Eq)))
    return piecewise([(tidy(formula), sp.And(*tests)) for formula, tests in branches])


def variables_in(*scalars: Any) -> list[sp.Symbol]:
    return [symbol for scalar in scalars for symbol in sp.ordered(exact(scalar).free_symbols)]


def lift_by_cases(function: Callable[..., Any], *scalars: Any) -> sp.Expr:
    """`lift` for a function of scalars, with its branches as `by_cases` gives them."""
    code, _ = trace(function, *[()] * len(scalars))
    return by_cases(
        lambda reader: reader.run(code, *map(expressions, scalars))[0][()], variables_in(*scalars)
    )
