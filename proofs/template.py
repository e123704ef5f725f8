"""What every theorem shares: hypotheses, a claim, and steps that sympy checks.

Text is plain, with mathematics between dollar signs.
"""

import argparse
import re
import sys
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

import sympy as sp

from toolkit.symbolic.signs import sign
from toolkit.tables import MATH_SYMBOLS, SUBSCRIPTS, SUPERSCRIPTS

VERDICTS = {True: "proved", False: "FAILED", None: "UNDECIDED"}

_LATEX = str.maketrans(
    MATH_SYMBOLS
    | SUBSCRIPTS
    | {"Σ": r"\sum ", "∇": r"\nabla ", "⌊": r"\lfloor ", "⌋": r"\rfloor ", "½": r"\frac{1}{2}"}
    | {"“": "``", "”": "''"}
    | {mark: f"^{plain}" for mark, plain in SUPERSCRIPTS.items()}
)
_SUBSCRIPT = re.compile(f"[{''.join(SUBSCRIPTS)}]+")


@dataclass(frozen=True)
class Step:
    words: str
    chain: tuple[Any, ...]
    """The formula shown: text and expressions, in turn."""
    holds: bool | None


@dataclass(frozen=True)
class Theorem:
    title: str
    hypotheses: str
    claim: str
    steps: Callable[[], Iterator[Step]]
    known: str
    """What the steps take for granted."""
    scope: str
    """For which sizes the machine's check holds."""

    def check(self) -> list[Step]:
        steps = []
        try:
            for step in self.steps():
                steps.append(step)
        except ValueError as error:
            steps.append(Step(f"The code cannot be read as the proof expects. {error}", (), None))
        return steps


def _values(expression: Any) -> Iterator[Any]:
    """The expression at a few points that its symbols allow. These can refute a step, and never prove one."""
    symbols = list(sp.ordered(expression.free_symbols))
    for edge in (False, True):
        yield expression.xreplace(
            {s: sp.Integer(0 if edge and not s.is_nonzero else i + 2) for i, s in enumerate(symbols)}
        )


def equal(words: str, name: str, derived: Any, stated: Any) -> Step:
    """The quantity `name`, as derived from the code, is identical to the stated formula."""
    derived, stated = (
        sp.ImmutableMatrix([side]) if isinstance(side, list) else sp.S(side) for side in (derived, stated)
    )
    parts = list(derived - stated) if stated.is_Matrix else [derived - stated]
    if all(sp.cancel(part) == 0 for part in parts):
        return Step(words, (f"{name} =", stated), True)
    refuted = any(value.is_zero is False for part in parts for value in _values(part))
    return Step(words, (f"{name} =", derived, "≠" if refuted else "=", stated), False if refuted else None)


def positive(words: str, name: str, expression: Any, *, or_zero: bool = False) -> Step:
    """The quantity `name` is above zero for all values of its symbols."""
    expression = sp.factor(expression)
    chain = (f"{name} =", expression, "≥ 0" if or_zero else "> 0")
    if sign(expression) == 1 or (or_zero and expression.is_nonnegative):
        return Step(words, chain, True)
    refuted = any(value.is_negative or (value.is_zero and not or_zero) for value in _values(expression))
    return Step(words, chain, False if refuted else None)


def nonnegative(words: str, name: str, expression: Any) -> Step:
    return positive(words, name, expression, or_zero=True)


def verdict(steps: list[Step]) -> bool | None:
    outcomes = {step.holds for step in steps}
    return False if False in outcomes else True if outcomes == {True} else None


def _plain(part: Any) -> str:
    if isinstance(part, str):
        return part
    text = sp.sstr(tuple(part) if part.is_Matrix else part)
    text = re.sub(r"(‖[^‖]+‖²|\w²)\*\*", r"(\1)**", text)
    return re.sub(r"\*\*2\b", "²", text).replace("**", "^").replace("*", " ").replace("-", "−")


def _in_latex(text: str) -> str:
    return _SUBSCRIPT.sub(r"_{\g<0>}", text).translate(_LATEX)


def _typeset(part: Any) -> str:
    if isinstance(part, str):
        return _in_latex(part)
    if part.is_Matrix:
        return r"\left(" + r",\; ".join(map(_typeset, part)) + r"\right)"
    return sp.latex(part, symbol_names={symbol: _typeset(symbol.name) for symbol in part.free_symbols})


def as_text(theorem: Theorem, steps: list[Step]) -> str:
    def wrap(text: str, head: str = "") -> str:
        return textwrap.fill(
            text.replace("$", ""), 100, initial_indent=head, subsequent_indent=" " * len(head)
        )

    lines = [theorem.title, "=" * len(theorem.title), wrap(theorem.hypotheses, "Given: ")]
    lines += [wrap(theorem.claim, "Claim: "), ""]
    for number, step in enumerate(steps, 1):
        formula = " ".join(map(_plain, step.chain))
        lines += [wrap(step.words, f"{number:3}. "), f"       {formula}   [{VERDICTS[step.holds]}]"]
    lines += ["", wrap(theorem.known, "Taken as known: "), wrap(theorem.scope, "Checked for: ")]
    return "\n".join([*lines, f"Result: {VERDICTS[verdict(steps)]}", ""])


def as_latex(theorem: Theorem, steps: list[Step]) -> str:
    lines = [rf"\subsection*{{{theorem.title}}}", rf"\paragraph{{Given.}} {theorem.hypotheses}"]
    lines += [rf"\paragraph{{Claim.}} {theorem.claim}", r"\begin{enumerate}"]
    for step in steps:
        flag = "" if step.holds else rf" \textbf{{{VERDICTS[step.holds]}}}"
        lines += [rf"\item {step.words}{flag}", rf"\[ {' '.join(map(_typeset, step.chain))} \]"]
    lines += [r"\end{enumerate}", rf"\paragraph{{Taken as known.}} {theorem.known}"]
    lines += [
        rf"\paragraph{{Checked for.}} {theorem.scope}",
        rf"\paragraph{{Result.}} {VERDICTS[verdict(steps)]}.",
    ]
    return _in_latex("\n".join([*lines, ""]))


def main(*theorems: Theorem) -> NoReturn:
    """Print each derivation, and exit with 1 unless every step is proved."""
    parser = argparse.ArgumentParser(
        description="Check theorems about the toolkit's code, and print the steps."
    )
    parser.add_argument("--latex", action="store_true", help="print LaTeX to paste into a report")
    show = as_latex if parser.parse_args().latex else as_text
    unproved = []
    for theorem in theorems:
        steps = theorem.check()
        print(show(theorem, steps), flush=True)
        if not verdict(steps):
            unproved.append(theorem.title)
    sys.exit(f"Not proved: {'; '.join(unproved)}" if unproved else 0)
