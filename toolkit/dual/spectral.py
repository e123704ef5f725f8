"""Spectral projected gradient (Birgin, Martínez and Raydan, 2000): u ← P(u − σ∇f(u))."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import lax

from toolkit.dual import objective
from toolkit.dual.projection import Box, shift_onto
from toolkit.dual.spaces import Space
from toolkit.runtime import Array

BOX_WIDTHS = 10
"""The longest first step. One far longer than the box would leave the projection no digits to work with."""
MOST_GROWTH = 1e6
"""How much longer than the first a step may be, where the curvature is next to none."""
MEMORY = 0.85
"""The weight of the past in the running mean of the objective, as Zhang and Hager recommend."""


class _Descent(NamedTuple):
    u: Array
    Ku: Array
    length: Array
    offset: Array
    allowance: Array
    """How far the objective may rise: its distance below a running mean of its past values."""
    last_square: Array
    last_curvature: Array
    count: Array


def descend(
    space: Space, box: Box, z: Array, u: Array, Ku: Array, tol: Array, budget: Array
) -> tuple[Array, Array]:
    """Spectral projected gradient until the KKT violation is at most `tol`. Returns u and the steps taken.

    A step's length is one over the curvature along the last two steps (Barzilai and Borwein). It may go
    uphill within the allowance (Zhang and Hager, 2004), and is otherwise cut to its line's minimum.
    """
    first = jnp.minimum(space.unit_step(), BOX_WIDTHS * (box.high - box.low).max())

    def step(state: _Descent) -> _Descent:
        gradient = objective.gradient(state.u, state.Ku, z)
        v = state.u - state.length * gradient
        shift = shift_onto(box, v, state.u, guess=state.offset * state.length)
        target = box.clip(v - shift)
        d = target - state.u
        Kd = space.scores(space.lift(d))
        square, curvature, slope = d @ d, d @ Kd, d @ (gradient + shift / state.length)
        whole = slope + curvature / 2 <= state.allowance
        t = jnp.where(whole, 1, jnp.clip(-slope / curvature, 0, 1))
        spectral = (square + state.last_square) / (curvature + state.last_curvature)
        return _Descent(
            u=jnp.where(whole, target, state.u + t * d),
            Ku=state.Ku + t * Kd,
            length=jnp.where(spectral > 0, jnp.minimum(spectral, MOST_GROWTH * first), state.length),
            offset=shift / state.length,
            allowance=MEMORY * (state.allowance - t * slope - t * t * curvature / 2),
            last_square=square,
            last_curvature=curvature,
            count=state.count + 1,
        )

    def unfinished(state: _Descent) -> Array:
        return (box.violation(state.u, objective.residuals(state.u, state.Ku, z)) > tol) & (
            state.count < budget
        )

    zero = jnp.zeros_like(first)
    end = lax.while_loop(unfinished, step, _Descent(u, Ku, first, zero, zero, zero, zero, jnp.zeros((), int)))
    return jnp.where(jnp.isfinite(end.Ku).all(), end.u, u), end.count
