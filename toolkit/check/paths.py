"""The first wrong step of a calculation by hand, and the slip that explains it."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from toolkit.check.slips import TIE, Slip, skipping, slips
from toolkit.check.written import Verdict, Written, read
from toolkit.descent.run import Run
from toolkit.explanations.numerals import Numerals
from toolkit.explanations.record import Record
from toolkit.explanations.replay import Step
from toolkit.results import Status
from toolkit.tables import counted

MOST_FOLLOWED = 30
"""Nobody follows a run of more corrections to its end, so a right beginning is then a right answer."""
RATE_DENOMINATORS = (10, 100, 10_000)
"""A rate that is read off rounded weights is taken to be the simplest fraction that fits."""
LAST_DIGITS = 6
"""Rounding within a step can put its result out by about so many half units of the last place."""


class Mismatch(NamedTuple):
    """Where a path leaves the replay."""

    place: int
    """The first row that does not agree, or the number of rows."""
    before: Step
    due: Step | None


class Reading:
    """A path, read as one row per correction or as one row per visit."""

    def __init__(self, path: Written, record: Record, every_visit: bool) -> None:
        self.path, self.replay, self.every_visit = path, record.replay, every_visit
        self.place, self.before, self.due = self.follow(record.visits())

    def listed(self, visits: Iterator[Step]) -> Iterator[Step]:
        return (step for step in visits if step.corrects or self.every_visit)

    def _as_written(self, step: Step, place: int) -> Step:
        """The state of a student who goes on from their own rounded numbers."""
        return step._replace(a=self.path.values[place])

    def follow(self, visits: Iterator[Step]) -> Mismatch:
        before, listed = self.replay.start, self.listed(visits)
        if not self.path.part(0).matches(before.a):
            return Mismatch(0, before, before)
        for place in range(1, len(self.path.values)):
            row, due = self.path.part(place), next(listed, None)
            if due is None and row.matches(before.a):
                continue
            if due is None or not (
                row.matches(due.a)
                or row.matches(self.replay.visit(self._as_written(before, place - 1), due.k).a)
            ):
                return Mismatch(place, before, due)
            before = due
        return Mismatch(len(self.path.values), before, next((step for step in listed if step.corrects), None))

    def is_tie(self, step: Step) -> bool:
        """Whether only scores that equal their target call for this correction."""
        return bool(
            step.pulls.any() and (step.scores == self.replay.b[list(step.rows)])[step.pulls != 0].all()
        )

    def _explains(self, slip: Slip) -> bool:
        states = self.before, self._as_written(self.before, self.place - 1)
        found = (next(self.listed(self.replay.visits(state, slip.mutation)), None) for state in states)
        return any(step is not None and self.path.part(self.place).matches(step.a) for step in found)

    def _rate_used(self, due: Step) -> Fraction | None:
        row, change = self.path.part(self.place), due.a - self.before.a
        if not change.any():
            return None
        old, largest = self.path.values[self.place - 1], abs(change).argmax()
        rate = due.rate * (row.values - old)[largest] / change[largest]
        simple = (rate.limit_denominator(most) for most in RATE_DENOMINATORS)
        return next((used for used in simple if row.matches(old + change * used / due.rate)), rate)

    def _candidates(self) -> Iterator[Slip]:
        due = self.due or self.before
        yield from slips(self.replay, due.rate, self.due and self._rate_used(self.due))
        if self.due and due.corrects and not self.replay.batch:
            tie = ", or its tie was taken as correct" * self.is_tie(due)
            yield Slip(f"row {due.rows[0] + 1} was skipped{tie}", skipping(lambda k: k == due.k))

    def _other_step(self, due: Step) -> str | None:
        row, replay = self.path.part(self.place), self.replay
        following = next(self.listed(replay.visits(due)), None)
        if following is not None and row.matches(following.a):
            return "a step is missing. Yours is the one after it"
        for k in range(due.k + 1, due.k + len(replay.groups)):
            if (step := replay.visit(self.before, k)).corrects and row.matches(step.a):
                return (
                    f"row {step.rows[0] + 1} was corrected out of turn. After a correction, go on with "
                    "the next row, and do not start again"
                )
        return None

    def _rows_explained(self, slip: Slip) -> int:
        """If it was made throughout, or else just once."""
        return max(self.follow(self.replay.visits(None, slip.mutation)).place, self.place + 1)

    def slip(self) -> str | None:
        """Of the slips that give the wrong row, the one that explains most of the path."""
        if fitting := list(filter(self._explains, self._candidates())):
            return max(fitting, key=self._rows_explained).words
        if self.due is None:
            return None
        if other := self._other_step(self.due):
            return other
        row = self.path.part(self.place)
        if Written(row.values, LAST_DIGITS * row.room).matches(self.due.a):
            return "only the last digit is out, from rounding too early or the wrong way"
        wrong = np.flatnonzero(abs(row.values - self.due.a) > row.room)
        if len(wrong) == 1:
            return f"arithmetic, since only {f'weight {wrong[0]}' if wrong[0] else 'the offset'} is out"
        return None


def _working(reading: Reading, step: Step, write: Numerals) -> str:
    """What happens at a visit, and why."""
    replay, start = reading.replay, f"From {write.vector(reading.before.a)}"
    shrink = ""
    if replay.shrinkage:
        shrink = f" after shrinking the weights by {write(1 - step.rate * replay.shrinkage)}"
    if replay.batch:
        change = write.vector(step.rate * step.pulls @ replay.Y)
        return f"{start}, at a rate of {write(step.rate)} the rows together add {change}{shrink}."
    (row,), (score,) = step.rows, step.scores
    relation = "equal to" if score == replay.b[row] else "below" if score < replay.b[row] else "above"
    event = "visit" if reading.every_visit else "correction"
    seen = (
        f"{start}, the next {event} is at row {row + 1} of the data, "
        f"in pass {step.epoch}. Its pattern y = {write.vector(replay.Y[row])} has the score {write(score)}, "
        f"{relation} the target {write(replay.b[row])}"
    )
    if not step.pulls[0]:
        return f"{seen}, so nothing is added{shrink}."
    added = write.sum([(step.rate * step.pulls[0], "y")], "·")
    return f"{seen}, so at a rate of {write(step.rate)} add {added}{shrink}."


def _verdict(reading: Reading, run: Run) -> Verdict:
    path, place, due = reading.path, reading.place, reading.due
    write = Numerals(decimal=bool(path.room.any()))
    if place == len(path.values):
        right = "every step is right" + ", to the digits written" * bool(path.room.any())
        left = run.corrections - reading.before.corrections
        if due is None or run.corrections > MOST_FOLLOWED:
            return Verdict(
                True, f"{right}." + f" The run goes on for {counted(left, 'more correction')}." * (left > 0)
            )
        reason = f"{right}, but the calculation stops too soon. {_working(reading, due, write)}"
        return Verdict(False, reason + f" Likely slip: {TIE.words}." * reading.is_tie(due), due.a, place)
    yours = write.vector(path.values[place])
    if due is not None and not place:
        return Verdict(False, f"the path starts at {yours}, and the run at {write.vector(due.a)}.", due.a, 0)
    if due is None and reading.before.corrections < run.corrections:
        return Verdict(
            None, f"the steps before step {place} are right. After that, the run's own rounding decides."
        )
    slip = reading.slip()
    advice = f" Likely slip: {slip}." if slip else ""
    if due is None:
        end = "it has converged" if run.status == Status.CONVERGED else f"it ends with {run.status}"
        reason = (
            f"step {place} is one too many. The run stays at {write.vector(reading.before.a)}, where {end}."
        )
        return Verdict(False, reason + advice, reading.before.a, place)
    reason = f"step {place} is {yours}, and should be {write.vector(due.a)}. {_working(reading, due, write)}"
    return Verdict(False, reason + advice, due.a, place)


def _best_reading(path: Written, record: Record) -> Reading:
    """The one that gets furthest. If neither does, a repeated row shows that every visit is listed."""
    repeats = bool((path.values[1:] == path.values[:-1]).all(1).any())
    readings = [Reading(path, record, every_visit) for every_visit in ([True, False] if repeats else [False])]
    return max(readings, key=lambda reading: reading.place)


def steps(path: Any, run: Run) -> Verdict:
    """Check a calculation by hand against a run, and name the likely slip in its first wrong step.

    The verdict's `step` is that row of the path, and its `counterexample` is what the row should be. A
    decimal is right if it is the exact value rounded, or follows from the rounded row before it.

    Args:
        path: Rows of (offset, weights): the start, and then one per correction or one per visit. An entry
            is a number, a `Fraction`, or text such as "1/3".
        run: The same procedure on the same data.

    >>> run = tk.perceptron(*tk.datasets.three_patterns())
    >>> tk.check.steps([[0, 0, 0], [1, -1, 0], [2, -2, 0]], run).step
    2
    """
    if not isinstance(run, Run):
        raise ValueError(
            f"steps takes a path and then a run, such as tk.perceptron gives, not a {type(run).__name__}."
        )
    record, (written,), width = Record(run), read(path=path), len(run.a)
    if record.drawn:
        raise ValueError("This run drew its rows at random, so many paths are right. Give it your own order.")
    if not record.training.offset and written.values.shape[1:] == (width - 1,):
        written = Written(*(np.c_[0 * part[:, :1], part] for part in written))
    if written.values.shape[1:] != (width,) or not written.values.size:
        raise ValueError(
            f"path must have rows of {width} entries, offset first, not shape {written.values.shape}."
        )
    reading = _best_reading(written, record)
    if reading.place < len(written.values):
        turned = Written(*(np.roll(part, 1, axis=1) for part in written))
        if _best_reading(turned, record).place == len(written.values):
            reason = "the steps are right if the offset is the last entry of each row. Put it first."
            return Verdict(False, reason, (reading.due or reading.before).a, reading.place)
    if not reading.place:
        start = record.replay.start.a
        whole = _best_reading(
            Written(np.r_[[start], written.values], np.r_[[0 * start], written.room]), record
        )
        if whole.place > 1:  # the start was left out
            verdict = _verdict(whole, run)
            return replace(verdict, step=verdict.step and verdict.step - 1)
    return _verdict(reading, run)
