"""Reads a jaxpr into sympy. Arrays become NumPy arrays of expressions, with the arithmetic of the reals."""

import operator
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import jax
import numpy as np
import sympy as sp
from jax.extend.core import Literal

from toolkit.runtime import in_float64
from toolkit.symbolic.constants import expressions

_FORMULAS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "add_any": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "neg": operator.neg,
    "div": operator.truediv,
    "pow": operator.pow,
    "square": lambda x: x**2,
    "one_minus_square": lambda x: 1 - x**2,
    "sqrt": sp.sqrt,
    "rsqrt": lambda x: 1 / sp.sqrt(x),
    "exp": sp.exp,
    "exp2": lambda x: 2**x,
    "expm1": lambda x: sp.exp(x) - 1,
    "log": sp.log,
    "log2": lambda x: sp.log(x) / sp.log(2),
    "log1p": lambda x: sp.log(1 + x),
    "logistic": lambda x: 1 / (1 + sp.exp(-x)),
    "tanh": sp.tanh,
    "sinh": sp.sinh,
    "cosh": sp.cosh,
    "atan": sp.atan,
    "abs": sp.Abs,
    "sign": sp.sign,
    "max": sp.Max,
    "min": sp.Min,
    "and": sp.And,
    "or": sp.Or,
    "not": sp.Not,
}
RELATIONS = {"lt": sp.Lt, "le": sp.Le, "gt": sp.Gt, "ge": sp.Ge, "eq": sp.Eq, "ne": sp.Ne}
_FOLDS = {"reduce_sum": "add", "reduce_prod": "mul", "reduce_max": "max", "reduce_min": "min"}
_CALLS = {"jit", "closed_call", "custom_jvp_call", "custom_vjp_call", "remat2", "checkpoint"}
_MOVES = {
    "concatenate",
    "pad",
    "reshape",
    "rev",
    "slice",
    "split",
    "squeeze",
    "stack",
    "transpose",
    "unstack",
}


def _each(function: Callable[..., Any], *arrays: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):  # sympy's own use of floats sets the processor's flags
        return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), object)


def _refuse(what: str) -> ValueError:
    return ValueError(
        f"tk.symbolic cannot read {what}. It reads arithmetic, powers, comparisons, where, maximum, minimum, "
        "clip, abs, sign, exp, log, tanh, arctan, softplus and sigmoid."
    )


def _needed(jaxpr: Any) -> list[Any]:
    """The equations on which the outputs depend."""
    live, equations = set(map(id, jaxpr.outvars)), []
    for equation in reversed(jaxpr.eqns):
        if live.intersection(map(id, equation.outvars)):
            live.update(map(id, equation.invars))
            equations.append(equation)
    return equations[::-1]


def _move(equation: Any, operands: Sequence[np.ndarray]) -> list[np.ndarray]:
    """A primitive that only rearranges entries. JAX does it on their positions."""
    entries = np.concatenate([operand.ravel() for operand in operands])
    positions = np.split(np.arange(len(entries)), np.cumsum([operand.size for operand in operands]))
    with in_float64():
        shaped = (part.reshape(operand.shape) for part, operand in zip(positions, operands))
        moved = equation.primitive.bind(*map(jax.numpy.asarray, shaped), **equation.params)
    return [np.asarray(entries[np.asarray(part)], object) for part in jax.tree.leaves(moved)]


class Reader:
    """Evaluates a jaxpr on expressions. A branch that the symbols leave open becomes a `Piecewise`."""

    def scalar(self, name: str, *operands: Any) -> Any:
        """One entry of an elementwise primitive."""
        if name not in RELATIONS:
            return _FORMULAS[name](*operands)
        if any(operand in (sp.oo, -sp.oo) for operand in operands):  # every other value is finite
            return RELATIONS[name](*(operand if operand.is_infinite else 0 for operand in operands))
        return RELATIONS[name](*operands)

    def select(self, which: Any, *cases: Any) -> Any:
        """The case with this number, where false is 0 and true is 1."""
        if which is sp.nan:
            return which
        if isinstance(which, sp.Expr):
            tests = [sp.Eq(which, number) for number in range(1, len(cases))]
        else:
            tests = [which]
        if all(test in (sp.true, sp.false) for test in tests):
            return cases[tests.index(sp.true) + 1 if sp.true in tests else 0]
        return sp.Piecewise(*zip(cases[1:], tests), (cases[0], True))

    def run(self, code: Any, *arguments: np.ndarray) -> list[np.ndarray]:
        jaxpr, constants = getattr(code, "jaxpr", code), getattr(code, "consts", ())
        values = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*map(expressions, constants), *arguments]))

        def read(atom: Any) -> np.ndarray:
            return expressions(np.asarray(atom.val)) if isinstance(atom, Literal) else values[atom]

        for equation in _needed(jaxpr):
            results = self._apply(equation, *map(read, equation.invars))
            values.update(zip(equation.outvars, results if isinstance(results, list) else [results]))
        return list(map(read, jaxpr.outvars))

    def _map(self, name: str, *operands: np.ndarray) -> np.ndarray:
        return _each(partial(self.scalar, name), *operands)

    def _fold(self, name: str, array: np.ndarray, axes: Sequence[int]) -> np.ndarray:
        array = np.moveaxis(array, axes, range(len(axes)))
        return np.asarray(
            reduce(partial(self._map, name), array.reshape(-1, *array.shape[len(axes) :])), object
        )

    def _convert(self, value: np.ndarray, old: np.dtype, new: np.dtype) -> np.ndarray:
        if old.kind == "b" != new.kind:
            return _each(self.select, value, expressions(0), expressions(1))
        if new.kind == "b" != old.kind:
            return self._map("ne", value, expressions(0))
        if old.kind != new.kind != "f":
            raise _refuse(f"a conversion to {new}")
        return value

    def _dot(self, left: np.ndarray, right: np.ndarray, dimensions: Any) -> np.ndarray:
        (left_sums, right_sums), (left_batch, right_batch) = dimensions
        left_axes, right_axes = list(range(left.ndim)), list(range(left.ndim, left.ndim + right.ndim))
        for i, j in zip((*left_sums, *left_batch), (*right_sums, *right_batch)):
            right_axes[j] = i
        unshared = [axis for axis in left_axes + right_axes if (axis in left_axes) != (axis in right_axes)]
        return np.asarray(np.einsum(left, left_axes, right, right_axes, [*left_batch, *unshared]), object)

    def _apply(self, equation: Any, *operands: np.ndarray) -> Any:
        name, params, result = equation.primitive.name, equation.params, equation.outvars[0].aval
        if name in _CALLS:
            return self.run(params["call_jaxpr" if "call_jaxpr" in params else "jaxpr"], *operands)
        if name in _MOVES:
            return _move(equation, operands)
        if name in _FOLDS:
            return self._fold(_FOLDS[name], operands[0], params["axes"])
        if name in _FORMULAS or name in RELATIONS:
            if name in ("div", "and", "or", "not") and result.dtype.kind in "iu":
                raise _refuse(f"`{name}` on integers")
            return self._map(name, *operands)
        match name:
            case "select_n":
                return _each(self.select, *operands)
            case "cond":
                branches = [self.run(branch, *operands[1:]) for branch in params["branches"]]
                return [_each(self.select, operands[0], *cases) for cases in zip(*branches)]
            case "integer_pow":
                return self._map("pow", operands[0], expressions(params["y"]))
            case "clamp":
                return self._map("min", self._map("max", *operands[:2]), operands[2])
            case "convert_element_type":
                return self._convert(operands[0], equation.invars[0].aval.dtype, result.dtype)
            case "dot_general":
                return self._dot(operands[0], operands[1], params["dimension_numbers"])
            case "broadcast_in_dim":
                new_axes = set(range(result.ndim)) - set(params["broadcast_dimensions"])
                return np.broadcast_to(np.expand_dims(operands[0], tuple(new_axes)), result.shape)
            case "iota":
                return expressions(np.indices(result.shape)[params["dimension"]])
            case "empty" | "empty2":  # what a branch of `cond` leaves for the branch not taken
                return expressions(np.zeros(result.shape, result.dtype))
            case "stop_gradient" | "copy":
                return operands[0]
        raise _refuse(f"the JAX primitive `{name}`")


def trace(function: Callable[..., Any], *shapes: tuple[int, ...]) -> tuple[Any, Any]:
    """The jaxpr of `function` on float64 arrays, and the shapes of its results."""
    inputs = [jax.ShapeDtypeStruct(shape, np.float64) for shape in shapes]
    with in_float64():  # a new lambda, or JAX would reuse its trace of code that has since changed
        return jax.make_jaxpr(lambda *args: function(*args), return_shape=True)(*inputs)


def lift(function: Callable[..., Any], *arguments: Any) -> Any:
    """What a JAX function computes, as sympy expressions of its arguments.

    Each argument is a real symbol, an expression, a number, or an array of them. Floats are read as the
    decimals that they print as, or as the fraction or multiple of log 2 that they round. A primitive that
    the reader does not know raises a ValueError that names it.

    Args:
        function: A JAX function.
        arguments: What to call it on.

    >>> import sympy
    >>> tk.symbolic.lift(lambda x: 3 * x**2, sympy.Symbol("x", real=True))
    3*x**2
    """
    arrays = [expressions(argument) for argument in arguments]
    code, shapes = trace(function, *(array.shape for array in arrays))
    return jax.tree.unflatten(
        jax.tree.structure(shapes), [result[()] for result in Reader().run(code, *arrays)]
    )
