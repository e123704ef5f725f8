"""Arrays, and classes that pass through `jit` and `vmap`."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeAlias, TypeVar, dataclass_transform

from jax.tree_util import GetAttrKey, register_pytree_with_keys

Array: TypeAlias = Any
"""A NumPy array after an ordinary call, and a JAX array or tracer under a transformation."""

T = TypeVar("T")


def static(**options: Any) -> Any:
    """Mark a field of a `pytree` as fixed at compile time."""
    return field(metadata={"static": True}, **options)


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(static,))
def pytree(cls: type[T]) -> type[T]:
    """Make a frozen dataclass that can pass through `jit` and `vmap`.

    JAX's `register_dataclass` takes two classes with equal fields for equal, and so can run one's compiled
    code for the other.
    """
    made: Any = dataclass(frozen=True, eq=False, repr=False, kw_only=True)(cls)
    fixed = [each.name for each in fields(made) if each.metadata.get("static")]
    data = [each.name for each in fields(made) if each.name not in fixed]

    def flatten(node: T) -> tuple[list[Any], tuple[Any, ...]]:
        values = vars(node)
        return [values[name] for name in data], tuple(values[name] for name in fixed)

    def flatten_with_keys(node: T) -> tuple[list[Any], tuple[Any, ...]]:
        children, settings = flatten(node)
        return list(zip(map(GetAttrKey, data), children)), settings

    def unflatten(settings: tuple[Any, ...], children: Any) -> T:
        node = object.__new__(made)
        vars(node).update(zip(fixed, settings))
        vars(node).update(zip(data, children))
        return node

    register_pytree_with_keys(made, flatten_with_keys, unflatten, flatten)
    return made
