"""The update that the loop calls, as a formula in inner products."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from toolkit.criteria import Criterion
from toolkit.descent import rules
from toolkit.runtime import as_argument
from toolkit.symbolic.reader import exact, lift


class _Symbol(sp.Symbol):
    """Prints as the criterion's argument in text, and as the textbook has it in LaTeX."""

    def _latex(self, printer: Any) -> str:
        return {"score": r"(a \cdot y)", "norm2": r"\|y\|^2", "rate": r"\eta"}.get(self.name, str(self.name))


A, Y, SCORE, B = (_Symbol(name, real=True) for name in ("a", "y", "score", "b"))
NORM2, RATE = (_Symbol(name, positive=True) for name in ("norm2", "rate"))

COORDINATES = 3
"""A jaxpr has fixed shapes. An update is read on this many coordinates, which must all behave alike."""

MAX_TESTS = 4
"""A formula with more comparisons is left nested, which is then shorter than a list of cases."""


def coordinates(name: str, size: int = COORDINATES) -> np.ndarray:
    return np.array(sp.symbols(f"{name}:{size}", real=True), object)


def as_vectors(new: np.ndarray, a: np.ndarray, y: np.ndarray) -> sp.Expr:
    """New weights as one formula in the vectors A and Y, if every coordinate has the same linear one."""
    formulas = {entry.xreplace({a_i: A, y_i: Y}) for entry, a_i, y_i in zip(new, a, y)}
    formula = formulas.pop()
    keep, pull = formula.diff(A), formula.diff(Y)
    if formulas or sp.Tuple(keep, pull).has(A, Y, *a, *y) or formula.xreplace({A: 0, Y: 0}) != 0:
        raise ValueError(f"The update is not a multiple of a plus a multiple of y: it gives {new}.")
    return keep * A + pull * Y


def lift_update(update: Callable[..., Any], *scalars: Any) -> sp.Expr:
    """`update(a, y, *scalars)` as a formula in the vectors A and Y."""
    a, y = coordinates("_a"), coordinates("_y")
    return as_vectors(lift(update, a, y, *scalars), a, y)


def real_update(criterion: Criterion) -> Callable[..., Any]:
    """The loop's update for a criterion, once that is known to be traceable and readable."""
    ready = as_argument(criterion, "criterion", (), (), ())
    lift(ready, SCORE, B, NORM2)  # so that a refusal names what the user wrote, not its derivative
    return partial(rules.update, ready)


def _comparisons(*formulas: sp.Expr) -> set[Any]:
    return sp.Tuple(*formulas).atoms(Relational)


def _tidy(formula: sp.Expr) -> sp.Expr:
    """The formula by cases, each with its common factors taken out. sympy's own folding can take minutes."""
    tests = _comparisons(formula)
    if not tests:
        return sp.signsimp(sp.factor_terms(formula))
    if len(tests) > MAX_TESTS:
        return formula
    outcomes = {
        test: [formula.xreplace({test: truth}) for truth in (sp.true, sp.false)] for test in sp.ordered(tests)
    }
    test = min(outcomes, key=lambda test: sum(len(_comparisons(case)) for case in outcomes[test]))
    yes, no = map(_tidy, outcomes[test])
    return sp.Piecewise((yes, test), *(no.args if isinstance(no, sp.Piecewise) else [(no, True)]))


def update_rule(
    criterion: Criterion, *, score: Any = SCORE, b: Any = B, norm2: Any = NORM2, rate: Any = RATE
) -> sp.Expr:
    """The weights after one correction, as a formula in the weights `a` and the pattern `y`.

    Args:
        criterion: One pattern's loss, as a JAX function of its score, b and ‖y‖².
        score, b, norm2, rate: A number or an expression to put in place of that symbol.

    >>> tk.symbolic.update_rule(tk.criteria.perceptron, score=-1, b=0)
    a + rate*y
    """
    new = lift_update(real_update(criterion), score, b, norm2, rate)
    return new.coeff(A) * A + Y * _tidy(new.diff(Y))


def gain(
    criterion: Criterion, *, score: Any = SCORE, b: Any = B, norm2: Any = NORM2, rate: Any = RATE
) -> sp.Expr:
    """How much one correction raises its own pattern's score.

    Args:
        criterion: One pattern's loss, as a JAX function of its score, b and ‖y‖².
        score, b, norm2, rate: A number or an expression to put in place of that symbol.

    >>> tk.symbolic.gain(tk.criteria.perceptron, score=-1, b=0)
    norm2*rate
    """
    new = lift_update(real_update(criterion), score, b, norm2, rate)
    return _tidy(new.xreplace({A: exact(score), Y: exact(norm2)}) - exact(score))
