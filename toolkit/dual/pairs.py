"""Projected gradient on two coordinates at a time, which is known as sequential minimal optimisation.

On a pair the feasible set is a segment, so the step of length one over the curvature lands on the minimum. It
reads two rows of K, where a spectral step reads them all. The pair is chosen as in LIBSVM: the row that pulls
up hardest, and the partner with which the objective would fall most.
"""

from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from toolkit.dual.projection import Box
from toolkit.dual.spaces import Gram, Rows
from toolkit.dual.spaces.lookup import OnDemand, RowCache, Stored
from toolkit.runtime import Array
from toolkit.runtime.xla_cpu import grouped, max_of_numbers, near_argmax, row_of, tightly, with_row

LEAST_CURVATURE = 1e-7
"""Beside K's largest entry, float32 cannot tell less than this from none."""


def curvature(Kii: Array, Kjj: Array, Kij: Array) -> Array:
    """The objective's second derivative, as uᵢ rises and uⱼ falls by the same amount."""
    return jnp.maximum(Kii + Kjj - 2 * Kij, LEAST_CURVATURE)


def step(pull: Array, curvature: Array, room_up: Array, room_down: Array) -> Array:
    """P(u − σ∇f) on a pair, as how far uᵢ rises and uⱼ falls. `pull` is residual i less residual j."""
    return jnp.minimum(pull / curvature, jnp.minimum(room_up, room_down))


class _Descent(NamedTuple):
    count: Array
    u: Array
    residuals: Array
    i: Array
    j: Array
    """The next pair. While row i of K is not at hand, j is i too, and a row paired with itself stays put."""
    violation: Array


class _Scaled(NamedTuple):
    """The problem for the change in u: in float32, and in units in which K and the violation are about 1."""

    diagonal: Array
    low: Array
    high: Array
    residuals: Array
    tol: Array
    budget: Array

    def rising(self, u: Array, residuals: Array) -> Array:
        return near_argmax(jnp.where(u < self.high, residuals, -jnp.inf))

    def begin(self) -> _Descent:
        u = jnp.zeros_like(self.residuals)
        i = grouped(self.rising)(u, self.residuals)
        return _Descent(jnp.zeros_like(self.budget), u, self.residuals, i, i, jnp.float32(jnp.inf))

    def unfinished(self, now: _Descent) -> Array:
        return (now.violation > self.tol) & (now.count < self.budget)


@grouped
def _choose(problem: _Scaled, K: Stored | RowCache, u: Array, residuals: Array) -> tuple[Array, Array, Array]:
    i = problem.rising(u, residuals)
    pulls = jnp.where(u > problem.low, jnp.maximum(row_of(residuals, i) - residuals, 0), 0)
    j = near_argmax(pulls**2 / curvature(row_of(problem.diagonal, i), problem.diagonal, K.row(i)))
    return i, jnp.where(K.holds(i), j, i), max_of_numbers(pulls)


@grouped
def _move(problem: _Scaled, K: Stored | RowCache, now: _Descent) -> tuple[Array, Array]:
    _, u, residuals, i, j, _ = now
    (ui, ri, Kii, high), (uj, rj, Kjj, low) = (
        [row_of(array, row) for array in (u, residuals, problem.diagonal, bound)]
        for row, bound in ((i, problem.high), (j, problem.low))
    )
    t = step(jnp.maximum(ri - rj, 0), curvature(Kii, Kjj, row_of(K.row(i), j)), high - ui, uj - low)
    risen, fallen = jnp.where(t < high - ui, ui + t, high), jnp.where(t < uj - low, uj - t, low)
    # Only differences of residuals matter, and near zero they keep their digits.
    return residuals - ri - t * (K.row(i) - K.row(j)), with_row(with_row(u, i, risen), j, fallen)


def _steps(problem: _Scaled, K: Stored | RowCache, start: _Descent) -> _Descent:
    """Step until the end, or until the next step needs a row of K that is not at hand."""

    def one_step(now: _Descent) -> _Descent:
        residuals, u = _move(problem, K, now)
        return _Descent(now.count + 1, u, residuals, *_choose(problem, K, u, residuals))

    return lax.while_loop(lambda now: problem.unfinished(now) & K.holds(now.j), one_step, start)


def _all_steps(problem: _Scaled, K: Stored | OnDemand) -> tuple[Array, Array]:
    """The count of steps, and the last u."""
    if isinstance(K, Stored):
        return _steps(problem, K, problem.begin())[:2]

    def fetch_and_step(state: tuple[_Descent, RowCache]) -> tuple[_Descent, RowCache]:
        now, cache = state
        cache = grouped(lambda: cache.adding(now.j, K.compute(now.j)))()
        return _steps(problem, cache, now), cache

    start = problem.begin(), K.empty_cache()
    return lax.while_loop(lambda state: problem.unfinished(state[0]), fetch_and_step, start)[0][:2]


def descend(
    space: Gram | Rows, box: Box, u: Array, residuals: Array, tol: Array, budget: Array
) -> tuple[Array, Array]:
    """Pair steps until the KKT violation is at most `tol`. Returns u and the steps taken."""
    unit, violation = space.unit_step(), jnp.maximum(box.violation(u, residuals), tol)
    centred = (residuals - box.middle_offset(u, residuals)) / violation
    low, high = ((bound - u) / (unit * violation) for bound in (box.low, box.high))
    scaled = space.diagonal * unit, low, high, centred, tol / violation
    diagonal, low, high, centred, tol = (jnp.asarray(array, jnp.float32) for array in scaled)
    problem = _Scaled(diagonal, low, high, centred, tol, jnp.asarray(budget, int))
    count, change = tightly(partial(_all_steps, problem, space.lookup(unit)))

    moved = box.clip(u + change * (unit * violation))
    moved = jnp.where(change >= high, box.high, jnp.where(change <= low, box.low, moved))
    moved = jnp.where((change != 0) & jnp.isfinite(change).all(), moved, u)
    free = box.free(moved)  # these rows make up for what float32 has added to Σu
    return box.clip(moved - jnp.where(free, (moved - u).sum() / free.sum(), 0)), count
