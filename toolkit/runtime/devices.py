"""Which device an ordinary call runs on, and the precision and platform that code is traced for."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar

import jax

T = TypeVar("T")

WORTH_A_GPU = 1e11
"""The multiplications, in one piece of work, from which a GPU pays for its far slower compiling."""

_for_cpu = ContextVar("for_cpu", default=True)


def default_device() -> Any:
    """JAX's own choice, which follows `jax.default_device`."""
    chosen = jax.config.jax_default_device  # type: ignore[attr-defined]
    return jax.local_devices(backend=chosen)[0] if isinstance(chosen, str | None) else chosen


def device_for(parallel_work: float) -> Any:
    """The CPU, unless JAX has an accelerator and there is enough work that it can do at once."""
    device = default_device()
    allowed = (jax.config.jax_platforms or "cpu").split(",")  # type: ignore[attr-defined]
    if device.platform == "cpu" or parallel_work >= WORTH_A_GPU or "cpu" not in allowed:
        return device
    return jax.local_devices(backend="cpu")[0]


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_cpu() -> bool:
    """Whether the code being traced is meant for a CPU. This decides speed alone, never an answer."""
    return _for_cpu.get()


@contextmanager
def tracing_for(*, cpu: bool) -> Iterator[None]:
    """A CPU has full precision in its products anyway, and asking for it there turns off the quickest."""
    token = _for_cpu.set(cpu)
    try:
        with jax.default_matmul_precision(None if cpu else "highest"):
            yield
    finally:
        _for_cpu.reset(token)


def precise(function: Callable[..., T]) -> Callable[..., T]:
    """`function` with full precision in its products, which a GPU would otherwise round to TF32.

    A derivative rule needs its own, since it is traced after the call to its function has ended.
    """

    @wraps(function)
    def with_full_precision(*args: Any, **kwargs: Any) -> T:
        with jax.default_matmul_precision("highest"):
            return function(*args, **kwargs)

    return with_full_precision


@contextmanager
def in_float64() -> Iterator[None]:
    """Compute at once and in float64, even inside a caller's `jit`."""
    with jax.enable_x64(True), jax.core.eval_context(), jax.disable_jit(False):
        yield
