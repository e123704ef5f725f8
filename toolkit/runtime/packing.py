"""Many small results as one array. Fetching each from JAX takes as long as a step of a small solver."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from toolkit.runtime.types import Array, pytree, static


@pytree
class Packed:
    values: Array
    structure: Any = static()
    places: tuple[tuple[int, int | None, type], ...] = static()
    """Where each result starts in `values`, where it ends if it is a vector, and its type."""

    def unpacked(self) -> Any:
        """The results, as `Ordinary.fetch` gives them."""
        values = np.asarray(self.values)
        return self.structure.unflatten(
            [kind(values[start]) if end is None else values[start:end] for start, end, kind in self.places]
        )


def packed(*args: Any, compute: Callable[..., Any], **settings: Any) -> Packed:
    """`compute(*args, **settings)`, whose results are numbers and vectors of floats."""
    leaves, structure = jax.tree.flatten(compute(*args, **settings))
    leaves = [jnp.asarray(leaf) for leaf in leaves]
    starts = accumulate((leaf.size for leaf in leaves), initial=0)
    kinds = {"b": bool, "i": int, "f": np.float64}
    places = tuple(
        (start, start + leaf.size if leaf.ndim else None, kinds[leaf.dtype.kind])
        for start, leaf in zip(starts, leaves)
    )
    return Packed(values=jnp.hstack(leaves, dtype=float), structure=structure, places=places)
