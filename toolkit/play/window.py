"""From a rectangle of the plane to the square that the page draws in, and to SVG paths there."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from contourpy import contour_generator

SIDE = 1000
"""The square runs from 0 to this, rightwards and downwards."""
FAR = 100 * SIDE
"""Browsers draw badly beyond this."""

Drawing = dict[str, Any]
"""Plain data for the page. `static/types.d.ts` describes each kind."""


def path(lines: Iterable[np.ndarray], closed: bool = False) -> str:
    """Lines through places in the square, to the nearest unit, which is under a pixel."""
    texts = (" ".join(map(str, line.round().astype(int).ravel().tolist())) for line in lines if len(line))
    return "".join(f"M{text}{'Z' * closed}" for text in texts)


class Window:
    def __init__(self, extent: Sequence[float]) -> None:
        left, right, bottom, top = self.extent = [float(end) for end in extent]
        self.corner = np.array([left, top])
        self.unit = np.array([right - left, bottom - top]) / SIDE
        """What one unit of the square is worth in the plane."""

    def place(self, points: Any) -> np.ndarray:
        """Far points move in along their line to the middle, so that a path to them keeps its direction."""
        away = (np.asarray(points) - self.corner) / self.unit - SIDE / 2
        return SIDE / 2 + away / np.maximum(abs(away).max(-1, keepdims=True) / FAR, 1)

    def grid(self, cells: int) -> np.ndarray:
        """Points that cover the window, row by row from the bottom."""
        left, right, bottom, top = self.extent
        across, up = np.meshgrid(np.linspace(left, right, cells), np.linspace(bottom, top, cells))
        return np.c_[across.ravel(), up.ravel()]

    def zero_lines(self, functions: np.ndarray) -> list[list[float] | None]:
        """Where each row's c₀ + c₁x + c₂y is 0: its place nearest the middle, and the angle of its rise.

        The angle is in degrees, clockwise from the right. A line that is nowhere near is None.
        """
        slopes = functions[:, 1:] * self.unit
        heights = functions[:, 0] + functions[:, 1:] @ (self.corner + self.unit * SIDE / 2)
        with np.errstate(all="ignore"):
            shifts = -slopes * (heights / (slopes**2).sum(1))[:, None]
        lines = np.c_[SIDE / 2 + shifts, np.degrees(np.arctan2(slopes[:, 1], slopes[:, 0]))].round(2)
        return [line if near else None for line, near in zip(lines.tolist(), abs(shifts).max(1) < FAR)]


class Contours:
    """Of values on a square grid over a window, row by row from the bottom."""

    def __init__(self, values: np.ndarray) -> None:
        steps = np.linspace(0, SIDE, len(values))
        self.generator: Any = contour_generator(
            steps, steps[::-1], values, line_type="Separate", fill_type="OuterOffset"
        )

    def at(self, *levels: float) -> str:
        return path(line for level in levels for line in self.generator.lines(level))

    def between(self, low: float, high: float) -> str:
        """To be filled by the even-odd rule."""
        shapes = zip(*self.generator.filled(low, high))
        return path((ring for points, ends in shapes for ring in np.split(points, ends[1:-1])), closed=True)
