"""The linear machine: one discriminant per class, and the largest wins."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from toolkit.algorithms.perceptrons import perceptron
from toolkit.algorithms.squares import least_squares
from toolkit.checks import (
    check_classes,
    check_concrete,
    check_flag,
    check_matrix,
    check_number,
    check_size,
    column_names,
)
from toolkit.descent.run import Run
from toolkit.patterns import is_error, score_rounding
from toolkit.results import Classifier, Status, first_status, linear_scores, signed_distance
from toolkit.runtime import Array, boundary, pytree
from toolkit.scaling import standardising


@pytree
class LinearMachine(Classifier):
    a: Array
    """One row (offset, weights) per class, in the order of `classes`."""
    run: Run | None
    """The perceptron's run on Kesler's patterns."""
    X: Array
    own: Array
    """For each training row and each class, whether the row is of that class."""

    @property
    def weights(self) -> Array:
        return self.a[..., 1:]

    @property
    def offset(self) -> Array:
        return self.a[..., 0]

    @property
    def margin(self) -> Array:
        """The least signed distance from a training row to a boundary between its class and another."""
        scores, weights, own = self._scores(self.X), self.weights, self.own.argmax(1)
        xp = boundary(scores).xp
        leads = (scores * self.own).sum(1, keepdims=True) - scores
        lowest = xp.stack([xp.where(own[:, None] == i, leads, np.inf).min(0) for i in range(len(weights))])
        pairs = np.triu_indices(len(weights), 1)
        return signed_distance(
            xp.minimum(lowest, lowest.T)[pairs], weights[pairs[0]] - weights[pairs[1]]
        ).min()

    @property
    def advice(self) -> str:
        general = super().advice
        if self.status == Status.MAX_STEPS and self.errors:  # `separable` takes only two classes
            return (
                'The budget ran out, which proves nothing. Raise max_epochs, or use method="least_squares".'
            )
        return general

    def _scores(self, X: Any) -> Array:
        """One column per class. `predict` gives a tie to the first."""
        return linear_scores(X, self.weights, self.offset)

    def _choose(self, scores: Array) -> Array:
        return scores.argmax(-1)

    def equation(self, names: Sequence[str] | None = None) -> str:
        formulas = self._formulas(self.a, self.X, names)
        return "\n".join(f"g[{label}](x) = {formula}" for label, formula in zip(self.classes, formulas))


def linear_machine(
    X: Any,
    labels: Any,
    *,
    method: str = "kesler",
    b: Any = 0,
    rate: Any = 1,
    max_epochs: int = 1000,
    offset: bool = True,
    scale: bool = False,
) -> LinearMachine:
    """A classifier for any number of classes.

    "kesler" runs the perceptron on Kesler's patterns: for a row y of class i and each other class j in turn,
    aᵢ ← aᵢ + η y and aⱼ ← aⱼ − η y if aᵢ·y ≤ aⱼ·y + b. "least_squares" is A = Y⁺B, where B has a 1 in each
    row's own class and 0 elsewhere. It takes no steps, so b, rate and max_epochs do not affect it.

    Args:
        X: One row per pattern.
        labels: One label per row.
        method: "kesler" or "least_squares".
        b, rate, max_epochs, offset, scale: As in `perceptron`.

    >>> tk.linear_machine([0, 1, 2], ["a", "b", "c"]).predict([0, 1, 2]).tolist()
    ['a', 'b', 'c']
    """
    if method not in ("kesler", "least_squares"):
        raise ValueError(f'method must be "kesler" or "least_squares", not {method!r}.')
    check_concrete(labels, "linear_machine needs labels that are not traced, since they fix its shape.")
    names, X = column_names(X), check_matrix(X)
    given, classes = check_classes(labels, len(X))
    own = given[:, None] == np.array(classes, given.dtype)
    call = boundary(X, b, rate)
    xp, Y = call.xp, call.pad(X, len(X), X.shape[1] + 1, first=float(offset))
    scaling = standardising(X, offset) if check_flag(scale, "scale") else None
    X = X if scaling is None else scaling.rows(X)
    if method == "kesler":
        trained = call.pad(X, *Y.shape, first=float(offset))
        check_size(len(X) * (len(classes) - 1), len(classes) * Y.shape[1], "Kesler's construction")
        rows, rivals = np.nonzero(~own)
        blocks = own[rows] - np.eye(len(classes))[rivals]
        # Every pattern must score above b. Negating every other one lets them pass as two classes.
        signs = np.resize([1, -1], len(rows))
        patterns = ((signs[:, None] * blocks)[:, :, None] * trained[rows, None]).reshape(len(rows), -1)
        run = perceptron(
            patterns, signs, b=check_number(b, "b", zero=True), rate=rate, max_epochs=max_epochs, offset=False
        )
        a, status = run.weights.reshape(len(classes), -1), run.status
    else:
        fits = [least_squares(X, column, b=column * 1.0, offset=offset, record=False) for column in own.T]
        run, a = None, xp.stack([fit.a for fit in fits])
        statuses = xp.asarray([fit.status for fit in fits])
        status = first_status(call, *(((statuses == each).any(), each) for each in reversed(Status)))
    a = a if scaling is None else scaling.to_user(a)
    scores = call.matmul(Y, a.T)
    leads = (scores * own).sum(1) - xp.where(own, -np.inf, scores).max(1)
    errors = is_error(leads, score_rounding(call, Y, a.T).max(1)).sum()
    name = "Linear machine by " + ("Kesler's construction" if run else "least squares")
    return LinearMachine(
        name=name,
        classes=classes,
        status=status,
        errors=errors,
        names=names,
        a=a,
        run=run,
        X=Y[:, 1:],
        own=own,
    )
