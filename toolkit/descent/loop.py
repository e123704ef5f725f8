"""The one compiled loop. It owns the visiting order, ties, the record, the budget and the status."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from toolkit.descent.journal import NOTES, Journal
from toolkit.descent.rules import UNFINISHED, Rule, Standing, Visit, separated, slope
from toolkit.patterns import LANES, Patterns
from toolkit.results import Status
from toolkit.runtime import Array, compiled, fused, one_at_a_time, outermost
from toolkit.schedules import Schedule

RUNAWAY = 1e12
"""Weights that grow to this multiple of all the ground covered in the first pass have diverged."""

CHEAP_TEST = 2**16
"""On data with more entries than this, a single-sample run tests its gradient every eighth pass."""


class Job(NamedTuple):
    rule: Rule
    patterns: Patterns
    schedule: Schedule
    start: Array
    order: Array | None
    max_epochs: Array
    tol: Array
    threshold: Array | None


class Walk(NamedTuple):
    """What changes from visit to visit."""

    position: Array
    a: Array
    memory: Any
    wear: Array
    """Σ|a| over all the weights so far. Times ε, it bounds the rounding that they have gathered."""
    travelled: Array
    reach: Array
    """A bound on ‖wear‖ that costs no sum to keep."""
    largest: Array
    """The largest effect of a step in this pass."""
    halted: Array
    corrections: Array
    mistakes: Array
    notes: Array
    journal: Journal | None


class State(NamedTuple):
    """What changes from pass to pass."""

    walk: Walk
    epoch: Array
    status: Array
    small_gradient: Array
    small_effect: Array
    too_far: Array


class Outcome(NamedTuple):
    a: Array
    status: Array
    errors: Array
    witness: Array | None
    state: State


def _dot(u: Array, v: Array) -> Array:
    """u·v, summed lane by lane so that it compiles to vector instructions."""
    if len(u) % LANES or len(u) == LANES:
        return (u * v).sum()
    return lax.optimization_barrier((u * v).reshape(-1, LANES).sum(0)).sum()


def _slack(walk: Walk) -> Array:
    """How far each weight may be from its value on paper."""
    eps = jnp.finfo(walk.a.dtype).eps
    # The cap keeps a long float32 run from calling every score a tie.
    most = (abs(walk.a) + walk.travelled / (walk.corrections + 1)) / jnp.sqrt(eps)
    return 2 * eps * lax.stop_gradient(jnp.minimum(walk.wear, most))


def _may_tie(walk: Walk, distance: Array, norm2: Array) -> Array:
    """A cheap test that rules out nearly every tie, before the slack is summed."""
    return abs(distance) < 4 * jnp.finfo(norm2.dtype).eps * walk.reach * jnp.sqrt(norm2)


def _snap(score: Array, b: Array, slack: Array) -> Array:
    """A score within rounding of b is a tie on paper, so make it one."""
    unchanged_slope = score - lax.stop_gradient(score)
    return jnp.where(
        (abs(score - b) <= slack) & jnp.isfinite(slack), lax.stop_gradient(b) + unchanged_slope, score
    )


def _stand(job: Job, walk: Walk, a: Array, small_gradient: Array) -> Standing:
    Y, b, norm2, _ = job.patterns
    raw = Y @ a
    near = _may_tie(walk, raw - b, norm2) | _may_tie(walk, raw, norm2)
    slack = lax.cond(near.any(), lambda: abs(Y) @ _slack(walk), lambda: jnp.zeros_like(raw))
    scores = _snap(raw, b, slack)
    wrong = ~(raw > slack) & job.patterns.real
    return Standing(
        job.patterns, a, scores, slope(job.rule.criterion, scores, b, norm2), wrong, small_gradient
    )


def _count(walk: Walk, a: Array, length: Array, effect: Array, notes: list[Array]) -> Walk:
    """Enter a correction in the books."""

    def tally(length: Array, effect: Array, *totals: Array) -> tuple[Array, ...]:
        corrections, travelled, reach, largest = totals
        return corrections + 1, travelled + length, reach + travelled + length, jnp.maximum(largest, effect)

    corrections, travelled, reach, largest = fused(
        tally, length, effect, walk.corrections, walk.travelled, walk.reach, walk.largest
    )
    walk = walk._replace(
        a=a,
        wear=walk.wear + abs(a),
        travelled=travelled,
        reach=reach,
        largest=largest,
        corrections=corrections,
    )
    if walk.journal is None:
        return walk

    def record(journal: Journal) -> tuple[Array, Journal]:
        entry = jnp.stack([jnp.asarray(note, a.dtype) for note in notes])
        return entry, journal.write(corrections, entry, a)

    entry, journal = fused(record, walk.journal)
    return walk._replace(notes=entry, journal=journal)


def _visit(job: Job, epoch: Array, walk: Walk) -> Walk:
    """Show the rule one pattern."""
    at = partial(lax.dynamic_index_in_dim, keepdims=False, allow_negative_indices=False)
    row = walk.position if job.order is None else at(job.order, walk.position)

    def see(score: Array) -> Visit:
        """Called where it is used, so that the row is read in place and never copied."""
        y, b, norm2 = (at(column, row) for column in job.patterns[:3])
        k = epoch.astype(y.dtype) * job.patterns.count + walk.position + 1
        return Visit(y, score, b, norm2, jnp.asarray(job.schedule(k), y.dtype), row, k)

    def look() -> Array:
        y, _, b, norm2, *_ = see(None)
        raw = _dot(y, walk.a)
        near = _may_tie(walk, raw - b, norm2)
        return lax.cond(
            near, lambda: _snap(raw, see(raw).b, _dot(abs(see(raw).y), _slack(walk))), lambda: raw
        )

    def move() -> tuple[Array, ...]:
        visit = see(score)
        a, memory, rate = job.rule.step(job.patterns, walk.a, walk.memory, visit)
        length = job.rule.length(walk.a, a, visit)
        return a, memory, rate, length, length * jnp.sqrt(visit.norm2)

    def correct(walk: Walk) -> Walk:
        a, memory, rate, length, effect = fused(move)
        mistakes = lax.dynamic_update_index_in_dim(walk.mistakes, at(walk.mistakes, row) + 1, row, 0)
        return _count(
            walk._replace(memory=memory, mistakes=mistakes), a, length, effect, [epoch + 1, row, score, rate]
        )

    score = fused(look)
    visit = see(score)
    after = lax.cond(job.rule.acts(visit) & (visit.rate > 0), correct, lambda walk: walk, walk)
    if job.threshold is not None:
        after = after._replace(halted=after.travelled - walk.travelled < job.threshold)
    return after._replace(position=walk.position + 1)


def _batch_step(job: Job, epoch: Array, walk: Walk) -> Walk:
    """Show the rule every pattern at once."""
    Y, b, norm2, _ = job.patterns
    at, k = _stand(job, walk, walk.a, 0.0), epoch.astype(Y.dtype) + 1
    visit = Visit(Y, at.scores, b, norm2, jnp.asarray(job.schedule(k), Y.dtype), -1, k)
    a, memory, rate = job.rule.step(job.patterns, walk.a, walk.memory, visit)
    change = lax.stop_gradient(a - walk.a)
    length = jnp.linalg.norm(change)
    walk = walk._replace(
        memory=memory, halted=jnp.asarray(job.threshold is not None and length < job.threshold)
    )
    corrected = walk._replace(mistakes=walk.mistakes + (at.slopes != 0))
    notes = [k, -1, jnp.where(job.patterns.real, at.scores, jnp.inf).min(), rate]
    # A sum of patterns that cancel on paper leaves only rounding, which is no correction.
    pulls = jnp.finfo(Y.dtype).eps * abs(rate * at.slopes) * job.rule.along_pattern
    suspect = jnp.isfinite(length) & (length <= pulls @ jnp.sqrt(norm2))
    still = lax.cond(suspect, lambda: jnp.all(abs(change) <= pulls @ abs(Y)), lambda: False)
    return lax.cond(still, lambda: walk, lambda: _count(corrected, a, length, length, notes))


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
    gradient = _stand(job, walk, a, zero).slopes @ job.patterns.Y
    small_gradient = zero if job.rule.goal is separated else job.tol * jnp.linalg.norm(gradient)
    return State(walk, whole, whole + UNFINISHED, lax.stop_gradient(small_gradient), zero, zero)


def _epoch(repeat: Callable[..., Walk], job: Job, state: State) -> State:
    """One pass over the patterns, and the reasons to stop after it."""
    rule, first = job.rule, state.epoch == 0
    walk = state.walk._replace(position=0 * state.epoch, largest=jnp.zeros_like(state.too_far))
    if rule.batch:
        walk = _batch_step(job, state.epoch, walk)
    else:
        walk = repeat(
            lambda w: (w.position < job.patterns.count) & ~w.halted, partial(_visit, job, state.epoch), walk
        )

    def judge() -> Array:
        return rule.judge(_stand(job, walk, walk.a, state.small_gradient), walk.memory).astype(int)

    if rule.goal is separated:
        # A pass without a correction is the test, so no scores are needed here.
        status = state.status
        state = state._replace(small_effect=jnp.where(first, job.tol * walk.largest, state.small_effect))
    else:
        due = rule.batch or job.patterns.Y.size <= CHEAP_TEST or (state.epoch % 8 == 7) & (job.tol > 0)
        status = lax.cond(due, judge, lambda: state.status)
    too_far = jnp.where(first, RUNAWAY * walk.travelled, state.too_far)
    stalled = (status == UNFINISHED) & (walk.halted | (walk.largest <= state.small_effect))
    status = jnp.where(stalled, int(Status.STALLED), status)
    status = jnp.where(
        jnp.isfinite(walk.travelled) & (abs(walk.a).max() <= too_far), status, int(Status.DIVERGED)
    )
    return state._replace(walk=walk, epoch=state.epoch + 1, status=status, too_far=too_far)


def _finish(job: Job, state: State) -> Outcome:
    """Judge the weights that will be reported."""
    walk = state.walk
    a = job.rule.answer(walk.a, walk.memory, job.max_epochs * jnp.asarray(job.patterns.count, walk.a.dtype))
    at = _stand(job, walk, a, state.small_gradient)
    verdict = job.rule.judge(at, walk.memory)
    short = jnp.where(state.status == Status.CONVERGED, int(Status.STALLED), state.status)
    status = jnp.where(verdict == UNFINISHED, short, verdict)
    status = jnp.where(jnp.isfinite(at.scores).all(), status, int(Status.DIVERGED))
    return Outcome(a, status, at.wrong.sum(), job.rule.witness(walk.memory), state)


def _tight_loop(unfinished: Callable[[Walk], Array], step: Callable[[Walk], Walk], walk: Walk) -> Walk:
    return fused(partial(lax.while_loop, unfinished, step), walk)


def _advance(job: Job, state: State | None, until: Array, capacity: int) -> Outcome:
    """Run until a reason to stop or pass number `until`, from the start if there is no state yet."""
    state = lax.while_loop(
        lambda s: (s.status == UNFINISHED) & (s.epoch < until),
        partial(_epoch, _tight_loop, job),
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
