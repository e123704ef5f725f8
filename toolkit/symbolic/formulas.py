"""The update that the loop calls, as a formula in inner products."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

from toolkit.criteria import Criterion
from toolkit.descent import rules
from toolkit.runtime import as_criterion
from toolkit.symbolic.cases import by_cases, variables_in
from toolkit.symbolic.constants import exact, expressions
from toolkit.symbolic.reader import Reader, lift, trace
from toolkit.symbolic.symbols import NORM2, RATE, SCORE, A, B, Y

COORDINATES = 3
"""A jaxpr has fixed shapes. An update is read on this many coordinates, which must all behave alike."""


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
    ready = as_criterion(criterion)
    lift(ready, SCORE, B, NORM2)  # so that a refusal names what the user wrote, not its derivative
    return partial(rules.update, ready)


def _step(criterion: Criterion, y_stands_for: sp.Expr, *scalars: Any) -> sp.Expr:
    """What one correction adds to the weights, by cases, with something in place of the vector y."""
    code, _ = trace(real_update(criterion), (COORDINATES,), (COORDINATES,), (), (), (), ())
    a, y = coordinates("_a"), coordinates("_y")

    def read(reader: Reader) -> sp.Expr:
        (new,) = reader.run(code, a, y, *map(expressions, scalars))
        if new[0].has(sp.nan, sp.zoo):
            return sp.nan
        return (as_vectors(new, a, y) - A).xreplace({Y: y_stands_for})

    return by_cases(read, variables_in(*scalars))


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
    return A + Y * _step(criterion, sp.S.One, score, b, norm2, rate)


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
    return _step(criterion, exact(norm2), score, b, norm2, rate)
