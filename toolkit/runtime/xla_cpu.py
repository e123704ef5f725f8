"""Everything that is done for XLA's CPU compiler. Little of it is documented, and none changes an answer.

`tests/runtime/test_xla_cpu.py` checks that each hint still takes effect.
"""

import math
import re
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental.xla_metadata import set_xla_metadata
from jax.extend.core import ClosedJaxpr, Jaxpr, jaxpr_as_fun, jaxprs_in_params

from toolkit.runtime.devices import on_cpu
from toolkit.runtime.types import Array

T = TypeVar("T")

LANES = 8
"""The float64 numbers in the widest vector register."""
ALIGNMENT = 64
"""JAX reads an array in place if it starts at a multiple of this many bytes."""
SHORT_DOT = 128
"""Up to this length, the time of a dot product is mostly that of its last additions."""
SHORT_MAX = 128
"""Up to this length, a quicker maximum does not repay its compiling."""
LIBRARY_SIZE = 4096
"""XLA hands sums and products of this size to a library."""

_BEFORE_0_12 = jax.__version_info__ < (0, 12)
_LIBRARY_CALLS = re.compile(
    "scan|gather|scatter|sort|top_k|fft|conv_|cum|window|cholesky|triangular|^lu|^eig|svd|^qr|callback|debug|ffi"
)
_in_tight_loop = ContextVar("in_tight_loop", default=False)


def compiler_options(solver: bool) -> dict[str, Any]:
    """For an ordinary call. A traced one is compiled as its caller says.

    A `solver` has hundreds of light kernels, on which XLA's greater efforts only slow the compiling.
    """
    options: dict[str, Any] = {
        "xla_cpu_prefer_vector_width": 512,
        "xla_cpu_parallel_codegen_split_count": 4,  # each part takes memory maps, of which a process has few
        "xla_disable_hlo_passes": "tree_reduction_rewriter",  # it makes three kernels of each sum
        "xla_cpu_experimental_ynn_fusion_type": "LIBRARY_FUSION_TYPE_INDIVIDUAL_DOT",  # its sums are slower
    }
    if solver:
        options["xla_llvm_disable_expensive_passes"] = True
    if solver and not jax.config.values["jax_disable_most_optimizations"]:
        options["xla_backend_optimization_level"] = 1
    if solver and jax.__version_info__ < (0, 11):
        options["xla_cpu_use_fusion_emitters"] = False
    return options


def compile_with(lowered: Any, options: dict[str, Any]) -> Any:
    """Options come and go between releases of XLA. One that it does not know is left out."""
    try:
        return lowered.compile(options)
    except jax.errors.JaxRuntimeError as error:
        known = {name: value for name, value in options.items() if name not in str(error)}
        if known == options:
            raise
        return compile_with(lowered, known)


def aligned_zeros(shape: tuple[int, ...]) -> np.ndarray:
    """A float64 array that JAX can read without a copy."""
    size = math.prod(shape)
    memory = np.zeros(size + ALIGNMENT // 8)
    skip = -memory.ctypes.data % ALIGNMENT // 8
    return memory[skip : skip + size].reshape(shape)


def row_of(array: Array, index: Array) -> Array:
    """array[index], without the test for a negative index."""
    return lax.dynamic_index_in_dim(array, index, keepdims=False, allow_negative_indices=False)


def with_row(array: Array, index: Array, row: Array) -> Array:
    """array.at[index].set(row), which XLA does in place."""
    return lax.dynamic_update_index_in_dim(array, row, index, 0, allow_negative_indices=False)


def quick_dot(u: Array, v: Array) -> Array:
    """u·v, summed lane by lane and then in pairs, for a loop whose next step must wait for it."""
    if len(u) % LANES or len(u) > SHORT_DOT:
        return (u * v).sum()
    lanes = u * v if len(u) == LANES else lax.optimization_barrier((u * v).reshape(-1, LANES).sum(0))
    while len(lanes) > 1:
        lanes = jnp.add(*jnp.split(lanes, 2))
    return lanes[0]


def _in_order(bits: Array) -> Array:
    """From floats' bits to integers in the same order, or back. Only a maximum of integers is vectorised."""
    return bits ^ ((bits >> (8 * bits.dtype.itemsize - 1)) & jnp.iinfo(bits.dtype).max)


def max_of_numbers(values: Array) -> Array:
    """values.max(0), where none is NaN and no derivative is needed."""
    bits = lax.bitcast_convert_type(values, np.dtype(f"i{values.dtype.itemsize}"))
    return lax.bitcast_convert_type(_in_order(_in_order(bits).max(0)), values.dtype)


@jax.custom_jvp
def _long_max(values: Array) -> Array:
    return max_of_numbers(jnp.where(jnp.isnan(values), jnp.nan, values))  # a NaN without a sign ranks highest


_long_max.defjvp(partial(jax.jvp, jnp.max))


def quick_max(values: Array) -> Array:
    """values.max()."""
    return values.max() if len(values) <= SHORT_MAX else _long_max(values)


def near_argmax(values: Array) -> Array:
    """argmax of float32 numbers along the first axis, but for their last bits, which hold the index."""
    ordered = _in_order(lax.bitcast_convert_type(values, jnp.int32))
    index, index_bits = (
        lax.broadcasted_iota(jnp.int32, values.shape, 0),
        2 ** (len(values) - 1).bit_length() - 1,
    )
    return (ordered & ~index_bits | index).max(0) & index_bits


def _needs_library(equation: Any) -> bool:
    name, operands = equation.primitive.name, [operand.aval for operand in equation.invars]
    if name == "dot_general" and min(operand.ndim for operand in operands) > 1:
        return True
    if name.startswith(("reduce", "dot")) and operands[0].dtype.kind == "f":
        return max(operand.size for operand in operands) >= LIBRARY_SIZE
    return bool(_LIBRARY_CALLS.search(name))


def _is_plain(jaxpr: Jaxpr) -> bool:
    """Whether XLA can compile all of `jaxpr` into one function of its own."""
    return all(
        not _needs_library(equation) and all(map(_is_plain, jaxprs_in_params(equation.params)))
        for equation in jaxpr.eqns
    )


def _as_one_function(function: Callable[..., T], *args: Any) -> T:
    call = jax.jit(lambda *args: function(*args))
    leaves, tree = jax.tree.flatten(call(*args))
    if _is_plain(call.trace(*args).jaxpr.jaxpr):
        leaves[0] = set_xla_metadata(leaves[0], xla_cpu_small_call="true", inlineable="false")
    return jax.tree.unflatten(tree, leaves)


def _reading_every_input(compute: Callable[[], T]) -> T:
    """Before 0.12 the compiler aborts on a hinted call with an unused input, so one result looks at each.

    It would also stop using an input that it knew to be a constant, so those are hidden from it.
    """
    closed, shapes = jax.make_jaxpr(compute, return_shape=True)()

    def call(inputs: list[Array]) -> list[Array]:
        first, *rest = jaxpr_as_fun(ClosedJaxpr(closed.jaxpr, inputs))()
        seen = sum(jnp.any(jnp.ravel(x)[:1] != 0) for x in inputs)
        return [jnp.where(seen < 0, jnp.zeros_like(first), first), *rest]

    inputs = lax.optimization_barrier(list(closed.consts))
    return jax.tree.unflatten(jax.tree.structure(shapes), _as_one_function(call, inputs))


def tightly(compute: Callable[[], T]) -> T:
    """`compute()`, which holds a loop, with a hint that a CPU should compile it as a single function.

    Otherwise XLA dispatches its operations one by one, at up to 50 times their cost. The result's first leaf
    must change in the loop, and be used after it.
    """
    if not on_cpu():
        return compute()
    if _BEFORE_0_12:
        return _reading_every_input(compute)
    token = _in_tight_loop.set(True)
    try:
        return _as_one_function(compute)
    finally:
        _in_tight_loop.reset(token)


def tight_loop(unfinished: Callable[[T], Array], step: Callable[[T], T], state: T) -> T:
    """`lax.while_loop`, run `tightly`."""
    return tightly(lambda: lax.while_loop(unfinished, step, state))


def grouped(function: Callable[..., T]) -> Callable[..., T]:
    """Mark a function as one unit of a tight loop's step. It must compute its result's first leaf.

    From JAX 0.12, XLA declines the loop's hint if any level holds more than eight operations on large arrays.
    """

    @wraps(function)
    def call(*args: Any) -> T:
        return _as_one_function(partial(function, *args)) if _in_tight_loop.get() else function(*args)

    return call
