"""A descent procedure, visit by visit."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

import numpy as np

from toolkit.algorithms.gradient import OptimalStep
from toolkit.algorithms.perceptrons import Averaged, Pocket
from toolkit.descent.rules import ErrorCorrecting
from toolkit.descent.run import Run
from toolkit.explanations.document import TAIL, Block, Formulas, Heading, Paragraph, ProseTable, abridged
from toolkit.explanations.notation import Notation, boundary_blocks, rows_named
from toolkit.explanations.numerals import rationals
from toolkit.explanations.procedure import Procedure
from toolkit.explanations.record import AGREEMENT, Record
from toolkit.explanations.replay import Step
from toolkit.results import Status
from toolkit.tables import counted

MOST_SCORES = 600
"""A replay stops after so many scores, which take about a second."""
BATCH_SCORES = 6
"""The most scores that a line of the table has room for."""
MOST_AVERAGED = 10**6
"""The floats of a mean over more visits do not tell exactly how many there were."""
ENDINGS = {
    Status.MAX_STEPS: "ends because its budget does",
    Status.STALLED: "ends because its steps have become too small",
    Status.DIVERGED: "its weights grow without bound",
}


class RunPage(Procedure):
    def __init__(self, run: Run, notation: Notation) -> None:
        super().__init__(Record(run), notation)
        most = max(MOST_SCORES // len(self.replay.groups[0]), 1)
        self.run, self.steps = run, [self.replay.start, *islice(self.record.visits(), most)]
        self.complete = self.steps[-1].corrections == run.corrections

    def _added(self, step: Step, name: str) -> str:
        """Such as "+ (3/4)·(1, 0)". Without augmented patterns the row's sign goes with the multiple."""
        multiples, Y = step.rate * step.pulls, self.replay.Y[list(step.rows)]
        if self.rule.batch:
            return f"+ {self.write.factor(self.parts(multiples @ Y)[name])}"
        sign = 1 if self.augmented else self.replay.signs[step.rows[0]]
        multiple, pattern = sign * multiples[0], sign * self.parts(Y[0])[name]
        size = f"{self.write.factor(abs(multiple))}·" * (abs(multiple) != 1)
        return f"{'−' if multiple < 0 else '+'} {size}{self.write.factor(pattern)}"

    def _example(self, before: Step, step: Step) -> Iterator[Block]:
        """One correction in full, so that the table can be brief."""
        write, (row,), old, new = self.write, step.rows, self.parts(before.a), self.parts(step.a)
        if self.augmented:
            score = f"{write.factor(old['a'])}·{write.factor(self.parts(self.replay.Y[row])['a'])}"
        else:
            product = f"{write.factor(before.a[1:])}·{write.factor(self.X[row])}"
            score = f"{write.factor(self.replay.signs[row])}·[{write.sum([(1, product), (before.a[0], '')])}]"
        yield Paragraph(f"For example, visit {step.k} is to row {row + 1}:")
        yield Formulas(
            f"s = {score} = {write(step.scores[0])}",
            f"c = {write(step.rate * step.pulls[0])}",
            *(f"{n} = {write.vector(old[n])} {self._added(step, n)} = {write.vector(new[n])}" for n in old),
        )

    def _decision(self, step: Step) -> dict[str, str]:
        if self.rule.batch:
            used = np.flatnonzero(step.pulls)
            scores = (
                {"Scores": f"${self.write.vector(step.scores)}$"} if len(step.rows) <= BATCH_SCORES else {}
            )
            uses = rows_named(used) if 0 < len(used) <= BATCH_SCORES else counted(len(used), "row")
            return {"Step": str(step.k), **scores, "Uses": uses}
        (row,), (score,) = step.rows, step.scores
        b = self.replay.b[row]
        relation = "=" if score == b else "<" if score < b else ">"
        return {
            "Visit": str(step.k),
            **({} if self.record.drawn else {"Pass": str(step.epoch)}),
            "Row": str(row + 1),
            "Score": f"${self.write(score)} {relation} {self.write(b)}$",
            "Decision": "update" if step.pulls[0] else "shrink" if self.replay.shrinkage else "keep",
        }

    def _cells(self, step: Step) -> dict[str, str]:
        cells, first = self._decision(step), self.names[0]
        if self.replay.schedule.power != 0 or isinstance(self.rule, OptimalStep):
            cells["$η$"] = f"${self.write(step.rate)}$" if step.corrects else ""
        if not self.kernel:
            cells[f"Added to ${first}$"] = f"${self._added(step, first)}$" if step.pulls.any() else ""
        return cells | {
            f"${name}$": f"${self.write.vector(part)}$" for name, part in self.parts(step.a).items()
        }

    def _table(self) -> Iterator[Block]:
        corrections = [pair for pair in pairwise(self.steps) if pair[1].corrects]
        if corrections and not (self.rule.batch or self.kernel or self.replay.shrinkage):
            yield from self._example(*corrections[:2][-1])  # the first starts from zero, and shows less
        if visits := self.steps[1:]:
            rows = abridged(visits, lambda step: list(self._cells(step).values()), TAIL * self.complete)
            yield ProseTable(list(self._cells(visits[0])), rows)

    def _ending(self) -> str:
        run, made = self.run, f"The run makes {counted(self.run.corrections, 'correction')}"
        if self.rule.batch:
            made += f" in {counted(run.epochs, 'step')}"
        elif not self.record.drawn:
            made += f" in {counted(run.epochs, 'pass')}"
        if run.status != Status.CONVERGED:
            return f"{made}, and {ENDINGS[run.status]}, with {counted(run.errors, 'row')} misclassified."
        if isinstance(self.rule, ErrorCorrecting):
            return f"{made}, and ends with every score above its target."
        return f"{made}, and ends where the gradient is zero to within its tolerance."

    def _reported(self) -> tuple[str, Any]:
        """Which weights the run reports, and what the replay makes them."""
        last, floats = self.steps[-1], self.run.a
        if isinstance(self.rule, Pocket):
            nearest = min((step.a for step in self.steps), key=lambda a: abs(a - floats).max())
            return "The pocket keeps the first weights with the fewest errors, which are", nearest
        if not isinstance(self.rule, Averaged):
            return "The last weights are", last.a
        # A run does not keep its budget, but its mean tells how many visits that was.
        lacked, lag = abs(last.memory).max(), abs(last.a - floats).max()
        if not self.complete or not 0 < lacked < MOST_AVERAGED * lag:
            return "The mean of the weights after each visit is", last.a if not lacked else None
        visits = round(lacked / lag)
        mean = self.replay.rule.answer(last.a, last.memory, visits)
        return f"The mean of the weights after each of all {visits:,} visits is", mean

    def _answer(self) -> Iterator[Block]:
        if not np.isfinite(self.run.a).all():
            yield Paragraph(self._ending())
            return
        which, a = self._reported()
        if not self.complete or a is None or abs(a - self.run.a).max() > AGREEMENT * abs(a).max():
            which, a = f"{which}, in floating point,", rationals(self.run.a)
        yield Paragraph(f"{self._ending()} {which} {self.stated(a)}.")
        if not self.kernel:
            yield from boundary_blocks(self.write, a)

    def blocks(self) -> Iterator[Block]:
        yield Heading("The data")
        yield from self.data()
        yield Heading(f"The rule: {self.run.name}")
        yield from self.statement()
        yield Heading("The steps")
        yield from self._table()
        yield Heading("The answer")
        yield from self._answer()
