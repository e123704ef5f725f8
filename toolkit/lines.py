"""A hyperplane that the user gives, as a classifier."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from toolkit.checks import check_classes, check_real, check_vector
from toolkit.results import Classifier, equation, linear_scores
from toolkit.runtime import Array, pytree


@pytree
class Line(Classifier):
    """It was not trained, so its `status` and `errors` are None."""

    weights: Array
    offset: Any

    def _scores(self, X: Any) -> Array:
        return linear_scores(X, self.weights, self.offset)

    def equation(self, names: Sequence[str] | None = None) -> str:
        return f"g(x) = {equation(self.offset, self.weights, names)}"

    @property
    def advice(self) -> str:
        return "This line was given, not trained. Try it with score(X, labels) or tk.check.svm."

    def __repr__(self) -> str:
        if not isinstance(self.offset, float):
            return f"{self.name}: a traced result with batch shape {np.shape(self.offset)}"
        return f"{self.name}: {self.equation()}"


def line(weights: Any, offset: Any = 0, *, classes: Sequence[Any] = (-1, 1)) -> Line:
    """The classifier g(x) = w·x + offset, for any weights.

    Args:
        weights: w, one per feature.
        offset: The constant term.
        classes: The labels (negative, positive).

    >>> tk.line([1, 1], -1).predict([[0, 0], [2, 0]]).tolist()
    [-1, 1]
    """
    features = len(weights) if isinstance(weights, Sequence) else np.size(weights)
    if not features:
        raise ValueError("weights is empty. Give one per feature.")
    if np.shape(classes) != (2,) or classes[0] == classes[1]:
        raise ValueError(f"classes must be two different labels, (negative, positive), not {classes!r}.")
    return Line(
        name="Line",
        classes=tuple(check_classes(classes, 2)[0].tolist()),
        status=None,
        errors=None,
        weights=check_vector(weights, "weights", features, "one per feature", scalar=True).copy(),
        offset=check_real(offset, "offset"),
    )
