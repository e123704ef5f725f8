"""Worked solutions in fractions. `explain` picks the page, and `document.py` sets it."""

import re
from collections.abc import Iterator
from typing import Any

from toolkit.descent.run import Run
from toolkit.dual.fit import Fit, Separability
from toolkit.explanations.document import Block, Explanation, Paragraph
from toolkit.explanations.machines import SvmPage
from toolkit.explanations.notation import NOTATIONS, Notation
from toolkit.explanations.runs import RunPage
from toolkit.explanations.squares import least_squares_blocks, solves_least_squares
from toolkit.explanations.witnesses import witness_blocks
from toolkit.results import Status


def _blocks(result: Run | Fit, notation: Notation) -> Iterator[Block]:
    if result.status == Status.NOT_SEPARABLE:
        return witness_blocks(result, notation)
    if isinstance(result, Fit):
        if result.status != Status.CONVERGED:
            raise ValueError(f"This fit is {result.status}, so it has no answer to explain. {result.advice}")
        return SvmPage(result, notation).blocks()
    if solves_least_squares(result):
        return least_squares_blocks(result, notation)
    return RunPage(result, notation).blocks()


def explain(result: Any, notation: str = "duda") -> Explanation:
    """The worked solution of a result, in fractions and surds, with rows counted from 1.

    It prints as text, is typeset in a notebook, and has `to_markdown()` and `to_latex()`. A number that is
    too long to read is rounded, and ends in "…".

    Args:
        result: A run, a least-squares solution, a two-class SVM, or the answer of `separable`.
        notation: "duda" for a and y = ±(1, x), "theta" for θ and θ₀, or "w" for w and b.

    >>> "the margin is 1/‖θ‖ = √2/2" in str(tk.explain(tk.svm([[0, 0], [1, 1]], [-1, 1]), "theta"))
    True
    """
    if not isinstance(notation, str) or notation not in NOTATIONS:
        raise ValueError(f"notation must be one of {', '.join(map(repr, NOTATIONS))}, not {notation!r}.")
    result = result.fit if isinstance(result, Separability) else result
    if not isinstance(result, Run | Fit):
        raise ValueError(
            f"explain takes a two-class result of a procedure or of tk.svm, not a {type(result).__name__}."
        )
    if not isinstance(result.status, Status):
        raise ValueError("explain takes the result of an ordinary call, made outside jit, vmap and grad.")
    blocks = list(_blocks(result, NOTATIONS[notation]))
    if any(re.search(r"\d…", block.text()) for block in blocks):
        blocks.append(Paragraph("A decimal that ends in … has been rounded for the page."))
    return Explanation(blocks)
