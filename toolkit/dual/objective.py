"""The SVM's dual, in signed multipliers u = z·α, where z is each row's sign:

    minimise  ½ uᵀKu − zᵀu   over   low ≤ u ≤ high,  Σu = 0.

The box is [0, C] for a positive row and [−C, 0] for a negative one, and C is infinite for a hard margin.
With the offset inside the norm, K gains 1 and the sum is free.
"""

import jax

from toolkit.runtime import Array


@jax.custom_jvp
def _square(u: Array, Ku: Array) -> Array:
    return u @ Ku


# K is symmetric, so the derivative needs no second product with it.
_square.defjvp(lambda primals, tangents: (_square(*primals), 2 * primals[1] @ tangents[0]))


def value(u: Array, square: Array, z: Array) -> Array:
    """The dual objective, from uᵀKu, which is ‖w‖²."""
    return square / 2 - z @ u


def objective(u: Array, Ku: Array, z: Array) -> Array:
    """The dual objective. The product Ku is an argument, since the solver keeps it up to date."""
    return value(u, _square(u, Ku), z)


gradient = jax.grad(objective)


def residuals(u: Array, Ku: Array, z: Array) -> Array:
    """z − Ku: the offset that would put each row exactly on its margin."""
    return -gradient(u, Ku, z)
