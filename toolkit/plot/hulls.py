"""A witness as a picture: a point in both classes' convex hulls, or the origin in the signed rows' hull."""

from typing import Any

import numpy as np

from toolkit.plot import marks, style
from toolkit.polygons import convex_hull


def _hull(ax: Any, places: np.ndarray, colour: str, filled: bool) -> None:
    corners = convex_hull(places)
    ax.fill(*corners.T, facecolor=(colour, style.tint() * filled), edgecolor=colour, linewidth=1)


def _spokes(ax: Any, places: np.ndarray, hub: np.ndarray, colour: str) -> None:
    for place in places:
        ax.plot(*np.transpose([place, hub]), ":", color=colour, linewidth=1.2)


def rows_of(ax: Any, places: np.ndarray, witness: np.ndarray) -> style.Entries:
    return [marks.ring(ax, places[witness > 0], "rows of the witness", 11 * style.zoom(), "D")]


def meeting(
    ax: Any, places: np.ndarray, own: np.ndarray, witness: np.ndarray, hulls: bool, filled: bool
) -> style.Entries:
    """The witness's rows, joined to their weighted mean if the two classes' means meet in the picture."""
    entries, means = rows_of(ax, places, witness), (witness * own.T) @ places
    if (abs(means[0] - means[1]) > 1e-6 * np.ptp(places, 0) + 1e-12 * abs(places).max()).any():
        return entries
    for rows, colour in zip(own.T, style.CLASS_COLOURS):
        if hulls:
            _hull(ax, places[rows], colour, filled)
        _spokes(ax, places[rows & (witness > 0)], means[0], colour)
    return [*entries, marks.star(ax, means[0], "in both hulls", style.ink())]


def round_origin(
    ax: Any, places: np.ndarray, own: np.ndarray, witness: np.ndarray, origin: np.ndarray, filled: bool
) -> style.Entries:
    """The hull of the positive rows and the negated negative ones. No w is positive on all of it."""
    signed, name = np.where(own[:, 1:], places, 2 * origin - places), "negative rows, negated"
    hollow = marks.look(0) | {"markerfacecolor": style.paper(), "markersize": marks.size_for(len(places))}
    negated = ax.plot(*signed[own[:, 0]].T, zorder=2.9, label=name, **hollow)[0]
    _hull(ax, signed, style.GREEN, filled)
    _spokes(ax, signed[witness > 0], origin, style.GREEN)
    centre = marks.star(ax, origin, "the origin, in their hull", style.ink())
    return [(negated, name), *rows_of(ax, signed, witness), centre]
