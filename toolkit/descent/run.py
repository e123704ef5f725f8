"""The result of a descent procedure."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from jax import lax

from toolkit.criteria import Criterion
from toolkit.descent.journal import NOTES, Journal
from toolkit.descent.rules import Rule, stable_rate, total
from toolkit.patterns import Patterns
from toolkit.results import Classifier, Status, linear_scores, signed_distance
from toolkit.runtime import Array, Boundary, Ordinary, as_argument, pytree, static
from toolkit.tables import Table

POINTS_PER_CALL = (16, 256)
"""Weight vectors are evaluated in groups of these sizes, the first of which is also how many go at once."""


@dataclass(frozen=True, eq=False)
class Training:
    """What an ordinary call ran on. A traced call keeps none."""

    rule: Rule
    patterns: Patterns
    offset: bool
    signs: np.ndarray

    @property
    def criterion(self) -> Criterion:
        return self.rule.shown_criterion

    @property
    def b(self) -> np.ndarray:
        """Each row's target."""
        return self.patterns.b[: self.patterns.count]


def _totals(points: Array, criterion: Criterion, patterns: Patterns) -> Array:
    return lax.map(lambda a: total(criterion, a, patterns), points, batch_size=POINTS_PER_CALL[0])


def values_at(call: Boundary, criterion: Criterion, points: Array, patterns: Patterns) -> Array:
    """The criterion at each row of `points`."""
    Y = patterns.Y
    return call.map_rows(
        _totals, points, criterion, patterns, sizes=POINTS_PER_CALL, width=Y.shape[1], work=Y.size
    )


@pytree
class Run(Classifier):
    """Final weights, how the run ended, and the way there."""

    a: Array
    """The offset and then the weights."""
    lowest_score: Any
    """The least of the training patterns' scores."""
    corrections: Any
    epochs: Any
    """Passes begun, or steps for a batch."""
    mistakes: Array
    """How many corrections each row took part in."""
    order: Array | None
    """The rows in the order visited, or None for the order given."""
    witness: Array | None
    """With NOT_SEPARABLE: weights on the rows, whose mean is the same point in both classes."""
    journal: Journal | None
    last: Array
    """The weights after the last correction, which a rule need not report as its answer."""
    problem: Training | None = static()

    @property
    def weights(self) -> Array:
        return self.a[..., 1:]

    @property
    def offset(self) -> Array:
        return self.a[..., 0][()]

    @property
    def margin(self) -> Array:
        """The distance from the boundary to the worst training row: negative if that is misclassified."""
        return signed_distance(self.lowest_score, self.weights)

    def _scores(self, X: Any) -> Array:
        return linear_scores(X, self.weights, self.offset)

    def equation(self, names: Sequence[str] | None = None) -> str:
        return f"g(x) = {self._formulas(self.a, self._rows(), names)[0]}"

    def _rows(self) -> np.ndarray | None:
        """The training rows, which a traced run does not keep."""
        if self.problem is None:
            return None
        signs = self.problem.signs
        return self.problem.patterns.Y[: len(signs), 1 : len(self.a)] * signs[:, None]

    def _entries(self) -> tuple[np.ndarray, np.ndarray]:
        if self.journal is None:
            raise ValueError("This run kept no path. Call it again with record=True.")
        if np.ndim(self.corrections):
            raise ValueError("A batch has one path per member. Pick one: jax.tree.map(lambda x: x[0], runs).")
        return self.journal.read(int(self.corrections), np.asarray(self.last))

    @property
    def path(self) -> np.ndarray | None:
        """The start, then (offset, weights) after each correction. None with `record=False`."""
        return None if self.journal is None else self._entries()[1][:, len(NOTES) :]

    @property
    def steps(self) -> np.ndarray:
        """The number of the correction behind each row of `path`, 0 being the start."""
        return self._entries()[0]

    @property
    def thinned(self) -> bool:
        """Whether `path` skips corrections to stay within its memory. `steps` says which it holds."""
        return self.journal is not None and bool(np.any(self.journal.stride > 1))

    def _problem(self) -> Training:
        if self.problem is None:
            raise ValueError("A traced run keeps no data. Call it outside jit, vmap and grad for this.")
        return self.problem

    def _criterion(self) -> Criterion:
        return as_argument(self._problem().criterion, "criterion", (), (), ())

    @property
    def values(self) -> np.ndarray:
        """The criterion at each row of `path`."""
        path = self._entries()[1][:, len(NOTES) :]
        return values_at(Ordinary(), self._criterion(), path, self._problem().patterns)

    def table(self, names: Sequence[str] | None = None) -> Table:
        """The start and each correction: pass, row, score, rate, the new weights and the criterion.

        Rows count from 0, and the score is the one before the correction. A batch step has no row, and
        shows its lowest score. `names` heads the columns of the weights.
        """
        counts, entries = self._entries()
        names = self._weight_names() if names is None else names
        names = [f"a{i}" for i in range(len(self.a))] if names is None else ["offset", *names]
        if len(names) != len(self.a):
            raise ValueError(f"names must have {len(self.a) - 1} entries, not {len(names) - 1}.")
        rows = []
        for count, (epoch, row, score, rate, *a), value in zip(
            counts.tolist(), entries.tolist(), self.values
        ):
            notes = (int(epoch), int(row) if row >= 0 else None, score, rate) if count else (None,) * 4
            rows.append((count, *notes, *a, float(value)))
        return Table(["step", *NOTES, *names, "criterion"], rows, self._thinning())

    def _weight_names(self) -> Sequence[str] | None:
        return self.names

    def _thinning(self) -> str:
        return f"The path is thinned to one correction in {self.steps[1]}." if self.thinned else ""

    def _facts(self) -> list[str]:
        passes = f"{self.epochs} pass{'es' * (self.epochs != 1)}"
        facts = [
            f"{self.corrections} correction{'s' * (self.corrections != 1)} in {passes}",
            *super()._facts(),
        ]
        return [*facts, f"path thinned to one correction in {self.steps[1]}"] if self.thinned else facts

    @property
    def advice(self) -> str:
        advice = super().advice
        if self.status != Status.DIVERGED or self.problem is None:
            return advice
        rule, safe = self.problem.rule, np.inf
        if rule.is_gradient_step:
            safe = (
                Ordinary().run(stable_rate, self._criterion(), self.problem.patterns, batch=rule.batch)
                / rule.factor
            )
        if not 0 < safe < np.inf:
            return advice.replace(Rule.remedy, rule.remedy)
        return f"{advice} On these data a safe rate is {safe:.3g}; the limit is {2 * safe:.6g}."
