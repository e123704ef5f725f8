"""What the pictures share: colours and sizes that follow the user's style, and text shown as typed."""

import math
import textwrap
from collections.abc import Sequence
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patheffects import withStroke
from matplotlib.transforms import offset_copy

from toolkit.tables import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shapes repeat the distinction.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
INK, CHALK = "#222222", "#EEEEEE"
CLASS_COLOURS = (VERMILION, BLUE, GREEN, PURPLE, ORANGE, SKY, INK)
RUN_COLOURS = (VERMILION, INK, PURPLE, BLUE, ORANGE, GREEN, SKY)
RIVAL_COLOURS = (INK, GREEN, PURPLE, ORANGE, SKY)
"""For boundaries among points, which have the first two class colours."""
MARKERS = "so^DvPX<>p"
TINT = 0.13
"""The opacity of a region's colour on a light background."""

USUAL_FONT = 10
"""Matplotlib's default, in points, for which the sizes here are chosen."""
LETTER_WIDTH = 0.54
"""A letter's mean width, as a share of the font's size."""
LONG_WORD = 10
"""Letters that a line may run over its share, to finish a word."""

AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}

Entries = list[tuple[Artist, str]]
"""What a legend shows: each sample with its words."""


def is_dark() -> bool:
    """Whether the style has light text on a dark background."""
    return sum(to_rgb(rcParams["text.color"])) / 3 > 0.5


def ink() -> str:
    return CHALK if is_dark() else INK


def paper() -> str:
    return "black" if is_dark() else "white"


def tint() -> float:
    return 2 * TINT if is_dark() else TINT


def halo() -> list[Any]:
    return [withStroke(linewidth=3, foreground=paper())]


def colour(colours: Sequence[str], index: int) -> str:
    return cycle(colours, index).replace(INK, ink())


def cycle(options: Sequence[str], index: int) -> str:
    return options[index % len(options)]


def run_look(index: int, size: float) -> dict[str, Any]:
    return {"color": colour(RUN_COLOURS, index), "marker": cycle("osD^v", index), "markersize": size}


def font_points(size: str | float) -> float:
    """A font size such as "small", in points."""
    return FontProperties(size=size).get_size_in_points()


def zoom() -> float:
    """How much figures and marks grow with the font: less than it does, so that the text still gains."""
    return (rcParams["font.size"] / USUAL_FONT) ** 0.5


def figure_size(width: float, height: float) -> tuple[float, float]:
    """Inches, from multiples of the style's figure size."""
    across, up = rcParams["figure.figsize"]
    return width * across * zoom(), height * up * zoom()


def new_figure(width: float, height: float, layout: Any = "constrained") -> Figure:
    """A figure outside pyplot, which opens no window and needs no closing."""
    figure = Figure((width, height), layout=layout)
    FigureCanvasAgg(figure)
    return figure


def png(figure: Figure, dpi: int = 110) -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi, metadata={"Software": None})
    return buffer.getvalue()


def axes(ax: Any, height: float = 1.1, **options: Any) -> Any:
    """The user's axes, or those of a new pyplot figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.figure(figsize=figure_size(1, height), layout="constrained").add_subplot(**options)


def room(ax: Any) -> np.ndarray:
    """The width and height that the axes may fill, in points."""
    return ax.get_position(original=True).size * ax.figure.bbox.size * 72 / ax.figure.dpi


def _letters(ax: Any, size: str | float, side: int = 0) -> int:
    """How many letters of this size fit along the axes and their labels, which take a fifth more."""
    return max(int(1.2 * room(ax)[side] / (LETTER_WIDTH * font_points(size))), 1)


def _fitted(text: str, letters: int) -> str:
    """`text` in lines of at most so many letters, and about equal in length."""
    lines = []
    for line in printable(text).split("\n"):
        even = len(line) // (len(line) // (letters + 1) + 1) + LONG_WORD
        lines.append(textwrap.fill(line, min(even, letters), break_on_hyphens=False))
    return "\n".join(lines)


def caption(ax: Any, title: str, xlabel: str, ylabel: str) -> None:
    ax.set_title(_fitted(title, _letters(ax, "medium")), fontsize="medium", **AS_TYPED)
    ax.set_xlabel(printable(xlabel), **AS_TYPED)
    ax.set_ylabel(_fitted(ylabel, max(_letters(ax, rcParams["axes.labelsize"], 1), LONG_WORD)), **AS_TYPED)


def legend(ax: Any, entries: Entries) -> None:
    """A legend under the axes, where it hides nothing. Entries with the same words show once."""
    if not entries:
        return
    letters, sample = _letters(ax, "small"), 9  # the letters that a sample and its gaps take up
    handles: dict[str, Artist] = {}
    for handle, label in entries:
        handles.setdefault(_fitted(label, max(letters - sample, sample)), handle)
    labels = list(handles)

    def width(columns: int) -> int:
        parts = np.array_split([len(label) for label in labels], columns)
        return sum(part.max() + sample for part in parts)

    fitting = max((count for count in range(1, len(labels) + 1) if width(count) <= letters), default=1)
    drop = 1.7 * (font_points(rcParams["xtick.labelsize"]) + font_points(rcParams["axes.labelsize"]))
    below = offset_copy(ax.transAxes, ax.get_figure(root=True), y=-drop, units="points")
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
    columns = math.ceil(len(labels) / math.ceil(len(labels) / fitting))
    box = ax.legend(handles.values(), labels, ncols=columns, frameon=False, fontsize="small", **place)
    for text in box.get_texts():
        text.update(AS_TYPED)
