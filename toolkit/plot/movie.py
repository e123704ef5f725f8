"""A run, one correction at a time, in weight space and data space."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from os import PathLike
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.figure import Figure

from toolkit import surfaces
from toolkit.algorithms.kernel_perceptron import KernelRun
from toolkit.checks import check_count, check_matrix, check_number
from toolkit.descent.run import Run
from toolkit.plot import data_space, marks, models, style, tracks, weight_space
from toolkit.plot.player import player
from toolkit.tables import vector

FARTHEST = 8
"""A boundary farther off than so many times the data's range stays out of view, or they would be a speck."""


@dataclass(frozen=True)
class Movie:
    """An animation that a notebook shows as a player with a slider."""

    figure: Figure = field(repr=False)
    draw: Callable[[int], Any] = field(repr=False)
    """Puts the frame with this index on the figure."""
    frames: int
    fps: float

    def save(self, path: str | PathLike[str], dpi: float = 80) -> None:
        """Write a GIF."""
        frames = FuncAnimation(self.figure, self.draw, self.frames, init_func=list, interval=1000 / self.fps)
        frames.save(str(path), writer="pillow", dpi=dpi)

    def _image(self, frame: int) -> bytes:
        self.draw(frame)
        self.figure.savefig(image := BytesIO(), format="webp", dpi="figure", pil_kwargs={"method": 2})
        return image.getvalue()

    def to_html(self) -> str:
        """The player, with every frame in it."""
        return player(
            [self._image(frame) for frame in range(self.frames)], self.fps, int(self.figure.bbox.width)
        )

    def _repr_html_(self) -> str:
        return self.to_html()


def _nearest_points(path: np.ndarray, points: np.ndarray) -> np.ndarray:
    """On each boundary that is not too far off, the place nearest to the middle of the points."""
    middle, spans = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0)
    spans = np.where(spans > 0, spans, 1)
    slopes, scores = path[:, 1:] * spans, path[:, 0] + path[:, 1:] @ middle
    near = abs(scores) < FARTHEST * np.linalg.norm(slopes, axis=1)
    shifts = -scores[near, None] * slopes[near] / (slopes[near] ** 2).sum(1, keepdims=True)
    return np.pad(middle + spans * shifts, [(0, 0), (0, 2 - len(middle))])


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

    A run with more than `max_frames` shows evenly spaced corrections. If its result is not its last step,
    as the pocket's need not be, one more frame shows that.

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
    (path, steps), table, fps = tracks.walk(run), run.table(), check_number(fps, "fps")
    ending = tracks.ends_elsewhere(run)
    count = min(len(path), check_count(max_frames, "max_frames", least=2) - ending)
    chosen = np.linspace(len(path) - 1, 0, count)[::-1].round().astype(int)
    X = X if transform else models.used_columns(X, [run])
    if len(points := check_matrix(X)) != len(run.mistakes):
        raise ValueError(f"X has {len(points)} rows, but the run was on {len(run.mistakes)}.")
    if land is None:
        land = surfaces.landscape(run.problem.criterion, run._rows(), labels, around=run)
    straight = transform is None and not isinstance(run, KernelRun) and points.shape[1] == len(run.a) - 1 <= 2
    also = _nearest_points(path[chosen], points) if straight else None
    left, right = (
        style.new_figure(*style.figure_size(1.6, 1.15)).subplots(1, 2, gridspec_kw={"wspace": 0.06})
        if ax is None
        else ax
    )
    region = weight_space.heatmap(left, land)
    backdrop = set(left.get_children())

    def draw(frame: int) -> None:
        index, is_result = chosen[min(frame, count - 1)], frame == count
        for artist in {*left.lines, *left.texts} - backdrop:
            artist.remove()
        entries = tracks.paths(left, land, [(path[: index + 1], steps, run.name)])
        style.legend(left, entries + (tracks.result_of(left, land, run, 0) if is_result else []) + region)
        a = run.a if is_result else path[index]
        title = (
            "Result" if is_result else f"Correction {steps[index]} of {run.corrections}" if index else "Start"
        )
        title += (
            f": a = {vector(a, size=abs(path[: index + 1]).max())}"
            if len(a) <= weight_space.SPELLED_WEIGHTS
            else ""
        )
        right.clear()
        right.set_aspect("auto")
        moment = replace(run, a=a, witness=None)
        entries, places = data_space.draw(right, moment, X, labels, names, transform, title=title, also=also)
        if (row := table.rows[index][table.columns.index("row")]) is not None and not is_result:
            entries.append(marks.ring(right, places[[row]], "row just corrected", 15 * style.zoom()))
        style.legend(right, entries)

    figure = left.get_figure(root=True)
    draw(count + ending - 1)
    if ax is None:  # lay out once, or the axes would shift from frame to frame
        right.title.set_text(right.get_title() + "\n")  # room for a note
        right.set_aspect("auto")
        figure.set_layout_engine("constrained", rect=(0, 0.03, 1, 0.97))  # and for a longer legend
        figure.draw_without_rendering()
        figure.set_layout_engine("none")
        draw(count + ending - 1)
    return Movie(figure, draw, count + ending, fps)
