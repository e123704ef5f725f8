"""The one compiled loop. It owns the passes, the budget and the status."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from toolkit.descent.journal import NOTES, Journal
from toolkit.descent.rules import UNFINISHED, separated
from toolkit.descent.walk import Job, Walk, slack_of, snap, stand, visit_all, visit_one
from toolkit.results import Status
from toolkit.runtime import Array, compiled, one_at_a_time, outermost, tight_loop

RUNAWAY = 1e12
"""Weights that grow to this multiple of all the ground covered in the first pass have diverged."""

CHEAP_TEST = 2**16
"""On data with more entries than this, a single-sample run tests its gradient every eighth pass."""


class State(NamedTuple):
    """What changes from pass to pass."""

    walk: Walk
    epoch: Array
    status: Array
    small_gradient: Array
    first_effect: Array
    too_far: Array


class Outcome(NamedTuple):
    a: Array
    status: Array
    errors: Array
    witness: Array | None
    state: State


def _begin(job: Job, capacity: int) -> State:
    a, whole = job.start, jnp.zeros((), int)
    zero, size = jnp.zeros((), a.dtype), lax.stop_gradient(abs(a).sum())
    walk = Walk(
        position=whole,
        a=a,
        memory=job.rule.begin(job.patterns, a),
        wear=abs(a),
        travelled=size,
        reach=size,
        largest=zero,
        halted=jnp.array(False),
        corrections=whole,
        mistakes=jnp.zeros(len(job.patterns.Y), int),
        notes=jnp.zeros(len(NOTES), a.dtype),
        journal=Journal.open(a, capacity) if capacity else None,
    )
    gradient = stand(job, walk, a, zero).slopes @ job.patterns.Y
    small_gradient = zero if job.rule.goal is separated else job.tol * jnp.linalg.norm(gradient)
    return State(walk, whole, whole + UNFINISHED, lax.stop_gradient(small_gradient), zero, zero)


def _epoch(repeat: Callable[..., Walk], job: Job, state: State) -> State:
    """One pass over the patterns, and the reasons to stop after it."""
    rule, first = job.rule, state.epoch == 0
    walk = state.walk._replace(position=0 * state.epoch, largest=jnp.zeros_like(state.too_far))
    if rule.batch:
        walk = visit_all(job, state.epoch, walk)
    else:
        walk = repeat(
            lambda w: (w.position < job.patterns.count) & ~w.halted,
            partial(visit_one, job, state.epoch),
            walk,
        )

    def judge() -> Array:
        return rule.judge(stand(job, walk, walk.a, state.small_gradient), walk.memory).astype(int)

    first_effect = jnp.where(first, walk.largest, state.first_effect)
    if rule.goal is separated:
        # A pass without a correction is the test, so no scores are needed here.
        status, small_effect = state.status, job.tol * first_effect
    else:
        due = rule.batch or job.patterns.Y.size <= CHEAP_TEST or (state.epoch % 8 == 7) & (job.tol > 0)
        status, small_effect = lax.cond(due, judge, lambda: state.status), 0
    too_far = jnp.where(first, RUNAWAY * walk.travelled, state.too_far)
    stalled = (status == UNFINISHED) & (walk.halted | (walk.largest <= small_effect))
    status = jnp.where(stalled, int(Status.STALLED), status)
    status = jnp.where(
        jnp.isfinite(walk.travelled) & (abs(walk.a).max() <= too_far), status, int(Status.DIVERGED)
    )
    return state._replace(
        walk=walk, epoch=state.epoch + 1, status=status, first_effect=first_effect, too_far=too_far
    )


def _finish(job: Job, state: State) -> Outcome:
    """Judge the weights that will be reported."""
    walk = state.walk
    a = job.rule.answer(walk.a, walk.memory, job.max_epochs * jnp.asarray(job.patterns.count, walk.a.dtype))
    a = snap(a, 0.0, slack_of(walk))
    at = stand(job, walk, a, state.small_gradient)
    verdict = job.rule.judge(at, walk.memory)
    short = jnp.where(state.status == Status.CONVERGED, int(Status.STALLED), state.status)
    if job.rule.goal is not separated and job.rule.along_pattern:  # a short budget can end before RUNAWAY
        short = jnp.where(walk.largest > RUNAWAY**0.5 * state.first_effect, int(Status.DIVERGED), short)
    status = jnp.where(verdict == UNFINISHED, short, verdict)
    status = jnp.where(jnp.isfinite(at.scores).all(), status, int(Status.DIVERGED))
    return Outcome(a, status, at.wrong.sum(), job.rule.witness(walk.memory), state)


def _advance(job: Job, state: State | None, until: Array, capacity: int) -> Outcome:
    """Run until a reason to stop or pass number `until`, from the start if there is no state yet."""
    state = lax.while_loop(
        lambda s: (s.status == UNFINISHED) & (s.epoch < until),
        partial(_epoch, tight_loop, job),
        _begin(job, capacity) if state is None else state,
    )
    return _finish(job, state)


advance = outermost(_advance, static_argnames="capacity")


def _bounded_loop(
    bound: int, unfinished: Callable[[Any], Array], step: Callable[[Any], Any], state: Any
) -> Any:
    """`lax.while_loop` for at most `bound` steps, in a form that `jax.grad` can run backwards."""
    return lax.fori_loop(
        0, bound, jax.checkpoint(lambda _, s: lax.cond(unfinished(s), step, lambda s: s, s)), state
    )


@partial(compiled, static_argnames=("max_epochs", "capacity"))
def run_traced(job: Job, max_epochs: int, capacity: int) -> Outcome:
    """A whole run that `vmap` can batch and `grad` can differentiate."""

    def reversible(job: Job) -> Outcome:
        epoch = partial(_epoch, partial(_bounded_loop, len(job.patterns.Y)), job)
        return _finish(
            job, _bounded_loop(max_epochs, lambda s: s.status == UNFINISHED, epoch, _begin(job, capacity))
        )

    run = jax.custom_jvp(one_at_a_time(lambda job: _advance(job, None, max_epochs, capacity)))
    run.defjvp(partial(jax.jvp, reversible))
    return run(job)
