"""Plain steps, which find the support: on `pairs` of rows for a kernel on a CPU, and else `spectral` ones."""

import jax.numpy as jnp

from toolkit.dual import pairs, proximal, spectral, working_sets
from toolkit.dual.problem import Dual, Point
from toolkit.dual.proximal import Iterate
from toolkit.dual.spaces import Features, Rows
from toolkit.runtime import Array, on_cpu

TOL_SHARE = 0.6
"""They aim inside the tolerance: their running scores drift, and the objective should beat LIBSVM's."""
FACE_FOUND = 3e-5
"""Where pair steps stop on the way to an exact answer. A digit costs less than the Newton step it saves."""
ALL_AT_ONCE, WIDE_ENTRIES = 4096, 2**20
"""With more rows, or an X beyond the processor's caches, computing rows of K together is quicker."""
PAIRS_PER_ROW, PAIR_WORK = 40, 3e7
"""After so many pair steps for each row, or so many residuals updated, they are crawling."""
ROWS_PER_PAIR = 4
"""In the count of steps, a pair for every four rows is one step. That is about the work of a spectral one."""


def _tol(dual: Dual) -> Array:
    """With no tolerance given, plain steps hand over once they have all but found the support."""
    return jnp.where(dual.tol > 0, dual.tol, proximal.FOUND)


def _spectral_steps(dual: Dual, point: Point) -> Point:
    space, budget = dual.space, jnp.minimum(dual.space.plain_budget(), dual.max_steps)
    u, count = spectral.descend(
        space.quickened(), dual.box, dual.z, point.u, point.scores, TOL_SHARE * _tol(dual), budget
    )
    return Point(u, space.lift(u), point.scores, count)


def _pair_steps(dual: Dual, point: Point) -> Point:
    assert not isinstance(dual.space, Features)
    rows = dual.box.size()
    most = jnp.minimum(PAIRS_PER_ROW * rows, jnp.maximum(int(PAIR_WORK / len(point.u)), 2 * rows))
    per_step = rows // ROWS_PER_PAIR + 1
    budget = per_step * jnp.minimum(most // per_step, dual.max_steps)
    aim = jnp.where(dual.tol > 0, TOL_SHARE * dual.tol, FACE_FOUND)
    u, count = pairs.descend(dual.space, dual.box, point.u, dual.residuals(point), aim, budget)
    return Point(u, u, point.scores, -(-count // per_step))


def takes_all_rows(height: int, width: int) -> bool:
    """Whether pair steps should compute rows of K one at a time, from an X of this shape."""
    return height <= ALL_AT_ONCE and height * width <= WIDE_ENTRIES


def on_all_rows(dual: Dual, state: Iterate) -> Iterate:
    """The scores are left as they were, since `proximal.arrive` computes them afresh."""
    if dual.in_pairs and on_cpu():
        return proximal.begin(_pair_steps(dual, state.point))
    return state if isinstance(dual.space, Rows) else proximal.begin(_spectral_steps(dual, state.point))


def is_unfinished(dual: Dual, state: Iterate) -> Array:
    going = state.running & ~state.stalled & ~state.witness.any() & (state.point.count < dual.max_steps)
    return going & (dual.violation(state.point) > _tol(dual))


def working_sets_pay(dual: Dual, state: Iterate) -> Array:
    return is_unfinished(dual, state) & ~working_sets.crawl(dual, state.point)


def on_working_sets(dual: Dual, state: Iterate) -> Iterate:
    return proximal.begin(working_sets.descend(dual, state.point, TOL_SHARE * _tol(dual)))
