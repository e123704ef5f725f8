"""Small problems for hand work, drawn from a seed.

A seed must give the same problem in every release. So the draws come from SHA-256, every test is exact, and
no number or order in this file may change.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, partial
from hashlib import sha256
from itertools import combinations, count, product
from typing import Any

import numpy as np

from toolkit import criteria
from toolkit.descent.rules import Rule
from toolkit.exact import is_singular, shortest_solution
from toolkit.explanations.replay import ExactRule, Rates, Replay

FAMILIES = 64
"""Each problem belongs to one family, and the seed picks the family. So any 64 seeds in a row differ."""

Row = tuple[int, int, int]
"""x1, x2 and the label."""


def _hash(text: str) -> int:
    return int.from_bytes(sha256(text.encode()).digest())


class Draws:
    """Choices, as the digits of one hash."""

    def __init__(self, text: str) -> None:
        self.state = _hash(text)

    def below(self, limit: int) -> int:
        self.state, digit = divmod(self.state, limit)
        return digit

    def sample(self, items: Sequence[Any], size: int) -> list[Any]:
        left = list(items)
        return [left.pop(self.below(len(left))) for _ in range(min(size, len(left)))]


@cache
def _grid(reach: int, p: int, q: int, c: int) -> list[tuple[int, Row]]:
    """The points that are off the line p x1 + q x2 + c = 0, each with its score and labelled by its side."""
    points = ((p * x1 + q * x2 + c, x1, x2) for x1, x2 in product(range(-reach, reach + 1), repeat=2))
    return [(abs(score), (x1, x2, 1 if score > 0 else -1)) for score, x1, x2 in points if score]


def _sides(draws: Draws, reach: int) -> list[tuple[int, Row]]:
    return _grid(reach, *(draws.below(7) - 3 for _ in range(3)))


def _separable(size: int, reach: int, draws: Draws) -> list[Row]:
    return [row for _, row in draws.sample(_sides(draws, reach), size)]


def _with_margin(draws: Draws) -> list[Row]:
    """Three points at one distance from a line, and three further off."""
    sides, gap = _sides(draws, 4), 1 + draws.below(5)
    rows = draws.sample([row for score, row in sides if score == gap], 3)
    rows += draws.sample([row for score, row in sides if score > gap], 3)
    return draws.sample(rows, 6) if len(rows) == 6 else []


def _is_simple(values: np.ndarray, denominator: int) -> bool:
    return all(value.denominator <= denominator for value in values)


@cache
def _rule(criterion: criteria.Criterion) -> ExactRule:
    return ExactRule(Rule(criterion=criterion))


def _is_short(
    criterion: criteria.Criterion, b: int, rate: Fraction, corrections: range, Y: np.ndarray
) -> bool:
    """Whether the procedure ends within four passes, in simple numbers, with a slanted line."""
    ones = np.ones(len(Y), object)
    replay = Replay(_rule(criterion), Y, Y[:, 0], b * ones, Rates(rate), 0 * Y[0], range(len(Y)))
    for step in replay.visits():
        if step.corrections >= corrections.stop or step.epoch > 4 or not _is_simple(step.a, 40):
            return False
    return step.corrections in corrections and all(Y @ step.a > b) and all(step.a[1:])


def _has_simple_fit(Y: np.ndarray) -> bool:
    a = shortest_solution(Y, abs(Y[:, 0]))
    return _is_simple(a, 12) and all(a) and all(Y @ a > 0) and not is_singular(Y.T @ Y)


def _has_simple_optimum(Y: np.ndarray) -> bool:
    """Whether three rows alone lie on the widest margin, with simple multipliers above 0."""
    for support in map(list, combinations(range(len(Y)), 3)):
        a = shortest_solution(Y[support], abs(Y[support, 0]))
        if list(np.flatnonzero(Y @ a <= 1)) == support and (Y[support] @ a == 1).all() and a[1:].all():
            alpha = shortest_solution(Y[support].T, np.r_[0 * a[:1], a[1:]])
            if (alpha > 0).all() and (alpha @ Y[support] == np.r_[0, a[1:]]).all():
                return _is_simple(np.r_[a, alpha], 20)
    return False


KINDS: dict[str, tuple[Callable[[Draws], list[Row]], Callable[[np.ndarray], bool]]] = {
    "perceptron": (
        partial(_separable, 4, 3),
        partial(_is_short, criteria.perceptron, 0, Fraction(1), range(3, 7)),
    ),
    "relaxation": (
        partial(_separable, 4, 3),
        partial(_is_short, criteria.relaxation, 1, Fraction(3, 2), range(2, 5)),
    ),
    "least_squares": (partial(_separable, 4, 3), _has_simple_fit),
    "svm": (_with_margin, _has_simple_optimum),
}
"""How to draw rows, and whether their patterns make a good problem."""


def problem(kind: str, seed: int) -> list[Row]:
    draw, is_good = KINDS[kind]
    for attempt in count():
        rows = draw(Draws(f"{kind} {seed} {attempt}"))
        balanced = rows and sum(label for *_, label in rows) == 0
        if balanced and (_hash(str(sorted(rows))) - seed) % FAMILIES == 0:
            Y = np.array([[Fraction(z * entry) for entry in (1, x1, x2)] for x1, x2, z in rows])
            if is_good(Y):
                return rows
    raise AssertionError
