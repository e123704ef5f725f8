"""Floats read as the fractions that were meant, and fractions written as a person would."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from sympy import factorint

from toolkit.exact import fraction
from toolkit.tables import superscript

LARGEST_DENOMINATOR, FRACTION_ROUNDINGS = 10**5, 4
"""A float within so many roundings of so simple a fraction stands for it. Chance does that once in 10⁵."""
FRACTION_DIGITS = 9
"""A fraction or an exact decimal with more digits is harder to read than a rounded one."""
ROUNDED_DIGITS = 6
LARGEST_RADICAND = 10**11
"""Past this a surd is too long to read."""
POSITIONAL = range(-6, 12)
"""The powers of ten that are written out."""


def rational(value: float) -> Fraction:
    """The fraction that a float stands for, so 1 / 3 is 1/3 and 2.9 * 2.9 is 841/100."""
    printed = Fraction(str(value))
    if len(Decimal(str(value)).normalize().as_tuple().digits) <= FRACTION_DIGITS:
        return printed
    simple = printed.limit_denominator(LARGEST_DENOMINATOR)
    return simple if abs(simple - printed) <= FRACTION_ROUNDINGS * math.ulp(value) else printed


def rationals(values: Any) -> np.ndarray:
    return np.vectorize(rational, otypes=[object])(np.asarray(values, float))


def rounded(value: Fraction, digits: int = ROUNDED_DIGITS) -> str:
    """A decimal, which ends in … unless it is exact."""
    short = Context(digits).divide(value.numerator, value.denominator)
    dots, power = "…" * (Fraction(short) != value), short.adjusted()
    if power in POSITIONAL and (power < digits or not dots):
        return f"{short:f}{dots}".replace("-", "−")
    return f"{short.scaleb(-power):f}{dots}×10{superscript(power)}".replace("-", "−")


@dataclass(frozen=True)
class Numerals:
    """Writes numbers, vectors and sums as text."""

    decimal: bool = False
    """Whether 2.9 is preferred to 29/10."""

    @staticmethod
    def suiting(data: np.ndarray) -> "Numerals":
        return Numerals(any(value.denominator % 5 == 0 for value in data.flat))

    def __call__(self, value: Any) -> str:
        value = fraction(value)
        top, bottom = abs(value.numerator), value.denominator
        decimal = rounded(value, FRACTION_DIGITS)
        simple = max(top, bottom) < 10**FRACTION_DIGITS and len(f"{top}{bottom}") <= FRACTION_DIGITS
        if "…" not in decimal and (self.decimal or not simple):
            return decimal
        return str(value).replace("-", "−") if simple else rounded(value)

    def vector(self, values: Any) -> str:
        texts = list(map(self, values))
        if any("…" in text for text in texts):
            texts = [rounded(fraction(value)) for value in values]
        return texts[0] if len(texts) == 1 else f"({', '.join(texts)})"

    def factor(self, values: Any) -> str:
        """A number or a vector, ready to be multiplied."""
        text = self.vector(np.atleast_1d(values))
        return text if text[0] == "(" or text.replace(".", "").isdigit() else f"({text})"

    def sum(self, terms: Iterable[tuple[Any, str]], times: str = "") -> str:
        """Such as "1 − (1/2)x₁ + x₂", from coefficients and what they multiply. Zeros are left out."""
        text = ""
        for coefficient, name in terms:
            if coefficient == 0:
                continue
            size = self(abs(coefficient))
            if name:
                size = "" if size == "1" else f"({size})" if "/" in size or "×" in size else size
            text += f" {'−' if coefficient < 0 else '+'} {size}{times * bool(size)}{name}"
        return (text[3:] if text[:2] == " +" else text.replace(" − ", "−", 1)) or "0"

    def root(self, square: Any) -> str:
        """A square root as a surd and then a decimal, such as "√2/2 ≈ 0.707107"."""
        square = fraction(square)
        top, bottom = square.numerator, square.denominator
        if math.isqrt(top * bottom) ** 2 == top * bottom:
            return self(Fraction(math.isqrt(top * bottom), bottom))
        near = rounded(Fraction(Context().divide(top, bottom).sqrt()))
        if top * bottom >= LARGEST_RADICAND:
            return near
        outside = math.prod(int(prime) ** int(power // 2) for prime, power in factorint(top * bottom).items())
        times, over = Fraction(outside, bottom).as_integer_ratio()
        surd = f"{times if times > 1 else ''}√{top * bottom // outside**2}{f'/{over}' * (over > 1)}"
        return f"{surd} ≈ {near.replace('…', '')}"
