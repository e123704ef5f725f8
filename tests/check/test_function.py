import os
import subprocess
import sys
from fractions import Fraction
from functools import partial

import jax
import numpy as np
import pytest

import toolkit as tk
from tests.properties import broken
from toolkit import criteria
from toolkit.check import implementations
from toolkit.check.comparisons import Case, Comparison
from toolkit.descent import rules


@pytest.fixture(autouse=True)
def _fewer_examples(monkeypatch):
    monkeypatch.setattr(implementations, "EXAMPLES", 60)


def visits(X, y, T):
    return list(zip(X, y)) * T


def with_lists(X, y, T, rate=1):
    w, b = [0] * len(X[0]), 0
    for x, z in visits(X.tolist(), y.tolist(), T):
        if z * (sum(p * q for p, q in zip(w, x)) + b) <= 0:
            w, b = [p + rate * z * q for p, q in zip(w, x)], b + rate * z
    print("done")
    return [w, b]


def with_columns_in_place(X, y, T):
    X *= y[:, None]
    w, b = np.zeros((X.shape[1], 1), np.float32), np.zeros((1, 1))
    for x, z in visits(X, y, T):
        if x @ w + z * b <= 0:
            w += x[:, None]
            b += z
    return w, b


def averaged(X, y, T, start=0):
    a, seen = np.zeros(X.shape[1] + 1), []
    for x, z in visits(X, y, T):
        a = a + z * np.r_[1, x] * (z * (a @ np.r_[1, x]) <= 0)
        seen.append(a)
    mean = sum(seen) / (len(seen) + start)
    return mean[1:], mean[0]


def relaxation(X, y, T):
    a = np.zeros(X.shape[1] + 1, np.float32)
    for x, z in visits(X, y, T):
        pattern = (z * np.r_[1, x]).astype(np.float32)
        a += max(1 - a @ pattern, 0) * pattern / (pattern @ pattern)
    return a[1:], a[0]


def lms(X, y, T):
    a = np.full(X.shape[1] + 1, Fraction(0))
    for x, z in visits(X, y, T):
        pattern = np.array([1, *map(Fraction, x)])
        a = a + Fraction(1, 10) * (int(z) - a @ pattern) * pattern
    return a[1:], a[0]


def pegasos(X, y, T, shrink_offset=False):
    w, b = np.zeros_like(X[0]), 0
    for k, (x, z) in enumerate(visits(X, y, T), 1):
        rate = 1 / np.sqrt(k)
        step = rate * z * (z * (w @ x + b) <= 1)
        w, b = (1 - rate * 0.01) * w + step * x, (1 - rate * 0.01 * shrink_offset) * b + step
    return w, b


@pytest.mark.parametrize(
    ("mine", "options"),
    [
        (with_lists, {}),
        (with_columns_in_place, {}),
        (partial(with_lists, rate=0.1), {"rate": 0.1}),
        (averaged, {"like": tk.averaged_perceptron}),
        (relaxation, {"like": tk.relaxation, "rate": 1}),
        (lms, {"like": partial(tk.lms, rate=0.1)}),
        (pegasos, {"like": tk.pegasos}),
    ],
)
def test_a_right_implementation_passes_in_any_style(mine, options, capsys):
    assert tk.check.function(mine, **options).holds is True
    assert capsys.readouterr().out == ""


def test_rounding_at_a_tie_is_not_blamed():
    mine, ours = partial(with_lists, rate=0.1), partial(tk.perceptron, rate=0.1)
    cases = [Case(((3,), (x,), (1,), (-3,)), (1, -1, -1, 1), 4) for x in implementations.ENTRIES]
    comparisons = [Comparison(mine, ours, case) for case in cases]
    assert not all(each.gives(each.run.a) for each in comparisons)
    assert not any(each.differs() for each in comparisons)


@pytest.mark.parametrize(
    ("plant", "name", "words"),
    [
        (broken.flipped_sign, "perceptron", "wrong sign"),
        (broken.no_offset_update, "perceptron", "offset was not updated"),
        (broken.strict_comparison, "perceptron", "tie was taken as correct"),
        (broken.half_a_step_at_the_tie, "perceptron", "half an update"),
        (broken.no_division_by_length, "relaxation", "not divided by ‖y‖²"),
    ],
)
def test_the_planted_faults_are_found_shrunk_and_named(plant, name, words):
    b, rate = {"perceptron": (0.0, 1.0), "relaxation": (1.0, 1.5)}[name]
    with pytest.MonkeyPatch.context() as patch:
        plant(patch)
        vector = np.zeros(4, np.float32)
        update = (
            jax.jit(partial(rules.update, getattr(criteria, name))).lower(vector, vector, *vector).compile()
        )

    def mine(X, y, T):
        a = vector
        for x, z in visits(X, y, T):
            pattern = np.float32(z * np.r_[1, x, np.zeros(3 - len(x))])
            a = np.asarray(update(a, pattern, *np.float32([a @ pattern, b, pattern @ pattern, rate])))
        return a[1 : X.shape[1] + 1], a[0]

    verdict = tk.check.function(mine, like=getattr(tk, name))
    X, labels, T, expected, found = verdict.counterexample
    assert X.shape == (2, 1)
    assert expected.tolist() == getattr(tk, name)(X, labels, max_epochs=T).a.tolist() != found.tolist()
    assert words in verdict.reason
    assert len(verdict.reason.splitlines()) == 4 + 2 * T


@pytest.mark.parametrize(
    ("mine", "like", "words"),
    [
        (partial(averaged, start=1), tk.averaged_perceptron, "mean includes the start"),
        (partial(pegasos, shrink_offset=True), tk.pegasos, "offset was shrunk"),
        (lms, tk.lms, "wrong rate, 0.1"),
        (lambda X, y, T: with_lists(X, y, 1), tk.perceptron, "only one pass"),
        (lambda X, y, T: (X[0] / 0, 0), tk.perceptron, "nan"),
    ],
)
def test_other_slips(mine, like, words):
    assert words in tk.check.function(mine, like).reason


def never_ends(X, y, T):
    while True:
        try:
            T += 1
        except Exception:
            continue


@pytest.mark.parametrize(
    ("mine", "words"),
    [
        (lambda X, y, T: X[5], "raised IndexError"),
        (lambda X, y: 0, "raised TypeError"),
        (lambda X, y, T: sys.exit(), "raised SystemExit"),
        (lambda X, y, T: None, "returned None"),
        (lambda X, y, T: (np.zeros(9), 0), "shape (9,)"),
        (never_ends, "did not end"),
    ],
)
def test_a_broken_function_is_a_finding(mine, words):
    tracer = sys.gettrace()
    verdict = tk.check.function(mine)
    assert verdict.holds is False
    assert words in verdict.reason
    assert verdict.counterexample.found is None
    assert sys.gettrace() is tracer


@pytest.mark.slow
def test_it_is_seeded_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.undo()  # so that both try as many examples
    code = "import toolkit as tk; print(tk.check.function(lambda X, y, T: (y @ X, y.sum())))"
    env = os.environ | {"PYTHONPATH": os.path.dirname(tk.__path__[0]), "PYTHONUTF8": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env, encoding="utf-8")
    assert printed.strip() == str(tk.check.function(lambda X, y, T: (y @ X, y.sum())))
    assert list(tmp_path.iterdir()) == []


def test_bad_arguments_are_the_callers_fault():
    with pytest.raises(ValueError, match="like must be"):
        tk.check.function(with_lists, like=tk.svm)
    with pytest.raises(ValueError, match="rate"):
        tk.check.function(with_lists, rate=-1)
    with pytest.raises(TypeError, match="max_epochs"):
        tk.check.function(with_lists, max_epochs=3)
