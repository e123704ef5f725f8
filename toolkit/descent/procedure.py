"""From a user's arguments to a `Run`: the job, the calls into the loop, and the status."""

import sys
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from toolkit.checks import check_batch, check_data, check_flag, column_names
from toolkit.descent import loop
from toolkit.descent.journal import capacity_for
from toolkit.descent.loop import Outcome
from toolkit.descent.newton import Newton
from toolkit.descent.options import (
    DEFAULT_EPOCHS,
    Options,
    budget_of,
    drawing_seed,
    order_of,
    schedule_of,
    start_of,
    tolerance,
)
from toolkit.descent.rules import Rule
from toolkit.descent.run import Run, Training
from toolkit.descent.steps import Job
from toolkit.patterns import Patterns, sign_patterns
from toolkit.results import Status, first_status
from toolkit.runtime import WORK_PER_CALL, Array, Boundary, Ordinary, as_criterion, boundary, work_of
from toolkit.scaling import standardising
from toolkit.witness import confirmed, normalised

VISIT_WORK, PASS_WORK = 20, 2000
"""What a visit and a pass cost besides their patterns, as numbers read."""


def _run_in_pieces(call: Ordinary, job: Job, capacity: int) -> Outcome:
    """Call the loop a moment at a time, so that Ctrl-C is answered."""
    (height, width), rule = job.patterns.Y.shape, job.rule
    step_work = rule.step_work(height, width) + (job.seed is not None) * height * (width + VISIT_WORK)
    pass_work = job.patterns.count * (width + VISIT_WORK + work_of(rule.criterion)) + PASS_WORK
    passes, corrections = (1 + int(WORK_PER_CALL / work) for work in (pass_work, step_work))
    driver = call.driver(parallel_work=rule.parallel_work(height, width))
    state, last_pass, pause, budget = None, passes, corrections, job.max_epochs
    most = job.max_corrections or sys.maxsize
    while True:
        pause = min(pause, most)
        outcome = driver.run(loop.advance, job, state, min(last_pass, budget), pause, capacity=capacity)
        stopped, epoch, made = call.fetch(
            (outcome.state.stopped, outcome.state.epoch, outcome.state.now.corrections)
        )
        if stopped or epoch == budget or made == most:
            return _fetch(call, outcome)
        job, state = driver.put(job) if state is None else job, outcome.state
        last_pass, pause = epoch + passes, made + corrections


def _fetch(call: Ordinary, outcome: Outcome) -> Outcome:
    """Without what only the loop needs, or the journal's empty slots."""
    state = outcome.state._replace(now=outcome.state.now._replace(memory=None), threshold=None)
    outcome = call.fetch(outcome._replace(state=state))
    now = outcome.state.now
    if now.journal is not None:
        now = now._replace(
            journal=now.journal._replace(slots=now.journal.slots[: now.corrections + 1].copy())
        )
    return outcome._replace(state=outcome.state._replace(now=now))


def _status(call: Boundary, outcome: Outcome, refuted: Array) -> Any:
    return first_status(
        call,
        (call.xp.isnan(outcome.lowest_score) | outcome.unbounded, Status.DIVERGED),
        (outcome.reached, Status.CONVERGED),
        (refuted, Status.NOT_SEPARABLE),
        (outcome.diverged, Status.DIVERGED),
        (outcome.state.stopped, Status.STALLED),
    )


def _judged_again(call: Boundary, outcome: Outcome, a: Array, patterns: Patterns) -> Outcome:
    """For the user's own weights and patterns, whose rounding can undo what held on standardised columns."""
    scores = call.matmul(patterns.Y[: patterns.count, : len(a)], a)
    errors = call.xp.maximum(outcome.errors, (scores <= 0).sum())
    errors = errors if call.traced else int(errors)
    return outcome._replace(errors=errors, reached=outcome.reached & (errors == outcome.errors))


def _solve(call: Boundary, job: Job, options: Options) -> Outcome:
    (rows, width), record = job.patterns.Y.shape, options.get("record")
    if isinstance(call, Ordinary):
        # Making room for a long path would take as long as a few solves.
        short = job.rule.solves and job.max_epochs <= DEFAULT_EPOCHS
        capacity = capacity_for(width, DEFAULT_EPOCHS) if short else capacity_for(width)
        return _run_in_pieces(call, job, capacity if record or record is None else 0)
    capacity = capacity_for(width, job.max_epochs * (1 if job.rule.batch else rows)) if record else 0
    # With a budget of the caller's own, the run may be meant to end short of the minimum.
    implicit = isinstance(job.rule, Newton) and not options.keys() & {"max_epochs", "max_corrections"}
    return call.solve(loop.whole_run, job, max_epochs=job.max_epochs, capacity=capacity, implicit=implicit)


def _witness(call: Boundary, outcome: Outcome, X: Array, signs: Array, offset: bool) -> Array | None:
    if outcome.witness is None:
        return None
    witness = normalised(outcome.witness[: len(X)], signs, offset)
    if call.traced:
        return witness
    return confirmed(X, signs, witness, offset) if witness.any() and not outcome.reached else None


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
    names, (X, signs, classes) = column_names(X), check_data(X, labels, options.get("positive"))
    (rows, features), offset = X.shape, options.get("offset", True)
    rule = replace(rule, batch=check_batch(rule.batch))
    rule.check_width(features + 1)
    ready = replace(rule, criterion=as_criterion(rule.criterion))
    schedule, seed = schedule_of(rate), drawing_seed(rule, options)
    max_epochs, max_corrections = budget_of(options)

    call = boundary(X, signs, b, ready, schedule, shortest_step, *options.values())
    patterns = trained = sign_patterns(call, X, signs, b, offset)
    start, scaling = start_of(call, options.get("start"), features, offset), None
    if check_flag(options.get("scale", False), "scale"):
        scaling = standardising(X, offset)
        trained = sign_patterns(call, scaling.rows(X), signs, b, offset)
        start = scaling.from_user(start)
    height, width = patterns.Y.shape
    order = order_of(call, options.get("order"), options.get("seed"), rows, height) if seed is None else None
    job = Job(
        rule=ready,
        patterns=trained,
        schedule=schedule,
        start=call.pad(start, width),
        order=None if order is None else call.pad(order, height),
        seed=seed,
        max_epochs=max_epochs,
        max_corrections=max_corrections,
        tol=tolerance(call, options.get("tol")),
        shortest_step=shortest_step,
        cheap_to_test=rows * (features + 1) <= loop.CHEAP_TEST,
    )
    outcome = _solve(call, job, options)

    a, now = call.xp.array(outcome.a[: features + 1]), outcome.state.now
    if scaling is not None:
        with np.errstate(all="ignore"):  # diverged weights overflow
            a = scaling.to_user(a)
            outcome = _judged_again(call, outcome, a, patterns)
    witness = _witness(call, outcome, X, signs, offset)
    return Run(
        name=name,
        classes=classes,
        status=_status(call, outcome, witness is not None and witness.any()),
        errors=outcome.errors,
        names=names,
        a=a,
        lowest_score=outcome.lowest_score,
        unbounded=outcome.unbounded,
        corrections=now.corrections,
        epochs=outcome.state.epoch + (now.position > 0),
        mistakes=call.xp.array(now.mistakes[:rows]),
        order=order,
        witness=witness,
        journal=now.journal,
        last=call.xp.array(now.a[: features + 1]),
        scaling=scaling,
        loss=(ready.criterion, b) if np.ndim(b) == 0 else None,
        problem=None if call.traced else Training(rule, patterns, offset, signs, trained, seed is not None),
    )
