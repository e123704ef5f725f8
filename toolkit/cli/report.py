"""What `toolkit fit` prints. People get the file's own row numbers, and JSON gets indices as well."""

import json
import math
import re
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from textwrap import indent
from typing import Any, NamedTuple

import numpy as np

from toolkit.files.data import Data
from toolkit.patterns import TIE_ROUNDINGS
from toolkit.results import Status
from toolkit.tables import Table, counted, listing

LISTED = 50
"""A longer list of rows is cut short in the text. JSON holds all of them."""


_AS_OPTIONS = {
    "Raise it": "Raise --max-epochs",
    "Raise the budget": "Raise --max-epochs",
    "tk.separable(X, labels)": "--method svm",
    "scale=True": "--scale",
    "batch=True": "--batch",
}


class Pair(NamedTuple):
    result: Any
    """A `Fit` or a `Run`."""
    rows: np.ndarray
    """The rows of the data that it was trained on."""
    tested: int | None = None
    missed: Any = None
    """The test file's rows that it gets wrong."""

    @property
    def classifies(self) -> bool:
        return self.result.status not in (Status.NOT_SEPARABLE, Status.DIVERGED)

    @property
    def has_boundary(self) -> bool:
        """Whether there are weights to report. A run has its last ones, however it ended."""
        return self.classifies or not hasattr(self.result, "alpha")

    @property
    def witness(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the data that the witness uses, and their weights."""
        used = np.flatnonzero(self.result.witness)
        return self.rows[used], self.result.witness[used]


def _plain(value: Any) -> Any:
    """`value` in JSON's types, which have no infinity or NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


class Report(NamedTuple):
    arguments: Namespace
    data: Data
    test: Data | None
    names: list[str]
    """The features, after any feature map."""
    pairs: list[Pair]

    @property
    def linear(self) -> bool:
        return self.arguments.kernel in (None, "linear")

    def _advice(self, pair: Pair) -> str:
        """The result's advice, with remedies spelled as options of the command."""
        method, status = self.arguments.method, pair.result.status
        if status == Status.NOT_SEPARABLE:
            remedy = "--C 1" if method == "svm" else "--method svm --C 1"
            return f"No hyperplane separates the classes. For a soft margin give --C, as in {remedy}."
        if status == Status.MAX_STEPS and method == "svm":
            return "The budget ran out, which proves nothing. Raise --max-steps."
        return re.sub(
            "|".join(map(re.escape, _AS_OPTIONS)), lambda found: _AS_OPTIONS[found[0]], pair.result.advice
        )

    def _steps(self, pair: Pair) -> Table:
        table = pair.result.table(self.names)
        at, places = table.columns.index("row"), self.data.rows[pair.rows].tolist()
        rows = [(*row[:at], None if row[at] is None else places[row[at]], *row[at + 1 :]) for row in table]
        return replace(table, rows=rows)

    def _witness_lines(self, pair: Pair) -> Iterator[str]:
        rows, weights = pair.witness
        space = "" if self.linear else " in the kernel's feature space"
        yield f"witness: these weighted means of rows are the same point{space}"
        for label in pair.result.classes:
            own = self.data.labels[rows] == label
            parts = (
                f"{weight:.6g} × row {row}" for weight, row in zip(weights[own], self.data.rows[rows[own]])
            )
            yield f"  {label}: {listing(parts, LISTED)}"
        if self.linear and not self.arguments.quadratic:
            terms = weights[own, None] * self.data.X[rows[own]]
            noise = TIE_ROUNDINGS * np.finfo(float).eps * abs(terms).sum(0)
            point = np.where(abs(terms.sum(0)) > noise, terms.sum(0), 0)
            coordinates = (f"{name} = {x:.6g}" for name, x in zip(self.names, point))
            yield f"  the point: {listing(coordinates, LISTED)}"

    def _lines(self, pair: Pair) -> Iterator[str]:
        result = pair.result
        yield f"status: {result.status}. {self._advice(pair)}"
        if pair.has_boundary:
            yield result.equation(self.names)
            yield f"training errors: {result.errors} of {len(pair.rows)}"
        if self.arguments.method != "svm":
            yield f"corrections: {result.corrections}, passes: {result.epochs}"
        elif pair.has_boundary:
            support = self.data.rows[pair.rows[result.support]]
            yield f"margin: {result.margin:.12g}"
            yield f"objective: {result.objective:.9g}"
            yield f"support rows ({len(support)}): {listing(support, LISTED)}"
        if result.witness is not None:
            yield from self._witness_lines(pair)
        if pair.tested is not None:
            places = f" (rows {listing(pair.missed, LISTED)})" if len(pair.missed) else ""
            yield f"test errors: {len(pair.missed)} of {pair.tested}{places}"
        elif self.test is not None:
            yield "test errors: not counted, since there is no classifier"
        if self.arguments.steps:
            yield "\n" + self._steps(pair).to_text()

    def to_text(self) -> str:
        parts = [f"{self.arguments.file}: {self.data}"]
        if self.test is not None:
            parts.append(f"{self.arguments.test}: {self.test}")
        for pair in self.pairs:
            negative, positive = pair.result.classes
            title = (
                f"{pair.result.name}: {positive} (+) against {negative} (−), {counted(len(pair.rows), 'row')}"
            )
            parts.append(title + "\n" + indent("\n".join(self._lines(pair)), "  "))
        if self.arguments.plot:
            parts.append(f"Wrote {self.arguments.plot}.")
        return "\n\n".join(parts)

    def _record(self, pair: Pair) -> dict[str, Any]:
        result, exists = pair.result, pair.has_boundary
        record = {
            "classes": result.classes,
            "rows": len(pair.rows),
            "features": self.names,
            "status": result.status.name,
            "weights": result.weights if exists and self.linear else None,
            "offset": result.offset if exists else None,
            "errors": result.errors if exists else None,
        }
        if self.arguments.method == "svm":
            support = pair.rows[result.support]
            solution = {
                "margin": result.margin,
                "objective": result.objective,
                "support": support,
                "support_file_rows": self.data.rows[support],
            }
            record |= solution if exists else dict.fromkeys(solution)
        record |= {"witness": None, "advice": self._advice(pair), "label": self.data.label}
        record |= {"skipped_file_rows": self.data.skipped, "notes": self.data.notes}
        if result.witness is not None:
            rows, weights = pair.witness
            record["witness"] = {"rows": rows, "file_rows": self.data.rows[rows], "weights": weights}
        if self.test is not None:
            errors = None if pair.missed is None else len(pair.missed)
            record["test"] = {
                "rows": pair.tested,
                "errors": errors,
                "error_file_rows": pair.missed,
                "notes": self.test.notes,
            }
        if self.arguments.steps:
            record["steps"] = vars(self._steps(pair))
        return record

    def to_json(self) -> str:
        return json.dumps([_plain(self._record(pair)) for pair in self.pairs], indent=2, allow_nan=False)
