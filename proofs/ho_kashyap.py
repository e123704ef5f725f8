"""Each Ho-Kashyap step lowers the squared error, by a known amount."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp

import toolkit as tk
from proofs.lifted import RATE, handed_to_loop, inner
from proofs.template import Step, Theorem, equal, main, nonnegative
from toolkit.algorithms import squares
from toolkit.descent.rules import Visit
from toolkit.patterns import Patterns
from toolkit.symbolic import lift
from toolkit.symbolic.formulas import coordinates

p, q = sp.symbols("p q", positive=True)
E, PLUS, PROJECTED = sp.symbols("e e⁺ Pe⁺", real=True)
error2, plus2, projected2, w = sp.symbols("‖e‖² ‖e⁺‖² ‖Pe⁺‖² w", nonnegative=True)
PRODUCTS = {
    (E, E): error2,
    (E, PLUS): plus2,
    (PLUS, PLUS): plus2,
    (E, PROJECTED): 0,
    (PLUS, PROJECTED): projected2,
    (PROJECTED, PROJECTED): projected2,
}


def real_step(a: Any, Y: Any, inverse: Any, b: Any, scores: Any, rate: Any) -> tuple[Any, Any]:
    """The new weights and the new targets."""
    rule, _ = handed_to_loop(tk.ho_kashyap)
    patterns = Patterns(Y, b, (Y * Y).sum(1))
    seen = Visit(Y, scores, b, patterns.norm2, rate, -1, 1.0)
    a, memory, _ = rule.step(patterns, a, squares.Targets(b, inverse, 0 * b), seen)
    return a, memory.b


def steps() -> Iterator[Step]:
    Y, inverse = coordinates("y", 6).reshape(3, 2), coordinates("m", 6).reshape(2, 3)
    b, errors = coordinates("b", 3), np.array([p, 0, -q])
    new_a, new_b = lift(real_step, coordinates("a", 2), Y, inverse, b, b + errors, RATE)
    words = (
        "Take an error of each sign, $e = (p, 0, −q)$. The targets rise by $2ηe⁺$. Note that $e·e⁺ = ‖e⁺‖²$."
    )
    yield equal(words, "b′ − b", list(new_b - b), [2 * RATE * p, 0, 0])
    yield equal(
        "The weights follow, so $e′ = (P − I)b′$.", "a′ − Y⁺b′", list(new_a - inverse @ new_b), [0, 0]
    )

    new = E + sp.cancel((new_b - b)[0] / p) * (PROJECTED - PLUS)
    decrease = (error2 - inner(new, new, PRODUCTS)) / 4
    words = "So $e′ = e + 2η(P − I)e⁺$. Expand it, with $Pe = 0$ and $e⁺·Pe⁺ = ‖Pe⁺‖²$."
    name = "(‖e‖² − ‖e′‖²) / 4"
    yield equal(words, name, decrease, RATE * (1 - RATE) * plus2 + RATE**2 * projected2)
    yield nonnegative(
        "Every $η$ with $0 < η ≤ 1$ is $1 / (1 + w)$ for some $w ≥ 0$.",
        name,
        decrease.subs(RATE, 1 / (1 + w)),
    )


THEOREM = Theorem(
    title="8. Ho-Kashyap lowers the squared error",
    hypotheses="Algorithm 11, with $a = Y⁺b$ as after any of its steps. The error is $e = Ya − b$, its "
    "positive part is $e⁺$, and $P = YY⁺$. $p, q > 0$.",
    claim="A step lowers $‖e‖² / 4$ by $η(1 − η)‖e⁺‖² + η²‖Pe⁺‖²$, which is not negative for $0 < η ≤ 1$.",
    steps=steps,
    known="The matrix that the rule keeps is the pseudoinverse, so $P$ is symmetric and $PP = P$. The code "
    "treats further rows as it treats these three.",
    scope="Steps 3 and 4 for every size, by inner products. Steps 1 and 2 read the code at a fixed size: "
    "three patterns of two entries.",
)

if __name__ == "__main__":
    main(THEOREM)
