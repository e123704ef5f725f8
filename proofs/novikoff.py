"""Novikoff's bound on the perceptron's corrections."""

from collections.abc import Iterator

import sympy as sp

import toolkit as tk
from proofs.lifted import ALIKE, EVERY_DIMENSION, NORM2, correction, inner
from proofs.template import Step, Theorem, equal, main, nonnegative
from toolkit.symbolic.formulas import A, Y

U, along, length = sp.symbols("u (a·u) ‖a‖²", real=True)
gamma, t, k = sp.symbols("γ t k", positive=True)
m, s, r, p, q, c = sp.symbols("m s r p q c", nonnegative=True)
R2 = NORM2 + r
PRODUCTS = {(A, A): length, (A, Y): -m, (A, U): along, (Y, Y): NORM2, (Y, U): gamma + s}


def steps() -> Iterator[Step]:
    yield equal("A pattern with $a·y = t > 0$ changes nothing.", "a′", correction(tk.perceptron, t), A)

    new = correction(tk.perceptron, -m)
    new_along, new_length = inner(new, U, PRODUCTS), inner(new, new, PRODUCTS)
    words = "A correction, at $a·y = −m$, gains at least $γ$ along $u$."
    yield nonnegative(words, "a′·u − a·u − γ", new_along - along - gamma)
    yield nonnegative(
        "It adds at most $R²$ to the squared length.", "‖a‖² + R² − ‖a′‖²", length + R2 - new_length
    )

    n = sp.Symbol("k", nonnegative=True)
    so_far = {along: n * gamma + p, length: n * R2 - q}
    words = "After $k$ corrections let $a·u = kγ + p$ and $‖a‖² = kR² − q$ with $p, q ≥ 0$, as at $k = 0$. "
    yield nonnegative(
        words + "The next one keeps the first form.",
        "a′·u − (k + 1)γ",
        new_along.subs(so_far) - (n + 1) * gamma,
    )
    yield nonnegative("It keeps the second too.", "(k + 1)R² − ‖a′‖²", (n + 1) * R2 - new_length.subs(so_far))

    radius2 = sp.Symbol("R²")
    (closed,) = sp.solve(sp.Eq(k * radius2 - q, (k * gamma + p) ** 2 + c), radius2)
    words = "By Cauchy-Schwarz, $‖a‖² = (a·u)² + c$ with $c ≥ 0$. For $k > 0$, solve that for $R²$."
    yield nonnegative(words, "R² / γ² − k", closed / gamma**2 - k)


THEOREM = Theorem(
    title="4. Novikoff's bound",
    hypotheses="The perceptron starts from $a = 0$, with $b = 0$. Each augmented pattern has "
    "$‖y‖² = R² − r$ and $u·y = γ + s$, for one unit vector $u$, some $γ > 0$, and $r, s ≥ 0$. A mistake "
    "has $m ≥ 0$.",
    claim="It makes at most $R² / γ²$ corrections, in any order of visits.",
    steps=steps,
    known="Cauchy-Schwarz, and induction on $k$. " + ALIKE,
    scope=EVERY_DIMENSION,
)

if __name__ == "__main__":
    main(THEOREM)
