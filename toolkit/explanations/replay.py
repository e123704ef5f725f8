"""A run, made again in fractions by reading its own rule through `tk.symbolic`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from itertools import count
from typing import Any, NamedTuple

import jax
import numpy as np
import sympy as sp

from toolkit.algorithms.kernel_perceptron import OnCoefficients
from toolkit.algorithms.perceptrons import Pocket
from toolkit.descent.losses import slope
from toolkit.descent.rules import Rule, Visit
from toolkit.exact import fraction
from toolkit.explanations.numerals import rational
from toolkit.patterns import Patterns
from toolkit.symbolic.reader import Reader, expressions, trace

MOST_BITS = 1024
"""A fraction that outgrows this is rounded to half as many bits, or the steps would get ever slower."""


class Inputs(NamedTuple):
    """What a step sees: the weights, and one row or every row."""

    a: np.ndarray
    y: np.ndarray
    score: np.ndarray
    b: np.ndarray
    norm2: np.ndarray
    rate: Fraction
    z: np.ndarray
    """The signs, as a column."""
    k: int


class Step(NamedTuple):
    """A visit and the state after it. Visit 0 is the start."""

    k: int
    a: np.ndarray
    memory: Any
    corrections: int = 0
    corrects: bool = False
    epoch: int = 0
    rows: Sequence[int] = ()
    scores: Any = ()
    pulls: Any = ()
    """The multiple of each row's pattern that was added, over the rate."""
    rate: Any = None


Mutation = Callable[[Inputs], Inputs]


def _bounded(value: Any) -> Any:
    if not value.is_number:  # a truth value
        return bool(value)
    if not value.is_finite:
        raise ValueError("The update is not finite on these data, so it has no exact value.")
    if not value.is_Rational or value.q.bit_length() > MOST_BITS:
        value = sp.Rational(value.evalf(sp.core.evalf.prec_to_dps(MOST_BITS // 2)))
    return fraction(value)


def exactly(function: Callable[..., Any]) -> Callable[..., Any]:
    """A JAX function as a function of fractions. It is traced once for each set of shapes."""
    traced = cache(partial(trace, function))

    def on_fractions(*arguments: Any) -> Any:
        arrays = list(map(expressions, arguments))
        code, shapes = traced(*(array.shape for array in arrays))
        results = [np.frompyfunc(_bounded, 1, 1)(result) for result in Reader().run(code, *arrays)]
        return jax.tree.unflatten(jax.tree.structure(shapes), results)

    return on_fractions


def unsigned(Y: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """The rows (1, x) of signed patterns."""
    return Y * signs[:, None]


def _counting(rows: Any) -> Patterns:
    """For the parts of a rule that read only the number of the patterns."""
    return Patterns(None, None, None, rows)


class ExactRule:
    """A rule's own functions, on fractions."""

    def __init__(self, rule: Rule) -> None:
        self.rule, self.penalty = rule, rational(float(rule.penalty or 0))
        # The pocket only watches the steps, and counts errors with a rounding that fractions do not have.
        self.kind = Rule if isinstance(rule, Pocket) else type(rule)
        self.begin = exactly(lambda a: 0 * a if self.kind is Rule else rule.begin(_counting(0), a))
        self.answer = exactly(partial(self.kind.answer, rule))
        self.corrects = exactly(lambda score, b, norm2: rule.corrects(Visit(0, score, b, norm2, 1, 0, 0)))
        self._steps = cache(lambda row: exactly(partial(self._step, row)))

    def pull(self, score: Any, b: Any, norm2: Any, rows: Any) -> Any:
        """In JAX: the multiple of a pattern that a step adds at a rate of 1."""
        return -self.rule.rate_factor(_counting(rows)) * slope(self.rule.criterion, score, b, norm2)

    def _step(self, row: int, rows: Any, penalty: Any, a: Any, memory: Any, k: Any, *seen: Any) -> Any:
        y, score, b, norm2, rate = seen
        rule = replace(self.rule, penalty=penalty) if self.penalty else self.rule
        patterns, visit = Patterns(y, b, norm2, rows), Visit(y, score, b, norm2, rate, row, k)
        stepped = self.kind.step(rule, patterns, a, memory, visit)
        return *stepped, self.pull(score, b, norm2, rows)

    def step(
        self, inputs: Inputs, memory: Any, row: int
    ) -> tuple[np.ndarray, Any, Fraction, np.ndarray] | None:
        """The new weights and memory, the rate and the pulls, or None where the rule makes no correction."""
        seen = [inputs.y, inputs.score, inputs.b, inputs.norm2]
        if not self.rule.batch:
            seen = [part[0] for part in seen]
            if not (inputs.rate and self.corrects(*seen[1:])):
                return None
        step = self._steps(row if isinstance(self.rule, OnCoefficients) else -1)
        a, memory, rate, pulls = step(
            len(inputs.y), self.penalty, inputs.a, memory, inputs.k, *seen, inputs.rate
        )
        return None if self.rule.batch and (a == inputs.a).all() else (a, memory, rate, np.atleast_1d(pulls))


class Rates(NamedTuple):
    """η(k) = first / k^power or, with no power, whatever a run recorded at or before k."""

    first: Fraction
    power: float | None = 0
    recorded: Any = None

    @staticmethod
    def through(ks: np.ndarray, rates: np.ndarray) -> "Rates":
        for power in (0, 1, 0.5):
            firsts = rates * ks**power
            if np.allclose(firsts, firsts[:1], rtol=1e-14, atol=0):
                return Rates(rational(firsts[0]) if len(ks) else Fraction(1), power)
        return Rates(rational(rates[0]), None, (ks, rates))

    def __call__(self, k: int) -> Fraction:
        if self.power is not None:
            return self.first / rational(float(k) ** self.power)
        ks, rates = self.recorded
        return rational(rates[np.where(ks <= k, ks, 0).argmax()])


class Replay:
    """A procedure on exact patterns."""

    def __init__(
        self,
        rule: ExactRule,
        Y: np.ndarray,
        signs: np.ndarray,
        b: np.ndarray,
        schedule: Rates,
        start: np.ndarray,
        order: Sequence[int],
    ) -> None:
        self.rule, self.Y, self.signs, self.b, self.schedule = rule, Y, signs, b, schedule
        self.norm2, self.batch = (Y * Y).sum(1), rule.rule.batch
        self.groups = [list(range(len(Y)))] if self.batch else [[row] for row in order]
        """The rows that each visit of a pass sees."""
        self.shrinkage = rule.penalty * (len(Y) if self.batch is True else 1)
        """The share of the weights that a step takes off at a rate of 1."""
        self.start = Step(0, start, rule.begin(start))

    def visit(self, before: Step, k: int, mutation: Mutation | None = None) -> Step:
        """Visit number k, from the state `before`."""
        passes, place = divmod(k - 1, len(self.groups))
        rows = self.groups[place]
        y, z = self.Y[rows], self.signs[rows, None]
        inputs = Inputs(before.a, y, y @ before.a, self.b[rows], self.norm2[rows], self.schedule(k), z, k)
        found = self.rule.step(mutation(inputs) if mutation else inputs, before.memory, rows[0])
        a, memory, rate, pulls = found or (before.a, before.memory, inputs.rate, 0 * inputs.b)
        corrects = found is not None
        return Step(
            k, a, memory, before.corrections + corrects, corrects, passes + 1, rows, inputs.score, pulls, rate
        )

    def visits(self, before: Step | None = None, mutation: Mutation | None = None) -> Iterator[Step]:
        """Every later visit, to the end of the first whole pass without a correction."""
        step = before or self.start
        corrected = step.k
        for k in count(step.k + 1):
            yield (step := self.visit(step, k, mutation))
            corrected = k if step.corrects else corrected
            if k % len(self.groups) == 0 and k - corrected >= len(self.groups):
                return
