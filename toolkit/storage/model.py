"""A classifier reduced to what prediction needs."""

from collections.abc import Iterator, Sequence
from typing import Any

from toolkit import criteria, datasets
from toolkit.algorithms.pairwise import coupled
from toolkit.checks import check_queries, is_sparse, match_columns
from toolkit.descent.losses import probabilities
from toolkit.dual.monomials import Monomials
from toolkit.dual.voting import Machines, most_votes, tally
from toolkit.files.data import Schema
from toolkit.kernels import Kernel
from toolkit.results import Classifier, Status, equation, linear_scores
from toolkit.runtime import Array, as_criterion, boundary, pytree, static
from toolkit.scaling import Scaling
from toolkit.tables import counted, listing, printable

LOSSES = ("squared", "relaxation", "least_squares", "logistic")
"""The criteria that give probabilities, which a file can name."""


@pytree
class Model(Classifier):
    """What `load` gives. It predicts as the saved result did, and knows nothing of the training rows."""

    status: Any = static()
    errors: Any = None
    features: int = static()
    """How many columns X has."""
    table: Schema | None = static(default=None)
    quadratic: bool = static(default=False)
    scaling: Scaling | None = None
    kernel: Kernel | None = None
    """None for hyperplanes in the user's units."""
    w: Array | None = None
    monomials: Monomials | None = static(default=None)
    support: Array | None = None
    coefficients: Array | None = None
    counts: tuple[int, ...] | None = static(default=None)
    offset: Array
    decision: str = static(default="sign")
    """What gives the class: the "sign" of one, the "largest" of one per class, or the pairs' "votes"."""
    loss: tuple[str, float] | None = static(default=None)
    """The criterion's name and b, if they give probabilities."""

    @property
    def schema(self) -> Schema:
        """The training file's columns. If they were not saved, a file holds just the features, in order."""
        return self.table or features_only([f"x{i + 1}" for i in range(self.features)], header=False)

    @property
    def weights(self) -> Array:
        if self.kernel is not None:
            raise ValueError("This model keeps no hyperplane in the user's units. Use decision_function.")
        return self.w

    def _rows(self, X: Any) -> tuple[Array, bool]:
        """The rows as the weights or the kernel take them, and whether they came as one flat point."""
        linear = self.kernel is None or (self.kernel.name == "linear" and self.w is not None)
        sparse = (linear or is_sparse(self.support)) and self.scaling is None
        points, single = check_queries(X, self.features, sparse)
        points = datasets.quadratic(points) if self.quadratic else points
        return points if self.scaling is None else self.scaling.rows(points), single

    def _bands(self, points: Array) -> Iterator[Array]:
        assert self.kernel is not None
        return Machines(
            kernel=self.kernel,
            support=self.support,
            coefficients=() if self.coefficients is None else self.coefficients,
            counts=self.counts,
            offsets=self.offset,
            weights=self.w,
            monomials=self.monomials,
        ).scores(points)

    def _scores(self, X: Any) -> Array:
        """By the calls that the saved result made, so that every bit is the same."""
        points, single = self._rows(X)
        if self.kernel is None:
            scores = linear_scores(points, self.w, self.offset)
        elif self.decision == "votes":
            scores = tally(self._bands(points), len(self.classes))
        elif self.decision == "largest":
            scores = boundary(points, self).xp.concatenate([band.T for band in self._bands(points)])
        elif self.monomials is not None:
            scores = self.monomials.scores(points, self.kernel.gamma, self.w) + self.offset
        else:
            scores = self.kernel.expansion(points, self.support, self.coefficients) + self.offset
        return scores[0] if single else scores

    def _choose(self, scores: Array) -> Array:
        if self.decision == "sign":
            return super()._choose(scores)
        return most_votes(scores) if self.decision == "votes" else scores.argmax(-1)

    def predict_proba(self, X: Any) -> Array:
        """Each row's probabilities, in the order of `classes`, if the loss gives them."""
        if self.loss is None:
            raise ValueError(
                "This model gives no probabilities, since its loss has none or was a user's own."
            )
        loss = as_criterion(getattr(criteria, self.loss[0])), self.loss[1]
        if self.decision == "sign":
            return probabilities(*loss, self.decision_function(X))
        points, single = self._rows(match_columns(X, self.names))
        chances = coupled(loss, self._bands(points), len(self.classes))
        return chances[0] if single else chances

    def equation(self, names: Sequence[str] | None = None) -> str:
        if self.decision != "sign":
            return f"{counted(len(self.offset), 'score')} for {len(self.classes)} classes"
        if self.kernel is not None:
            return f"g(x) = {equation(self.offset, [])} + Σ aᵢ k(xᵢ, x), {self.kernel}"
        given = list(self.schema.features if names is None else names)
        given = datasets.quadratic_names(given) if self.quadratic else given
        return f"g(x) = {equation(self.offset, self.weights, given, short=names is None)}"

    @property
    def advice(self) -> str:
        ending = "was given" if self.status is None else f"ended as {self.status}"
        return f"This model {ending}. Its file keeps only what prediction needs."

    def __repr__(self) -> str:
        title = f"{self.name}, loaded" + f": {self.status}" * isinstance(self.status, Status)
        names = f": {listing(self.table.features)}" if self.table else ""
        features = counted(self.features, "feature") + ", with their products" * self.quadratic + names
        return printable("\n  ".join([title, features, f"classes: {listing(self.classes)}"]))


def features_only(names: Sequence[str], header: bool) -> Schema:
    return Schema(columns=list(names), header=header, label="", sources={name: [] for name in names})
