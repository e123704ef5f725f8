"""Part 2's data and criteria, and its figures of them."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from toolkit import criteria, datasets
from toolkit.criteria import Criterion
from toolkit.descent.run import Run
from toolkit.plot import data_space, learning, style, weight_space
from toolkit.study.sheet import Panels, boundary, number
from toolkit.surfaces import Landscape, evaluate, landscape

X, LABELS = datasets.three_patterns()
Y = np.c_[np.ones(len(X)), X] * LABELS[:, None]
BEST = np.linalg.lstsq(Y, np.ones(len(Y)))[0]


class Named(NamedTuple):
    criterion: Criterion
    b: float
    source: str
    loss: str


CRITERIA = {
    "J": Named(criteria.misclassified, 0, "the error count", "1 where a·y ≤ b"),
    "Jp": Named(criteria.perceptron, 0, "Eq. 16", "b − a·y where a·y ≤ b"),
    "Jq": Named(criteria.squared, 0, "the squared shortfall", "(a·y − b)² where a·y ≤ b"),
    "Jr": Named(criteria.relaxation, 1, "Eq. 33", "(a·y − b)² / (2‖y‖²) where a·y ≤ b"),
    "Js": Named(criteria.least_squares, 1, "Eq. 43", "(a·y − b)²"),
}


def value_of(name: str, weights: Any) -> Any:
    return evaluate(CRITERIA[name].criterion, weights, X, LABELS, b=CRITERIA[name].b)


def land_of(name: str, **plane: Any) -> Landscape:
    criterion, b, *_ = CRITERIA[name]
    return replace(landscape(criterion, X, LABELS, b=b, resolution=299, **plane), name=name)


def criteria_figure() -> bytes:
    """Every criterion on the slice through the least-squares solution."""
    sheet, height = Panels(2, 3, gap=1.55), round(BEST[2], 9)
    *panels, ax = sheet.panels
    for panel, (name, named), colour, dashes in zip(
        panels, CRITERIA.items(), style.RUN_COLOURS, ("-", "-", "-.", "--", ":")
    ):
        land = land_of(name, axes=(0, 1), origin=(0, 0, height), extent=(-3, 3, -4, 2))
        title = f"{name}, {named.source}, b = {named.b}\non {weight_space.describe(land)[0]}"
        sheet.finish(panel, title, weight_space.heatmap(panel, land))
        ax.plot(land.t, land.values[:, len(land.s) // 2], dashes, color=colour, label=name)
    ax.set(xlabel="a₁", ylabel="criterion", xlim=(-4, 2), ylim=(-0.2, 6))
    ax.legend(frameon=False, fontsize="small", loc="upper center", bbox_to_anchor=(0.47, 1))
    sheet.finish(ax, f"All five along the line\na₀ = 0, a₂ = {number(height)}")
    return sheet.png()


def path_figure(name: str, runs: Mapping[str, Run], closest: Landscape) -> bytes:
    sheet = Panels(2, 3, gap=1.55)
    first, curve, result, *others = sheet.panels
    slices = [land_of(name, around=list(runs.values()), axes=axes) for axes in combinations(range(3), 2)]
    for ax, land in zip([first, *others], [closest, *slices]):
        region = weight_space.heatmap(ax, land)
        entries = weight_space.paths(
            ax, land, [(*weight_space.walk(run), label) for label, run in runs.items()]
        )
        plane = weight_space.describe(land)[0]
        title = f"{name} on {plane}"
        sheet.finish(ax, title.replace(" a = ", "\na = "), entries + region)
    learning.draw(curve, list(runs.values()), list(runs), "criterion")
    curve.set_ylabel(name)
    *rivals, last = runs.values()
    if not last.values.any():
        counts = curve.plot(value_of("J", last.path), "D:", color=style.INK, markersize=4, clip_on=False)
        curve.legend([curve.lines[0], *counts], [name, "J, the error count"], frameon=False)
        curve.set(ylabel="criterion", ylim=(0, len(X) + 0.5))
    sheet.finish(curve, f"The true {name} at every step")
    result.set(xlim=(-1.5, 1.5), ylim=(-1.5, 1.5))
    (negative, _), (positive, _), _ = data_space.draw(result, last, X, LABELS)[0]
    for run, colour in zip(rivals, style.RUN_COLOURS):
        boundary(result, run.a, color=colour)
    title = f"The final boundar{'ies' if rivals else 'y'}"
    sheet.finish(result, title, [(negative, "negative class"), (positive, "positive class")])
    return sheet.png()
