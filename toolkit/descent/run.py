"""The result of a descent procedure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np
from jax import lax

from toolkit.criteria import Criterion
from toolkit.descent import advice
from toolkit.descent.journal import NOTES, Journal
from toolkit.descent.losses import probabilities
from toolkit.descent.minimisers import Minimiser
from toolkit.descent.rules import Rule, stable_rate, total
from toolkit.patterns import Patterns
from toolkit.results import Classifier, Status, linear_scores, signed_distance
from toolkit.runtime import Array, Boundary, Ordinary, as_criterion, pytree, static
from toolkit.scaling import Scaling
from toolkit.tables import Table, counted

POINTS_PER_CALL = (16, 256)
"""Weight vectors are evaluated in groups of these sizes, the first of which is also how many go at once."""


@dataclass(frozen=True, eq=False)
class Training:
    """What an ordinary call ran on. A traced call keeps none."""

    rule: Rule
    patterns: Patterns
    """In the user's units, as the path is."""
    offset: bool
    signs: np.ndarray
    trained: Patterns
    """What the steps saw: the same, or with `scale=True` the standardised patterns."""
    drawn: bool
    """Whether the rows to correct were drawn at random."""

    @property
    def criterion(self) -> Criterion:
        return self.rule.shown_criterion

    @property
    def b(self) -> np.ndarray:
        """Each row's target."""
        return self.patterns.b[: self.patterns.count]


def _totals(points: Array, criterion: Criterion, patterns: Patterns, penalty: Array | None) -> Array:
    return lax.map(lambda a: total(criterion, a, patterns, penalty), points, batch_size=POINTS_PER_CALL[0])


def _stable_rate(rule: Rule, patterns: Patterns) -> Array:
    return stable_rate(rule.criterion, patterns, bool(rule.batch), rule.penalty)


def values_at(
    call: Boundary, criterion: Criterion, points: Array, patterns: Patterns, penalty: Array | None = None
) -> Array:
    """The criterion at each row of `points`."""
    Y = patterns.Y
    return call.map_rows(
        _totals, points, criterion, patterns, penalty, sizes=POINTS_PER_CALL, width=Y.shape[1], work=Y.size
    )


@pytree
class Run(Classifier):
    """Final weights, how the run ended, and the way there."""

    a: Array
    """The offset and then the weights."""
    lowest_score: Any
    """The least of the training patterns' scores."""
    unbounded: Any
    """Whether the criterion has turned out to have no minimum."""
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
    scaling: Scaling | None
    """With `scale=True`: the way to the user's units from those of `journal` and `last`."""
    loss: tuple[Criterion, Any] | None
    """The criterion and b, if all the rows share one b."""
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

    def predict_proba(self, X: Any) -> Array:
        """Each row's probabilities, in the order of `classes`: those at which its score minimises the loss.

        A loss gives them if it is smooth and convex, and falls at a score of 0. Any other raises.
        """
        if self.loss is None:
            raise ValueError("This run gives no probabilities, since each row had a target b of its own.")
        return probabilities(*self.loss, self.decision_function(X))

    def equation(self, names: Sequence[str] | None = None) -> str:
        return f"g(x) = {self._formulas(self.a, self._rows(), names)[0]}"

    def _patterns(self) -> np.ndarray:
        """The signed patterns y, in the user's units and without padding."""
        return self._problem().patterns.Y[: len(self.mistakes), : len(self.a)]

    def _rows(self) -> Array:
        """The training rows, which a traced run does not keep."""
        return None if self.problem is None else self._patterns()[:, 1:] * self.problem.signs[:, None]

    def _fixed_rate(self) -> float | None:
        """The rate of every recorded correction, if they share one."""
        rates = set() if self.journal is None else set(self._entries()[1][1:, NOTES.index("rate")])
        return rates.pop() if len(rates) == 1 else None

    def _entries(self) -> tuple[np.ndarray, np.ndarray]:
        if self.journal is None:
            raise ValueError("This run kept no path. Call it again with record=True.")
        if np.ndim(self.corrections):
            raise ValueError("A batch has one path per member. Pick one: jax.tree.map(lambda x: x[0], runs).")
        return self.journal.read(int(self.corrections), np.asarray(self.last))

    @property
    def path(self) -> np.ndarray | None:
        """The start, then (offset, weights) after each correction. None with `record=False`."""
        if self.journal is None:
            return None
        path = self._entries()[1][:, len(NOTES) :]
        with np.errstate(all="ignore"):  # diverged weights overflow
            return path if self.scaling is None else jax.device_get(self.scaling).to_user(path)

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
        return as_criterion(self._problem().criterion)

    @property
    def values(self) -> np.ndarray:
        """The criterion that was descended, with any penalty, at each row of `path`."""
        path, problem = self._entries()[1][:, len(NOTES) :], self._problem()
        return values_at(Ordinary(), self._criterion(), path, problem.trained, problem.rule.penalty)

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
            counts.tolist(), np.c_[entries[:, : len(NOTES)], self.path].tolist(), self.values
        ):
            notes = (int(epoch), int(row) if row >= 0 else None, score, rate) if count else (None,) * 4
            rows.append((count, *notes, *a, float(value)))
        return Table(["step", *NOTES, *names, "criterion"], rows, self._thinning())

    def _weight_names(self) -> Sequence[str] | None:
        return self.names

    def _thinning(self) -> str:
        return f"The path is thinned to one correction in {self.steps[1]}." if self.thinned else ""

    def _facts(self) -> list[str]:
        made = f"{counted(self.corrections, 'correction')} in {counted(self.epochs, 'pass')}"
        facts = [made, *super()._facts()]
        return [*facts, f"path thinned to one correction in {self.steps[1]}"] if self.thinned else facts

    @property
    def advice(self) -> str:
        general, problem = super().advice, self.problem
        if self.unbounded:
            return advice.NO_MINIMUM
        if problem is None or self.status == Status.CONVERGED:
            return general
        if self.status == Status.NOT_SEPARABLE:
            return general if problem.offset else advice.NOT_THROUGH_ORIGIN
        if self.status == Status.DIVERGED:
            return advice.on_divergence(general, problem.rule, self._safe_rate())
        on_scale = self._on_scale()
        if self.status == Status.MAX_STEPS and isinstance(problem.rule, Minimiser):  # it needs no separator
            return f"The budget ran out short of the minimum. {on_scale or advice.on_budget(problem.rule)}"
        if self.status == Status.STALLED and problem.rule.solves and isinstance(problem.rule, Minimiser):
            return f"{general} {advice.NO_SOLVE}"
        return f"{general} {on_scale}".strip()

    def _on_scale(self) -> str:
        problem = self._problem()
        if problem.rule.solves or self.scaling is not None:
            return ""
        return advice.on_scale(self._rows(), problem.offset)

    def _safe_rate(self) -> float:
        """Infinity unless the steps follow the gradient of a criterion with curvature."""
        rule, patterns = self._problem().rule, self._problem().trained
        if rule.solves or not (rule.is_gradient_step or rule.penalty):
            return np.inf
        rate = Ordinary().run(_stable_rate, replace(rule, criterion=self._criterion()), patterns)
        return rate / rule.rate_factor(patterns)
