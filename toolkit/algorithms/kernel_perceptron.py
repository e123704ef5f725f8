"""The perceptron in a kernel's feature space."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import jax.numpy as jnp

from toolkit import criteria
from toolkit.algorithms.perceptrons import correct_mistakes
from toolkit.checks import check_data, check_matrix, check_queries, check_size, column_names
from toolkit.descent.options import Options
from toolkit.descent.rules import ErrorCorrecting, Visit
from toolkit.descent.run import Run
from toolkit.kernels import Kernel, check_kernel, check_scale
from toolkit.patterns import Patterns
from toolkit.results import equation, linear_scores
from toolkit.runtime import Array, boundary, pytree
from toolkit.scaling import Scaling, standardising


@pytree
class OnCoefficients(ErrorCorrecting):
    """The perceptron on coefficients. Its patterns are z (1, k(x, x₁), k(x, x₂), …)."""

    is_gradient_step = False
    signs: Array

    def step(self, patterns: Patterns, a: Array, memory: Any, visit: Visit) -> tuple[Array, Any, Array]:
        place = jnp.arange(len(a))
        direction = jnp.where(place == visit.row + 1, self.signs[visit.row], jnp.where(place, 0, visit.y))
        return super().step(patterns, a, memory, visit._replace(y=direction))


@pytree
class KernelRun(Run):
    """A run whose `a` is the offset and then one signed coefficient per training row."""

    X: Array
    kernel: Kernel
    columns: Scaling | None
    """With `scale=True`: the map that X has been through, and that new rows go through."""

    def _line(self) -> Array:
        """(offset, weights) in the user's units, for a linear kernel."""
        xp = boundary(self.a, self.X).xp
        a = xp.concat([self.a[..., :1], (self.a[..., 1:, None] * self.X).sum(-2)], axis=-1)
        return a if self.columns is None else self.columns.to_user(a)

    @property
    def offset(self) -> Array:
        return (self._line() if self.kernel.name == "linear" else self.a)[..., 0][()]

    @property
    def weights(self) -> Array:
        if self.kernel.name != "linear":
            raise ValueError(
                f"The {self.kernel.name} kernel has no weight per feature. Use decision_function."
            )
        return self._line()[..., 1:]

    def _scores(self, X: Any) -> Array:
        if self.kernel.name == "precomputed":
            return linear_scores(X, self.a[1:], self.a[0])
        if self.columns is not None:
            points, single = check_queries(X, self.X.shape[-1])
            X = self.columns.rows(points[0] if single else points)
        return self.kernel.expansion(X, self.X, self.a[1:]) + self.a[0]

    def equation(self, names: Sequence[str] | None = None) -> str:
        return f"g(x) = {equation(self.a[0], [])} + Σ aᵢ k(xᵢ, x), {self.kernel}"

    def _on_scale(self) -> str:
        return ""  # its patterns are kernel values, which say nothing of the user's columns

    def _weight_names(self) -> None:
        """Its coefficients belong to rows, not to columns."""


def kernel_perceptron(
    X: Any,
    labels: Any,
    *,
    kernel: Any = "rbf",
    gamma: Any = "scale",
    degree: int = 3,
    coef0: float = 0,
    b: Any = 0,
    rate: Any = 1,
    **options: Unpack[Options],
) -> KernelRun:
    """The perceptron in a kernel's feature space: g(x) = a₀ + Σ aᵢ k(xᵢ, x), and a mistake on row i adds η zᵢ
    to aᵢ and to a₀. It holds the whole Gram matrix.

    Args:
        X: One row per pattern. With `kernel="precomputed"`, the Gram matrix.
        labels: One label per row, of two classes.
        kernel, gamma, degree, coef0: As in `svm`.
        b: The target of the scores: a number, or one per row.
        rate: η: a number, or a JAX function of k, which counts from 1.
        options: Any of `start`, `scale`, `max_epochs`, `max_corrections`, `tol`, `offset`, `record`,
            `positive`, `order` and `seed`.

    >>> X, labels = [[0, 0], [2, 2], [0, 2], [2, 0]], [1, 1, -1, -1]
    >>> tk.kernel_perceptron(X, labels).predict(X).tolist()
    [1, 1, -1, -1]
    """
    names, (X, signs, _) = column_names(X), check_data(X, labels, options.get("positive"))
    check_size(len(X), len(X), "The Gram matrix")
    columns = None
    if check_scale(options.pop("scale", False), kernel):
        columns = standardising(X, options.get("offset", True))
        X = columns.rows(X)
    function = check_kernel(kernel, X, gamma, degree, coef0)
    gram = check_matrix(function.matrix(X), "The Gram matrix")
    call = boundary(gram, signs)
    rule = OnCoefficients(criterion=criteria.perceptron, signs=call.pad(signs, call.shape(len(X), 1)[0]))
    run = correct_mistakes("Kernel perceptron", rule, gram, labels, b, rate, options)
    return KernelRun(**vars(replace(run, names=names)), X=X.copy(), kernel=function, columns=columns)
