"""The result of `svm`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from toolkit.checks import check_concrete, check_queries, check_single, is_sparse
from toolkit.dual import multipliers
from toolkit.dual.monomials import Monomials
from toolkit.kernels import Kernel
from toolkit.results import Classifier, Status, equation, linear_scores
from toolkit.runtime import Array, Ordinary, boundary, pytree, static
from toolkit.scaling import Scaling

NO_SLACK = 0.5
"""A row below its bound has no slack, if it shows none in this share of the digits."""


@pytree
class Fit(Classifier):
    """A trained SVM, f(x) = Σ αᵢ zᵢ k(xᵢ, x) + offset, with the problem that it solves."""

    alpha: Array
    """One multiplier ≥ 0 per input row, exactly 0 off the support."""
    offset: Any
    w: Array | None
    """The weights of a linear kernel. Read them as `weights`."""
    coefficients: Array | None
    """Of the `monomials` of √γ x, for a polynomial kernel that was solved on them."""
    monomials: Monomials | None = static()
    margin: Any
    """1 / ‖w‖: for a hard margin, the distance from the boundary to the nearest pattern. An indefinite
    kernel has NaN."""
    objective: Any
    """The primal objective, ½‖w‖² + C Σ hinge."""
    gap: Any
    """The duality gap, relative to the primal objective."""
    separates: Any
    """For a hard margin: whether every row is on its own side by more than rounding."""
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
    scaling: Scaling | None
    """With `scale=True`. Then `alpha`, `margin` and `objective` are those of the standardised rows."""
    has_offset: bool = static()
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

    @property
    def bounds(self) -> Array:
        """The most that each multiplier may be."""
        xp = boundary(self.C, self.sample_weight).xp
        return xp.where(self.sample_weight > 0, self.C, 0) * self.sample_weight

    @property
    def slack(self) -> Array:
        """Each row's hinge, max(0, 1 − z f(x))."""
        hinge = 1 - self.signs * self.decision_function(self.X)
        at_bound = self.alpha >= self.bounds
        rounding = np.finfo(hinge.dtype).eps ** NO_SLACK
        return boundary(hinge).xp.where(hinge > rounding * ~at_bound, hinge, 0)

    @property
    def unique(self) -> bool:
        """Whether `alpha` is the only optimum. It is false if the fit is not known to be one at all."""
        check_concrete(self, "unique is for one fit, outside jit, vmap and grad.")
        if np.ndim(self.status):
            raise ValueError("unique is for one fit. From a batch, pick one member.")
        if self.status != Status.CONVERGED or np.isnan(self.margin):
            return False
        fit = Ordinary().fetch(self)
        X, alpha, caps = fit.X.astype(float), fit.alpha, fit.bounds.astype(fit.alpha.dtype)
        near = abs(fit.decision_function(X) - fit.signs) <= np.finfo(alpha.dtype).eps ** NO_SLACK
        rows = (caps > 0) & (near | ((alpha > 0) & (alpha < caps)))
        if rows.sum() < 2:
            return True
        features = fit.features_of(fit.kernel.among(X, np.flatnonzero(rows)))
        terms = multipliers.sums_of(features, fit.signs[rows], fit.has_offset)
        return multipliers.is_unique(terms, alpha[rows], caps[rows])

    def features_of(self, X: np.ndarray) -> np.ndarray:
        """Rows that depend on each other just as those of X do in the kernel's feature space."""
        X = self.scaled(X)
        if is_sparse(X):
            return self.kernel.matrix(X)
        if self.monomials is not None:
            return self.monomials.features_of(self.kernel, X)
        if self.kernel.name == "rbf":  # only copies do
            return np.eye(len(X))[np.unique(X + 0.0, axis=0, return_inverse=True)[1]]
        return X if self.kernel.name == "linear" else self.kernel.matrix(X)

    def scaled(self, X: Array) -> Array:
        """Checked rows, as the kernel takes them."""
        return X if self.scaling is None else self.scaling.rows(X)

    def _scores(self, X: Any) -> Array:
        if self.status is Status.NOT_SEPARABLE:
            raise ValueError(f"This fit has nothing to predict with. {self.advice}")
        if self.w is not None:
            return linear_scores(X, self.w, self.offset)
        check_single(self.X.ndim > 2)
        if self.kernel.name == "precomputed":
            return linear_scores(X, self.alpha * self.signs, self.offset)
        points, single = check_queries(X, self.X.shape[1], is_sparse(self.X))
        if self.monomials is not None:
            scores = self.monomials.scores(self.scaled(points), self.kernel.gamma, self.coefficients)
        else:
            scores = self.kernel.expansion(self.scaled(points), self.scaled(self.X), self.alpha * self.signs)
        return (scores[0] if single else scores) + self.offset

    def equation(self, names: Sequence[str] | None = None) -> str:
        if self.status == Status.NOT_SEPARABLE:
            return "no hyperplane" + " through the origin" * (not self.has_offset)
        if self.w is not None:
            rows = None if is_sparse(self.X) else self.X[self.sample_weight > 0]
            return f"f(x) = {self._formulas(np.append(self.offset, self.w), rows, names)[0]}"
        scaled = "" if self.scaling is None else ", on standardised columns"
        return f"f(x) = {equation(self.offset, [])} + Σ αᵢ zᵢ k(xᵢ, x), {self.kernel}{scaled}"

    @property
    def advice(self) -> str:
        advice, hard = super().advice, np.isinf(self.C)
        if self.status == Status.NOT_SEPARABLE and not self.has_offset:
            return (
                "No hyperplane through the origin separates the classes: the witness gives a mean of the "
                "signed rows that is the origin. Allow an offset, or for a soft margin give the SVM a C."
            )
        if self.status == Status.MAX_STEPS:
            advice = "The budget ran out, which proves nothing. Raise max_steps, or go on with start=fit."
        if np.isnan(self.margin) and np.isfinite(self.offset):
            return (
                f"{advice} The kernel is indefinite (not positive semidefinite), so there is no margin, and "
                "a point that meets the KKT conditions may not be the optimum." + " Give a C." * bool(hard)
            )
        if self.status != Status.STALLED:
            return advice
        remedy = f"Give {'a C' if hard else 'a smaller C'}{', or scale=True' * (self.scaling is None)}."
        return f"{advice} The margin is too thin for the precision. {remedy}"

    def _facts(self) -> list[str]:
        if self.witness is not None:
            return [f"a witness on {np.count_nonzero(self.witness)} rows"]
        margin = (
            "no margin, as the kernel is indefinite" if np.isnan(self.margin) else f"margin {self.margin:.6g}"
        )
        facts = [margin, f"{len(self.support)} support vectors", f"gap {self.gap:.1g}"]
        return [*facts, *super()._facts()]


@pytree
class Separability:
    """True with a `separator`, or false with a `witness`. With neither, asking for its truth raises."""

    fit: Fit

    @property
    def separator(self) -> Fit | None:
        """A classifier that puts every row strictly on its own side."""
        return self.fit if self.fit.separates and self.fit.errors == 0 else None

    @property
    def witness(self) -> Array | None:
        return self.fit.witness

    def __bool__(self) -> bool:
        if self.separator is None and self.fit.status != Status.NOT_SEPARABLE:
            raise ValueError(f"Separability is undecided. {self.fit.advice}")
        return self.separator is not None

    def __repr__(self) -> str:
        answer = "Separable" if self.separator else "Undecided" if self.witness is None else "Not separable"
        return f"{answer}{' through the origin' * (not self.fit.has_offset)}. {self.fit!r}"
