"""Cross-validation, and the choice among several values of C, gamma or the penalty."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from toolkit.cli.options import flag
from toolkit.cli.training import classifies
from toolkit.results import Status
from toolkit.runtime import cores
from toolkit.tables import Table, counted, listing

SMALL_FOLD_ROWS, SMALL_FOLD_ENTRIES = 2**14, 2**20
"""Within these sizes, folds are fitted on a core each. A larger fit uses all the cores by itself."""
TIE_DIGITS = 12
"""Accuracies that agree this far differ only in the order of their sums."""


def stratified_folds(labels: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Each row's fold. They are those of scikit-learn's `StratifiedKFold(count, shuffle=True)`."""
    classes, first, sizes = np.unique(labels, return_index=True, return_counts=True)
    if count < 2:
        raise ValueError(f"--cv needs at least 2 folds, not {count}.")
    if (fewest := int(sizes.min())) < count:
        remedy = f"Give --cv {fewest}." if fewest > 1 else "Add rows to it, or leave it out."
        raise ValueError(
            f"{count} folds need {count} rows of every class, but class "
            f"{classes[sizes.argmin()].item()!r} has {fewest}. {remedy}"
        )
    if not 0 <= seed < 2**32:
        raise ValueError(f"--seed must be from 0 to {2**32 - 1}, not {seed}.")
    random, order = np.random.RandomState(seed), first.argsort()
    hands = np.split(np.arange(len(labels)) % count, sizes[order].cumsum())  # dealt in turn, class by class
    folds = np.empty(len(labels), int)
    for label, hand in zip(classes[order], hands):
        folds[labels == label] = random.permutation(np.sort(hand))
    return folds


class Candidate(NamedTuple):
    settings: dict[str, Any]
    statuses: list[Status]
    """Of each fold's fit."""
    accuracies: np.ndarray
    """On each fold. NaN if its fit gave no classifier."""
    predicted: np.ndarray
    """Each row's label, by the model that did not see it."""

    @property
    def accuracy(self) -> float | None:
        return None if np.isnan(self.accuracies).any() else round(self.accuracies.mean(), TIE_DIGITS)

    @property
    def cell(self) -> str:
        figure = "none" if self.accuracy is None else f"{self.accuracy:.4f}"
        return figure + (" " if set(self.statuses) == {Status.CONVERGED} else "*")


class Search(NamedTuple):
    folds: int
    seed: int
    grid: dict[str, list[Any]]
    candidates: list[Candidate]
    """The product of the grid's values, the most regularised first."""

    @property
    def best(self) -> Candidate:
        return max(self.candidates, key=lambda each: -1 if each.accuracy is None else each.accuracy)

    def _table(self, down: str, across: str | None = None) -> Table:
        columns = [f"{_spelled(value)} " for value in self.grid[across]] if across else ["accuracy "]
        cells = np.reshape([each.cell for each in self.candidates], (-1, len(columns))).tolist()
        rows = [(_spelled(value), *row) for value, row in zip(self.grid[down], cells)]
        return Table([f"{down} \\ {across}" if across else down, *columns], rows)

    def lines(self) -> Iterator[str]:
        best, varied = self.best, [name for name, values in self.grid.items() if len(values) > 1]
        if varied:
            yield from map(str.rstrip, self._table(*varied).to_text().splitlines())
        statuses = [status for each in self.candidates for status in each.statuses]
        if short := [status for status in statuses if status != Status.CONVERGED]:
            fits = counted(len(statuses), "fit")
            yield "* " * bool(varied) + f"{len(short)} of {fits} ended with {listing(sorted(set(short)))}"
        if best.accuracy is None:
            yield "accuracy: none, since a fold has no classifier"
            return
        if varied:
            yield "best: " + " ".join(f"{flag(name)} {_spelled(best.settings[name])}" for name in varied)
        lowest, highest = min(best.accuracies), max(best.accuracies)
        yield f"accuracy: {best.accuracy:.4f} (folds from {lowest:.4f} to {highest:.4f})"

    def record(self) -> dict[str, Any]:
        table = [
            {
                "settings": each.settings,
                "accuracy": each.accuracy,
                "accuracies": each.accuracies,
                "statuses": [status.name for status in each.statuses],
            }
            for each in self.candidates
        ]
        best = {"best": self.best.settings, "accuracy": self.best.accuracy}
        return {"folds": self.folds, "seed": self.seed, **best, "table": table}


def _spelled(value: float | str) -> str:
    return str(value).removesuffix(".0")


def _side_by_side(
    work: Callable[..., Iterator[None]], jobs: list[tuple[int, int]], threads: int, fits: int
) -> None:
    """Runs each job, which yields after every fit. An error or Ctrl-C stops the others there."""
    stopped = threading.Event()

    def run(job: tuple[int, int]) -> None:
        for _ in work(*job):
            bar.update()
            if stopped.is_set():
                return

    bar = tqdm(desc="Cross-validation", total=fits, unit=" fits", leave=False, disable=None)
    # Between its products, BLAS would keep spinning on the cores that the other jobs need.
    with bar, threadpool_limits(1 if threads > 1 else None), ThreadPoolExecutor(threads) as pool:
        try:
            list((pool.map if threads > 1 else map)(run, jobs))
        finally:
            stopped.set()


def searched(
    train: Callable[..., Any],
    X: np.ndarray,
    labels: np.ndarray,
    grid: dict[str, list[Any]],
    count: int,
    seed: int,
) -> Search:
    """`train(X, labels, start=…, **settings)` on `count` folds, for each combination of the grid's values.

    Any gamma comes last in the grid. Each fit starts from the one before it with the same gamma and fold.
    """
    folds, gammas = stratified_folds(labels, count, seed), len(grid.get("gamma", [None]))
    settings = [dict(zip(grid, values)) for values in product(*grid.values())]
    statuses, accuracies = np.empty((len(settings), count), object), np.full((len(settings), count), np.nan)
    predicted = np.empty((len(settings), len(labels)), labels.dtype)

    def path(gamma: int, fold: int) -> Iterator[None]:
        held, model = folds == fold, None
        for at in range(gamma, len(settings), gammas):
            model = train(X[~held], labels[~held], start=model, **settings[at])
            statuses[at, fold] = model.status
            if classifies(model):
                predicted[at, held] = model.predict(X[held])
                accuracies[at, fold] = np.mean(predicted[at, held] == labels[held])
            yield

    threads = cores() if len(X) <= SMALL_FOLD_ROWS and X.size <= SMALL_FOLD_ENTRIES else 1
    _side_by_side(path, list(product(range(gammas), range(count))), threads, statuses.size)
    return Search(count, seed, grid, list(map(Candidate, settings, statuses.tolist(), accuracies, predicted)))
