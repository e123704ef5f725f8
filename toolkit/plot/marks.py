"""The rows as marks: each class's points, rings round some of them, and labels beside them."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist

from toolkit.plot import style
from toolkit.plot.views import limits

SPOTS = 300
"""Points coincide if they share one of so many places along each axis."""
GROWTH = 0.8
"""What a mark gains, as a share of its size, for each class that lies on top of it."""


def size_for(rows: int) -> float:
    return np.clip(110 / rows**0.5, 2, 6.5) * style.zoom()


def look(index: int) -> dict[str, Any]:
    """The colour and shape of a class's points."""
    colour, marker = style.colour(style.CLASS_COLOURS, index), style.cycle(style.MARKERS, index)
    return {"color": colour, "marker": marker, "linestyle": ""}


def points(ax: Any, places: np.ndarray, own: np.ndarray, classes: tuple[Any, ...]) -> style.Entries:
    """Where classes coincide, the lower marks are larger, so that each shows."""
    size, entries, (low, high) = size_for(len(places)), style.Entries(), limits(ax)
    spots = np.unique(((places - low) / (high - low) * SPOTS).round() @ [1, 1j], return_inverse=True)[1]
    above = np.zeros(spots.max() + 1, int)
    for index in reversed(range(len(classes))):
        rows, name = own[:, index], str(classes[index])
        edged = look(index) | {"markeredgecolor": style.paper(), "markeredgewidth": size / 14}
        layer = 3 + index / len(classes) / 2
        entries.insert(0, (ax.plot(*places[rows].T, ms=size, zorder=layer, label=name, **edged)[0], name))
        for depth in set(above[spots[rows]]) - {0}:
            hidden = places[rows & (above[spots] == depth)]
            ax.plot(*hidden.T, ms=size * (1 + GROWTH * depth), zorder=layer, gid="beneath", **edged)
        above[spots[rows]] += 1
    return entries


def ring(ax: Any, places: np.ndarray, name: str, size: float = 13, shape: str = "o") -> tuple[Artist, str]:
    hollow = {"color": style.ink(), "markerfacecolor": "none", "markersize": size, "markeredgewidth": 1.1}
    return ax.plot(*places.T, shape, zorder=4, label=name, **hollow)[0], name


def star(ax: Any, place: Any, name: str, colour: str) -> tuple[Artist, str]:
    edged = {"color": colour, "markersize": 14 * style.zoom(), "markeredgecolor": style.paper()}
    return ax.plot(*np.reshape(place, (-1, 1)), "*", zorder=5, label=name, **edged)[0], name


class Labels:
    """Puts each label on the side of its point that is farthest from the marks, the frame and the others."""

    SIDES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)])

    def __init__(self, ax: Any, marks: np.ndarray) -> None:
        """`marks`, like each label's `unit`, are places as shares of the view."""
        self.ax, self.points = ax, ax.bbox.size * 72 / ax.figure.dpi
        self.taken, self.written = marks * self.points, set[tuple[Any, ...]]()

    def add(self, text: str, place: np.ndarray, unit: np.ndarray, **ink: Any) -> None:
        if (text, *place) in self.written:  # such as the start that runs share
            return
        self.written.add((text, *place))
        half = np.array([0.33 * len(text), 0.47]) * ink["size"]
        shifts = self.SIDES * (half + 0.8 * ink["size"] / np.linalg.norm(self.SIDES, axis=1, keepdims=True))
        centres = unit * self.points + shifts
        room = (abs(centres[:, None] - self.taken) - half).max(2).min(1)
        inside = (np.minimum(centres, self.points - centres) - half).min(1)
        best = np.minimum(room, inside).round(3).argmax()
        self.taken = np.vstack([self.taken, centres[best] + self.SIDES * half])
        self.ax.annotate(
            text, place, shifts[best], textcoords="offset points", ha="center", va="center", **ink
        )
