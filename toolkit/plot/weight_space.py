"""A criterion over a plane of weights, with the paths of runs on it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm, ListedColormap, PowerNorm
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from toolkit.descent.run import Run
from toolkit.plot import style
from toolkit.surfaces import Landscape

SHADES = ListedColormap(colormaps["YlGnBu"](np.linspace(0, 0.72, 256)))
"""Lighter is lower. The darkest end is left out, so that paths show everywhere."""

NUMBERED = 12
"""The most steps of a run that get a number."""

SHORT = 40
"""A longer path is a thin line, with dots only on its numbered steps."""


def _weight(index: int) -> str:
    return "a" + str(index).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))


def describe(land: Landscape) -> tuple[str, str, str]:
    """The plane in words, and the labels of its two axes."""
    origin, directions = np.asarray(land.origin), np.asarray(land.directions)
    along, short = np.abs(directions).argmax(1), len(origin) <= 4
    if np.array_equal(directions, np.eye(len(origin))[along]) and not origin[along].any():
        shown = origin * (abs(origin) > 1e-6 * np.ptp(land.s))
        fixed = [f"{_weight(i)} = {style.number(a, 5)}" for i, a in enumerate(shown) if i not in along]
        plane = "the plane " + ", ".join(fixed) if short else f"a slice of {len(origin)} weights"
        across, up = (_weight(i) + " (offset)" * bool(i == 0) for i in along)
        return plane if fixed else "all of weight space", across, up
    if not short:
        return f"a plane among {len(origin)} weights", "s, along the direction u", "t, along the direction v"
    start, u, v = (style.vector(row, 2) for row in (origin, *directions))
    return f"the plane a = {start} + s·u + t·v", f"s, along u = {u}", f"t, along v = {v}"


def solution_region(land: Landscape, overhang: float = 0) -> np.ndarray:
    """The corners of the region where every score is above b, cut off at `overhang` beyond the frame."""
    ends = np.array([land.s, land.t])[:, [0, -1]]
    (left, right), (bottom, top) = ends + np.diff(ends) * [-overhang, overhang]
    corners = np.array([[1, left, bottom], [1, right, bottom], [1, right, top], [1, left, top]])
    for surplus in np.asarray(land.surplus):
        here = corners @ surplus
        if (here <= 0).all():
            return corners[:0, 1:]
        if (here < 0).any():
            kept = []
            for p, q, at_p, at_q in zip(corners, np.roll(corners, -1, 0), here, np.roll(here, -1)):
                if at_p >= 0:
                    kept.append(p)
                if np.sign(at_p) * np.sign(at_q) < 0:
                    kept.append(p + (q - p) * at_p / (at_p - at_q))
            corners = np.array(kept)
    return corners[:, 1:]


def _colours(values: np.ndarray) -> tuple[Any, Any]:
    """The colour scale and its ticks: one shade per value for a small count, else a square root."""
    finite = values[np.isfinite(values)]
    if not finite.size:
        raise ValueError("The criterion is NaN or infinite in every cell, so there is nothing to draw.")
    low, high = finite.min(), finite.max()
    if high - low <= 12 and (finite == finite.round()).all():
        counts = np.arange(low, max(high, low + 1) + 1)
        return BoundaryNorm(np.append(counts - 0.5, counts[-1] + 0.5), SHADES.N), counts
    floor = 0 if 0 < low < high / 100 else low
    return PowerNorm(0.5, floor, high), MaxNLocator(6, steps=[1, 2, 2.5, 5])


def _colour_bar(ax: Any, shaded: Any, ticks: Any, name: str, place: list[float]) -> None:
    bar = ax.figure.colorbar(shaded, cax=ax.inset_axes(place), ticks=ticks)
    bar.minorticks_off()
    bar.set_label(name, **style.AS_TYPED)


def heatmap(ax: Any, land: Landscape) -> style.Entries:
    values, s, t = map(np.asarray, (land.values, land.s, land.t))
    norm, ticks = _colours(values)
    ds, dt = (s[1] - s[0]) / 2, (t[1] - t[0]) / 2
    cells = (s[0] - ds, s[-1] + ds, t[0] - dt, t[-1] + dt)
    image = ax.imshow(
        values, SHADES, norm, origin="lower", extent=cells, aspect="auto", interpolation="nearest"
    )
    if isinstance(norm, PowerNorm) and norm.vmax != norm.vmin:
        levels = norm.inverse(np.linspace(0, 1, 11)[1:-1])
        ax.contour(s, t, values, levels, colors="white", linewidths=0.6, linestyles="solid", alpha=0.7)
    _colour_bar(ax, image, ticks, land.name, [1.03, 0, 0.045, 1])
    ax.set(xlim=s[[0, -1]], ylim=t[[0, -1]])
    plane, across, up = describe(land)
    style.caption(ax, f"{land.name} on {plane}", across, up)
    if not len(corners := solution_region(land, overhang=0.01)):
        return []
    region = Polygon(corners, fill=False, edgecolor=style.INK, linestyle="--", linewidth=1.2, zorder=2)
    return [(ax.add_patch(region), "solution region")]


def _surface(ax: Any, land: Landscape) -> style.Entries:
    values = np.asarray(land.values)
    norm, ticks = _colours(values)
    ax.computed_zorder = False  # paths stay in front
    shaded = ax.plot_surface(
        *np.meshgrid(land.s, land.t), values, cmap=SHADES, norm=norm, rcount=64, ccount=64
    )
    shaded.set(edgecolor="#00000018", linewidth=0.2, zorder=1)
    _colour_bar(ax, shaded, ticks, land.name, [1.08, 0.2, 0.035, 0.6])
    plane, across, up = describe(land)
    style.caption(ax, f"{land.name} on {plane}", across, up)
    ax.locator_params(nbins=5)
    ax.view_init(elev=38, azim=-125)
    ax.set_box_aspect(None, zoom=0.92)
    if not len(corners := solution_region(land)):
        return []
    outline = _drape(land, _along(np.vstack([corners, corners[:1]])))
    return [(ax.plot(*outline.T, "--", color=style.INK, linewidth=1.2)[0], "solution region")]


def _along(places: np.ndarray) -> np.ndarray:
    """Points at short intervals along a path."""
    at = np.linspace(0, len(places) - 1, (len(places) - 1) * max(1, min(24, 4000 // len(places))) + 1)
    return np.column_stack([np.interp(at, np.arange(len(places)), column) for column in places.T])


def _unit(land: Landscape, places: np.ndarray) -> np.ndarray:
    """Places as fractions of the picture's width and height."""
    low, high = np.array([land.s, land.t]).T[[0, -1]]
    return (places - low) / (high - low)


def _drape(land: Landscape, places: np.ndarray) -> np.ndarray:
    """Places with the surface's height added. Those outside it become gaps."""
    unit = _unit(land, places)
    column, row = (unit.clip(0, 1) * (len(land.s) - 1)).round().astype(int).T
    inside = (abs(unit - 0.5) <= 0.5 + 1e-9).all(1, keepdims=True)
    return np.where(inside, np.column_stack([places, np.asarray(land.values)[row, column]]), np.nan)


def _numbers(unit: np.ndarray, steps: np.ndarray) -> dict[int, str]:
    """The first steps and the last, by index. Steps that fall on one spot share a label."""
    groups: dict[int, list[int]] = {}
    first = range(len(unit) if len(unit) <= NUMBERED else 3)
    for index in sorted({*first, len(unit) - 1}):
        if (abs(unit[index] - 0.5) <= 0.5).all():
            near = (other for other in groups if np.linalg.norm(unit[other] - unit[index]) < 0.025)
            groups.setdefault(next(near, index), []).append(steps[index])
    return {
        index: ", ".join(map(str, group if len(group) <= 3 else [group[0], "…", group[-1]]))
        for index, group in groups.items()
    }


class _Labels:
    """Puts each label on the side of its point that is farthest from the paths, the frame and the others."""

    SIDES = np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)])

    def __init__(self, ax: Any, paths: np.ndarray) -> None:
        self.ax, self.points = ax, ax.bbox.size * 72 / ax.figure.dpi
        self.taken, self.written = paths * self.points, set[tuple[Any, ...]]()

    def add(self, text: str, place: np.ndarray, unit: np.ndarray, **ink: Any) -> None:
        if (text, *place) in self.written:  # such as the start that runs share
            return
        self.written.add((text, *place))
        half = np.array([2.8 * len(text), 4])
        shifts = self.SIDES * (half + 6 / np.linalg.norm(self.SIDES, axis=1, keepdims=True))
        centres = unit * self.points + shifts
        room = (abs(centres[:, None] - self.taken) - half).max(2).min(1)
        inside = (np.minimum(centres, self.points - centres) - half).min(1)
        best = np.minimum(room, inside).round(3).argmax()
        self.taken = np.vstack([self.taken, centres[best] + self.SIDES * half])
        self.ax.annotate(
            text, place, shifts[best], textcoords="offset points", ha="center", va="center", **ink
        )


def paths(ax: Any, land: Landscape, walks: Sequence[tuple[np.ndarray, np.ndarray, str]]) -> style.Entries:
    """Draw each (weights, step numbers, name). A step off the plane is hollow, at its nearest point."""
    solid, entries, hollow = ax.name == "3d", style.Entries(), False
    size = np.linalg.norm(np.ptp([land.s, land.t], axis=1) @ np.abs(land.directions))
    projected = [land.project(weights) for weights, _, _ in walks]
    labels = _Labels(ax, np.vstack([np.empty((0, 2)), *(_unit(land, _along(at)) for at, _ in projected)]))
    for index, ((_, steps, name), (places, distances)) in enumerate(zip(walks, projected)):
        unit, off, short = _unit(land, places), distances > 1e-9 * size, len(places) <= SHORT
        look, numbers = style.run_look(index, 6 if short else 4), _numbers(unit, steps)
        line, dots = (_drape(land, _along(places)), _drape(land, places)) if solid else (places, places)
        stroke = {"linewidth": 1.6, "path_effects": style.HALO} if short else {"linewidth": 0.9}
        ax.plot(*line.T, color=look["color"], zorder=3, label=name, **stroke)
        shown = np.isin(np.arange(len(dots)), list(numbers)) | short
        for face, chosen in ((look["color"], shown & ~off), ("white", shown & off)):
            ax.plot(*dots[chosen].T, linestyle="", markerfacecolor=face, zorder=4, **look)
        ink = {"color": look["color"], "size": 8.5, "weight": "bold", "path_effects": style.HALO, "zorder": 5}
        for at, text in numbers.items():
            if solid:
                ax.text(*dots[at], f"  {text}", va="bottom", **ink)
            else:
                labels.add(text, places[at], unit[at], **ink)
        entries.append((Line2D([], [], **look), name))
        hollow |= (shown & off).any()
    ring = Line2D([], [], color=style.INK, marker="o", markerfacecolor="white", linestyle="")
    return [*entries, (ring, "step off the plane")] if hollow else entries


def walk(run: Run) -> tuple[np.ndarray, np.ndarray]:
    """A run's weights and their step numbers, up to any overflow."""
    steps, path = run.steps, np.asarray(run.path)
    drawable = np.abs(path).max(1) < 1e100
    return path[drawable], steps[drawable]


def landscape(
    land: Landscape, *runs: Run, ax: Any = None, surface: bool = False, names: Sequence[str] | None = None
) -> Any:
    """A landscape as a heatmap or a 3-D `surface`, with the numbered steps of each run.

    The region where every score is above b is outlined. A step that lies off the plane is drawn hollow at
    its nearest point, where the colour is not its criterion: `run.values` has that.

    Args:
        land: A result of `tk.landscape`.
        runs: The runs whose paths to draw.
        ax: The matplotlib axes to draw on. By default, those of a new figure.
        surface: Whether to draw in three dimensions.
        names: What the legend calls each run.

    >>> X, labels = tk.datasets.three_patterns()
    >>> tk.plot.landscape(tk.landscape(tk.criteria.perceptron, X, labels, b=0)).get_title()
    'perceptron on the plane a₀ = 0'
    """
    if not isinstance(land, Landscape) or np.ndim(land.values) != 2:
        raise ValueError("The first argument must be one result of tk.landscape.")
    walks = [(*walk(run), name) for name, run in zip(style.run_names(runs, names), runs)]
    ax = style.axes(ax, 5.8, projection="3d" if surface else None)
    if surface and ax.name != "3d":
        raise ValueError('A surface needs 3-D axes. Make them with add_subplot(projection="3d").')
    region = _surface(ax, land) if ax.name == "3d" else heatmap(ax, land)
    style.legend(ax, paths(ax, land, walks) + region)
    return ax
