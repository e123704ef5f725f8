"""Kernels, with scikit-learn's formulas, and their products in bounded memory."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from toolkit.patterns import check_count, check_number, check_queries, check_vector, pad, padded_size
from toolkit.runtime import Array, compiled, is_traced, on_cpu, precision, program, pytree, static

NAMES = ("linear", "poly", "rbf")


@pytree
class Kernel:
    """x·x′, (γ x·x′ + c)^p, exp(−γ‖x − x′‖²), or a user's function of two points."""

    name: str = static()
    degree: int = static(default=1)
    gamma: Any = 1.0
    coef0: Any = 0.0
    function: Callable[[Array, Array], Array] | None = None

    def of_products(self, dot: Any, left: Any, right: Any) -> Any:
        """A built-in kernel, from x·x′, ‖x‖² and ‖x′‖². The first two also take exact fractions."""
        if self.name == "linear":
            return dot
        if self.name == "poly":
            return (self.gamma * dot + self.coef0) ** self.degree
        return jnp.exp(self.gamma * jnp.minimum(2 * dot - left - right, 0))

    def gram(self, A: Array, B: Array) -> Array:
        """k(a, b) for every row a of A and b of B."""
        if self.function is not None:
            return jax.vmap(jax.vmap(self.function, (None, 0)), (0, None))(A, B).astype(A.dtype)
        typed = jax.tree.map(lambda parameter: jnp.asarray(parameter, A.dtype), self)
        return typed.of_products(A @ B.T, (A * A).sum(1)[:, None], (B * B).sum(1))


def check_kernel(kernel: Any, X: Array, gamma: Any, degree: Any, coef0: Any, dtype: Any = None) -> Kernel:
    """The kernel that the user's arguments name. `dtype` is that of a traced call."""
    if callable(kernel):
        return Kernel(
            name="custom", function=program(kernel, "kernel", X.shape[1:], X.shape[1:], dtype=dtype)
        )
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
        return Kernel(name=kernel, gamma=gamma)
    coef0 = check_vector(coef0, "coef0", 1, "one number", scalar=True)[0]
    return Kernel(name=kernel, gamma=gamma, coef0=coef0, degree=check_count(degree, "degree"))
