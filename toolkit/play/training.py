"""The call that a scene stands for: made, and written out as Python."""

import textwrap
from functools import lru_cache
from typing import Any

import numpy as np

import toolkit as tk
from toolkit.criteria import Criterion
from toolkit.play.scene import METHODS, Scene

CODE_WIDTH = 88


def keywords(scene: Scene) -> dict[str, Any]:
    given = {name: value for name in scene.options if (value := getattr(scene, name)) is not None}
    # Without the constant, a polynomial has only its terms of the highest degree.
    return given | ({"coef0": 1} if "degree" in given else {})


def train(scene: Scene, own: Criterion | None = None) -> Any:
    function = getattr(tk, METHODS[scene.method].function)
    data = scene.features(scene.X), scene.labels
    arguments = (own, *data) if scene.method == "own" else data
    return function(*arguments, positive=scene.classes[1], **keywords(scene))


def witness(scene: Scene) -> np.ndarray | None:
    """Weights on the rows that prove that they cannot be separated, or None."""
    everything = list(range(len(scene.points)))
    for rows in [row for row in everything if row in scene.witnesses], everything:
        points = tuple(tuple(scene.points[row]) for row in rows)
        found = _witness(Scene(points, quadratic=scene.quadratic, offset=scene.offset))
        if found is not None:
            return np.bincount(rows, found, len(everything))
    return None


@lru_cache
def _witness(scene: Scene) -> np.ndarray | None:
    if len(set(scene.signs)) < 2:
        return None
    return tk.separable(scene.features(scene.X), scene.signs, offset=scene.offset).witness


def name_of(criterion: Criterion | None) -> str:
    name = getattr(criterion, "__name__", "")
    return name if name.isidentifier() else "criterion"


def _assignment(name: str, values: list[Any]) -> str:
    """A list over several lines, broken only between its entries."""
    tie = "\0"  # which `repr` never gives
    entries = ", ".join(repr(value).replace(" ", tie) for value in values)
    lines = textwrap.wrap(entries, CODE_WIDTH, break_long_words=False, break_on_hyphens=False)
    return "\n    ".join([f"{name} = [", *lines]).replace(tie, " ") + "\n]"


def code(scene: Scene, own: Criterion | None = None) -> str:
    """The lines that give what `train` gives."""
    arguments = [name_of(own)] if scene.method == "own" else []
    arguments += ["tk.datasets.quadratic(X)" if scene.is_quadratic else "X", "labels"]
    given = keywords(scene) | {"positive": scene.classes[1]}
    arguments += [f"{name}={value!r}" for name, value in given.items()]
    lines = [
        "import toolkit as tk\n",
        _assignment("X", scene.X.tolist()),
        _assignment("labels", scene.labels.tolist()),
        f"result = tk.{METHODS[scene.method].function}({', '.join(arguments)})",
        "print(result)\n",
    ]
    return "\n".join(lines)
