"""A lifted formula gives the numbers that JAX gives."""

from functools import cache

import jax
import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

import toolkit as tk
from tests.symbolic.losses import LOSSES
from toolkit.descent.rules import update
from toolkit.symbolic.formulas import NORM2, RATE, SCORE, A, B, Y

NAMES = ["perceptron", "relaxation", "least squares", "logistic", "cubic", "hinge", "hinge by cond", "relu"]
NAMES += [
    "elu",
    "log1p",
    "focal",
    "tanh",
    "huber",
    "abs",
    "fractional power",
    "ramp",
    "custom jvp",
    "custom vjp",
]


def quarters(low, high):
    """Floats hold these exactly, so a tie is a tie on both sides."""
    return st.integers(4 * low, 4 * high).map(lambda n: n / 4)


@cache
def both_sides(name):
    loss = LOSSES[name][0]
    formulas = [tk.symbolic.lift(loss, SCORE, B, NORM2), tk.symbolic.update_rule(loss)]
    real = jax.jit(
        lambda a, y, score, b, norm2, rate: (loss(score, b, norm2), update(loss, a, y, score, b, norm2, rate))
    )
    return sp.lambdify([A, Y, SCORE, B, NORM2, RATE], formulas, "math"), real


@pytest.mark.parametrize("name", NAMES)
@given(st.tuples(*[quarters(-2, 2)] * 3, st.sampled_from([0.0, 1.0]), quarters(1, 9), quarters(1, 3)))
def test_the_lifted_formula_agrees_with_jax(name, point):
    lifted, real = both_sides(name)
    with jax.enable_x64(True):
        np.testing.assert_allclose(lifted(*point), np.array(real(*point)), rtol=1e-12, atol=1e-12)
