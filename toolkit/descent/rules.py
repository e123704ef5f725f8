"""The one update, and the rules that tell the loop how to step and when it has arrived.

This is the basic descent procedure of Duda, Hart and Stork, Algorithm 1 of chapter 5: a ← a − η(k) ∇J(a).
"""

from typing import Any, ClassVar, NamedTuple

import jax
import jax.numpy as jnp

from toolkit import criteria
from toolkit.criteria import Criterion
from toolkit.descent.losses import curvature, slope
from toolkit.patterns import Patterns
from toolkit.runtime import Array, pytree, static

SUM_ROUNDINGS = 8
"""A sum of many terms is taken to carry this many roundings of their total size."""


def update(
    criterion: Criterion, a: Array, y: Array, score: Array, b: Array, norm2: Array, rate: Array
) -> Array:
    """a − η∇J, for one pattern y or a matrix of them.

    The score a·y is an argument, so that the loop can settle a tie first. The chain rule supplies the y.
    """
    return a - jnp.dot(rate * slope(criterion, score, b, norm2), y)


def losses(criterion: Criterion, scores: Array, patterns: Patterns) -> Array:
    """Each pattern's loss, and 0 for padding."""
    values = jax.vmap(criterion)(scores, patterns.b, jnp.where(patterns.real, patterns.norm2, 1))
    return jnp.where(patterns.real, values, 0)


def total(criterion: Criterion, a: Array, patterns: Patterns, penalty: Array | None = None) -> Array:
    """J(a): the criterion, and any penalty, summed over the patterns."""
    fit = losses(criterion, patterns.Y @ a, patterns).sum()
    return fit if penalty is None else fit + patterns.count * criteria.ridge(a, penalty)


def stable_rate(criterion: Criterion, patterns: Patterns, batch: bool, penalty: Array | None = None) -> Array:
    """One over the criterion's largest curvature, or infinity if it has none. Under twice this is stable.

    The curvature is read at a score of 0 and of b, one of which is its peak for every built-in criterion.
    """
    Y, b, norm2, _ = patterns
    peak = jnp.fmax(abs(curvature(criterion, 0 * b, b, norm2)), abs(curvature(criterion, b, b, norm2)))
    if batch:
        weighted = Y * jnp.sqrt(peak)[:, None]
        largest = jnp.linalg.eigvalsh(
            weighted.T @ weighted if len(Y) > Y.shape[1] else weighted @ weighted.T
        )[-1]
    else:
        largest = (peak * norm2).max()
    if penalty is None:
        return 1 / largest
    # A loss without curvature counts as 1, its default rate, which a small penalty must not raise.
    return 1 / (jnp.where(largest > 0, largest, 1) + (patterns.count if batch else 1) * penalty)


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
    memory: Any


@pytree
class Rule:
    """Gradient descent on a criterion. An algorithm overrides the parts in which it differs."""

    criterion: Criterion
    penalty: Array | None = None
    """λ, if each pattern's loss has `criteria.ridge` added."""
    batch: bool | str = static(default=False)
    """True to step on the sum over the patterns, and "mean" to step on their mean."""
    factor: float = static(default=1.0)
    """What a printed rule folds into its rate, such as LMS's ½."""

    solves: ClassVar[bool] = False
    """Whether a step solves for the weights. Then the columns' scale and earlier rounding do not matter."""
    stops_by_itself: ClassVar[bool] = False
    """Whether the steps cease at the goal, which spares testing for it after each pass."""
    looks_first: ClassVar[bool] = False
    """Whether an uncounted step that goes nowhere fills its memory. That code is then compiled only once."""
    remedy: ClassVar[str] = "Lower the rate."
    """What to do when it diverges."""

    @property
    def is_gradient_step(self) -> bool:
        """Whether a step is just `update`, so that its length and its rounding follow from the slopes."""
        return self.penalty is None

    @property
    def shown_criterion(self) -> Criterion:
        """The criterion whose values show a run's progress."""
        return self.criterion

    def check_width(self, width: int) -> None:
        """Raise if the rule cannot take so many weights."""

    def rate_factor(self, patterns: Patterns) -> Array:
        """From the user's rate to the one that multiplies the gradient of the sum."""
        return self.factor / patterns.count if self.batch == "mean" else self.factor

    def penalty_at(self, a: Array, rows: Array) -> Array:
        """What the penalty adds to the losses of so many rows."""
        return 0.0 if self.penalty is None else rows * criteria.ridge(a, self.penalty)

    def gradient(self, patterns: Patterns, a: Array, slopes: Array) -> Array:
        """∇J over all the patterns."""
        return slopes @ patterns.Y + jax.grad(self.penalty_at)(a, patterns.count)

    def begin(self, patterns: Patterns, a: Array) -> Any:
        """The memory that the steps carry beside the weights."""
        return ()

    def known_scores(self, memory: Any) -> Array | None:
        """For a batch rule that keeps the current weights' scores, which spares a pass over the patterns."""
        return None

    def corrects(self, visit: Visit) -> Array:
        """Whether a single-sample visit changes the weights."""
        if self.penalty is not None:
            return jnp.array(True)
        return slope(self.criterion, visit.score, visit.b, visit.norm2) != 0

    def step(self, patterns: Patterns, a: Array, memory: Any, visit: Visit) -> tuple[Array, Any, Array]:
        """The new weights, the new memory, and the rate that was used."""
        y, score, b, norm2, rate, *_ = visit
        size = rate * self.rate_factor(patterns)
        if self.penalty is not None:
            a = a - size * jax.grad(self.penalty_at)(a, patterns.count if self.batch else 1)
        return update(self.criterion, a, y, score, b, norm2, size), memory, rate

    def answer(self, a: Array, memory: Any, visits: Array) -> Array:
        """The weights to report, after a budget of so many visits."""
        return a

    def threshold(self, patterns: Patterns, tol: Array) -> Any:
        """What `reached` compares with, fixed at the start."""
        return ()

    def reached(self, at: Evaluation, threshold: Any) -> Array:
        """Whether the goal holds."""
        raise NotImplementedError

    def may_stop(self, at: Evaluation, threshold: Any) -> Array:
        """Whether more passes would be of no use."""
        return self.reached(at, threshold)

    def is_unbounded(self, at: Evaluation) -> Array:
        """Whether the weights show that the criterion has no minimum."""
        return False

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

    def parallel_work(self, rows: int, width: int) -> int:
        """The multiplications of a step that a GPU could do at once."""
        return self.step_work(rows, width) if self.batch else 0


@pytree
class ErrorCorrecting(Rule):
    """Its goal is a solution vector: every score above b."""

    stops_by_itself = True

    def reached(self, at: Evaluation, threshold: Any) -> Array:
        return jnp.all((at.scores > at.patterns.b) | ~at.patterns.real)

    def has_stalled(self, travelled: Array, first_travelled: Array, tol: Array) -> Array:
        return travelled <= tol * first_travelled
