"""A solver with loops, as a function that `vmap`, `grad` and `jvp` take in any order."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import jax
from jax import lax
from jax.extend.core import Primitive, jaxpr_as_fun
from jax.interpreters import ad, batching, mlir

from toolkit.runtime.devices import precise, tracing_for
from toolkit.runtime.types import Array

T = TypeVar("T")


def on_callers_platform(function: Callable[..., T], *args: Any, in_turn: bool = False) -> T:
    """`function(*args)`, traced for wherever the caller's program will run, which is not known yet.

    With `in_turn`, a CPU runs the members of a `vmap` one by one, so that none waits for the slowest.
    """

    def branch(cpu: bool) -> Callable[..., T]:
        def traced(*args: Any) -> T:
            with tracing_for(cpu=cpu):
                return function(*args)

        return jax.custom_batching.sequential_vmap(traced) if cpu and in_turn else traced

    return lax.platform_dependent(*args, cpu=branch(True), default=branch(False))


def differentiable(solve: Callable[[Any], T], twin: Callable[[Any], T]) -> Callable[[Any], T]:
    """`solve`, with the derivatives of `twin`: a slower function with the same value that JAX can reverse.

    `jax.custom_jvp` will not do. Inside `grad` it lets `vmap` batch the derivative and not the function, and
    JAX cannot reverse that once it holds a `cond`.
    """

    @jax.jit  # so that the twin's own call finds it traced
    def solving(problem: Any) -> T:
        return on_callers_platform(solve, problem, in_turn=True)

    def solver(problem: Any) -> T:
        leaves, structure = jax.tree.flatten(problem)

        def flat(function: Callable[[Any], T]) -> Callable[..., T]:
            return lambda *leaves: function(jax.tree.unflatten(structure, leaves))

        return _bind(flat(solving), flat(precise(twin)), leaves)

    return solver


_solver = Primitive("solver")
_solver.multiple_results = True


def _bind(solve: Callable[..., T], twin: Callable[..., Any], leaves: Sequence[Array]) -> T:
    code, shapes = jax.make_jaxpr(solve, return_shape=True)(*leaves)
    results = _solver.bind(*leaves, code=code, twin=lambda *leaves: jax.tree.leaves(twin(*leaves)))
    return jax.tree.unflatten(jax.tree.structure(shapes), results)


def _evaluate(*leaves: Array, code: Any, twin: Any) -> list[Array]:
    return jaxpr_as_fun(code)(*leaves)


def _batch(leaves: Sequence[Array], axes: Sequence[int | None], *, code: Any, twin: Any) -> tuple[Any, Any]:
    results = _bind(jax.vmap(jaxpr_as_fun(code), tuple(axes)), jax.vmap(twin, tuple(axes)), leaves)
    return results, [0] * len(results)


def _jvp(leaves: Sequence[Array], tangents: Sequence[Any], *, code: Any, twin: Any) -> tuple[Any, Any]:
    moving = {place: tangent for place, tangent in enumerate(tangents) if not isinstance(tangent, ad.Zero)}

    def of_moving(values: dict[int, Array]) -> list[Array]:
        return twin(*(values.get(place, leaf) for place, leaf in enumerate(leaves)))

    results, changes = jax.jvp(of_moving, ({place: leaves[place] for place in moving},), (moving,))
    return results, [ad.Zero(jax.typeof(x)) if x.dtype == jax.dtypes.float0 else x for x in changes]


_solver.def_impl(_evaluate)
_solver.to_lojax = _evaluate  # type: ignore[method-assign, assignment]
_solver.def_effectful_abstract_eval(lambda *_, code, twin: (code.out_avals, code.effects))
mlir.register_lowering(_solver, mlir.lower_fun(_evaluate, multiple_results=True))
batching.primitive_batchers[_solver] = _batch
ad.primitive_jvps[_solver] = _jvp
