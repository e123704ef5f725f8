import jax
import jax.numpy as jnp
import numpy as np
import pytest
import sympy as sp

import toolkit as tk
from toolkit.symbolic.formulas import NORM2, RATE, SCORE, A, B, Y, coordinates
from toolkit.symbolic.signs import sign

t, u = sp.symbols("t u", positive=True)


def test_the_relaxation_rule_is_the_textbooks_and_displays():
    rule = tk.symbolic.update_rule(tk.criteria.relaxation)
    assert rule == A + Y * sp.Piecewise((RATE * (B - SCORE) / NORM2, SCORE <= B), (0, True), evaluate=False)
    assert all(part in rule._repr_latex_() for part in (r"\eta", r"a \cdot y", r"\|y\|^2"))
    assert not jax.config.jax_enable_x64


@pytest.mark.parametrize(
    ("loss", "branches"),
    [
        (
            lambda s, b, n: jnp.clip(b - s, 0, 2),
            "(0, score < b - 2), (1/2, Eq(score, b - 2)), (1, score < b), (1/2, Eq(score, b)), (0, True)",
        ),
        (
            lambda s, b, n: jnp.where(abs(s - b) <= 1, (s - b) ** 2 / 2, abs(s - b) - 0.5),
            "(1, score <= b - 1), (b - score, score <= b + 1), (-1, True)",
        ),
        (
            lambda s, b, n: jnp.where(s >= -1, jnp.maximum(0, b - s) ** 2 / 4, -s),
            "(1, score < -1), ((b - score)/2, score <= b), (0, True)",
        ),
        (
            lambda s, b, n: jnp.where(jnp.exp(-s) < 5, jnp.exp(-s), 5),
            "(0, score <= -log(5)), (exp(-score), True)",
        ),
    ],
)
def test_formulas_are_flat_and_in_order(loss, branches):
    assert str(tk.symbolic.gain(loss, norm2=1, rate=1)) == f"Piecewise({branches})"


def test_softplus_has_no_branches():
    assert tk.symbolic.gain(tk.criteria.logistic, b=0) == RATE * NORM2 / (1 + sp.exp(SCORE))


@pytest.mark.parametrize(
    ("value", "meant"),
    [
        (0.1**2 / 2, sp.Rational(1, 200)),
        (2 / 3, sp.Rational(2, 3)),
        (1 / np.log(2), 1 / sp.log(2)),
        (-np.log(2) / 2, -sp.log(2) / 2),
        (1 - 1e-15, 1 - sp.Rational(1, 10**15)),
        (0.693147, sp.Rational(693147, 10**6)),
    ],
)
def test_a_float_is_read_as_what_it_rounds(value, meant):
    assert tk.symbolic.lift(lambda x: value * x, t) == meant * t


def test_gain_takes_numbers_and_expressions():
    assert tk.symbolic.gain(tk.criteria.perceptron, score=-t, b=0, norm2=u + 1, rate=1) == u + 1
    assert tk.symbolic.gain(tk.criteria.perceptron, score=t, b=0) == 0
    assert tk.symbolic.gain(tk.criteria.relaxation, score=0, b=0.3, rate=0.1) == sp.Rational(3, 100)


def test_arrays_and_constants():
    def function(M, v):
        return {"sum": (M.T @ v[::-1])[1] + M.sum(0)[0] * 0.1, "joined": jnp.r_[v, np.array([0.3])]}

    M, v = coordinates("m", 6).reshape(2, 3), coordinates("v", 2)
    lifted = tk.symbolic.lift(function, M, v)
    assert sp.expand(lifted["sum"] - M[0, 1] * v[1] - M[1, 1] * v[0] - (M[0, 0] + M[1, 0]) / 10) == 0
    assert list(lifted["joined"]) == [*v, sp.Rational(3, 10)]


@pytest.mark.parametrize("function", [tk.symbolic.update_rule, tk.symbolic.improves, tk.symbolic.describe])
@pytest.mark.parametrize(
    ("loss", "name"),
    [
        (lambda s, b, n: jnp.sin(s), "`sin`"),
        (lambda s, b, n: jax.scipy.special.erf(s), "`erf`"),
        (lambda s, b, n: jnp.floor(s) * s, "`floor`"),
        (lambda s, b, n: s.astype(int) * s, "conversion to int"),
        (lambda s, b, n: jax.lax.while_loop(lambda x: x < 1, lambda x: x + 1, s), "`while`"),
    ],
)
def test_anything_else_is_refused_by_name(function, loss, name):
    with pytest.raises(ValueError, match=name):
        function(loss)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (t**2 - t + 1, 1),
        (1 - sp.exp(t * u), -1),
        (1 - sp.tanh(t - u) ** 2, 1),
        (sp.log(1 / (1 + t)), -1),
        ((t + 1) ** 2 - t**2 - 2 * t - 1, 0),
        ((t - 1) ** 2, None),
        (t**3 - 3 * t + 1, None),
        (sp.exp(t) - 5, None),
        (sp.exp(t - 1) - 1, None),
        (sp.tanh(t - u), None),
    ],
)
def test_signs(expression, expected):
    assert sign(expression) == expected


def test_a_case_that_the_symbols_rule_out_is_not_listed():
    shortfall, norm2 = sp.symbols("m n", nonnegative=True)
    assert tk.symbolic.gain(tk.criteria.perceptron, score=-shortfall, b=0, norm2=norm2, rate=1) == norm2
