"""What one relaxation step does to its residual, and to the distance from every solution."""

from collections.abc import Iterator

import sympy as sp

import toolkit as tk
from proofs.lifted import ALIKE, EVERY_DIMENSION, NORM2, RATE, B, correction, inner, new_score
from proofs.template import Step, Theorem, equal, main, nonnegative
from toolkit.symbolic.formulas import A, Y

V = sp.Symbol("v", real=True)
m, t, w = sp.symbols("m t w", positive=True)
s = sp.Symbol("s", nonnegative=True)
PRODUCTS = {(A, Y): B - m, (V, Y): B + s, (Y, Y): NORM2} | dict(
    zip([(A, A), (A, V), (V, V)], sp.symbols("‖a‖² (a·v) ‖v‖²", real=True))
)


def steps() -> Iterator[Step]:
    yield equal(
        "A pattern with $a·y = b + t$ changes nothing.", "a′", correction(tk.relaxation, B + t, B, RATE), A
    )
    yield equal(
        "At the tie the residual is 0, and so is the step.", "a′", correction(tk.relaxation, B, B, RATE), A
    )

    new = correction(tk.relaxation, B - m, B, RATE)
    words = "Otherwise the residual is $m = b − a·y > 0$, and the step multiplies it by $1 − η$."
    yield equal(words, "b − a′·y", B - new_score(new, B - m), (1 - RATE) * m)

    closer = inner(A - V, A - V, PRODUCTS) - inner(new - V, new - V, PRODUCTS)
    name = "‖a − v‖² − ‖a′ − v‖²"
    yield equal(
        "Expand the two distances from $v$.", name, closer, RATE * m * ((2 - RATE) * m + 2 * s) / NORM2
    )
    yield nonnegative(
        "Every $η$ between 0 and 2 is $2 / (1 + w)$ for some $w > 0$.", name, closer.subs(RATE, 2 / (1 + w))
    )


THEOREM = Theorem(
    title="5. A relaxation step moves no further from any solution",
    hypotheses="A single-sample step on a pattern $y ≠ 0$. A vector $v$ has all its scores at least $b$, so "
    "$v·y = b + s$ with $s ≥ 0$. $t > 0$.",
    claim="A correction multiplies the residual $b − a·y$ by $1 − η$. For $0 < η < 2$, $‖a′ − v‖ ≤ ‖a − v‖$.",
    steps=steps,
    known=ALIKE,
    scope=EVERY_DIMENSION,
)

if __name__ == "__main__":
    main(THEOREM)
