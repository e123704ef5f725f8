"""A descent procedure, visit by visit."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import sympy as sp

from toolkit.algorithms.gradient import OptimalStep
from toolkit.algorithms.perceptrons import Averaged, KernelRun, Pocket
from toolkit.descent.rules import ErrorCorrecting
from toolkit.descent.run import Run
from toolkit.explanations.document import Block, Formulas, Grid, Heading, Paragraph, abridged
from toolkit.explanations.notation import Notation, boundary_blocks, data_blocks, rows_named
from toolkit.explanations.numerals import Numerals, rationals, superscript
from toolkit.explanations.record import AGREEMENT, Record
from toolkit.explanations.replay import Step, pull
from toolkit.results import Status
from toolkit.symbolic.reader import lift
from toolkit.tables import counted

MOST_SCORES = 600
"""A replay stops after so many scores, which take about a second."""
BATCH_SCORES = 6
"""The most scores that a line of the table has room for."""


def _formula(expression: Any) -> str:
    text = re.sub(
        r"\*\*(\d+)", lambda power: superscript(int(power[1])), sp.sstr(expression, order="rev-lex")
    )
    return text.replace("**", "^").replace("*", "").replace("-", "−").replace("<=", "≤").replace(">=", "≥")


class RunPage:
    def __init__(self, run: Run, notation: Notation) -> None:
        self.run, self.notation, self.record = run, notation, Record(run)
        self.replay, self.rule = self.record.replay, self.record.training.rule
        self.kernel = isinstance(run, KernelRun)
        self.augmented, self.offset = notation.augmented or self.kernel, self.record.training.offset
        self.X = (
            rationals(run.X) if isinstance(run, KernelRun) else (self.replay.Y.T * self.replay.signs).T[:, 1:]
        )
        self.write = Numerals.suiting(self.X)
        self.penalty = self.replay.rule.penalty
        most = max(MOST_SCORES // len(self.replay.groups[0]), 1)
        self.steps = list(islice(self.record.visits(), most))
        self.complete = [self.replay.start, *self.steps][-1].corrections == run.corrections
        self.names = ["a"] if self.augmented else [notation.weights, notation.offset][: 1 + self.offset]

    def _parts(self, a: np.ndarray) -> list[np.ndarray]:
        """The weights as the notation divides them."""
        return [a[1 - self.offset :]] if self.augmented else [a[1:], a[:1]][: 1 + self.offset]

    def _stated(self, a: np.ndarray) -> str:
        return " and ".join(
            f"${n} = {self.write.vector(part)}$" for n, part in zip(self.names, self._parts(a))
        )

    def _data(self) -> list[Block]:
        shown = {"$y$": self.replay.Y[:, 1 - self.offset :]} if self.augmented else {}
        if len(set(self.replay.b)) > 1:
            shown["Target $t$"] = self.replay.b
        notation = Notation("w", "w₀", "z") if self.kernel else self.notation
        return data_blocks(self.run, self.X, self.replay.signs, notation, shown)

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

    def _multiple(self) -> str:
        """c as a formula in the score, read from the criterion."""
        length = "‖y‖²" if self.augmented else "(1 + ‖x‖²)" if self.offset else "‖x‖²"
        s, target, norm2 = (
            sp.Symbol("s", real=True),
            sp.Symbol("t", real=True),
            sp.Symbol(length, positive=True),
        )
        b = self.replay.b[0] if len(set(self.replay.b)) == 1 else target
        found = sp.piecewise_fold(lift(partial(pull, self.rule), s, b, norm2))
        cases: list[str] = []
        for value, condition in found.args if isinstance(found, sp.Piecewise) else [(found, sp.true)]:
            top, bottom = sp.fraction(sp.together(value))
            scaled = "0" if top == 0 else "η" if top == 1 else f"η({_formula(sp.expand(top))})"
            scaled += (
                "" if bottom == 1 else f"/{_formula(bottom)}" if bottom.is_Atom else f"/({_formula(bottom)})"
            )
            when = f" if ${_formula(condition)}$" if condition != sp.true else " otherwise" * bool(cases)
            cases.append(f"$c = {scaled}${when}")
        return ", and ".join(cases)

    def _rate(self) -> str:
        first, power, _ = self.replay.schedule
        if isinstance(self.rule, OptimalStep):
            return "Each rate $η$ leads to the lowest point along the gradient."
        if power is None:
            return "The rate $η$ follows the schedule that was given."
        if not power:
            return f"The rate is $η = {self.write(first)}$."
        visit = "step" if self.rule.batch else "visit"
        return f"At {visit} $k$ the rate is $η = {self.write.factor(first)}/{'k' if power == 1 else '√k'}$."

    def _rule(self) -> Iterator[Block]:
        w, offset, z = self.notation.weights, self.notation.offset, self.notation.sign
        added = "Σ c" if self.rule.batch else "c"
        updates = [
            f"{w} ← {'(1 − ηλ)' * bool(self.penalty)}{w} + {added} {z} x",
            f"{offset} ← {offset} + {added} {z}",
        ]
        if self.kernel:
            updates = ["aᵢ ← aᵢ + c z", "a₀ ← a₀ + c z"]
        elif self.augmented and not self.penalty:
            updates = [f"a ← a + {added} y"]
        visit = "Each step scores every row, and then sets" if self.rule.batch else "A visit to row $i$ sets"
        yield Paragraph(f"{self._score()} {visit if self.kernel or self.rule.batch else 'Each visit sets'}")
        yield Formulas(*updates[: 1 + self.offset])
        penalty = f" The penalty is $λ = {self.write(self.penalty)}$." * bool(self.penalty)
        rate = f" {self._rate()}" * bool(self.run.corrections)
        yield Paragraph(
            f"where {self._multiple()}.{rate}{penalty} Start from {self._stated(self.replay.start.a)}."
        )

    def _example(self, before: Step, step: Step) -> Iterator[Block]:
        """One correction in full, so that the table can be brief."""
        write, (row,), multiple = self.write, step.rows, step.rate * step.pulls[0]
        y, z = self.replay.Y[row], self.replay.signs[row]
        if self.augmented:
            score = f"{write.factor(self._parts(before.a)[0])}·{write.factor(self._parts(y)[0])}"
        else:
            offset = f" {'−' if before.a[0] < 0 else '+'} {write(abs(before.a[0]))}" * self.offset
            score = f"{write.factor(z)}·[{write.factor(before.a[1:])}·{write.factor(z * y[1:])}{offset}]"
        lines = [f"s = {score} = {write(step.scores[0])}", f"c = {write(multiple)}"]
        for name, old, change, new in zip(self.names, *map(self._parts, (before.a, y, step.a))):
            lines += [
                f"{name} = {write.vector(old)} {self._added(multiple, change, z)} = {write.vector(new)}"
            ]
        yield Paragraph(f"For example, visit {step.k} is to row {row + 1}:")
        yield Formulas(*lines)

    def _added(self, multiple: Any, pattern: np.ndarray, z: Any) -> str:
        """Such as "+ (3/4)·(1, 0)". Without augmented patterns the sign goes with the multiple."""
        if not self.augmented:
            multiple, pattern = multiple * z, pattern * z
        size = f"{self.write.factor(abs(multiple))}·" * (abs(multiple) != 1)
        return f"{'−' if multiple < 0 else '+'} {size}{self.write.factor(pattern)}"

    def _cells(self, step: Step) -> dict[str, str]:
        write, cells = self.write, {}
        if self.rule.batch:
            cells["Step"] = str(step.k)
            if len(step.scores) <= BATCH_SCORES:
                cells["Scores"] = f"${write.vector(step.scores)}$"
            used = np.flatnonzero(step.pulls)
            cells["Uses"] = rows_named(used) if 0 < len(used) <= BATCH_SCORES else counted(len(used), "row")
            update = self._added(1, self._parts(step.rate * step.pulls @ self.replay.Y)[0], 1)
        else:
            (row,), (score,) = step.rows, step.scores
            b = self.replay.b[row]
            relation = "=" if score == b else "<" if score < b else ">"
            cells |= {"Visit": str(step.k), "Pass": str(step.epoch), "Row": str(row + 1)}
            cells["Score"] = f"${write(score)} {relation} {write(b)}$"
            cells["Decision"] = "update" if step.pulls[0] else "shrink" if self.penalty else "keep"
            pattern = self._parts(self.replay.Y[row])[0]
            update = self._added(step.rate * step.pulls[0], pattern, self.replay.signs[row])
        if self.replay.schedule.power != 0:
            cells["$η$"] = f"${write(step.rate)}$" * step.corrects
        if not self.kernel:
            cells[f"Added to ${self.names[0]}$"] = f"${update}$" * bool(step.pulls.any())
        return cells | {
            f"${n}$": f"${write.vector(part)}$" for n, part in zip(self.names, self._parts(step.a))
        }

    def _table(self) -> Iterator[Block]:
        pairs = [pair for pair in zip([self.replay.start, *self.steps], self.steps) if pair[1].corrects]
        if pairs and not (self.rule.batch or self.kernel or self.penalty):
            yield from self._example(*pairs[:2][-1])
        if self.steps:
            rows = abridged(self.steps, lambda step: list(self._cells(step).values()), tail=8 * self.complete)
            yield Grid(list(self._cells(self.steps[0])), rows)

    def _ending(self) -> str:
        run = self.run
        passes = (
            counted(run.epochs, "step")
            if self.rule.batch
            else f"{run.epochs:,} pass{'es' * (run.epochs != 1)}"
        )
        ending = f"The run makes {counted(run.corrections, 'correction')} in {passes}"
        if run.status == Status.CONVERGED and isinstance(self.rule, ErrorCorrecting):
            return f"{ending}, and ends with every score above its target."
        if run.status == Status.CONVERGED:
            return f"{ending}, and ends where the gradient is zero to within its tolerance."
        reasons = {
            Status.MAX_STEPS: "ends because its budget does",
            Status.STALLED: "ends because its steps have become too small",
            Status.DIVERGED: "its weights grow without bound",
        }
        return f"{ending}, and {reasons[run.status]}, with {counted(run.errors, 'row')} misclassified."

    def _answer(self) -> Iterator[Block]:
        run, last = self.run, [self.replay.start, *self.steps][-1]
        a, which = last.a, "The last weights are"
        if isinstance(self.rule, Pocket):
            which = "The pocket keeps the first weights with the fewest errors, which are"
            a = min((step.a for step in [self.replay.start, *self.steps]), key=lambda a: abs(a - run.a).max())
        if isinstance(self.rule, Averaged):
            which = "The mean of the weights after each visit is"
            if self.complete and (place := abs(last.memory).argmax()) is not None and last.memory[place]:
                # A run does not keep its budget, but the mean tells how many visits it is over.
                visits = round(last.memory[place] / (last.a[place] - run.a[place]))
                which = f"The mean of the weights after each of all {visits:,} visits is"
                a = self.replay.rule.answer(last.a, last.memory, visits)
        if not np.isfinite(run.a).all():
            yield Paragraph(self._ending())
            return
        if not self.complete or abs(a - run.a).max() > AGREEMENT * abs(a).max():
            a, which = rationals(run.a), f"{which}, in floating point,"
        yield Paragraph(f"{self._ending()} {which} {self._stated(a)}.")
        if not self.kernel:
            yield from boundary_blocks(self.write, a)

    def blocks(self) -> Iterator[Block]:
        yield Heading("The data")
        yield from self._data()
        yield Heading(f"The rule: {self.run.name}")
        yield from self._rule()
        yield Heading("The steps")
        yield from self._table()
        yield Heading("The answer")
        yield from self._answer()
