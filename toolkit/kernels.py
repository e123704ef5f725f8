"""Kernels, with scikit-learn's formulas, and their products in bounded memory."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from toolkit.patterns import (
    check_count,
    check_number,
    check_queries,
    check_vector,
    float_type,
    pad,
    padded_size,
)
from toolkit.runtime import Array, compiled, is_traced, on_cpu, precision, program, pytree, static

NAMES = ("linear", "poly", "rbf")
TILE_ON_CPU = (1024, 512)
TILE_ELSEWHERE = (32_768, 1024)
QUERIES = (64, 512, 2048, 8192)
"""Queries are padded to one of these sizes, and go in bands of the last, so that they share compiled code."""


@pytree
class Kernel:
    """x·x′, (γ x·x′ + c)^p, exp(−γ‖x − x′‖²), or a user's function of two points."""

    name: str = static()
    degree: int = static(default=1)
    gamma: Any = 1.0
    coef0: Any = 0.0
    function: Callable[[Array, Array], Array] | None = None
    subtracts: bool = static(default=False)
    """Whether RBF takes x − x′ itself. Expanding the square is quicker, but loses log₁₀(γ‖x‖²) digits."""

    def of_products(self, dot: Any) -> Any:
        """The linear or polynomial kernel from x·x′, in floats or in exact fractions."""
        return dot if self.name == "linear" else (self.gamma * dot + self.coef0) ** self.degree

    def gram(self, A: Array, B: Array) -> Array:
        """k(a, b) for every row a of A and b of B."""
        if self.function is not None:
            return jax.vmap(jax.vmap(self.function, (None, 0)), (0, None))(A, B).astype(A.dtype)
        typed = jax.tree.map(lambda parameter: jnp.asarray(parameter, A.dtype), self)
        if self.name != "rbf":
            return typed.of_products(A @ B.T)
        if self.subtracts:
            differences = A.T[:, :, None] - B.T[:, None]
            squares = sum(differences**2) if A.shape[1] <= 8 else (differences**2).sum(0)
            squares = lax.optimization_barrier(squares)  # alone in its loop, exp is vectorised
        else:
            squares = jnp.maximum((A * A).sum(1)[:, None] + (B * B).sum(1) - 2 * (A @ B.T), 0)
        return jnp.exp(-typed.gamma * squares)

    def centre(self, rows: Array) -> Array:
        """A point to measure from. RBF ignores a shift, and loses digits far from the origin."""
        return lax.stop_gradient(rows.mean(0)) if self.name == "rbf" else jnp.zeros_like(rows[0])

    def times(
        self,
        A: Array,
        B: Array,
        coefficients: Array,
        count: Array | None = None,
        span: tuple[Array, Array] | None = None,
    ) -> Array:
        """gram(A, B) @ coefficients, a tile at a time. Rows of B from `count` on have zero coefficients.

        With a `span`, only the rows of A in that range are sure to be computed.
        """
        tall, wide = TILE_ON_CPU if on_cpu() else TILE_ELSEWHERE
        if self.subtracts or self.function is not None:  # XLA may store every pair's difference
            wide = max(8, min(wide, 4096 // A.shape[1]))
        tall, wide = min(tall, len(A)), min(wide, len(B))
        extra = -len(B) % wide
        B = jnp.concatenate([B, B[:extra]]).reshape(-1, wide, B.shape[1])
        tail = coefficients.shape[1:]
        coefficients = jnp.concatenate([coefficients, 0 * coefficients[:extra]]).reshape(-1, wide, *tail)

        def band(index: Array, result: Array) -> Array:
            rows = lax.dynamic_slice_in_dim(A, index * tall, tall)  # the last band overlaps the one before

            @jax.checkpoint
            def add(tile: Array, part: Array) -> Array:
                K, c = self.gram(rows, B[tile]), coefficients[tile].astype(A.dtype)
                return part + (K @ c if tail else (K * c).sum(1))  # a sum fuses with the kernel's own loop

            tiles = len(B) if count is None else -(-count // wide)
            part = lax.fori_loop(0, tiles, add, jnp.zeros((tall, *tail), result.dtype))
            return lax.dynamic_update_slice_in_dim(result, part, index * tall, 0)

        first, end = span or (0, len(A))
        return lax.fori_loop(
            first // tall, -(-end // tall), band, jnp.zeros((len(A), *tail), coefficients.dtype)
        )

    def expansion(self, X: Any, rows: Array, coefficients: Array) -> Array:
        """Σ coefficientsᵢ k(rowsᵢ, x) for each x of a user's X. Coefficients may have several columns."""
        if rows.ndim > 2:
            raise ValueError("A batch holds one classifier per member. Use jax.vmap over it, or pick one.")
        points, single = check_queries(X, rows.shape[1])
        if is_traced(points, rows, coefficients, self):
            dtype = jnp.result_type(points, rows, coefficients)
            scores = _expand(self, *(jnp.asarray(part, dtype) for part in (points, rows, coefficients)), None)
        else:
            used = np.flatnonzero(np.reshape(coefficients, (len(rows), -1)).any(1))
            rows, coefficients = np.asarray(rows, float), np.asarray(coefficients, float)[used]
            size = max(32, 1 << (len(used) - 1).bit_length())
            rows = rows[np.resize(used, size)]
            coefficients = pad(coefficients, size, *coefficients.shape[1:])
            with precision():
                bands = (points[start : start + QUERIES[-1]] for start in range(0, len(points), QUERIES[-1]))
                parts = [
                    _expand(
                        self,
                        pad(band, padded_size(len(band), QUERIES), band.shape[1]),
                        rows,
                        coefficients,
                        len(used),
                    )
                    for band in bands
                ]
            scores = np.concatenate(parts)[: len(points)]
        return scores[0] if single else scores

    def matrix(self, X: Array) -> Array:
        """The whole Gram matrix of checked data."""
        traced = is_traced(X, self)
        with precision(traced):
            gram = _matrix(
                self, X if traced else X[np.resize(np.arange(len(X)), padded_size(len(X), QUERIES[:2]))]
            )
        return (gram if traced else np.asarray(gram))[: len(X), : len(X)]

    def __repr__(self) -> str:
        if self.name in ("linear", "custom") or is_traced(self) or np.ndim(self.gamma):
            return f"{self.name} kernel"
        shape = f", degree {self.degree}, coef0 {self.coef0:g}" if self.name == "poly" else ""
        return f"{self.name} kernel with gamma {self.gamma:.6g}{shape}"


@compiled
def _expand(kernel: Kernel, points: Array, rows: Array, coefficients: Array, count: Array | None) -> Array:
    centre = kernel.centre(rows)
    return kernel.times(points - centre, rows - centre, coefficients, count)


@compiled
def _matrix(kernel: Kernel, X: Array) -> Array:
    return kernel.gram(X - kernel.centre(X), X - kernel.centre(X))


def check_kernel(kernel: Any, X: Array, gamma: Any, degree: Any, coef0: Any) -> Kernel:
    """The kernel that the user's arguments name."""
    if callable(kernel):
        function = program(kernel, "kernel", X.shape[1:], X.shape[1:])
        if is_traced(X, function):
            function = program(kernel, "kernel", X.shape[1:], X.shape[1:], dtype=float_type(X))
        return Kernel(name="custom", function=function)
    if not isinstance(kernel, str) or kernel not in NAMES:
        raise ValueError(
            f'kernel must be "linear", "poly", "rbf" or a function of two points, not {kernel!r}.'
        )
    if kernel == "linear":
        return Kernel(name=kernel)
    if not isinstance(gamma, str):
        gamma = check_number(gamma, "gamma")
    elif gamma == "scale":
        spread = X.shape[1] * X.var()
        gamma = 1 / (spread + (spread == 0))
    elif gamma == "auto":
        gamma = 1 / X.shape[1]
    else:
        raise ValueError(f'gamma must be "scale", "auto" or a positive number, not {gamma!r}.')
    gamma = gamma if is_traced(gamma) else float(gamma)
    if kernel == "rbf":
        if is_traced(X, gamma):
            return Kernel(name=kernel, gamma=gamma, subtracts=X.shape[1] <= 8)
        return Kernel(
            name=kernel, gamma=gamma, subtracts=bool(gamma * np.sum((X.max(0) - X.min(0)) ** 2) > 4000)
        )
    coef0 = check_vector(coef0, "coef0", 1, "one number", scalar=True)[0]
    return Kernel(name=kernel, gamma=gamma, coef0=coef0, degree=check_count(degree, "degree"))
