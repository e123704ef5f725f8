"""Learning curves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from toolkit.algorithms.novikoff import novikoff_bound
from toolkit.algorithms.perceptrons import Averaged, Pocket
from toolkit.descent.run import Run, values_at
from toolkit.patterns import is_error, score_rounding
from toolkit.plot import style, titles
from toolkit.plot.tracks import walk
from toolkit.runtime import Ordinary
from toolkit.surfaces import OVERFLOWED

LOG_RANGE, LOG_FLOOR = 100, 1e-8
"""Heights that span the first factor get a log scale. Beside a 0, it ends at the second share of the top."""

_AXES = {
    "criterion": ("correction", "criterion"),
    "errors": ("correction", "training errors"),
    "mistakes": ("pass", "corrections so far"),
}


def _errors(run: Run, path: np.ndarray) -> np.ndarray:
    Y = run._patterns()
    return np.array([is_error(Y @ a, score_rounding(Ordinary(), Y, a)).sum() for a in path])


def _curve(run: Run, measure: str) -> tuple[np.ndarray, np.ndarray]:
    if measure == "criterion":
        return run.steps, run.values
    if measure == "errors":
        path, steps = walk(run)
        return steps, _errors(run, path)
    table = run.table()
    passes = [row[table.columns.index("pass")] or 0 for row in table]
    ends = np.unique([*passes, run.epochs])
    return ends, run.steps[np.searchsorted(passes, ends, side="right") - 1]


def _returned(run: Run, measure: str, heights: np.ndarray) -> np.ndarray:
    """The measure of the weights that a run reports, up to its last step: the pocket's at every step."""
    problem = run._problem()
    last = run.errors
    if measure == "criterion":
        (last,) = values_at(Ordinary(), run._criterion(), run.a[None], problem.patterns)
    if not isinstance(problem.rule, Pocket):
        return np.array([last])
    errors = _errors(run, walk(run)[0])
    improves = np.r_[True, errors[1:] < np.minimum.accumulate(errors)[:-1]]
    pocketed = np.maximum.accumulate(improves * np.arange(len(errors)))
    return np.r_[heights[pocketed[:-1]], last]


def _scale_heights(ax: Any, heights: list[float], measure: str) -> None:
    positive = [height for height in heights if height > 0]
    if measure != "errors" and positive and max(positive) > LOG_RANGE * min(positive):
        if len(positive) == len(heights):
            ax.set_yscale("log")
        else:
            floor = 10 ** np.floor(np.log10(max(min(positive), LOG_FLOOR * max(positive))))
            ax.set_yscale("symlog", linthresh=floor, linscale=0.5)
    elif measure != "criterion":
        ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True))
    if min(heights, default=1) == 0:
        ax.set_ylim(bottom=0)


def draw(ax: Any, runs: Sequence[Run], names: Sequence[str], measure: str) -> style.Entries:
    """Everything but the legend. Returns its entries."""
    entries, heights = style.Entries(), list[float]()
    for index, (run, name) in enumerate(zip(runs, names)):
        x, y = _curve(run, measure)
        drawable = abs(y) < OVERFLOWED
        x, y = x[drawable], y[drawable]
        look = style.run_look(index, 4 * style.zoom()) | {"markevery": 1 if len(x) <= 60 else 0.15}
        look |= {"linewidth": (1.3 if len(x) <= 400 else 0.7) * style.zoom(), "clip_on": False}
        if measure != "mistakes" and isinstance(run._problem().rule, Pocket | Averaged):
            plain = "Plain perceptron" + f", under {name}" * (len(runs) > 1)
            entries.append((ax.plot(x, y, label=plain, **look | {"alpha": 0.55, "marker": ""})[0], plain))
            heights.extend(y)
            y = _returned(run, measure, y)
            x, look = x[-len(y) :], look | {"drawstyle": "steps-post", "linewidth": 2 * style.zoom()}
            look |= {"marker": "*", "markersize": 12 * style.zoom(), "markevery": [-1]}
        entries.append((ax.plot(x, y, label=name, **look)[0], name))
        heights.extend(y)
        if measure == "mistakes" and (bound := novikoff_bound(run)) is not None:
            text = f"Novikoff's bound{f' for {name}' * (len(runs) > 1)}: {bound:,.1f}"
            entries.append((ax.axhline(bound, color=look["color"], linestyle="--", linewidth=1.1), text))
            heights.append(bound)
    _scale_heights(ax, heights, measure)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    ax.grid(alpha=0.25)
    style.caption(ax, "", *_AXES[measure])
    return entries


def curves(*runs: Run, measure: str = "criterion", names: Sequence[str] | None = None, ax: Any = None) -> Any:
    """Compare runs by their own "criterion" or their "errors" after each correction, or their "mistakes".

    "mistakes" counts corrections pass by pass, and draws Novikoff's bound for each run that it applies to.
    The pocket and the averaged perceptron are drawn beside the plain perceptron whose steps they watch.

    Args:
        runs: Results of descent procedures.
        measure: "criterion", "errors" or "mistakes".
        names: What the legend calls each run.
        ax: The matplotlib axes to draw on. By default, those of a new figure.

    >>> tk.plot.curves(tk.perceptron(*tk.datasets.three_patterns()), measure="errors").get_ylabel()
    'training errors'
    """
    if measure not in _AXES:
        raise ValueError(f"measure must be one of {', '.join(map(repr, _AXES))}, not {measure!r}.")
    if not runs:
        raise ValueError("Give at least one run.")
    if strangers := [run for run in runs if not isinstance(run, Run)]:
        raise ValueError(f"Give each run as its own argument: a {type(strangers[0]).__name__} is not a run.")
    names = titles.check_names(names, [titles.run_name(run, runs) for run in runs], "run")
    ax = style.axes(ax, 0.95)
    style.legend(ax, draw(ax, runs, names, measure))
    return ax
