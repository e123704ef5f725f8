"""What `toolkit fit` says of two classes. People get the file's row numbers, and JSON gets indices too."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from toolkit.checks import Classes
from toolkit.cli.training import classifies
from toolkit.files.data import Data
from toolkit.patterns import TIE_ROUNDINGS
from toolkit.results import Status, reworded
from toolkit.tables import Table, counted, listing

LISTED = 50
"""A longer list of rows is cut short in the text. JSON holds all of them."""

AS_OPTIONS = {
    "Raise it": "Raise --max-epochs",
    "Raise the budget": "Raise --max-epochs",
    "Give a penalty": "Give --penalty",
    "tk.separable(X, labels)": "--method svm",
    "scale=True": "--scale",
    "batch=True": "--batch",
}


class Test(NamedTuple):
    data: Data
    X: np.ndarray
    """After any feature map."""
    labels: np.ndarray
    """As the training file's classes, and None for any other."""

    def predicted(self, result: Any) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the result's classes, and the labels that it gives them."""
        rows = np.flatnonzero(np.isin(self.labels, result.classes))
        return rows, result.predict(self.X[rows]) if len(rows) else self.labels[rows]


class Context(NamedTuple):
    arguments: Namespace
    data: Data
    test: Test | None
    names: list[str]
    """The features, after any feature map."""


def against(classes: Classes) -> str:
    negative, positive = classes
    return f"{positive} (+) against {negative} (−)"


class Pair:
    def __init__(self, result: Any, context: Context) -> None:
        """`result` is a `Fit` or a `Run`."""
        self.result, (self.arguments, self.data, self.test, self.names) = result, context
        self.rows = np.flatnonzero(np.isin(self.data.labels, result.classes))
        self.is_svm = self.arguments.method == "svm"
        self.is_linear = self.arguments.kernel in (None, "linear")
        # A run has its last weights, however it ended.
        self.has_boundary = classifies(result) or not self.is_svm

    @property
    def advice(self) -> str:
        """The result's advice, with remedies spelled as options of the command."""
        if self.result.status == Status.NOT_SEPARABLE:
            remedy = "--C 1" if self.is_svm else "--method svm --C 1"
            return f"No hyperplane separates the classes. For a soft margin give --C, as in {remedy}."
        if self.result.status == Status.MAX_STEPS and self.is_svm:
            return "The budget ran out, which proves nothing. Raise --max-steps."
        return reworded(self.result.advice, AS_OPTIONS)

    def _tested(self, test: Test) -> tuple[int, np.ndarray] | tuple[None, None]:
        """How many of the test file's rows it scores, and those that it gets wrong."""
        if not classifies(self.result):
            return None, None
        rows, predicted = test.predicted(self.result)
        return len(rows), test.data.rows[rows[predicted != test.labels[rows]]]

    def _witness(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the data that the witness uses, and their weights."""
        used = np.flatnonzero(self.result.witness)
        return self.rows[used], self.result.witness[used]

    def _steps(self) -> Table:
        table = self.result.table(self.names)
        at, places = table.columns.index("row"), self.data.rows[self.rows].tolist()
        rows = [(*row[:at], None if row[at] is None else places[row[at]], *row[at + 1 :]) for row in table]
        return replace(table, rows=rows)

    def _witness_lines(self) -> Iterator[str]:
        rows, weights = self._witness()
        space = "" if self.is_linear else " in the kernel's feature space"
        yield f"witness: these weighted means of rows are the same point{space}"
        for label in self.result.classes:
            own = self.data.labels[rows] == label
            parts = (
                f"{weight:.6g} × row {row}" for weight, row in zip(weights[own], self.data.rows[rows[own]])
            )
            yield f"  {label}: {listing(parts, LISTED)}"
        if self.is_linear and not self.arguments.quadratic:
            terms = weights[own, None] * self.data.X[rows[own]]
            noise = TIE_ROUNDINGS * np.finfo(float).eps * abs(terms).sum(0)
            point = np.where(abs(terms.sum(0)) > noise, terms.sum(0), 0)
            coordinates = (f"{name} = {x:.6g}" for name, x in zip(self.names, point))
            yield f"  the point: {listing(coordinates, LISTED)}"

    @property
    def title(self) -> str:
        return f"{self.result.name}: {against(self.result.classes)}, {counted(len(self.rows), 'row')}"

    def lines(self) -> Iterator[str]:
        result = self.result
        yield f"status: {result.status}. {self.advice}"
        if self.has_boundary:
            yield result.equation(self.names)
            yield f"training errors: {result.errors} of {len(self.rows)}"
        if not self.is_svm:
            yield f"corrections: {result.corrections}, passes: {result.epochs}"
        elif self.has_boundary:
            support = self.data.rows[self.rows[result.support]]
            yield f"margin: {result.margin:.12g}"
            yield f"objective: {result.objective:.9g}"
            yield f"support rows ({len(support)}): {listing(support, LISTED)}"
        if result.witness is not None:
            yield from self._witness_lines()
        if self.test is not None:
            tested, missed = self._tested(self.test)
            if missed is None:
                yield "test errors: not counted, since there is no classifier"
            else:
                places = f" (rows {listing(missed, LISTED)})" if len(missed) else ""
                yield f"test errors: {len(missed)} of {tested}{places}"
        if self.arguments.steps:
            yield "\n" + self._steps().to_text()

    def brief_lines(self) -> Iterator[str]:
        result, facts = self.result, [str(self.result.status)]
        if self.has_boundary:
            facts.append(f"{counted(result.errors, 'training error')} in {len(self.rows):,} rows")
        if self.has_boundary and self.is_svm:
            facts += [f"margin {result.margin:.6g}", counted(len(result.support), "support row")]
        yield f"{against(result.classes)}: {', '.join(facts)}"
        if self.has_boundary and self.is_linear:
            yield "  " + replace(result, names=tuple(self.names)).equation()  # which is cut short
        if result.witness is not None:
            yield from ("  " + line for line in self._witness_lines())

    def record(self) -> dict[str, Any]:
        result, exists = self.result, self.has_boundary
        record = {
            "classes": result.classes,
            "rows": len(self.rows),
            "features": self.names,
            "status": result.status.name,
            "weights": result.weights if exists and self.is_linear else None,
            "offset": result.offset if exists else None,
            "errors": result.errors if exists else None,
        }
        if self.is_svm:
            support = self.rows[result.support]
            solution = {
                "margin": result.margin,
                "objective": result.objective,
                "support": support,
                "support_file_rows": self.data.rows[support],
            }
            record |= solution if exists else dict.fromkeys(solution)
        record |= {"witness": None, "advice": self.advice, "label": self.data.label}
        record |= {"skipped_file_rows": self.data.skipped, "notes": self.data.notes}
        if result.witness is not None:
            rows, weights = self._witness()
            record["witness"] = {"rows": rows, "file_rows": self.data.rows[rows], "weights": weights}
        if self.test is not None:
            tested, missed = self._tested(self.test)
            record["test"] = {
                "rows": tested,
                "errors": None if missed is None else len(missed),
                "error_file_rows": missed,
                "notes": self.test.data.notes,
            }
        if self.arguments.steps:
            record["steps"] = vars(self._steps())
        return record
