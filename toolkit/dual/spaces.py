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

LARGEST_FACE = 4096
TILE = 256
SMALL = 2**16


def _nth_true(mask: Array, ranks: Array) -> tuple[Array, Array]:
    """Where the true entries of these ranks are, counted from 0, and which of them exist."""
    counts = jnp.cumsum(mask, dtype=jnp.int32)
    return jnp.minimum(jnp.searchsorted(counts, ranks + 1), len(mask) - 1), ranks < counts[-1]


def _leading_bits(values: Array, bits: int) -> Array:
    """Each column rounded to so many bits of its largest entry."""
    unit = jnp.ldexp(jnp.ones((), values.dtype), jnp.frexp(abs(values).max(0))[1] - bits)
    return jnp.where(unit > 0, jnp.round(values / unit) * unit, 0)


@pytree
class Features:
    """Explicit features. Nothing goes through K, whose condition number is the square of theirs."""

    X: Array
    centre: Array
    """What was subtracted from the rows. It is part of their rounding."""
    basis: Array | None
    """With more features than rows: orthonormal columns that span the rows."""

    @staticmethod
    def of(X: Array, centre: Array) -> "Features":
        if X.shape[1] <= 2 * len(X):
            return Features(X=X, centre=centre, basis=None)
        # Householder QR respects a small feature's own scale only if the large ones come first.
        order = jnp.argsort(-abs(X).max(0))
        return Features(X=X, centre=centre, basis=jnp.linalg.qr(lax.stop_gradient(X).T[order])[0][jnp.argsort(order)])

    def lift(self, u: Array) -> Array:
        return u @ self.X

    def lift_closely(self, u: Array) -> Array:
        """lift(u) with its leading bits summed exactly, since clashing rows at a huge C cancel there."""
        if self.X.size > SMALL:
            return self.lift(u)
        bits = (jnp.finfo(u.dtype).nmant - len(u).bit_length()) // 2
        u_head, X_head = _leading_bits(u, bits), _leading_bits(self.X, bits)
        return u_head @ X_head + (u_head @ (self.X - X_head) + (u - u_head) @ self.X)

    def scores(self, primal: Array) -> Array:
        return self.X @ primal

    def inner(self, primal: Array, other: Array, other_scores: Array) -> Array:
        return primal @ other

    def reported(self, primal: Array, u: Array) -> Array:
        """The weights are kept, since lift(u) can lose every digit of them to cancellation."""
        return primal

    def diagonal(self) -> Array:
        return (self.X * self.X).sum(1)

    def score_sizes(self, primal: Array) -> Array:
        """The size of the terms in each score, which sets its rounding."""
        return (abs(self.X) * abs(primal)).sum(1)

    def negligible(self, part: Array, u: Array, relative: float, floor: Array = 0.0) -> Array:
        """Whether the primal `part` is lost beside the terms of lift(u)."""
        return jnp.all(abs(part) <= relative * ((abs(u)[:, None] * abs(self.X)).sum(0) + floor))

    def cancels(self, u: Array) -> Array:
        """Whether lift(u) is zero, to the rounding of the rows as they were given."""
        eps = jnp.finfo(u.dtype).eps
        return self.negligible(self.lift(u), u, 16 * eps, abs(u).sum() * abs(self.centre) / 16)

    def shares(self, u: Array) -> Array:
        """Each row's largest share of any sum in lift(u)."""
        terms = abs(u)[:, None] * abs(self.X)
        return (terms / jnp.maximum(terms.sum(0), jnp.finfo(u.dtype).tiny)).max(1)

    def longest_step(self) -> Array:
        limits, sizes = jnp.finfo(self.X.dtype), abs(self.X).max(0)
        smallest = jnp.where(sizes > 0, sizes, 1).min()
        return jnp.minimum(1e3 / (limits.eps * smallest) ** 2, limits.max**0.7)

    def face_step(self, free: Array, length: Array, tied: Array) -> FaceStep:
        X = self.X if self.basis is None else self.X @ self.basis
        moves = tied & free.any()
        prior = jnp.diag(jnp.ones(X.shape[1] + 1, X.dtype).at[0].set(~moves))

        def fold(absorb: Callable[[Array, Array], Array]) -> Array:
            def rows(X: Array, kept: Array) -> Array:
                return jnp.where(kept[:, None], jnp.sqrt(length) * jnp.c_[jnp.full(len(X), moves), X], 0)

            def tile(index: Array, matrix: Array) -> Array:
                where, exists = _nth_true(free, index * TILE + jnp.arange(TILE))
                return absorb(matrix, rows(X[where], exists))

            return absorb(prior, rows(X, free)) if len(X) <= TILE else lax.fori_loop(0, -(-free.sum() // TILE), tile, prior)

        def by_qr() -> Array:
            return fold(lambda upper, rows: jnp.linalg.qr(jnp.r_[rows, upper], "r"))

        if len(X) <= TILE and X.shape[1] <= 32:
            upper = by_qr()
        else:  # Cholesky is several times quicker, and will do while its pivots keep half their digits
            hessian = fold(lambda hessian, rows: hessian + rows.T @ rows)
            quick = lax.linalg.cholesky(hessian, symmetrize_input=False).T
            sound = jnp.all(jnp.diag(quick) ** 2 > jnp.finfo(X.dtype).eps ** 0.5 * jnp.diag(hessian))
            upper = lax.cond(sound, lambda: quick, by_qr)

        def step(e: Array, r: Array, missing: Array) -> tuple[Array, Array, Array, Array]:
            pull = jnp.where(free, length * r, 0)
            e += self.lift(pull)
            right = jnp.r_[jnp.where(moves, pull.sum() - missing, 0), e if self.basis is None else e @ self.basis]
            solved = cho_solve((upper, False), right)
            d = solved[1:] if self.basis is None else self.basis @ solved[1:]
            change = self.scores(d)
            return d, change, solved[0], jnp.where(free, length * (r - change - solved[0]), 0)

        return step


class _Kernelised:
    """What follows from holding the primal as coefficients on the rows."""

    def scores(self, primal: Array) -> Array:
        raise NotImplementedError

    def diagonal(self) -> Array:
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
        norms = jnp.sqrt(abs(self.diagonal()))
        return norms * (norms @ abs(primal))

    def negligible(self, part: Array, u: Array, relative: float, floor: Array = 0.0) -> Array:
        return jnp.all(abs(part) <= relative * abs(u))

    def cancels(self, u: Array) -> Array:
        return jnp.all(abs(self.scores(u)) <= 16 * jnp.finfo(u.dtype).eps * self.score_sizes(u))

    def shares(self, u: Array) -> Array:
        terms = jnp.sqrt(abs(self.diagonal())) * abs(u)
        return terms / jnp.maximum(terms.sum(), jnp.finfo(u.dtype).tiny)

    def longest_step(self) -> Array:
        return 1 / jnp.finfo(self.diagonal().dtype).eps / jnp.maximum(16 * self.diagonal().min(), 1e-20)

    def face_step(self, free: Array, length: Array, tied: Array) -> FaceStep:
        most = min(len(free), LARGEST_FACE)
        sizes = [size for size in (32, 96, 256, 512, 1024, 1536, 2304) if 1.3 * size <= most] + [most]

        def solve(size: int, wanted: Array) -> list[Array]:
            rows, exists = (jnp.arange(size), free) if size == len(free) else _nth_true(free, jnp.arange(size))
            K = jnp.where(exists & exists[:, None], self.block(rows), 0)
            # The floor keeps a singular K positive in spite of its rounding.
            ridge = jnp.maximum(1 / length, (8 + exists.sum() / 4) * jnp.finfo(K.dtype).eps * jnp.diag(K))
            lower = lax.linalg.cholesky(K + jnp.diag(jnp.where(exists, ridge, 1)), symmetrize_input=False)
            sides = jnp.where(exists, wanted[rows], 0), exists.astype(K.dtype)
            solved = [cho_solve((lower, True), side) for side in sides]
            return solved if size == len(free) else [jnp.zeros_like(wanted).at[rows].add(x) for x in solved]

        def step(e: Array, r: Array, missing: Array) -> tuple[Array, Array, Array, Array]:
            branch, solvers = (free.sum() > jnp.array(sizes[:-1], int)).sum(), [partial(solve, size) for size in sizes]
            wanted = r - self.scores(e)
            plain, unit = lax.switch(branch, solvers, wanted)
            moves = tied & free.any()
            db = jnp.where(moves, (plain.sum() - missing) / jnp.where(moves, unit.sum(), 1), 0)
            delta = plain - db * unit
            return e + delta, r - wanted + self.scores(delta), db, delta

        return step


@pytree
class Gram(_Kernelised):
    """K itself, for a few hundred rows or one block."""

    K: Array

    def scores(self, primal: Array) -> Array:
        return (self.K @ primal.astype(self.K.dtype)).astype(primal.dtype)

    def diagonal(self) -> Array:
        return jnp.diag(self.K)

    def block(self, rows: Array) -> Array:
        return self.K if len(rows) == len(self.K) else self.K[rows][:, rows]


@pytree
class Rows(_Kernelised):
    """The rows and the kernel. Parts of K are computed when needed, and never the whole."""

    X: Array
    kernel: Kernel
    constant: Array
    """What the offset adds to K: 1 when it is inside the norm, and otherwise 0."""
    norms: Array
    skips_zeros: bool = static(default=True)

    def reversible(self) -> "Rows":
        """The same space with loops of fixed length, which `jax.grad` needs."""
        return replace(self, skips_zeros=False)

    def scores(self, primal: Array) -> Array:
        if not self.skips_zeros:
            return self.kernel.times(self.X, self.X, primal) + self.constant * primal.sum()
        used = jnp.argsort(primal == 0)
        return self.kernel.times(self.X, self.X[used], primal[used], (primal != 0).sum()) + self.constant * primal.sum()

    def diagonal(self) -> Array:
        return self.norms

    def block(self, rows: Array) -> Array:
        return self.kernel.gram(self.X[rows], self.X[rows]) + self.constant.astype(self.X.dtype)


Space: TypeAlias = Features | Gram | Rows
