"""What a perceptron update does to its own example's 0/1 error."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp

import toolkit as tk
from proofs.lifted import ALIKE, EVERY_DIMENSION, NORM2, correction, new_score, perceptron_on_example
from proofs.template import Step, Theorem, equal, main, positive
from toolkit.symbolic import lift

t = sp.Symbol("t", positive=True)
m, j = sp.symbols("m j", nonnegative=True)
FRACTION = m / (m + t)
"""Any number from 0 up to, but not including, 1."""


def after(score: Any) -> Any:
    return new_score(correction(tk.perceptron, score), score)


def errors(*scores: Any) -> list[Any]:
    return [lift(tk.criteria.misclassified, score, 0, NORM2) for score in scores]


def steps() -> Iterator[Step]:
    for words, score, outcome in (
        ("A correct example, $a·y = t$, stays correct.", t, [0, 0]),
        ("A near mistake, $a·y = −r‖y‖²$, is put right.", -FRACTION * NORM2, [1, 0]),
        ("A far mistake, $a·y = −‖y‖² − m$, stays one. No other case is left.", -NORM2 - m, [1, 1]),
    ):
        yield equal(words, "(E, E′)", errors(score, after(score)), outcome)

    score = -(j + 1 + FRACTION) * NORM2
    words = (
        "With $a·y = −(j + 1 + r)‖y‖²$ and $j ≥ 0$, a repeat takes 1 off the bracket, and leaves a mistake."
    )
    yield equal(words, "(a′·y / ‖y‖², E′)", [after(score) / NORM2, *errors(after(score))], [-j - FRACTION, 1])
    words = "So $⌊−a·y / ‖y‖²⌋$ repeats bring the bracket down to $r$, and one more puts the example right."
    yield positive(words, "a′·y", after(-FRACTION * NORM2))

    a, other = [0, 1], [1, 1]
    scores = [np.dot(weights, other) for weights in (a, perceptron_on_example(a, [2], -1))]
    words = (
        "Another example's error can rise. From $a = (0, 1)$, correcting $x = 2$, $z = −1$ spoils "
        "$x = 1$, $z = 1$."
    )
    yield equal(words, "(E, E′)", errors(*scores), [0, 1])


THEOREM = Theorem(
    title="3. The example's own error never rises",
    hypotheses="The perceptron with offset, so that $‖y‖² = ‖x‖² + 1$. $E$ and $E′$ are the example's 0/1 "
    "error before and after its update. $t > 0$, $m ≥ 0$, and $r = m / (m + t)$ is any number with "
    "$0 ≤ r < 1$.",
    claim="$E′ ≤ E$. A mistake is put right exactly when its agreement was above $−(‖x‖² + 1)$. In general "
    "that takes $⌊−a·y / (‖x‖² + 1)⌋ + 1$ repeats.",
    steps=steps,
    known="Induction on the number of repeats. " + ALIKE,
    scope=EVERY_DIMENSION,
)

if __name__ == "__main__":
    main(THEOREM)
