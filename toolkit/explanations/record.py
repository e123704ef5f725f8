"""From a `Run` to its exact replay, which is checked against what the run recorded."""

from collections.abc import Iterator

import numpy as np

from toolkit.algorithms.kernel_perceptron import KernelRun
from toolkit.algorithms.squares import HoKashyap, Pseudoinverse
from toolkit.algorithms.winnow import Winnow
from toolkit.descent.journal import NOTES
from toolkit.descent.newton import Newton
from toolkit.descent.run import Run, Training
from toolkit.explanations.numerals import rationals
from toolkit.explanations.replay import ExactRule, Rates, Replay, Step

MOST_ROWS, MOST_FEATURES = 2000, 20
"""Exact arithmetic on more would keep a user waiting, and no page could hold it."""
AGREEMENT = 1e-7
"""How far a run may be from its replay, relative to its largest weight so far."""


def check_small(rows: int, features: int) -> None:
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
    training, Y = run._problem(), run._patterns()
    check_small(len(Y), Y.shape[1] - 1)
    check_unscaled(run.columns if isinstance(run, KernelRun) else run.scaling)
    return training, rationals(Y), rationals(training.signs), rationals(training.b)


class Record:
    """A run's recorded corrections, and its replay."""

    def __init__(self, run: Run) -> None:
        self.training, Y, signs, b = exact_patterns(run)
        self.run, self.drawn, rule = run, self.training.drawn, self.training.rule
        if isinstance(rule, Winnow | Newton | HoKashyap | Pseudoinverse):
            raise ValueError(
                f"{run.name} does not step by adding multiples of the patterns, so its steps cannot be "
                "replayed in fractions. run.table() shows them in decimals."
            )
        counts, entries = run._entries()
        notes, path = dict(zip(NOTES, entries[1:].T)), entries[:, len(NOTES) :]
        ks, rows = notes["pass"], notes["row"].astype(int)
        order = np.arange(len(Y)) if run.order is None else run.order
        if self.drawn and len(rows):  # every visit was a correction, so the rows drawn make one long pass
            ks, order = counts[1:], rows
        elif not rule.batch:
            ks = (ks - 1) * len(Y) + order.argsort()[rows] + 1
        schedule = Rates.through(ks, notes["rate"])
        if run.thinned and (self.drawn or schedule.power is None):
            raise ValueError("This run's path is thinned, which lost its rows or rates. Lower its budget.")
        self._kept = dict(zip(counts[1:].tolist(), zip(ks, path[1:])))
        self.replay = Replay(ExactRule(rule), Y, signs, b, schedule, rationals(path[0]), order.tolist())

    def visits(self) -> Iterator[Step]:
        """The run's visits, for as long as floats and fractions take the same decisions.

        They part when the floats overflow, or when a score comes within rounding of its target.
        """
        size = float(abs(self.replay.start.a).max())
        for step in self.replay.visits():
            if step.corrections > self.run.corrections or step.epoch > (1 if self.drawn else self.run.epochs):
                return
            if step.corrects and step.corrections in self._kept:
                k, a = self._kept[step.corrections]
                if k != step.k or not np.isfinite(a).all():
                    return
                size = max(size, abs(a).max())
                if abs(step.a - a).max() > AGREEMENT * size:
                    raise ValueError(f"Correction {step.corrections} of this run is not what its rule gives.")
            yield step
