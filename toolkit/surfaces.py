"""A criterion's value at any weights, and over a plane of them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from toolkit import planes
from toolkit.checks import (
    check_concrete,
    check_count,
    check_data,
    check_flag,
    check_penalty,
    check_size,
    check_weights,
)
from toolkit.criteria import Criterion, ridge
from toolkit.descent.run import Run, values_at
from toolkit.patterns import Patterns, sign_patterns
from toolkit.runtime import Array, Boundary, as_criterion, boundary, pytree, static

UNROLL = 8
"""Patterns added per sweep of the image. A plain `vmap` over them all would store every score."""

LEAST_ROWS = 16_384
"""The sweep never reads padding, so all data up to this size share one shape."""

CELL_WORK = 8
"""The arithmetic for one pattern in one cell."""

OVERFLOWED = 1e100
"""Weights or values above this belong to a run that has diverged, and are not drawn."""


@pytree
class Landscape:
    """A criterion on the plane a = origin + s·u + t·v. Row i and column j are at t[i] and s[j]."""

    values: Array
    surplus: Array
    """Each pattern's score − b, as coefficients of (1, s, t). Where all are positive, a is a solution."""
    origin: Array
    directions: Array
    """The rows u and v."""
    s: Array
    t: Array
    name: str = static()

    @property
    def points(self) -> Array:
        """Each cell's (offset, weights)."""
        u, v = self.directions
        return self.origin + self.s[None, :, None] * u + self.t[:, None, None] * v

    def project(self, weights: Any) -> tuple[np.ndarray, np.ndarray]:
        """The (s, t) nearest to each row of `weights`, and its distance from the plane."""
        return planes.project(check_weights(weights, len(self.origin))[0], self.origin, self.directions)

    def __repr__(self) -> str:
        size = " × ".join(map(str, np.shape(self.values)))
        if not isinstance(self.values, np.ndarray):
            return f"Landscape of {self.name}: {size} traced cells"
        return f"Landscape of {self.name}: {size} cells, from {self.values.min():g} to {self.values.max():g}"


def _prepare(
    criterion: Criterion, X: Array, signs: Array, b: Any, offset: bool, others: list[Any]
) -> tuple[Boundary, Criterion, Patterns]:
    """The criterion and the patterns, ready for compiled code."""
    ready = as_criterion(criterion)
    call = boundary(X, signs, b, ready, *others)
    return call, ready, sign_patterns(call, X, signs, b, offset)


def evaluate(
    criterion: Criterion,
    weights: Any,
    X: Any,
    labels: Any,
    *,
    b: Any,
    penalty: Any = 0,
    offset: bool = True,
    positive: Any = None,
) -> Array:
    """The criterion, summed over the patterns, at one vector (offset, weights) or an array of them.

    Args:
        criterion: One pattern's loss, as a JAX function of its score, b and ‖y‖².
        weights: The offset and then the weights, along the last axis.
        X: One row per pattern.
        labels: One label per row, of two classes.
        b: The target of the scores: a number, or one per row.
        penalty: λ, which adds λ‖w‖² / 2 to each pattern's loss.
        offset, positive: As in the procedures.

    >>> X, labels = tk.datasets.three_patterns()
    >>> float(tk.evaluate(tk.criteria.least_squares, [0.5, 0.5, -1], X, labels, b=1))
    6.0
    """
    (X, signs, _), penalty = check_data(X, labels, positive), check_penalty(penalty)
    points, shape = check_weights(weights, X.shape[1] + 1)
    call, ready, patterns = _prepare(criterion, X, signs, b, offset, [points, penalty])
    return values_at(call, ready, points, patterns, penalty).reshape(shape)[()]


def _sweep(criterion: Criterion, rows: Array, filled: Array | None, s: Array, t: Array) -> Array:
    """Σ loss in each cell. A pattern's row holds its score as an affine function of (s, t), b and ‖y‖²."""

    def add(size: int, index: Array, image: Array) -> Array:
        block = lax.dynamic_slice_in_dim(rows, index * size, size)

        def cell(s: Array, t: Array) -> Array:
            return sum(criterion(row[0] + t * row[2] + s * row[1], row[3], row[4]) for row in block)

        return image + jax.vmap(jax.vmap(cell, (0, None)), (None, 0))(s, t).astype(image.dtype)

    image, unroll = jnp.zeros((len(t), len(s)), rows.dtype), min(UNROLL, len(rows))
    count = len(rows) if filled is None else filled
    # The checkpoints keep the memory of a gradient, too, at that of one image.
    image = lax.fori_loop(0, count // unroll, jax.checkpoint(partial(add, unroll)), image)
    return lax.fori_loop(count - count % unroll, count, jax.checkpoint(partial(add, 1)), image)


def _penalties(plane: Array, s: Array, t: Array, penalty: Array) -> Array:
    """One pattern's penalty in each cell, a row at a time."""

    def cell(s: Array, t: Array) -> Array:
        return ridge(plane[0] + s * plane[1] + t * plane[2], penalty)

    return lax.map(lambda t: jax.vmap(cell, (0, None))(s, t), t)


def _penalty_of(run: Run) -> Array | None:
    """On the user's weights. After `scale=True` that is one λ for each."""
    penalty = run._problem().rule.penalty
    return penalty if penalty is None or run.scaling is None else penalty * run.scaling.spread**2


def _check_runs(around: Any, width: int) -> tuple[list[Run], np.ndarray]:
    """The runs, and all the weights that they visit."""
    runs = list(around) if isinstance(around, Sequence) else [around]
    if not runs or not all(isinstance(run, Run) for run in runs):
        raise ValueError("around must be a run or a list of runs. For one point, give origin and axes.")
    check_concrete(runs, "around cannot be a traced run. Give origin and directions in its place.")
    if wrong := {run.a.shape for run in runs} - {(width,)}:
        raise ValueError(f"X needs {width} weights with the offset, but a run has shape {wrong.pop()}.")
    visited = np.vstack([np.vstack([run.a] if run.journal is None else [run.path, run.a]) for run in runs])
    return runs, visited[np.abs(visited).max(1) < OVERFLOWED]


def _agreed(name: str, values: list[Any], given: Any = None) -> Any:
    """What the caller gave, or else what the runs agree on."""
    if given is not None or not values:
        return given
    if not all(np.array_equal(value, values[0]) for value in values):
        raise ValueError(f"The runs differ in {name}, so they descend different surfaces. Give {name}.")
    return values[0]


def landscape(
    criterion: Criterion,
    X: Any,
    labels: Any,
    *,
    b: Any = None,
    penalty: Any = None,
    around: Run | Sequence[Run] | None = None,
    axes: tuple[int, int] | None = None,
    origin: Any = None,
    directions: Any = None,
    extent: Any = None,
    resolution: int = 256,
    offset: bool | None = None,
    positive: Any = None,
) -> Landscape:
    """The criterion on a square grid over the plane a = origin + s·u + t·v.

    `axes=(i, j)` is the slice along aᵢ and aⱼ, where a₀ is the offset, and `directions=(u, v)` is any plane.
    `extent` is the range of (s, t), as (left, right, bottom, top) or one half-width. The default is the
    slice along a₁ and a₂ through 0.

    `around`, one run or several, supplies what is not given: b, `penalty`, `offset`, `positive`, the plane
    that lies closest to their paths, and an extent that holds them. The plane goes through the last run's
    result.

    Args:
        criterion: One pattern's loss, as a JAX function of its score, b and ‖y‖².
        X: One row per pattern.
        labels: One label per row, of two classes.
        b: The target of the scores: a number, or one per row.
        penalty: λ, which adds λ‖w‖² / 2 to each pattern's loss.
        around: A run or several, to frame.
        axes, origin, directions: The plane.
        extent, resolution: Its range, and the cells along each side.
        offset, positive: As in the procedures.

    >>> X, labels = tk.datasets.three_patterns()
    >>> tk.landscape(tk.criteria.misclassified, X, labels, b=0, resolution=2).values.tolist()
    [[1.0, 3.0], [0.0, 2.0]]
    """
    X = check_data(X, labels)[0]
    width = X.shape[1] + 1
    runs, visited = ([], None) if around is None else _check_runs(around, width)
    problems = [run.problem for run in runs if run.problem is not None]
    # One b for every row also suits other data, such as a test set.
    b = _agreed("b", [p.b if np.ptp(p.b) else p.b[0] for p in problems], b)
    if b is None:
        raise ValueError("Give b, the target of the scores (0 for the perceptron, 1 for LMS), or around=run.")
    offset = _agreed("offset", [problem.offset for problem in problems], offset)
    offset = offset is None or check_flag(offset, "offset")
    if not boundary(labels).traced:
        positive = _agreed("positive", [run.classes[1] for run in runs], positive)
    signs = check_data(X, labels, positive)[1]
    penalties = [_penalty_of(run) for run in runs if run.problem is not None]
    penalty = _agreed("penalty", penalties) if penalty is None else check_penalty(penalty)
    resolution = check_count(resolution, "resolution", least=2)
    check_size(resolution, resolution, "The landscape")

    origin, directions = planes.choose_plane(width, offset, visited, axes, origin, directions)
    if extent is None and visited is not None and not boundary(origin, directions).traced:
        extent = planes.frame(planes.project(visited, origin, directions)[0])
    extent = planes.check_extent(planes.REACH if extent is None else extent)
    call, ready, patterns = _prepare(criterion, X, signs, b, offset, [origin, directions, extent, penalty])

    xp, count = call.xp, len(X)
    s, t = (xp.linspace(*ends, resolution, dtype=call.dtype) for ends in extent.reshape(2, 2))
    plane = call.convert(xp.vstack([origin, directions]))
    scores = call.matmul(patterns.Y[:count, :width], plane.T)
    rows = xp.column_stack([scores, patterns.b[:count], patterns.norm2[:count]])
    padded = call.pad(
        rows, count if patterns.filled is None else max(len(patterns.Y), LEAST_ROWS), rows.shape[1]
    )
    values = call.run(
        _sweep, ready, padded, patterns.filled, s, t, parallel_work=CELL_WORK * count * resolution**2
    )
    if penalty is not None:
        values = values + count * call.run(_penalties, plane, s, t, penalty)
    return Landscape(
        values=xp.array(values),
        surplus=scores - rows[:, 3:4] * xp.eye(1, 3, dtype=call.dtype),
        origin=plane[0],
        directions=plane[1:],
        s=s,
        t=t,
        name=getattr(criterion, "__name__", "the criterion"),
    )
