"""Data space: a classifier's regions, or the witness that there is none."""

from typing import Any

import numpy as np

from toolkit.play.scene import Scene
from toolkit.play.window import SIDE, Contours, Drawing, Window, path
from toolkit.polygons import convex_hull

CELLS = 60
"""Along each side, for a curved boundary. A straight one is exact from the corners alone."""


def contours(scene: Scene, classifier: Any) -> Contours:
    cells = 2 if scene.is_straight else CELLS
    scores = classifier.decision_function(scene.features(Window(scene.view).grid(cells)))
    return Contours(scores.reshape(cells, cells))


def regions(scene: Scene, classifier: Any, target: float) -> Drawing:
    """The margins are where the score reaches its `target`."""
    scores = contours(scene, classifier)
    drawing: Drawing = {
        "regions": [scores.between(-np.inf, 0), scores.between(0, np.inf)],
        "boundary": scores.at(0),
        "margins": scores.at(-target, target) if target > 0 else "",
    }
    if scene.is_straight:
        (line,) = Window(scene.view).zero_lines(np.r_[classifier.offset, classifier.weights][None])
        drawing["arrow"] = line if line and all(0 < along < SIDE for along in line[:2]) else None
    return drawing


def _hull(places: np.ndarray) -> str:
    return path([convex_hull(places)], closed=True)


def witness(scene: Scene, weights: np.ndarray) -> Drawing:
    """Its rows, and the point in both hulls. With features or a kernel, that is in another space."""
    drawing: Drawing = {"witnesses": np.flatnonzero(weights).tolist()}
    if not scene.is_straight:
        return drawing
    window, X, positive = Window(scene.view), scene.X, scene.signs > 0
    if scene.offset:
        places, hub = window.place(X), window.place(weights[positive] @ X[positive])
        drawing["hulls"] = [_hull(places[~positive]), _hull(places[positive])]
    else:
        places, hub = window.place(X * scene.signs[:, None]), window.place([0, 0])
        drawing["hulls"] = ["", _hull(places)]
    spokes = path(np.array([place, hub]) for place in places[weights > 0])
    return drawing | {"spokes": spokes, "witness": hub.tolist()}
