"""Floats, read as the exact numbers that they were meant to be."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

DIGITS = 10
LARGEST_TERM = 1000
"""The limits of a short decimal and of a simple fraction. Few floats round one by chance."""
ULPS = 2
"""How far a float may be from what it stands for: the rounding of a short calculation, such as 0.1**2 / 2."""


def _meant(value: float) -> sp.Expr | None:
    """The short decimal, simple fraction or such a multiple of log 2 or 1 / log 2 that a float rounds."""

    def rounds(number: float) -> bool:
        return abs(number - value) <= ULPS * math.ulp(value)

    if rounds(float(decimal := f"{value:.{DIGITS}g}")):
        return sp.Rational(decimal)
    for power in (0, 1, -1):
        unit = math.log(2) ** power
        multiple = (Fraction(value) / Fraction(unit)).limit_denominator(LARGEST_TERM)
        if abs(multiple.numerator) <= LARGEST_TERM and rounds(multiple * unit):
            return sp.Rational(multiple) * sp.log(2) ** power
    return None


def exact(value: Any) -> Any:
    """A float as the simple number that it rounds, or else the decimal that it prints as."""
    if isinstance(value, float | np.floating) and np.isfinite(value):
        return _meant(float(str(value))) or sp.Rational(str(value))
    return sp.sympify(value.item() if isinstance(value, np.generic) else value, strict=True)


def expressions(values: Any) -> np.ndarray:
    array = np.asarray(values, None if hasattr(values, "dtype") else object)
    return np.array([exact(value) for value in array.flat], object).reshape(array.shape)
