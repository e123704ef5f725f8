"""The rules whose goal is the criterion's minimum, and the test that they have reached it."""

from typing import Any, NamedTuple

import jax.numpy as jnp

from toolkit.descent.columns import Columns, columns_of
from toolkit.descent.losses import falls_forever, score_unit, slope
from toolkit.descent.rules import SUM_ROUNDINGS, Evaluation, Rule
from toolkit.patterns import Patterns
from toolkit.runtime import Array, pytree

MOST_ROUNDING = 1e-2
"""Rounding excuses no more than this share of a gradient or a score. Past it, no minimum is claimed."""
UNSTABLE = 1e6
"""A minimiser whose steps have grown by this factor has diverged, even if its budget ends first."""


class Goal(NamedTuple):
    columns: Columns
    pull: Array
    """The length of the patterns' slopes before anything is learnt."""
    tol: Array


@pytree
class Minimiser(Rule):
    """Its goal is a gradient near 0 along each centred column, for that column's length, or only rounding.

    Neither the start nor another column sets the standard, since a large one would hide the rest.
    """

    def threshold(self, patterns: Patterns, tol: Array) -> Any:
        _, b, norm2, _ = patterns
        untrained = jnp.where(b == 0, -score_unit(b), 0)
        return Goal(columns_of(patterns), jnp.linalg.norm(slope(self.criterion, untrained, b, norm2)), tol)

    def reached(self, at: Evaluation, threshold: Any) -> Array:
        (columns, pull, tol), count = threshold, at.patterns.count
        gradient, lengths = columns.centred(self.gradient(at.patterns, at.a, at.slopes)), columns.lengths
        rounding = SUM_ROUNDINGS * (columns.rounding + lengths * columns.score_rounding(at.patterns, at.a))
        rounding = jnp.where(columns.varies, jnp.minimum(rounding, MOST_ROUNDING * lengths), rounding)
        if self.penalty is not None:
            lengths += jnp.sqrt(count * self.penalty)
            pull = jnp.minimum(pull, jnp.linalg.norm(at.slopes))  # only what is left can balance the penalty
        return jnp.isfinite(pull) & jnp.all(abs(gradient) <= pull * jnp.maximum(tol * lengths, rounding))

    def is_unstable(self, growth: Array) -> Array:
        return growth > UNSTABLE


@pytree
class AnyCriterion(Minimiser):
    """A criterion that is not known to have a minimum, nor to have one wherever its gradient is 0."""

    def is_blind(self, at: Evaluation) -> Array:
        """Whether a misclassified row lies where the loss is flat. No weights could mend a zero pattern."""
        return jnp.any(at.errors & (at.slopes == 0) & (at.patterns.norm2 > 0))

    def reached(self, at: Evaluation, threshold: Any) -> Array:
        return super().reached(at, threshold) & ~self.is_blind(at)

    def has_no_floor(self, patterns: Patterns) -> Array:
        """Whether raising a score always lowers the criterion."""
        return falls_forever(self.criterion, patterns.b[0]) & (self.penalty is None or self.penalty == 0)

    def is_unbounded(self, at: Evaluation) -> Array:
        return self.has_no_floor(at.patterns) & ~at.errors.any()
