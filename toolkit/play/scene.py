"""All that the user has chosen, as plain data. It comes from a page or a link, so it is checked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from toolkit import criteria, datasets
from toolkit.criteria import Criterion

MOST_POINTS = 300
"""More would hide each other, and slow the dragging."""
MOST_PASSES, DEGREES = 1000, (2, 3, 4, 5)
LARGEST_NUMBER = 1e100
"""A greater number has overflowed, or its square soon will."""


class Method(NamedTuple):
    title: str
    function: str
    """Its name in `tk`."""
    criterion: Criterion | None
    """What weight space shows. None stands for the user's own."""
    b: float
    """The target of the scores, or its default if it is one of the `options`."""
    options: tuple[str, ...]
    """The fields of the scene that are keywords of the function."""


_DESCENT = ("rate", "b", "batch", "max_epochs", "offset", "start")
METHODS = {
    "perceptron": Method("Perceptron", "perceptron", criteria.perceptron, 0, _DESCENT),
    "relaxation": Method("Relaxation", "relaxation", criteria.relaxation, 1, _DESCENT),
    "lms": Method("LMS", "lms", criteria.least_squares, 1, _DESCENT),
    "logistic": Method(
        "Logistic regression", "logistic", criteria.logistic, 0, ("penalty", "offset", "start")
    ),
    "svm": Method("SVM", "svm", criteria.perceptron, 1, ("C", "kernel", "offset")),
    "own": Method("Your criterion", "descend", None, 1, (*_DESCENT, "penalty")),
}
KERNELS = {"linear": (), "poly": ("gamma", "degree"), "rbf": ("gamma",)}
"""The further options of each."""


@dataclass(frozen=True)
class Scene:
    points: Sequence[Sequence[float]] = ()
    """Rows of (x₁, x₂, side), where the side is an index into `classes`."""
    classes: Sequence[Any] = (-1, 1)
    """The labels (negative, positive)."""
    names: Sequence[str] = ("x₁", "x₂")
    view: Sequence[float] = (-5, 5, -5, 5)
    """Data space's left, right, bottom and top."""
    method: str = "svm"
    rate: float | None = None
    b: float = 1
    batch: bool = False
    max_epochs: int = 100
    penalty: float = 0.01
    C: float | None = None
    kernel: str = "linear"
    gamma: float | None = None
    degree: int = 2
    quadratic: bool = False
    offset: bool = True
    start: Sequence[float] | None = None
    step: int | None = None
    """The row of the run's path to show, in place of its result."""
    by_hand: Sequence[float] | None = None
    """(offset, weights) to show in place of either."""
    reach: float | None = None
    """How far weight space extended in the last frame. It stays while it suits, to hold the picture still."""
    witnesses: Sequence[int] = ()
    """The rows of the last frame's witness. They stay while they still give one, for the same reason."""

    @cached_property
    def X(self) -> np.ndarray:
        return np.array(self.points, float).reshape(-1, 3)[:, :2]

    @cached_property
    def signs(self) -> np.ndarray:
        return np.array([1 if side else -1 for *_, side in self.points], int)

    @property
    def labels(self) -> np.ndarray:
        return np.array(self.classes)[(self.signs > 0).astype(int)]

    @property
    def options(self) -> tuple[str, ...]:
        """The fields that apply."""
        options = METHODS[self.method].options
        return options + (KERNELS[self.kernel] if "kernel" in options else ())

    @property
    def has_weights(self) -> bool:
        return "kernel" not in self.options or self.kernel == "linear"

    @property
    def is_quadratic(self) -> bool:
        return self.quadratic and self.has_weights

    @property
    def is_straight(self) -> bool:
        return self.has_weights and not self.quadratic

    def features(self, X: np.ndarray) -> np.ndarray:
        """Points of the plane, as the method takes them."""
        return datasets.quadratic(X) if self.is_quadratic else X


Check = Callable[[Any], bool]


def _number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < LARGEST_NUMBER


def _flag(value: Any) -> bool:
    return isinstance(value, bool)


def _text(value: Any) -> bool:
    return isinstance(value, str)


def _whole(allowed: Sequence[int]) -> Check:
    return lambda value: type(value) is int and value in allowed


def _optional(check: Check) -> Check:
    return lambda value: value is None or check(value)


def _list(check: Check, lengths: Sequence[int]) -> Check:
    return lambda value: isinstance(value, list | tuple) and len(value) in lengths and all(map(check, value))


def _classes(value: Any) -> bool:
    return any(_list(kind, [2])(value) for kind in (_number, _text, _flag)) and value[0] != value[1]


_CHECKS: dict[str, Check] = {
    "points": _list(lambda row: _list(_number, [3])(row) and row[2] in (0, 1), range(MOST_POINTS + 1)),
    "classes": _classes,
    "names": _list(_text, [2]),
    "view": lambda view: _list(_number, [4])(view) and view[0] < view[1] and view[2] < view[3],
    "method": lambda name: _text(name) and name in METHODS,
    "kernel": lambda name: _text(name) and name in KERNELS,
    "max_epochs": _whole(range(1, MOST_PASSES + 1)),
    "degree": _whole(DEGREES),
    "witnesses": _list(_whole(range(MOST_POINTS)), range(MOST_POINTS + 1)),
    "step": _optional(_whole(range(2**31))),
    **dict.fromkeys(["b", "penalty"], _number),
    **dict.fromkeys(["rate", "C", "gamma", "reach"], _optional(_number)),
    **dict.fromkeys(["batch", "quadratic", "offset"], _flag),
    **dict.fromkeys(["start", "by_hand"], _optional(_list(_number, [3, 6]))),
}


def check_scene(given: Any) -> Scene:
    """The scene with these fields. Those that are left out have their defaults."""
    if not isinstance(given, dict):
        raise ValueError("That is not a scene.")
    known = {field.name: given[field.name] for field in fields(Scene) if field.name in given}
    for name, value in known.items():
        if not _CHECKS[name](value):
            raise ValueError(f"The scene has a bad value for {name}.")
    return Scene(**known)
