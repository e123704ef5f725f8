"""`draw`: from a scene to everything that is shown. It keeps no state."""

from typing import Any

import numpy as np

import toolkit as tk
from toolkit.criteria import Criterion
from toolkit.play import data_space, weight_space, words
from toolkit.play.scene import LARGEST, METHODS, Scene
from toolkit.play.training import name_of, train
from toolkit.play.window import Drawing, Window, path
from toolkit.results import Status

CURVE_POINTS = 120
"""The most steps at which the loss curve is sampled."""
DRAWABLE = LARGEST**0.5
"""A diverging path is followed until its weights pass this."""
SEEKS_SEPARATOR = ("perceptron", "relaxation")


def message(headline: str, advice: str) -> Drawing:
    """A frame with nothing but words."""
    return {"status": None, "headline": headline, "advice": advice, "data": {}}


def draw(scene: Scene, own: Criterion | None = None) -> Drawing:
    """`own` is the criterion that the method "own" descends."""
    if not scene.points:
        return message("No points yet", "Click in data space to add some, or choose an example.")
    if len(sides := {int(side) for *_, side in scene.points}) == 1:
        missing = scene.classes[1 - sides.pop()]
        return message("Only one class so far", f"Add a point of class {missing}, or relabel one.")
    try:
        return _Frame(scene, own).drawing()
    except ValueError as error:
        return message("That cannot be trained", str(error))


class _Frame:
    def __init__(self, scene: Scene, own: Criterion | None) -> None:
        self.scene, self.own, self.result = scene, own, train(scene, own)
        self.X, self.signs, self.is_run = (
            scene.features(scene.X),
            scene.signs,
            isinstance(self.result, tk.Run),
        )
        method = METHODS[scene.method]
        self.criterion: Any = method.criterion or own
        self.loss: dict[str, Any] = {"b": scene.b if "b" in scene.options else method.b}
        if "penalty" in scene.options:
            self.loss["penalty"] = scene.penalty
        elif not self.is_run and scene.C is not None:  # the SVM's objective, divided by C
            self.loss["penalty"] = 1 / (len(self.X) * scene.C)
        self.witness = self.result.witness
        if scene.method in SEEKS_SEPARATOR and self.result.errors and self.result.status != Status.DIVERGED:
            self.witness = tk.separable(self.X, self.signs, offset=scene.offset).witness
        self.path = self._path()
        self.last = len(self.path) - 1
        self.index = self.last if scene.step is None else min(scene.step, self.last)
        self.by_hand = scene.by_hand is not None and scene.has_weights
        self.a = np.array(scene.by_hand, float) if self.by_hand else self.path[self.index]
        self.at_end = not self.by_hand and self.index == self.last

    def _path(self) -> np.ndarray:
        """An SVM has only its result, and a kernel's is a stand-in."""
        if self.is_run:
            return self.result.path[np.logical_and.accumulate(abs(self.result.path).max(1) < DRAWABLE)]
        return np.r_[self.result.offset, self.result.weights if self.scene.has_weights else []][None]

    def drawing(self) -> Drawing:
        scene, result = self.scene, self.result
        headline, advice = words.verdict(scene, result, self.witness is not None)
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
        frame["readouts"] = [f"score {words.number(score)}" for score in scores]
        if self.by_hand:
            (value,) = self._values(self.a[None])
            advice = f"The criterion is {words.number(value)} here."
            frame |= {
                "status": None,
                "headline": f"Your own weights: {words.mistakes(len(wrong))}",
                "advice": advice,
            }
        elif not self.is_run:
            frame["data"]["alpha"] = (result.alpha / (result.alpha.max() or 1)).tolist()
            frame["readouts"] = [
                f"{s}, α = {words.number(a)}" for s, a in zip(frame["readouts"], result.alpha)
            ]
            if not scene.has_weights:
                frame["multipliers"] = weight_space.multipliers(result, scores)
        elif self.index < self.last:
            count, total = result.steps[self.index], result.corrections
            now = f"Step {count:,} of {total:,}: {words.mistakes(len(wrong))}"
            frame |= {
                "status": None,
                "headline": now,
                "advice": f"At the end: {headline[0].lower()}{headline[1:]}.",
            }
        return frame

    def _values(self, weights: np.ndarray) -> np.ndarray:
        return tk.evaluate(self.criterion, weights, self.X, self.signs, offset=self.scene.offset, **self.loss)

    def _weights(self) -> Drawing:
        scene, trail = self.scene, self.path[: self.index + 1]
        framed = trail if self.result.status == Status.DIVERGED else self.path
        drawing = weight_space.plane(
            scene, self.criterion, self.loss, self.a, framed, trail[: len(trail) * self.is_run]
        )
        held = f"the offset at {words.number(self.a[0] * (abs(self.a[0]) > words.NOISE))}"
        held = "the other weights held" if scene.is_quadratic else held
        widest = not self.is_run and scene.C is None and self.witness is None
        svm = "hinge loss" if scene.C is None else "objective"
        return drawing | {
            "loss": f"{name_of(self.criterion).replace('_', ' ')} loss" if self.is_run else svm,
            "slice": f"a slice, with {held}"
            if scene.offset or scene.is_quadratic
            else "all of it, with no offset",
            "target": words.number(self.loss["b"]),
            "shortest": widest and scene.is_straight and not self.by_hand,
        }

    def _run(self, data: Drawing) -> Drawing:
        """The timeline and the working. It adds the last step's marks to `data`."""
        scene, run, index = self.scene, self.result, self.index
        if scene.step is None or self.by_hand:
            final = words.vector(self.path[index, int(not scene.offset) :])
            lines = [
                f"The path {'ends' if index == self.last else 'is'} at a = {final}.",
                words.notation(scene),
            ]
        else:
            lines, data["corrected"] = words.step(scene, run, index)
            if index:
                before = self.path[index - 1]
                data["before"] = data_space.contours(scene, tk.line(before[1:], before[0])).at(0)
        bound = None
        if scene.method == "perceptron" and self.witness is None:
            from toolkit.plot.learning import novikoff_bound  # matplotlib would delay the first picture

            bound = novikoff_bound(run)
        timeline = {"index": index, "last": self.last, "rule": words.rule(scene, self.own), "bound": bound}
        return {"working": lines, "run": timeline | self._curve()}

    def _curve(self) -> Drawing:
        rows = np.unique(np.r_[np.linspace(0, self.last, CURVE_POINTS).round().astype(int), self.index])
        exact = self._values(self.path[rows])
        values = np.nan_to_num(exact).clip(-LARGEST, LARGEST)
        low = min(values.min(), 0)
        high = values.max() if values.max() > low else low + 1
        places = Window([0, max(self.last, 1), low, high]).place(np.c_[rows, values])
        now = rows.searchsorted(self.index)
        return {"curve": path([places]), "at": places[now].tolist(), "value": words.number(exact[now])}
