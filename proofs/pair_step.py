"""The SVM's step on a pair of multipliers is projected gradient, and never goes uphill."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp

from proofs.template import Step, Theorem, equal, main, nonnegative
from toolkit.dual import objective, pairs
from toolkit.symbolic import lift

ROWS = "₁₂₃"
u, z = (np.array([sp.Symbol(name + row, real=True) for row in ROWS]) for name in "uz")
K = np.array([[sp.Symbol("K" + min(i, j) + max(i, j), real=True) for j in ROWS] for i in ROWS])
t = sp.Symbol("t", real=True)
kappa = sp.Symbol("κ", positive=True)
pull, room, more, beyond, spare = sp.symbols("p a c e m", nonnegative=True)


def f(point: np.ndarray) -> Any:
    return lift(objective.objective, point, K @ point, z)


def steps() -> Iterator[Step]:
    moved, gradient = u + t * np.array([1, -1, 0]), lift(objective.gradient, u, K @ u, z)
    residuals = lift(objective.residuals, u, K @ u, z)
    p, q = residuals[0] - residuals[1], K[0, 0] + K[1, 1] - 2 * K[0, 1]

    words = (
        "Keeping $Σuᵢ$ leaves one way to move: $u₁$ rises by $t$ and $u₂$ falls by $t$. That is a parabola."
    )
    yield equal(words, "f(u(t)) − f(u) + tp − ½t²q", sp.expand(f(moved) - f(u) + t * p - t**2 * q / 2), 0)
    floor = sp.Rational(str(pairs.LEAST_CURVATURE))
    words = "The code's curvature is $q$, or a small floor if that is greater. So $κ > 0$ and $κ ≥ q$."
    yield equal(words, "κ", lift(pairs.curvature, K[0, 0], K[1, 1], K[0, 1]), sp.Max(q, floor))

    distance = ((moved - (u - 2 / kappa * gradient))[:2] ** 2).sum()
    words = (
        "Let $D(t)$ be the squared distance on the pair from $u(t)$ to $u − σ∇f$, with $σ = 2/κ$. It falls "
        "until $t = p/κ$ and then rises, so the projection is at $p/κ$, or at the first bound on the way."
    )
    yield equal(words, "D′(t) − 4(t − p/κ)", sp.expand(distance.diff(t) - 4 * (t - p / kappa)), 0)

    cut = kappa * (room + beyond)
    for case, given, up, down, projection in [
        ("no bound is in the way", pull, pull / kappa + room, pull / kappa + more, pull / kappa),
        ("$u₁$ meets its bound first, at $t = a$, with $p = κ(a + e)$", cut, room, room + more, room),
        ("$u₂$ does", cut, room + more, room, room),
    ]:
        taken = lift(pairs.step, given, kappa, up, down)
        yield equal(f"If {case}, the code's step is that projection.", "t", taken, projection)
        fall = taken * given - taken**2 * (kappa - spare) / 2
        yield nonnegative("With $q = κ − m$, the objective does not rise.", "f(u) − f(u(t))", fall)


THEOREM = Theorem(
    title="10. The SVM's pair step",
    hypotheses="$f$ is the solver's objective, and $u$ is feasible. Rows 1 and 2 are the pair, in the order "
    "for which the pull $p$, residual 1 less residual 2, is not negative. Write $q = K₁₁ + K₂₂ − 2K₁₂$.",
    claim="The step that runs is $P(u − σ∇f(u))$ on those two coordinates, and it never raises $f$.",
    steps=steps,
    known="A projection is the nearest point. The code treats further rows as it treats the third.",
    scope="Every symmetric $K$, even an indefinite one, and every box, in exact arithmetic. Three rows.",
)

if __name__ == "__main__":
    main(THEOREM)
