"""From a user's arguments to a `Run`: the checks, the calls into the loop, and the status."""

from dataclasses import replace
from typing import Any, TypedDict, Unpack

import jax
import jax.numpy as jnp
import numpy as np

from toolkit import schedules
from toolkit.checks import (
    check_count,
    check_labels,
    check_matrix,
    check_number,
    check_order,
    check_seed,
    check_vector,
    column_names,
    require,
)
from toolkit.descent import loop
from toolkit.descent.journal import capacity_for
from toolkit.descent.loop import Derived, Outcome
from toolkit.descent.rules import Rule
from toolkit.descent.run import Run, Training
from toolkit.descent.steps import Job
from toolkit.patterns import sign_patterns
from toolkit.results import Status, first_status
from toolkit.runtime import WORK_PER_CALL, Array, Boundary, Ordinary, as_argument, boundary, work_of
from toolkit.witness import confirmed, normalised

DEFAULT_TOL, TOL_ROUNDINGS = 1e-8, 30
"""The default `tol` is the greater of this and so many roundings, which float32 can still reach."""
VISIT_WORK, PASS_WORK = 20, 2000
"""What a visit and a pass cost besides their patterns, as numbers read."""


class Options(TypedDict, total=False):
    """What every procedure takes besides its rate and b."""

    start: Any
    """The first (offset, weights). Zero by default."""
    max_epochs: int
    """The most passes, or steps for a batch."""
    tol: float | None
    """How small the gradient or the steps must get, relative to their start. 1e-8 by default."""
    offset: bool
    """False for a plane through the origin."""
    record: bool | None
    """Whether to keep the path. By default an ordinary call does and a traced call does not."""
    positive: Any
    """The label of the positive class. By default, the greater one."""
    order: Any
    """The rows in the order to visit them on every pass."""
    seed: int | None
    """Draws that order at random."""


def _schedule(rate: Any) -> Any:
    if isinstance(rate, Derived):
        return rate
    if not callable(rate):
        return schedules.constant(rate)
    schedule = as_argument(rate, "schedule", ())
    check_number(boundary(None, schedule).run(_rate_at, schedule, 1.0), "The schedule's rate at k = 1")
    return schedule


def _rate_at(schedule: Any, k: Array) -> Array:
    return schedule(k)


def _start(call: Boundary, start: Any, features: int, offset: bool) -> Array:
    if start is None:
        return np.zeros(features + 1)
    if not offset and np.shape(start) == (features,):
        return call.xp.append(0.0, check_vector(start, "start", features, "the weights"))
    start = check_vector(start, "start", features + 1, "the offset, then the weights")
    if not offset:
        require(start[0] == 0, lambda: f"With offset=False the start's offset must be 0, not {start[0]:g}.")
    return start


def _draws(seed: Array, count: int) -> Array:
    """The first draws do not depend on the count, so padding does not change the order."""
    with jax.threefry_partitionable(True):
        return jax.random.bits(jax.random.key(seed), (count,), jnp.uint32)


def _order(call: Boundary, order: Any, seed: Any, rows: int, height: int) -> Array | None:
    if order is not None and seed is not None:
        raise ValueError("Give order or seed, not both.")
    if seed is not None:
        return call.run(_draws, check_seed(seed), count=height)[:rows].argsort(stable=True)
    return None if order is None else check_order(order, rows)


def _run_in_pieces(call: Ordinary, job: Job, capacity: int) -> Outcome:
    """Call the loop a moment at a time, so that Ctrl-C is answered."""
    (height, width), rule = job.patterns.Y.shape, job.rule
    step_work = rule.step_work(height, width)
    pass_work = job.patterns.count * (width + VISIT_WORK + work_of(rule.criterion)) + PASS_WORK
    passes, corrections = (1 + int(WORK_PER_CALL / work) for work in (pass_work, step_work))
    driver = call.driver(parallel_work=rule.batch * step_work)
    state, last_pass, pause, budget = None, passes, corrections, job.max_epochs
    while True:
        outcome = driver.run(loop.advance, job, state, min(last_pass, budget), pause, capacity=capacity)
        stopped, epoch, made = call.fetch(
            (outcome.state.stopped, outcome.state.epoch, outcome.state.now.corrections)
        )
        if stopped or epoch == budget:
            return _without_empty_slots(call.fetch(outcome))
        job, state = driver.put(job) if state is None else job, outcome.state
        last_pass, pause = epoch + passes, made + corrections


def _without_empty_slots(outcome: Outcome) -> Outcome:
    now = outcome.state.now
    if now.journal is not None:
        now = now._replace(
            journal=now.journal._replace(slots=now.journal.slots[: now.corrections + 1].copy())
        )
    return outcome._replace(state=outcome.state._replace(now=now))


def _status(call: Boundary, outcome: Outcome, refuted: Array) -> Any:
    return first_status(
        call,
        (call.xp.isnan(outcome.lowest_score), Status.DIVERGED),
        (outcome.reached, Status.CONVERGED),
        (refuted, Status.NOT_SEPARABLE),
        (outcome.diverged, Status.DIVERGED),
        (outcome.state.stopped, Status.STALLED),
    )


def run_rule(
    name: str,
    rule: Rule,
    X: Any,
    labels: Any,
    b: Any,
    rate: Any,
    shortest_step: Any = None,
    /,
    **options: Unpack[Options],
) -> Run:
    """Run `rule`, whose criterion is still the user's plain function, on the user's data."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"{name} takes no argument {unknown.pop()!r}.")
    names, X = column_names(X), check_matrix(X)
    signs, classes = check_labels(labels, len(X), options.get("positive"))
    (rows, features), offset, tol = X.shape, options.get("offset", True), options.get("tol")
    max_epochs = check_count(options.get("max_epochs", 1000), "max_epochs")
    ready, schedule = (
        replace(rule, criterion=as_argument(rule.criterion, "criterion", (), (), ())),
        _schedule(rate),
    )

    call = boundary(X, signs, b, ready, schedule, shortest_step, *options.values())
    patterns = sign_patterns(call, X, signs, b, offset)
    height, width = patterns.Y.shape
    order = _order(call, options.get("order"), options.get("seed"), rows, height)
    default_tol = max(DEFAULT_TOL, TOL_ROUNDINGS * float(np.finfo(call.dtype).eps))
    job = Job(
        rule=ready,
        patterns=patterns,
        schedule=schedule,
        start=call.pad(_start(call, options.get("start"), features, offset), width),
        order=None if order is None else call.pad(order, height),
        max_epochs=max_epochs,
        tol=default_tol if tol is None else check_number(tol, "tol", zero=True),
        shortest_step=shortest_step,
        cheap_to_test=rows * (features + 1) <= loop.CHEAP_TEST,
    )
    record = options.get("record")
    if isinstance(call, Ordinary):
        outcome = _run_in_pieces(call, job, capacity_for(width) if record or record is None else 0)
    else:
        capacity = capacity_for(width, max_epochs * (1 if rule.batch else rows)) if record else 0
        outcome = call.solve(loop.whole_run, job, max_epochs=max_epochs, capacity=capacity)

    now, witness = outcome.state.now, None
    if outcome.witness is not None:
        witness = normalised(outcome.witness[:rows], signs, offset)
        if not call.traced:
            witness = confirmed(X, signs, witness, offset) if witness.any() and not outcome.reached else None
    return Run(
        name=name,
        classes=classes,
        status=_status(call, outcome, witness is not None and witness.any()),
        errors=outcome.errors,
        names=names,
        lowest_score=outcome.lowest_score,
        a=call.xp.array(outcome.a[: features + 1]),
        corrections=now.corrections,
        epochs=outcome.state.epoch,
        mistakes=call.xp.array(now.mistakes[:rows]),
        order=order,
        witness=witness,
        journal=now.journal,
        last=call.xp.array(now.a[: features + 1]),
        problem=None if call.traced else Training(rule, patterns, offset, signs),
    )
