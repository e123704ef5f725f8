"""Where rows go in a picture of data space, and how much of it is in view."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from toolkit.plot import style
from toolkit.plot.models import Subject, leads

HUGE = 1e150
"""A score must be below this to be an axis, since its square must not overflow."""
ROOM = 0.15
"""The space on each side of the points, as a share of their range."""
LIKE_UNITS, FOR_ANGLES = 3, 10
"""Axes get one scale if their ranges are within the first factor, or the second to show a right angle."""

Leads = Callable[[np.ndarray], np.ndarray]
"""Each class's lead at any places in the picture."""


class View(NamedTuple):
    """The data as points in a picture."""

    places: np.ndarray
    leads: Leads | None
    """None if there is no boundary to show."""
    across: str
    up: str
    note: str = ""
    """Names the projection, if the axes are not the features."""
    shaded: bool = True
    """Whether each side of the boundary belongs to one class."""
    scored: bool = False
    """Whether the horizontal axis is a score."""


def _principal(X: np.ndarray, count: int) -> np.ndarray:
    """The first principal components, each with its largest entry positive."""
    left, sizes, _ = np.linalg.svd(X - X.mean(0), full_matrices=False)
    parts = np.pad(left * sizes, [(0, 0), (0, count)])[:, :count]
    return parts * np.sign(parts[abs(parts).argmax(0), range(count)])


def _by_sign(scores: np.ndarray) -> np.ndarray:
    return leads(scores, scores > 0, 2)


def view_of(X: np.ndarray, own: np.ndarray, model: Subject | None, names: list[str]) -> View:
    """A number line, the plane, or a projection that keeps each row on its true side of the boundary."""
    width = X.shape[1]
    if width <= 2:
        ask = None if model is None else lambda places: model.ask(places[:, :width])[1]
        return View(np.pad(X, [(0, 0), (0, 2 - width)]), ask, names[0], names[1] if width == 2 else "")
    note = f"{width} features, projected on "
    scores, ahead = (np.array([np.nan]), own) if model is None else model.ask(X)
    drawable = (abs(scores) < HUGE).all()
    if drawable and scores.ndim == 1:
        known = np.c_[np.ones(len(X)), scores / (abs(scores).max() or 1)]
        places = np.c_[scores, _principal(X - known @ np.linalg.lstsq(known, X)[0], 1)]
        sides = ("score", "first principal component of the rest")
        return View(places, lambda at: _by_sign(at[:, 0]), *sides, note + "the true score", scored=True)
    if drawable and scores.shape == own.shape and (scores.argmax(1) == ahead.argmax(1)).all():
        places = np.c_[scores[own], np.where(own, -np.inf, scores).max(1)]
        sides = ("score of the row's own class", "highest score of another class")
        note += "the true scores: correct below the line"
        return View(places, lambda at: _by_sign(at[:, 0] - at[:, 1]), *sides, note, shaded=False, scored=True)
    sides = ("first principal component", "second principal component")
    return View(_principal(X, 2), None, *sides, note + "their principal components")


def limits(ax: Any) -> np.ndarray:
    """The corners of the view: (left, bottom) and (right, top)."""
    return np.transpose([ax.get_xlim(), ax.get_ylim()])


def frame(ax: Any, places: np.ndarray, ratio: float) -> None:
    """Bring `places` into view, at equal scale if the ranges are within `ratio`. Limits that are set stay."""
    low, high = places.min(0), places.max(0)
    spans = np.where(high > low, (1 + 2 * ROOM) * (high - low), np.maximum(2, 0.2 * abs(high)))
    free = np.array([ax.get_autoscalex_on(), ax.get_autoscaley_on()])
    spans = np.where(free, spans, np.ptp(limits(ax), axis=0))
    if spans.max() <= ratio * spans.min() and ax.get_aspect() == "auto":
        ax.set_aspect("equal")
        room = style.room(ax)
        spans = room * (spans / room).max()
    for is_free, middle, span, set_limits in zip(free, (low + high) / 2, spans, (ax.set_xlim, ax.set_ylim)):
        if is_free:
            set_limits(middle - span / 2, middle + span / 2)
