"""A classifier among its data: regions, boundary, margins, support vectors and witness."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D

from toolkit.checks import check_matrix
from toolkit.dual.fit import Fit, Separability
from toolkit.plot import style
from toolkit.results import Classifier, Status

GRID = 160
"""Points along each axis at which the classifier is asked, whatever the range of the data."""

Scorer = Callable[[np.ndarray], np.ndarray]


class View(NamedTuple):
    """The data as points in a picture."""

    places: np.ndarray
    scores: Scorer | None
    """The classifier's scores at any places, or None if it has no boundary to show."""
    across: str
    up: str
    note: str = ""
    """Names the projection, if the axes are not the features."""
    shaded: bool = True
    """Whether each side of the boundary belongs to one class."""


def _principal(X: np.ndarray, count: int) -> np.ndarray:
    """The first principal components, each with its largest entry positive."""
    left, sizes, _ = np.linalg.svd(X - X.mean(0), full_matrices=False)
    parts = np.pad(left * sizes, [(0, 0), (0, count)])[:, :count]
    return parts * np.sign(parts[abs(parts).argmax(0), range(count)])


def _view(X: np.ndarray, own: np.ndarray, scorer: Scorer | None, names: list[str]) -> View:
    if X.shape[1] == 1:
        return View(np.c_[X, 0 * X], scorer and (lambda places: scorer(places[:, :1])), names[0], "")
    if X.shape[1] == 2:
        return View(X, scorer, *names)  # type: ignore[arg-type]
    note = f"{X.shape[1]} features, projected on "
    if scorer is None:
        parts = ("first principal component", "second principal component")
        return View(_principal(X, 2), None, *parts, note + "their principal components")
    scores = scorer(X)
    if scores.ndim == 2:
        places = np.c_[scores[own], np.where(own, -np.inf, scores).max(1)]
        sides = ("score of the row's own class", "highest score of another class")
        note += "the true scores: correct below the line"
        return View(places, lambda at: at[:, 0] - at[:, 1], *sides, note, shaded=False)
    known = np.c_[np.ones(len(X)), scores / (abs(scores).max() or 1)]
    rest = _principal(X - known @ np.linalg.lstsq(known, X)[0], 1)
    up = "first principal component of the rest"
    return View(np.c_[scores, rest], lambda at: at[:, 0], "score", up, note + "the true score")


def _limits(values: np.ndarray) -> tuple[float, float]:
    low, high = values.min(), values.max()
    room = 0.15 * (high - low) or max(1.0, 0.1 * abs(high))
    return low - room, high + room


def _regions(ax: Any, scorer: Scorer, shaded: bool, margins: bool) -> style.Entries:
    x, y = np.meshgrid(*(np.linspace(low, high, GRID) for low, high in (ax.get_xlim(), ax.get_ylim())))
    scores = scorer(np.c_[x.ravel(), y.ravel()]).reshape(GRID, GRID, -1).transpose(2, 0, 1)
    if len(scores) == 1:
        scores = np.concatenate([0 * scores, scores])
    leads = [own - np.delete(scores, k, 0).max(0) for k, own in enumerate(scores)]
    edges = leads[1:]  # the first class's edge is made of the others'
    for index, lead in enumerate(leads):
        if shaded and lead.max() > 0:
            ax.contourf(x, y, lead, [0, np.inf], colors=style.cycle(style.CLASS_COLOURS, index), alpha=0.13)
    entries: style.Entries = []
    lines: list[tuple[Any, ...]] = [("boundary", [0], "-", 1.6), ("margins", [-1, 1] * margins, "--", 0.9)]
    for name, levels, dashes, width in lines:
        crossed = [(edge, level) for edge in edges for level in levels if edge.min() < level < edge.max()]
        for edge, level in crossed:
            ax.contour(x, y, edge, [level], colors=style.INK, linestyles=dashes, linewidths=width, gid=name)
        if crossed:
            entries.append((Line2D([], [], color=style.INK, linestyle=dashes, linewidth=width), name))
    return entries


def ring(ax: Any, places: np.ndarray, name: str, size: float = 13, shape: str = "o") -> tuple[Artist, str]:
    look = {"color": style.INK, "markerfacecolor": "none", "markersize": size, "markeredgewidth": 1.1}
    return ax.plot(*places.T, shape, zorder=4, label=name, **look)[0], name


def _hull(ax: Any, places: np.ndarray, colour: str) -> None:
    from scipy.spatial import ConvexHull

    # Repeats and joggling let it take one point, or points in a line.
    places = np.tile(places, (3, 1))
    corners = places[
        ConvexHull((places - places.mean(0)) / (np.ptp(places, 0) + 1e-300), False, "QJ").vertices
    ]
    ax.fill(*corners.T, facecolor=(colour, 0.13), edgecolor=colour, linewidth=1)


def _witness(ax: Any, places: np.ndarray, own: np.ndarray, witness: np.ndarray, hulls: bool) -> style.Entries:
    """The witness's rows, joined to their weighted mean if the two classes' means meet in the picture."""
    entries = [ring(ax, places[witness > 0], "rows of the witness", 11, "D")]
    means = (witness * own.T) @ places
    if (abs(means[0] - means[1]) > 1e-6 * np.ptp(places, 0) + 1e-12 * abs(places).max()).any():
        return entries
    for rows, colour in zip(own.T, style.CLASS_COLOURS):
        if hulls:
            _hull(ax, places[rows], colour)
        for place in places[rows & (witness > 0)]:
            ax.plot(*np.transpose([place, means[0]]), ":", color=colour, linewidth=1.2)
    name = "in both hulls"
    star = ax.plot(
        *means[0], "*", color=style.INK, markersize=14, markeredgecolor="white", zorder=5, label=name
    )
    return [*entries, (star[0], name)]


def _membership(labels: Any, classes: tuple[Any, ...], rows: int) -> np.ndarray:
    """Whether each row is in each class."""
    given = np.asarray(labels, dtype=object).ravel()
    if len(given) != rows:
        raise ValueError(f"X has {rows} rows but labels has {len(given)}. Give one label per row.")
    own = given[:, None] == np.array(classes, dtype=object)
    if not (known := own.any(1)).all():
        row = int(known.argmin())
        raise ValueError(f"labels has {given[row]!r} in row {row}, but the result's classes are {classes}.")
    return own


def _trained_on(result: Classifier, features: np.ndarray) -> bool:
    if isinstance(result, Fit):
        return np.array_equal(result.X, features)
    if (problem := getattr(result, "problem", None)) is None:
        return False
    return np.array_equal(
        abs(problem.patterns.Y[: problem.patterns.count, 1 : features.shape[1] + 1]), abs(features)
    )


def draw(
    ax: Any,
    result: Classifier,
    X: Any,
    labels: Any,
    names: Sequence[str] | None = None,
    transform: Any = None,
) -> tuple[style.Entries, np.ndarray]:
    """Everything but the legend. Returns its entries, and each row's place in the picture."""
    X, lift = check_matrix(X), transform or (lambda points: points)
    own, features = _membership(labels, result.classes, len(X)), check_matrix(lift(X))
    names = [f"x{i + 1}" for i in range(X.shape[1])] if names is None else list(map(str, names))
    if len(names) != X.shape[1]:
        raise ValueError(f"names must have {X.shape[1]} entries, one per feature, not {len(names)}.")

    def scorer(points: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.asarray(result.decision_function(lift(points)))

    # Support vectors and witnesses name training rows, which a test set does not have.
    witness: Any = getattr(result, "witness", None)
    refuted = witness is not None and np.any(witness)
    trained = _trained_on(result, features)
    view = _view(X, own, None if refuted or not (abs(scorer(X)) < 1e150).all() else scorer, names)
    across = np.append(view.places[:, 0], 0) if view.note else view.places[:, 0]
    if ax.get_autoscalex_on():
        ax.set_xlim(_limits(across))
    if ax.get_autoscaley_on():
        ax.set_ylim(_limits(view.places[:, 1]))
    if X.shape[1] == 1:
        ax.axhline(0, color=style.INK, linewidth=0.8)
        ax.set_yticks([])

    size, entries = np.clip(110 / len(X) ** 0.5, 2, 6.5), []
    for index, (label, rows) in enumerate(zip(result.classes, own.T)):
        look = {"color": style.cycle(style.CLASS_COLOURS, index), "marker": style.cycle(style.MARKERS, index)}
        look |= {"markeredgecolor": "white", "linestyle": "", "label": str(label)}
        entries += [(ax.plot(*view.places[rows].T, ms=size, mew=size / 14, zorder=3, **look)[0], str(label))]
    if view.scores:
        entries += _regions(ax, view.scores, view.shaded, margins=isinstance(result, Fit))
    if trained and refuted:
        linear = transform is None and (not isinstance(result, Fit) or result.kernel.name == "linear")
        entries += _witness(ax, view.places, own, np.asarray(witness), hulls=linear)
    elif trained and isinstance(result, Fit):
        entries.append(ring(ax, view.places[result.support], "support vectors", 2 * size))
    style.caption(
        ax, f"{result.name}: {Status(int(result.status))}\n{view.note}".strip(), view.across, view.up
    )
    return entries, view.places


def data(
    result: Classifier | Separability,
    X: Any,
    labels: Any,
    *,
    names: Sequence[str] | None = None,
    transform: Callable[[Any], Any] | None = None,
    ax: Any = None,
) -> Any:
    """The data with a result's regions and boundary, an SVM's margins and support vectors, or the witness.

    One feature gives a number line. Three or more give a projection with the true scores along its axis.
    Limits that are already set on `ax` are kept.

    Args:
        result: A classifier, or the answer of `separable`.
        X: One row per pattern.
        labels: One label per row.
        names: The names of the columns of X.
        transform: The feature map, if the result was trained on transform(X).
        ax: The matplotlib axes to draw on. By default, those of a new figure.

    >>> X, labels = tk.datasets.three_patterns()
    >>> tk.plot.data(tk.svm(X, labels), X, labels).get_title()
    'SVM: CONVERGED'
    """
    result = result.fit if isinstance(result, Separability) else result
    if not isinstance(result, Classifier) or np.ndim(result.status):
        raise ValueError(
            f"The first argument must be one result, such as tk.svm's, not {type(result).__name__}."
        )
    X = check_matrix(X)
    ax = style.axes(ax, 2.4 if X.shape[1] == 1 else 5.2)
    style.legend(ax, draw(ax, result, X, labels, names, transform)[0])
    return ax
