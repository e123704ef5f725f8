"""Which plane of weights a landscape shows, and how much of it."""

from typing import Any

import numpy as np

from toolkit.checks import check_directions, check_number, check_vector, require
from toolkit.runtime import Array

FLAT = 1e-9
"""A path's extent below this share of its size is rounding."""
REACH = 2.0
"""How far a landscape extends from its origin when there is no run to frame."""
FRAME = 1.6
"""A frame's side, as a multiple of the extent of the paths in it."""


def project(points: np.ndarray, origin: Array, directions: Array) -> tuple[np.ndarray, np.ndarray]:
    """The (s, t) nearest to each point, and its distance from the plane."""
    places = (points - origin) @ np.linalg.pinv(directions)
    return places, np.linalg.norm(points - origin - places @ directions, axis=1)


def _best_plane(points: np.ndarray, axes: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Of the planes through the last point, the closest to the rest. Given a choice, it follows `axes`."""
    centre, identity = points[-1], np.eye(points.shape[1])
    _, sizes, principal = np.linalg.svd(points - centre, full_matrices=False)
    basis = principal[:2][sizes[:2] > FLAT * np.abs(points).max()]
    while len(basis) < 2:
        rest = identity[axes] - identity[axes] @ basis.T @ basis
        lengths = np.linalg.norm(rest, axis=1)
        basis = np.vstack([basis, rest[lengths.argmax()] / lengths.max()])
    if len(used := np.flatnonzero(np.abs(basis).max(0) > FLAT)) == 2:
        basis = identity[used]
    largest = np.abs(basis).round(9).argmax(1)  # rounded, so that the first of equals is made positive
    basis = basis * np.sign(basis[[0, 1], largest])[:, None] + 0.0
    return centre - centre @ basis.T @ basis, basis


def choose_plane(
    width: int, offset: bool, visited: np.ndarray | None, axes: Any, origin: Any, directions: Any
) -> tuple[Array, Array]:
    """The origin and the two directions: those given, or else those that suit the `visited` weights."""
    if axes is not None and directions is not None:
        raise ValueError("Give axes or directions, not both.")
    if origin is not None:
        origin = check_vector(origin, "origin", width, "the offset, then the weights")
    if directions is not None:
        directions = check_directions(directions, width)
    elif axes is None and visited is not None:
        first = 0 if offset or width == 2 else 1  # an offset that cannot move makes a poor axis
        centre, directions = _best_plane(visited, list(range(first, width)))
        origin = centre if origin is None else origin
    else:
        axes = ((1, 2) if width > 2 else (0, 1)) if axes is None else axes
        if np.shape(axes) != (2,) or len(set(axes) & set(range(width))) != 2:
            raise ValueError(f"axes must be two different indices from 0 to {width - 1}, not {axes!r}.")
        directions = 1.0 * np.equal.outer(axes, np.arange(width))
        if origin is None and visited is not None:
            origin = visited[-1] * (1 - directions.sum(0))
    if origin is None:
        origin = np.zeros(width) if visited is None else visited[-1]
    return origin, directions


def frame(places: np.ndarray) -> np.ndarray:
    """A square with room around `places`."""
    low, high = places.min(0), places.max(0)
    half = FRAME / 2 * (high - low).max() or max(REACH, np.abs(high).max())
    return ((low + high)[:, None] / 2 + [-half, half]).ravel()


def check_extent(extent: Any) -> Array:
    if not isinstance(extent, list | tuple) and np.ndim(extent) == 0:
        extent = check_number(extent, "extent") * np.array([-1, 1, -1, 1])
    extent = check_vector(extent, "extent", 4, "left, right, bottom and top, or one half-width")
    ordered = (extent[::2] < extent[1::2]).all()
    require(ordered, lambda: f"extent must have left < right and bottom < top, not {extent.tolist()}.")
    return extent
