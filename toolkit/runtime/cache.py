"""Compiled code for ordinary calls, kept in memory and on disk, and bounded in both."""

import hashlib
import io
import os
import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import jax
import jaxlib
import numpy as np
from jax.experimental.serialize_executable import deserialize_and_load, serialize
from jaxlib import lapack, xla_client

from toolkit.runtime import disk, xla_cpu
from toolkit.runtime.devices import cores, in_float64, tracing_for
from toolkit.runtime.functions import Code

T = TypeVar("T")

MAX_PROGRAMS = 128
"""Enough for every phase of the SVM on every rung of the ladder. Each takes a few megabytes."""


class Program(NamedTuple):
    """All that decides what is compiled."""

    function: Callable[..., Any]
    settings: tuple[tuple[str, Any], ...]
    structure: Any
    arrays: tuple[tuple[tuple[int, ...], Any], ...]
    solver: bool


def call(function: Callable[..., T], args: Any, settings: dict[str, Any], device: Any, solver: bool) -> T:
    """`function(*args, **settings)`, compiled. The function must be at the top level of its module."""
    leaves, structure = jax.tree.flatten(args)
    leaves = [leaf if isinstance(leaf, np.ndarray | jax.Array) else np.asarray(leaf) for leaf in leaves]
    arrays = tuple((leaf.shape, leaf.dtype) for leaf in leaves)
    program = Program(function, tuple(settings.items()), structure, arrays, solver)
    with in_float64():
        with _lock_of(program):
            compiled = executable(program, device)
        return compiled(*leaves)


@lru_cache(MAX_PROGRAMS)
def _lock_of(program: Program) -> Any:
    """Threads that want the same program wait for one of them to compile it. No other thread waits."""
    return threading.RLock()


@lru_cache(MAX_PROGRAMS)
def executable(program: Program, device: Any) -> Any:
    home, name, codes = disk.folder(), None, dict[str, Code]()
    with suppress(Exception):  # whatever goes wrong with an entry, compiling is the remedy
        name = None if home is None else _entry_name(program, device, codes)
        if home and name and (content := disk.read(home, name)):
            return _load(content, codes, device)
    compiled = _compile(program, device)
    if home and name:
        with suppress(Exception):  # code that calls back into Python cannot be stored, for one
            disk.write(home, name, _dumps(serialize(compiled), codes))
    return compiled


def _entry_name(program: Program, device: Any, codes: dict[str, Code]) -> str | None:
    name = hashlib.sha256(_dumps((program, _environment(device)), codes)).hexdigest()
    return name if all(code.portable for code in codes.values()) else None


def _compile(program: Program, device: Any) -> Any:
    cpu = device.platform == "cpu"

    def flat(*leaves: Any) -> Any:
        return program.function(*jax.tree.unflatten(program.structure, leaves), **dict(program.settings))

    flat.__name__ = program.function.__name__
    inputs = [jax.ShapeDtypeStruct(*array) for array in program.arrays]
    with tracing_for(cpu=cpu), jax.default_device(device):
        lowered = jax.jit(flat).lower(*inputs)
    return xla_cpu.compile_with(lowered, xla_cpu.compiler_options(program.solver) if cpu else {})


def _dumps(value: Any, codes: dict[str, Code]) -> bytes:
    """A pickle in which users' functions stand by their digests. It enters them in `codes`."""

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: Any) -> str | None:
            return codes.setdefault(part.digest, part).digest if isinstance(part, Code) else None

    pickler = Pickler(file := io.BytesIO())
    pickler.fast = True  # no memo, so that equal values give equal bytes
    pickler.dump(value)
    return file.getvalue()


def _load(content: bytes, codes: dict[str, Code], device: Any) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, digest: str) -> Code:
            return codes[digest]

    if b"lapack_" in content:  # JAX starts LAPACK only when it lowers a call to it, and crashes without it
        lapack.prepare_lapack_call("potrf_ffi", np.float64)
    serialized, inputs, outputs = Unpickler(io.BytesIO(content)).load()
    return deserialize_and_load(
        serialized, inputs, outputs, backend=device.client, execution_devices=[device]
    )


def _source_digest() -> str:
    package = Path(__file__).parents[1]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(package.rglob("*.py")))).hexdigest()


_SOURCE = _source_digest()
"""Read on import, since the files may be edited or upgraded while this process runs the old code."""


@cache
def _hardware(device: Any) -> tuple[Any, ...]:
    """The fingerprint covers the processor's instruction sets. XLA divides its work by the count of cores."""
    fingerprint = xla_client.get_topology_for_devices([device]).fingerprint()
    return fingerprint, cores(), device.id, device.device_kind, device.client.platform_version


def _environment(device: Any) -> str:
    """What else compiled code depends on."""
    versions = sys.version, jax.__version__, jaxlib.__version__, np.__version__
    settings = os.environ.get("XLA_FLAGS"), sorted(jax.config.values.items())
    return repr((_SOURCE, versions, settings, _hardware(device)))
