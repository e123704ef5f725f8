"""The result of `svm`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from toolkit.kernels import Kernel
from toolkit.results import Classifier, Status, equation, linear_scores
from toolkit.runtime import Array, pytree, static


@pytree
class Fit(Classifier):
    """A trained SVM, f(x) = Σ αᵢ zᵢ k(xᵢ, x) + offset, with the problem that it solves."""

    alpha: Array
    """One multiplier ≥ 0 per input row, exactly 0 off the support."""
    offset: Any
    w: Array | None
    """The weights of a linear kernel. Read them as `weights`."""
    margin: Any
    """1 / ‖w‖: for a hard margin, the distance from the boundary to the nearest pattern."""
    objective: Any
    """The primal objective, ½‖w‖² + C Σ hinge."""
    gap: Any
    """The duality gap, relative to the primal objective."""
    witness: Array | None
    """With NOT_SEPARABLE: weights on the rows, whose mean is the same point in both classes."""
    steps: Any
    X: Array
    signs: Array
    """Each row's z: 1 in the positive class and −1 in the negative one."""
    C: Any
    """Infinity for a hard margin."""
    sample_weight: Array
    kernel: Kernel
    penalize_offset: bool = static()

    @property
    def weights(self) -> Array:
        if self.w is None:
            raise ValueError(
                f"The {self.kernel.name} kernel has no weight per feature. Use decision_function, or alpha."
            )
        return self.w

    @property
    def support(self) -> np.ndarray:
        """The rows whose multiplier is not zero, counted from 0."""
        if np.ndim(self.alpha) > 1:
            raise ValueError("A batch has one support per member. Use `alpha > 0`, or pick one member.")
        return np.flatnonzero(np.asarray(self.alpha))

    def decision_function(self, X: Any) -> Array:
        if self.status is Status.NOT_SEPARABLE:
            raise ValueError(f"This fit has nothing to predict with. {self.advice}")
        if self.w is not None:
            return linear_scores(X, self.w, self.offset)
        return self.kernel.expansion(X, self.X, self.alpha * self.signs) + self.offset

    def equation(self, names: Sequence[str] | None = None) -> str:
        if self.status == Status.NOT_SEPARABLE:
            return "no hyperplane"
        if self.w is not None:
            return f"f(x) = {equation(self.offset, self.w, names)}"
        return f"f(x) = {equation(self.offset, [])} + Σ αᵢ zᵢ k(xᵢ, x), {self.kernel}"

    @property
    def advice(self) -> str:
        advice = super().advice
        if self.status == Status.MAX_STEPS:
            return "The budget ran out, which proves nothing. Raise max_steps, or go on with start=fit."
        if self.status != Status.STALLED:
            return advice
        remedy = f"Give {'a C' if np.isinf(self.C) else 'a smaller C'}, or rescale the columns."
        if self.kernel.name in ("poly", "custom"):
            remedy += " The kernel must also be positive semidefinite."
        return f"{advice} The margin is too thin for the precision. {remedy}"

    def _facts(self) -> list[str]:
        if self.witness is not None:
            return [f"a witness on {np.count_nonzero(self.witness)} rows"]
        facts = [f"margin {self.margin:.6g}", f"{len(self.support)} support vectors", f"gap {self.gap:.1g}"]
        return [*facts, *super()._facts()]


@pytree
class Separability:
    """True with a `separator`, or false with a `witness`. With neither, asking for its truth raises."""

    fit: Fit

    @property
    def separator(self) -> Fit | None:
        """A classifier that puts every row strictly on its own side."""
        return self.fit if self.fit.errors == 0 else None

    @property
    def witness(self) -> Array | None:
        return self.fit.witness

    def __bool__(self) -> bool:
        if self.fit.errors != 0 and self.fit.status != Status.NOT_SEPARABLE:
            raise ValueError(f"Separability is undecided. {self.fit.advice}")
        return self.separator is not None

    def __repr__(self) -> str:
        answer = "Separable" if self.separator else "Undecided" if self.witness is None else "Not separable"
        return f"{answer}. {self.fit!r}"
