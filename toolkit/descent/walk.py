"""One step of a run: what the rule is shown, with ties settled as on paper, and the books that are kept."""

from functools import partial
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import lax

from toolkit.descent.journal import Journal
from toolkit.descent.rules import Rule, Standing, Visit, slope
from toolkit.patterns import LANES, Patterns
from toolkit.runtime import Array, grouped
from toolkit.schedules import Schedule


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


def _dot(u: Array, v: Array) -> Array:
    """u·v, summed lane by lane and then in pairs, since the next step must wait for it."""
    if len(u) % LANES:
        return (u * v).sum()
    lanes = u * v if len(u) == LANES else lax.optimization_barrier((u * v).reshape(-1, LANES).sum(0))
    while len(lanes) > 1:
        lanes = jnp.add(*jnp.split(lanes, 2))
    return lanes[0]


def slack_of(walk: Walk) -> Array:
    """How far each weight may be from its value on paper."""
    eps = jnp.finfo(walk.a.dtype).eps
    # The cap, 14 roundings in float32 and 300,000 in float64, keeps a long run from seeing ties everywhere.
    most = (abs(walk.a) + walk.travelled / (walk.corrections + 1)) / (200 * eps**0.5)
    return 2 * eps * lax.stop_gradient(jnp.minimum(walk.wear, most))


def _may_tie(walk: Walk, distance: Array, norm2: Array) -> Array:
    """A cheap test that rules out nearly every tie, before the slack is summed."""
    return abs(distance) < 4 * jnp.finfo(norm2.dtype).eps * walk.reach * jnp.sqrt(norm2)


def snap(score: Array, b: Array, slack: Array) -> Array:
    """A score within rounding of b is a tie on paper, so make it one."""
    unchanged_slope = score - lax.stop_gradient(score)
    return jnp.where(
        (abs(score - b) <= slack) & jnp.isfinite(slack), lax.stop_gradient(b) + unchanged_slope, score
    )


def stand(job: Job, walk: Walk, a: Array, small_gradient: Array) -> Standing:
    Y, b, norm2, _ = job.patterns
    raw = Y @ a
    near = _may_tie(walk, raw - b, norm2) | _may_tie(walk, raw, norm2)
    slack = lax.cond(near.any(), lambda: abs(Y) @ slack_of(walk), lambda: jnp.zeros_like(raw))
    scores = snap(raw, b, slack)
    wrong = ~(raw > slack) & job.patterns.real
    return Standing(
        job.patterns, a, scores, slope(job.rule.criterion, scores, b, norm2), wrong, small_gradient
    )


def _count(walk: Walk, a: Array, length: Array, effect: Array, notes: list[Array]) -> Walk:
    """Enter a correction in the books."""

    def tally(length: Array, effect: Array, *totals: Array) -> tuple[Array, ...]:
        corrections, travelled, reach, largest = totals
        return corrections + 1, travelled + length, reach + travelled + length, jnp.maximum(largest, effect)

    corrections, travelled, reach, largest = grouped(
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
        return entry, journal.write(corrections, entry, lambda: snap(a, 0.0, slack_of(walk)))

    entry, journal = grouped(record, walk.journal)
    return walk._replace(notes=entry, journal=journal)


def visit_one(job: Job, epoch: Array, walk: Walk) -> Walk:
    """Show the rule one pattern."""
    at = partial(lax.dynamic_index_in_dim, keepdims=False, allow_negative_indices=False)
    row = walk.position if job.order is None else at(job.order, walk.position)

    def see(score: Array) -> Visit:
        """Called where it is used, so that the row is read in place and never copied."""
        y, b, norm2 = (at(column, row) for column in job.patterns[:3])
        k = epoch.astype(y.dtype) * job.patterns.count + walk.position + 1
        return Visit(y, score, b, norm2, jnp.asarray(job.schedule(k), y.dtype), row, k, slack_of(walk))

    def look() -> Array:
        y, _, b, norm2, *_ = see(None)
        raw = _dot(y, walk.a)
        near = _may_tie(walk, raw - b, norm2)
        return lax.cond(
            near, lambda: snap(raw, see(raw).b, _dot(abs(see(raw).y), slack_of(walk))), lambda: raw
        )

    def move() -> tuple[Array, ...]:
        visit = see(score)
        a, memory, rate = job.rule.step(job.patterns, walk.a, walk.memory, visit)
        length = job.rule.length(walk.a, a, visit)
        return a, memory, rate, length, length * jnp.sqrt(visit.norm2)

    def correct(walk: Walk) -> Walk:
        a, memory, rate, length, effect = grouped(move)
        mistakes = lax.dynamic_update_index_in_dim(walk.mistakes, at(walk.mistakes, row) + 1, row, 0)
        return _count(
            walk._replace(memory=memory, mistakes=mistakes), a, length, effect, [epoch + 1, row, score, rate]
        )

    score = grouped(look)
    visit = see(score)
    after = lax.cond(job.rule.acts(visit) & (visit.rate > 0), correct, lambda walk: walk, walk)
    if job.threshold is not None:
        after = after._replace(halted=after.travelled - walk.travelled < job.threshold)
    return after._replace(position=walk.position + 1)


def visit_all(job: Job, epoch: Array, walk: Walk) -> Walk:
    """Show the rule every pattern at once."""
    Y, b, norm2, _ = job.patterns
    at, k = stand(job, walk, walk.a, 0.0), epoch.astype(Y.dtype) + 1
    visit = Visit(Y, at.scores, b, norm2, jnp.maximum(jnp.asarray(job.schedule(k), Y.dtype), 0), -1, k)
    a, memory, rate = job.rule.step(job.patterns, walk.a, walk.memory, visit)
    change = lax.stop_gradient(a - walk.a)
    length = jnp.linalg.norm(change)
    walk = walk._replace(
        memory=memory, halted=jnp.asarray(job.threshold is not None and length < job.threshold)
    )
    terms = lax.stop_gradient(abs(rate * at.slopes) @ abs(Y) if job.rule.along_pattern else 0 * a)
    corrected = walk._replace(
        mistakes=walk.mistakes + (at.slopes != 0), wear=walk.wear + terms, reach=walk.reach + terms.sum()
    )
    notes = [k, -1, jnp.where(job.patterns.real, at.scores, jnp.inf).min(), rate]
    # A sum of patterns that cancel on paper leaves only rounding, which is no correction.
    still = jnp.isfinite(length) & jnp.all(abs(change) <= jnp.finfo(Y.dtype).eps * terms)
    return lax.cond(still, lambda: walk, lambda: _count(corrected, a, length, length, notes))
