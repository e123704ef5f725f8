"""A normal form for formulas: a ratio of factored polynomials in their symbols, exps, logs and roots.

FLINT does the arithmetic, within limits on size. sympy's own `factor` and `simplify` can take minutes.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import sympy as sp
from flint import fmpq, fmpq_mpoly_ctx

MAX_DEGREE = 64
MAX_TERMS = 400
"""Past these sizes, a polynomial's roots take more than a moment to find."""


class Undecided(Exception):
    """Neither a proof nor a refutation was found. The message says what stood in the way."""


class Factor(NamedTuple):
    """A power of an irreducible polynomial in the generators."""

    generators: tuple[sp.Expr, ...]
    terms: tuple[tuple[tuple[int, ...], sp.Rational], ...]
    power: int

    @property
    def base(self) -> sp.Expr:
        return sp.Add(*(sp.Mul(c, *map(pow, self.generators, powers)) for powers, c in self.terms))

    @property
    def used(self) -> list[sp.Expr]:
        return [g for i, g in enumerate(self.generators) if any(powers[i] for powers, _ in self.terms)]

    def coefficients(self, generator: sp.Expr) -> dict[int, sp.Expr]:
        """What multiplies each power of one generator."""
        i, groups = self.generators.index(generator), defaultdict(list)
        for powers, c in self.terms:
            groups[powers[i]].append(((*powers[:i], 0, *powers[i + 1 :]), c))
        return {power: self._replace(terms=tuple(terms)).base for power, terms in groups.items()}


def _standard(part: sp.Expr) -> sp.Expr:
    """One spelling for each function, so that equal formulas tend to have equal generators."""
    if isinstance(part, sp.tanh | sp.sinh | sp.cosh):
        return part.rewrite(sp.exp)
    if part.is_Pow and not part.exp.is_Rational:
        return sp.exp(part.exp * sp.log(part.base))
    if isinstance(part, sp.log):
        return sp.expand_log(sp.log(factored(part.args[0])))
    return part


def _atoms(expression: sp.Expr) -> Iterator[sp.Expr]:
    if expression.is_Add or expression.is_Mul or expression.is_Pow:
        for argument in expression.args:
            yield from _atoms(argument)
    is_whole_power = expression.is_Pow and expression.exp.is_Integer
    if not (expression.is_Add or expression.is_Mul or expression.is_Rational or is_whole_power):
        yield expression


def _primitive(expression: sp.Expr) -> tuple[sp.Expr, sp.Rational]:
    """The expression without its rational factor, and that factor."""
    multiple, rest = expression.as_content_primitive()
    return (-rest, -multiple) if rest.could_extract_minus_sign() else (rest, multiple)


def _monomials(expression: sp.Expr) -> dict[sp.Expr, list[tuple[sp.Expr, int]]]:
    """Each atom as whole powers of generators: beside exp(x/2), exp(x) is its square."""
    parts = {atom: [(atom, sp.S.One, sp.S.One)] for atom in _atoms(expression)}
    exponents = {atom: sp.expand(atom.as_base_exp()[1]) for atom in parts if atom.as_base_exp()[0] is sp.E}
    proportional = len({_primitive(exponent)[0] for exponent in exponents.values()}) == 1
    for atom in parts:
        if atom in exponents:
            terms = [exponents[atom]] if proportional else sp.Add.make_args(exponents[atom])
            parts[atom] = [(sp.E, *_primitive(term)) for term in terms]
        elif atom.is_Pow:
            parts[atom] = [(atom.base, sp.S.One, atom.exp % 1)]
    multiples = defaultdict(list)
    for base, exponent, multiple in (part for group in parts.values() for part in group):
        multiples[base, exponent].append(abs(multiple))

    def in_generator(base: sp.Expr, exponent: sp.Expr, multiple: sp.Rational) -> tuple[sp.Expr, int]:
        unit = reduce(sp.Rational.gcd, multiples[base, exponent])
        if max(multiples[base, exponent]) > MAX_DEGREE * unit:
            unit = abs(multiple)
        return base ** (unit * exponent), int(multiple / unit)

    return {atom: [in_generator(*part) for part in group] for atom, group in parts.items()}


def _reduced(top: Any, bottom: Any) -> tuple[Any, Any]:
    if bottom == 0:
        raise Undecided("a formula divides by zero")
    if max(len(top), len(bottom)) > MAX_TERMS or max(*top.degrees(), *bottom.degrees()) > MAX_DEGREE:
        raise Undecided("its formulas grow too large")
    common = top.gcd(bottom)
    return top / common, bottom / common


def _plus(x: Any, y: Any) -> tuple[Any, Any]:
    common = x[1].gcd(y[1])
    return _reduced(x[0] * (y[1] / common) + y[0] * (x[1] / common), x[1] * (y[1] / common))


def _times(x: Any, y: Any) -> tuple[Any, Any]:
    return _reduced(x[0] * y[0], x[1] * y[1])


@lru_cache(maxsize=4096)
def factors(expression: sp.Expr) -> tuple[sp.Rational, tuple[Factor, ...]]:
    """A rational number, and the factors that it multiplies. The denominator's have negative powers."""
    expression = sp.bottom_up(expression, _standard)
    if expression.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
        raise Undecided("a formula is not finite")
    if expression.is_Rational:
        return expression, ()
    monomials = _monomials(expression)
    generators = tuple(sp.ordered({g for monomial in monomials.values() for g, _ in monomial}))
    ring = fmpq_mpoly_ctx.get(("x", len(generators)))
    one, variables = ring.constant(1), dict(zip(generators, ring.gens()))

    def raised(x: Any, power: int) -> tuple[Any, Any]:
        if abs(power) > MAX_DEGREE:
            raise Undecided("its formulas grow too large")
        return reduce(_times, [x if power > 0 else x[::-1]] * abs(power), (one, one))

    def ratio(part: sp.Expr) -> tuple[Any, Any]:
        if part.is_Rational:
            return one * fmpq(part.p, part.q), one
        if part.is_Add or part.is_Mul:
            return reduce(_plus if part.is_Add else _times, map(ratio, part.args))
        whole = raised(ratio(part.base), int(part.exp // 1)) if part.is_Pow else (one, one)
        return reduce(_times, (raised((variables[g], one), n) for g, n in monomials.get(part, ())), whole)

    number, found = sp.S.One, []
    for polynomial, side in zip(ratio(expression), (1, -1)):
        content, irreducibles = polynomial.factor()
        number *= sp.Rational(str(content)) ** side
        for base, power in irreducibles:
            terms = tuple((tuple(map(int, powers)), sp.Rational(str(c))) for powers, c in base.terms())
            found.append(Factor(generators, terms, side * int(power)))
    return number, tuple(found)


@lru_cache(maxsize=4096)
def factored(expression: sp.Expr) -> sp.Expr:
    """The normal form. If it is 0 the expression is, though a zero can also go unrecognised."""
    number, found = factors(expression)
    return sp.Mul(number, *(factor.base**factor.power for factor in found))


def tidy(formula: sp.Expr) -> sp.Expr:
    """The shorter of a formula and its normal form, with common factors taken out."""
    try:
        forms = [formula, sp.powsimp(factored(formula), combine="exp")]
    except Undecided:
        forms = [formula]
    return min((sp.signsimp(sp.factor_terms(form)) for form in forms), key=sp.count_ops)
