"""What the parts of the study share: numbers as text, and sheets of panels."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from toolkit import tables
from toolkit.plot import style

PANEL = 3.0
"""The side of a panel, in inches."""


class Part(NamedTuple):
    text: str
    summary: str
    figures: dict[str, bytes]


def number(value: float, places: int = 6) -> str:
    """Rounded, so that the page does not depend on the last bits of a float."""
    return tables.number(round(float(value), places), 12)


def vector(values: Iterable[float], places: int = 6) -> str:
    return f"({', '.join(number(value, places) for value in values)})"


def formula(expression: Any) -> str:
    """A sympy expression as a line of plain text."""
    return str(expression).replace("**2", "²").replace("*", "·").replace("-", "−")


def table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Markdown, from cells that are Markdown already."""
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (columns, ["---"] * len(columns), *rows))


def boundary(ax: Any, a: np.ndarray, **look: Any) -> Any:
    """The line a₀ + a₁x1 + a₂x2 = 0."""
    foot = -a[0] * a[1:] / (a[1:] @ a[1:])
    return ax.axline(foot, foot + np.array([-a[2], a[1]]), **look)


class Panels:
    """Square panels over one legend. The layout is fixed, since solving for one doubles the drawing time."""

    def __init__(self, rows: int, columns: int, *, gap: float = 0.8, head: float = 0.55) -> None:
        across, up, foot = PANEL + gap, PANEL + 0.5 + head, 0.45
        width, height = columns * across + 0.15, rows * up + foot
        self.figure = style.new_figure(width, height, layout="none")
        corners = [
            (0.75 + j * across, foot + 0.5 + i * up) for i in range(rows)[::-1] for j in range(columns)
        ]
        self.panels = [
            self.figure.add_axes((x / width, y / height, PANEL / width, PANEL / height)) for x, y in corners
        ]
        for ax in self.panels:
            ax.locator_params(nbins=5, steps=[1, 2, 5])
        self._entries: dict[str, Any] = {}

    def finish(self, ax: Any, title: str, entries: Iterable[tuple[Any, str]] = ()) -> None:
        """Title a panel, and add its entries to the legend."""
        ax.set_title(title, fontsize="medium", y=1)
        for handle, label in entries:
            self._entries.setdefault(label, handle)

    def png(self) -> bytes:
        labels, handles = list(self._entries), list(self._entries.values())
        spacing = {"columnspacing": 1.2, "handletextpad": 0.5}
        self.figure.legend(handles, labels, loc="lower center", ncols=len(labels), frameon=False, **spacing)
        return style.png(self.figure, dpi=100)
