"""The three ways to hold K = ΦΦᵀ, behind one interface.

A space keeps the separating direction as a `primal`: the weights themselves when there are few features,
and otherwise one coefficient per row. Its main service is the exact step on a face, which solves

    d = e + lift(δ),   δ = σ (r − scores(d) − db) on the free rows and 0 elsewhere,   Σδ = missing

for the change d in the primal, db in the offset and δ in the multipliers. As σ grows, the step puts every
free row exactly on its margin. A finite σ keeps it well defined when rows repeat or depend on each other.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import jax.numpy as jnp
from jax import lax
from jax.scipy.linalg import cho_solve

from toolkit.kernels import Kernel
from toolkit.runtime import Array, pytree, static

FaceStep: TypeAlias = Callable[[Array, Array, Array], tuple[Array, Array, Array, Array]]
"""From e, r and missing, to d, scores(d), db and δ."""

FACE_SIZES = (16, 48, 128, 256, 512, 768, 1024, 1536, 2304)
LARGEST_FACE = 4096
"""A kernel's face is solved at the first of these sizes that holds it. Rows past the largest wait their turn."""
TILE = 256
SMALL = 2**16


def _nth_true(counts: Array, ranks: Array) -> tuple[Array, Array]:
    """From a mask's running sum: where its true entries of these ranks are, and which of them exist."""
    return jnp.minimum(jnp.searchsorted(counts, ranks + 1), len(counts) - 1), ranks < counts[-1]


def _leading_bits(values: Array, bits: int) -> Array:
    """Each column rounded to so many bits of its largest entry."""
    unit = jnp.ldexp(jnp.ones((), values.dtype), jnp.frexp(abs(values).max(0))[1] - bits)
    return jnp.where(unit > 0, jnp.round(values / unit) * unit, 0)


@pytree
class Features:
    """Explicit features. Nothing goes through K, whose condition number is the square of theirs."""

    X: Array
    sizes: Array
    """|X|. The size of a sum's terms sets its rounding."""
    smallest: Array
    """The size of the smallest column."""
    diagonal: Array
    centre: Array
    """What was subtracted from the rows. It is part of their rounding."""
    basis: Array | None
    """With more features than rows: orthonormal columns that span the rows."""

    @staticmethod
    def of(X: Array, centre: Array) -> "Features":
        columns, basis = abs(X).max(0), None
        if X.shape[1] > 2 * len(X):
            # Householder QR respects a small feature's own scale only if the large ones come first.
            order = jnp.argsort(-columns)
            basis = jnp.linalg.qr(lax.stop_gradient(X).T[order])[0][jnp.argsort(order)]
        smallest = jnp.where(columns > 0, columns, 1).min()
        return Features(
            X=X, sizes=abs(X), smallest=smallest, diagonal=(X * X).sum(1), centre=centre, basis=basis
        )

    @property
    def eps(self) -> float:
        return float(jnp.finfo(self.X.dtype).eps)

    def lift(self, u: Array) -> Array:
        return u @ self.X

    def lift_closely(self, u: Array) -> Array:
        """lift(u) with its leading bits summed exactly, since clashing rows at a huge C cancel there."""

        def split() -> Array:
            bits = (jnp.finfo(u.dtype).nmant - len(u).bit_length()) // 2
            u_head, X_head = _leading_bits(u, bits), _leading_bits(self.X, bits)
            return u_head @ X_head + (u_head @ (self.X - X_head) + (u - u_head) @ self.X)

        return (
            lax.cond(abs(u).max() * self.diagonal.max() > 1e3, split, lambda: self.lift(u))
            if self.X.size <= SMALL
            else self.lift(u)
        )

    def scores(self, primal: Array) -> Array:
        return self.X @ primal

    def inner(self, primal: Array, other: Array, other_scores: Array) -> Array:
        return primal @ other

    def reported(self, primal: Array, u: Array) -> Array:
        """The weights are kept, since lift(u) can lose every digit of them to cancellation."""
        return primal

    def score_sizes(self, primal: Array) -> Array:
        return self.sizes @ abs(primal)

    def stationary(self, u: Array, primal: Array) -> Array:
        """Whether the weights are lift(u), to rounding."""
        return jnp.all(
            abs(primal - self.lift(u)) <= 128 * self.eps * (abs(u) @ self.sizes + abs(primal).max())
        )

    def cancels(self, u: Array) -> Array:
        """Whether lift(u) is zero, to the rounding of u's largest entry and of the rows as they were given."""
        blur = jnp.where(u != 0, 64 * abs(u).max(), 0) @ self.sizes + abs(u).sum() * abs(self.centre)
        return jnp.all(abs(self.lift(u)) <= self.eps * blur)

    def shares(self, u: Array) -> Array:
        """Each row's share of the sums in lift(u)."""
        sums = abs(u) @ self.sizes
        return abs(u) * (self.sizes @ jnp.where(sums > 0, 1 / sums, 0))

    def settled(self, u: Array, primal: Array, scores: Array) -> tuple[Array, Array]:
        """The weights, which are zero if they are all cancellation, and uᵀKu net of rounding."""
        lifted, blur = self.lift(u), 16 * self.eps * (abs(u) @ self.sizes)
        cancelled = jnp.all(abs(primal) <= blur) & (abs(scores).max() < 64 * self.eps)
        lifted = jnp.clip(primal, lifted - 8 * blur, lifted + 8 * blur)
        return jnp.where(cancelled, 0, primal), lifted @ lifted

    def longest_step(self) -> Array:
        return jnp.minimum(1e3 / (self.eps * self.smallest) ** 2, jnp.finfo(self.X.dtype).max ** 0.7)

    def face_step(self, free: Array, length: Array, tied: Array) -> FaceStep:
        X = self.X if self.basis is None else self.X @ self.basis
        moves, counts = tied & free.any(), jnp.cumsum(free, dtype=jnp.int32)
        prior = jnp.diag(jnp.ones(X.shape[1] + 1, X.dtype).at[0].set(~moves))

        def fold(absorb: Callable[[Array, Array], Array]) -> Array:
            def rows(X: Array, kept: Array) -> Array:
                return jnp.where(kept[:, None], jnp.sqrt(length) * jnp.c_[jnp.full(len(X), moves), X], 0)

            def tile(index: Array, matrix: Array) -> Array:
                where, exists = _nth_true(counts, index * TILE + jnp.arange(TILE))
                return absorb(matrix, rows(X[where], exists))

            return (
                absorb(prior, rows(X, free))
                if len(X) <= TILE
                else lax.fori_loop(0, -(-counts[-1] // TILE), tile, prior)
            )

        def by_qr() -> Array:
            return fold(lambda upper, rows: jnp.linalg.qr(jnp.r_[rows, upper], "r"))

        if len(X) <= TILE and X.shape[1] <= 32:
            upper = by_qr()
        else:  # Cholesky is several times quicker, and will do while its pivots keep half their digits
            hessian = fold(lambda hessian, rows: hessian + rows.T @ rows)
            quick = lax.linalg.cholesky(hessian, symmetrize_input=False).T
            upper = lax.cond(
                jnp.all(jnp.diag(quick) ** 2 > self.eps**0.5 * jnp.diag(hessian)), lambda: quick, by_qr
            )

        def step(e: Array, r: Array, missing: Array) -> tuple[Array, Array, Array, Array]:
            pull = jnp.where(free, length * r, 0)
            e += self.lift(pull)
            right = jnp.r_[
                jnp.where(moves, pull.sum() - missing, 0), e if self.basis is None else e @ self.basis
            ]
            solved = cho_solve((upper, False), right)
            d = solved[1:] if self.basis is None else self.basis @ solved[1:]
            change = self.scores(d)
            return d, change, solved[0], jnp.where(free, length * (r - change - solved[0]), 0)

        return step


@pytree
class _Kernelised:
    """What follows from holding the primal as coefficients on the rows. `Features` explains each method."""

    diagonal: Array

    def scores(self, primal: Array) -> Array:
        raise NotImplementedError

    def block(self, rows: Array) -> Array:
        raise NotImplementedError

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

    def stationary(self, u: Array, primal: Array) -> Array:
        return True

    def cancels(self, u: Array) -> Array:
        return jnp.all(abs(self.scores(u)) <= 16 * jnp.finfo(u.dtype).eps * self.score_sizes(u))

    def shares(self, u: Array) -> Array:
        terms = jnp.sqrt(abs(self.diagonal)) * abs(u)
        return terms / jnp.maximum(terms.sum(), jnp.finfo(u.dtype).tiny)

    def settled(self, u: Array, primal: Array, scores: Array) -> tuple[Array, Array]:
        return primal, jnp.maximum(u @ scores, 0)

    def longest_step(self) -> Array:
        return 1 / jnp.finfo(self.diagonal.dtype).eps / jnp.maximum(16 * self.diagonal.min(), 1e-20)

    def face_step(self, free: Array, length: Array, tied: Array) -> FaceStep:
        most = min(len(free), LARGEST_FACE)
        sizes = [size for size in FACE_SIZES if 1.3 * size <= most] + [most]

        def solve(size: int, wanted: Array) -> list[Array]:
            whole = size == len(free)
            rows, exists = (
                (jnp.arange(size), free) if whole else _nth_true(jnp.cumsum(free), jnp.arange(size))
            )
            K = jnp.where(exists & exists[:, None], self.block(rows), 0)
            # The floor keeps a singular K positive in spite of its rounding.
            ridge = jnp.maximum(
                1 / length, (8 + exists.sum() / 4) * jnp.finfo(K.dtype).eps * self.diagonal[rows]
            )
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
    """K itself, for up to a thousand rows or one block."""

    K: Array

    def scores(self, primal: Array) -> Array:
        return (self.K @ primal.astype(self.K.dtype)).astype(primal.dtype)

    def block(self, rows: Array) -> Array:
        return self.K if len(rows) == len(self.K) else self.K[rows[:, None], rows]


@pytree
class Rows(_Kernelised):
    """The rows and the kernel. Parts of K are computed when needed, and never the whole."""

    X: Array
    kernel: Kernel
    constant: Array
    """What the offset adds to K: 1 when it is inside the norm, and otherwise 0."""
    skips_zeros: bool = static(default=True)

    def reversible(self) -> "Rows":
        """The same space with loops of fixed length, which `jax.grad` needs."""
        return replace(self, skips_zeros=False)

    def effect(self, rows: Array, u: Array, span: tuple[Array, Array] | None = None) -> Array:
        """The scores that multipliers u on these rows give, at least to the rows in `span`."""
        count = None
        if self.skips_zeros:
            used, count = jnp.nonzero(u, size=len(u))[0], jnp.count_nonzero(u)
            rows, u = rows[used], jnp.where(jnp.arange(len(u)) < count, u[used], 0)
        return self.kernel.times(self.X, rows, u, count, span) + self.constant * u.sum()

    def scores(self, primal: Array) -> Array:
        return self.effect(self.X, primal)

    def block(self, rows: Array) -> Array:
        return self.kernel.gram(self.X[rows], self.X[rows]) + self.constant.astype(self.X.dtype)


Space: TypeAlias = Features | Gram | Rows
