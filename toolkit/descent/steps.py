"""One step of a run: the rule is shown a pattern, or all of them, and any correction is counted."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax

from toolkit.descent import ties
from toolkit.descent.journal import Journal
from toolkit.descent.losses import slope
from toolkit.descent.rules import Evaluation, Rule, Visit
from toolkit.patterns import Patterns
from toolkit.runtime import Array
from toolkit.runtime.xla_cpu import grouped, quick_dot, quick_max, row_of, with_row


class Job(NamedTuple):
    """What stays the same throughout a run."""

    rule: Rule
    patterns: Patterns
    schedule: Any
    start: Array
    order: Array | None
    seed: Array | None
    """If there is one, each visit is to a row drawn at random from those that need correcting."""
    max_epochs: Array
    max_corrections: Array | None
    tol: Array
    shortest_step: Array | None
    """The printed stop of LMS, if it is wanted."""
    cheap_to_test: Array
    """Whether to test the goal after every pass."""


class Progress(NamedTuple):
    """What changes from visit to visit."""

    position: Array
    """How many visits this pass has made."""
    a: Array
    memory: Any
    rounding: Array
    """How far each weight may be from its value on paper."""
    travelled: Array
    """The length of this pass's steps."""
    corrections: Array
    mistakes: Array
    journal: Journal | None
    halted: Array
    """Whether the last step was shorter than `Job.shortest_step`."""


def evaluate(job: Job, now: Progress) -> Evaluation:
    scores, errors = ties.score_all(job.patterns, now.a, now.rounding)
    slopes = slope(job.rule.criterion, scores, job.patterns.b, job.patterns.norm2)
    return Evaluation(job.patterns, now.a, scores, slopes, errors, now.memory)


def _recorded(now: Progress, *notes: Array) -> Progress:
    if now.journal is None:
        return now
    write = grouped(now.journal.write)
    return now._replace(journal=write(now.corrections, notes, lambda: ties.snap(now.a, 0.0, now.rounding)))


def _halting(job: Job, before: Progress, after: Progress) -> Progress:
    if job.shortest_step is None:
        return after
    return after._replace(halted=after.travelled - before.travelled < job.shortest_step)


def single_sample(job: Job, epoch: Array, bound: Array, now: Progress) -> Progress:
    """Show the rule the next pattern. `bound` is the most rounding that the pass has without its steps."""
    bound += ties.largest_rounding(now.travelled)
    if job.seed is not None:
        job, now = _drawn(job, job.seed, now)
    elif job.rule.stops_by_itself:
        now = now._replace(position=_next_in_doubt(*lax.stop_gradient((job, epoch, bound, now))))
    score = _score(job, bound, now)
    visit = _visit(job, epoch, now, score)
    corrects = job.rule.corrects(visit) & (visit.rate > 0)
    after = lax.cond(corrects, lambda: _correct(job, epoch, now, score), lambda: now)
    return _halting(job, now, after)._replace(position=now.position + 1)


def _drawn(job: Job, seed: Array, now: Progress) -> tuple[Job, Progress]:
    """Aim the next visit at a random row that needs correcting. With none left, it is the pass's last."""
    counted = jnp.cumsum(evaluate(job, now).slopes != 0)
    bits = jax.random.bits(jax.random.fold_in(jax.random.key(seed), now.corrections), (), jnp.uint32)
    row = jnp.argmax(counted > (bits >> 1).astype(counted.dtype) % jnp.maximum(counted[-1], 1))
    position = jnp.where(counted[-1] > 0, now.position, job.patterns.count - 1)
    return job._replace(order=jnp.full_like(counted, row)), now._replace(position=position)


def _row(job: Job, now: Progress) -> Array:
    return now.position if job.order is None else row_of(job.order, now.position)


def _visit(job: Job, epoch: Array, now: Progress, score: Array) -> Visit:
    """Each use makes its own, so that the pattern is read in place and never copied."""
    row = _row(job, now)
    y, b, norm2 = (row_of(column, row) for column in job.patterns[:3])
    k = epoch.astype(y.dtype) * job.patterns.count + now.position + 1
    return Visit(y, score, b, norm2, jnp.asarray(job.schedule(k), y.dtype), row, k, now.rounding)


@grouped
def _next_in_doubt(job: Job, epoch: Array, bound: Array, now: Progress) -> Array:
    """Where the next visit that may correct is. Most do not, and this loop passes them with no books."""

    def is_settled(position: Array) -> Array:
        here = now._replace(position=position)
        visit = _visit(job, epoch, here, quick_dot(row_of(job.patterns.Y, _row(job, here)), now.a))
        in_doubt = job.rule.corrects(visit) | ties.may_tie(visit.score - visit.b, visit.norm2, bound)
        return ~in_doubt & (position < job.patterns.count - 1)

    return lax.while_loop(is_settled, lambda position: position + 1, now.position)


@grouped
def _score(job: Job, bound: Array, now: Progress) -> Array:
    return ties.score_one(job.patterns, _row(job, now), now.a, now.rounding, bound)


@grouped
def _step(job: Job, epoch: Array, now: Progress, score: Array) -> tuple[Array, ...]:
    visit = _visit(job, epoch, now, score)
    a, memory, rate = job.rule.step(job.patterns, now.a, now.memory, visit)
    return a, ties.accumulate(now.rounding, a), memory, rate, _length(job.rule, now.a, a, visit)


def _correct(job: Job, epoch: Array, now: Progress, score: Array) -> Progress:
    a, rounding, memory, rate, length = _step(job, epoch, now, score)
    row = _row(job, now)
    corrected = now._replace(
        a=a,
        memory=memory,
        rounding=rounding,
        travelled=now.travelled + length,
        corrections=now.corrections + 1,
        mistakes=with_row(now.mistakes, row, row_of(now.mistakes, row) + 1),
    )
    return _recorded(corrected, epoch + 1, row, score, rate)


def _length(rule: Rule, old: Array, new: Array, visit: Visit) -> Array:
    """How far a single-sample step went, from scalars if possible, which spares a sum per visit."""
    if not rule.is_gradient_step:
        return lax.stop_gradient(abs(new - old).sum())
    pull = visit.rate * rule.factor * slope(rule.criterion, visit.score, visit.b, visit.norm2)
    return abs(lax.stop_gradient(pull)) * jnp.sqrt(lax.stop_gradient(visit.norm2))


def batch(job: Job, epoch: Array, now: Progress) -> Progress:
    """Show the rule every pattern at once."""
    Y, b, norm2, _ = job.patterns
    scores, k = job.rule.known_scores(now.memory), jnp.maximum(epoch, 0).astype(Y.dtype) + 1
    if scores is None:
        scores, _ = ties.score_all(job.patterns, now.a, now.rounding)
    slopes = slope(job.rule.criterion, scores, b, norm2)
    rate = jnp.maximum(jnp.asarray(job.schedule(k), Y.dtype), 0)
    a, memory, rate = job.rule.step(job.patterns, now.a, now.memory, Visit(Y, scores, b, norm2, rate, -1, k))
    change = lax.stop_gradient(a - now.a)
    length = jnp.linalg.norm(change)
    size = rate / job.patterns.count if job.rule.batch == "mean" else rate
    terms = abs(size * slopes) @ abs(Y) if job.rule.is_gradient_step else jnp.zeros_like(a)
    carried = 0.0 if job.rule.solves else now.rounding
    unmoved = now._replace(memory=memory, position=now.position + job.patterns.count)

    def correct() -> Progress:
        corrected = unmoved._replace(
            a=a,
            rounding=ties.accumulate(carried, a) + ties.rounding_of(terms),
            travelled=length,
            corrections=now.corrections + 1,
            mistakes=now.mistakes + (slopes != 0),
        )
        return _recorded(corrected, k, -1, -quick_max(jnp.where(job.patterns.real, -scores, -jnp.inf)), rate)

    # A sum of patterns that cancel on paper leaves only rounding, which is no correction.
    cancelled = jnp.isfinite(length) & jnp.all(abs(change) <= jnp.finfo(Y.dtype).eps * terms)
    return _halting(job, now, lax.cond(cancelled, lambda: unmoved, correct))
