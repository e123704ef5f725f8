"""Criteria: the loss of one pattern y, given its score a·y, its target b and ‖y‖².

Each is written here once. Its gradient is the learning rule, `vmap` of it is the heatmap, and its jaxpr is
what the proofs are about. `where(score <= b, …)` makes a tie a full mistake: `maximum` would give half a
correction there, and `relu` none. Equation numbers are those of Duda, Hart and Stork, chapter 5.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp

from toolkit.runtime import Array

Criterion = Callable[[Array, Array, Array], Array]


def misclassified(score: Array, b: Array, norm2: Array) -> Array:
    """J, the error count. It has no slope to descend."""
    return jnp.where(score <= b, 1.0, 0.0)


def perceptron(score: Array, b: Array, norm2: Array) -> Array:
    """Jp, Eq. 16. With b = 1 it is the hinge loss."""
    return jnp.where(score <= b, b - score, 0.0)


def squared(score: Array, b: Array, norm2: Array) -> Array:
    """Jq: Js over the patterns that fall short."""
    return jnp.where(score <= b, least_squares(score, b, norm2), 0.0)


def relaxation(score: Array, b: Array, norm2: Array) -> Array:
    """Jr, Eq. 33: half the squared distance from a to the pattern's half-space."""
    return squared(score, b, norm2) * (0.5 / jnp.where(norm2 > 0, norm2, 1.0))


def least_squares(score: Array, b: Array, norm2: Array) -> Array:
    """Js, Eq. 43."""
    return (score - b) ** 2


def logistic(score: Array, b: Array, norm2: Array) -> Array:
    """log(1 + exp(b − score)). With b = 0 it is the loss of logistic regression."""
    return jax.nn.softplus(b - score)


def ridge(a: Array, penalty: Array) -> Array:
    """λ‖w‖²/2, where a is (offset, w). It is not a criterion: `penalty=λ` adds it to each pattern's loss."""
    return (penalty * a[1:] ** 2).sum() / 2
