"""`toolkit fit`: read a file, choose the settings, train one model, and report it."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import toolkit as tk
from toolkit.cli.arguments import Plan, planned, swallowed_file
from toolkit.cli.pairs import Context, Test, against
from toolkit.cli.reading import chosen_classes, labels_as_trained, read_file
from toolkit.cli.report import FitReport
from toolkit.cli.training import classifies, trained
from toolkit.datasets import quadratic, quadratic_names
from toolkit.storage.output import check_output, replacing

FOLD_TOL = 1e-3
"""LIBSVM's default. A kernel's further digits take long, and hardly move an accuracy."""
MOST_PANELS = 45
MOST_CLASSES = 1000
"""These have half a million pairs. A column with more values is hardly a label."""


def _check_outputs(arguments: Namespace) -> None:
    """Before any work is done."""
    if out := arguments.plot:
        check_output(out, filter(None, [arguments.file, arguments.test]))
        if out.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg"):
            raise ValueError(f"--plot needs a name that ends in .png, .svg, .pdf or .jpg, not {str(out)!r}.")
    if arguments.save:
        from toolkit.storage.archive import check_target

        check_target(arguments.save)


def _check_classes(count: int, label: str, plot: bool) -> None:
    if count > MOST_CLASSES:
        raise ValueError(
            f"The label {label!r} has {count:,} classes, and the limit is {MOST_CLASSES:,}. "
            "Choose another with --label, or a pair with --classes."
        )
    if plot and (pairs := count * (count - 1) // 2) > MOST_PANELS:
        raise ValueError(f"--plot draws at most {MOST_PANELS} pairs, not {pairs}. Pick one with --classes.")


def _draw(report: FitReport, out: Path, transform: Any) -> None:
    from matplotlib.figure import Figure

    pairs, data = list(report.pairs()), report.context.data
    columns = int(np.ceil(len(pairs) ** 0.5))
    rows = -(-len(pairs) // columns)
    figure = Figure(figsize=(6 * columns, 5 * rows), layout="constrained")
    for number, pair in enumerate(pairs, 1):
        ax = figure.add_subplot(rows, columns, number)
        X, labels = data.X[pair.rows], data.labels[pair.rows]
        tk.plot.data(pair.result, X, labels, names=data.features, transform=transform, ax=ax)
    with replacing(out) as file:
        figure.savefig(file, format=out.suffix[1:].lower(), dpi=150 if columns < 4 else 75)


def _save(report: FitReport, out: Path) -> None:
    arguments, data = report.context.arguments, report.context.data
    if not classifies(report.model):
        pair = next(pair for pair in report.pairs() if not classifies(pair.result))
        cause = f"{against(pair.result.classes)} is {pair.result.status}"
        raise ValueError(f"There is no model to save: {cause}. {pair.advice}")
    tk.save(report.model, out, data=data, quadratic=arguments.quadratic)


def _fitted(
    arguments: Namespace, plan: Plan, X: np.ndarray, labels: np.ndarray, classes: Any
) -> tuple[Any, Any]:
    """The model, and any search that chose its settings."""
    train: Callable[..., Any] = partial(trained, arguments.method, classes=classes, **plan.keywords)
    settings, search = {name: values[0] for name, values in plan.grid.items()}, None
    if plan.folds is not None:
        from toolkit.cli.choosing import searched

        roughly = {"tol": FOLD_TOL} if arguments.kernel in ("poly", "rbf") and arguments.tol is None else {}
        search = searched(partial(train, **roughly), X, labels, plan.grid, plan.folds, arguments.seed or 0)
        settings = search.best.settings
    return train(X, labels, record=bool(arguments.steps or arguments.plot), **settings), search


def run(arguments: Namespace) -> str:
    if arguments.file is None:
        arguments.file = swallowed_file(arguments)
    path, plan = Path(arguments.file).expanduser(), planned(arguments)
    _check_outputs(arguments)
    shared = {name: getattr(arguments, name) for name in ("skip_incomplete", "decimal", "header")}
    columns = {name: getattr(arguments, name) for name in ("label", "features", "drop")}
    data = read_file(path, "--sheet", sheet=arguments.sheet, **columns, **shared)
    classes = chosen_classes(data, arguments.classes)
    _check_classes(len(classes), data.label, arguments.plot is not None)
    expand: Any = quadratic if arguments.quadratic else np.asarray
    test = None
    if arguments.test:
        held = read_file(arguments.test, "--test-sheet", like=data, sheet=arguments.test_sheet, **shared)
        test = Test(held, expand(held.X), labels_as_trained(held, data))
    rows = np.isin(data.labels, classes) if arguments.classes else slice(None)
    X, labels = expand(data.X[rows]), data.labels[rows]
    model, search = _fitted(arguments, plan, X, labels, classes)
    names = quadratic_names(data.features) if arguments.quadratic else data.features
    report = FitReport(Context(arguments, data, test, names), model, X, search)
    if arguments.plot:
        _draw(report, arguments.plot, quadratic if arguments.quadratic else None)
    if arguments.save:
        _save(report, arguments.save)
    return report.to_json() if arguments.json else report.to_text()
