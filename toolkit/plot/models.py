"""One way to ask any classifier about points: our results, estimators, and whatever else has scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from toolkit.checks import check_classes, check_matrix, column_names, match_columns
from toolkit.descent.run import Run
from toolkit.dual.fit import Fit, Separability
from toolkit.results import Classifier, Status

LEAST, MOST = 1e-300, 1e300
"""The range of a lead. Within it, contours can be interpolated."""

MOST_CLASSES = 100
"""More labels than this are measurements, not classes."""


def leads(scores: np.ndarray, winners: np.ndarray, classes: int) -> np.ndarray:
    """How far each class is ahead of the rest at each point: above 0 for the winner and for no other.

    The sign comes from the prediction, so ties, overflows and votes go as they do in `predict`.
    """
    if scores.ndim == 1:
        sizes = abs(scores[:, None])
    elif scores.shape[1] == classes:
        second, first = np.sort(scores)[:, -2:, None].transpose(1, 0, 2)
        sizes = np.where(scores == first, first - second, first - scores)
    else:  # one score per pair
        sizes = np.ones(1)
    sizes = np.nan_to_num(sizes, nan=1).clip(LEAST, MOST)
    return np.where(winners[:, None] == np.arange(classes), sizes, -sizes)


def classes_in(labels: Any) -> tuple[Any, ...]:
    distinct = set(np.asarray(labels, dtype=object).flat)
    classes = tuple(distinct) if len(distinct) == 1 else check_classes(labels, np.size(labels))[1]
    if len(classes) > MOST_CLASSES:
        raise ValueError(f"labels has {len(classes):,} different values. At most {MOST_CLASSES} are drawn.")
    return classes


def membership(labels: Any, classes: tuple[Any, ...], rows: int) -> np.ndarray:
    """Whether each row is in each class."""
    given = np.asarray(labels, dtype=object).ravel()
    if len(given) != rows:
        raise ValueError(f"X has {rows} rows but labels has {len(given)}. Give one label per row.")
    own = given[:, None] == np.array(classes, dtype=object)
    if not (known := own.any(1)).all():
        row = int(known.argmin())
        raise ValueError(f"labels has {given[row]!r} in row {row}, but the result's classes are {classes}.")
    return own


def trained_names(result: Any) -> tuple[str, ...] | None:
    names = result.names if isinstance(result, Classifier) else getattr(result, "feature_names_in_", None)
    return None if names is None else tuple(names)


def used_columns(X: Any, results: list[Any]) -> Any:
    """A data frame without the columns that no result was trained on, such as its labels."""
    wanted = [trained_names(result) for result in results]
    if not results or None in wanted or (given := column_names(X)) is None:
        return X
    used = {name for names in wanted for name in match_columns(X, names).columns}
    return X[[name for name in given if name in used]]


def check_result(result: Any) -> Any:
    result = result.fit if isinstance(result, Separability) else result
    if not hasattr(result, "decision_function") or np.ndim(getattr(result, "status", 0)):
        kind = type(result).__name__
        raise ValueError(f"A result must be one classifier with a decision_function, and this {kind} is not.")
    return result


@dataclass(frozen=True)
class Subject:
    """A result, asked about points in the columns of the X that is drawn."""

    result: Any
    classes: tuple[Any, ...]
    X: Any
    """As the user gave it, perhaps a data frame."""
    transform: Callable[[Any], Any] | None

    @staticmethod
    def of(result: Any, X: Any, labels: Any, transform: Callable[[Any], Any] | None) -> "Subject":
        classes = getattr(result, "classes", getattr(result, "classes_", None))
        own = classes_in(labels) if classes is None else tuple(np.asarray(classes, object).tolist())
        return Subject(result, own, X, transform)

    def inputs(self, points: np.ndarray) -> Any:
        """What the result takes for these points."""
        if self.transform is not None:
            return self.transform(points)
        given, wanted = column_names(self.X), trained_names(self.result)
        if given is None or wanted is None:
            return points
        return match_columns(type(self.X)(dict(zip(given, points.T))), wanted)

    @property
    def predicts(self) -> bool:
        return not (isinstance(self.result, Fit) and self.result.status == Status.NOT_SEPARABLE)

    @property
    def has_margins(self) -> bool:
        return len(self.classes) == 2 and (isinstance(self.result, Fit) or hasattr(self.result, "support_"))

    @np.errstate(all="ignore")  # diverged weights overflow
    def ask(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's scores, and its `leads`."""
        inputs = self.inputs(points)
        scores = np.asarray(self.result.decision_function(inputs), float)
        scores = scores[:, 0] if scores.shape[1:] == (1,) else scores
        if hasattr(self.result, "predict") and not (isinstance(self.result, Classifier) and scores.ndim == 1):
            winners = (np.reshape(self.result.predict(inputs), (-1, 1)) == np.array(self.classes)).argmax(1)
        else:  # this spares a kernel's second evaluation
            winners = scores > 0 if scores.ndim == 1 else scores.argmax(1)
        return scores, leads(scores, winners, len(self.classes))

    def trained_on(self, points: np.ndarray) -> bool:
        """Support vectors and witnesses name training rows, which a test set does not have."""
        result, features = self.result, check_matrix(self.inputs(points))
        if isinstance(result, Fit):
            return np.array_equal(result.X, features.astype(result.X.dtype))
        if isinstance(result, Run):
            return np.array_equal(result._rows(), features)  # type: ignore[arg-type]
        if not hasattr(result, "support_vectors_") or result.support_.max(initial=0) >= len(features):
            return False
        return np.array_equal(result.support_vectors_, features[result.support_])
