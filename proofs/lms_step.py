"""What one LMS step does to its residual, and where its criterion is stationary."""

from collections.abc import Iterator
from typing import Any

import jax
import sympy as sp

import toolkit as tk
from proofs.lifted import ALIKE, NORM2, RATE, B, correction, handed_to_loop, new_score
from proofs.template import Step, Theorem, equal, main
from toolkit.descent import rules
from toolkit.patterns import Patterns
from toolkit.symbolic import lift, update_rule
from toolkit.symbolic.formulas import A, Y, coordinates

score = sp.Symbol("(a·y)", real=True)


def steps() -> Iterator[Step]:
    t = sp.Symbol("t", real=True, nonzero=True)
    for words, residual in (
        ("The step multiplies a residual $t ≠ 0$.", t),
        ("It leaves a residual of 0.", 0),
    ):
        new = correction(tk.lms, B - residual, B, RATE)
        yield equal(words, "b − a′·y", B - new_score(new, B - residual), (1 - RATE * NORM2) * residual)

    criterion = handed_to_loop(tk.lms)[0].criterion
    gradient = A - update_rule(criterion, score=score, b=B, rate=1)
    words = "One pattern's gradient is this, and the sum over the rows of $Y$ is $2Yᵀ(Ya − b)$."
    yield equal(words, "∇(a·y − b)²", gradient, 2 * (score - B) * Y)

    def total_gradient(a: Any, rows: Any, b: Any) -> Any:
        patterns = Patterns(rows, b, (rows * rows).sum(1))
        return jax.grad(rules.total, argnums=1)(criterion, a, patterns)

    a, rows, b = coordinates("a", 2), coordinates("y", 6).reshape(3, 2), coordinates("b", 3)
    difference = lift(total_gradient, a, rows, b) - 2 * (rows.T @ rows @ a - rows.T @ b)
    words = "The code's own sum agrees, so its gradient is zero exactly where $YᵀYa = Yᵀb$."
    yield equal(words, "∇J_s − 2(YᵀYa − Yᵀb)", list(difference), [0, 0])


THEOREM = Theorem(
    title="6. An LMS step, and the normal equations",
    hypotheses="A pattern $y ≠ 0$ with target $b$, and a rate $η > 0$. $J_s = ‖Ya − b‖²$ over the rows of "
    "$Y$.",
    claim="A step multiplies the residual $b − a·y$ by $1 − η‖y‖²$. $J_s$ is stationary exactly where "
    "$YᵀYa = Yᵀb$.",
    steps=steps,
    known="The gradient of a sum is the sum of the gradients. " + ALIKE,
    scope="Steps 1 to 3 in every dimension, read on three coordinates. Step 4 for a fixed size only: three "
    "patterns of two entries.",
)

if __name__ == "__main__":
    main(THEOREM)
