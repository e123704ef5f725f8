"""A linear problem, held as its features."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import lax
from jax.scipy.linalg import cho_solve

from toolkit.dual.spaces.faces import Base, NewtonSystem, nth_true
from toolkit.runtime import Array, pytree
from toolkit.runtime.xla_cpu import max_of_numbers

TILE = 256
"""Free rows are gathered so many at a time."""
PIVOT_DIGITS = 0.5
"""Cholesky is several times quicker than QR, and will do while its pivots keep this share of their digits."""
FEW_COLUMNS = 32
"""Up to here, QR of one tile costs no more than trying Cholesky first."""
SPLIT_ENTRIES, SPLIT_TERMS = 2**16, 1e3
"""lift(u) is summed with extra care on up to this many entries, if its terms are this much above a score."""
STATIONARY_ROUNDINGS, CANCEL_ROUNDINGS, LIFT_ROUNDINGS = 128, 64, 16
"""How far lift(u) may be from the weights at an optimum, from 0 for a witness, and from its exact value."""
LONGEST_STEP, LARGEST_SHARE = 1e3, 0.7
"""σ is at most this multiple of what resolves the smallest column, and takes this share of the exponent."""
PLAIN_STEPS, PLAIN_WORK = 8, 4000
"""Plain steps get about the time of a few Newton steps, whose fixed cost is that of this many rows."""


def _leading_bits(values: Array, bits: int) -> Array:
    """Each column rounded to so many bits of its largest entry."""
    unit = jnp.ldexp(jnp.ones((), values.dtype), jnp.frexp(abs(values).max(0))[1] - bits)
    return jnp.where(unit > 0, jnp.round(values / unit) * unit, 0)


@pytree
class Features(Base):
    """Explicit features. Nothing goes through K, whose condition number is the square of theirs."""

    X: Array
    sizes: Array
    """|X|. The size of a sum's terms sets its rounding."""
    smallest: Array
    """The size of the smallest column."""
    centre: Array
    """What was subtracted from the rows. It is part of their rounding."""
    basis: Array | None
    """With more features than rows: orthonormal columns that span the rows."""

    @staticmethod
    def of(X: Array, centre: Array) -> "Features":
        columns, basis = max_of_numbers(abs(lax.stop_gradient(X))), None
        if X.shape[1] > 2 * len(X):
            # Householder QR respects a small feature's own scale only if the large ones come first.
            order = jnp.argsort(-columns)
            basis = jnp.linalg.qr(lax.stop_gradient(X).T[order])[0][jnp.argsort(order)]
        smallest = jnp.where(columns > 0, columns, 1).min()
        return Features(
            X=X, sizes=abs(X), smallest=smallest, diagonal=(X * X).sum(1), centre=centre, basis=basis
        )

    def restricted(self, rows: Array) -> "Features":
        return Features.of(self.X[rows], self.centre)

    def plain_budget(self) -> int:
        return PLAIN_STEPS + self.X.shape[1] // 4 + PLAIN_WORK // len(self.X)

    def newton_work(self) -> int:
        return self.X.size * min(self.X.shape)

    def lift(self, u: Array) -> Array:
        return u @ self.X

    def lift_closely(self, u: Array) -> Array:
        """lift(u) with its leading bits summed exactly, since clashing rows at a huge C cancel there."""

        def split() -> Array:
            bits = (jnp.finfo(u.dtype).nmant - len(u).bit_length()) // 2
            u_head, X_head = _leading_bits(u, bits), _leading_bits(self.X, bits)
            return u_head @ X_head + (u_head @ (self.X - X_head) + (u - u_head) @ self.X)

        if self.X.size > SPLIT_ENTRIES:
            return self.lift(u)
        return lax.cond(abs(u).max() * self.diagonal.max() > SPLIT_TERMS, split, lambda: self.lift(u))

    def scores(self, primal: Array) -> Array:
        return self.X @ primal

    def unseen(self, primal: Array) -> Array:
        return 0 if self.basis is None else primal - self.basis @ (primal @ self.basis)

    def inner(self, primal: Array, other: Array, other_scores: Array) -> Array:
        return primal @ other

    def reported(self, primal: Array, u: Array) -> Array:
        """The weights are kept, since lift(u) can lose every digit of them to cancellation."""
        return primal

    def score_sizes(self, primal: Array) -> Array:
        return self.sizes @ abs(primal)

    def stationary(self, u: Array, primal: Array, lenient: Array) -> Array:
        """Whether the weights are lift(u), to the rounding of its terms and, if lenient, of Σu."""
        sum_error = jnp.where(lenient & (u != 0), abs(u).max(), 0)
        terms = (STATIONARY_ROUNDINGS * abs(u) + sum_error) @ self.sizes
        terms += STATIONARY_ROUNDINGS * abs(primal).max()
        return jnp.all(abs(primal - self.lift(u)) <= self.eps * terms)

    def cancels(self, u: Array) -> Array:
        """Whether lift(u) is zero, to the rounding of u's largest entry and of the rows as given."""
        terms = jnp.where(u != 0, CANCEL_ROUNDINGS * abs(u).max(), 0) @ self.sizes
        terms += abs(u).sum() * abs(self.centre)
        return jnp.all(abs(self.lift(u)) <= self.eps * terms)

    def shares(self, u: Array) -> Array:
        """Each row's share of the sums in lift(u)."""
        sums = abs(u) @ self.sizes
        return abs(u) * (self.sizes @ jnp.where(sums > 0, 1 / sums, 0))

    def net_of_rounding(self, u: Array, primal: Array, scores: Array) -> tuple[Array, Array]:
        """The weights, which are zero if they are all cancellation, and uᵀKu net of rounding."""
        lifted, terms = self.lift(u), self.eps * (abs(u) @ self.sizes)
        cancelled = jnp.all(abs(primal) <= LIFT_ROUNDINGS * terms)
        cancelled &= abs(scores).max() < CANCEL_ROUNDINGS * self.eps
        lifted = jnp.clip(
            primal, lifted - STATIONARY_ROUNDINGS * terms, lifted + STATIONARY_ROUNDINGS * terms
        )
        return jnp.where(cancelled, 0, primal), lifted @ lifted

    def longest_step(self) -> Array:
        largest = jnp.finfo(self.X.dtype).max ** LARGEST_SHARE
        return jnp.minimum(LONGEST_STEP / (self.eps * self.smallest) ** 2, largest)

    def newton_system(self, free: Array, length: Array, tied: Array) -> NewtonSystem:
        X = self.X if self.basis is None else self.X @ self.basis
        moves, counts = tied & free.any(), jnp.cumsum(free, dtype=jnp.int32)
        prior = jnp.diag(jnp.ones(X.shape[1] + 1, X.dtype).at[0].set(~moves))

        def fold(absorb: Callable[[Array, Array], Array]) -> Array:
            def rows(X: Array, kept: Array) -> Array:
                return jnp.where(kept[:, None], jnp.sqrt(length) * jnp.c_[jnp.full(len(X), moves), X], 0)

            def tile(index: Array, matrix: Array) -> Array:
                where, exists = nth_true(counts, index * TILE + jnp.arange(TILE))
                return absorb(matrix, rows(X[where], exists))

            return (
                absorb(prior, rows(X, free))
                if len(X) <= TILE
                else lax.fori_loop(0, -(-counts[-1] // TILE), tile, prior)
            )

        def by_qr() -> Array:
            return fold(lambda upper, rows: jnp.linalg.qr(jnp.r_[rows, upper], "r"))

        if len(X) <= TILE and X.shape[1] <= FEW_COLUMNS:
            upper = by_qr()
        else:
            hessian = fold(lambda hessian, rows: hessian + rows.T @ rows)
            quick = lax.linalg.cholesky(hessian, symmetrize_input=False).T
            upper = lax.cond(
                jnp.all(jnp.diag(quick) ** 2 > self.eps**PIVOT_DIGITS * jnp.diag(hessian)),
                lambda: quick,
                by_qr,
            )

        def step(e: Array, r: Array, missing: Array) -> tuple[Array, Array, Array, Array]:
            pull = jnp.where(free, length * r, 0)
            pulled = e + self.lift(pull)
            right = jnp.r_[
                jnp.where(moves, pull.sum() - missing, 0),
                pulled if self.basis is None else pulled @ self.basis,
            ]
            solved = cho_solve((upper, False), right)
            d = solved[1:] if self.basis is None else self.basis @ solved[1:]
            change = self.scores(d)
            return d, change, solved[0], jnp.where(free, length * (r - change - solved[0]), 0)

        return step
