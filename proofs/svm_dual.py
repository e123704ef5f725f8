"""The objective that the solver minimises is the SVM's dual."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import sympy as sp

from proofs.lifted import inner
from proofs.template import Step, Theorem, equal, main, nonnegative, positive
from toolkit.dual import objective
from toolkit.symbolic import lift


def per_row(name: str, **assumptions: bool) -> np.ndarray:
    return np.array([sp.Symbol(name + row, **assumptions) for row in "₁₂₃"])


w, offset, C = sp.symbols("w b C", real=True)
x, z, u = (per_row(name, real=True) for name in "xzu")
alpha, slack, spare, room = (per_row(name, nonnegative=True) for name in "αξsμ")
PRODUCTS = {
    pair: sp.Symbol("({}·{})".format(*pair), real=True) for pair in combinations_with_replacement([w, *x], 2)
}


def dot(left: Any, right: Any) -> Any:
    return inner(left, right, PRODUCTS)


def reduced(expression: Any) -> Any:
    """With each z² replaced by 1."""
    return sp.expand(expression).subs({sign**2: 1 for sign in z})


def steps() -> Iterator[Step]:
    K = np.array([[dot(left, right) for right in x] for left in x])
    signed, v = z * alpha, (z * alpha) @ x
    scores = z * np.array([dot(w, point) + offset for point in x])

    def dual(K: np.ndarray, multipliers: np.ndarray = signed) -> Any:
        return -lift(objective.objective, multipliers, K @ multipliers, z)

    def lagrangian(length2: Any) -> Any:
        return length2 / 2 + C * slack.sum() - alpha @ (scores - 1 + slack) - (C - alpha) @ slack

    words = (
        "Complete the square in $w$. $L$ is bounded below only if $Σuᵢ = 0$, and is then least at $w = v$, "
    )
    rest = lagrangian(dot(w, w)) - dot(w - v, w - v) / 2 + offset * signed.sum()
    yield equal(words + "where it is the code's $D$.", "L − ½‖w − v‖² + bΣuᵢ − D", reduced(rest - dual(K)), 0)

    words = (
        "With $½b²$ in the objective, complete the square in $b$ too. The sum is then free, and $K$ gains 1."
    )
    rest = lagrangian(dot(w, w) + offset**2) - dot(w - v, w - v) / 2 - (offset - signed.sum()) ** 2 / 2
    yield equal(words, "L − ½‖w − v‖² − ½(b − Σuᵢ)² − D", reduced(rest - dual(K + 1)), 0)

    derivative = [(-dual(K, u)).diff(entry) for entry in u]
    error = lift(objective.gradient, u, K @ u, z) - derivative
    words = "The solver's gradient $g$ has a custom rule. It is the true derivative of its objective."
    yield equal(words, "g + ∇D", list(error), [0, 0, 0])

    def gap(distance2: Any, spare: np.ndarray, room: np.ndarray) -> Any:
        return distance2 / 2 + alpha @ spare + room @ slack

    primal = dot(w, w) / 2 + C * slack.sum()
    rest = primal - dual(K) + offset * signed.sum() - gap(dot(w - v, w - v), scores - 1 + slack, C - alpha)
    words = "Write $sᵢ = zᵢf(xᵢ) − 1 + ξᵢ$ and $G = ½‖w − v‖² + Σαᵢsᵢ + Σμᵢξᵢ$. Then $G$ is the duality gap."
    yield equal(words, "P − D + bΣuᵢ − G", reduced(rest), 0)
    words = "At feasible points $Σuᵢ = 0$ and $sᵢ, μᵢ, ξᵢ, αᵢ ≥ 0$, which is weak duality."
    yield nonnegative(words, "P − D", gap(sp.Symbol("‖w − v‖²", nonnegative=True), spare, room))

    words = "Take a witness as $α$. It has $v = 0$ and $Σuᵢ = 0$, so $Σαᵢzᵢf(xᵢ) = 0$ for every $w$ and $b$."
    yield equal(words, "Σαᵢzᵢf(xᵢ) − w·v − bΣuᵢ", alpha @ scores - dot(w, v) - offset * signed.sum(), 0)
    words = (
        "A separator would have every $tᵢ = zᵢf(xᵢ) > 0$. Some weight, say $α₁$, is positive: a "
        "contradiction."
    )
    weights = np.array([sp.Symbol("α₁", positive=True), *alpha[1:]])
    yield positive(words, "Σαᵢzᵢf(xᵢ)", weights @ per_row("t", positive=True))


THEOREM = Theorem(
    title="7. The SVM's dual, weak duality and witnesses",
    hypotheses="$f(x) = w·x + b$ and $zᵢ = ±1$. The primal minimises $P = ½‖w‖² + CΣξᵢ$ subject to "
    "$zᵢf(xᵢ) ≥ 1 − ξᵢ$ and $ξᵢ ≥ 0$, with multipliers $αᵢ$ and $μᵢ = C − αᵢ$ in the Lagrangian $L$. A hard "
    "margin has $ξ = 0$. Write $uᵢ = zᵢαᵢ$ and $v = Σuᵢxᵢ$. $D$ is minus the solver's objective, on the "
    "Gram matrix $K$. A witness has weights that sum to 1 in each class, and equal weighted means.",
    claim="Eliminating $w$ and $b$ from $L$ gives $D = Σαᵢ − ½‖v‖²$. At feasible points $D ≤ P$. A witness "
    "rules out every separator.",
    steps=steps,
    known="A squared length is not negative. The code treats further rows as it treats these three.",
    scope="Every dimension and every kernel's feature space, since points enter by inner products alone. A "
    "fixed number of rows only: three, with any labels. No term involves more than two rows.",
)

if __name__ == "__main__":
    main(THEOREM)
