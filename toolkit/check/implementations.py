"""A student's implementation against the toolkit's, on data that hypothesis generates and shrinks."""

from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import hypothesis
import numpy as np
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir

from toolkit.algorithms.gradient import lms, pegasos, relaxation
from toolkit.algorithms.perceptrons import averaged_perceptron, perceptron
from toolkit.check.comparisons import Case, Comparison, shown
from toolkit.check.written import Verdict
from toolkit.descent.run import Run

PROCEDURES = (perceptron, averaged_perceptron, relaxation, lms, pegasos)
OPTIONS = ("rate", "b", "penalty", "batch", "offset")
EXAMPLES, MOST_ROWS, MOST_FEATURES, MOST_PASSES = 200, 6, 3, 4
ENTRIES = (0, 1, -1, 2, -2, 3, 0.5, -1.5)
"""Simplest first, which is how they shrink. Floats add and multiply these exactly, so ties are real."""


class Difference(NamedTuple):
    """Data on which two implementations differ, and the (offset, weights) of each."""

    X: np.ndarray
    labels: np.ndarray
    T: int
    expected: np.ndarray
    found: np.ndarray | None
    """None if the function gave no answer."""


PROBE = Case(((1, 2), (-1, 0.5), (2, -1), (0.5, 1), (-2, -1.5)), (1, -1, -1, -1, 1), 3)
"""The smallest case fits many slips. This one tells them apart."""


def _one_of(values: Sequence[Any]) -> st.SearchStrategy[Any]:
    """By booleans, since hypothesis mixes constants from every loaded module into its other draws."""
    bits = st.tuples(*[st.booleans()] * (len(values) - 1).bit_length())
    return bits.map(lambda drawn: values[reduce(lambda high, bit: 2 * high + bit, drawn, 0) % len(values)])


def _case(rows: list[tuple[tuple[float, ...], int]], features: int, passes: int) -> Case:
    labels = [label for _, label in rows]
    if len(set(labels)) == 1:
        labels[-1] = -labels[-1]
    return Case(tuple(x[:features] for x, _ in rows), tuple(labels), passes)


def _search(differs: Callable[[Case], bool], most_rows: int, most_features: int) -> Case | None:
    if most_rows < 2 or most_features < 1:
        return None
    row = st.tuples(st.tuples(*[_one_of(ENTRIES)] * most_features), _one_of([1, -1]))
    counts = (_one_of(range(1, most + 1)) for most in (most_features, MOST_PASSES))
    cases = st.builds(_case, st.lists(row, min_size=2, max_size=most_rows), *counts)
    settings = hypothesis.settings(
        max_examples=EXAMPLES,
        database=None,
        deadline=None,
        derandomize=False,
        verbosity=hypothesis.Verbosity.quiet,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
    )
    try:
        return hypothesis.find(cases, differs, settings=settings, random=Random(0))
    except hypothesis.errors.NoSuchExample:
        return None


def _smallest(differs: Callable[[Case], bool]) -> Case | None:
    with TemporaryDirectory() as home:
        set_hypothesis_home_dir(home)  # or it keeps notes in the working directory
        try:
            smallest, found = None, _search(differs, MOST_ROWS, MOST_FEATURES)
            while found:  # shrinking can end at a case that is larger than it need be
                smallest, (rows, features) = found, np.shape(found.X)
                found = _search(differs, rows - 1, MOST_FEATURES) or _search(differs, rows, features - 1)
            return smallest
        finally:
            set_hypothesis_home_dir(None)


def function(mine: Callable[..., Any], like: Callable[..., Run] = perceptron, **options: Any) -> Verdict:
    """Run your implementation against the toolkit's, and find the smallest data on which they differ.

    The reason shows both sets of steps and the likely slip. The `counterexample` has `X`, `labels` and `T`,
    with the `expected` and the `found` (offset, weights). An exception in your function is a finding too.

    Args:
        mine: `mine(X, y, T)` returns (weights, offset) after T passes over the rows in order, from zero. X
            is a NumPy array of floats with one row per pattern, and y is one of ±1.
        like: `tk.perceptron`, `tk.averaged_perceptron`, `tk.relaxation`, `tk.lms` or `tk.pegasos`.
        options: The settings that yours uses: any of `rate`, `b`, `penalty`, `batch` and `offset`.

    >>> tk.check.function(lambda X, y, T: (y @ X, y.sum())).holds
    False
    """
    if not callable(mine):
        raise ValueError(f"mine must be a function mine(X, y, T), not {mine!r:.60}.")
    if getattr(like, "func", like) not in PROCEDURES:
        raise ValueError(f"like must be one of {', '.join(f'tk.{each.__name__}' for each in PROCEDURES)}.")
    if unknown := options.keys() - OPTIONS:
        raise TypeError(f"check.function takes no argument {unknown.pop()!r}.")
    # The cache judges each case once, even if the function is random.
    compare = cache(partial(Comparison, mine, partial(like, **options)))
    probe, fair = compare(PROBE), set()

    def differs(case: Case) -> bool:
        if compare(case).fair:
            fair.add(case)
        return compare(case).differs()

    case = _smallest(differs) or (PROBE if probe.differs() else None)
    if case is None and not fair:
        return Verdict(
            None, "with these settings the toolkit's own runs diverge, so there is nothing to compare."
        )
    if case is None:
        return Verdict(True, f"it agrees with the toolkit's on all {len(fair)} small data sets tried.")
    small = compare(case)
    found = Difference(small.X, small.labels, small.passes, small.run.a, small.trial.a)
    data = f"on X = {small.X.tolist()}, y = {small.labels.tolist()} and T = {small.passes}"
    if found.found is None:
        return Verdict(False, f"{data} your function {small.trial.fault}.", found)
    slip = (probe if probe.differs() and not probe.trial.fault else small).slip()
    lines = [
        f"{data} your (offset, weights) is {shown(found.found)}, and should be {shown(found.expected)}.",
        small.table(),
        "Within a pass, yours is what your function returns for one pass over the rows visited so far.",
    ]
    if slip:
        lines.append(f"Likely slip: {slip}.")
    if slip and "rate" in slip and not options:
        lines.append("If yours has another rate on purpose, give it here as rate=.")
    return Verdict(False, "\n".join(lines), found)
