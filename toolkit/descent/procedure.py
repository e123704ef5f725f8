"""From a user's arguments to a `Run`: checks, precision, and the calls into the loop."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypedDict, Unpack

import jax
import jax.numpy as jnp
import numpy as np

from toolkit import schedules
from toolkit.descent import loop
from toolkit.descent.journal import Journal, capacity_for
from toolkit.descent.rules import UNFINISHED, Rule, stable_rate
from toolkit.descent.run import Problem, Run
from toolkit.descent.walk import Job
from toolkit.patterns import (
    Patterns,
    any_traced,
    check_count,
    check_labels,
    check_matrix,
    check_number,
    check_vector,
    float_type,
    pad,
    sign_patterns,
)
from toolkit.results import Status
from toolkit.runtime import Array, floats_as, is_traced, precision, program

WORK_PER_CALL = 1e9
"""Entries of the data that one compiled call may read. Between calls, Python can answer Ctrl-C."""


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


@dataclass(frozen=True)
class Derived:
    """A rate that follows from the data: this multiple of `stable_rate`, or 1 without curvature."""

    multiple: float = 1.0


def _schedule(rate: Any, dtype: Any) -> Callable[..., Array] | Derived:
    if isinstance(rate, Derived):
        return rate
    schedule = program(rate if callable(rate) else schedules.constant(rate), "schedule", (), dtype=dtype)
    if callable(rate) and not is_traced(schedule):
        with precision():
            check_number(rate(1.0), "The schedule's rate at k = 1")
    return schedule


def _derive(rate: Derived, rule: Rule, patterns: Patterns, traced: bool) -> Callable[..., Array]:
    stable = stable_rate(rule.criterion, patterns, rule.batch)
    xp, stable = (jnp, stable) if traced else (np, float(stable))
    return schedules.constant(
        xp.where(xp.isfinite(stable) & (stable > 0), stable * rate.multiple / rule.factor, 1.0)
    )


def _start(start: Any, features: int, offset: bool) -> Array:
    if start is None:
        return np.zeros(features + 1)
    if not offset and np.shape(start) == (features,):
        start = (jnp if any_traced(start) else np).append(
            0.0, check_vector(start, "start", features, "the weights")
        )
    start = check_vector(start, "start", features + 1, "the offset, then the weights")
    if not offset and not is_traced(start) and start[0]:
        raise ValueError(f"With offset=False the start's offset must be 0, not {start[0]:g}.")
    return start


def _order(order: Any, seed: Any, rows: int, padded: int) -> Array | None:
    if order is not None and seed is not None:
        raise ValueError("Give order or seed, not both.")
    if seed is not None:
        if not is_traced(seed):
            check_count(seed, "seed", least=0)
        key = jax.random.key(seed if is_traced(seed) else np.uint32(int(seed) % 2**32))
        draws = jax.random.bits(key, (padded,), jnp.uint32)  # the first draws do not depend on the padding
        return (draws if is_traced(draws) else np.asarray(draws))[:rows].argsort(stable=True)
    if order is None:
        return None
    order = check_vector(order, "order", rows, "each row once")
    if not is_traced(order) and len(missing := np.setdiff1d(np.arange(rows), order)):
        raise ValueError(f"order must name each row from 0 to {rows - 1} once, but leaves out {missing[0]}.")
    return order.astype(int)


def _run_on_host(job: Job, capacity: int) -> loop.Outcome:
    passes = max(1, int(WORK_PER_CALL / (job.patterns.Y.size + 1000)))
    state, until = None, 0
    while True:
        until = min(until + passes, job.max_epochs)
        outcome = loop.advance(job, state, until, capacity)
        state = outcome.state
        if until == job.max_epochs or int(state.status) != UNFINISHED:
            return jax.tree.map(np.asarray, outcome)


def _compact(journal: Journal | None, corrections: int) -> Journal | None:
    """The journal without the slots that a short run never reached."""
    return journal and journal._replace(slots=journal.slots[: corrections + 1].copy())


def run_rule(
    name: str,
    rule: Rule,
    X: Any,
    labels: Any,
    *,
    b: Any,
    rate: Any,
    threshold: Any = None,
    **options: Unpack[Options],
) -> Run:
    """Run `rule`, whose criterion is still the user's plain function, on the user's data."""
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"{name} takes no argument {unknown.pop()!r}.")
    X = check_matrix(X)
    signs, classes = check_labels(labels, len(X), options.get("positive"))
    (rows, features), offset = X.shape, options.get("offset", True)
    max_epochs = check_count(options.get("max_epochs", 1000), "max_epochs")

    def functions(dtype: Any) -> tuple[Rule, Any]:
        return replace(
            rule, criterion=program(rule.criterion, "criterion", (), (), (), dtype=dtype)
        ), _schedule(rate, dtype)

    ready, schedule = functions(None)
    traced = any_traced(X, signs, b, ready, schedule, threshold, *options.values())
    dtype = float_type(X) if traced else None
    if traced:
        ready, schedule = functions(dtype)
    with precision(traced):
        patterns = sign_patterns(X, signs, b, offset=offset, dtype=dtype)
        height, width = patterns.Y.shape
        order = _order(options.get("order"), options.get("seed"), rows, height)
        tol = options.get("tol")
        job = Job(
            rule=ready,
            patterns=patterns,
            schedule=_derive(schedule, ready, patterns, traced)
            if isinstance(schedule, Derived)
            else schedule,
            start=pad(_start(options.get("start"), features, offset), width),
            order=None if order is None else pad(order, height),
            max_epochs=max_epochs,
            tol=max(1e-8, 30 * float(np.finfo(patterns.Y.dtype).eps))
            if tol is None
            else check_number(tol, "tol", zero=True),
            threshold=None if threshold is None else check_number(threshold, "threshold"),
        )
        record = not traced if options.get("record") is None else options["record"]
        most = max_epochs * (1 if rule.batch else rows) if traced else 2**62
        capacity = capacity_for(width, most) if record else 0
        if traced:
            job = floats_as(job, dtype)
        a, status, errors, witness, state = (
            loop.run_traced(job, max_epochs, capacity) if traced else _run_on_host(job, capacity)
        )
    walk, xp = state.walk, jnp if traced else np
    run = Run(
        name=name,
        classes=classes,
        status=status,
        errors=errors,
        a=xp.array(a[: features + 1]),
        corrections=walk.corrections,
        epochs=state.epoch,
        mistakes=xp.array(walk.mistakes[:rows]),
        order=order,
        witness=None if witness is None else xp.array(witness[:rows]),
        journal=walk.journal,
        latest=xp.concatenate([walk.notes, walk.a]),
        problem=None if traced else Problem(rule, patterns, offset),
    )
    if traced:
        return run
    return replace(
        run,
        status=Status(int(status)),
        errors=int(errors),
        corrections=int(walk.corrections),
        epochs=int(state.epoch),
        witness=run.witness if status == Status.NOT_SEPARABLE else None,
        journal=_compact(walk.journal, int(walk.corrections)),
    )
