"""Why no hyperplane separates the classes: a witness, as an argument."""

from collections.abc import Iterator

import numpy as np

from toolkit.descent.run import Run
from toolkit.dual.fit import Fit
from toolkit.exact import fractions
from toolkit.exact_witness import exact_witness
from toolkit.explanations.document import Block, Formulas, Heading, Paragraph
from toolkit.explanations.notation import Notation, data_blocks
from toolkit.explanations.numerals import Numerals
from toolkit.explanations.record import exact_patterns
from toolkit.explanations.replay import unsigned
from toolkit.explanations.solution import RationalProblem
from toolkit.tables import subscript


def _data(result: Fit | Run) -> tuple[np.ndarray, np.ndarray, bool, np.ndarray | None]:
    """The rows, their signs, whether there is an offset, and the Gram matrix if there is a kernel."""
    if isinstance(result, Run):
        training, Y, signs, _ = exact_patterns(result)
        return unsigned(Y, signs)[:, 1:], signs, training.offset, None
    problem = RationalProblem(result)
    gram = None if result.kernel.name == "linear" else fractions(problem.gram(problem.rows, problem.rows))
    return fractions(problem.X), fractions(problem.z), result.has_offset, gram


def _mean(X: np.ndarray, factors: np.ndarray, kernel: bool) -> str:
    """A weighted sum of the rows, worked out unless they are in a kernel's feature space."""
    write, rows = Numerals.suiting(X), np.flatnonzero(factors).tolist()
    if kernel:
        return write.sum((factors[row], f"φ(x{subscript(row + 1)})") for row in rows)
    terms, total = write.sum(((factors[row], write.factor(X[row])) for row in rows), "·"), factors @ X
    return f"{terms} = " * (terms != write.factor(total)) + write.vector(total)


def witness_blocks(result: Fit | Run, notation: Notation) -> Iterator[Block]:
    X, signs, offset, gram = _data(result)
    kernel, w, b, z = gram is not None, notation.weights, notation.offset, notation.sign
    if (found := exact_witness(gram if kernel else X, signs, result.witness, offset)) is None:
        raise ValueError("The classes overlap only to rounding, so there is no exact argument to give.")
    weights, x = np.array(found), "φ(x)" if kernel else "x"
    opening = "The kernel is $k(x, x′) = φ(x)·φ(x′)$. " * kernel + "The weights $λ$ are not negative"
    vanishing = f"Σᵢ Σⱼ λᵢλⱼ{z}ᵢ{z}ⱼ k(xᵢ, xⱼ) = 0"

    yield Heading("The data")
    yield from data_blocks(result, X, signs, notation, {"Weight $λ$": weights})
    yield Heading(f"No hyperplane{' through the origin' * (not offset)} separates the classes")
    if not offset:
        yield Paragraph(f"{opening}, and add up to 1. The weighted mean of ${z}{x}$ is")
        yield Formulas(f"p = {_mean(X, weights * signs, kernel)}")
        yield Paragraph(
            f"That is the origin{f', since $‖p‖² = {vanishing}$' * kernel}. Suppose that ${z} {w}·{x} > 0$ "
            f"at every row. Then their weighted mean, ${w}·p$, is positive too. But ${w}·p = 0$, so no "
            f"such ${w}$ exists."
        )
        return
    yield Paragraph(
        f"{opening}, and add up to 1 in each class. The weighted means $p$ of the positive rows and $q$ of "
        "the negative rows are"
    )
    p, q = (_mean(X, weights * (signs == side), kernel) for side in (1, -1))
    yield Formulas(f"p = {p}", f"q = {q}")
    yield Paragraph(
        f"They are the same point{f', since $‖p − q‖² = {vanishing}$' * kernel}, so the classes' convex "
        f"hulls meet. Suppose that ${w}·{x} + {b}$ is positive at every positive row and negative at every "
        f"negative row. Taking the weighted means gives ${w}·p + {b} > 0$ and ${w}·q + {b} < 0$. With "
        f"$p = q$ both cannot hold, so no such ${w}$ and ${b}$ exist."
    )
