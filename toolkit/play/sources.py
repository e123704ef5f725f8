"""Points to start from: the examples, and two columns and two classes of the user's own data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from toolkit import datasets
from toolkit.checks import check_classes, check_matrix, column_names
from toolkit.play.scene import MOST_POINTS, Scene
from toolkit.scaling import standardising

ROOM = 1.3
"""The view is this much wider than the points."""
ALIKE = 3
"""The axes share a scale, and the view takes in the origin, if that costs no more than this factor."""
STANDARDISED = ", standardised"


def view_of(X: np.ndarray) -> list[float]:
    if not len(X):
        return list(Scene.view)
    low, high = X.min(0), X.max(0)
    near = np.maximum(low, -high) <= (high - low) / ALIKE
    low, high = np.where(near, np.minimum(low, 0), low), np.where(near, np.maximum(high, 0), high)
    spans = np.where(high > low, high - low, np.maximum(abs(high), 1))
    if spans.max() <= ALIKE * spans.min():
        spans[:] = spans.max()
    return ((low + high)[:, None] / 2 + ROOM / 2 * np.outer(spans, [-1, 1])).ravel().tolist()


def placed(
    X: Any, signs: Any, classes: Sequence[Any] = Scene.classes, names: Sequence[str] = Scene.names
) -> dict[str, Any]:
    """The fields of a scene that hold these points."""
    X = np.asarray(X, float)
    points = [[*row, int(sign > 0)] for row, sign in zip(X.tolist(), signs)]
    return {"points": points, "classes": classes, "names": names, "view": view_of(X)}


def standardised(scene: Scene) -> dict[str, Any]:
    X = check_matrix(scene.X)
    names = [name.removesuffix(STANDARDISED) + STANDARDISED for name in scene.names]
    return placed(standardising(X).rows(X), scene.signs, scene.classes, names)


def clouds(count: int) -> dict[str, Any]:
    """Two that overlap."""
    signs = np.resize([1, -1], count)
    noise = np.random.default_rng(3).normal(0, 1.7, (count, 2))
    return placed((np.outer(signs, [2, 1.4]) + noise).round(2), signs)


def _arcs(turn: float, radii: Sequence[float], shift: Sequence[float]) -> dict[str, Any]:
    """A noisy arc for each class."""
    signs, angles = np.resize([1, -1], 60), np.linspace(0, turn, 60)
    arcs = np.resize(radii, 60)[:, None] * np.c_[np.cos(angles), np.sin(angles)] + np.outer(signs, shift)
    return placed((arcs + np.random.default_rng(0).normal(0, 0.22, arcs.shape)).round(2), signs)


def _pair(positive: int, negative: int) -> dict[str, Any]:
    return placed(*datasets.pair(positive, negative), (f"ω{negative}", f"ω{positive}"))


_POSITIVE = [[0.5, 2], [2.5, 0.5], [2, 3], [3.5, 2], [-1.5, 3.8], [4, -0.4]]
_NEGATIVE = [[-0.5, -1], [-3.5, 1], [-2, -2], [2, -3.2], [-3.5, -2.6], [-1, -3.4]]
EXAMPLES: dict[str, Callable[[], dict[str, Any]]] = {
    "Two clouds": partial(placed, _POSITIVE + _NEGATIVE, np.repeat([1, -1], 6)),
    "Overlapping clouds": partial(clouds, 60),
    "XOR": partial(placed, [[1, 1], [-1, -1], [1, -1], [-1, 1]], [-1, -1, 1, 1]),
    "Rings": partial(_arcs, 2 * np.pi, [1.3, 3.4], [0, 0]),
    "Moons": partial(_arcs, np.pi, [2.4, -2.4], [-1.2, -0.6]),
    "Study: three patterns": lambda: placed(*datasets.three_patterns()) | {"view": [-2.5, 2.5, -2.5, 2.5]},
    **{f"Study: ω{i} and ω{j}": partial(_pair, i, j) for i in range(1, 5) for j in range(i + 1, 5)},
    "Empty": partial(placed, [], []),
}


@dataclass(frozen=True, eq=False)
class Source:
    """The user's own data, with all its columns and classes."""

    X: np.ndarray
    labels: np.ndarray
    names: Sequence[str]
    classes: Sequence[Any]

    @classmethod
    def of(cls, X: Any, labels: Any, names: Sequence[str] | None = None) -> "Source":
        names, X = names or column_names(X), np.array(check_matrix(X))
        if X.shape[1] < 2:
            raise ValueError("The playground shows a plane, so it needs at least two columns of features.")
        labels, classes = check_classes(labels, len(X))
        return cls(X, labels.copy(), names or [f"column {i + 1}" for i in range(X.shape[1])], classes)

    def chosen(self, columns: Sequence[int], classes: Sequence[int]) -> tuple[dict[str, Any], str]:
        """The fields of a scene, for two columns and the classes (negative, positive), and a note."""
        (across, up), pair = columns, [self.classes[index] for index in classes]
        groups = [np.flatnonzero(self.labels == label) for label in pair]
        total, note = sum(map(len, groups)), ""
        if total > MOST_POINTS:
            first = int(np.clip(round(MOST_POINTS * len(groups[0]) / total), 1, MOST_POINTS - 1))
            shuffled = np.random.default_rng(0).permutation
            groups = [shuffled(groups[0])[:first], shuffled(groups[1])[: MOST_POINTS - first]]
            note = f"This is a random sample: {MOST_POINTS} of the {total:,} rows."
        rows = np.sort(np.concatenate(groups))
        names = [self.names[across], self.names[up]]
        return placed(self.X[rows][:, [across, up]], self.labels[rows] == pair[1], pair, names), note
