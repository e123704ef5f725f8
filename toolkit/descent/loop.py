"""The one loop: pass over the patterns until the rule's goal holds, the steps end, or the budget does."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from toolkit.descent import steps, ties
from toolkit.descent.journal import Journal
from toolkit.descent.rules import stable_rate
from toolkit.descent.steps import Job, Progress
from toolkit.runtime import Array, differentiable, pytree
from toolkit.runtime.xla_cpu import tight_loop

RUNAWAY = 1e12
"""Weights that grow to this multiple of the start and the first pass's steps have diverged."""

CHEAP_TEST, TEST_EVERY = 2**16, 8
"""On data with more entries than this, a single-sample run tests its goal only every eighth pass."""


@pytree
class Derived:
    """A rate that follows from the data: this multiple of `stable_rate`, or 1 without curvature."""

    multiple: Array = 1.0


class State(NamedTuple):
    """What changes from pass to pass."""

    now: Progress
    epoch: Array
    """How many passes have been completed."""
    rate: Array | None
    """The value of a `Derived` rate."""
    threshold: Any
    first_travelled: Array
    stopped: Array
    """Whether there is a reason to end before the budget does."""
    diverged: Array


class Outcome(NamedTuple):
    """The weights to report, with the evidence for their status."""

    a: Array
    errors: Array
    lowest_score: Array
    """NaN unless every score is finite."""
    reached: Array
    witness: Array | None
    diverged: Array
    state: State


def _begin(job: Job, capacity: int) -> State:
    rule, a = job.rule, job.start
    none, zero, no = jnp.zeros((), int), jnp.zeros((), a.dtype), jnp.array(False)
    now = Progress(
        position=none,
        a=a,
        memory=rule.begin(job.patterns, a),
        rounding=ties.rounding_of(a),
        travelled=zero,
        corrections=none,
        mistakes=jnp.zeros(len(job.patterns.Y), int),
        journal=Journal.open(a, capacity) if capacity else None,
        halted=no,
    )
    rate = None
    if isinstance(job.schedule, Derived):
        stable = stable_rate(rule.criterion, job.patterns, rule.batch)
        rate = jnp.where(
            jnp.isfinite(stable) & (stable > 0), stable * job.schedule.multiple / rule.factor, 1.0
        )
    threshold = rule.threshold(*lax.stop_gradient((job.patterns, a, job.tol)))
    return State(now, none, rate, lax.stop_gradient(threshold), zero, no, no)


def _scale(job: Job, first_travelled: Array) -> Array:
    return abs(job.start).sum() + first_travelled


def _one_pass(repeat: Callable[..., Progress], job: Job, pause: Array | None, state: State) -> State:
    """The rest of a pass, or of it as much as brings the corrections to `pause`."""
    now, rule, count = state.now, job.rule, job.patterns.count
    if state.rate is not None:
        job = job._replace(schedule=lambda k: state.rate)
    now = now._replace(travelled=jnp.where(now.position == 0, 0, now.travelled))

    def has_more(now: Progress) -> Array:
        return (now.position < count) & ~now.halted

    if rule.batch:
        now = steps.batch(job, state.epoch, now)
    else:
        bound = now.rounding.sum() + ties.largest_rounding(lax.stop_gradient(abs(now.a).sum()))
        visit = partial(steps.single_sample, job, state.epoch, bound)
        now = repeat(lambda now: has_more(now) & (pause is None or now.corrections < pause), visit, now)

    complete = ~has_more(now)
    first_travelled = jnp.where(state.epoch == 0, now.travelled, state.first_travelled)
    in_range = jnp.isfinite(now.travelled) & (abs(now.a).max() <= RUNAWAY * _scale(job, first_travelled))
    stalled = rule.has_stalled(now.travelled, first_travelled, job.tol)
    stopped = stalled | now.halted | ~in_range | _has_verdict(job, state, now)
    return state._replace(
        now=now._replace(position=jnp.where(complete, 0, now.position)),
        epoch=state.epoch + complete,
        first_travelled=first_travelled,
        stopped=complete & stopped,
        diverged=~in_range,
    )


def _has_verdict(job: Job, state: State, now: Progress) -> Array:
    if job.rule.stops_by_itself:
        return False

    def reached() -> Array:
        return job.rule.reached(steps.evaluate(job, now.a, now.rounding), state.threshold)

    witness = job.rule.witness(now.memory)
    refuted = witness is not None and witness.any()
    if job.rule.batch:
        return refuted | reached()
    due = job.cheap_to_test | (state.epoch % TEST_EVERY == TEST_EVERY - 1) & (job.tol > 0)
    return refuted | lax.cond(due, reached, lambda: False)


def _finish(job: Job, state: State) -> Outcome:
    now, rule = state.now, job.rule
    a = rule.answer(now.a, now.memory, job.max_epochs * jnp.asarray(job.patterns.count, now.a.dtype))
    a = ties.snap(a, 0.0, now.rounding)
    at = steps.evaluate(job, a, now.rounding)
    unstable = rule.is_unstable(now.travelled / _scale(job, state.first_travelled))
    return Outcome(
        a=a,
        errors=at.errors.sum(),
        lowest_score=jnp.where(
            jnp.isfinite(at.scores), jnp.where(job.patterns.real, at.scores, jnp.inf), jnp.nan
        ).min(),
        reached=rule.reached(at, state.threshold),
        witness=rule.witness(now.memory),
        diverged=state.diverged | unstable,
        state=state,
    )


def advance(job: Job, state: State | None, last_pass: Array, pause: Array | None, capacity: int) -> Outcome:
    """Run until a reason to stop, or until so many passes or corrections. With no state, from the start."""

    def unfinished(state: State) -> Array:
        return ~state.stopped & (state.epoch < last_pass) & (pause is None or state.now.corrections < pause)

    state = _begin(job, capacity) if state is None else state
    return _finish(job, lax.while_loop(unfinished, partial(_one_pass, tight_loop, job, pause), state))


def _bounded_loop(
    bound: int, unfinished: Callable[[Any], Array], step: Callable[[Any], Any], state: Any
) -> Any:
    """`lax.while_loop` for at most `bound` steps, in a form that `jax.grad` can run backwards."""
    body = jax.checkpoint(lambda _, state: lax.cond(unfinished(state), step, lambda same: same, state))
    return lax.fori_loop(0, bound, body, state)


def whole_run(job: Job, max_epochs: int, capacity: int) -> Outcome:
    """A run in one piece, which is differentiated through its steps."""

    def reversible(job: Job) -> Outcome:
        one_pass = partial(_one_pass, partial(_bounded_loop, len(job.patterns.Y)), job, None)
        return _finish(job, _bounded_loop(max_epochs, lambda s: ~s.stopped, one_pass, _begin(job, capacity)))

    return differentiable(lambda job: advance(job, None, max_epochs, None, capacity), reversible)(job)
