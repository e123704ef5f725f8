"""A page of prose, formulas and tables, written once and shown as text, Markdown or LaTeX.

Mathematics is plain Unicode, such as "α₁ = 1/2", and in prose it stands between dollar signs.
"""

import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from toolkit.tables import MATH_SYMBOLS, SUBSCRIPTS, SUPERSCRIPTS, Table, latex_text, markdown_text, printable

TEXT_WIDTH, FORMULA_WIDTH = 100, 68
"""In characters. A formula of the second width fits LaTeX's narrowest standard page."""
HEAD, TAIL = 20, 8
"""The rows that a long table shows."""
TABLE_SIZES = ((72, ""), (84, r"\small"), (100, r"\footnotesize"), (140, r"\scriptsize"))
"""The type for a table of so many characters. The wider ones also use that page's margins."""

_TIE = "\0"
"""Stands for a space within a formula, so that a line does not break there."""
_NUMBER = r"\d*√\d+|\d+(?:\.\d+)?…?"


def typeset(formula: str) -> str:
    """Unicode mathematics as LaTeX."""
    formula = re.sub(r"\^\(([^()]*)\)", r"^{\1}", formula)
    formula = re.sub(r"(?<!\w)\((\d+/\d+)\)(?=[(·‖a-zα-ω])", r"\1", formula)
    formula = re.sub(rf"({_NUMBER})/({_NUMBER})", r"\\tfrac{\1}{\2}", formula).replace(",  ", r",\quad ")
    formula = re.sub(r"√(\d+)", r"\\sqrt{\1}", formula)
    formula = re.sub(r"\b(exp|log|tanh|max|min)\b", r"\\\1 ", formula)
    for sign, marks in (("_", SUBSCRIPTS), ("^", SUPERSCRIPTS)):
        formula = re.sub(f"[{''.join(marks)}]+", sign + r"{\g<0>}", formula).translate(str.maketrans(marks))
    symbols = MATH_SYMBOLS | {"Σ": r"\sum ", "½": r"\tfrac{1}{2}", "√": r"\surd ", "…": r"\text{...}"}
    formula = re.sub(r"(\\[a-zA-Z]+) +(?![a-zA-Z ])", r"\1", formula.translate(str.maketrans(symbols)))
    # Markdown takes no underscore for emphasis if it has a letter or a digit on each side.
    return re.sub(r"([_^])\{(\w)\}", r"\1\2", formula).strip()


class Quoted(str):
    """A user's text, in which a dollar sign is a dollar sign."""


def _prose(text: str, escape: Callable[[str], str] | None) -> str:
    """With no `escape`, as plain text."""
    if isinstance(text, Quoted):
        return (escape or str)(printable(text).replace("\n", " "))
    pieces = enumerate(text.split("$"))
    if escape is None:
        return "".join(piece.replace(" ", _TIE) if place % 2 else piece for place, piece in pieces)
    return "".join(f"${typeset(piece)}$" if place % 2 else escape(piece) for place, piece in pieces)


@dataclass(frozen=True)
class Heading:
    words: str

    def text(self) -> str:
        return f"{self.words}\n{'-' * len(self.words)}"

    def markdown(self) -> str:
        return f"**{markdown_text(self.words)}**"

    def latex(self) -> str:
        return rf"\subsubsection*{{{latex_text(self.words)}}}"


class Paragraph:
    def __init__(self, *parts: str) -> None:
        self.parts = parts

    def _joined(self, escape: Callable[[str], str] | None) -> str:
        return "".join(_prose(part, escape) for part in self.parts)

    def text(self) -> str:
        lines = textwrap.fill(self._joined(None), TEXT_WIDTH, break_on_hyphens=False, break_long_words=False)
        return lines.replace(_TIE, " ")

    def markdown(self) -> str:
        return self._joined(markdown_text)

    def latex(self) -> str:
        return r"\noindent " + self._joined(latex_text)


def _broken(formula: str) -> list[str]:
    """A long formula in lines, broken before a sign, or after a comma if nothing else will do."""
    lines = [""]
    for term in re.split(r"(?= [+−=] )", formula):
        for place, piece in enumerate(re.split(r"(?<=,)(?= )", term)):
            if lines[-1] and len(lines[-1] + (piece if place else term)) > FORMULA_WIDTH:
                lines.append("")
            lines[-1] += piece
    return lines


class Formulas:
    """One under another."""

    def __init__(self, *formulas: str) -> None:
        self.lines = [line for formula in formulas for line in _broken(formula)]

    def _aligned(self) -> str:
        lines = ("& " + r"\quad {} " * line.startswith(" ") + typeset(line) for line in self.lines)
        return " \\\\\n".join(lines)

    def text(self) -> str:
        return "\n".join("    " + "   " * line.startswith(" ") + line for line in self.lines)

    def markdown(self) -> str:
        return f"$$\n\\begin{{aligned}}\n{self._aligned()}\n\\end{{aligned}}\n$$"

    def latex(self) -> str:
        return f"\\begin{{align*}}\n{self._aligned()}\n\\end{{align*}}"


@dataclass(frozen=True)
class Matrix:
    name: str
    rows: Sequence[Sequence[str]]

    def _typeset(self) -> str:
        body = " \\\\\n".join(" & ".join(map(typeset, row)) for row in self.rows)
        return f"{typeset(self.name)} = \\begin{{pmatrix}}\n{body}\n\\end{{pmatrix}}"

    def text(self) -> str:
        lines = Table(list(self.rows[0]), list(map(tuple, self.rows[1:]))).to_text().splitlines()
        head = f"    {self.name} = "
        return "\n".join(
            f"{head if place == (len(lines) - 1) // 2 else ' ' * len(head)}[ {line} ]"
            for place, line in enumerate(lines)
        )

    def markdown(self) -> str:
        return f"$$\n{self._typeset()}\n$$"

    def latex(self) -> str:
        return f"\\[\n{self._typeset()}\n\\]"


@dataclass(frozen=True)
class ProseTable:
    """A table whose cells are prose."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]

    def _cells(self, escape: Callable[[str], str] | None) -> list[list[str]]:
        return [
            [_prose(cell, escape).replace(_TIE, " ") for cell in row] for row in (self.columns, *self.rows)
        ]

    def text(self) -> str:
        head, *body = self._cells(None)
        lines = Table(head, list(map(tuple, body))).to_text().splitlines()
        return "\n".join(f"    {line}".rstrip() for line in lines)

    def markdown(self) -> str:
        head, *body = (f"| {' | '.join(row)} |" for row in self._cells(markdown_text))
        return "\n".join([head, "|" + "--:|" * len(self.columns), *body])

    def latex(self) -> str:
        head, *body = (" & ".join(row) + r" \\" for row in self._cells(latex_text))
        stacked = [[re.sub(r"\d+/", "", cell) for cell in row] for row in self._cells(None)]
        width = sum(max(map(len, column)) + 2 for column in zip(*stacked))
        size = next((size for most, size in TABLE_SIZES if width <= most), r"\tiny")
        spacing = r"\renewcommand{\arraystretch}{1.35}\setlength{\tabcolsep}{0.45em}"
        opening = [
            r"\begin{center}" + size + spacing,
            r"\makebox[\linewidth]{\begin{tabular}{" + "r" * len(self.columns) + "}",
        ]
        return "\n".join([*opening, head, r"\hline", *body, r"\end{tabular}}", r"\end{center}"])


Block = Heading | Paragraph | Formulas | Matrix | ProseTable


@dataclass(frozen=True, repr=False)
class Explanation:
    """A worked solution. It prints as text, and a notebook typesets it."""

    blocks: Sequence[Block]

    def to_text(self) -> str:
        return "\n\n".join(block.text() for block in self.blocks)

    def to_markdown(self) -> str:
        """With mathematics between dollar signs, as Jupyter and GitHub read it."""
        return "\n\n".join(block.markdown() for block in self.blocks)

    def to_latex(self) -> str:
        """To paste into a document that loads amsmath."""
        # A blank line before a display would leave a gap.
        texts = [("\n" if isinstance(b, Formulas | Matrix) else "\n\n") + b.latex() for b in self.blocks]
        return f"\\begin{{sloppypar}}{''.join(texts)}\n\\end{{sloppypar}}"

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


def abridged(
    rows: Sequence[Any] | np.ndarray, cells: Callable[[Any], list[str]], tail: int = TAIL
) -> list[list[str]]:
    """The cells of each row, or of the first and last if there are more than fit a page."""
    if len(rows) <= HEAD + tail + 1:
        return list(map(cells, rows))
    first, last = list(map(cells, rows[:HEAD])), list(map(cells, rows[len(rows) - tail :]))
    return [*first, ["$⋮$"] + [""] * (len(first[0]) - 1), *last]
