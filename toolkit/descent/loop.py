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
from toolkit.runtime.devices import tracing_for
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
    """How many passes have been completed, or −1 before a rule's first look."""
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
    unbounded: Array
    """Whether the criterion has turned out to have no minimum."""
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
        stable = stable_rate(rule.criterion, job.patterns, bool(rule.batch), rule.penalty)
        rate = jnp.where(
            jnp.isfinite(stable) & (stable > 0),
            stable * job.schedule.multiple / rule.rate_factor(job.patterns),
            1.0,
        )
    threshold = rule.threshold(*lax.stop_gradient((job.patterns, job.tol)))
    return State(now, none - rule.looks_first, rate, lax.stop_gradient(threshold), zero, no, no)


def _scale(job: Job, first_travelled: Array) -> Array:
    return abs(job.start).sum() + first_travelled


def _is_before(pause: Array | None, now: Progress) -> Array:
    return pause is None or now.corrections < pause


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
        now = repeat(lambda now: has_more(now) & _is_before(pause, now), visit, now)

    complete = ~has_more(now)
    first_travelled = jnp.where(state.epoch == 0, now.travelled, state.first_travelled)
    in_range = jnp.isfinite(now.travelled) & (abs(now.a).max() <= RUNAWAY * _scale(job, first_travelled))
    stalled = rule.has_stalled(now.travelled, first_travelled, job.tol)
    stopped = stalled | now.halted | ~in_range | _has_verdict(job, state, now)
    return state._replace(
        now=now._replace(position=jnp.where(complete, 0, now.position)),
        epoch=state.epoch + complete,
        first_travelled=first_travelled,
        stopped=complete & stopped & (state.epoch >= 0),
        diverged=~in_range,
    )


def _has_verdict(job: Job, state: State, now: Progress) -> Array:
    if job.rule.stops_by_itself:
        return False

    def reached() -> Array:
        return job.rule.may_stop(steps.evaluate(job, now), state.threshold)

    witness = job.rule.witness(now.memory)
    refuted = witness is not None and witness.any()
    if job.rule.batch:
        return refuted | reached()
    due = job.cheap_to_test | (state.epoch % TEST_EVERY == TEST_EVERY - 1) & (job.tol > 0)
    return refuted | lax.cond(due, reached, lambda: False)


def _finish(job: Job, state: State) -> Outcome:
    now, rule = state.now, job.rule
    rows = jnp.asarray(job.patterns.count, now.a.dtype)
    visits = job.max_epochs * rows
    if job.max_corrections is not None:
        visits = jnp.where(_is_before(job.max_corrections, now), visits, state.epoch * rows + now.position)
    a = ties.snap(rule.answer(now.a, now.memory, visits), 0.0, now.rounding)
    at = steps.evaluate(job, now._replace(a=a, rounding=ties.final_rounding(now.rounding, a)))
    unstable = rule.is_unstable(now.travelled / _scale(job, state.first_travelled))
    return Outcome(
        a=a,
        errors=at.errors.sum(),
        lowest_score=jnp.where(
            jnp.isfinite(at.scores), jnp.where(job.patterns.real, at.scores, jnp.inf), jnp.nan
        ).min(),
        reached=rule.reached(at, state.threshold),
        witness=rule.witness(now.memory),
        unbounded=rule.is_unbounded(at),
        diverged=state.diverged | unstable,
        state=state,
    )


def advance(job: Job, state: State | None, last_pass: Array, pause: Array | None, capacity: int) -> Outcome:
    """Run until a reason to stop, or until so many passes or corrections. With no state, from the start."""

    def unfinished(state: State) -> Array:
        return ~state.stopped & (state.epoch < last_pass) & _is_before(pause, state.now)

    state = _begin(job, capacity) if state is None else state
    return _finish(job, lax.while_loop(unfinished, partial(_one_pass, tight_loop, job, pause), state))


def _bounded_loop(
    bound: int, unfinished: Callable[[Any], Array], step: Callable[[Any], Any], state: Any
) -> Any:
    """`lax.while_loop` for at most `bound` steps, in a form that `jax.grad` can run backwards."""
    body = jax.checkpoint(lambda _, state: lax.cond(unfinished(state), step, lambda same: same, state))
    return lax.fori_loop(0, bound, body, state)


def whole_run(job: Job, max_epochs: int, capacity: int, implicit: bool) -> Outcome:
    """A run in one piece, differentiated through its steps or, if `implicit`, as a minimum.

    Derivatives are traced without a CPU's loops over blocks, which JAX can neither reverse nor batch.
    """

    def solve(job: Job) -> Outcome:
        return advance(job, None, max_epochs, job.max_corrections, capacity)

    @tracing_for(cpu=False)
    def through_steps(job: Job) -> Outcome:
        def unfinished(state: State) -> Array:
            return ~state.stopped & _is_before(job.max_corrections, state.now)

        one_pass = partial(_one_pass, partial(_bounded_loop, len(job.patterns.Y)), job, job.max_corrections)
        return _finish(
            job, _bounded_loop(max_epochs + job.rule.looks_first, unfinished, one_pass, _begin(job, capacity))
        )

    @tracing_for(cpu=False)
    def through_minimum(job: Job) -> Outcome:
        found = solve(lax.stop_gradient(job))
        now = found.state.now
        a = job.rule.minimum(job.patterns, now.memory)  # type: ignore[attr-defined]
        a = _without_derivative_unless(found.state.stopped & ~found.unbounded & ~found.diverged, a)
        return _finish(job, found.state._replace(now=now._replace(a=a)))

    return differentiable(solve, through_minimum if implicit else through_steps)(job)


@jax.custom_jvp
def _without_derivative_unless(valid: Array, a: Array) -> Array:
    """`a`, with NaN for its derivative where it is no minimum."""
    return a


_without_derivative_unless.defjvps(None, lambda change, _, valid, a: change * jnp.where(valid, 1, jnp.nan))
