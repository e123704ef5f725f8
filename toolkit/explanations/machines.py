"""An SVM, solved as by hand: the primal, the dual, the support's equations, the answer and the KKT check."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
import sympy as sp

from toolkit.dual.fit import Fit
from toolkit.exact import fraction
from toolkit.explanations.document import Block, Formulas, Heading, Matrix, Paragraph, ProseTable, abridged
from toolkit.explanations.notation import Notation, coordinates, data_blocks, hyperplane, numbered, rows_named
from toolkit.explanations.numerals import Numerals
from toolkit.explanations.solution import ExactSolution
from toolkit.tables import superscript

WRITTEN_ROWS, MATRIX_ROWS, EXPANDED_ROWS = 12, 8, 4
"""The most rows for which to write out equations, the Gram matrix, and every term of the dual."""
MOST_MONOMIALS = 28
"""As many as a quadratic in six variables has."""


class SvmPage:
    def __init__(self, fit: Fit, notation: Notation) -> None:
        self.fit, self.notation, self.best = fit, notation, (best := ExactSolution(fit))
        self.write, self.rows = Numerals.suiting(best.X), np.arange(len(best.z))
        self.support, self.free = np.flatnonzero(best.alpha), best.free(best.alpha)
        self.capped = np.setdiff1d(self.support, self.free)
        self.hard, self.tied, self.linear = best.problem.hard, best.problem.tied, best.weights is not None
        self.alphas = np.array(numbered("α", len(self.rows)))
        self.w, self.b, self.z = notation.weights, notation.offset, notation.sign
        self.cap = "C" if len(set(best.caps)) == 1 else "Cᵢ"
        self.norm2 = f"‖{self.w}‖²" if not best.problem.penalized else f"(‖{self.w}‖² + {self.b}²)"
        self.primal = f"½{self.norm2}" + (
            "" if self.hard else " + C Σᵢ ξᵢ" if self.cap == "C" else " + Σᵢ Cᵢξᵢ"
        )

    def _kernel(self) -> str:
        kernel, write = self.best.problem.kernel, self.write
        if kernel.name == "poly":
            base = write.sum([(kernel.gamma, "x·x′"), (kernel.coef0, "")])
            return f"The kernel $k(x, x′) = ({base}){superscript(int(kernel.degree))}$ is $φ(x)·φ(x′)$."
        formula = f" = exp({write.sum([(-kernel.gamma, '‖x − x′‖²')])})" * (kernel.name == "rbf")
        return f"The kernel $k(x, x′){formula}$ is $φ(x)·φ(x′)$. Its values are taken to 16 digits."

    def problem(self) -> Iterator[Block]:
        best, w, b, z = self.best, self.w, self.b, self.z
        yield from data_blocks(
            self.fit, best.X, best.z, self.notation, {} if self.cap == "C" else {"$Cᵢ$": best.caps}
        )
        f = f"$f(x) = {w}·{'x' if self.linear else 'φ(x)'}{f' + {b}' * self.fit.has_offset}$"
        bound = "1$" if self.hard else "1 − ξᵢ$ and $ξᵢ ≥ 0$"
        cost = f", where $C = {self.write(best.caps[0])}$" if not self.hard and self.cap == "C" else ""
        written = self.linear and len(self.rows) <= WRITTEN_ROWS
        yield Paragraph(
            f"With {f}, minimise ${self.primal}$ subject to ${z}ᵢ f(xᵢ) ≥ {bound} for every row{cost}.",
            " With the data filled in, the constraints are" if written else "",
            "" if self.linear else f" {self._kernel()}",
        )
        if written:
            names = [w] if best.X.shape[1] == 1 else numbered(w, best.X.shape[1])
            sides = (
                self.write.sum([*zip(s * x, names), (s * self.fit.has_offset, b)])
                for s, x in zip(best.z, best.X)
            )
            slacks = numbered(" − ξ", len(self.rows))
            yield Formulas(*(f"{side} ≥ 1{slack * (not self.hard)}" for side, slack in zip(sides, slacks)))

    def _balance(self, rows: np.ndarray) -> str:
        return f"{self.write.sum(zip(self.best.z[rows], self.alphas[rows]))} = 0"

    def dual(self) -> Iterator[Block]:
        best, z, rows = self.best, self.z, self.rows
        products = ("xᵢ·xⱼ" if self.linear else "k(xᵢ, xⱼ)") + " + 1" * best.problem.penalized
        box = "$αᵢ ≥ 0$" if self.hard else f"$0 ≤ αᵢ ≤ {self.cap}$"
        balance = self._balance(rows) if len(rows) <= WRITTEN_ROWS else f"Σᵢ αᵢ{z}ᵢ = 0"
        yield Paragraph("Give each row a multiplier $αᵢ$, and maximise")
        yield Formulas(f"L(α) = Σᵢ αᵢ − ½ Σᵢ Σⱼ αᵢαⱼ{z}ᵢ{z}ⱼKᵢⱼ")
        yield Paragraph(
            f"subject to {box}{f' and ${balance}$' * self.tied}. Here $Kᵢⱼ = {products}$",
            ":" if len(rows) <= MATRIX_ROWS else ".",
        )
        if len(rows) > MATRIX_ROWS:
            return
        K = best.gram(rows, rows)
        yield Matrix("K", [list(map(self.write, line)) for line in K])
        if len(rows) <= EXPANDED_ROWS:
            Q, alphas = K * np.outer(best.z, best.z), self.alphas
            squares = [
                (-Q[i, i] / 2, f"{alphas[i]}²") if i == j else (-Q[i, j], alphas[i] + alphas[j])
                for i, j in combinations_with_replacement(rows, 2)
            ]
            yield Paragraph("So")
            yield Formulas(f"L(α) = {self.write.sum([*((1, alpha) for alpha in alphas), *squares])}")

    def _two_points(self) -> Iterator[Block]:
        """With one support vector in each class, the equations come down to their distance."""
        (one, other), pair = self.alphas[self.support], self.best.gram(self.support, self.support)
        distance2 = self.best.z[self.support] @ pair @ self.best.z[self.support]
        yield Paragraph(
            f"The last says that ${one} = {other}$. Adding the first two then removes ${self.b}$ and leaves "
            f"${self.write.sum([(distance2, one)])} = 2$, whose coefficient is the squared distance "
            "between the two points."
        )

    def equations(self) -> Iterator[Block]:
        best, free, support, write = self.best, self.free, self.support, self.write
        words = f"A sketch or a few trials give the support, {rows_named(support)}, which the check confirms."
        words += " Every other row has $αᵢ = 0$." * (len(support) < len(self.rows))
        if len(self.capped):
            words += f" The multiplier is at its bound, $αᵢ = {self.cap}$, for {rows_named(self.capped)}."
        if len(free):
            on_margin = rows_named(free) if len(self.capped) else "each support vector"
            words += (
                f" The margin passes through {on_margin}, so "
                f"there ${self.z}ᵢ(Σⱼ αⱼ{self.z}ⱼKᵢⱼ{f' + {self.b}' * self.tied}) = 1$."
            )
        if len(free) and len(support) <= WRITTEN_ROWS:
            yield Paragraph(words, " With the dual's constraint, that gives" if self.tied else " That gives")
            Q = best.gram(free, support) * np.outer(best.z[free], best.z[support])
            sides = (
                [*zip(line, self.alphas[support]), (s * self.tied, self.b)]
                for line, s in zip(Q, best.z[free])
            )
            yield Formulas(
                *(f"{write.sum(side)} = 1" for side in sides), *[self._balance(support)] * self.tied
            )
            if self.tied and len(free) == len(support) == 2:
                yield from self._two_points()
        else:
            yield Paragraph(words)
        many = "Other multipliers are optimal too, and all give the same classifier. One solution is"
        if len(support) <= WRITTEN_ROWS:
            yield Paragraph("The solution is" if self.fit.unique else many)
            values = [f"{self.alphas[row]} = {write(best.alpha[row])}" for row in support]
            yield Formulas(*(",  ".join(values[start : start + 3]) for start in range(0, len(values), 3)))
        else:
            yield Paragraph("The solution is" if self.fit.unique else many, " in the table at the end.")

    def _polynomial(self) -> str | None:
        """f(x) multiplied out, by giving the kernel's own formula symbols."""
        best, kernel, features = self.best, self.best.problem.kernel, self.best.X.shape[1]
        if kernel.name != "poly" or math.comb(features + int(kernel.degree), features) > MOST_MONOMIALS:
            return None
        ring, *x = sp.ring(f"x:{features}", sp.QQ)
        kernel = replace(
            kernel, gamma=ring(kernel.gamma), coef0=ring(kernel.coef0), degree=int(kernel.degree)
        )
        f = ring(best.offset * self.tied)
        for row in self.support:
            dot = sum(ring(entry) * symbol for entry, symbol in zip(best.X[row], x))
            f += ring(best.alpha[row] * best.z[row]) * (kernel.of_products(dot) + int(best.problem.penalized))

        def monomial(powers: tuple[int, ...]) -> str:
            return "".join(x + superscript(p) * (p > 1) for x, p in zip(coordinates(features), powers) if p)

        return self.write.sum((fraction(value), monomial(powers)) for powers, value in f.terms("grlex"))

    def _offset(self) -> Iterator[Block]:
        best, write, b, z = self.best, self.write, self.b, self.z
        if best.problem.penalized:
            yield Paragraph(
                f"The offset is a weight like the others, so ${b} = Σᵢ αᵢ{z}ᵢ = {write(best.offset)}$."
            )
        elif self.tied and len(self.free):
            row = self.free[0]
            rest = f"{self.w}·{'x' if self.linear else 'φ(x)'}"
            yield Paragraph(
                f"Row {row + 1} is on the margin, so there ${b} = {z} − {rest} = {write(best.z[row])} − "
                f"{write.factor(best.z[row] - best.offset)} = {write(best.offset)}$."
            )
        elif self.tied:
            low, high = map(write, best.offsets())
            choice = f"any ${b}$ from ${low}$ to ${high}$. Take the middle," if low != high else "only"
            yield Paragraph(
                f"No multiplier is strictly between its bounds, so no equation gives ${b}$. The conditions "
                f"in the check below allow {choice} ${b} = {write(best.offset)}$."
            )

    def answer(self) -> Iterator[Block]:
        best, write, w, z = self.best, self.write, self.w, self.z
        f = self._polynomial()
        if best.weights is not None:
            terms = write.sum(
                ((best.alpha[i] * best.z[i], write.factor(best.X[i])) for i in self.support), "·"
            )
            working = f" = {terms}" * (len(self.support) <= WRITTEN_ROWS)
            yield Paragraph("The weights are")
            yield Formulas(f"{w} = Σᵢ αᵢ{z}ᵢxᵢ{working} = {write.vector(best.weights)}")
            f = hyperplane(write, np.append(best.offset, best.weights))
        yield from self._offset()
        expansion = f"Σᵢ αᵢ{z}ᵢ k(xᵢ, x){f' + {self.b}' * self.fit.has_offset}"
        x = coordinates(best.X.shape[1])
        point = f" at a point $x = ({', '.join(x)})$" * bool(f and len(x) > 1)
        yield Paragraph(f"The boundary is $f(x) = 0$, where{point}")
        yield Formulas(" = ".join(["f(x)", *[expansion] * (not self.linear), *filter(None, [f])]))
        norm2 = self.norm2.strip("()")
        square = f"${norm2} = {f'Σᵢ Σⱼ αᵢαⱼ{z}ᵢ{z}ⱼKᵢⱼ = ' * (not self.linear)}{write(best.norm2)}$"
        if not best.norm2:
            yield Paragraph(f"Since {square}, every point has the same score, and there is no margin.")
            return
        length = f"√{self.norm2}" if best.problem.penalized else f"‖{w}‖"
        yield Paragraph(
            f"Since {square}, the margin is $1/{length} = {write.root(1 / best.norm2)}$. The band between "
            f"$f = −1$ and $f = 1$ is twice as wide, ${write.root(4 / best.norm2)}$."
        )

    def check(self) -> Iterator[Block]:
        best, write, score = self.best, self.write, f"{self.z}ᵢ f(xᵢ)"
        capped = f"$αᵢ = {self.cap}$ needs ${score} ≤ 1$, " * (not self.hard)
        between = "$αᵢ > 0$" if self.hard else "anything between"
        yield Paragraph(
            f"The KKT conditions: $αᵢ = 0$ needs ${score} ≥ 1$, {capped}and {between} needs ${score} = 1$."
        )

        def cells(row: int) -> list[str]:
            s = best.scores[row]
            place = "beyond the margin" if s > 1 else "on the margin" if s == 1 else "inside the margin"
            numbers = [best.alpha[row], s, *[max(1 - s, 0)] * (not self.hard)]
            place = place if s > 0 else "misclassified" if s else "on the boundary"
            return [str(row + 1), *(f"${write(number)}$" for number in numbers), place]

        shown = (
            self.rows
            if len(self.rows) <= 2 * WRITTEN_ROWS
            else self.rows[np.argsort(best.alpha == 0, stable=True)]
        )
        yield ProseTable(
            ["Row", "$αᵢ$", f"${score}$", *["$ξᵢ$"] * (not self.hard), "Place"], abridged(shown, cells)
        )
        primal, dual = best.objective(best.norm2, best.scores), best.alpha.sum() - best.norm2 / 2
        yield Paragraph(
            f"Every row meets its condition, so this is the optimum. The primal "
            f"${self.primal} = {write(primal)}$ and the dual $L(α) = {write(dual)}$ agree, as they must."
        )

    def blocks(self) -> Iterator[Block]:
        for words, part in (
            ("The primal problem", self.problem),
            ("The dual problem", self.dual),
            ("The multipliers", self.equations),
            ("The answer", self.answer),
            ("The check", self.check),
        ):
            yield Heading(words)
            yield from part()
