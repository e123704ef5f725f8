"""The symbols in which formulas are written."""

from typing import Any

import sympy as sp


class _Symbol(sp.Symbol):
    """Prints as the criterion's argument in text, and as the textbook has it in LaTeX."""

    def _latex(self, printer: Any) -> str:
        return {"score": r"(a \cdot y)", "norm2": r"\|y\|^2", "rate": r"\eta"}.get(self.name, str(self.name))


A, Y, SCORE, B = (_Symbol(name, real=True) for name in ("a", "y", "score", "b"))
NORM2, RATE = (_Symbol(name, positive=True) for name in ("norm2", "rate"))
