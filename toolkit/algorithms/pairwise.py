"""A descent procedure for many classes: one run for each pair of them, and a vote."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any, ClassVar

import numpy as np

from toolkit.checks import check_queries
from toolkit.criteria import Criterion
from toolkit.descent.losses import probabilities
from toolkit.descent.run import Run
from toolkit.dual.voting import WORST_FIRST, Machines, most_votes, tally
from toolkit.kernels import Kernel
from toolkit.results import Classifier, Status
from toolkit.runtime import Array, pytree

LEAST_CHANCE = 1e-100
"""A loss may clip a probability to 0, and odds must be finite."""


def coupled(loss: tuple[Criterion, Any] | None, bands: Iterable[Array], classes: int) -> Array:
    """Each class's probability, from the pairs' scores: in proportion to 1 / (1 + the odds against it).

    That is exact if the pairs' probabilities agree with one distribution over all the classes.
    """
    if loss is None:
        raise ValueError("These runs give no probabilities, since each row had a target b of its own.")
    (first, second), parts = np.triu_indices(classes, 1), []
    for band in bands:
        chances = np.maximum(probabilities(*loss, band), LEAST_CHANCE)
        odds, against = chances[..., 0] / chances[..., 1], np.zeros((classes, band.shape[1]))
        np.add.at(against, first, odds)
        np.add.at(against, second, 1 / odds)
        shares = 1 / (1 + against)
        parts.append((shares / shares.sum(0)).T)
    return np.concatenate(parts)


@pytree
class PairwiseRuns(Classifier):
    """Runs that choose among many classes, by the votes that `tk.svm(multiclass="ovo")` takes."""

    fits: list[Run]
    """One for each pair (0, 1), (0, 2), … on its own rows, with the later class positive."""
    X: Array
    labels: Array

    errors: ClassVar[Any] = property(lambda self: (self.predict(self.X) != self.labels).sum())  # type: ignore[misc]

    @classmethod
    def of(cls, fits: list[Run], X: Array, labels: Array) -> "PairwiseRuns":
        return cls(  # type: ignore[call-arg]
            name=f"{fits[0].name}, one against one",
            classes=tuple(np.unique(labels).tolist()),
            status=min((run.status for run in fits), key=WORST_FIRST.index),
            fits=fits,
            X=X,
            labels=labels,
        )

    @property
    def statuses(self) -> list[Status]:
        return [run.status for run in self.fits]

    def fit_of(self, member: int) -> Run:
        return self.fits[member]

    @property
    def loss(self) -> tuple[Criterion, Any] | None:
        return self.fits[0].loss

    def machines(self) -> Machines:
        """A pair's first class is positive."""
        a = -np.array([run.a for run in self.fits])
        return Machines(
            kernel=Kernel(name="linear"), support=None, coefficients=(), offsets=a[:, 0], weights=a[:, 1:]
        )

    def _scores(self, X: Any) -> Array:
        points, single = check_queries(X, self.X.shape[1])
        scores = tally(self.machines().scores(points), len(self.classes))
        return scores[0] if single else scores

    def _choose(self, scores: Array) -> Array:
        return most_votes(scores)

    def predict_proba(self, X: Any) -> Array:
        points, single = check_queries(X, self.X.shape[1])
        chances = coupled(self.loss, self.machines().scores(points), len(self.classes))
        return chances[0] if single else chances

    def equation(self, names: Sequence[str] | None = None) -> str:
        """A line for each run."""
        pairs = zip(combinations(self.classes, 2), self.fits)
        return "\n".join(f"Class {a} against {b}: {run.equation(names)}" for (a, b), run in pairs)
