"""The polygons in the pictures, apart from any way of drawing them."""

import numpy as np

from toolkit.surfaces import Landscape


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


def convex_hull(places: np.ndarray) -> np.ndarray:
    """The corners, in order, of the hull of points in the plane."""
    from scipy.spatial import ConvexHull

    # Repeats and joggling let it take one point, or points in a line.
    places = np.tile(places, (3, 1))
    unit = (places - places.mean(0)) / (np.ptp(places, 0) + np.finfo(float).tiny)
    return places[ConvexHull(unit, False, "QJ").vertices]
