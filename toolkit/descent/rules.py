"""The one update, and the rule that tells the loop how to step and when it has arrived."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp

from toolkit.criteria import Criterion
from toolkit.patterns import Patterns
from toolkit.results import Status
from toolkit.runtime import Array, compiled, pytree, static

UNFINISHED = int(Status.MAX_STEPS)
"""The verdict on a run that should go on, which stands if the budget ends there."""


def slope(criterion: Criterion, score: Array, b: Array, norm2: Array) -> Array:
    """The loss's derivative by the score, for one pattern or many. A zero pattern has no pull."""
    derivative = jax.grad(criterion) if jnp.ndim(score) == 0 else jax.vmap(jax.grad(criterion))
    return jnp.where(norm2 > 0, derivative(score, b, norm2), 0.0)


def update(
    criterion: Criterion, a: Array, y: Array, score: Array, b: Array, norm2: Array, rate: Array
) -> Array:
    """a − η∇J, for one pattern y or a matrix of them.

    The score a·y is an argument, so that the loop can settle a tie first. The chain rule supplies the y.
    """
    return a - jnp.dot(rate * slope(criterion, score, b, norm2), y)


def total(criterion: Criterion, a: Array, patterns: Patterns) -> Array:
    """J(a): the criterion summed over the patterns."""
    losses = jax.vmap(criterion)(patterns.Y @ a, patterns.b, jnp.where(patterns.real, patterns.norm2, 1))
    return jnp.where(patterns.real, losses, 0).sum()


@partial(compiled, static_argnames="batch")
def stable_rate(criterion: Criterion, patterns: Patterns, batch: bool) -> Array:
    """One over the criterion's largest curvature, or infinity if it has none. Under twice this is stable.

    The curvature is read at a score of 0 and of b, one of which is its peak for every built-in criterion.
    """
    Y, b, norm2, _ = patterns
    bend = jax.vmap(jax.grad(partial(slope, criterion)))
    curvature = jnp.where(norm2 > 0, jnp.fmax(abs(bend(0 * b, b, norm2)), abs(bend(b, b, norm2))), 0)
    if not batch:
        return 1 / (curvature * norm2).max()
    weighted = Y * jnp.sqrt(curvature)[:, None]
    return (
        1 / jnp.linalg.eigvalsh(weighted.T @ weighted if len(Y) > Y.shape[1] else weighted @ weighted.T)[-1]
    )


class Visit(NamedTuple):
    """What a step sees: one pattern or, in a batch, all of them."""

    y: Array
    score: Array
    b: Array
    norm2: Array
    rate: Array
    row: Array
    k: Array
    slack: Array = 0.0
    """How far each weight may be from its value on paper."""


class Standing(NamedTuple):
    """What a goal sees: every pattern's score and slope at the weights being judged."""

    patterns: Patterns
    a: Array
    scores: Array
    slopes: Array
    wrong: Array
    small_gradient: Array
    """The size below which the gradient counts as zero."""
    extra_gradient: Array = 0.0
    """The gradient of a penalty on the weights."""


def separated(at: Standing) -> Array:
    """Every score is above b."""
    return jnp.all((at.scores > at.patterns.b) | ~at.patterns.real)


def stationary(at: Standing) -> Array:
    """The gradient is small beside its start, or is only rounding."""
    rounding = 8 * jnp.finfo(at.scores.dtype).eps * (abs(at.slopes) @ jnp.sqrt(at.patterns.norm2))
    size = jnp.linalg.norm(at.slopes @ at.patterns.Y + at.extra_gradient)
    return jnp.isfinite(size) & (size <= jnp.maximum(at.small_gradient, rounding))


def minimal(at: Standing) -> Array:
    """Stationary, and not because the criterion is blind to a mistake."""
    return stationary(at) & ~jnp.any(at.wrong & (at.slopes == 0))


@pytree
class Rule:
    """Gradient descent on a criterion. Other algorithms override the parts in which they differ."""

    criterion: Criterion
    goal: Callable[[Standing], Array] = static()
    batch: bool = static(default=False)
    factor: float = static(default=1.0)
    """What a printed rule folds into its rate, such as LMS's ½."""
    kind: str = static(default="")
    """The class's name. JAX takes dataclasses with equal fields for equal, and could reuse the wrong code."""
    along_pattern: ClassVar[bool] = True
    """Whether a step is just `update`, so that its length and its rounding follow from the slopes."""

    remedy: ClassVar[str] = "Lower the rate."
    """What to do when it diverges."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", type(self).__qualname__)

    def begin(self, patterns: Patterns, a: Array) -> Any:
        """The memory that the steps carry beside the weights."""
        return ()

    def acts(self, visit: Visit) -> Array:
        """Whether a single-sample visit is a correction."""
        return slope(self.criterion, visit.score, visit.b, visit.norm2) != 0

    def step(self, patterns: Patterns, a: Array, memory: Any, visit: Visit) -> tuple[Array, Any, Array]:
        """The new weights, the new memory, and the rate that was used."""
        y, score, b, norm2, rate, *_ = visit
        return update(self.criterion, a, y, score, b, norm2, rate * self.factor), memory, rate

    def length(self, old: Array, new: Array, visit: Visit) -> Array:
        """How far a single-sample step went, from scalars if possible, which spares a sum per visit."""
        if not self.along_pattern:
            return abs(new - old).sum()
        pull = slope(self.criterion, visit.score, visit.b, visit.norm2)
        return abs(visit.rate * self.factor * pull) * jnp.sqrt(visit.norm2)

    def answer(self, a: Array, memory: Any, visits: Array) -> Array:
        """The weights to report, after a budget of so many visits."""
        return a

    def judge(self, at: Standing, memory: Any) -> Array:
        return jnp.where(self.goal(at), int(Status.CONVERGED), UNFINISHED)

    def witness(self, memory: Any) -> Array | None:
        return None
