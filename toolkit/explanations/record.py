"""From a `Run` to its exact replay, which is checked against what the run recorded."""

from collections.abc import Iterator

import numpy as np

from toolkit.algorithms.gradient import Newton
from toolkit.algorithms.perceptrons import Winnow
from toolkit.algorithms.squares import HoKashyap, Pseudoinverse
from toolkit.descent.journal import NOTES
from toolkit.descent.run import Run, Training
from toolkit.explanations.numerals import rationals
from toolkit.explanations.replay import ExactRule, Replay, Schedule, Step

MOST_ROWS, MOST_FEATURES = 2000, 20
"""Exact arithmetic on more would keep a user waiting, and no page could hold it."""
AGREEMENT = 1e-7
"""How far a run may be from its replay, relative to its largest weight so far."""


def check_size(rows: int, features: int) -> None:
    if rows > MOST_ROWS or features > MOST_FEATURES:
        raise ValueError(
            f"Working in fractions is for at most {MOST_ROWS:,} rows and {MOST_FEATURES} weights, "
            f"not {rows:,} and {features:,}. Take a part of the data."
        )


def check_unscaled(scaling: object) -> None:
    if scaling is not None:
        raise ValueError(
            "scale=True works on standardised columns, which are no simple fractions. Leave it out, or scale "
            "X yourself."
        )


def exact_patterns(run: Run) -> tuple[Training, np.ndarray, np.ndarray, np.ndarray]:
    """What a run was trained on, and its patterns, signs and targets in fractions."""
    training = run._problem()
    check_unscaled(run.scaling)
    rows, width = len(training.signs), len(run.a)
    check_size(rows, width - 1)
    Y = training.patterns.Y[:rows, :width]
    return training, rationals(Y), rationals(training.signs), rationals(training.b)


class Record:
    """A run's recorded corrections, and its replay."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.training, Y, signs, b = exact_patterns(run)
        if isinstance(self.training.rule, Winnow | Newton | HoKashyap | Pseudoinverse):
            raise ValueError(
                f"{run.name} does not step by adding multiples of the patterns, so its steps cannot be "
                "replayed in fractions. run.table() shows them in decimals."
            )
        rule = self.training.rule
        if self.training.drawn or rule.batch == "mean" or (rule.batch and rule.penalty):
            raise ValueError(
                'Steps with order="random_mistake", batch="mean" or a batch penalty cannot be replayed in '
                "fractions. run.table() shows them in decimals."
            )
        counts, entries = run._entries()
        notes, path = dict(zip(NOTES, entries[1:].T)), entries[:, len(NOTES) :]
        order = np.arange(len(Y)) if run.order is None else run.order
        ks = notes["pass"]
        if not self.training.rule.batch:
            ks = (ks - 1) * len(Y) + np.argsort(order)[notes["row"].astype(int)] + 1
        schedule = Schedule.through(ks, notes["rate"])
        if run.thinned and schedule.power is None:
            raise ValueError("This run's path is thinned, which lost its rates. Lower max_epochs.")
        self.kept = dict(zip(counts[1:].tolist(), zip(ks, path[1:])))
        """For each correction that was kept, its visit and the weights after it."""
        self.replay = Replay(ExactRule(rule), Y, signs, b, schedule, rationals(path[0]), order.tolist())

    def visits(self) -> Iterator[Step]:
        """The run's visits, for as long as floats and fractions take the same decisions.

        They part when the floats overflow, or when a score comes within rounding of its target.
        """
        size = float(abs(self.replay.start.a).max())
        for step in self.replay.visits():
            corrections = step.corrections
            if step.epoch > self.run.epochs or corrections > self.run.corrections:
                return
            if step.corrects and corrections in self.kept:
                k, a = self.kept[corrections]
                if k != step.k or not np.isfinite(a).all():
                    return
                size = max(size, abs(a).max())
                if abs(step.a - a).max() > AGREEMENT * size:
                    raise ValueError(
                        f"Correction {corrections} of this run is not what its rule gives exactly."
                    )
            yield step
