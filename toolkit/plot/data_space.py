"""Data, with the classifiers that were fitted to them or the witness that none fits."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from toolkit.checks import check_flag, check_matrix, column_names
from toolkit.dual.fit import Fit
from toolkit.plot import hulls, marks, models, style, titles
from toolkit.plot.models import Subject
from toolkit.plot.regions import Regions
from toolkit.plot.views import FOR_ANGLES, LIKE_UNITS, View, frame, view_of


def _axis_names(X: Any, width: int, model: Subject | None, names: Sequence[str] | None) -> list[str]:
    if names is None:
        trained = None if model is None or model.transform else models.trained_names(model.result)
        known = column_names(X) or trained or ()
        return list(known) if len(known) == width else [f"x{i + 1}" for i in range(width)]
    if len(names) != width:
        raise ValueError(f"names must have {width} entries, one per feature, not {len(names)}.")
    return list(map(str, names))


def _set_out(ax: Any, view: View, angles: bool, also: np.ndarray | None = None) -> None:
    """Frame the view's places, and `also` these."""
    places = view.places if also is None else np.vstack([view.places, also])
    if view.scored:  # the boundary is at a score of 0
        places = np.vstack([places, [0, places[0, 1]]])
    frame(ax, places, 0 if view.scored or not view.up else FOR_ANGLES if angles else LIKE_UNITS)
    if not view.up:
        ax.axhline(0, color=style.ink(), linewidth=0.8)
        ax.set_yticks([])


def _classifier(
    regions: Regions, model: Subject, view: View, own: np.ndarray, alone: bool, arrow: bool, slack: bool
) -> tuple[style.Entries, str]:
    """The legend's entries for one classifier, and why it has no boundary to show, if so."""
    if not view.shaded and (arrow or slack):
        raise ValueError("arrow and slack need a classifier of two classes.")
    # A kernel can be so narrow that the grid sees a constant, and only the rows themselves differ.
    entries = regions.boundary() + ([] if regions.is_sloped else regions.islands(view.places, alone))
    constant = regions.normal is not None and not regions.is_sloped
    absent = "" if entries else "w = 0, so no boundary" if constant else "no boundary in view"
    entries += regions.margins() if model.has_margins or slack else []
    entries += regions.arrow() if arrow else []
    entries += regions.slacks(view.places, np.where(own[:, 1], 1, -1), alone) if slack else []
    return entries, absent


def draw(
    ax: Any,
    result: Any,
    X: Any,
    labels: Any,
    names: Sequence[str] | None = None,
    transform: Any = None,
    *,
    arrow: bool = False,
    slack: bool = False,
    title: str | None = None,
    also: np.ndarray | None = None,
) -> tuple[style.Entries, np.ndarray]:
    """One result, but for the legend. Returns its entries, and each row's place. `also` is kept in view."""
    model, points = Subject.of(result, X, labels, transform), check_matrix(X)
    own, trained = models.membership(labels, model.classes, len(points)), model.trained_on(points)
    witness: Any = getattr(result, "witness", None)
    refuted = trained and witness is not None and np.any(witness)
    linear = transform is None and (not isinstance(result, Fit) or result.kernel.name == "linear")
    names = _axis_names(X, points.shape[1], model, names)
    # A witness through the origin is about the negated rows, so they are projected with the rest.
    mirrored = refuted and linear and titles.through_origin(result)
    extra = np.vstack([-points[own[:, 0]], 0 * points[0]]) if mirrored else points[:0]
    view = view_of(np.vstack([points, extra]), own, model if model.predicts else None, names)
    _set_out(ax, view, arrow or slack, also)
    origin, view = view.places[-1], view._replace(places=view.places[: len(points)])

    entries, absent = marks.points(ax, view.places, own, model.classes), ""
    if view.leads:
        regions = Regions(ax, view.leads, style.ink())
        lines, absent = _classifier(regions, model, view, own, True, arrow, slack)
        entries += lines
        if view.shaded:
            regions.shade()
    if mirrored:
        entries += hulls.round_origin(ax, view.places, own, np.asarray(witness), origin, not view.leads)
    elif refuted and titles.through_origin(result):
        entries += hulls.rows_of(ax, view.places, np.asarray(witness))
    elif refuted:
        entries += hulls.meeting(ax, view.places, own, np.asarray(witness), linear, not view.leads)
    elif trained and model.has_margins:
        support = result.support if isinstance(result, Fit) else result.support_
        entries.append(
            marks.ring(ax, view.places[support], "support vectors", 2 * marks.size_for(len(points)))
        )
    heading = [titles.title(result) if title is None else title, view.note, absent]
    style.caption(ax, "\n".join(filter(None, heading)), view.across, view.up)
    return entries, view.places


def _compare(
    ax: Any, shown: dict[str, Subject], X: Any, labels: Any, names: Any, title: str, arrow: bool, slack: bool
) -> style.Entries:
    """The data with each model's boundary in its own colour, or bare."""
    points, classes = check_matrix(X), models.classes_in(labels)
    if shown and points.shape[1] > 2:
        raise ValueError("With three or more features each result has its own axes. Draw one at a time.")
    own = models.membership(labels, classes, len(points))
    names = _axis_names(X, points.shape[1], next(iter(shown.values()), None), names)
    _set_out(ax, bare := view_of(points, own, None, names), arrow or slack)
    entries, shared = marks.points(ax, bare.places, own, classes), style.Entries()
    for index, (name, model) in enumerate(shown.items()):
        colour, view = style.colour(style.RIVAL_COLOURS, index), view_of(points, own, model, names)
        absent = "no boundary"
        if model.predicts and view.leads:
            sides = models.membership(labels, model.classes, len(points)) if slack else own
            regions = Regions(ax, view.leads, colour)
            lines, absent = _classifier(regions, model, view, sides, False, arrow, slack)
            shared += [entry for entry in lines if entry[1] != "boundary"]
        sample = Line2D([], [], color=colour, linewidth=1.6, linestyle="" if absent else "-")
        entries.append((sample, f"{name} ({absent})" if absent else name))
    style.caption(ax, title or bare.note, bare.across, bare.up)
    return entries + shared


def data(
    result: Any = None,
    X: Any = None,
    labels: Any = None,
    *,
    names: Sequence[str] | None = None,
    transform: Callable[[Any], Any] | None = None,
    arrow: bool = False,
    slack: bool = False,
    ax: Any = None,
) -> Any:
    """The data with a result's regions and boundary, an SVM's margins and support vectors, or the witness.

    `data(X, labels)` draws the data alone. One feature gives a number line. Three or more give a projection
    with the true scores along its axis. Limits that are already set on `ax` are kept.

    Args:
        result: Anything with a `decision_function`, or the answer of `separable`. A list of them draws each
            boundary, and a dictionary does so under its keys.
        X: One row per pattern.
        labels: One label per row.
        names: The names of the columns of X. By default, those of a data frame.
        transform: The feature map, if the result was trained on transform(X).
        arrow: Whether to show the direction of w.
        slack: Whether to show how far each row falls short of its margin.
        ax: The matplotlib axes to draw on. By default, those of a new figure.

    >>> X, labels = tk.datasets.three_patterns()
    >>> tk.plot.data(tk.svm(X, labels, C=10), X, labels).get_title()
    'SVM, C = 10: CONVERGED'
    """
    given = [part for part in (result, X, labels) if part is not None]
    if len(given) < 2 or hasattr(given[-2], "decision_function"):
        raise ValueError("Give X and labels, as in data(result, X, labels) or data(X, labels).")
    result, X, labels = given if len(given) == 3 else [[], *given]
    several = isinstance(result, list | tuple | Mapping)
    listed = result.values() if isinstance(result, Mapping) else result if several else [result]
    results = [models.check_result(each) for each in listed]
    X = X if transform else models.used_columns(X, results)
    options = {"arrow": check_flag(arrow, "arrow"), "slack": check_flag(slack, "slack")}
    ax = style.axes(ax, 0.5 if check_matrix(X).shape[1] == 1 else 1.1)
    if len(results) == 1:
        title = str(*result) if isinstance(result, Mapping) else None
        entries = draw(ax, results[0], X, labels, names, transform, title=title, also=None, **options)[0]
    else:
        title, own = titles.tell_apart(results) if results else ("", [])
        keys = map(str, result) if isinstance(result, Mapping) else own
        shown = {key: Subject.of(each, X, labels, transform) for key, each in zip(keys, results)}
        entries = _compare(ax, shown, X, labels, names, title, **options)
    style.legend(ax, entries)
    return ax
