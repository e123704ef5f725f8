"""The descent lemma: a batch step at a rate below 2/L lowers a criterion whose curvature is at most L."""

from collections.abc import Iterator
from typing import Any

import jax
import sympy as sp

import toolkit as tk
from proofs.lifted import RATE, handed_to_loop, visit
from proofs.template import Step, Theorem, equal, main, positive
from toolkit.descent import rules
from toolkit.patterns import Patterns
from toolkit.symbolic import lift
from toolkit.symbolic.formulas import coordinates

c, L, w, gradient2 = sp.symbols("c L w ‖∇J‖²", positive=True)
s = sp.Symbol("s", nonnegative=True)


def on_parabolas(a: Any, Y: Any, slopes: Any, c: Any, rate: Any) -> tuple[Any, Any, Any]:
    """The gradient, the step and the fall in J, if each loss is a parabola with this slope at its score."""

    def parabola(score: Any, b: Any, norm2: Any) -> Any:
        return b * score + c * score**2 / 2

    rule, _ = handed_to_loop(tk.descend, parabola, b=0, batch=True)
    patterns = Patterns(Y, slopes - c * (Y @ a), (Y * Y).sum(1))
    new = visit(rule, a, Y, Y @ a, patterns.b, patterns.norm2, rate)
    before, gradient = jax.value_and_grad(rules.total, argnums=1)(parabola, a, patterns)
    return gradient, new - a, before - rules.total(parabola, new, patterns)


def fall(gradient2: Any, moved2: Any) -> Any:
    """The stated fall, from ‖∇J‖² and ‖Y∇J‖²."""
    return RATE * gradient2 - c * RATE**2 * moved2 / 2


def steps() -> Iterator[Step]:
    Y, g = sp.symarray("y", (3, 2), real=True, nonzero=True), coordinates("g", 3)
    gradient, step, fallen = lift(on_parabolas, coordinates("a", 2), Y, g, c, RATE)
    words = "Let $gᵢ$ be the slope of loss $i$ at its score. The gradient depends on nothing else."
    yield equal(words, "∇J − Yᵀg", list(gradient - Y.T @ g), [0, 0])
    yield equal("The batch step follows it.", "a′ − a + η∇J", list(step + RATE * gradient), [0, 0])

    words = (
        "Each loss lies below the parabola of curvature $c$ that touches it at its score. So $J$ falls by at "
        "least $D$, the fall in the sum of those parabolas."
    )
    stated = fall(sum((Y.T @ g) ** 2), sum((Y @ Y.T @ g) ** 2))
    yield equal(words, "D − (η‖∇J‖² − cη²‖Y∇J‖² / 2)", sp.expand(fallen - stated), 0)

    least = fall(gradient2, (L * gradient2 - s) / c)
    words = "By the definition of $L$, $c‖Y∇J‖² = L‖∇J‖² − s$ for some $s ≥ 0$."
    yield equal(words, "D", least, RATE * (1 - RATE * L / 2) * gradient2 + RATE**2 * s / 2)
    words = "Every $η$ between 0 and $2 / L$ is $2 / (L(1 + w))$ for some $w > 0$."
    yield positive(words, "D", least.subs(RATE, 2 / (L * (1 + w))))
    words = "For parabolas it is sharp. Along the top eigenvector $s = 0$, and $η = 2 / L$ gains nothing."
    yield equal(words, "D", least.subs({RATE: 2 / L, s: 0}), 0)


THEOREM = Theorem(
    title="9. A batch step at a rate below 2/L lowers the criterion",
    hypotheses="$J$ is the sum of a loss over the rows of $Y$, none of them zero, and $∇J ≠ 0$. The loss's "
    "slope changes by at most $c > 0$ times the change in the score. It need not be convex. $L$ is $c$ times "
    "the largest eigenvalue of $YᵀY$, which bounds the curvature of $J$.",
    claim="For $0 < η < 2 / L$, a batch step of tk.descend lowers $J$ by at least $η(1 − ηL / 2)‖∇J‖² > 0$.",
    steps=steps,
    known="Taylor's bound by a parabola, and that $‖Yv‖²$ is at most $‖v‖²$ times the largest eigenvalue of "
    "$YᵀY$. The step sees a loss only through its slopes, which JAX gives correctly. The code treats further "
    "rows and columns as it treats these.",
    scope="Steps 4 to 6 for every size. Steps 1 to 3 read the code at a fixed size: three patterns of two "
    "entries.",
)

if __name__ == "__main__":
    main(THEOREM)
