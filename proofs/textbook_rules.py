"""The updates that run are the textbook's."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import sympy as sp

import toolkit as tk
from proofs.lifted import ALIKE, NORM2, RATE, B, correction, handed_to_loop, visit
from proofs.template import Step, Theorem, equal, main
from toolkit.symbolic import lift
from toolkit.symbolic.formulas import A, Y

t = sp.Symbol("t", positive=True)
PENALTY = sp.Symbol("λ", positive=True)
CASES = {"$a·y = b − t$": B - t, "the tie $a·y = b$": B, "$a·y = b + t$": B + t}

TEXTBOOK = {
    "perceptron": lambda score: RATE if score <= B else 0,
    "relaxation": lambda score: RATE * (B - score) / NORM2 if score <= B else 0,
    "lms": lambda score: RATE * (B - score),
}
"""The multiple of y that each printed rule adds."""


def steps() -> Iterator[Step]:
    for name, multiple in TEXTBOOK.items():
        procedure = getattr(tk, name)
        for case, score in CASES.items():
            new = correction(procedure, score, B, RATE)
            yield equal(f"The step of tk.{name}, with {case}.", "a′", new, A + multiple(score) * Y)

        rule, _ = handed_to_loop(procedure, batch=True)
        ys, lengths = sp.symbols("y₁ y₂ y₃", real=True), sp.symbols("‖y₁‖² ‖y₂‖² ‖y₃‖²", positive=True)
        scores = list(CASES.values())
        (new,) = lift(partial(visit, rule), [A], np.c_[list(ys)], scores, [B] * 3, lengths, RATE)
        parts = (multiple(score) * y for score, y in zip(scores, ys))
        total = A + sum(part.subs(NORM2, length) for part, length in zip(parts, lengths))
        yield equal("Its batch step, on one pattern of each of those kinds, is their sum.", "a′", new, total)

    rule, _ = handed_to_loop(tk.pegasos)
    (a0, w), (y0, x) = a, y = sp.symbols("a₀ w", real=True), sp.symbols("y₀ y₁", real=True)
    for case, score in CASES.items():
        new = lift(
            lambda penalty, *given: visit(replace(rule, penalty=penalty), *given),
            PENALTY,
            a,
            y,
            score,
            B,
            NORM2,
            RATE,
        )
        added = TEXTBOOK["perceptron"](score)
        printed = [a0 + added * y0, (1 - RATE * PENALTY) * w + added * x]
        yield equal(
            f"The step of tk.pegasos, on the hinge and its penalty, with {case}.", "a′", list(new), printed
        )


THEOREM = Theorem(
    title="1. The updates are the textbook's",
    hypotheses="Weights $a$, a signed pattern $y ≠ 0$, a target $b$, a rate $η > 0$, and any $t > 0$.",
    claim="Where $a·y ≤ b$, the perceptron adds $η y$ and relaxation adds $η (b − a·y) y / ‖y‖²$. Elsewhere "
    "they add nothing. LMS always adds $η (b − a·y) y$. Pegasos is the perceptron, after multiplying every "
    "weight but the offset $a₀$ by $1 − ηλ$.",
    steps=steps,
    known=ALIKE,
    scope="Single steps in every dimension, read on three coordinates. Batch steps for a fixed size only: "
    "three patterns and one coordinate. Pegasos for the offset and one weight.",
)

if __name__ == "__main__":
    main(THEOREM)
