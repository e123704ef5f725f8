"""Lists and tables for a terminal, a notebook, Markdown and LaTeX."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

NOISE = 1e-12
"""An entry below this share of its vector's largest is rounding."""
SHOWN = 200
"""A longer table displays its head and tail. The exports always hold every row."""

_GREEK = (
    "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho "
    "σsigma τtau υupsilon φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi "
    "ΣSigma ΦPhi ΨPsi ΩOmega"
)
_SIGNS = "·cdot ×times ±pm ≤leq ≥geq ≠neq ≈approx ←leftarrow →rightarrow ‖Vert …ldots ⋮vdots ∞infty"
SUBSCRIPTS, SUPERSCRIPTS = (
    dict(zip("₀₁₂₃₄₅₆₇₈₉ᵢⱼ₊₋", "0123456789ij+-")),
    dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ᵀ", "0123456789+-T")),
)
MATH_SYMBOLS = {word[0]: f"\\{word[1:]} " for word in f"{_GREEK} {_SIGNS}".split()} | {"−": "-", "′": "'"}
"""What LaTeX has only in mathematics."""

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"} | {c: "\\" + c for c in "&%$#_{}"}
_LATEX |= {c: f"{{{c}}}" for c in "[*`"}  # after \\ or !, these would be obeyed
_LATEX |= {mark: f"${command.strip()}$" for mark, command in MATH_SYMBOLS.items()}
_LATEX |= {mark: f"${{}}_{plain}$" for mark, plain in SUBSCRIPTS.items()}
_LATEX |= {mark: f"${{}}^{plain}$" for mark, plain in SUPERSCRIPTS.items()}

_CONTROLS = {*range(32), *range(127, 160), 0xFFFE, 0xFFFF} - {ord("\n")}
"""What a terminal would obey, or XML forbids."""
_ESCAPES = {code: f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}" for code in _CONTROLS}


def printable(text: str) -> str:
    """`text` with its control characters spelled out."""
    return text.translate(_ESCAPES)


def subscript(number: int) -> str:
    return str(number).translate({ord(plain): mark for mark, plain in SUBSCRIPTS.items()})


def superscript(number: int) -> str:
    return str(number).translate({ord(plain): mark for mark, plain in SUPERSCRIPTS.items()})


def number(value: float, digits: int = 3) -> str:
    return "−" * bool(value < 0) + f"{abs(value):.{digits}g}"


def without_noise(values: Any, size: Any = 0) -> list[float]:
    """With 0 for entries that are only rounding, beside the largest or `size`."""
    noise = NOISE * max(*map(abs, values), size)
    return [value if abs(value) > noise else 0 for value in values]


def vector(values: Any, digits: int = 3, size: Any = 0) -> str:
    """Such as "(1, −2, 0.5)"."""
    return f"({', '.join(number(value, digits) for value in without_noise(values, size))})"


def listing(items: Iterable[Any], most: int = 10) -> str:
    texts = [str(item) for item in items]
    return ", ".join(texts[:most]) + f", … ({len(texts):,} in all)" * (len(texts) > most)


def joined(items: Iterable[Any]) -> str:
    """Such as "1, 2 and 4". A long list is cut short."""
    text = listing(items)
    return text if "…" in text else " and ".join(text.rsplit(", ", 1))


def counted(count: int, noun: str) -> str:
    ending = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending * bool(count != 1)}"


def markdown_text(text: str) -> str:
    """`text` as Markdown that shows it as typed."""
    return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", text).replace("\n", " ")


def latex_text(text: str) -> str:
    """`text` as LaTeX that shows it as typed. Scripts other than Latin and Greek need a Unicode engine."""
    return re.sub("-(?=-)", "-{}", "".join(_LATEX.get(mark, mark) for mark in text))


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return f"{value + 0.0:.6g}" if isinstance(value, float) else printable(str(value))


@dataclass(frozen=True, repr=False)
class Table:
    """Rows of plain Python values under `columns`, with a `note` below."""

    columns: list[str]
    rows: list[tuple[Any, ...]]
    note: str = ""

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return iter(self.rows)

    def _cells(self, limit: int | None = None) -> list[list[str]]:
        rows = self.rows
        if limit and len(rows) > limit:
            rows = [*rows[: limit // 2], ("…",) * len(self.columns), *rows[-limit // 2 :]]
        return [[_cell(value) for value in row] for row in (self.columns, *rows)]

    def to_text(self, limit: int | None = None) -> str:
        cells = self._cells(limit)
        widths = [max(map(len, column)) for column in zip(*cells)]
        lines = ["  ".join(cell.rjust(width) for cell, width in zip(row, widths)) for row in cells]
        return "\n".join([*lines, self.note]).rstrip("\n")

    def to_markdown(self) -> str:
        head, *body = ("| " + " | ".join(map(markdown_text, row)) + " |" for row in self._cells())
        return "\n".join([head, "|" + "--:|" * len(self.columns), *body, "", self.note]).rstrip("\n")

    def to_latex(self) -> str:
        head, *body = (" & ".join(map(latex_text, row)) + r" \\" for row in self._cells())
        opening = r"\begin{tabular}{" + "r" * len(self.columns) + "}"
        lines = [opening, head, r"\hline", *body, r"\end{tabular}", "", latex_text(self.note)]
        return "\n".join(lines).rstrip("\n")

    def __repr__(self) -> str:
        return self.to_text(SHOWN)

    def _repr_html_(self) -> str:
        rows = (
            "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for index, row in enumerate(self._cells(SHOWN))
            for tag in ["td" if index else "th"]
        )
        return f"<table>{''.join(rows)}</table>" + (f"<p>{html.escape(self.note)}</p>" if self.note else "")
