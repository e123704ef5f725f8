from fractions import Fraction

import jax
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from toolkit.dual.projection import Box, project

SIZE = 6
vectors = st.lists(st.integers(-4000, 4000).map(lambda v: v / 100), min_size=SIZE, max_size=SIZE).map(
    np.array
)
signed_bounds = st.lists(
    st.sampled_from([0, 0.5, -0.5, 3, -3, np.inf, -np.inf]), min_size=SIZE, max_size=SIZE
)
compiled = jax.jit(project)


def nearest(bounds, v, tied=True):
    with jax.enable_x64(True):
        return np.asarray(compiled(Box(np.fmin(bounds, 0.0), np.fmax(bounds, 0.0), tied), v))


def by_bisection(bounds, v):
    low, high = Fraction(-100), Fraction(100)
    for _ in range(80):
        shift = (low + high) / 2
        u = [min(max(Fraction(x) - shift, min(c, 0)), max(c, 0)) for x, c in zip(v, bounds)]
        low, high = (shift, high) if sum(u) > 0 else (low, shift)
    return np.array(u, float)


@given(signed_bounds, vectors)
def test_it_is_the_nearest_feasible_point(bounds, v):
    u = nearest(bounds, v)
    assert (u >= np.fmin(bounds, 0)).all()
    assert (u <= np.fmax(bounds, 0)).all()
    np.testing.assert_allclose(u, by_bisection(bounds, v), atol=1e-12)


@given(signed_bounds, vectors, vectors)
def test_it_is_idempotent_and_firmly_nonexpansive(bounds, v, other):
    u, apart = nearest(bounds, v), nearest(bounds, v) - nearest(bounds, other)
    np.testing.assert_allclose(nearest(bounds, u), u, atol=1e-12)
    assert apart @ apart <= apart @ (v - other) + 1e-9


@given(signed_bounds, vectors)
def test_without_the_tie_it_clips(bounds, v):
    np.testing.assert_array_equal(
        nearest(bounds, v, tied=False), np.clip(v, np.fmin(bounds, 0), np.fmax(bounds, 0))
    )
