"""A student's implementation beside the toolkit's, on one data set."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from toolkit import criteria
from toolkit.algorithms.perceptrons import Averaged
from toolkit.check.slips import Slip, skipping, slips
from toolkit.check.trials import try_function
from toolkit.descent.run import Run
from toolkit.explanations.document import ProseTable
from toolkit.explanations.numerals import LARGEST_DENOMINATOR, Numerals, rationals
from toolkit.explanations.record import Record
from toolkit.explanations.replay import Mutation, Replay, Step
from toolkit.results import Status

STUDENT_AGREEMENT = 2e-5
"""Relative to the largest weight on the way. It leaves room for float32."""
EXACT_BITS = 12
"""Weights with no more binary places than this give exact scores, even in float32."""


class Case(NamedTuple):
    X: tuple[tuple[float, ...], ...]
    labels: tuple[int, ...]
    passes: int


def _is_fair(run: Run, passes: int) -> bool:
    """Whether every right implementation must agree with this run, whatever its rounding."""
    training, path = run._problem(), np.asarray(run.path)
    if run.status == Status.DIVERGED or (run.epochs < passes and not training.rule.stops_by_itself):
        return False
    Y = run._patterns()
    if not Y.any(1).all():
        return False
    if training.criterion is not criteria.perceptron:  # the other updates are continuous at a tie
        return True
    rounded = np.logical_or.accumulate((path * 2**EXACT_BITS % 1).any(1))
    return not (abs(path[rounded] @ Y.T - training.b) <= STUDENT_AGREEMENT * abs(path).max()).any()


class Comparison:
    """The two implementations on one case."""

    def __init__(self, mine: Callable[..., Any], ours: Callable[..., Run], case: Case) -> None:
        self.X, self.labels, self.passes = np.array(case.X, float), np.array(case.labels), case.passes
        self.mine, self.run = mine, ours(self.X, self.labels, max_epochs=case.passes, tol=0)
        self.trial = try_function(mine, self.X, self.labels, case.passes)
        self.fair = _is_fair(self.run, case.passes)
        self.tolerance = STUDENT_AGREEMENT * abs(np.asarray(self.run.path)).max()

    def gives(self, a: Any) -> bool:
        a = np.array(a, float)
        tolerance = max(self.tolerance, STUDENT_AGREEMENT * abs(a).max())
        return self.trial.a is not None and abs(self.trial.a - a).max() <= tolerance

    def differs(self) -> bool:
        return self.fair and not self.gives(self.run.a)

    def _unrolled(self, visits: int) -> np.ndarray | None:
        """Its weights after so many visits, from one pass over just the rows visited."""
        rows = np.arange(visits) % len(self.X)
        return try_function(self.mine, self.X[rows], self.labels[rows], 1).a

    def _visits(self, replay: Replay, mutation: Mutation | None = None) -> list[Step]:
        steps = [replay.start]
        for k in range(1, self.passes * len(replay.groups) + 1):
            steps.append(replay.visit(steps[-1], k, mutation))
        return steps[1:]

    def _suspects(self, replay: Replay) -> Iterator[tuple[str, Any]]:
        """Each slip, with the answer that it leads to."""
        steps, visits, used = self._visits(replay), len(replay.groups), None
        first, last = steps[0], steps[-1]
        found = try_function(self.mine, self.X, self.labels, 1).a if replay.batch else self._unrolled(1)
        if first.corrects and found is not None and np.isfinite(found).all():
            largest = abs(first.a).argmax()
            used = (first.rate * Fraction(found[largest]) / first.a[largest]).limit_denominator(
                LARGEST_DENOMINATOR
            )
        loops = [
            Slip("the last row is never visited", skipping(lambda k: k % visits == 0)),
            Slip("the first row is never visited", skipping(lambda k: k % visits == 1)),
            Slip("there is one pass too few", skipping(lambda k: k > last.k - visits)),
            Slip("there is only one pass", skipping(lambda k: k > visits)),
        ]
        if isinstance(replay.rule.rule, Averaged):
            mean = replay.rule.answer(last.a, last.memory, last.k)
            yield "the last weights were returned, not their mean", last.a
            yield (
                "the mean includes the start. It is over the weights after each visit",
                mean * last.k / (last.k + 1),
            )
            yield "the sum was not divided by the number of visits", mean * last.k
            if corrected := [step.a for step in steps if step.corrects]:
                yield (
                    "the mean is over the corrections. It is over every visit",
                    sum(corrected) / len(corrected),
                )
                yield (
                    "the weights were summed only after a correction. Add them at every visit",
                    sum(corrected) / last.k,
                )
        for words, mutation in (*slips(replay, first.rate, used), *loops):
            end = self._visits(replay, mutation)[-1]
            yield words, replay.rule.answer(end.a, end.memory, end.k)

    def slip(self) -> str | None:
        return next((words for words, a in self._suspects(Record(self.run).replay) if self.gives(a)), None)

    def table(self) -> str:
        """Both sets of steps. Within a pass the student's are shown only if unrolling keeps their answers."""
        replay, rows = Record(self.run).replay, []
        visits = len(replay.groups)
        ends = [try_function(self.mine, self.X, self.labels, done + 1).a for done in range(self.passes)]
        unrolled = None if replay.batch else self._unrolled(visits * self.passes)
        faithful = unrolled is not None and self.gives(unrolled)
        for step in self._visits(replay):
            found = (
                ends[step.epoch - 1] if step.k % visits == 0 else self._unrolled(step.k) if faithful else None
            )
            ours = replay.rule.answer(step.a, step.memory, step.k)
            seen = ["all" if replay.batch else str(step.rows[0] + 1), shown(step.scores), shown([step.rate])]
            differs = found is not None and not (abs(found - ours.astype(float)) <= self.tolerance).all()
            rows.append(
                [str(step.epoch), *seen, shown(ours), "" if found is None else shown(found), "←" * differs]
            )
        return ProseTable(["Pass", "Row", "Score", "Rate", "Ours", "Yours", ""], rows).text()


def shown(values: Any) -> str:
    values = np.array([float(f"{float(value):.12g}") for value in values])  # without the noise of rounding
    return Numerals(decimal=True).vector(rationals(values)) if np.isfinite(values).all() else str(values)
