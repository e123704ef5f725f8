"""Many two-class problems on the rows of one data set, solved together.

Their `Report` has one entry per member, except that the multipliers and witnesses lie end to end.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from toolkit.checks import is_sparse
from toolkit.dual import routes
from toolkit.dual.monomials import Monomials
from toolkit.dual.problem import Problem
from toolkit.dual.report import Report
from toolkit.dual.task import Task
from toolkit.runtime import Array, Boundary, Ordinary, cores
from toolkit.runtime.shapes import batch_height
from toolkit.runtime.xla_cpu import with_row

FEW_PER_CALL, MANY_PER_CALL, ENTRIES_PER_CALL = 32, 512, 2**23
"""A call has room for so many members: enough to spread its cost, and few enough to answer Ctrl-C soon."""
ROWS_PER_THREAD = 1000
"""Fewer take no longer to solve than a thread takes to start."""
HEIGHT_SPREAD = 4
"""A member shares the shape of one with up to this many times its rows, since each shape must be compiled."""


class Members(NamedTuple):
    """Each problem's rows and signs, end to end."""

    rows: np.ndarray
    signs: np.ndarray
    starts: np.ndarray
    """Where each member begins, and the last one ends."""

    def places(self, member: int) -> slice:
        return slice(*self.starts[member : member + 2])

    def stacked(self, chosen: np.ndarray, height: int) -> tuple[np.ndarray, np.ndarray]:
        """The places and the signs of these members, each filled out to `height` with the sign 0."""
        places, ends = self.starts[chosen, None] + np.arange(height), self.starts[chosen + 1, None]
        within = np.minimum(places, ends - 1)
        return within, np.where(places < ends, self.signs[within], 0.0)

    def report_of(self, member: int, found: Report) -> Report:
        own = jax.tree.map(lambda stack: stack[member], found)
        return own._replace(
            alpha=found.alpha[self.places(member)], witness=found.witness[self.places(member)]
        )


def _at_once(problem: Problem, plainly: bool, monomials: Monomials | None) -> Report:
    if monomials is None:
        return routes.at_once(problem, plainly)
    problem = replace(problem, X=problem.X[:, : monomials.features])
    return monomials.solved(problem, routes.at_once)


def _in_turn(
    whole: Problem, rows: Array, signs: Array, count: Array, plainly: bool, monomials: Monomials | None
) -> Report:
    """The reports of the first `count` members of a stack."""

    @jax.jit  # so that it is traced once
    def solve(member: Array) -> Report:
        return _at_once(whole.on_rows(rows[member], signs[member]), plainly, monomials)

    def add(member: Array, found: Report) -> Report:
        return jax.tree.map(lambda stack, new: with_row(stack, member, new), found, solve(member))

    empty = jax.tree.map(
        lambda leaf: jnp.zeros((len(rows), *leaf.shape), leaf.dtype), solve.eval_shape(count)
    )
    return lax.fori_loop(0, count, add, empty)


def _by_height(sizes: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
    """Groups of members, each with the height that they are padded to."""
    left = np.arange(len(sizes))
    while len(left):
        height = batch_height(int(sizes[left].max()))
        alike = (sizes[left] * HEIGHT_SPREAD > height) | (height <= routes.FEW_ROWS)
        yield left[alike], height
        left = left[~alike]


def _in_batches(
    call: Ordinary, problem: Problem, monomials: Monomials | None, members: Members
) -> Iterator[tuple[np.ndarray, np.ndarray, Report]]:
    """The members that fit in one compiled call, many to a call and on every core, with their places."""
    driver, sizes = call.driver(), np.diff(members.starts)
    whole = routes.padded(call, problem)

    def run(height: int, capacity: int, plainly: bool, chosen: np.ndarray) -> tuple[Array, Array, Report]:
        places, signs = members.stacked(chosen, height)
        stacks = (np.resize(stack, (capacity, height)) for stack in (members.rows[places], signs))
        found = driver.run(_in_turn, whole, *stacks, len(chosen), plainly=plainly, monomials=monomials)
        found, real = jax.tree.map(lambda stack: np.asarray(stack)[: len(chosen)], found), signs != 0
        return chosen, places[real], found._replace(alpha=found.alpha[real], witness=found.witness[real])

    for group, height in _by_height(sizes):
        width = height if problem.kernel.name == "precomputed" else whole.X.shape[1]
        width = monomials.count if monomials else width
        plainly = routes.tries_plainly(problem, height, width) and not monomials
        tried = problem.kernel.name == "linear" and not problem.on_features
        if len(group) == 1 or tried or not (plainly or routes.is_quick(problem, height, width)):
            continue
        capacity = MANY_PER_CALL if len(group) > MANY_PER_CALL else FEW_PER_CALL
        capacity = max(min(capacity, ENTRIES_PER_CALL // (height * width)), 1)
        threads = min(cores(), sizes[group].sum() // ROWS_PER_THREAD + 1)
        batches = np.array_split(group, min(-(-len(group) // (capacity * threads)) * threads, len(group)))
        with ThreadPoolExecutor(threads) as pool:
            yield from (pool.map if threads > 1 else map)(partial(run, height, capacity, plainly), batches)


def _blank(members: Members, width: int | None) -> Report:
    count, places = len(members.starts) - 1, len(members.rows)
    return Report(
        alpha=np.zeros(places),
        witness=np.zeros(places),
        w=None if width is None else np.zeros((count, width)),
        **{name: np.zeros(count) for name in ("offset", "margin", "objective", "gap")},
        **{name: np.zeros(count, int) for name in ("errors", "steps")},
        **{name: np.zeros(count, bool) for name in ("separates", "optimal", "stalled")},
    )


def _fill(found: Report, chosen: Array, places: Array, part: Report) -> None:
    for name, stack, values in zip(Report._fields, found, part):
        if stack is not None:
            unpadded = np.asarray(values)[..., : stack.shape[1]] if name == "w" else values
            stack[places if name in ("alpha", "witness") else chosen] = unpadded


def _solve_sparse(call: Ordinary, task: Task, members: Members) -> Report:
    """One by one, so that one Gram matrix is held at a time. Members with the same rows share theirs."""
    found, shared = _blank(members, None), members.rows[:0]
    for member in range(len(members.starts) - 1):
        places = members.places(member)
        rows, signs = members.rows[places], members.signs[places]
        if not np.array_equal(rows, shared):
            shared, (problem, _) = rows, task.on_rows(rows).problem(call, signs, len(rows))
        _fill(found, member, places, routes.solved(call, replace(problem, signs=signs), None)[0])
    return found


def _solve_ordinary(
    call: Ordinary, problem: Problem, monomials: Monomials | None, members: Members
) -> Report:
    linear = problem.kernel.name == "linear"
    found = _blank(members, monomials.count if monomials else problem.X.shape[1] if linear else None)
    if len(found.offset) > 1:
        for batch in _in_batches(call, problem, monomials, members):
            _fill(found, *batch)
    for member in np.flatnonzero(~found.optimal & (found.steps < problem.max_steps)).tolist():
        places, steps = members.places(member), found.steps[member]
        one = problem.on_rows(members.rows[places], members.signs[places])
        if steps and not (found.stalled[member] or problem.hard):  # plain steps were not enough
            one = replace(one, start=found.alpha[places], steps_taken=steps)
        _fill(found, member, places, routes.solved(call, one, monomials)[0])
    return found


def solved(call: Boundary, task: Task, members: Members) -> tuple[Report, Monomials | None]:
    """The members' report, whose `w` is for the monomials if there are any."""
    if isinstance(call, Ordinary) and is_sparse(task.X):
        return _solve_sparse(call, task, members), None
    sizes = np.diff(members.starts)
    problem, monomials = task.problem(call, np.ones(len(task.X)), int(sizes.max()))
    if isinstance(call, Ordinary):
        return _solve_ordinary(call, problem, monomials, members), monomials
    places, signs = members.stacked(np.arange(len(sizes)), sizes.max())
    whole = replace(problem, X=call.convert(problem.X))
    found = jax.vmap(lambda *member: routes.solved(call, whole.on_rows(*member), monomials)[0])(
        members.rows[places], call.convert(signs)
    )
    return found._replace(alpha=found.alpha[signs != 0], witness=found.witness[signs != 0]), monomials
