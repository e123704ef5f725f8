"""Least squares, by the normal equations."""

from collections.abc import Iterator

import numpy as np

from toolkit import criteria
from toolkit.algorithms.squares import Pseudoinverse
from toolkit.descent.newton import Newton
from toolkit.descent.run import Run
from toolkit.exact import is_singular, shortest_solution
from toolkit.explanations.document import Block, Formulas, Heading, Matrix, Paragraph, ProseTable, abridged
from toolkit.explanations.notation import Notation, boundary_blocks, data_blocks, numbered
from toolkit.explanations.numerals import Numerals, rational
from toolkit.explanations.record import exact_patterns
from toolkit.explanations.replay import unsigned
from toolkit.results import Status

MATRIX_COLUMNS = 10
"""The widest matrix that amsmath sets."""
SCORE_AGREEMENT = 1e-6
"""How far a run's scores may be from the exact ones, relative to the largest target."""


def solves_least_squares(run: Run) -> bool:
    """Whether its answer is that of the normal equations."""
    rule = run._problem().rule
    if isinstance(rule, Newton):
        return rule.criterion is criteria.least_squares and run.status == Status.CONVERGED
    return isinstance(rule, Pseudoinverse)


def least_squares_blocks(run: Run, notation: Notation) -> Iterator[Block]:
    training, Y, signs, b = exact_patterns(run)
    X, first = unsigned(Y, signs)[:, 1:], 1 - training.offset
    write, ridge = Numerals.suiting(X), rational(float(training.rule.penalty or 0)) * len(X) / 2
    gram, right = Y.T @ Y + np.diag([0] + [ridge] * X.shape[1]), Y.T @ b
    a = shortest_solution(gram, right)
    if abs(Y @ (a - run.a)).max() > SCORE_AGREEMENT * abs(b).max():
        raise ValueError(
            "Some columns are dependent only to rounding, so the exact solution is not this one."
        )
    gram, right = gram[first:, first:], right[first:]

    w, offset, z = notation.weights, notation.offset, notation.sign
    row, unknowns = ("(1, x)", f"({offset}, {w})") if training.offset else ("x", w)
    if notation.augmented:
        A, t, rows, targets, names = "Y", "b", Y, b, ["a₀", *numbered("a", X.shape[1])]
        meaning, columns = f"the patterns $y = {z}{row}$", {"$y$": Y[:, first:], "$b$": b}
    else:
        A, t, rows, targets = "A", "t", unsigned(Y, signs), b * signs
        names = [offset, *numbered(w, X.shape[1])]
        meaning, columns = f"${row}$", {"$t$": targets}
    criterion, gradient, G = f"‖{A}a − {t}‖²", f"2{A}ᵀ({A}a − {t})", f"{A}ᵀ{A}"
    if ridge:
        criterion, gradient, G = f"{criterion} + r‖{w}‖²", f"{gradient} + 2rDa", f"({G} + rD)"

    yield Heading("The data")
    yield from data_blocks(run, X, signs, notation, columns)
    yield Heading("The normal equations")
    yield Paragraph(
        f"The rows of ${A}$ are {meaning}, ${t}$ holds their targets, and $a = {unknowns}$.",
        f" The penalty has the weight $r = nλ/2 = {write(ridge)}$, and $D$ is the identity" * bool(ridge),
        (" with a 0 for the offset." if training.offset else ".") * bool(ridge),
        f" The gradient of ${criterion}$ is ${gradient}$, so at the minimum ${G}a = {A}ᵀ{t}$.",
    )
    if len(gram) <= MATRIX_COLUMNS:
        yield Matrix(G.strip("()"), [list(map(write, line)) for line in gram])
        yield Matrix(f"{A}ᵀ{t}", [[write(value)] for value in right])
    yield Paragraph("Written out, the equations are")
    yield Formulas(*(f"{write.sum(zip(line, names[first:]))} = {write(v)}" for line, v in zip(gram, right)))

    yield Heading("The answer")
    many = (
        f"${A}ᵀ{A}$ is singular, so there are many solutions. The shortest, which the pseudoinverse gives, is"
    )
    yield Paragraph(many if is_singular(gram) else "Their only solution is")
    yield Formulas(*(f"{name} = {write(value)}" for name, value in zip(names[first:], a[first:])))
    fitted = rows @ a
    errors = fitted - targets

    def cells(i: int) -> list[str]:
        return [str(i + 1), *(f"${write(column[i])}$" for column in (fitted, targets, errors))]

    yield ProseTable(["Row", f"${A}a$", f"${t}$", "Error"], abridged(range(len(X)), cells))
    yield Paragraph(f"The squared errors add up to ${write(errors @ errors)}$.")
    yield from boundary_blocks(write, a)
