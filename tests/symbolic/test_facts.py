import math

import jax.numpy as jnp
import pytest
import sympy as sp
from jax import nn

import toolkit as tk
from toolkit.symbolic.symbols import SCORE

FACTS = ("convex", "smooth", "bounds_error", "calibrated", "bounded_slope", "gives_probability")
SIGMOID, CLIPPED = 1 / (1 + sp.exp(-SCORE)), sp.Min(1, sp.Max(0, (1 + SCORE) / 2))


def answers(facts):
    return "".join({True: "y", False: "n", None: "?"}[getattr(facts, name).holds] for name in FACTS)


def describe(loss):
    return tk.symbolic.describe(lambda score, b, norm2: loss(score))


def huber(delta):
    return lambda s: jnp.where(abs(s - 1) <= delta, (s - 1) ** 2 / 2, delta * abs(s - 1) - 0.5 * delta**2)


KNOWN = {
    "hinge": (lambda s: jnp.where(s <= 1, 1 - s, 0.0), "ynyyyn", None, None),
    "hinge by maximum": (lambda s: jnp.maximum(0, 1 - s), "ynyyyn", None, None),
    "squared hinge": (lambda s: jnp.maximum(0, 1 - s) ** 2, "yyyyny", 2, CLIPPED),
    "least squares": (lambda s: (1 - s) ** 2, "yyyyny", 2, CLIPPED),
    "logistic": (lambda s: nn.softplus(-s), "yynyyy", sp.Rational(1, 4), SIGMOID),
    "base 2": (lambda s: nn.softplus(-s) * math.log2(math.e), "yyyyyy", 1 / sp.log(16), SIGMOID),
    "log2": (lambda s: jnp.log2(1 + jnp.exp(-s)), "yyyyyy", 1 / sp.log(16), SIGMOID),
    "exponential": (lambda s: jnp.exp(-s), "ynyyny", None, SIGMOID.subs(SCORE, 2 * SCORE)),
    "huber": (huber(2), "yynyyy", 1, CLIPPED),
    "modified huber": (lambda s: jnp.where(s < -1, -4 * s, nn.relu(1 - s) ** 2), "yyyyyy", 2, CLIPPED),
    "ramp": (lambda s: jnp.clip(1 - s, 0, 2), "nnyyyn", None, None),
    "sigmoid": (lambda s: nn.sigmoid(-s), "nynyyn", sp.sqrt(3) / 18, None),
    "savage": (lambda s: 1 / (1 + jnp.exp(s)) ** 2, "nynyyy", (39 + 55 * sp.sqrt(33)) / 2304, SIGMOID),
    "matsushita": (lambda s: jnp.sqrt(1 + s * s) - s, "yyyyyy", 1, (1 + SCORE / sp.sqrt(1 + SCORE**2)) / 2),
    "unhinged": (lambda s: 1 - s, "yynyyn", 0, None),
    "0/1": (lambda s: s <= 0, "nnyynn", None, None),
}


@pytest.mark.parametrize("name", KNOWN)
def test_the_known_losses(name):
    loss, expected, curvature, probability = KNOWN[name]
    facts = describe(loss)
    assert answers(facts) == expected
    assert facts.curvature is None if curvature is None else sp.simplify(facts.curvature - curvature) == 0
    assert (facts.probability is None) == (probability is None)
    for score in (-3, -0.5, 0, 0.25, 1, 2) if probability is not None else ():
        assert float(facts.probability.subs(SCORE, score)) == pytest.approx(
            float(probability.subs(SCORE, score))
        )


TRAPS = {
    "one high point": (lambda s: jnp.where(s == 7, 99.0, (1 - s) ** 2), "nnyyn?"),
    "one low point": (lambda s: jnp.where(s == 0, 0.0, (1 - s) ** 2), "nnnnnn"),
    "0 is no error": (lambda s: jnp.where(s < 0, 1.0, 0.0), "nnnnnn"),
    "a narrow dent": (lambda s: jnp.where(abs(s + 7) < 1e-6, 0.0, nn.relu(1 - s)), "nnnnnn"),
    "a kink at 0": (lambda s: jnp.maximum(1 - 2 * s, nn.relu(1 - s)), "ynynyn"),
    "falls at 0, and is lowest on the wrong side": (
        lambda s: jnp.minimum((1 - s) ** 2 + 1, 4 * abs(s + 3)),
        "nnnnyn",
    ),
    "flat at 0, and calibrated": (lambda s: jnp.clip(2 - s, 0, 1), "nnyyyn"),
    "constants that were rounded": (huber(0.1), "yynyyy"),
    "just too low": (lambda s: nn.relu(1 - s) * (1 - 1e-12), "ynnyyn"),
    "too low by rounding": (lambda s: nn.relu(1 - s) * (1 - 1e-15), "yn?yyn"),
    "the root of a square": (lambda s: jnp.sqrt((1 - s) ** 2), "ynyyyn"),
    "truncated logistic": (lambda s: jnp.minimum(nn.softplus(-s), 2), "nnnyyn"),
    "infinite": (lambda s: jnp.where(s < 1, jnp.inf, 0.0), "?n??n?"),
    "undefined": (lambda s: -jnp.log(s), "?n??n?"),
    "finite by way of infinity": (lambda s: jnp.exp(-1 / s**2), "??????"),
    "too large": (lambda s: (1 - s) ** 1000, "??????"),
}


@pytest.mark.parametrize("name", TRAPS)
def test_traps(name):
    loss, expected = TRAPS[name]
    facts = describe(loss)
    assert answers(facts) == expected
    for verdict in (getattr(facts, fact) for fact in FACTS):
        assert (verdict.counterexample is not None) == (verdict.holds is False)


@pytest.mark.parametrize(("b", "expected"), [(0, "ynnnyn"), (-1, "ynnnyn"), (0.3, "ynnyyn"), (1e6, "ynyyyn")])
def test_the_target_matters(b, expected):
    assert answers(tk.symbolic.describe(tk.criteria.perceptron, b)) == expected


def test_a_curvature_with_no_closed_form_is_rounded_up():
    facts = describe(lambda s: (2 * jnp.arctan(s) - 1) ** 2)
    assert answers(facts) == "nyyyyy"
    scores = (i / 1000 for i in range(-3000, 3000))
    peak = max(abs(8 - 8 * s * (2 * math.atan(s) - 1)) / (1 + s * s) ** 2 for s in scores)
    assert peak <= facts.curvature <= peak * 1.001


def test_it_prints_a_table_and_displays_as_mathematics():
    facts = tk.symbolic.describe(tk.criteria.perceptron)
    assert "smooth                no   its slope jumps from -1 to 0 at 1." in str(facts).splitlines()
    assert r"\begin{cases} 1 - f & \text{for}\: f \leq 1" in facts._repr_latex_()


@pytest.mark.parametrize(
    ("loss", "b", "message"),
    [(tk.criteria.squared, math.nan, "b must be finite"), ("hinge", 1, "must be a function")],
)
def test_bad_input(loss, b, message):
    with pytest.raises(ValueError, match=message):
        tk.symbolic.describe(loss, b)


@pytest.mark.parametrize(("criterion", "b"), [(tk.criteria.logistic, 0), (tk.criteria.least_squares, 1)])
def test_the_proved_probability_is_the_one_that_a_run_gives(criterion, b):
    run, queries = tk.newton(criterion, [0, 1, 2, 3], [0, 1, 0, 1], b=b), [-9, 1, 2.5, 9]
    formula = tk.symbolic.describe(criterion, b=b).probability
    proved = [float(formula.subs(SCORE, score)) for score in run.decision_function(queries)]
    assert run.predict_proba(queries)[:, 1] == pytest.approx(proved)
