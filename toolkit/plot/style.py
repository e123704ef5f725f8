"""What the pictures share: colours, new axes, and text that is shown as typed."""

import math
from collections.abc import Sequence
from functools import partial
from io import BytesIO
from typing import Any

from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.transforms import offset_copy

from toolkit.descent.run import Run
from toolkit.tables import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes repeat the distinction.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
INK = "#222222"
CLASS_COLOURS = (VERMILION, BLUE, GREEN, PURPLE, ORANGE, SKY, INK)
RUN_COLOURS = (VERMILION, INK, PURPLE, BLUE, ORANGE, GREEN, SKY)
MARKERS = "so^DvPX<>p"
HALO = [withStroke(linewidth=3, foreground="white")]

AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}

Entries = list[tuple[Artist, str]]
"""What a legend shows: each sample with its words."""


def new_figure(width: float, height: float, layout: Any = "constrained") -> Figure:
    figure = Figure((width, height), layout=layout)
    FigureCanvasAgg(figure)
    return figure


def png(figure: Figure, dpi: int = 110) -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi, metadata={"Software": None})
    return buffer.getvalue()


def axes(ax: Any, height: float = 5.2, **options: Any) -> Any:
    """The user's axes, or new ones that a notebook displays."""
    if ax is None:
        ax = new_figure(6.2, height).add_subplot(**options)
        ax._repr_png_ = partial(png, ax.figure)
    return ax


def caption(ax: Any, title: str, xlabel: str, ylabel: str) -> None:
    ax.set_title(printable(title), fontsize="medium", **AS_TYPED)
    ax.set_xlabel(printable(xlabel), **AS_TYPED)
    ax.set_ylabel(printable(ylabel), **AS_TYPED)


def legend(ax: Any, entries: Entries) -> None:
    """A legend under the axes, where it hides nothing."""
    if not entries:
        return
    handles, labels = zip(*((handle, printable(label)) for handle, label in entries))
    below = offset_copy(ax.transAxes, ax.get_figure(root=True), y=-34, units="points")
    rows = math.ceil(sum(len(label) + 8 for label in labels) / 72)
    columns = math.ceil(len(labels) / rows)
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
    box = ax.legend(handles, labels, ncols=columns, frameon=False, fontsize="small", **place)
    for text in box.get_texts():
        text.update(AS_TYPED)


def cycle(options: Sequence[str], index: int) -> str:
    return options[index % len(options)]


def run_look(index: int, size: float) -> dict[str, Any]:
    return {"color": cycle(RUN_COLOURS, index), "marker": cycle("osD^v", index), "markersize": size}


def run_names(runs: Sequence[Run], names: Sequence[str] | None) -> list[str]:
    """What the legend calls each run."""
    if strangers := [run for run in runs if not isinstance(run, Run)]:
        raise ValueError(f"Give each run as its own argument: a {type(strangers[0]).__name__} is not a run.")
    if names is None:
        own = [run.name for run in runs]
        return [f"{name} ({i + 1})" if own.count(name) > 1 else name for i, name in enumerate(own)]
    if isinstance(names, str) or len(names) != len(runs):
        raise ValueError(f"names must be a list of {len(runs)}, one per run, not {names!r}.")
    return list(map(str, names))


def number(value: float, digits: int = 3) -> str:
    return "−" * bool(value < 0) + f"{abs(value):.{digits}g}"


def vector(values: Any, digits: int = 3) -> str:
    """Such as "(1, −2, 0.5)". Entries that are only rounding beside the largest show as 0."""
    noise = 1e-12 * max(map(abs, values))
    return f"({', '.join(number(value if abs(value) > noise else 0, digits) for value in values)})"
