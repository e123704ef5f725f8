"""The one update, and the rules that tell the loop how to step and when it has arrived.

This is the basic descent procedure of Duda, Hart and Stork, Algorithm 1 of chapter 5: a ← a − η(k) ∇J(a).
"""

from functools import partial
from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp

from toolkit.criteria import Criterion
from toolkit.patterns import Patterns
from toolkit.runtime import Array, pytree, static

SUM_ROUNDINGS = 8
"""A sum of many terms is taken to carry this many roundings of their total size."""
UNSTABLE = 1e6
"""A minimiser whose steps have grown by this factor has diverged, even if its budget ends first."""


def slope(criterion: Criterion, score: Array, b: Array, norm2: Array) -> Array:
    """The loss's derivative by the score, for one pattern or many. A zero pattern has no pull."""
    derivative = jax.grad(criterion) if jnp.ndim(score) == 0 else jax.vmap(jax.grad(criterion))
    return jnp.where(norm2 > 0, derivative(score, b, norm2), 0.0)


def curvature(criterion: Criterion, scores: Array, b: Array, norm2: Array) -> Array:
    """The loss's second derivative by the score, for each pattern."""
    return jnp.where(norm2 > 0, jax.vmap(jax.grad(partial(slope, criterion)))(scores, b, norm2), 0.0)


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


def stable_rate(criterion: Criterion, patterns: Patterns, batch: bool) -> Array:
    """One over the criterion's largest curvature, or infinity if it has none. Under twice this is stable.

    The curvature is read at a score of 0 and of b, one of which is its peak for every built-in criterion.
    """
    Y, b, norm2, _ = patterns
    peak = jnp.fmax(abs(curvature(criterion, 0 * b, b, norm2)), abs(curvature(criterion, b, b, norm2)))
    if not batch:
        return 1 / (peak * norm2).max()
    weighted = Y * jnp.sqrt(peak)[:, None]
    gram = weighted.T @ weighted if len(Y) > Y.shape[1] else weighted @ weighted.T
    return 1 / jnp.linalg.eigvalsh(gram)[-1]


def factoring_work(rows: int, width: int) -> int:
    """`Rule.step_work` for a step that factors the patterns."""
    return rows * width * min(rows, width)


class Visit(NamedTuple):
    """What a step sees: one pattern or, in a batch, all of them."""

    y: Array
    score: Array
    b: Array
    norm2: Array
    rate: Array
    row: Array
    k: Array
    rounding: Array = 0.0
    """How far each weight may be from its value on paper."""


class Evaluation(NamedTuple):
    """What a goal sees: every pattern's score and slope at the weights being judged."""

    patterns: Patterns
    a: Array
    scores: Array
    slopes: Array
    errors: Array


@pytree
class Rule:
    """Gradient descent on a criterion. An algorithm overrides the parts in which it differs."""

    criterion: Criterion
    batch: bool = static(default=False)
    factor: float = static(default=1.0)
    """What a printed rule folds into its rate, such as LMS's ½."""

    is_gradient_step: ClassVar[bool] = True
    """Whether a step is just `update`, so that its length and its rounding follow from the slopes."""
    stops_by_itself: ClassVar[bool] = False
    """Whether the steps cease at the goal, which spares testing for it after each pass."""
    remedy: ClassVar[str] = "Lower the rate."
    """What to do when it diverges."""

    @property
    def shown_criterion(self) -> Criterion:
        """The criterion whose values show a run's progress."""
        return self.criterion

    def begin(self, patterns: Patterns, a: Array) -> Any:
        """The memory that the steps carry beside the weights."""
        return ()

    def corrects(self, visit: Visit) -> Array:
        """Whether a single-sample visit changes the weights."""
        return slope(self.criterion, visit.score, visit.b, visit.norm2) != 0

    def step(self, patterns: Patterns, a: Array, memory: Any, visit: Visit) -> tuple[Array, Any, Array]:
        """The new weights, the new memory, and the rate that was used."""
        y, score, b, norm2, rate, *_ = visit
        return update(self.criterion, a, y, score, b, norm2, rate * self.factor), memory, rate

    def answer(self, a: Array, memory: Any, visits: Array) -> Array:
        """The weights to report, after a budget of so many visits."""
        return a

    def threshold(self, patterns: Patterns, start: Array, tol: Array) -> Any:
        """What `reached` compares with, fixed at the start."""
        return ()

    def reached(self, at: Evaluation, threshold: Any) -> Array:
        """Whether the goal holds."""
        raise NotImplementedError

    def witness(self, memory: Any) -> Array | None:
        """For a rule that can prove the classes inseparable: its proof, or zeros while it has none."""
        return None

    def has_stalled(self, travelled: Array, first_travelled: Array, tol: Array) -> Array:
        """From the distances covered in this pass and in the first."""
        return travelled == 0

    def is_unstable(self, growth: Array) -> Array:
        """From the factor by which the steps grew over the run."""
        return False

    def step_work(self, rows: int, width: int) -> int:
        """Roughly how many numbers one step reads."""
        return rows * width if self.batch else width


@pytree
class ErrorCorrecting(Rule):
    """Its goal is a solution vector: every score above b."""

    stops_by_itself = True

    def reached(self, at: Evaluation, threshold: Any) -> Array:
        return jnp.all((at.scores > at.patterns.b) | ~at.patterns.real)

    def has_stalled(self, travelled: Array, first_travelled: Array, tol: Array) -> Array:
        return travelled <= tol * first_travelled


@pytree
class Minimiser(Rule):
    """Its goal is a gradient that is small beside its start, or is only rounding."""

    def gradient(self, at: Evaluation) -> Array:
        return at.slopes @ at.patterns.Y

    def gradient_rounding(self, at: Evaluation) -> Array:
        return SUM_ROUNDINGS * jnp.finfo(at.a.dtype).eps * (abs(at.slopes) @ jnp.sqrt(at.patterns.norm2))

    def threshold(self, patterns: Patterns, start: Array, tol: Array) -> Any:
        Y, b, norm2, _ = patterns
        return tol * jnp.linalg.norm(slope(self.criterion, Y @ start, b, norm2) @ Y)

    def reached(self, at: Evaluation, threshold: Any) -> Array:
        size = jnp.linalg.norm(self.gradient(at))
        return jnp.isfinite(size) & (size <= jnp.maximum(threshold, self.gradient_rounding(at)))

    def is_unstable(self, growth: Array) -> Array:
        return self.is_gradient_step & (growth > UNSTABLE)
