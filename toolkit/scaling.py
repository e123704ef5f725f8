"""Standardised columns, and the way between their weights and the user's."""

import numpy as np

from toolkit.runtime import Array, boundary, pytree

CONSTANT_ROUNDINGS = 2
"""A column whose spread is within so many roundings of its size is constant, as 0.3 and 0.1 + 0.2 are."""


@pytree
class Scaling:
    """The map x ↦ (x − centre) / spread. Weights are (offset, weights) along their last axis."""

    centre: Array
    spread: Array

    def rows(self, X: Array) -> Array:
        """The user's rows, standardised."""
        return (X - self.centre) / self.spread

    def to_user(self, a: Array) -> Array:
        """The weights that give a user's row the score that `a` gives it once standardised."""
        weights = a[..., 1:] / self.spread
        return _joined(a[..., 0] - (weights * self.centre).sum(-1), weights)

    def from_user(self, a: Array) -> Array:
        """The inverse of `to_user`."""
        return _joined(a[..., 0] + (a[..., 1:] * self.centre).sum(-1), a[..., 1:] * self.spread)


def _joined(offset: Array, weights: Array) -> Array:
    return weights.__array_namespace__().concat([offset[..., None], weights], axis=-1)


def standardising(X: Array, offset: bool = True, sample_weight: Array | None = None) -> Scaling:
    """The scaling that gives each column of a checked X the mean 0 and the variance 1.

    Without an offset nothing could undo a shift, so the columns only get a mean square of 1. A constant
    column becomes 0, to rounding. A row of weight 2 counts as two rows.
    """
    call = boundary(X, sample_weight)
    xp, X = call.xp, call.convert(X)
    share = xp.ones(len(X), X.dtype) if sample_weight is None else call.convert(sample_weight)
    share = share / share.sum()
    centre = xp.zeros_like(X[0])
    if offset:
        first = X[share.argmax()]  # differences from a row keep the digits that a sum of timestamps loses
        centre = first + call.matmul(share, X - first)
    variance = call.matmul(share, (X - centre) ** 2)
    varies = variance > (CONSTANT_ROUNDINGS * np.finfo(X.dtype).eps * centre) ** 2
    spread = xp.sqrt(xp.where(varies, variance, 1))
    return Scaling(centre=centre, spread=xp.where(varies, spread, xp.maximum(abs(centre), 1)))
