import jax
import jax.numpy as jnp
import numpy as np
import pytest

import toolkit as tk
from tests.symbolic.losses import LOSSES


@pytest.mark.parametrize("name", LOSSES)
def test_verdicts(name):
    loss, expected = LOSSES[name]
    verdict = tk.symbolic.improves(loss)
    assert verdict.holds is expected
    assert bool(verdict) is expected
    assert (verdict.counterexample is None) is expected
    if found := verdict.counterexample:
        a, y = np.array(found.a), np.array(found.y)
        with jax.enable_x64(True):
            new = a - found.rate * np.asarray(jax.grad(lambda a: loss(a @ y, found.b, found.norm2))(a))
        assert (a @ y, y @ y) == pytest.approx((found.score, found.norm2))
        assert found.score <= 0
        assert not np.isfinite(new).all() or new @ y <= a @ y


def test_relu_is_refuted_at_the_tie_and_a_run_shows_it():
    loss = LOSSES["relu"][0]
    verdict = tk.symbolic.improves(loss)
    found = verdict.counterexample
    assert (found.score, found.new_score) == (0, 0)
    assert repr(verdict).startswith("Refuted: ")
    assert tk.descend(loss, [found.y[1:], [1]], [1, -1], b=found.b, start=found.a).corrections == 0


@pytest.mark.parametrize(
    ("name", "b", "expected"),
    [
        ("perceptron", 0, True),
        ("perceptron", -0.5, False),
        ("relaxation", 0, False),
        ("relaxation", 1e-9, True),
    ],
)
def test_the_target_matters(name, b, expected):
    assert tk.symbolic.improves(LOSSES[name][0], b=b).holds is expected


@pytest.mark.parametrize(
    "loss",
    [
        lambda s, b, n: jnp.where(s * s == 2, 0.0, -s),  # false at −√2 alone, which no float is
        lambda s, b, n: jnp.where(jnp.exp(-s) > 1e200, 0.0, -s),  # false beyond every sample
        lambda s, b, n: jnp.where(s <= b - 0.3 - 0.3 - 0.4, -s, 0.0),  # true on paper, false in floats
    ],
)
def test_what_cannot_be_shown_is_undecided(loss):
    verdict = tk.symbolic.improves(loss)
    assert (verdict.holds, verdict.counterexample, bool(verdict)) == (None, None, False)


def test_a_changed_constant_is_seen():
    def loss(s, b, n):
        return direction * s

    for direction in (-1.0, 1.0):
        assert tk.symbolic.improves(loss).holds is (direction < 0)


@pytest.mark.parametrize(
    ("loss", "b", "message"),
    [
        (lambda s, b, n: -s, float("nan"), "b must be finite"),
        (lambda s, b, n: -s if s < 0 else 0.0, 1, "jnp.where"),
        (lambda s: -s, 1, "3 argument"),
        ("perceptron", 1, "must be a function"),
    ],
)
def test_bad_input(loss, b, message):
    with pytest.raises(ValueError, match=message):
        tk.symbolic.improves(loss, b=b)
