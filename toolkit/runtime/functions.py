"""Users' functions as arguments of compiled code, under a key that cannot confuse two of them.

A function is traced on every call. That exposes any traced value that it closes over, sees a global that has
changed since the last call, and lets a fresh lambda reuse what is already compiled.
"""

import hashlib
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr, Literal, jaxpr_as_fun
from jax.tree_util import Partial

from toolkit.runtime.devices import in_float64, precise
from toolkit.runtime.types import Array, pytree, static

Shapes = tuple[tuple[int, ...], ...]


class _Description:
    """Everything in a jaxpr that decides what it computes. Its text alone leaves out inner constants."""

    def __init__(self) -> None:
        self.has_rules = self.has_inner_arrays = False
        self.callbacks: list[Any] = []
        """Python objects that are known by their ids alone. Holding them keeps those ids theirs."""
        self.work = 0

    def of(self, value: Any) -> Any:
        if isinstance(value, Literal):
            return self.of(np.asarray(value.val)), str(value.aval)
        if isinstance(value, ClosedJaxpr | Jaxpr):
            constants = getattr(value, "consts", [])
            self.has_inner_arrays |= any(isinstance(each, np.ndarray) for each in constants)
            return self.of_code(getattr(value, "jaxpr", value)), self.of(constants)
        if isinstance(value, list | tuple):
            return [self.of(item) for item in value]
        if isinstance(value, jax.Array) and jnp.issubdtype(value.dtype, jax.dtypes.prng_key):
            return self.of(jax.random.key_data(value))
        if isinstance(value, type | jax.sharding.Mesh):
            return repr(value)
        if hasattr(value, "__array__"):
            return str(value.dtype), value.shape, hashlib.sha256(np.asarray(value).tobytes()).hexdigest()
        if callable(value) or " at 0x" in repr(value):
            self.callbacks.append(value)
            return id(value)
        return repr(value)

    def of_code(self, jaxpr: Jaxpr) -> Any:
        numbers: dict[Any, int] = {}

        def names(atoms: Any) -> list[Any]:
            return [
                self.of(atom) if isinstance(atom, Literal) else numbers.setdefault(atom, len(numbers))
                for atom in atoms
            ]

        inputs = [*jaxpr.constvars, *jaxpr.invars]
        lines: list[Any] = [names(inputs), [str(variable.aval) for variable in inputs]]
        for equation in jaxpr.eqns:
            name, params = equation.primitive.name, equation.params
            if name in ("custom_jvp_call", "custom_vjp_call"):  # its rule shows in the derivative
                self.has_rules, params = True, {"code": params["call_jaxpr"]}
            self.work += sum(getattr(operand.aval, "size", 0) for operand in equation.invars)
            settings = [(key, self.of(params[key])) for key in sorted(params)]
            lines.append((name, settings, names(equation.invars), names(equation.outvars)))
        return lines, names(jaxpr.outvars)


def _summed_gradient(function: Callable[..., Array]) -> Callable[..., Array]:
    def summed(inputs: list[Array]) -> Array:
        value, parts = jax.value_and_grad(function, allow_int=True)(inputs)
        return value + sum(part.sum() for part in parts if part.dtype != jax.dtypes.float0)

    return summed


@dataclass(frozen=True)
class Code:
    """A traced function without its constants. Two are equal only if they compute the same thing."""

    digest: str
    jaxpr: Jaxpr = field(compare=False)
    source: Callable[..., Array] = field(compare=False)
    shapes: Shapes = field(compare=False)
    dtype: Any = field(compare=False)
    description: _Description = field(compare=False)

    @property
    def portable(self) -> bool:
        """Whether the digest means the same in another process."""
        return not self.description.callbacks

    def __call__(self, inputs: list[Array]) -> Array:
        return _evaluate(self.jaxpr, inputs)

    def in_type(self, dtype: Any) -> "Code":
        if dtype == self.dtype:
            return self
        self._check_unchanged()
        return _code(self.source, self.shapes, dtype)

    def _check_unchanged(self) -> None:
        if self.portable and _code(self.source, self.shapes, self.dtype) != self:
            raise ValueError(
                f"{self.source!r} reads a number that has changed since it was given. "
                "Bind that number to the function, as with functools.partial."
            )

    def __deepcopy__(self, memo: Any) -> "Code":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        self._check_unchanged()
        return _code, (self.source, self.shapes, self.dtype)


def _without_constants(jaxpr: Jaxpr) -> Jaxpr:
    """The constants become its first inputs. While JAX's view of one lives, it fixes that array's dtype."""
    inputs = [*jaxpr.constvars, *jaxpr.invars]
    return Jaxpr([], inputs, jaxpr.outvars, jaxpr.eqns, jaxpr.effects, jaxpr.debug_info.with_unknown_names())


def _evaluate(jaxpr: Any, inputs: list[Array]) -> Array:
    typed = [jnp.asarray(x, variable.aval.dtype) for x, variable in zip(inputs, jaxpr.invars, strict=True)]
    return jaxpr_as_fun(ClosedJaxpr(jaxpr, []))(*typed)[0]


@precise
def _trace(
    source: Callable[..., Array], shapes: Shapes, dtype: Any, inline: bool = False
) -> tuple[Code, list[Array]]:
    description = _Description()
    with in_float64() if dtype == np.float64 else nullcontext():
        arguments = [jax.ShapeDtypeStruct(shape, dtype) for shape in shapes]
        with jax.disable_jit(inline):
            closed = jax.make_jaxpr(lambda *args: jnp.asarray(source(*args), dtype))(*arguments)
        jaxpr = _without_constants(closed.jaxpr)
        text = [description.of_code(jaxpr)]
        if description.has_inner_arrays and not inline:  # only outside their jit can they be copied
            return _trace(source, shapes, dtype, inline=True)
        if description.has_rules and not closed.out_avals[0].shape:
            second = _summed_gradient(_summed_gradient(partial(_evaluate, jaxpr)))
            inputs = [variable.aval for variable in jaxpr.invars]
            try:
                text.append(description.of(jax.make_jaxpr(second)(inputs)))
            except (TypeError, ValueError, NotImplementedError):  # rules that cannot be read match no others
                text.append(description.of(partial(source)))
    digest = hashlib.sha256(repr(text).encode()).hexdigest()
    constants = [np.array(value) if isinstance(value, np.ndarray) else value for value in closed.consts]
    return Code(digest, jaxpr, source, shapes, dtype, description), constants


def _code(source: Callable[..., Array], shapes: Shapes, dtype: Any) -> Code:
    return _trace(source, shapes, dtype)[0]


@pytree
class Function:
    """A user's function. The arrays that it closes over are data, and are its own copies."""

    code: Code = static()
    constants: list[Array]

    def __call__(self, *args: Array) -> Array:
        return self.code([*self.constants, *args])

    def in_type(self, dtype: Any) -> "Function":
        return replace(self, code=self.code.in_type(dtype))


def _is_built_in(function: Any) -> bool:
    """By where it was defined. `functools.wraps` copies `__module__`, but not the globals."""
    module = getattr(function, "__globals__", {}).get("__name__", "")
    return module.startswith("toolkit.") and function.__closure__ is None


def as_argument(function: Callable[..., Array], role: str, *shapes: tuple[int, ...]) -> Callable[..., Array]:
    """Turn a scalar function of arguments with these shapes into a pytree that compiled code can take."""
    if not callable(function):
        raise ValueError(f"The {role} must be a function, not {function!r}.")
    if _is_built_in(function):
        return Partial(function)
    if isinstance(function, Partial) and _is_built_in(function.func):
        return function
    try:
        code, constants = _trace(function, shapes, np.dtype(np.float64))
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"JAX cannot trace the {role} on {len(shapes)} argument(s): {str(error).splitlines()[0]} "
            "Write it with jax.numpy, and with jnp.where in place of `if`."
        ) from error
    if shape := code.jaxpr.outvars[0].aval.shape:  # type: ignore[attr-defined]
        raise ValueError(f"The {role} must return one number, not shape {shape}.")
    return Function(code=code, constants=constants)


def as_criterion(function: Callable[..., Array]) -> Callable[..., Array]:
    """`as_argument` for a function of the score, b and ‖y‖²."""
    return as_argument(function, "criterion", (), (), ())


def work_of(function: Callable[..., Array] | None) -> int:
    """Roughly how many numbers a call of a user's function reads. A built-in one counts for nothing."""
    return function.code.description.work if isinstance(function, Function) else 0
