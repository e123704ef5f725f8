"""What `toolkit fit` prints: the files, any cross-validation, the model and its pairs."""

import json
import math
from collections.abc import Iterable, Iterator
from itertools import combinations
from textwrap import indent
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from toolkit.cli.confusion import Confusion
from toolkit.cli.pairs import Context, Pair
from toolkit.cli.training import classifies
from toolkit.results import Status
from toolkit.tables import counted, listing

if TYPE_CHECKING:
    from toolkit.cli.choosing import Search

FEW_PAIRS = 6
"""So many are each given a line and an equation. More would not fit a screen, and are only counted."""


def _plain(value: Any) -> Any:
    """`value` in JSON's types, which have no infinity or NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _section(title: str, lines: Iterable[str]) -> str:
    return title + "\n" + indent("\n".join(lines), "  ")


class FitReport(NamedTuple):
    context: Context
    model: Any
    X: np.ndarray
    """The rows that it was trained on."""
    search: "Search | None"

    @property
    def many(self) -> bool:
        return len(self.model.classes) > 2

    def pairs(self) -> Iterator[Pair]:
        results = map(self.model.fit_of, range(len(self.model.statuses))) if self.many else [self.model]
        return (Pair(result, self.context) for result in results)

    def _confusions(self) -> dict[str, Confusion]:
        """Of many classes. The last is the best guide to new rows."""
        model, labels, test, found = self.model, self.context.data.labels, self.context.test, {}
        if classifies(model):
            found["training"] = labels, model.predict(self.X)
        if self.search is not None and self.search.best.accuracy is not None:
            found["cv"] = labels, self.search.best.predicted
        if classifies(model) and test is not None:
            rows, predicted = test.predicted(model)
            found["test"] = test.labels[rows], predicted
        return {name: Confusion.of(model.classes, *each) for name, each in found.items()}

    def _status_lines(self) -> Iterator[str]:
        statuses, pairs = np.asarray(self.model.statuses), list(combinations(self.model.classes, 2))
        if self.model.status == Status.CONVERGED:
            yield f"status: CONVERGED in all {len(pairs):,} pairs"
        for status in map(Status, np.setdiff1d(statuses, Status.CONVERGED)):
            members = np.flatnonzero(statuses == status).tolist()
            names = listing((f"{pairs[i][1]} against {pairs[i][0]}" for i in members), FEW_PAIRS)
            yield f"status: {status} in {len(members):,} of {len(pairs):,} pairs: {names}"
            yield "  " + Pair(self.model.fit_of(members[0]), self.context).advice

    def _model_lines(self) -> Iterator[str]:
        yield from self._status_lines()
        if not classifies(self.model):
            yield "accuracy: none, since every pair needs a classifier to vote with"
            return
        confusions = self._confusions()
        yield from (f"{name} accuracy: {each}" for name, each in confusions.items() if name != "cv")
        name, confusion = confusions.popitem()
        yield f"\nconfusion, on the {name.replace('cv', 'held-out')} rows:"
        yield confusion.to_text()

    def _sections(self) -> Iterator[str]:
        arguments, data, test, _ = self.context
        yield f"{arguments.file}: {data}"
        if test is not None:
            yield f"{arguments.test}: {test.data}"
        if self.search is not None:
            title = f"Cross-validation: {self.search.folds} stratified folds, seed {self.search.seed}"
            yield _section(title, self.search.lines())
        if self.many:
            sizes = f"{len(self.model.classes):,} classes, {counted(len(self.X), 'row')}"
            yield _section(f"{self.model.name}: {sizes}", self._model_lines())
        if not self.many or arguments.steps:
            yield from (_section(pair.title, pair.lines()) for pair in self.pairs())
        elif len(self.model.statuses) <= FEW_PAIRS:
            yield _section("Pairs", (line for pair in self.pairs() for line in pair.brief_lines()))
        else:
            yield "--json has every pair, and --classes A B trains and shows one."
        if written := [path for path in (arguments.plot, arguments.save) if path]:
            yield f"Wrote {' and '.join(map(str, written))}."

    def to_text(self) -> str:
        return "\n\n".join(self._sections())

    def to_json(self) -> str:
        """One object per pair. What concerns them all is given once, in the first."""
        records = [pair.record() for pair in self.pairs()]
        if self.many:
            found = {name: each.record() for name, each in self._confusions().items()}
            overall = {"classes": self.model.classes, "status": self.model.status.name}
            records[0]["model"] = overall | dict.fromkeys(["training", "cv", "test"]) | found
        if self.search is not None:
            records[0]["cv"] = self.search.record()
        return json.dumps(_plain(records), indent=2, allow_nan=False)
