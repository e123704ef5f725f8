"""Paths of weights on a landscape, with their steps numbered."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from toolkit.descent.run import Run
from toolkit.plot import marks, style
from toolkit.surfaces import OVERFLOWED, Landscape

NUMBERED = 12
"""The most steps of a run that get a number."""

SHORT = 40
"""A longer path is a thin line, with dots only on its numbered steps."""

NOISE = 1e-9
"""A difference below this share of the picture, or of the weights, is rounding."""


def along(places: np.ndarray) -> np.ndarray:
    """Points at short intervals along a path."""
    at = np.linspace(0, len(places) - 1, (len(places) - 1) * max(1, min(24, 4000 // len(places))) + 1)
    return np.column_stack([np.interp(at, np.arange(len(places)), column) for column in places.T])


def _unit(land: Landscape, places: np.ndarray) -> np.ndarray:
    """Places as fractions of the picture's width and height."""
    low, high = np.array([land.s, land.t]).T[[0, -1]]
    return (places - low) / (high - low)


def drape(land: Landscape, places: np.ndarray) -> np.ndarray:
    """Places with the surface's height added. Those outside it become gaps."""
    unit = _unit(land, places)
    column, row = (unit.clip(0, 1) * (len(land.s) - 1)).round().astype(int).T
    inside = (abs(unit - 0.5) <= 0.5 + NOISE).all(1, keepdims=True)
    return np.where(inside, np.column_stack([places, np.asarray(land.values)[row, column]]), np.nan)


def _numbers(unit: np.ndarray, steps: np.ndarray) -> dict[int, str]:
    """The first steps and the last, by index. Steps that fall on one spot share a label."""
    groups: dict[int, list[int]] = {}
    first = range(len(unit) if len(unit) <= NUMBERED else 3)
    for index in sorted({*first, len(unit) - 1}):
        if (abs(unit[index] - 0.5) <= 0.5).all():
            near = (
                other for other in groups if np.linalg.norm(unit[other] - unit[index]) < 0.025 * style.zoom()
            )
            groups.setdefault(next(near, index), []).append(steps[index])
    return {
        index: ", ".join(map(str, group if len(group) <= 3 else [group[0], "…", group[-1]]))
        for index, group in groups.items()
    }


def paths(ax: Any, land: Landscape, walks: Sequence[tuple[np.ndarray, np.ndarray, str]]) -> style.Entries:
    """Draw each (weights, step numbers, name). A step off the plane is hollow, at its nearest point."""
    solid, entries, hollow = ax.name == "3d", style.Entries(), False
    size = np.linalg.norm(np.ptp([land.s, land.t], axis=1) @ np.abs(land.directions))
    font = 0.85 * style.font_points("medium")
    projected = [land.project(weights) for weights, _, _ in walks]
    labels = marks.Labels(ax, np.vstack([np.empty((0, 2)), *(_unit(land, along(at)) for at, _ in projected)]))
    for index, ((_, steps, name), (places, distances)) in enumerate(zip(walks, projected)):
        unit, off, short = _unit(land, places), distances > NOISE * size, len(places) <= SHORT
        look, numbers = style.run_look(index, (6 if short else 4) * style.zoom()), _numbers(unit, steps)
        line, dots = (drape(land, along(places)), drape(land, places)) if solid else (places, places)
        stroke = {"linewidth": 1.6, "path_effects": style.halo()} if short else {"linewidth": 0.9}
        ax.plot(*line.T, color=look["color"], zorder=3, label=name, **stroke)
        shown = np.isin(np.arange(len(dots)), list(numbers)) | short
        for face, chosen in ((look["color"], shown & ~off), (style.paper(), shown & off)):
            ax.plot(*dots[chosen].T, linestyle="", markerfacecolor=face, zorder=4, **look)
        ink = {
            "color": look["color"],
            "size": font,
            "weight": "bold",
            "path_effects": style.halo(),
            "zorder": 5,
        }
        for at, text in numbers.items():
            if solid:
                ax.text(*dots[at], f"  {text}", va="bottom", **ink)
            else:
                labels.add(text, places[at], unit[at], **ink)
        entries.append((Line2D([], [], **look), name))
        hollow |= (shown & off).any()
    ring = Line2D([], [], color=style.ink(), marker="o", markerfacecolor=style.paper(), linestyle="")
    return [*entries, (ring, "step off the plane")] if hollow else entries


def walk(run: Run) -> tuple[np.ndarray, np.ndarray]:
    """A run's weights and their step numbers, up to any overflow."""
    steps, path = run.steps, np.asarray(run.path)
    drawable = np.abs(path).max(1) < OVERFLOWED
    return path[drawable], steps[drawable]


def ends_elsewhere(run: Run) -> bool:
    """Whether the result is not the path's last step, as with the pocket's and the averaged perceptron's."""
    return not np.allclose(run.a, np.asarray(run.path)[-1], rtol=NOISE, atol=0, equal_nan=True)


def result_of(ax: Any, land: Landscape, run: Run, index: int) -> style.Entries:
    """A star at the weights that `predict` uses, if the path does not end there."""
    if not ends_elsewhere(run) or not np.isfinite(run.a).all():
        return []
    place = land.project(run.a)[0]
    colour = style.colour(style.RUN_COLOURS, index)
    return [marks.star(ax, drape(land, place) if ax.name == "3d" else place, "weights returned", colour)]
