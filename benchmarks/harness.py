"""Times each side of a case in a fresh process, so that its first call and its peak memory are its own."""

import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import numpy as np

WARM_SECONDS = 1
"""Warm calls repeat for about this long. The quickest counts."""
WARM_CALLS, SLOW_SECONDS = 3, 5
"""There are at least so many, unless they have taken this long. A peer that slow is timed only once."""


class Side(NamedTuple):
    call: Callable[[], Any]
    answer: Callable[[Any], Any] = np.asarray
    """Turns the call's result into numbers to compare. It is not timed."""


def same(ours: Any, theirs: Any) -> bool:
    return bool(np.abs(ours - theirs).max() <= 1e-7 * np.abs(theirs).max())


def no_worse(ours: Any, theirs: Any) -> bool:
    """For objectives to minimise: close to the peer's, and as low to seven digits."""
    return bool(np.all(ours <= theirs + 1e-7 * np.abs(theirs)) and np.allclose(ours, theirs, rtol=0.05))


def different_jobs(ours: Any, theirs: Any) -> bool:
    """The two sides do different work, so there is no answer to compare."""
    return True


@dataclass(frozen=True)
class Case:
    label: str
    build: Callable[..., dict[str, Side]]
    """From a random generator and `arguments` to the sides by name, the toolkit's first."""
    arguments: tuple[Any, ...] = ()
    agree: Callable[[Any, Any], bool] = same


class Measure(NamedTuple):
    name: str
    sides: int
    first: float
    warm: float
    megabytes: float
    answer: Any


def measure(case: Case, index: int, seed: int) -> Measure:
    cache = tempfile.TemporaryDirectory()  # so that the first call is the first ever
    os.environ["XDG_CACHE_HOME"] = cache.name
    sides = case.build(np.random.default_rng(seed), *case.arguments)
    name, side = list(sides.items())[index]
    times: list[float] = []
    while sum(times[1:]) < (WARM_SECONDS if len(times) > WARM_CALLS else SLOW_SECONDS):
        start = time.perf_counter()
        result = jax.block_until_ready(side.call())
        times.append(time.perf_counter() - start)
        if index and case.agree is not different_jobs and times[0] > SLOW_SECONDS:
            times.append(times[0])
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    return Measure(name, len(sides), times[0], min(times[1:]), megabytes, side.answer(result))


def linear_data(rng: np.random.Generator, rows: int, features: int, flipped: float = 0) -> tuple[Any, Any]:
    X = rng.normal(size=(rows, features))
    scores = X @ rng.normal(size=features)
    return X, np.where((scores > np.median(scores)) != (rng.random(rows) < flipped), 1.0, -1.0)
