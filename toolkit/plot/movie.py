"""A run, one correction at a time, in weight space and data space."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.figure import Figure

from toolkit import surfaces
from toolkit.checks import check_count, check_labels, check_number
from toolkit.descent.run import Run
from toolkit.plot import data_space, style, weight_space


@dataclass(frozen=True)
class Movie:
    """An animation that a notebook shows as a player with a slider."""

    figure: Figure = field(repr=False)
    draw: Callable[[int], Any] = field(repr=False)
    """Puts the frame with this index on the figure."""
    frames: int
    fps: float

    def _animation(self) -> FuncAnimation:
        return FuncAnimation(self.figure, self.draw, self.frames, init_func=list, interval=1000 / self.fps)

    def save(self, path: str | PathLike[str], dpi: float = 80) -> None:
        """Write a GIF."""
        self._animation().save(str(path), writer="pillow", dpi=dpi)

    def to_html(self) -> str:
        return self._animation().to_jshtml(default_mode="once")

    def _repr_html_(self) -> str:
        return self.to_html()


def animation(
    run: Run,
    X: Any,
    labels: Any,
    *,
    land: surfaces.Landscape | None = None,
    names: Sequence[str] | None = None,
    transform: Callable[[Any], Any] | None = None,
    fps: float = 1.5,
    max_frames: int = 150,
    ax: Sequence[Any] | None = None,
) -> Movie:
    """The start and then one correction per frame, with weight space on the left and the data on the right.

    A run with more than `max_frames` shows evenly spaced corrections.

    Args:
        run: The result of a descent procedure.
        X, labels: The data that it ran on.
        land: The backdrop. By default, the run's own criterion on its best plane.
        names, transform: As in `data`.
        fps, max_frames: The frames per second, and the most in all.
        ax: A pair of matplotlib axes.

    >>> X, labels = tk.datasets.three_patterns()
    >>> tk.plot.animation(tk.perceptron(X, labels), X, labels).frames
    4
    """
    if not isinstance(run, Run) or run.problem is None:
        raise ValueError("An animation needs a run of a descent procedure, made outside jit, vmap and grad.")
    if ax is not None and np.shape(ax) != (2,):
        raise ValueError("ax must be a pair of axes: one for weight space, and one for the data.")
    (path, steps), table, fps = weight_space.walk(run), run.table(), check_number(fps, "fps")
    count = min(len(path), check_count(max_frames, "max_frames", least=2))
    chosen = np.linspace(0, len(path) - 1, count).round().astype(int)
    signs, _ = check_labels(labels, len(run.mistakes), run.classes[1])
    if land is None:
        features = run.problem.patterns.Y[: len(signs), 1 : len(run.a)] * signs[:, None]
        land = surfaces.landscape(run.problem.criterion, features, labels, around=run)
    left, right = style.new_figure(10.2, 5.2).subplots(1, 2) if ax is None else ax
    region = weight_space.heatmap(left, land)
    backdrop = set(left.get_children())

    def draw(frame: int) -> None:
        index = chosen[frame]
        for artist in {*left.lines, *left.texts} - backdrop:
            artist.remove()
        style.legend(left, weight_space.paths(left, land, [(path[: index + 1], steps, run.name)]) + region)
        right.clear()
        moment = replace(run, a=path[index], witness=None)
        entries, places = data_space.draw(right, moment, X, labels, names, transform)
        if (row := table.rows[index][table.columns.index("row")]) is not None:
            entries.append(data_space.ring(right, places[[row]], "row just corrected", 15))
        title = f"Correction {steps[index]} of {run.corrections}" if index else "Start"
        title += f": a = {style.vector(path[index])}" if len(run.a) <= 4 else ""
        right.set_title(title, fontsize="medium")
        style.legend(right, entries)

    figure = left.get_figure(root=True)
    draw(count - 1)
    if ax is None:  # lay out once, or the axes would shift from frame to frame
        figure.draw_without_rendering()
        figure.set_layout_engine("none")
    return Movie(figure, draw, count, fps)
