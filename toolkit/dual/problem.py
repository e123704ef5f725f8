"""An SVM problem as the user posed it, and the dual that the solver sees."""

from dataclasses import replace
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from toolkit.dual import objective
from toolkit.dual.projection import Box
from toolkit.dual.spaces import Features, Gram, Rows, Space
from toolkit.kernels import Kernel
from toolkit.patterns import middle_row
from toolkit.runtime import Array, pytree, static

FEW_FEATURES = 512
"""A linear problem with no more features goes straight to the features themselves, and never to K."""
STORED_ROWS = 1024
"""Up to this many rows, the Gram matrix is kept."""
TINY_SCORES = 1e-2
"""If C keeps every score below this, the offset is nearly the heavier class's sign."""


def lack_on_diagonal(row: Array, diagonal: Array) -> Array:
    """The solver takes K's size from its diagonal, where minus a distance has zeros.

    A free offset cancels any constant, so this one can be added. For an inner product it is 0.
    """
    return (abs(row).max() - diagonal.max()).clip(0)


class Point(NamedTuple):
    u: Array
    primal: Array
    scores: Array
    """Ku: without the offset."""
    count: Array
    """The steps taken so far."""


@pytree
class Dual:
    space: Space
    box: Box
    z: Array
    """The signs, less `offset_shift`."""
    offset_shift: Array
    """The part of the offset that is known beforehand. Taking it out keeps the digits of tiny scores."""
    centre: Array
    """What was subtracted from the rows."""
    tol: Array
    """The KKT violation that is allowed beyond rounding."""
    max_steps: Array
    has_offset: Array
    hard: bool = static()
    """Whether the box may be unbounded, so that there may be no optimum."""
    in_pairs: bool = static()
    """Whether pair steps apply: to a kernel, where Σu is known to be tied."""

    def at(self, u: Array, count: Array) -> Point:
        primal = self.space.lift(u)
        return Point(u, primal, self.space.scores(primal), count)

    def origin(self) -> Point:
        zeros = jnp.zeros_like(self.z)
        primal = jnp.zeros_like(self.space.lift(zeros))  # only its shape is computed
        return Point(zeros, primal, zeros, jnp.zeros((), int))

    def residuals(self, point: Point) -> Array:
        return objective.residuals(point.u, point.scores, self.z)

    def violation(self, point: Point) -> Array:
        return self.box.violation(point.u, self.residuals(point))

    def restricted(self, rows: Array) -> "Dual":
        """The problem on these rows alone."""
        return replace(self, space=self.space.restricted(rows), box=self.box.restricted(rows), z=self.z[rows])


@pytree
class Problem:
    """Checked inputs. A row with a bound of 0 takes no part, and padding is made of such rows."""

    X: Array
    signs: Array
    bounds: Array
    filled: Array | None
    """How many rows are not padding, or None for all."""
    kernel: Kernel
    tied: Array
    """Whether the offset is free, which ties Σu to 0."""
    has_offset: Array
    """Whether there is one at all. If so, and it is not free, it is inside the norm."""
    start: Array | None
    tol: Array
    max_steps: Array
    on_features: bool = static()
    hard: bool = static()
    in_pairs: bool = static()
    """See `Dual`."""
    soft: bool = static(default=True)
    """Whether the box may be bounded. With a traced C, it may be either."""
    most_stored: int = static(default=STORED_ROWS)
    """The most rows for which the Gram matrix is computed whole."""
    steps_taken: Array | None = None
    """By the plain steps that led to `start`, if the solver is to carry on from them."""

    @property
    def stores_gram(self) -> bool:
        return self.kernel.name == "precomputed" or len(self.X) <= self.most_stored

    def on_rows(self, rows: Array, signs: Array) -> "Problem":
        """The problem of these rows with these signs. A sign of 0 marks padding, which comes last."""
        return replace(
            self,
            X=self.kernel.among(self.X, rows),
            signs=signs,
            bounds=signs.__array_namespace__().where(signs == 0, 0, self.bounds[rows]),
            filled=None if self.filled is None else (signs != 0).sum(),
        )

    @property
    def constant(self) -> Array:
        """What the offset adds to the kernel."""
        return jnp.asarray(self.has_offset & ~self.tied, self.X.dtype)

    def centre(self) -> Array:
        """A point to measure from, where a shift changes nothing."""
        used = self.bounds > 0
        if self.kernel.name == "linear":
            return jnp.where(self.tied, middle_row(self.X, used), 0)
        return self.kernel.centre(self.X, used)

    def space(self, centre: Array, idle_rows: bool = False) -> Space:
        """With `idle_rows`, a row with a bound of 0 gets its score too, unless that might overflow."""
        used, constant = self.bounds > 0, self.constant
        if self.kernel.name == "precomputed":
            K = (self.X + self.X.T) / 2 if len(self.X) <= STORED_ROWS else self.X
            K = K if self.in_pairs else K + constant
            return Gram(K=K, diagonal=jnp.where(used, jnp.diagonal(K), 0))
        shown = used
        if idle_rows:
            shown |= jnp.isfinite(self.kernel.diagonal(self.X) + (self.X**2).sum(1))
        idle = 0 if self.kernel.function is None else self.X[used.argmax()]  # where the kernel is finite
        X = jnp.where(shown[:, None], self.X - centre, idle)
        if self.on_features:
            return Features.of(
                jnp.pad(X, ((0, 0), (1, 0)), constant_values=constant), jnp.pad(centre, (1, 0))
            )
        diagonal = self.kernel.diagonal(X)
        if self.kernel.function is not None:
            lack = lack_on_diagonal(self.kernel.gram(X[:1], X), diagonal)
            constant += jnp.where(self.tied, lax.stop_gradient(lack), 0)
        diagonal += constant
        if self.stores_gram:
            return Gram(K=self.kernel.gram(X, X, constant), diagonal=diagonal)
        return Rows(X=X, kernel=self.kernel, constant=constant, diagonal=diagonal, filled=self.filled)

    def dual(self) -> Dual:
        centre, signed = self.centre(), self.signs * self.bounds
        space = self.space(centre)
        tiny = self.bounds.sum() * space.diagonal.max() < TINY_SCORES
        shift = lax.stop_gradient(jnp.where(tiny & self.tied, jnp.sign(signed.sum()), 0))
        return Dual(
            space=space,
            box=Box(jnp.where(self.signs < 0, signed, 0), jnp.where(self.signs < 0, 0, signed), self.tied),
            z=self.signs - shift,
            offset_shift=shift,
            centre=centre,
            tol=self.tol,
            max_steps=self.max_steps,
            has_offset=self.has_offset,
            hard=self.hard,
            in_pairs=self.in_pairs and not self.on_features,
        )
