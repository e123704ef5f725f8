"""A kernel problem, held as its Gram matrix or as the means to compute it."""

from dataclasses import replace
from functools import partial

import jax.numpy as jnp
from jax import lax
from jax.scipy.linalg import cho_solve

from toolkit.dual.spaces.faces import Base, NewtonSystem, nth_true
from toolkit.dual.spaces.lookup import OnDemand, Stored
from toolkit.kernels import Kernel
from toolkit.runtime import Array, pytree, static

FACE_SIZES = (16, 48, 128, 256, 512, 768, 1024, 1536, 2304)
LARGEST_FACE = 4096
"""A face is solved at the first of these sizes that holds it. Rows past the largest wait their turn."""
NEXT_SIZE, LEAST_SHARE, ALWAYS_FROM = 1.3, 1 / 6, 128
"""A size is worth compiling if it is this far below the whole, and is no trifle beside a product with K."""
GRAM_ROUNDINGS = 16
"""The rounding in a kernel value, beside those on the diagonal."""
RIDGE_ROUNDINGS, RIDGE_PER_ROW = 8, 0.25
"""The least ridge that keeps a singular K positive in spite of its rounding."""
CACHED_ROWS = 128
"""A larger K fits the processor's fastest caches only in float32."""
FEW_SLOTS, MOST_SLOTS, SLOTS_PER_FEATURE = 384, 1024, 16
"""The cache of rows is cleared for each problem, so a small one gets many slots only if rows are dear."""
SMALL_ROWS = 3072
"""A problem of no more rows tends to have only a few hundred in its support."""
PLAIN_STEPS, PLAIN_STEPS_PER_ROW = 150, 1 / 3
"""Plain steps get about the time of a few Newton steps."""


@pytree
class _Kernelised(Base):
    """What follows from holding the primal as coefficients on the rows. `Features` explains each method."""

    def scores(self, primal: Array) -> Array:
        raise NotImplementedError

    def block(self, rows: Array) -> Array:
        raise NotImplementedError

    def restricted(self, rows: Array) -> "Gram":
        return Gram(K=self.block(rows), diagonal=self.diagonal[rows])

    def plain_budget(self) -> int:
        return PLAIN_STEPS + int(PLAIN_STEPS_PER_ROW * len(self.diagonal))

    def newton_work(self) -> int:
        return min(len(self.diagonal), LARGEST_FACE) ** 3

    def lift(self, u: Array) -> Array:
        return u

    lift_closely = lift

    def inner(self, primal: Array, other: Array, other_scores: Array) -> Array:
        return primal @ other_scores

    def reported(self, primal: Array, u: Array) -> Array:
        return u

    def score_sizes(self, primal: Array) -> Array:
        norms = jnp.sqrt(abs(self.diagonal))
        return norms * (norms @ abs(primal))

    def stationary(self, u: Array, primal: Array, lenient: Array) -> Array:
        return True

    def cancels(self, u: Array) -> Array:
        return jnp.all(abs(self.scores(u)) <= GRAM_ROUNDINGS * self.eps * self.score_sizes(u))

    def shares(self, u: Array) -> Array:
        terms = jnp.sqrt(abs(self.diagonal)) * abs(u)
        return terms / jnp.maximum(terms.sum(), jnp.finfo(u.dtype).tiny)

    def net_of_rounding(self, u: Array, primal: Array, scores: Array) -> tuple[Array, Array]:
        return primal, jnp.maximum(u @ scores, 0)

    def longest_step(self) -> Array:
        return 1 / self.eps / jnp.maximum(GRAM_ROUNDINGS * self.diagonal.min(), self.least_curvature)

    def newton_system(self, free: Array, length: Array, tied: Array) -> NewtonSystem:
        most = min(len(free), LARGEST_FACE)
        least = min(LEAST_SHARE * most, ALWAYS_FROM)
        sizes = [size for size in FACE_SIZES if least <= size <= most / NEXT_SIZE] + [most]

        def solve(size: int, wanted: Array) -> list[Array]:
            whole = size == len(free)
            rows, exists = (jnp.arange(size), free) if whole else nth_true(jnp.cumsum(free), jnp.arange(size))
            K = jnp.where(exists & exists[:, None], self.block(rows), 0)
            roundings = RIDGE_ROUNDINGS + RIDGE_PER_ROW * exists.sum().astype(K.dtype)
            ridge = jnp.maximum(1 / length, roundings * self.eps * self.diagonal[rows])
            # LAPACK reads by columns, so it is given the transpose of this symmetric matrix, at no cost.
            lower = lax.linalg.cholesky((K + jnp.diag(jnp.where(exists, ridge, 1))).T, symmetrize_input=False)
            solved = [
                cho_solve((lower, True), side)
                for side in (jnp.where(exists, wanted[rows], 0), exists.astype(K.dtype))
            ]
            return solved if whole else [jnp.zeros_like(wanted).at[rows].add(x) for x in solved]

        def step(e: Array, r: Array, missing: Array) -> tuple[Array, Array, Array, Array]:
            branch, drift = (free.sum() > jnp.array(sizes[:-1], int)).sum(), self.scores(e)
            plain, unit = lax.switch(branch, [partial(solve, size) for size in sizes], r - drift)
            moves = tied & free.any()
            db = jnp.where(moves, (plain.sum() - missing) / jnp.where(moves, unit.sum(), 1), 0)
            delta = plain - db * unit
            return e + delta, drift + self.scores(delta), db, delta

        return step


@pytree
class Gram(_Kernelised):
    """K itself, for up to a thousand rows or one working set."""

    K: Array

    def quickened(self) -> "Gram":
        return replace(self, K=self.K.astype(jnp.float32)) if len(self.K) > CACHED_ROWS else self

    def scores(self, primal: Array) -> Array:
        return (self.K @ primal.astype(self.K.dtype)).astype(primal.dtype)

    def lookup(self, unit: Array) -> Stored:
        return Stored(self.K, unit)

    def effect(self, rows: Array, u: Array) -> Array:
        return u @ self.K[rows]

    def block(self, rows: Array) -> Array:
        return self.K if len(rows) == len(self.K) else self.K[rows[:, None], rows]


@pytree
class Rows(_Kernelised):
    """The rows and the kernel. Parts of K are computed when needed, and never the whole."""

    X: Array
    kernel: Kernel
    constant: Array
    """What is added to K: 1 for an offset inside the norm, or its `lack_on_diagonal`."""
    filled: Array | None
    """How many rows are not padding, or None for all."""
    skips_zeros: bool = static(default=True)

    @property
    def count(self) -> Array:
        return len(self.X) if self.filled is None else self.filled

    def quickened(self) -> "Rows":
        return replace(self, X=self.X.astype(jnp.float32), kernel=replace(self.kernel, eps=self.eps))

    def lookup(self, unit: Array) -> OnDemand:
        (rows, features), row = self.X.shape, self.kernel.rows_of(self.X.astype(jnp.float32))
        wanted = max(FEW_SLOTS, SLOTS_PER_FEATURE * features) if rows <= SMALL_ROWS else MOST_SLOTS
        slots = min(rows, wanted, MOST_SLOTS)
        scale, constant = unit.astype(jnp.float32), self.constant.astype(jnp.float32)
        return OnDemand(lambda i: scale * (row(i) + constant), slots, rows)

    def reversible(self) -> "Rows":
        return replace(self, skips_zeros=False)

    def effect(self, rows: Array | None, u: Array, first: Array = 0) -> Array:
        """The scores that multipliers u on these rows, or on all, give to the rows from `first` on."""
        rows, count = jnp.arange(len(u)) if rows is None else rows, None
        if self.skips_zeros:
            used, count = jnp.nonzero(u, size=len(u))[0], jnp.count_nonzero(u)
            rows, u = rows[used], jnp.where(jnp.arange(len(u)) < count, u[used], 0)
        return (
            self.kernel.times(self.X, self.X[rows], u, count, (first, self.count), len(self.X) <= SMALL_ROWS)
            + self.constant * u.sum()
        )

    def scores(self, primal: Array) -> Array:
        return self.effect(None, primal)

    def block(self, rows: Array) -> Array:
        return self.kernel.gram(self.X[rows], self.X[rows], self.constant.astype(self.X.dtype))
