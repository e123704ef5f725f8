"""Ordinary or traced: decided once, where a call enters the toolkit.

|              | An ordinary call                           | A call with a traced argument  |
|--------------|--------------------------------------------|--------------------------------|
| Precision    | float64                                    | That of X, or JAX's default    |
| Arrays       | NumPy's, padded to a shape of the ladder   | JAX's, as they are             |
| Device       | The quickest for the work                  | The caller's                   |
| Compiled     | Once, and kept                             | As part of the caller's code   |

An entry point prepares its inputs with the boundary's `xp`, `shape` and `pad`, and hands them to `run`. From
there on, both kinds of call take the same code.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias, TypeVar

import jax
import jax.numpy as jnp
import numpy as np

from toolkit.runtime import shapes
from toolkit.runtime.devices import device_for, precise
from toolkit.runtime.drivers import FromPython
from toolkit.runtime.functions import Function
from toolkit.runtime.packing import packed
from toolkit.runtime.transforms import on_callers_platform
from toolkit.runtime.types import Array
from toolkit.runtime.xla_cpu import aligned_zeros

T = TypeVar("T")

LIST_SAMPLE = 64
"""Only so many items of a list are searched for tracers, since a list may hold all of a user's data."""


def is_traced(*values: Any) -> bool:
    """For the input checks and the boundary alone."""
    sampled = [value[:LIST_SAMPLE] if isinstance(value, list) else value for value in values]
    return any(issubclass(kind, jax.core.Tracer) for kind in set(map(type, jax.tree.leaves(sampled))))


def float_type(X: Any) -> Any:
    """The dtype of a traced call: that of a traced X, else JAX's default."""
    if isinstance(X, jax.core.Tracer) and jnp.issubdtype(X.dtype, jnp.floating):
        return jnp.promote_types(X.dtype, jnp.float32)
    return jnp.result_type(float)


class _Boundary:
    traced: bool
    xp: Any
    dtype: Any

    def convert(self, tree: T) -> T:
        """Arrays and users' functions in the call's precision."""

        def converted(leaf: Any) -> Any:
            if isinstance(leaf, Function):
                return leaf.in_type(self.dtype)
            array = self.xp.asarray(leaf)
            return self.xp.asarray(array, self.dtype) if array.dtype.kind == "f" else array

        return jax.tree.map(converted, tree, is_leaf=lambda node: isinstance(node, Function))


class Ordinary(_Boundary):
    """A call on concrete values."""

    traced = False
    xp = np
    dtype = np.dtype(np.float64)

    def shape(self, rows: int, columns: int, stepped: bool = False) -> tuple[int, int]:
        """The shape to pad a matrix to. It is `stepped` if loops will mostly take it row by row."""
        return (shapes.stepped_shape if stepped else shapes.padded_shape)(rows, columns)

    def filled(self, rows: int) -> int | None:
        """For compiled code, how many rows are not padding. None stands for all of them."""
        return rows

    def rows_in_use(self, array: Array) -> np.ndarray:
        """The rows of `array` that may not be zero. There is always one."""
        used = np.flatnonzero(array.reshape(len(array), -1).any(1))
        return used if len(used) else np.zeros(1, int)

    def pad(self, array: Array, *shape: int, first: float | None = None) -> Array:
        """A copy of `array` filled out to `shape` with zeros, after a `first` column if one is given."""
        padded = aligned_zeros(shape) if len(shape) == 2 else np.zeros(shape, array.dtype)
        if first is None:
            padded[tuple(map(slice, array.shape))] = array
        else:
            padded[: len(array), 0] = first
            padded[: len(array), 1 : array.shape[1] + 1] = array
        return padded

    def driver(self, parallel_work: float = 0, *, solver: bool = True) -> FromPython:
        """Runs compiled code on the device that suits so much arithmetic, if it can all be done at once."""
        return FromPython(device_for(parallel_work), solver)

    def run(self, function: Callable[..., T], *args: Any, parallel_work: float = 0, **settings: Any) -> T:
        """`function(*args, **settings)` as compiled code, with its results as `fetch` gives them."""
        return self.fetch(self.driver(parallel_work, solver=False).run(function, *args, **settings))

    def solve(self, function: Callable[..., T], *args: Any, **settings: Any) -> T:
        """`run` for a solver on a small problem. Its results come as one array, since each has a cost."""
        return self.driver().run(packed, *args, compute=function, **settings).unpacked()

    def map_rows(
        self,
        function: Callable[..., Array],
        rows: Array,
        *args: Any,
        sizes: tuple[int, ...],
        width: int,
        work: float,
    ) -> Array:
        """`function(rows, *args)` with one result per row, in bands that are padded to one of `sizes`.

        `work` is the arithmetic for one row.
        """
        driver, parts = self.driver(work * len(rows), solver=False), []
        given = driver.put(args) if len(rows) > sizes[-1] else args
        for start in range(0, len(rows), sizes[-1]):
            band = rows[start : start + sizes[-1]]
            height = next(size for size in sizes if size >= len(band))
            parts.append(np.asarray(driver.run(function, self.pad(band, height, width), *given)))
        return np.concatenate(parts)[: len(rows)]

    def fetch(self, tree: T) -> T:
        """NumPy views, since a float64 JAX array drops to float32 outside x64. Counts become Python's."""

        def fetched(leaf: Array) -> Any:
            array = np.asarray(leaf)
            return array.item() if array.ndim == 0 and array.dtype.kind != "f" else array[()]

        return jax.tree.map(fetched, tree)

    def matmul(self, A: Array, B: Array) -> Array:
        """A product in full precision, outside compiled code."""
        return np.asarray(A) @ np.asarray(B)

    def squared_lengths(self, rows: Array) -> Array:
        return np.einsum("ij,ij->i", rows, rows)


@partial(jax.jit, static_argnums=(0, 1, 2))
@precise
def _staged(function: Callable[..., T], settings: tuple[tuple[str, Any], ...], solver: bool, *args: Any) -> T:
    bound = partial(function, **dict(settings))
    return bound(*args) if solver else on_callers_platform(bound, *args)


@dataclass(frozen=True)
class Traced(_Boundary):
    """A call under `jit`, `vmap`, `grad` or `jvp`. `Ordinary` explains each method."""

    traced = True
    xp = jnp
    dtype: Any

    def shape(self, rows: int, columns: int, stepped: bool = False) -> tuple[int, int]:
        return rows, columns

    def filled(self, rows: int) -> int | None:
        return None  # loops then have fixed lengths, which `jax.grad` needs

    def rows_in_use(self, array: Array) -> np.ndarray:
        return np.arange(len(array))

    def pad(self, array: Array, *shape: int, first: float | None = None) -> Array:
        array = self.convert(array)
        if first is not None:
            array = jnp.pad(array, ((0, 0), (1, 0)), constant_values=first)
        return jnp.pad(array, [(0, new - old) for new, old in zip(shape, array.shape)])

    def run(self, function: Callable[..., T], *args: Any, parallel_work: float = 0, **settings: Any) -> T:
        return _staged(function, tuple(settings.items()), False, *self.convert(args))

    def solve(self, function: Callable[..., T], *args: Any, **settings: Any) -> T:
        """`run` for a function built on `differentiable`, which sees to the platform itself."""
        return _staged(function, tuple(settings.items()), True, *self.convert(args))

    def map_rows(
        self,
        function: Callable[..., Array],
        rows: Array,
        *args: Any,
        sizes: tuple[int, ...],
        width: int,
        work: float,
    ) -> Array:
        return self.run(function, rows, *args)

    def matmul(self, A: Array, B: Array) -> Array:
        return jnp.matmul(*self.convert((A, B)), precision="highest")

    def squared_lengths(self, rows: Array) -> Array:
        return jnp.einsum("ij,ij->i", rows, rows, precision="highest")


Boundary: TypeAlias = Ordinary | Traced


def boundary(X: Any, *others: Any) -> Boundary:
    """The boundary for a call on the checked data X and these other arguments."""
    return Traced(float_type(X)) if is_traced(X, *others) else Ordinary()
