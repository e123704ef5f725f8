"""An SVM problem as the user posed it, and the dual that the solver sees."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from toolkit.dual.projection import Box
from toolkit.dual.spaces import Features, Gram, Rows, Space
from toolkit.kernels import Kernel
from toolkit.runtime import Array, pytree

FEW_FEATURES = 512
"""A linear problem with no more features, or no more rows, is solved on the features themselves."""
STORED_ROWS = 1024
"""Up to this many rows, the Gram matrix is kept."""


@pytree
class Problem:
    """Checked inputs. A row with a bound of 0 takes no part, and padding is made of such rows."""

    X: Array
    signs: Array
    bounds: Array
    kernel: Kernel
    tied: Array
    """Whether the offset is free, which ties Σu to 0."""
    centre: Array
    start: Array | None
    tol: Array
    max_steps: Array

    @property
    def on_features(self) -> bool:
        return self.kernel.name == "linear" and min(self.X.shape) <= FEW_FEATURES

    def space(self) -> Space:
        X = jnp.where(self.bounds[:, None] > 0, self.X - self.centre, 0)
        constant = jnp.asarray(1 - self.tied, X.dtype)
        if self.on_features:
            return Features.of(
                jnp.pad(X, ((0, 0), (1, 0)), constant_values=constant), jnp.pad(self.centre, (1, 0))
            )
        if len(X) <= STORED_ROWS:
            K = self.kernel.gram(X, X) + constant
            return Gram(K=K, diagonal=jnp.diag(K))
        diagonal = jax.vmap(lambda x: self.kernel.gram(x[None], x[None])[0, 0])(X) + constant
        return Rows(X=X, kernel=self.kernel, constant=constant, diagonal=diagonal)

    def dual(self) -> "Dual":
        space, signed = self.space(), self.signs * self.bounds
        box = Box(jnp.where(self.signs < 0, signed, 0), jnp.where(self.signs < 0, 0, signed), self.tied)
        # With a tiny C the offset is nearly the heavier class's sign. Taking it out keeps the digits.
        tiny = self.bounds.sum() * space.diagonal.max() < 1e-2
        lean = lax.stop_gradient(jnp.where(tiny & self.tied, jnp.sign(signed.sum()), 0))
        return Dual(space, box, self.signs - lean, self.tol, lean, self.max_steps)


class Dual(NamedTuple):
    space: Space
    box: Box
    z: Array
    """The signs, less `lean`."""
    tol: Array
    """The violation that is allowed beyond rounding."""
    lean: Array
    max_steps: Array


class Point(NamedTuple):
    u: Array
    primal: Array
    scores: Array
    """Without the offset."""
    count: Array
    """The steps taken so far."""
