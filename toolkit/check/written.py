"""A student's numbers, each with the room that its last digit leaves, and the verdict on them."""

import numbers
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from toolkit.exact import fraction
from toolkit.symbolic import claims

HAND_DIGITS = 6
"""A decimal with more digits came from a computer, whose last digits are not to be trusted."""
OWN_SHARE, LARGEST_SHARE = Fraction(1, 10**6), Fraction(1, 10**7)
"""How far such an answer may be out, as shares of each number and of the largest beside it."""
LARGEST_WHOLE = 2**53
"""Past this, floats round whole numbers too."""
LARGEST_POWER = 400
"""No float has a larger power of ten."""


@dataclass(frozen=True, repr=False)
class Verdict(claims.Verdict):
    counterexample: Any = None
    step: int | None = None
    """For `steps`, the first wrong row of the path. Row 0 is the start."""

    def __repr__(self) -> str:
        return f"{ {True: 'Right', False: 'Not right', None: 'Undecided'}[self.holds] }: {self.reason}"


class Written(NamedTuple):
    values: Any
    room: Any
    """How far each may be from the number that it stands for."""

    def matches(self, exact: Any) -> bool:
        return bool(np.all(abs(self.values - exact) <= self.room))

    def part(self, which: Any) -> "Written":
        return Written(self.values[which], self.room[which])


def _number(value: Any, name: str) -> Fraction | Decimal:
    """A fraction if it was given as one, and otherwise a decimal that keeps its written digits."""
    if isinstance(value, numbers.Rational):
        return fraction(value)
    try:
        if isinstance(value, str):
            text = value.replace("−", "-").rstrip("…. ")
            parts = list(map(Decimal, text.split("/", 1)))
        else:
            parts = [value if isinstance(value, Decimal) else Decimal(repr(float(value))).normalize()]
        if all(part.is_finite() and abs(part.adjusted()) <= LARGEST_POWER for part in parts):
            return parts[0] if len(parts) == 1 else Fraction(parts[0]) / Fraction(parts[1])
    except (ArithmeticError, TypeError, ValueError):
        pass
    raise ValueError(
        f'{name} has {value!r}, which is not a finite number, a decimal or a fraction such as "1/3".'
    )


def _places(number: Fraction | Decimal) -> int:
    return max(-int(number.as_tuple().exponent), 0) if isinstance(number, Decimal) else 0


def _is_computed(number: Fraction | Decimal) -> bool:
    if not isinstance(number, Decimal):
        return False
    return abs(number) > LARGEST_WHOLE or (
        _places(number) > 0 and len(number.as_tuple().digits) > HAND_DIGITS
    )


def read(**given: Any) -> list[Written]:
    """The parts of one answer. A decimal may be out by half of its last place, and a fraction not at all.

    A whole number is taken to have as many places as any other number has, since 1.00 is typed as 1.
    """
    parts = []
    for name, values in given.items():
        array = np.asarray(values, object)
        if any(np.ndim(value) for value in array.flat):
            raise ValueError(f"{name} is ragged. Its rows must all have the same length.")
        parts.append((array.shape, [_number(value, name) for value in array.flat]))
    every = [number for _, part in parts for number in part]
    finest, computed = max(map(_places, every), default=0), any(map(_is_computed, every))

    def room(number: Fraction | Decimal, largest: Fraction) -> Fraction:
        value = Fraction(number)
        places = _places(number) or finest * (value.denominator == 1)
        digit = Fraction(1, 2 * 10**places) if places else Fraction(0)
        return digit + computed * (OWN_SHARE * abs(value) + LARGEST_SHARE * largest)

    written = []
    for shape, part in parts:
        values = np.array([Fraction(number) for number in part], object)
        largest = abs(values).max(initial=0)
        rooms = np.array([room(number, largest) for number in part], object)
        written.append(Written(values.reshape(shape), rooms.reshape(shape)))
    return written
