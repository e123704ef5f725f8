"""The checked arguments of `svm`, and the way from them to a `Problem` and on to a `Fit`."""

from dataclasses import replace
from typing import Any

import numpy as np

from toolkit.checks import Classes, is_sparse
from toolkit.dual.confirm import confirmed
from toolkit.dual.fit import Fit
from toolkit.dual.monomials import Monomials, few_monomials
from toolkit.dual.problem import Problem, lack_on_diagonal
from toolkit.dual.report import Report, checked_for_shift, status_of
from toolkit.dual.routes import LARGE_TOL, solved, starts_on_features
from toolkit.dual.tidy import without_noise
from toolkit.kernels import Kernel
from toolkit.runtime import Array, Boundary, boundary, pytree, static
from toolkit.scaling import Scaling

EXACT_ROWS = 4096
"""Past this many rows, a problem that is not solved on its features stops at `LARGE_TOL` by default."""
BASE_STEPS = 5000
"""The default budget is this and one step per row: far more than any problem that can be solved takes."""


@pytree
class Task:
    """All but the labels, so that many two-class problems can share it. `svm` explains each field."""

    X: Array
    """In the user's units. It may be sparse."""
    names: tuple[str, ...] | None = static()
    scaling: Scaling | None
    kernel: Kernel
    C: Any
    sample_weight: Array
    has_offset: bool = static()
    penalize_offset: bool = static()
    tol: Any
    max_steps: int | None = static()

    def on_rows(self, rows: np.ndarray) -> "Task":
        return replace(self, X=self.kernel.among(self.X, rows), sample_weight=self.sample_weight[rows])

    def problem(
        self, call: Boundary, signs: Array, rows: int, start: Array | None = None
    ) -> tuple[Problem, Monomials | None]:
        """The problem, and any monomials to solve it on. Its defaults suit so many of its `rows`."""
        X, kernel, weights = self.X, self.kernel, self.sample_weight
        if is_sparse(X):
            X, kernel = kernel.matrix(X), Kernel(name="precomputed")
        hard = call.xp.isinf(self.C)  # kept out of the product, where 0 · ∞ would spoil a value or a gradient
        tied = self.has_offset and not self.penalize_offset
        if self.kernel.name == "precomputed" and tied:
            lack = lack_on_diagonal(X[0], X.diagonal())
            X = X + lack if call.traced or lack else X
        on_features = kernel.name == "linear" and starts_on_features(call, rows, X.shape[1])
        problem = Problem(
            X=X if self.scaling is None else self.scaling.rows(X),
            signs=signs,
            bounds=call.xp.where(hard & (weights > 0), np.inf, call.xp.where(hard, 0, self.C) * weights),
            filled=call.filled(len(X)),
            kernel=kernel,
            tied=tied,
            has_offset=self.has_offset,
            start=start,
            tol=self.tol,
            max_steps=self.max_steps or BASE_STEPS + rows,
            on_features=on_features,
            hard=not (isinstance(self.C, float) and np.inf > self.C),
            soft=not (isinstance(self.C, float) and np.inf == self.C),
            in_pairs=tied and not on_features,
        )
        monomials = few_monomials(call, problem)
        if self.tol is None:
            exact = rows <= EXACT_ROWS or monomials or problem.on_features
            problem = replace(problem, tol=0.0 if exact else LARGE_TOL)
        return problem, monomials

    def solved(self, signs: Array, classes: Classes, start: Array | None = None) -> Fit:
        call = boundary(self.X, self, signs, start)
        problem, monomials = self.problem(call, signs, len(signs), start)
        found, X = solved(call, problem, monomials)
        if problem.X is not self.X:  # the solver's copy is of something else
            X = self.X.copy()
        fit = replace(self, X=X).fit(call, signs, classes, found, monomials)
        return fit if call.traced else confirmed(fit)

    def fit(
        self, call: Boundary, signs: Array, classes: Classes, found: Report, monomials: Monomials | None
    ) -> Fit:
        """The result, in the user's terms, and not yet `confirmed`."""
        if self.kernel.name == "linear" and is_sparse(self.X):
            found = found._replace(w=(found.alpha * signs) @ self.X)
        if self.kernel.name == "linear" and self.scaling is not None:
            scaling = call.convert(self.scaling)
            a = scaling.to_user(call.xp.append(found.offset, found.w))
            offset = a[0] if call.traced else without_noise(a[0])
            found = checked_for_shift(found._replace(offset=offset, w=a[1:]), scaling.centre)
        return Fit(
            name="SVM",
            classes=classes,
            status=status_of(call, found, found.witness.any()),
            errors=found.errors,
            names=self.names,
            alpha=found.alpha,
            offset=found.offset,
            w=None if monomials else found.w,
            coefficients=found.w if monomials else None,
            monomials=monomials,
            margin=found.margin,
            objective=found.objective,
            gap=found.gap,
            separates=found.separates,
            witness=found.witness,
            steps=found.steps,
            X=call.convert(self.X) if call.traced else self.X,
            signs=signs,
            C=self.C,
            sample_weight=self.sample_weight,
            kernel=self.kernel,
            scaling=self.scaling,
            has_offset=self.has_offset,
            penalize_offset=self.penalize_offset,
        )
