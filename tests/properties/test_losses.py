"""What `describe` says of a loss is true of the numbers that JAX gives."""

from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import toolkit as tk
from toolkit.symbolic.symbols import SCORE

STEP, NEAR = 2.0**-10, 2.0**-30
GRID = np.arange(-64, 64 + STEP, STEP)
KNOTS = np.arange(-6, 7) / 2
SCORES = np.r_[GRID, KNOTS - NEAR, KNOTS + NEAR]
PROBABILITIES = (0.6, 0.75, 0.9)

# What happens at a knot: changes of curvature, of slope and of value, and a change at the knot alone.
changes = st.tuples(
    st.sampled_from([1, 0, 2, 0.5, -0.5, -1, -2]),
    st.sampled_from([1, 0, 0.5, -0.5, -1]),
    st.sampled_from([0, 0, 0, 1, 0.5, -1]),
    st.sampled_from([0] * 8 + [1, -0.5]),
    st.sampled_from([0] * 8 + [1, -1]),
    st.booleans(),
)


@st.composite
def losses(draw):
    """Piecewise quadratics that are never negative, and may be capped."""
    knots, floor = draw(st.lists(changes, min_size=1, max_size=3)), draw(st.sampled_from([0, 0.25, 1]))
    cap = draw(st.sampled_from([np.inf] * 3 + [2]))

    def loss(score, b, norm2=1):
        value = floor
        for knot, bend, kink, jump, spike, closed in knots:
            short = knot + b - score
            value += jnp.where(
                short >= 0 if closed else short > 0, bend * short**2 + kink * short + jump, 0.0
            )
            value += jnp.where(short == 0, spike, 0.0)
        return jnp.clip(value, 0, cap)

    return loss


def bends(loss, score, step):
    """The largest first and second differences round a score, each over its power of the step."""
    values = np.asarray(loss(score + step * np.arange(-1.0, 2)))
    return abs(np.diff(values)).max() / step, abs(np.diff(values, 2)[0]) / step**2


def check_shape(facts, loss):
    values = np.asarray(loss(SCORES))
    slopes, curvatures = (np.diff(values[: len(GRID)], n) / STEP**n for n in (1, 2))
    if facts.convex:
        assert curvatures.min() >= -1e-4
    else:
        low, middle, high = scores = np.array(facts.convex.counterexample.scores)
        assert middle == pytest.approx((low + high) / 2)
        assert np.diff(np.asarray(loss(scores)), 2) < 0
    if facts.bounds_error:
        assert np.all(values >= (SCORES <= 0))
    else:
        (score,) = facts.bounds_error.counterexample.scores
        assert loss(np.full(3, score))[0] < (score <= 0)
    if facts.smooth:
        assert abs(curvatures).max() == pytest.approx(float(facts.curvature), abs=1e-4)
    else:
        assert bends(loss, *facts.smooth.counterexample.scores, 2.0**-16)[1] > 1e3
    if facts.bounded_slope:
        assert max(abs(slopes).max(), bends(loss, -1e4, 1)[0]) < 50
    else:
        (score,) = facts.bounded_slope.counterexample.scores
        assert bends(loss, np.clip(score, -1e4, 1e4), 2.0**-16)[0] > 1e3


def check_risk(facts, loss):
    own, other = np.asarray(loss(SCORES)), np.asarray(loss(-SCORES))

    def risk(p):
        return p * own + (1 - p) * other

    def cost_of_the_wrong_sign(p):
        return risk(p)[SCORES <= 0].min() - risk(p).min()

    if facts.calibrated:
        assert all(cost_of_the_wrong_sign(p) > 1e-7 for p in (*PROBABILITIES, 1))
    elif found := facts.calibrated.counterexample:
        assert cost_of_the_wrong_sign(*found.probabilities) < 5 * STEP
    if facts.gives_probability:
        for p in PROBABILITIES:
            best = SCORES[risk(p).argmin()]
            assert float(facts.probability.subs(SCORE, sp.Rational(best))) == pytest.approx(p, abs=0.01)
    elif (found := facts.gives_probability.counterexample) and found.scores:
        at_best, _, at_opposite = np.asarray(loss(found.scores[0] * np.array([1.0, 0, -1])))
        assert len(set(found.probabilities)) == 2
        assert all(p * at_best + (1 - p) * at_opposite <= risk(p).min() + 1e-9 for p in found.probabilities)
    elif found:  # the infimum is only approached, beside a jump
        assert risk(*found.probabilities).argmin() >= len(GRID)


@settings(max_examples=settings().max_examples // 2)  # each takes six proofs
@given(losses(), st.sampled_from([1, 0, 0.5]))
def test_every_verdict_holds_in_numbers(criterion, b):
    facts = tk.symbolic.describe(criterion, b)
    with jax.enable_x64(True):
        for check in (check_shape, check_risk):
            check(facts, lambda scores: criterion(jnp.asarray(scores), b))


@cache
def curvature(loss):
    return float(tk.symbolic.describe(loss).curvature)


def savage(score, b, norm2):
    return jax.nn.sigmoid(-score) ** 2


@given(st.lists(st.integers(-9, 9), min_size=6, max_size=6), st.floats(0.05, 0.99))
def test_a_batch_step_below_the_safe_rate_lowers_the_criterion(numbers, share):
    x, start, labels = np.array(numbers[:4], float), np.array(numbers[4:]) / 8, np.array([1, -1, 1, 1])
    Y = labels[:, None] * np.c_[np.ones(4), x]
    L = curvature(savage) * np.linalg.eigvalsh(Y.T @ Y)[-1]
    rate = share * 2 / L
    run = tk.descend(savage, x, labels, b=0, rate=rate, batch=True, start=start, max_epochs=1)
    before, after = ((1 / (1 + np.exp(Y @ a)) ** 2).sum() for a in (start, run.a))
    assert before - after >= (1 / rate - L / 2) * ((run.a - start) ** 2).sum() - 1e-12
