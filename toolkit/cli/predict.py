"""`toolkit predict`: classify a file's rows with a saved model, a block at a time."""

import csv
import io
import re
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from toolkit.cli.reading import class_finder, remedies_as_options
from toolkit.files.arrow import Cells, to_lines
from toolkit.files.blocks import read_blocks
from toolkit.files.cells import is_missing, tidy
from toolkit.files.data import Data
from toolkit.storage.loading import load
from toolkit.storage.model import Model
from toolkit.storage.output import replacing
from toolkit.tables import counted, listing, printable

LISTED = 10
"""The report names so many skipped rows, unknown classes and notes."""

FORMULA = re.compile(r"(?:^|(?<=[;\n]))(?=[\s\"]*[-+=@－＋＝＠])(?![-+]\d*\Z)")
"""Where a spreadsheet would begin a formula. Some end a cell at a semicolon. A sign or -1 is harmless."""

BAND = 4096
"""Rows are scored so many at a time, since each may have a score for each of a thousand classes."""


def _cell(label: Any) -> str:
    """A class as a CSV cell. An apostrophe keeps text from being run as a formula."""
    text = FORMULA.sub("'", printable(label)) if isinstance(label, str) else label
    csv.writer(line := io.StringIO()).writerow([text])
    return line.getvalue().removesuffix("\r\n")


class Tally:
    """What the report says of the blocks so far. It does not grow with their number."""

    def __init__(self, classes: Sequence[Any]) -> None:
        self.class_of = class_finder(classes)
        self.rows = self.scored = self.right = self.skipped = self.strangers = 0
        self.first_skipped: list[int] = []
        self.first_strangers: list[str] = []
        self.notes: list[str] = []

    def add(self, block: Data, choices: np.ndarray) -> None:
        self.rows += len(choices)
        self.skipped += len(block.skipped)
        self.first_skipped = [*self.first_skipped, *block.skipped][:LISTED]
        self.notes = list(dict.fromkeys([*self.notes, *block.notes]))[:LISTED]
        if block.labels is None:
            return
        cells, codes = block.labels.distinct()
        indices = np.array(list(map(self.class_of, cells)), float)  # NaN for no class
        self.right += int((indices[codes] == choices).sum())
        for text, index, count in zip(map(tidy, cells), indices, np.bincount(codes).tolist()):
            if not np.isnan(index):
                self.scored += count
            elif not is_missing(text):
                self.strangers += count
                self.first_strangers = list(dict.fromkeys([*self.first_strangers, text[:60]]))[:LISTED]

    def lines(self) -> Iterator[str]:
        yield from self.notes
        if self.skipped:
            more = ", …" * (self.skipped > LISTED)
            yield f"skipped {counted(self.skipped, 'incomplete row')}: {listing(self.first_skipped)}{more}"
        if self.strangers:
            rows, names = counted(self.strangers, "row"), listing(self.first_strangers)
            yield f"not scored: {rows} of classes that the model lacks, such as {names}"
        if self.scored:
            yield f"accuracy: {self.right / self.scored:.4f} ({self.right:,} of {self.scored:,})"


def _predictions(model: Model, X: np.ndarray) -> list[np.ndarray]:
    """Each row's index among the classes, its score and any probability."""
    scores, every = model.decision_function(X), np.arange(len(X))
    choices = model._choose(scores)
    columns = [choices, scores if scores.ndim == 1 else scores[every, choices]]
    return [*columns, model.predict_proba(X)[every, choices]] if model.loss else columns


def _write(model: Model, blocks: Iterable[Data], file: Any) -> Tally:
    tally, classes = Tally(model.classes), Cells.of(map(_cell, model.classes))
    file.write(b"row,prediction,score" + b",probability" * bool(model.loss) + b"\n")
    for block in blocks:
        choices = np.zeros(0, int)
        if bands := [_predictions(model, block.X[at : at + BAND]) for at in range(0, len(block.X), BAND)]:
            choices, *numbers = map(np.concatenate, zip(*bands))
            file.write(to_lines([block.rows, classes[choices], *numbers]))
        tally.add(block, choices)
    return tally


def run(arguments: Namespace) -> str:
    model = load(arguments.model)
    options = {name: getattr(arguments, name) for name in ("skip_incomplete", "header", "decimal", "sheet")}
    blocks = read_blocks(arguments.file, model.schema, **options)
    if arguments.out:
        with (
            replacing(arguments.out, [arguments.model, arguments.file]) as file,
            remedies_as_options("--sheet"),
        ):
            tally = _write(model, blocks, file)
        return "\n".join([f"Wrote {counted(tally.rows, 'prediction')} to {arguments.out}.", *tally.lines()])
    # Through a file, so that a late error leaves no half of a table.
    with tempfile.TemporaryFile("w+", encoding="utf-8") as spool, remedies_as_options("--sheet"):
        tally = _write(model, blocks, spool.buffer)
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout)
    sys.stdout.flush()
    for line in tally.lines():
        print(printable(line), file=sys.stderr)
    return ""
