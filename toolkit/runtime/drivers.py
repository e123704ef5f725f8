"""Two ways to run a solver's phases and loops: inside one compiled program, or from Python."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import jax
from jax import lax

from toolkit.runtime import cache
from toolkit.runtime.devices import in_float64
from toolkit.runtime.types import Array

T = TypeVar("T")

WORK_PER_CALL = 5e8
"""The numbers that one compiled call may read: a fraction of a second. Between calls, Ctrl-C is answered."""
QUIET_SECONDS = 2
"""Only longer work shows its progress."""


class Driver:
    """Runs everything in line, as part of the program that is being traced."""

    def run(self, function: Callable[..., T], *args: Any, **settings: Any) -> T:
        """One phase. Its `settings` are fixed at compile time."""
        return function(*args, **settings)

    def loop(self, pending: Callable[[T], Array], body: Callable[[T], T], state: T) -> T:
        """A while loop whose body is made of phases."""
        return lax.while_loop(pending, body, state)

    def repeat(
        self, pending: Callable[[T], Array], step: Callable[..., T], given: Any, state: T, work: int
    ) -> T:
        """A while loop of short steps, `step(given, state)`, each of which reads about `work` numbers."""
        return lax.while_loop(pending, partial(step, given), state)


INLINE = Driver()


def _some_steps(given: Any, state: T, most: Array, *, pending: Any, step: Any) -> T:
    return lax.while_loop(
        lambda carry: pending(carry[1]) & (carry[0] < most),
        lambda carry: (carry[0] + 1, step(given, carry[1])),
        (0, state),
    )[1]


@dataclass(frozen=True)
class FromPython(Driver):
    """Compiles each phase when it is first needed, and answers Ctrl-C between calls."""

    device: Any
    solver: bool
    """Whether its programs have many light operations, and not a few heavy ones."""
    tick: Callable[[], Any] = lambda: None

    def run(self, function: Callable[..., T], *args: Any, **settings: Any) -> T:
        return cache.call(function, args, settings, self.device, self.solver)

    def loop(self, pending: Callable[[T], Array], body: Callable[[T], T], state: T) -> T:
        while pending(state):
            state = body(state)
            self.tick()
        return state

    def repeat(
        self, pending: Callable[[T], Array], step: Callable[..., T], given: Any, state: T, work: int
    ) -> T:
        most = 1 + int(WORK_PER_CALL / work)
        return self.loop(
            pending, lambda s: self.run(_some_steps, given, s, most, pending=pending, step=step), state
        )

    def put(self, tree: T) -> T:
        """Move arrays to the device once, ahead of many calls."""
        with in_float64():
            return jax.device_put(tree, self.device)

    @contextmanager
    def showing_progress(self, title: str) -> Iterator["FromPython"]:
        if sys.stderr is None or not sys.stderr.isatty():
            yield self
            return
        from tqdm import tqdm

        with tqdm(desc=title, unit=" steps", delay=QUIET_SECONDS, leave=False) as bar:
            yield replace(self, tick=bar.update)
