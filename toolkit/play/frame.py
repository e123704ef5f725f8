"""`draw`: from a scene to everything that is shown. It keeps no state."""

from typing import Any

import numpy as np

import toolkit as tk
from toolkit.algorithms.novikoff import novikoff_bound
from toolkit.criteria import Criterion
from toolkit.play import data_space, weight_space, words
from toolkit.play.scene import LARGEST_NUMBER, METHODS, Scene
from toolkit.play.training import name_of, train, witness
from toolkit.play.window import Drawing, Window, path
from toolkit.results import Status

CURVE_POINTS = 120
"""The most steps at which the loss curve is sampled."""
DRAWABLE = LARGEST_NUMBER**0.5
"""A diverging path is followed until its weights pass this."""
SEEKS_SEPARATOR = ("perceptron", "relaxation")


def _unfinished(headline: str, advice: str) -> Drawing:
    """Words on weights that are not the result."""
    return {"status": None, "headline": headline, "advice": advice}


def message(headline: str, advice: str) -> Drawing:
    """A frame with nothing but words."""
    return _unfinished(headline, advice) | {"data": {}}


def draw(scene: Scene, own: Criterion | None = None) -> Drawing:
    """`own` is the criterion that the method "own" descends."""
    if not scene.points:
        return message("No points yet", "Click in data space to add some, or choose an example.")
    if np.ptp(scene.signs) == 0:
        return message("Only one class so far", "Choose the other under “Class to add”, or relabel a point.")
    try:
        return _Frame(scene, own).drawing()
    except ValueError as error:
        return message("That cannot be trained", str(error))


class _Frame:
    def __init__(self, scene: Scene, own: Criterion | None) -> None:
        self.scene, self.own, self.result = scene, own, train(scene, own)
        self.X, self.signs = scene.features(scene.X), scene.signs
        self.is_run = isinstance(self.result, tk.Run)
        method = METHODS[scene.method]
        self.criterion: Any = method.criterion or own
        self.loss: dict[str, Any] = {"b": scene.b if "b" in scene.options else method.b}
        self.loss_name = f"{name_of(self.criterion).replace('_', ' ')} loss" if self.is_run else "hinge loss"
        self.factor = 1.0
        if "penalty" in scene.options:
            self.loss["penalty"] = scene.penalty
        elif not self.is_run and scene.C is not None:  # the SVM's objective is C times a penalised hinge loss
            self.loss["penalty"], self.factor = 1 / (len(self.X) * scene.C), scene.C
            self.loss_name = "objective"
        self.witness = self.result.witness
        if scene.method in SEEKS_SEPARATOR and self.result.errors and self.result.status != Status.DIVERGED:
            self.witness = witness(scene)
        self.path = self._path()
        self.last = len(self.path) - 1
        self.index = self.last if scene.step is None else min(scene.step, self.last)
        self.by_hand = scene.by_hand is not None and scene.has_weights
        self.a = np.array(scene.by_hand, float) if self.by_hand else self.path[self.index]
        self.at_end = not self.by_hand and self.index == self.last

    def _path(self) -> np.ndarray:
        """An SVM has only its result, and a kernel's is a stand-in."""
        if self.is_run:
            path = self.result.path
            return path[np.logical_and.accumulate(abs(path).max(1) < DRAWABLE)]
        return np.r_[self.result.offset, self.result.weights if self.scene.has_weights else []][None]

    def drawing(self) -> Drawing:
        scene, result = self.scene, self.result
        headline, advice = words.verdict(scene, result, self.witness)
        frame: Drawing = message(headline, advice) | {"status": str(result.status)}
        if self.witness is not None and self.at_end:
            frame["data"] = data_space.witness(scene, self.witness)
        if scene.has_weights:
            frame |= {"a": self.a.tolist(), "weights": self._weights()}
        frame |= self._run(frame["data"]) if self.is_run else {"working": words.problem(scene, result)}
        if result.status == Status.NOT_SEPARABLE and self.at_end:
            return frame
        shown = tk.line(self.a[1:], self.a[0]) if scene.has_weights else result
        scores = self.signs * shown.decision_function(self.X)
        wrong = np.flatnonzero(scores <= 0).tolist()
        frame["data"] |= data_space.regions(scene, shown, self.loss["b"]) | {"wrong": wrong}
        frame["equation"] = words.formula(scene, self.a)
        frame["readouts"] = [f"score {words.number(score)}" for score in scores.tolist()]
        if self.by_hand:
            (value,) = self._values(self.a[None])
            advice = f"The {self.loss_name} is {words.number(value)} here."
            frame |= _unfinished(f"Your own weights: {words.mistakes(len(wrong))}", advice)
        elif not self.is_run:
            frame["data"]["alpha"] = (result.alpha / (result.alpha.max() or 1)).tolist()
            for row in result.support:
                frame["readouts"][row] += f", α = {words.number(result.alpha[row])}"
            if not scene.has_weights:
                frame["multipliers"] = weight_space.multipliers(result, scores)
        elif self.index < self.last:
            now = f"Step {result.steps[self.index]:,} of {result.corrections:,}: {words.mistakes(len(wrong))}"
            frame |= _unfinished(now, f"At the end: {headline[0].lower()}{headline[1:]}.")
        return frame

    def _values(self, weights: np.ndarray) -> np.ndarray:
        options = self.loss | {"offset": self.scene.offset}
        return self.factor * tk.evaluate(self.criterion, weights, self.X, self.signs, **options)

    def _weights(self) -> Drawing:
        scene, trail = self.scene, self.path[: self.index + 1]
        framed = trail if self.result.status == Status.DIVERGED else self.path
        trail = trail if self.is_run else trail[:0]
        left, right, bottom, top = scene.view
        widest = not self.is_run and scene.C is None and self.witness is None
        return weight_space.plane(scene, self.criterion, self.loss, self.a, framed, trail) | {
            "loss": self.loss_name,
            "slice": words.held(scene, self.a),
            "target": words.number(self.loss["b"]),
            "shortest": widest and scene.is_straight and not self.by_hand,
            "far": not (left < 0 < right and bottom < 0 < top),
        }

    def _run(self, data: Drawing) -> Drawing:
        """The timeline and the working. It adds the last step's marks to `data`."""
        scene, run, index = self.scene, self.result, self.index
        if scene.step is None or self.by_hand:
            lines = words.weights(scene, "Your weights are" if self.by_hand else "The path ends at", self.a)
        else:
            lines, data["corrected"] = words.step(scene, run, index)
            if index:
                before = self.path[index - 1]
                data["before"] = data_space.contours(scene, tk.line(before[1:], before[0])).at(0)
        bound = novikoff_bound(run) if scene.method == "perceptron" and self.witness is None else None
        timeline = {"last": self.last, "rule": words.rule(scene, self.own), "bound": bound}
        return {"working": lines, "run": timeline | self._curve()}

    def _curve(self) -> Drawing:
        rows = np.unique(np.r_[np.linspace(0, self.last, CURVE_POINTS).round().astype(int), self.index])
        exact = self._values(self.path[rows])
        values = np.nan_to_num(exact).clip(-LARGEST_NUMBER, LARGEST_NUMBER)
        low = min(values.min(), 0)
        high = values.max() if values.max() > low else low + 1
        places = Window([0, max(self.last, 1), low, high]).place(np.c_[rows, values])
        now = rows.searchsorted(self.index)
        return {"curve": path([places]), "at": places[now].tolist(), "value": words.number(exact[now])}
