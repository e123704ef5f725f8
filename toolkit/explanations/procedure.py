"""A run's data and its rule, stated in a course's notation."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp

from toolkit.algorithms.gradient import OptimalStep
from toolkit.algorithms.kernel_perceptron import KernelRun
from toolkit.descent.run import Run
from toolkit.explanations.document import Block, Formulas, Paragraph
from toolkit.explanations.notation import NOTATIONS, Notation, data_blocks
from toolkit.explanations.numerals import Numerals, rationals
from toolkit.explanations.record import Record
from toolkit.symbolic.cases import lift_by_cases
from toolkit.tables import superscript

SPELLINGS = {"**": "^", "*": "·", "-": "−", "sqrt": "√", "<=": "≤", "==": "="}
"""What sympy prints, and what a page has in its place."""


def _formula(expression: Any) -> str:
    if expression.is_Relational:
        text = f"{_formula(expression.lhs)} {expression.rel_op} {_formula(expression.rhs)}"
    else:
        text = sp.sstr(expression, order="rev-lex")
    text = re.sub(r"(?<=\d)\*(?=[st]\b|[‖(])", "", text)  # 2s, not 2·s
    text = re.sub(r"\*\*(\d+)", lambda power: superscript(int(power[1])), text)
    for printed, shown in SPELLINGS.items():
        text = text.replace(printed, shown)
    return text


def _times_rate(expression: Any) -> str:
    top, bottom = sp.together(expression).as_numer_denom()
    text = Numerals().sum([(top, "η")]) if top.is_Rational else f"η({_formula(sp.expand(top))})"
    if bottom == 1:
        return text
    return f"{text}/({_formula(bottom)})" if bottom.is_Add or bottom.is_Mul else f"{text}/{_formula(bottom)}"


def _condition(condition: Any) -> str:
    if condition is sp.true:
        return "otherwise"
    return "if " + " and ".join(f"${_formula(test)}$" for test in sp.ordered(sp.And.make_args(condition)))


class Procedure:
    def __init__(self, record: Record, notation: Notation) -> None:
        run, self.record, self.replay = record.run, record, record.replay
        self.offset, self.rule = record.training.offset, record.training.rule
        self.kernel = isinstance(run, KernelRun)
        self.notation = NOTATIONS["duda"] if self.kernel else notation
        self.X = rationals(run.X if isinstance(run, KernelRun) else run._rows())
        self.write, self.augmented = Numerals.suiting(self.X), self.notation.augmented
        self.names = ["a"] if self.augmented else [notation.weights, notation.offset][: 1 + self.offset]
        self.target = self.replay.b[0] if len(set(self.replay.b)) == 1 else None

    def parts(self, a: np.ndarray) -> dict[str, np.ndarray]:
        """The weights as the notation divides and names them."""
        return dict(zip(self.names, [a[1 - self.offset :]] if self.augmented else [a[1:], a[:1]]))

    def stated(self, a: np.ndarray) -> str:
        return " and ".join(f"${name} = {self.write.vector(part)}$" for name, part in self.parts(a).items())

    def data(self) -> list[Block]:
        columns = {"$y$": self.replay.Y[:, 1 - self.offset :]} if self.augmented else {}
        if self.target is None:
            columns["Target $t$"] = self.replay.b
        return data_blocks(self.record.run, self.X, self.replay.signs, self.notation, columns)

    def _score(self) -> str:
        w, offset, z = self.notation.weights, self.notation.offset, self.notation.sign
        if self.kernel:
            pattern = f"$y = z({'1, ' * self.offset}k(x, x₁), k(x, x₂), …)$"
            weights = f"$a$ holds {'the offset and ' * self.offset}one coefficient per row"
            return f"A row's pattern is {pattern}, and {weights}. Its score is $s = a·y$."
        if not self.augmented:
            return f"A row's score is $s = {z}({w}·x{f' + {offset}' * self.offset})$."
        pattern, a = ("z(1, x)", f"({offset}, {w})") if self.offset else ("zx", w)
        return f"A row's pattern is $y = {pattern}$. With the weights $a = {a}$, its score is $s = a·y$."

    def _visit(self) -> str:
        if self.rule.batch:
            return "Each step scores every row, and then sets"
        drawn = "Each visit is to a row drawn at random from those that need correcting. " * self.record.drawn
        return f"{drawn}A visit{' to row $i$' * self.kernel} sets"

    def _updates(self) -> list[str]:
        w, offset, z = self.notation.weights, self.notation.offset, self.notation.sign
        c, shrink = "Σ c" if self.rule.batch else "c", ""
        if self.replay.shrinkage:
            rows = self.replay.shrinkage / self.replay.rule.penalty
            shrink = f"({self.write.sum([(1, ''), (-rows, 'ηλ')])})"
        elif self.kernel:
            return ["aᵢ ← aᵢ + c z", "a₀ ← a₀ + c z"][: 1 + self.offset]
        elif self.augmented:
            return [f"a ← a + {c} y"]
        return [f"{w} ← {shrink}{w} + {c} {z} x", f"{offset} ← {offset} + {c} {z}"][: 1 + self.offset]

    def _multiple(self) -> str:
        """c as a formula in the score, read from the criterion."""
        length = "‖y‖²" if self.augmented else "(1 + ‖x‖²)" if self.offset else "‖x‖²"
        score, norm2 = sp.Symbol("s", real=True), sp.Symbol(length, positive=True)
        b = sp.Symbol("t", real=True) if self.target is None else self.target
        found = lift_by_cases(self.replay.rule.pull, score, b, norm2, len(self.X))
        if not isinstance(found, sp.Piecewise):
            return f"$c = {_times_rate(found)}$"
        *cases, last = (f"$c = {_times_rate(value)}$ {_condition(test)}" for value, test in found.args)
        return f"{', '.join(cases)}, and {last}"

    def _rate(self) -> str:
        first, power, _ = self.replay.schedule
        if isinstance(self.rule, OptimalStep):
            return "Each rate $η$ leads to the lowest point along the gradient."
        if power is None:
            return "The rate $η$ follows the schedule that was given."
        if self.record.run.corrections == 1:  # one rate cannot show which schedule it came from
            return f"The only correction has the rate $η = {self.write(first)}$."
        if not power:
            return f"The rate is $η = {self.write(first)}$."
        visit = "step" if self.rule.batch else "visit"
        return f"At {visit} $k$ the rate is $η = {self.write.factor(first)}/{'k' if power == 1 else '√k'}$."

    def statement(self) -> Iterator[Block]:
        yield Paragraph(f"{self._score()} {self._visit()}")
        yield Formulas(*self._updates())
        yield Paragraph(
            f"where {self._multiple()}.",
            f" {self._rate()}" if self.record.run.corrections else "",
            f" The penalty is $λ = {self.write(self.replay.rule.penalty)}$." if self.replay.shrinkage else "",
            f" Start from {self.stated(self.replay.start.a)}.",
        )


def rule_of(run: Run) -> str:
    """A run's update in one line of plain text, in Duda's notation."""
    procedure = Procedure(Record(run), NOTATIONS["duda"])
    return f"{' and '.join(procedure._updates())}, where {procedure._multiple()}".replace("$", "")
