"""An accuracy, and the table of which classes are taken for which."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from toolkit.checks import Classes
from toolkit.tables import Table, counted, printable

WIDEST = 100
"""A table of more characters to the line would wrap in most terminals."""
COMMONEST = 10


class Confusion(NamedTuple):
    classes: Classes
    counts: np.ndarray
    """A row for each true class, and a column for each predicted one."""

    @classmethod
    def of(cls, classes: Classes, labels: np.ndarray, predicted: np.ndarray) -> "Confusion":
        index, counts = {label: i for i, label in enumerate(classes)}, np.zeros((len(classes),) * 2, int)
        np.add.at(counts, tuple([index[label] for label in each.tolist()] for each in (labels, predicted)), 1)
        return cls(classes, counts)

    @property
    def accuracy(self) -> float:
        return self.counts.trace() / self.counts.sum()

    def __str__(self) -> str:
        return f"{self.accuracy:.4f} ({self.counts.trace():,} of {self.counts.sum():,})"

    def _tables(self) -> Iterator[Table]:
        """With the classes' names above the columns, and then with their numbers."""
        names, counts = [printable(str(label)) for label in self.classes], self.counts.tolist()
        yield Table(["true \\ predicted", *names], [(name, *row) for name, row in zip(names, counts)])
        numbers = [f"#{i + 1}" for i in range(len(names))]
        rows = [(f"{name} {number}", *row) for name, number, row in zip(names, numbers, counts)]
        yield Table(["true \\ predicted", *numbers], rows)

    def _commonest(self) -> str:
        mistakes = self.counts - np.diag(self.counts.diagonal())
        if not (kinds := int(np.count_nonzero(mistakes))):
            return "no class is taken for another"
        cells = np.argsort(-mistakes, axis=None, stable=True)[: min(kinds, COMMONEST)]
        rows = [
            (str(self.classes[i]), str(self.classes[j]), mistakes[i, j])
            for i, j in zip(*np.unravel_index(cells, mistakes.shape))
        ]
        note = f"The commonest of {counted(kinds, 'kind')} of mistake. --json has the whole table."
        return Table(["true", "predicted", "rows"], rows, note * (kinds > COMMONEST)).to_text()

    def to_text(self) -> str:
        """The whole table if it is narrow enough, and otherwise the commonest mistakes."""
        texts = (table.to_text() for table in self._tables())
        return next((text for text in texts if text.index("\n") <= WIDEST), None) or self._commonest()

    def record(self) -> dict[str, Any]:
        return {"accuracy": self.accuracy, "confusion": self.counts}
