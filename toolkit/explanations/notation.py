"""The letters that a course uses, and the parts of a page that every explanation has."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from toolkit.explanations.document import Block, Formulas, Paragraph, ProseTable, Quoted, abridged
from toolkit.explanations.numerals import Numerals
from toolkit.results import Classifier
from toolkit.tables import joined, subscript


@dataclass(frozen=True)
class Notation:
    weights: str
    offset: str
    sign: str
    augmented: bool = False
    """Whether the procedures work on a = (offset, weights) and y = ±(1, x)."""


NOTATIONS = {
    "duda": Notation("w", "w₀", "z", augmented=True),
    "theta": Notation("θ", "θ₀", "y"),
    "w": Notation("w", "b", "y"),
}


def numbered(letter: str, count: int) -> list[str]:
    return [letter + subscript(place + 1) for place in range(count)]


def coordinates(count: int) -> list[str]:
    return ["x"] if count == 1 else numbered("x", count)


def rows_named(rows: Iterable[int]) -> str:
    """Such as "rows 1, 2 and 4", from indices."""
    numbers = [row + 1 for row in rows]
    return f"row{'s' * (len(numbers) > 1)} {joined(numbers)}"


def hyperplane(write: Numerals, a: np.ndarray) -> str:
    """w·x + offset with the numbers filled in."""
    return write.sum([*zip(a[1:], coordinates(len(a) - 1)), (a[0], "")])


def boundary_blocks(write: Numerals, a: np.ndarray) -> list[Block]:
    return [Paragraph("The boundary is"), Formulas(f"{hyperplane(write, a)} = 0")] if a[1:].any() else []


def data_blocks(
    result: Classifier, X: np.ndarray, signs: np.ndarray, notation: Notation, more: dict[str, np.ndarray]
) -> list[Block]:
    """Which class is which, and a table of the rows with any `more` columns."""
    write, z = Numerals.suiting(X), notation.sign
    parts = ["Rows count from 1."]
    if tuple(result.classes) != (-1, 1):
        negative, positive = (Quoted(label) for label in result.classes)
        parts += [" The class “", positive, f"” has ${z} = +1$,"]
        parts += [" and the class “", negative, f"” has ${z} = −1$."]
    if result.names:
        parts += [" The entries of $x$ are ", Quoted(", ".join(result.names)), "."]

    def cells(row: int) -> list[str]:
        rest = (f"${write.vector(np.atleast_1d(column[row]))}$" for column in more.values())
        return [str(row + 1), f"${write.vector(X[row])}$", "$+1$" if signs[row] > 0 else "$−1$", *rest]

    return [Paragraph(*parts), ProseTable(["Row", "$x$", f"${z}$", *more], abridged(range(len(X)), cells))]
