"""A classifier over the whole view: its regions, boundary and margins, its weights and its slacks."""

from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from toolkit.plot import marks, style
from toolkit.plot.views import Leads, limits

GRID = 160
"""Points along each axis at which the classifier is asked, whatever the range of the data."""
MARK_CELLS = 2
"""How many cells of that grid a mark covers on each side."""
FLAT = 1e-4
"""Scores are linear if they stray from a plane by less than this share of their range."""
ARROW = 0.2
"""The length of w's arrow, as a share of the view."""
LEAST_SLACK = 1e-6
"""Less is the rounding of a row that lies on its margin."""
NUMBERED = 12
"""The most slacks that show their values."""


class Regions:
    """A classifier's leads on a grid over the axes, to be drawn in one colour."""

    def __init__(self, ax: Any, leads: Leads, colour: str) -> None:
        self.ax, self.leads, self.colour = ax, leads, colour
        self.low, self.high = limits(ax)
        self.x, self.y = np.meshgrid(*np.linspace(self.low, self.high, GRID).T)
        self.grid = leads(np.c_[self.x.ravel(), self.y.ravel()]).T.reshape(-1, GRID, GRID)
        self.winners = self.grid.argmax(0)

    @cached_property
    def normal(self) -> np.ndarray | None:
        """The score's gradient in the picture, if there are two classes and it is the same everywhere."""
        score = self.grid[1]
        across, up = score[0, -1] - score[0, 0], score[-1, 0] - score[0, 0]
        plane = score[0, 0] + np.linspace(0, across, GRID) + np.linspace(0, up, GRID)[:, None]
        linear = len(self.grid) == 2 and abs(score - plane).max() <= FLAT * np.ptp(score)
        return np.array([across, up]) / (self.high - self.low) if linear else None

    @property
    def is_sloped(self) -> bool:
        """Whether the score is linear, and not constant."""
        return self.normal is not None and bool(self.normal.any())

    def _unit(self, places: np.ndarray) -> np.ndarray:
        """Places as shares of the view's width and height."""
        return (places - self.low) / (self.high - self.low)

    def shade(self) -> None:
        for index in np.unique(self.winners).tolist():
            colour = style.colour(style.CLASS_COLOURS, index)
            filled = {"colors": colour, "alpha": style.tint(), "gid": f"region {index}"}
            self.ax.contourf(self.x, self.y, self.grid[index], [0, np.inf], **filled)

    def _lines(self, name: str, levels: list[int], dashes: Any, width: float) -> style.Entries:
        edges = self.grid[1:]  # the first class's edge is made of the others'
        crossed = [(edge, level) for edge in edges for level in levels if edge.min() < level < edge.max()]
        width *= style.zoom()
        for edge, level in crossed:
            look = {"colors": self.colour, "linestyles": dashes, "linewidths": width}
            self.ax.contour(self.x, self.y, edge, [level], gid=name, **look)
        return [(Line2D([], [], color=self.colour, linestyle=dashes, linewidth=width), name)] * bool(crossed)

    def boundary(self) -> style.Entries:
        return self._lines("boundary", [0], "-", 1.6)

    def margins(self) -> style.Entries:
        return self._lines("margins", [-1, 1], "--", 0.9)

    def islands(self, places: np.ndarray, shaded: bool) -> style.Entries:
        """A disc round each row whose region is too small to show from under its mark."""
        cells = (self._unit(places) * (GRID - 1)).round()
        inside = ((cells >= 0) & (cells < GRID)).all(1)
        if not inside.any():
            return []
        places, cells, steps = places[inside], cells[inside].astype(int), [-MARK_CELLS, 0, MARK_CELLS]
        around = (cells + np.array([(i, j) for i in steps for j in steps if i or j])[:, None]).clip(
            0, GRID - 1
        )
        winners = self.leads(places).argmax(1)
        lone = (self.winners[around[..., 1], around[..., 0]] != winners).all(0)
        name, entries = "a region too small to draw to scale", style.Entries()
        for index in np.unique(winners[lone]):
            face = (style.colour(style.CLASS_COLOURS, index), 3 * style.tint()) if shaded else "none"
            disc = {"color": self.colour, "markerfacecolor": face, "ms": 3 * marks.size_for(len(inside))}
            chosen = places[lone & (winners == index)]
            entries.append((self.ax.plot(*chosen.T, "o", zorder=2.5, gid=f"island {index}", **disc)[0], name))
        return entries

    def arrow(self) -> style.Entries:
        """The direction of w, from the boundary's point nearest the middle if that is in view."""
        if self.normal is None:
            raise ValueError("arrow=True needs a linear classifier of two classes, as no other has one w.")
        if not self.normal.any():
            return []
        spans, middle = self.high - self.low, (self.low + self.high) / 2
        slope = self.normal * spans
        shift = -self.leads(middle[None])[0, 1] * slope / (slope @ slope)
        foot = middle + spans * shift * (abs(shift) < 0.5).all()
        tip = foot + ARROW * self.normal / np.linalg.norm(self.normal / spans)
        shaft = {"arrowstyle": "-|>", "color": self.colour, "linewidth": 1.6, "shrinkA": 0, "shrinkB": 0}
        self.ax.annotate("", tip, foot, arrowprops=shaft, annotation_clip=False, zorder=5, gid="w")
        sample = Line2D([], [], color=self.colour, marker=r"$\rightarrow$", markersize=14, linestyle="")
        skewed = self.ax.get_aspect() == "auto" and self.normal.all()  # so it does not look perpendicular
        return [(sample, "direction of w" + ", on unequal scales" * bool(skewed))]

    def slacks(self, places: np.ndarray, signs: np.ndarray, numbered: bool) -> style.Entries:
        """Each row's hinge as a number, and for a linear classifier as the way to the row's margin."""
        if len(self.grid) != 2:
            raise ValueError("slack=True needs a classifier of two classes.")
        slack = 1 - signs * self.leads(places)[:, 1]
        short = np.flatnonzero(slack > LEAST_SLACK)
        starts = ends = places[short]
        entries = style.Entries()
        if self.normal is not None and self.normal.any() and len(short):
            ends = starts + np.outer((signs * slack)[short], self.normal / (self.normal @ self.normal))
            ways = np.stack([starts, ends, np.nan * ends], 1).reshape(-1, 2)
            dotted = {"color": self.colour, "linestyle": ":", "linewidth": 1.4 * style.zoom()}
            entries.append((self.ax.plot(*ways.T, label="slack", **dotted)[0], "slack"))
        if numbered and (len(short) <= NUMBERED or self.normal is None):
            look = {"color": self.colour, "size": style.font_points("small"), "path_effects": style.halo()}
            labels = marks.Labels(self.ax, self._unit(np.vstack([places, *np.linspace(starts, ends)])))
            for row in short[np.argsort(-slack[short])][:NUMBERED]:
                labels.add(f"ξ = {slack[row]:.3g}", places[row], self._unit(places[row]), zorder=5, **look)
        return entries
