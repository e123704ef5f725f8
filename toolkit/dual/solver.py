"""The one SVM solver: plain projected-gradient steps while they pay, then implicit ones until optimal."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
from jax import lax

from toolkit.dual import explicit, implicit
from toolkit.dual.optimality import Dual, offset_of, rounding, tidied
from toolkit.dual.projection import Box, project
from toolkit.dual.spaces import LARGEST_FACE, Features, Gram, Rows, Space
from toolkit.kernels import Kernel
from toolkit.results import Status
from toolkit.runtime import Array, compiled, pytree, static

import os
FEW_FEATURES = 512
"""A linear problem with no more features, or no more rows, is solved on the features themselves."""
STORED_ROWS = 1024
"""Up to this many rows, the Gram matrix is kept."""
HANDOVER = float(os.environ.get("HO", 1e-3))
"""The violation at which plain steps have all but found the support."""
EX = int(os.environ.get("EX", 5))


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


class Solution(NamedTuple):
    u: Array
    primal: Array
    scores: Array
    """Without the offset."""
    offset: Array
    """For the centred rows."""
    noise: Array
    status: Array
    witness: Array
    steps: Array


def space_of(problem: Problem) -> Space:
    X = jnp.where(problem.bounds[:, None] > 0, problem.X - problem.centre, 0)
    constant = jnp.asarray(1 - problem.tied, X.dtype)
    if problem.on_features:
        return Features.of(jnp.c_[jnp.full(len(X), constant), X], jnp.pad(problem.centre, (1, 0)))
    if len(X) <= STORED_ROWS:
        return Gram(K=problem.kernel.gram(X, X) + constant)
    norms = jax.vmap(lambda x: problem.kernel.gram(x[None], x[None])[0, 0])(X) + constant
    return Rows(X=X, kernel=problem.kernel, constant=constant, norms=norms)


def dual_of(problem: Problem) -> Dual:
    space, signed = space_of(problem), problem.signs * problem.bounds
    box = Box(jnp.where(problem.signs < 0, signed, 0), jnp.where(problem.signs < 0, 0, signed), problem.tied)
    return Dual(space, box, problem.signs - _plain_offset(problem, space), problem.tol)


def _plain_offset(problem: Problem, space: Space) -> Array:
    """With a tiny C the offset is nearly the heavier class's sign. Taking that out keeps the scores' digits."""
    tiny = problem.bounds.sum() * space.diagonal().max() < 1e-2
    return lax.stop_gradient(jnp.where(tiny & problem.tied, jnp.sign(problem.signs @ problem.bounds), 0))


@compiled
def _open(problem: Problem) -> tuple[Dual, explicit.Blocks]:
    dual = dual_of(problem)
    u = scores = jnp.zeros_like(dual.z)
    if problem.start is not None:
        u = project(dual.box, problem.start * problem.signs)
        scores = dual.space.scores(dual.space.lift(u))
    return dual, explicit.Blocks(u, scores, jnp.zeros(len(u), int), jnp.zeros((), int))


def _handover(dual: Dual) -> Array:
    return jnp.where(dual.tol > 0, dual.tol, HANDOVER)


@compiled
def _descend_whole(dual: Dual, state: explicit.Blocks, max_steps: Array) -> explicit.Blocks:
    space = dual.space
    # A face step costs about as much as one plain step per feature.
    budget = EX + space.X.shape[1] // 4 if isinstance(space, Features) else 2 * len(state.u) + 50
    u, scores, count = explicit.descend(space, dual.box, dual.z, state.u, state.Ku, _handover(dual), jnp.minimum(budget, max_steps))
    return state._replace(u=u, Ku=scores, count=count)


@compiled
def _descend_block(dual: Dual, state: explicit.Blocks) -> explicit.Blocks:
    assert isinstance(dual.space, Rows)
    return explicit.descend_block(explicit.in_float32(dual.space), dual.box, dual.z, _handover(dual), state)


@compiled
def _blocks_pay(dual: Dual, state: explicit.Blocks, max_steps: Array) -> Array:
    """Go on unless done, or crawling on a face that is small enough for exact steps."""
    crawling = state.count > 20 + 16 * len(state.u) // explicit.block_size()
    fits = dual.box.free(state.u).sum() < 0.8 * LARGEST_FACE
    return (dual.box.violation(state.u, dual.z - state.Ku) > 0.98 * _handover(dual)) & (state.count < max_steps) & ~(crawling & fits)


@compiled
def _refresh(dual: Dual, state: explicit.Blocks) -> explicit.Blocks:
    u = tidied(dual, state.u)
    return state._replace(u=u, Ku=dual.space.scores(dual.space.lift(u)))


@compiled
def _steps_remain(dual: Dual, state: implicit.Iterate, max_steps: Array) -> Array:
    return (state.status == implicit.UNFINISHED) & (state.count < max_steps)


@compiled
def _close(problem: Problem, dual: Dual, end: implicit.Iterate) -> Solution:
    offset = offset_of(dual, end.u, end.primal, end.scores) + _plain_offset(problem, dual.space)
    point = [jnp.where(end.status == Status.NOT_SEPARABLE, 0, part) for part in (end.u, end.primal, end.scores, offset)]
    return Solution(*point, rounding(dual, end.u, end.primal), end.status, end.witness, end.count)


_begin, _face_step = compiled(implicit.begin), compiled(implicit.face_step)

Repeat: TypeAlias = Callable[[Callable[[Any], Array], Callable[[Any], Any], Any], Any]


def solve(problem: Problem, repeat: Repeat = lax.while_loop) -> Solution:
    """Solve the dual. A Python `repeat` runs each step as its own call, and compiles only those needed."""
    dual, state = _open(problem)
    if isinstance(dual.space, Rows):
        pays = partial(_blocks_pay, dual, max_steps=problem.max_steps)
        state = repeat(pays, lambda state: _refresh(dual, repeat(pays, partial(_descend_block, dual), state)), state)
    else:
        state = _refresh(dual, _descend_whole(dual, state, problem.max_steps))
    remain = partial(_steps_remain, dual, max_steps=problem.max_steps)
    return _close(problem, dual, repeat(remain, partial(_face_step, dual), _begin(dual, state.u, state.Ku, state.count)))
