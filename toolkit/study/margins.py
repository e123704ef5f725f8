"""Part 3: hard-margin SVMs on more and more points, until they cannot be separated."""

from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from toolkit import datasets
from toolkit.dual.fit import Fit
from toolkit.dual.svm import svm
from toolkit.explanations import explain
from toolkit.plot import data_space
from toolkit.results import Status, equation
from toolkit.study.sheet import Panels, Part, number, table, vector

FIGURES = ("svm.png", "not_separable.png")

NAMES = datasets.quadratic_names(["x1", "x2"])
POINTS = 10
SAME_MARGIN = 1e-9
"""Margins that differ by less than this share differ by rounding."""


class Trained(NamedTuple):
    """An SVM on the first k points of two classes."""

    k: int
    X: np.ndarray
    labels: np.ndarray
    fit: Fit

    def rows(self, chosen: np.ndarray) -> str:
        """Such as "ω3 #1, 2; ω4 #1", counting from 1 within each class."""
        halves = [
            (self.labels[start], [i - start + 1 for i in chosen if 0 <= i - start < self.k])
            for start in (0, self.k)
        ]
        return "; ".join(f"{label} #{', '.join(map(str, rows))}" for label, rows in halves if rows)

    @property
    def separable(self) -> bool:
        return self.fit.status != Status.NOT_SEPARABLE


class Fits(NamedTuple):
    free: list[Trained]
    penalized: list[Trained]
    line: Trained
    failing: list[Trained]


def _train(positive: int, negative: int, k: int, quadratic: bool = True, **options: Any) -> Trained:
    X, signs = datasets.pair(positive, negative, k)
    labels = np.where(signs > 0, f"ω{positive}", f"ω{negative}")
    fit = svm(datasets.quadratic(X) if quadratic else X, labels, positive=f"ω{positive}", **options)
    if fit.status not in (Status.CONVERGED, Status.NOT_SEPARABLE):
        raise RuntimeError(f"The SVM on {k} points of ω{positive} and ω{negative} gave no verdict.\n{fit}")
    return Trained(k, X, labels, fit)


def _until_failure(positive: int, negative: int, **options: Any) -> list[Trained]:
    found = [_train(positive, negative, 1, **options)]
    while found[-1].separable and found[-1].k < POINTS:
        found.append(_train(positive, negative, found[-1].k + 1, **options))
    return found


def solve() -> Fits:
    return Fits(
        free=_until_failure(3, 4),
        penalized=_until_failure(3, 4, penalize_offset=True),
        line=_train(3, 4, POINTS, quadratic=False),
        failing=_until_failure(1, 3),
    )


def _panel(sheet: Panels, ax: Any, trained: Trained, title: str, limits: tuple[float, float]) -> None:
    _, X, labels, fit = trained
    ax.set(xlim=limits, ylim=limits)
    entries, _ = data_space.draw(
        ax, fit, X, labels, transform=datasets.quadratic if len(fit.X[0]) > 2 else None
    )
    verdict = f"margin {fit.margin:#.4g}" if trained.separable else "not separable"
    sheet.finish(ax, f"{title}: {verdict}", entries)


def _figures(fits: Fits) -> dict[str, bytes]:
    panels = [(trained, f"k = {trained.k}") for trained in fits.free]
    panels += [
        (fits.penalized[-1], f"k = {POINTS}, offset in the norm"),
        (fits.line, f"k = {POINTS}, a straight line"),
    ]
    growing, failing = Panels(4, 3, head=0.35), Panels(1, 2, gap=1.6, head=0.35)
    for ax, (trained, title) in zip(growing.panels, panels, strict=True):
        _panel(growing, ax, trained, title, (-12, 12))
    for ax, trained in zip(failing.panels, fits.failing[-2:]):
        _panel(failing, ax, trained, f"k = {trained.k}", (-6, 10))
    return dict(zip(FIGURES, (growing.png(), failing.png())))


def _table(series: list[Trained]) -> str:
    rows = [
        [
            t.k,
            f"{t.fit.margin:.6f}",
            t.rows(t.fit.support),
            f"{equation(t.fit.offset, t.fit.weights, NAMES)} = 0",
        ]
        for t in series
    ]
    return table(["k", "Margin", "Support vectors", "Hyperplane"], rows)


def _changes(series: list[Trained]) -> list[Trained]:
    """The first fit, and each whose new points moved the hyperplane."""
    moved = [new for old, new in pairwise(series) if new.fit.margin < old.fit.margin * (1 - SAME_MARGIN)]
    return [series[0], *moved]


def _witness(trained: Trained) -> tuple[str, list[str]]:
    """The weights as a table, and each class's weighted mean."""
    k, X, labels, fit = trained
    weights = np.asarray(fit.witness)
    rows = [[trained.rows(np.array([i])), vector(X[i]), number(weights[i])] for i in np.flatnonzero(weights)]
    means = [
        f"- {labels[half][0]}: {vector(weights[half] @ fit.X[half], 4)}"
        for half in (slice(k), slice(k, None))
    ]
    return table(["Point", "(x1, x2)", "Weight"], rows), means


def _by_hand(trained: Trained) -> str:
    return explain(replace(trained.fit, names=tuple(NAMES))).to_markdown()


def work(fits: Fits) -> Part:
    free, penalized, line, failing = fits
    *_, before, broken = failing
    weights, means = _witness(broken)
    changes, newline = _changes(free), "\n"
    text = f"""\
## 3. The support vector machine

Map each point of ω3 (positive) and ω4 (negative) to (1, {", ".join(NAMES)}). Train a hard-margin SVM on
the first k points of each class, for k = 1, 2, …, until the points can no longer be separated. For each k
give the hyperplane, the margin and the support vectors.

The margin is the distance from the hyperplane to the nearest pattern, 1/‖w‖, in the transformed space. Many
tools print twice that. Points are numbered from 1 within their class, as in `tk.datasets.four_classes()`.

The constant feature can be read in two ways, and they give different answers.

### With a free offset

The 1 belongs to the offset, which is not part of ‖w‖, so the SVM gets the other five features. This is the
usual SVM, and the default of `tk.svm`.

{_table(free)}

A new point changes the answer only if it falls inside the margin or on the wrong side. That happens at
k = {" and ".join(str(t.k) for t in changes[1:])}. The margin can only shrink as k grows, since each point
adds a constraint.

![The boundary, both margin curves and the support vectors for each k]({FIGURES[0]})

A hyperplane in the transformed space is a conic in the (x1, x2) plane. The solid curve is f(x) = 0, and the
dashed ones are f(x) = ±1, which pass through the support vectors. The last two panels belong to later
sections.

### 3(a): k = 1, by hand

This section and the next are the output of `tk.explain(fit)`, in which x is the mapped point.

{_by_hand(free[0])}

### 3(b): k = 2, by hand

{_by_hand(free[1])}

### With the offset inside the norm

Here the 1 is a feature like any other, so a is six weights, the hyperplane passes through the origin, and the
margin is 1/‖a‖. This is the book's augmented form, and `tk.svm(..., penalize_offset=True)`. The offset now
has a cost, so the margins are smaller.

{_table(penalized)}

### When does separation fail?

**It never does.** All {len(free[-1].X)} points are separable, even by a straight line. The widest is
{equation(line.fit.offset, line.fit.weights)} = 0, with a margin of {line.fit.margin:.6f} in the plane.

To see what failure looks like, take ω1 against ω3 under the same map. They are separable up to
k = {before.k}, where the margin is {before.fit.margin:.6f}, and **not from k = {broken.k}**.

![ω1 against ω3, just before separation fails and just after]({FIGURES[1]})

The proof is a point of the transformed space that lies in both classes' convex hulls. These weights are
positive, and sum to 1 within each class:

{weights}

The two classes' weighted means of ({", ".join(NAMES)}) are the same point:

{newline.join(means)}

A separating f would be positive on all of ω1, and so at their mean, and negative on all of ω3, and so at
theirs. It cannot be both at one point. More points only enlarge the hulls, so no later k is separable either.
"""
    lines = [
        f"   k = {t.k:<2}  margin {t.fit.margin:9.6f} ({other.fit.margin:.6f})  {t.rows(t.fit.support)}"
        for t, other in zip(free, penalized)
        if t is free[-1] or t.k in [change.k for change in changes]
    ]
    summary = f"""\
3. The SVM on ω3 against ω4: the margin (with the offset inside the norm) and the support vectors
{newline.join(lines)}
   Separation never fails: all {len(free[-1].X)} points are separable.
   For ω1 against ω3 it fails at k = {broken.k}."""
    return Part(text, summary, _figures(fits))
