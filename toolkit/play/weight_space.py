"""The picture beside the data: the plane of the first two weights, or a kernel machine's multipliers."""

import numpy as np

import toolkit as tk
from toolkit.criteria import Criterion
from toolkit.play.scene import Scene
from toolkit.play.window import SIDE, Contours, Drawing, Window, path
from toolkit.polygons import solution_region

CELLS, SHADES = 36, 9
ROOM = 1.8
"""A new view extends this many times as far as the weights."""
SUITABLE = (1.1, 4)
"""The old one stays while that ratio is within these."""
MOST_STEPS = 30
"""Of a longer path, so many of the latest are drawn, and as many of the rest. More would be a scribble."""


def _window(scene: Scene, visited: np.ndarray) -> Window:
    """Centred on 0, and in such proportions that w points the same way here as in data space."""
    left, right, bottom, top = scene.view
    shape = np.array([1, (right - left) / (top - bottom)])
    needed = abs(visited[:, 1:3] / shape).max() or SUITABLE[1] / (right - left)
    reach = scene.reach or 0
    if not SUITABLE[0] <= reach / needed <= SUITABLE[1]:
        reach = ROOM * needed
    return Window(np.outer(reach * shape, [-1, 1]).ravel().tolist())


def _shades(values: np.ndarray) -> list[str]:
    """Nested regions, each where the criterion is above a level. The levels are closest near the minimum."""
    finite = values[np.isfinite(values)]
    if not finite.size:
        return []
    levels = finite.min() + np.ptp(finite) * (np.arange(1, SHADES + 1) / (SHADES + 1)) ** 2
    contours = Contours(values)
    return [contours.between(level, np.inf) for level in levels]


def plane(
    scene: Scene,
    criterion: Criterion,
    loss: dict[str, float],
    a: np.ndarray,
    framed: np.ndarray,
    trail: np.ndarray,
) -> Drawing:
    """The slice through `a` along w₁ and w₂, with room for the weights `framed`, and the `trail` to `a`."""
    window, held = _window(scene, framed), np.r_[a[0], 0, 0, a[3:]]
    X, where = scene.features(scene.X), {"origin": held, "extent": window.extent, "resolution": CELLS}
    land = tk.landscape(criterion, X, scene.signs, axes=(1, 2), offset=scene.offset, **where, **loss)  # type: ignore[arg-type]
    places = window.place(trail[:, 1:3])
    earlier = places[:-MOST_STEPS]
    return {
        "extent": window.extent,
        "shades": _shades(land.values),
        "region": path([window.place(solution_region(land, overhang=0.05))], closed=True),
        "lines": window.zero_lines(land.surplus),
        "trail": places[-MOST_STEPS - 1 :].round(1).tolist(),
        "earlier": path([earlier[:: -(len(earlier) // MOST_STEPS + 1)]]),
        "start": places[0].tolist() if len(places) else None,
        "at": window.place(a[1:3]).tolist(),
    }


def multipliers(fit: tk.Fit, scores: np.ndarray) -> Drawing:
    """Each row's α against its score, which shows the KKT conditions."""
    low, high = min(np.floor(scores.min()), 0), max(np.ceil(scores.max()), 2)  # whole, so that it holds still
    top = fit.alpha.max() or 1
    room = (high - low) / 12
    window = Window([low - room, high + room, -top / 12, top * 1.15])
    margin, cap = window.place([1, top if np.isinf(fit.C) else min(fit.C, 2 * top)])
    guides = [np.array([[margin, 0], [margin, SIDE]]), np.array([[0, cap], [SIDE, cap]])]
    return {
        "extent": window.extent,
        "places": window.place(np.c_[scores, fit.alpha]).round().tolist(),
        "guides": path(guides[: 1 if np.isinf(fit.C) else 2]),
    }
