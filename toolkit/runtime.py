"""How the toolkit meets JAX: precision, users' functions, batching and compiled loops."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any, TypeAlias, TypeVar, dataclass_transform

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental.xla_metadata import set_xla_metadata
from jax.extend.core import ClosedJaxpr, Jaxpr, jaxpr_as_fun, jaxprs_in_params
from jax.tree_util import Partial

Array: TypeAlias = Any
"""A NumPy array after an ordinary call, and a JAX array or tracer under a transformation."""

T = TypeVar("T")


def static(**options: Any) -> Any:
    """Mark a field of a `pytree` as fixed at compile time."""
    return field(metadata={"static": True}, **options)


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(static,))
def pytree(cls: type[T]) -> type[T]:
    """Make a frozen dataclass that can pass through `jit` and `vmap`."""
    return jax.tree_util.register_dataclass(dataclass(frozen=True, eq=False, repr=False, kw_only=True)(cls))


def is_traced(*values: Any) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(values))


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


@contextmanager
def precision(traced: bool = False) -> Iterator[None]:
    """Compute at once and in float64, even inside a caller's `jit`, unless the inputs are traced."""
    if traced:
        yield
    else:
        with jax.enable_x64(True), jax.core.eval_context():
            yield


def compiled(function: Callable[..., T], **options: Any) -> Callable[..., T]:
    """`jax.jit` with full-precision products, where a GPU would round them to TF32."""

    @wraps(function)
    def precise(*args: Any, **kwargs: Any) -> T:
        # A CPU has full precision anyway, and asking for it there turns off XLA's quickest products.
        with jax.default_matmul_precision(None if on_cpu() else "highest"):
            return function(*args, **kwargs)

    return jax.jit(precise, **options)


def outermost(function: Callable[..., T], **options: Any) -> Callable[..., T]:
    """`compiled` for ordinary calls alone, which may ask XLA for vectors wider than its default 256 bits."""
    return compiled(function, compiler_options={"xla_cpu_prefer_vector_width": 512}, **options)


def to_host(tree: T) -> T:
    """NumPy copies, since a float64 JAX array drops to float32 outside `precision`."""
    return jax.tree.map(lambda leaf: np.array(leaf)[()], tree)


def aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """A float64 matrix on a 64-byte boundary, which JAX reads in place on a CPU."""
    memory = np.zeros(rows * columns + 8)
    skip = -memory.ctypes.data % 64 // 8
    return memory[skip : skip + rows * columns].reshape(rows, columns)


@dataclass(frozen=True)
class _Code:
    """A jaxpr that equals any other with the same text."""

    key: tuple[str, Any]
    jaxpr: Jaxpr = field(compare=False)
    source: Any = field(compare=False)
    """Kept alive, so that no other function takes its id."""

    def __call__(self, constants: list[Array], *args: Array) -> Array:
        inputs = self.jaxpr.invars[-len(args) :]
        typed = [jnp.asarray(arg, variable.aval.dtype) for arg, variable in zip(args, inputs)]  # type: ignore[attr-defined]
        return jaxpr_as_fun(ClosedJaxpr(self.jaxpr, constants))(*typed)[0]


def program(
    function: Callable[..., Array], role: str, *shapes: tuple[int, ...], dtype: Any = None
) -> Partial:
    """Turn a scalar function into an argument for compiled code.

    A user's function is traced on every call. That exposes any traced value that it closes over, sees a
    global that has changed since the last call, and lets a fresh lambda reuse what is already compiled.
    Without a `dtype` it is traced in float64.
    """
    if not callable(function):
        raise ValueError(f"The {role} must be a function, not {function!r}.")
    if str(getattr(getattr(function, "func", function), "__module__", "")).startswith("toolkit."):
        return function if isinstance(function, Partial) else Partial(function)
    inputs = [jax.ShapeDtypeStruct(shape, dtype or np.float64) for shape in shapes]
    try:
        with precision(traced=dtype is not None):
            closed = jax.make_jaxpr(lambda *args: jnp.asarray(function(*args), inputs[0].dtype))(*inputs)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"JAX cannot trace the {role} on {len(shapes)} argument(s): {str(error).splitlines()[0]} "
            "Write it with jax.numpy, and with jnp.where in place of `if`."
        ) from error
    if closed.out_avals[0].shape:
        raise ValueError(f"The {role} must return one number, not shape {closed.out_avals[0].shape}.")
    text = str(closed.jaxpr)
    # The text names a custom derivative but does not show it.
    code = _Code(
        (text, id(function) if re.search("custom_|callback", text) else None), closed.jaxpr, function
    )
    return Partial(code, list(closed.consts))


def one_at_a_time(function: Callable[..., T]) -> Callable[..., T]:
    """Under `vmap` on a CPU, run a batch's members in turn, so that none waits for the slowest."""
    return jax.custom_batching.sequential_vmap(function) if on_cpu() else function


_OLD_COMPILER = jax.__version_info__ < (0, 12)
_LIBRARY_CALLS = re.compile(
    "scan|gather|scatter|sort|top_k|fft|cholesky|triangular|^lu|^eig|svd|^qr|callback|debug|ffi"
)
_LIBRARY_SIZE = 4096  # XLA hands sums and products of this size to a library


def _is_plain(jaxpr: Jaxpr) -> bool:
    """Whether XLA can compile all of `jaxpr` into one function of its own."""
    for equation in jaxpr.eqns:
        name = equation.primitive.name
        large = any(getattr(operand.aval, "size", 0) >= _LIBRARY_SIZE for operand in equation.invars)
        if _LIBRARY_CALLS.search(name) or (large and name.startswith(("reduce", "dot"))):
            return False
        if not all(map(_is_plain, jaxprs_in_params(equation.params))):
            return False
    return True


def _hinted(function: Callable[..., T], *args: Any) -> T:
    call = jax.jit(lambda *args: function(*args))
    leaves, tree = jax.tree.flatten(call(*args))
    if on_cpu() and _is_plain(call.trace(*args).jaxpr.jaxpr):
        leaves[0] = set_xla_metadata(leaves[0], xla_cpu_small_call="true", inlineable="false")
    return jax.tree.unflatten(tree, leaves)


def tight_loop(unfinished: Callable[[T], Array], step: Callable[[T], T], state: T) -> T:
    """`lax.while_loop`, with a hint that a CPU should compile it as a single function.

    Otherwise XLA dispatches its operations one by one, at up to 50 times their cost. The state's first leaf
    must be the loop's counter, whose final value is not to be relied on.
    """
    loop = partial(lax.while_loop, unfinished, step)
    if not _OLD_COMPILER:
        return _hinted(loop, state)
    closed = jax.make_jaxpr(loop)(state)

    def reading_every_input(constants: list[Array], leaves: list[Array]) -> list[Array]:
        """That compiler aborts on an input that turns out unused, so the counter looks at each."""
        counter, *rest = jaxpr_as_fun(ClosedJaxpr(closed.jaxpr, constants))(*leaves)
        return [counter + sum(jnp.any(jnp.ravel(x)[:1] != 0) for x in (*constants, *leaves)), *rest]

    leaves, tree = jax.tree.flatten(state)
    return jax.tree.unflatten(tree, _hinted(reading_every_input, list(closed.consts), leaves))


def grouped(function: Callable[..., T], *args: Any) -> T:
    """`function(*args)` as one unit of a tight loop's step. It must compute its result's first leaf.

    From JAX 0.12, XLA declines the loop's hint if any level holds more than eight operations on large arrays.
    """
    return function(*args) if _OLD_COMPILER else _hinted(function, *args)


def floats_as(tree: T, dtype: Any) -> T:
    return jax.tree.map(lambda x: jnp.asarray(x, dtype) if jnp.result_type(x).kind == "f" else x, tree)
