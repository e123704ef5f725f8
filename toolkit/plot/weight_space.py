"""A criterion over a plane of weights, with the paths of runs on it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm, ListedColormap, PowerNorm
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from toolkit.checks import check_weights
from toolkit.descent.run import Run
from toolkit.plot import style, titles
from toolkit.plot.tracks import along, drape, paths, result_of, walk
from toolkit.polygons import solution_region
from toolkit.surfaces import Landscape
from toolkit.tables import number, subscript, vector

MOST_COUNTS = 12
"""Whole values that span no more than this get a shade each."""
SPELLED_WEIGHTS = 4
"""The most weights that a caption has room for."""


def _shades() -> ListedColormap:
    """The lowest values are nearest to the background. The far end is left out, so that paths show."""
    return ListedColormap(
        colormaps["YlGnBu"](np.linspace(*((1, 0.45) if style.is_dark() else (0, 0.72)), 256))
    )


def describe(land: Landscape) -> tuple[str, str, str]:
    """The plane in words, and the labels of its two axes."""
    origin, directions = np.asarray(land.origin), np.asarray(land.directions)
    axes, short = np.abs(directions).argmax(1), len(origin) <= SPELLED_WEIGHTS
    if np.array_equal(directions, np.eye(len(origin))[axes]) and not origin[axes].any():
        shown = origin * (abs(origin) > 1e-6 * np.ptp(land.s))
        fixed = [f"a{subscript(i)} = {number(a, 5)}" for i, a in enumerate(shown) if i not in axes]
        plane = "the plane " + ", ".join(fixed) if short else f"a slice of {len(origin)} weights"
        across, up = (f"a{subscript(i)}" + " (offset)" * bool(i == 0) for i in axes)
        return plane if fixed else "all of weight space", across, up
    if not short:
        return f"a plane among {len(origin)} weights", "s, along the direction u", "t, along the direction v"
    start, (u, v) = vector(origin, 2, np.ptp(land.s)), (vector(row, 2) for row in directions)
    return f"the plane a = {start} + s·u + t·v", f"s, along u = {u}", f"t, along v = {v}"


def _colours(values: np.ndarray) -> tuple[Any, Any]:
    """The colour scale and its ticks: one shade per value for a small count, else a square root."""
    finite = values[np.isfinite(values)]
    if not finite.size:
        raise ValueError("The criterion is NaN or infinite in every cell, so there is nothing to draw.")
    low, high = finite.min(), finite.max()
    if high - low <= MOST_COUNTS and (finite == finite.round()).all():
        counts = np.arange(low, max(high, low + 1) + 1)
        return BoundaryNorm(np.append(counts - 0.5, counts[-1] + 0.5), _shades().N), counts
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
        values, _shades(), norm, origin="lower", extent=cells, aspect="auto", interpolation="nearest"
    )
    if isinstance(norm, PowerNorm) and norm.vmax != norm.vmin:
        levels = norm.inverse(np.linspace(0, 1, 11)[1:-1])
        ax.contour(s, t, values, levels, colors=style.paper(), linewidths=0.6, linestyles="solid", alpha=0.7)
    _colour_bar(ax, image, ticks, land.name, [1.03, 0, 0.045, 1])
    ax.set(xlim=s[[0, -1]], ylim=t[[0, -1]])
    plane, across, up = describe(land)
    style.caption(ax, f"{land.name} on {plane}", across, up)
    if not len(corners := solution_region(land, overhang=0.01)):
        return []
    region = Polygon(corners, fill=False, edgecolor=style.ink(), linestyle="--", linewidth=1.2, zorder=2)
    return [(ax.add_patch(region), "solution region")]


def _surface(ax: Any, land: Landscape) -> style.Entries:
    values = np.asarray(land.values)
    norm, ticks = _colours(values)
    ax.computed_zorder = False  # paths stay in front
    shaded = ax.plot_surface(
        *np.meshgrid(land.s, land.t), values, cmap=_shades(), norm=norm, rcount=64, ccount=64
    )
    shaded.set(edgecolor="#00000018", linewidth=0.2, zorder=1)
    _colour_bar(ax, shaded, ticks, land.name, [1.08, 0.2, 0.035, 0.6])
    plane, across, up = describe(land)
    style.caption(ax, f"{land.name} on {plane}", across, up)
    ax.locator_params(nbins=5)
    ax.tick_params(labelsize="small")
    for axis in ax.xaxis, ax.yaxis:  # slanted labels are crowded, and their distance ignores the font
        axis.set_label_text(axis.get_label_text().replace("along ", "along\n"), size="small")
        axis.labelpad = 1.3 * style.font_points("medium")
    ax.view_init(elev=38, azim=-125)
    ax.set_box_aspect(None, zoom=0.92)
    if not len(corners := solution_region(land)):
        return []
    outline = drape(land, along(np.vstack([corners, corners[:1]])))
    return [(ax.plot(*outline.T, "--", color=style.ink(), linewidth=1.2)[0], "solution region")]


def _walk(land: Landscape, run: Any) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(run, Run):
        return walk(run)
    if isinstance(run, Sequence) and any(isinstance(each, Run) for each in run):
        raise ValueError("Give each run as its own argument.")
    if not isinstance(run, Sequence) and not hasattr(run, "shape"):
        raise ValueError(f"A {type(run).__name__} is neither a run nor a path of weights.")
    path = check_weights(run, len(land.origin), "A path")[0]
    return path, np.arange(len(path))


def landscape(
    land: Landscape, *runs: Any, ax: Any = None, surface: bool = False, names: Sequence[str] | None = None
) -> Any:
    """A landscape as a heatmap or a 3-D `surface`, with the numbered steps of each run.

    The region where every score is above b is outlined. A step that lies off the plane is drawn hollow at
    its nearest point, where the colour is not its criterion: `run.values` has that.

    Args:
        land: A result of `tk.landscape`.
        runs: The runs whose paths to draw, or plain paths: rows of (offset, weights).
        ax: The matplotlib axes to draw on. By default, those of a new figure.
        surface: Whether to draw in three dimensions.
        names: What the legend calls each run.

    >>> X, labels = tk.datasets.three_patterns()
    >>> tk.plot.landscape(tk.landscape(tk.criteria.perceptron, X, labels, b=0)).get_title()
    'perceptron on the plane a₀ = 0'
    """
    if not isinstance(land, Landscape) or np.ndim(land.values) != 2:
        raise ValueError("The first argument must be one result of tk.landscape.")
    own = [titles.run_name(run, runs) if isinstance(run, Run) else "path" for run in runs]
    walks = [(*_walk(land, run), name) for run, name in zip(runs, titles.check_names(names, own, "run"))]
    ax = style.axes(ax, 1.2, projection="3d" if surface else None)
    if surface and ax.name != "3d":
        raise ValueError('A surface needs 3-D axes. Make them with add_subplot(projection="3d").')
    region = _surface(ax, land) if ax.name == "3d" else heatmap(ax, land)
    entries = paths(ax, land, walks)
    for index, run in enumerate(runs):
        entries += result_of(ax, land, run, index) if isinstance(run, Run) else []
    style.legend(ax, entries + region)
    return ax
