"""A perceptron update raises its example's agreement, and three other answers to that question are wrong."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import sympy as sp

import toolkit as tk
from proofs.lifted import ALIKE, NORM2, correction, new_score, perceptron_on_example
from proofs.template import Step, Theorem, equal, main, positive

m = sp.Symbol("m", nonnegative=True)


def gain(a: list[Any], x: list[Any], label: int, offset: bool = True) -> Any:
    """The change in the agreement z(θ·x + θ₀)."""
    return label * np.dot(np.subtract(perceptron_on_example(a, x, label, offset), a), [1, *x])


def steps() -> Iterator[Step]:
    rise = new_score(correction(tk.perceptron, -m), -m) + m
    yield equal("On a mistake, $a·y = −m$, the update raises the agreement.", "a′·y − a·y", rise, NORM2)

    x, theta = list(sp.symbols("x₁ x₂", real=True)), sp.symbols("θ₁ θ₂", real=True)
    length = np.dot(x, x)
    nonzero = [sp.Symbol("x₁", real=True, nonzero=True), x[1]]
    for label in (1, -1):
        a = [-label * m - np.dot(theta, x), *theta]
        words = f"For $z = {label}$ the code builds $y = z(1, x)$, so the gain is $‖x‖² + 1$."
        yield equal(words, "‖y‖²", gain(a, x, label), length + 1)
        a = [0, (-label * m - theta[1] * x[1]) / nonzero[0], theta[1]]
        words = "Without the offset it builds $y = z(0, x)$, so the gain is $‖x‖²$."
        yield equal(words, "‖y‖²", gain(a, nonzero, label, False), np.dot(nonzero, nonzero))
    yield equal(
        "So without the offset the gain can be zero, at $x = 0$.",
        "a′·y − a·y",
        gain([0, 1, 1], [0, 0], 1, False),
        0,
    )

    _, *new = perceptron_on_example([0, 2, 2], [1, 1], -1)
    words = "“Yes, because $θ + zx$ is always larger than $θ$” is the wrong reason. With $θ = (2, 2)$, "
    yield equal(words + "$θ₀ = 0$, $x = (1, 1)$ and $z = −1$, every entry shrinks.", "θ′", new, [1, 1])
    yield positive("The norm shrinks too.", "‖θ‖² − ‖θ′‖²", 8 - np.dot(new, new))
    words = "“No, because $θ + zx$ is always larger than $θ$” has that false reason and a false verdict: "
    yield positive(words + "the same update raises the agreement.", "a′·y − a·y", gain([0, 2, 2], [1, 1], -1))
    words = (
        "“No, because $z²‖x‖² − z² ≤ 0$” fails at $x = (2, 0)$, where that quantity is 3, and is not the "
        "gain."
    )
    yield equal(words, "a′·y − a·y", gain([0, 0, 0], [2, 0], 1), 5)


THEOREM = Theorem(
    title="2. A perceptron update raises the agreement",
    hypotheses="An example $x$ with label $z = ±1$, so that $y = z(1, x)$ and $a = (θ₀, θ)$. Its agreement "
    "$a·y = z(θ·x + θ₀)$ is $−m$, with $m ≥ 0$. The perceptron has its defaults, $b = 0$ and $η = 1$.",
    claim="The update raises the agreement by $‖x‖² + 1$, or by $‖x‖²$ without the offset.",
    steps=steps,
    known=ALIKE + " Without the offset, a feature that is not zero can be numbered first.",
    scope="The gain $‖y‖²$ in every dimension. The layout of $y$, on two features. The counterexamples are "
    "exact.",
)

if __name__ == "__main__":
    main(THEOREM)
