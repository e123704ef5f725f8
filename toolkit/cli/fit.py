"""`toolkit fit`: read a file, and train on each pair of its classes."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

import toolkit as tk
from toolkit.cli.options import METHODS, flag
from toolkit.cli.reading import class_pairs, labels_as_trained, read_file
from toolkit.cli.report import Pair, Report
from toolkit.datasets import quadratic, quadratic_names
from toolkit.tables import listing

MOST_PANELS = 45


def _keywords(arguments: Namespace) -> dict[str, Any]:
    """The options that were given, as keywords of the method. One that would do nothing is an error."""
    known = (name for names in METHODS.values() for name in names)
    given = {name: value for name in known if (value := getattr(arguments, name)) is not None}
    for name in given:
        if name not in METHODS[arguments.method]:
            takers = listing(method for method, names in METHODS.items() if name in names)
            raise ValueError(
                f"{flag(name)} does not apply to {arguments.method}. It is for --method {takers}."
            )
    for name, kernels in ("gamma", ("poly", "rbf")), ("degree", ("poly",)), ("coef0", ("poly",)):
        if name in given and arguments.kernel not in kernels:
            raise ValueError(f"{flag(name)} needs --kernel {' or '.join(kernels)}.")
    record = given.pop("steps", False) or arguments.plot is not None
    return given if arguments.method == "svm" else given | {"record": record}


def _check_plot(out: Path, inputs: list[Path]) -> None:
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise ValueError(f"--plot {out} would overwrite the input. Choose another name.")
    if out.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg"):
        raise ValueError(f"--plot needs a name that ends in .png, .svg, .pdf or .jpg, not {str(out)!r}.")
    if not out.parent.is_dir():
        raise ValueError(f"--plot cannot write in {out.parent}, which is not a folder.")


def _swallowed_file(arguments: Namespace) -> str:
    """The FILE of `--drop 1 FILE`, taken back from the list of columns that it fell into."""
    lists = [columns for columns in (arguments.drop, arguments.features or []) if len(columns) > 1]
    if not lists:
        raise ValueError("Give the FILE to train on. See toolkit fit --help.")
    return max(lists, key=lambda columns: Path(columns[-1]).expanduser().exists()).pop()


def _draw(report: Report, out: Path, transform: Any) -> None:
    from matplotlib.figure import Figure

    columns = int(np.ceil(len(report.pairs) ** 0.5))
    rows = -(-len(report.pairs) // columns)
    figure = Figure(figsize=(6 * columns, 5 * rows), layout="constrained")
    X, labels = report.data
    for number, pair in enumerate(report.pairs, 1):
        ax = figure.add_subplot(rows, columns, number)
        tk.plot.data(
            pair.result,
            X[pair.rows],
            labels[pair.rows],
            names=report.data.features,
            transform=transform,
            ax=ax,
        )
    figure.savefig(out, dpi=150 if columns < 4 else 75)


def run(arguments: Namespace) -> str:
    if arguments.file is None:
        arguments.file = _swallowed_file(arguments)
    path, keywords = Path(arguments.file).expanduser(), _keywords(arguments)
    if arguments.plot:
        _check_plot(arguments.plot, [path, (arguments.test or path).expanduser()])
    shared = {name: getattr(arguments, name) for name in ("skip_incomplete", "decimal", "header")}
    columns = {name: getattr(arguments, name) for name in ("label", "features", "drop")}
    data = read_file(path, "--sheet", sheet=arguments.sheet, **columns, **shared)
    pairs = class_pairs(data, arguments.classes)
    if arguments.plot and len(pairs) > MOST_PANELS:
        raise ValueError(
            f"--plot draws at most {MOST_PANELS} pairs, not {len(pairs)}. Pick one with --classes."
        )
    expand: Any = quadratic if arguments.quadratic else np.asarray
    X, test = expand(data.X), None
    if arguments.test:
        test = read_file(arguments.test, "--test-sheet", like=data, sheet=arguments.test_sheet, **shared)
        test_X, test_labels = expand(test.X), labels_as_trained(test, data)
    method = getattr(tk, arguments.method.replace("-", "_"))

    def train(negative: Any, positive: Any) -> Pair:
        rows = np.flatnonzero((data.labels == negative) | (data.labels == positive))
        pair = Pair(method(X[rows], data.labels[rows], positive=positive, **keywords), rows)
        if test is None or not pair.classifies:
            return pair
        scored = np.flatnonzero((test_labels == negative) | (test_labels == positive))
        wrong = scored[pair.result.predict(test_X[scored]) != test_labels[scored]] if len(scored) else scored
        return pair._replace(tested=len(scored), missed=test.rows[wrong])

    names = quadratic_names(data.features) if arguments.quadratic else data.features
    report = Report(arguments, data, test, names, [train(*pair) for pair in pairs])
    if arguments.plot:
        _draw(report, arguments.plot, quadratic if arguments.quadratic else None)
    return report.to_json() if arguments.json else report.to_text()
