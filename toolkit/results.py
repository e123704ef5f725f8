"""What every result shares: a status, predictions in the user's labels, and a short summary."""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import jax
import numpy as np
from jax.tree_util import register_static

from toolkit.checks import Classes, check_concrete, check_length, check_queries, is_sparse, match_columns
from toolkit.patterns import TIE_ROUNDINGS
from toolkit.runtime import Array, Boundary, boundary, pytree, static
from toolkit.tables import counted

DIGITS, ALL_DIGITS = 6, 17
"""An equation shows at least the first. The second tells any two floats apart."""
SCORE_ERROR = 1e-3
"""A printed equation's scores are right to this share of the largest."""
SHOWN_TERMS = 8
"""A short equation stops here."""


class Status(IntEnum):
    """How a procedure ended, judged at its final weights."""

    CONVERGED = 0
    NOT_SEPARABLE = 1
    STALLED = 2
    MAX_STEPS = 3
    DIVERGED = 4

    def __str__(self) -> str:
        return self.name

    def __format__(self, spec: str) -> str:
        return format(self.name, spec)

    @property
    def advice(self) -> str:
        """What the status means, and what to change. A result's own `advice` adds its particulars."""
        return _ADVICE[self]


_ADVICE = {
    Status.CONVERGED: "The goal was checked and holds at the final weights.",
    Status.NOT_SEPARABLE: (
        "No hyperplane separates the classes: the witness gives a point in both convex hulls. "
        "For a soft margin, give the SVM a C."
    ),
    Status.STALLED: "The steps became small or zero short of the goal.",
    Status.MAX_STEPS: (
        "The budget ran out, which proves nothing. Raise it, or ask tk.separable(X, labels) whether a "
        "separator exists."
    ),
    Status.DIVERGED: "The weights grow without bound. Lower the rate.",
}


def reworded(advice: str, terms: dict[str, str]) -> str:
    """Advice names keywords and functions. Another interface has its own `terms` for them."""
    return re.sub("|".join(map(re.escape, terms)), lambda found: terms[found[0]], advice)


def first_status(call: Boundary, *cases: tuple[Array, Status]) -> Any:
    """The status of the first case that holds, else MAX_STEPS. It is an integer array in a traced call."""
    if not call.traced:
        return next((status for holds, status in cases if holds), Status.MAX_STEPS)
    conditions, statuses = zip(*cases)
    return call.xp.select(conditions, list(map(int, statuses)), int(Status.MAX_STEPS))


def equation(
    offset: float,
    weights: Sequence[float],
    names: Sequence[str] | None = None,
    digits: int = DIGITS,
    short: bool = False,
) -> str:
    """The text of offset + w·x, such as "1 − 2·x1 + 0.5·x2". Without `names` it is always `short`."""
    if names is not None and len(names) != len(weights):
        raise ValueError(f"names must have {len(weights)} entries, one per feature, not {len(names)}.")
    shown = weights[: SHOWN_TERMS if short or names is None else None]
    names = [f"x{i + 1}" for i in range(len(shown))] if names is None else names
    terms = "".join(f" {'−' if w < 0 else '+'} {abs(w):.{digits}g}·{name}" for w, name in zip(shown, names))
    rest = f" + … ({len(weights)} weights)" if len(shown) < len(weights) else ""
    return f"{'−' * bool(offset < 0)}{abs(offset):.{digits}g}{terms}{rest}"


@np.errstate(all="ignore")  # diverged weights overflow
def as_printed(a: Array, X: Array | None) -> tuple[np.ndarray, int]:
    """Rows of (offset, weights) without their rounding noise, and the digits that they need.

    With those digits the scores of X hardly move, and each row of X keeps its class unless it is a tie.
    Without X, that takes all the digits there are.
    """
    precision, a = np.finfo(a.dtype), np.asarray(a, float)
    if X is None:
        return a, precision.precision + 1
    Y, noise = np.c_[np.ones(len(X)), X], TIE_ROUNDINGS * precision.eps
    scores, terms = Y @ a.T, abs(a) * abs(Y).max(0)
    if not np.isfinite(scores).all():
        return a, DIGITS
    ranked = np.sort(scores if len(a) > 1 else np.c_[scores, 0 * scores])
    leads = ranked[:, -1] - ranked[:, -2]
    ties = leads <= noise * (abs(Y) @ abs(a).T).max(1)
    allowed = np.where(ties, np.inf, np.minimum(leads / 2, SCORE_ERROR * leads.max()))
    clean = np.where((abs(a) <= noise * abs(a).max()) & (terms <= 0.1**DIGITS * abs(scores).max()), 0, a)
    for digits in range(DIGITS, ALL_DIGITS):
        rounded = np.reshape([float(f"{value:.{digits}g}") for value in clean.flat], a.shape)
        if (abs(Y @ (rounded - a).T).max(1) < allowed).all():
            return clean, digits
    return a, ALL_DIGITS


def linear_scores(X: Any, weights: Array, offset: Array) -> Array:
    """w·x + offset for each row of X, or for X itself if it is one flat point."""
    points, single = check_queries(X, weights.shape[-1], sparse=not boundary(weights).traced)
    call = boundary(points, weights)
    products = points @ np.asarray(weights).T if is_sparse(points) else call.matmul(points, weights.T)
    scores = products + call.convert(offset)
    return scores[0] if single else scores


@np.errstate(all="ignore")
def signed_distance(score: Array, weights: Array) -> Array:
    """From a hyperplane to a point with this score. Where w = 0 it is infinite, or 0 for a score of 0."""
    xp = boundary(score, weights).xp
    return xp.where(score == 0, score, score / xp.linalg.norm(weights, axis=-1))[()]


@register_static
class _KnownClasses(tuple):
    """Labels that are fixed at compile time, so that they may be text."""


@pytree
class Classifier:
    """A trained classifier. Under a JAX transformation `status` is an integer array."""

    name: str = static()
    classes: Classes
    """The labels: for two classes, (negative, positive). They are arrays if the labels were traced."""
    status: Any
    errors: Any
    """How many training rows have a score ≤ 0 for their own class."""
    names: tuple[str, ...] | None = static(default=None)
    """The columns' names, if it was trained on a data frame."""

    def __post_init__(self) -> None:
        if not isinstance(self.classes[0], jax.Array | np.ndarray):
            object.__setattr__(self, "classes", _KnownClasses(self.classes))

    def decision_function(self, X: Any) -> Array:
        """The score of each row. A data frame's columns are matched by name."""
        return self._scores(match_columns(X, self.names))

    def _scores(self, X: Any) -> Array:
        raise NotImplementedError

    def equation(self, names: Sequence[str] | None = None) -> str:
        raise NotImplementedError

    def _formulas(self, a: Array, X: Array | None, names: Sequence[str] | None) -> list[str]:
        """The text of (offset, weights), or of each row of them, fit to classify the training rows X."""
        rows, digits = as_printed(np.atleast_2d(a), X)
        short = names is None
        return [equation(row[0], row[1:], self.names if short else names, digits, short) for row in rows]

    def _facts(self) -> list[str]:
        """Short phrases for the summary."""
        return [counted(self.errors, "training error")]

    def _choose(self, scores: Array) -> Array:
        return (scores > 0).astype(int)

    def predict(self, X: Any) -> Array:
        """The label of each row. A score of exactly 0 gives the negative class."""
        choice = self._choose(self.decision_function(X))
        if isinstance(self.classes[0], str):
            check_concrete(
                choice, "A traced call cannot return text labels. Use decision_function, or labels ±1."
            )
        return boundary(choice, self.classes).xp.asarray(self.classes)[choice]

    def score(self, X: Any, labels: Any) -> Array:
        """The accuracy: the share of the rows whose label `predict` gives."""
        predicted = self.predict(X).reshape(-1)
        labels = boundary(labels).xp.asarray(labels)
        return (predicted == check_length(labels.reshape(labels.shape or 1), len(predicted))).mean()

    @property
    def advice(self) -> str:
        if np.ndim(self.status):
            raise ValueError(
                "A batch has one status per member. Pick one: jax.tree.map(lambda x: x[0], batch)."
            )
        status = Status(int(self.status))
        if status == Status.MAX_STEPS and not self.errors:
            return "The budget ran out short of the goal, though no training row is misclassified. Raise it."
        if status != Status.STALLED:
            return status.advice
        if self.errors:
            return f"{status.advice} Training rows still misclassified: {self.errors}."
        return f"{status.advice} Every training row is classified correctly all the same."

    def _summary(self) -> list[str]:
        return self.equation().splitlines()

    def __repr__(self) -> str:
        if not isinstance(self.status, Status):
            return f"{self.name}: a traced result with batch shape {np.shape(self.status)}"
        lines = [f"{self.name}: {self.status}", *self._summary(), ", ".join(self._facts())]
        return "\n  ".join(lines if self.status == Status.CONVERGED else [*lines, self.advice])
