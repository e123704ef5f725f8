"""Newton's method on centred columns, and the derivative of the minimum that it finds."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from toolkit.checks import check_size
from toolkit.descent.columns import Columns, columns_of
from toolkit.descent.hessian import diagonal, inverse_root, weighted_sums
from toolkit.descent.losses import curvature, score_unit, slope
from toolkit.descent.minimisers import MOST_ROUNDING, AnyCriterion
from toolkit.descent.rules import SUM_ROUNDINGS, Evaluation, Visit, factoring_work, losses
from toolkit.descent.search import line_search
from toolkit.patterns import Patterns
from toolkit.runtime import Array, pytree, static

ONE_WAY = 2 / 3
"""A step lowers no score if its greatest fall is below its greatest rise times ε to this power."""
PRODUCTS_PER_READ = 16
"""A Hessian's multiplications are so much quicker than reading a number from memory."""


class Quadratic(NamedTuple):
    """The criterion's quadratic model at the weights u of the centred columns."""

    u: Array
    scores: Array
    terms: Array
    """Each pattern's loss, with its share of any penalty."""
    root: Array
    """W, with WWᵀ = H⁻¹."""
    direction: Array
    """The whole step, −H⁻¹∇J."""
    changes: Array
    """What the whole step adds to each score."""
    decrement: Array
    """∇Jᵀ H⁻¹ ∇J: twice the fall that the model promises."""

    def after(self, t: Array) -> tuple[Array, Array]:
        """The weights and the scores after a step of length t."""
        return self.u + t * self.direction, self.scores + t * self.changes


class Memory(NamedTuple):
    columns: Columns
    first_decrement: Array
    model: Quadratic


def _scores(patterns: Patterns, columns: Columns, u: Array) -> Array:
    origins, u = lax.optimization_barrier((columns.origins, u))  # or XLA would store the centred patterns
    return (columns._replace(origins=origins).centred(patterns.Y) * u).sum(1)


def _solve(root: Array, times_hessian: Any, vector: Array) -> Array:
    """H⁻¹ times a vector. Its derivatives come from H, and never from the factorisation."""
    return lax.custom_linear_solve(times_hessian, vector, lambda _, v: root @ (v @ root), symmetric=True)


@pytree
class Newton(AnyCriterion):
    """Its goal is a next step that would hardly change any score, whatever the columns' units and origins."""

    batch: bool = static(default=True)
    is_gradient_step = False
    solves = True
    looks_first = True

    def check_width(self, width: int) -> None:
        check_size(width, width, "The Hessian")

    def _terms(self, patterns: Patterns, columns: Columns, u: Array, scores: Array) -> Array:
        share = self.penalty_at(columns.to_user(u), 1)
        return losses(self.criterion, scores, patterns) + share * patterns.real

    def _model(
        self, patterns: Patterns, columns: Columns, u: Array, scores: Array, terms: Array
    ) -> Quadratic:
        given = self.criterion, scores, patterns.b, patterns.norm2
        slopes, lengths = slope(*given), jnp.where(columns.varies, columns.lengths, 0)
        gradient, hessian = weighted_sums(patterns, columns, slopes, curvature(*given))
        if self.penalty is not None:
            a = columns.to_user(u)
            stiffness = columns.centred(columns.centred(jax.hessian(self.penalty_at)(a, patterns.count)).T)
            gradient += columns.centred(jax.grad(self.penalty_at)(a, patterns.count))
            hessian += stiffness
            lengths += jnp.sqrt(lax.stop_gradient(diagonal(stiffness)))
        noise = SUM_ROUNDINGS * jnp.linalg.norm(lax.stop_gradient(slopes)) * columns.rounding
        root = inverse_root(*lax.stop_gradient((hessian, gradient, noise, lengths)))
        direction = -_solve(root, lambda v: hessian @ v, gradient)
        changes = _scores(patterns, columns, u + direction) - scores
        return Quadratic(u, scores, terms, root, direction, changes, -gradient @ direction)

    def begin(self, patterns: Patterns, a: Array) -> Memory:
        """A model whose step goes nowhere, and is taken at once, since any terms are lower than its own."""
        columns = columns_of(patterns)
        u, zeros = columns.from_user(a), partial(jnp.zeros, dtype=a.dtype)
        scores, unmoved = _scores(patterns, columns, u), zeros(len(patterns.Y))
        model = Quadratic(
            u, scores, unmoved + jnp.inf, zeros(2 * u.shape), zeros(u.shape), unmoved, zeros(())
        )
        return Memory(columns, model.decrement, model)

    def known_scores(self, memory: Memory) -> Array:
        return memory.model.scores

    def _search(self, patterns: Patterns, memory: Memory, rate: Array) -> tuple[Array, Array]:
        columns, _, model = memory

        def terms_at(t: Array) -> Array:
            return self._terms(patterns, columns, *model.after(t))

        shortest = jnp.finfo(rate.dtype).eps * score_unit(patterns.b) / abs(model.changes).max()
        return line_search(terms_at, model.terms, model.decrement, rate, shortest)

    def step(self, patterns: Patterns, a: Array, memory: Any, visit: Visit) -> tuple[Array, Any, Array]:
        columns, first, old = memory
        length, terms = Newton._search(*lax.stop_gradient((self, patterns, memory, visit.rate)))
        t = jnp.where(length == visit.rate, visit.rate, length)  # a whole step keeps the rate's derivative
        u, scores = old.after(t)
        model = self._model(patterns, columns, u, scores, terms)
        memory = Memory(columns, jnp.where(first == 0, model.decrement, first), model)
        return jnp.where(jnp.all(u == old.u), a, columns.to_user(u)), memory, t

    def threshold(self, patterns: Patterns, tol: Array) -> Any:
        return tol

    def _has_arrived(self, at: Evaluation, tol: Array) -> Array:
        (columns, _, model), patterns = at.memory, at.patterns
        eps, unit = jnp.finfo(at.a.dtype).eps, score_unit(patterns.b)
        rounding = SUM_ROUNDINGS * eps * (unit + abs(model.u) @ columns.lengths / jnp.sqrt(patterns.count))
        return jnp.all(abs(model.changes) <= tol * (unit + abs(model.scores)) + rounding)

    def is_unbounded(self, at: Evaluation) -> Array:
        """Whether the criterion falls forever, along the weights or along the next step."""
        (columns, _, model), patterns = at.memory, at.patterns
        eps, unit, rise = jnp.finfo(at.a.dtype).eps, score_unit(patterns.b), model.changes.max()
        separates = jnp.all((model.scores > 0) | ~patterns.real)
        # Rows that tie along the step may miss by the rounding of the columns, as they were given.
        rounding = SUM_ROUNDINGS * unit * columns.score_rounding(patterns, model.direction)
        one_way = -model.changes.min() < eps**ONE_WAY * rise + jnp.minimum(rounding, MOST_ROUNDING * rise)
        return self.has_no_floor(patterns) & (separates | one_way & (rise > MOST_ROUNDING * unit))

    def may_stop(self, at: Evaluation, threshold: Any) -> Array:
        columns, first, model = at.memory
        rounding = columns.score_rounding(at.patterns, model.direction)
        levelled_out = model.decrement <= (threshold + rounding) * first
        return self._has_arrived(at, threshold) | levelled_out & self.is_unbounded(at)

    def reached(self, at: Evaluation, threshold: Any) -> Array:
        representable = at.memory.columns.score_rounding(at.patterns, at.a) <= MOST_ROUNDING
        return self._has_arrived(at, threshold) & representable & ~self.is_blind(at)

    def is_unstable(self, growth: Array) -> Array:
        return False

    def step_work(self, rows: int, width: int) -> int:
        return rows * width + factoring_work(rows, width) // PRODUCTS_PER_READ + width**3

    def parallel_work(self, rows: int, width: int) -> int:
        return factoring_work(rows, width)

    def minimum(self, patterns: Patterns, memory: Memory) -> Array:
        """The weights that were found, with the derivatives that keep ∇J at 0 (implicit differentiation)."""
        columns, _, model = memory

        def objective(u: Array) -> Array:
            return self._terms(patterns, columns, u, _scores(patterns, columns, u)).sum()

        u = lax.custom_root(jax.grad(objective), model.u, lambda _, u: u, partial(_solve, model.root))
        return columns.to_user(u)
