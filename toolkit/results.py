"""What every result shares: a status, predictions in the user's labels, and a short summary."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import numpy as np

from toolkit.checks import Classes, check_concrete, check_queries
from toolkit.runtime import Array, Boundary, boundary, pytree, static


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


def first_status(call: Boundary, *cases: tuple[Array, Status]) -> Any:
    """The status of the first case that holds, else MAX_STEPS. It is an integer array in a traced call."""
    if not call.traced:
        return next((status for holds, status in cases if holds), Status.MAX_STEPS)
    conditions, statuses = zip(*cases)
    return call.xp.select(conditions, list(map(int, statuses)), int(Status.MAX_STEPS))


def equation(
    offset: float, weights: Sequence[float], names: Sequence[str] | None = None, digits: int = 6
) -> str:
    """The text of offset + w·x, such as "1 − 2·x1 + 0.5·x2". Without `names` a long one is cut short."""
    if names is not None and len(names) != len(weights):
        raise ValueError(f"names must have {len(weights)} entries, one per feature, not {len(names)}.")
    shown = weights[:8] if names is None else weights
    names = [f"x{i + 1}" for i in range(len(shown))] if names is None else names
    terms = "".join(f" {'−' if w < 0 else '+'} {abs(w):.{digits}g}·{name}" for w, name in zip(shown, names))
    rest = f" + … ({len(weights)} weights)" if len(shown) < len(weights) else ""
    return f"{'−' * bool(offset < 0)}{abs(offset):.{digits}g}{terms}{rest}"


def linear_scores(X: Any, weights: Array, offset: Array) -> Array:
    """w·x + offset for each row of X, or for X itself if it is one flat point."""
    points, single = check_queries(X, weights.shape[-1])
    call = boundary(points, weights)
    scores = call.matmul(points, weights.T) + call.convert(offset)
    return scores[0] if single else scores


@pytree
class Classifier:
    """A trained classifier. Under a JAX transformation `status` is an integer array."""

    name: str = static()
    classes: Classes = static()
    """The labels: for two classes, (negative, positive)."""
    status: Any
    errors: Any
    """How many training rows have a score ≤ 0 for their own class."""

    def decision_function(self, X: Any) -> Array:
        raise NotImplementedError

    def equation(self, names: Sequence[str] | None = None) -> str:
        raise NotImplementedError

    def _facts(self) -> list[str]:
        """Short phrases for the summary."""
        return [f"{self.errors} training error{'s' * int(self.errors != 1)}"]

    def _choose(self, scores: Array) -> Array:
        return (scores > 0).astype(int)

    def predict(self, X: Any) -> Array:
        """The label of each row. A score of exactly 0 gives the negative class."""
        choice = self._choose(self.decision_function(X))
        if isinstance(self.classes[0], str):
            check_concrete(
                choice, "A traced call cannot return text labels. Use decision_function, or labels ±1."
            )
        return boundary(choice).xp.asarray(self.classes)[choice]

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

    def __repr__(self) -> str:
        if not isinstance(self.status, Status):
            return f"{self.name}: a traced result with batch shape {np.shape(self.status)}"
        lines = [f"{self.name}: {self.status}", *self.equation().splitlines(), ", ".join(self._facts())]
        return "\n  ".join(lines if self.status == Status.CONVERGED else [*lines, self.advice])
