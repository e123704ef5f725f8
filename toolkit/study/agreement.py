"""Part 1: what one update of the perceptron with offset does to its example."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import sympy as sp

from toolkit import criteria, symbolic
from toolkit.algorithms.perceptrons import perceptron
from toolkit.descent.run import Run
from toolkit.plot import data_space, marks, style
from toolkit.study.sheet import Panels, Part, boundary, formula, number, table, vector

FIGURES = ("one_update.png",)


class Update(NamedTuple):
    """One real update on the first of two examples, and the example that is watched."""

    title: str
    run: Run
    X: np.ndarray
    labels: np.ndarray
    watched: int

    @property
    def weights(self) -> np.ndarray:
        """(θ₀, θ) before and after."""
        return np.asarray(self.run.path)[:2]

    @property
    def agreements(self) -> np.ndarray:
        return self.labels[self.watched] * self.weights @ [1, *self.X[self.watched]]


def witnesses() -> list[Update]:
    X, labels = np.array([[1, 1], [2, 0]]), np.array([-1, 1])
    far, near = (perceptron(X, labels, start=start, max_epochs=1) for start in ([0, 2, 2], [0, 1, 0]))
    return [
        Update("Its error stays the same", far, X, labels, 0),
        Update("Its error decreases", near, X, labels, 0),
        Update("Another example's error rises", near, X, labels, 1),
    ]


def _figure(cases: list[Update]) -> bytes:
    sheet = Panels(1, len(cases))
    for ax, case in zip(sheet.panels, cases):
        (before, after), rows = case.weights, case.watched + 1
        ax.set(xlim=(-3, 3), ylim=(-3, 3))
        updated = replace(case.run, a=after)
        (*points, (new, _)), _ = data_space.draw(ax, updated, case.X[:rows], case.labels[:rows])
        old = boundary(ax, before, color=style.INK, linestyle=":")
        entries = [(mark, f"y = {number(label)}") for (mark, _), label in zip(points, case.run.classes)]
        entries += [(old, "boundary before"), (new, "boundary and regions after")]
        entries.append(marks.ring(ax, case.X[:1], "example updated on"))
        first, second = map(number, case.agreements)
        sheet.finish(ax, f"{case.title}:\nagreement {first} → {second}", entries)
    return sheet.png()


def _row(case: Update) -> list[str]:
    examples = [f"{vector(case.X[i])}, y = {number(case.labels[i])}" for i in (0, case.watched)]
    return [
        case.title,
        examples[0],
        " → ".join(map(vector, case.weights)),
        examples[1] if case.watched else "the same",
        " → ".join(map(number, case.agreements)),
        " → ".join(str(int(agreement <= 0)) for agreement in case.agreements),
    ]


def work() -> Part:
    t, length = sp.symbols("t ‖x‖", positive=True)
    m, y = sp.Symbol("m", nonnegative=True), sp.Symbol("y", real=True, nonzero=True)

    def gain(score: sp.Expr, norm2: sp.Expr) -> sp.Expr:
        return sp.expand(symbolic.gain(criteria.perceptron, score=score, b=0, norm2=norm2, rate=1))

    general = gain(-m, (y * length) ** 2 + y**2)
    rise, rival = general.subs(y**2, 1), length**2 - 1
    cases = witnesses()
    shrunk = cases[0]
    thetas = shrunk.weights[:, 1:]
    answers = [
        [
            "Yes, because θ + yx is always larger than θ",
            f"Wrong reason. With x = {vector(shrunk.X[0])} and y = {number(shrunk.labels[0])}, θ goes from "
            f"{' to '.join(map(vector, thetas))}. Every entry shrinks, and the norm falls from "
            f"{' to '.join(number(norm, 3) for norm in np.linalg.norm(thetas, axis=1))}.",
        ],
        [
            "**Yes, because y²‖x‖² + y² ≥ 0**",
            f"**Right.** That is exactly the gain, and it equals {formula(rise)}.",
        ],
        [
            "No, because y²‖x‖² − y² ≤ 0",
            f"Wrong. That is not the gain, and it is positive once ‖x‖ > {sp.solve(rival)[0]}. "
            f"At ‖x‖ = 2 it is {rival.subs(length, 2)}, and the gain is {rise.subs(length, 2)}.",
        ],
        [
            "No, because θ + yx is always larger than θ",
            "Wrong on both counts. In the first answer's example θ shrinks, and the agreement rises from "
            f"{' to '.join(map(number, shrunk.agreements))}.",
        ],
    ]
    columns = ["Case", "Update on x", "(θ₀, θ)", "Example watched", "Its agreement", "Its error"]
    text = f"""\
## 1. The perceptron with offset

With labels y = ±1, for T passes: whenever y(θ·x + θ₀) ≤ 0, set θ ← θ + yx and θ₀ ← θ₀ + y. Call
y(θ·x + θ₀) the example's *agreement*. An agreement of exactly 0 is a mistake.

### Is the agreement always at least as large after the update?

**Yes. It rises by {formula(rise)}.** The update adds the vector y(1, x) to (θ₀, θ), and the agreement is the
inner product of those two, so it gains that vector's squared length. Read into sympy, the update that the
toolkit runs gives the gain {formula(general)} on every mistake, in any dimension, and y² = 1.

{table(["Answer on offer", "Verdict"], answers)}

The offset supplies the 1. Without it the gain is {formula(gain(-m, length**2))}, which can be zero: at x = 0
it is {gain(sp.S.Zero, sp.S.Zero)}, and that example stays a mistake for ever.

### What can the update do to that example's 0/1 error?

**It can stay the same or decrease. It never increases.** There are two cases:

- The agreement is positive. Then there is no update: the gain is {gain(t, length**2 + 1)},
  and the error stays 0.
- The agreement is 0 or less. Then the error is already 1, its largest value. It falls to 0 exactly
  when the agreement was above −({formula(rise)}).

The promise covers only the example that was updated on. The error on another example can rise.

{table(columns, map(_row, cases))}

![The boundary before and after one update, in the three cases]({FIGURES[0]})
"""
    summary = f"""\
1. The perceptron with offset
   Is the agreement at least as large after an update? Yes: it gains {formula(general)} = {formula(rise)}.
   The example's own 0/1 error stays the same or decreases, and never increases."""
    return Part(text, summary, {FIGURES[0]: _figure(cases)})
