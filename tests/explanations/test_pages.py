import re
import shutil
import subprocess
from dataclasses import replace
from fractions import Fraction

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import toolkit as tk
from tests import naive
from toolkit.descent.journal import NOTES
from toolkit.explanations.numerals import Numerals, rational

THREE = tk.datasets.three_patterns()
HARD = [[0, 0], [2, 0], [0, 2], [3, 3]], [-1, 1, 1, 1]
SOFT = [[0, 0], [1, 0], [2, 0], [3, 0]], [-1, 1, -1, 1]
XOR = [[1, 1], [-1, -1], [1, -1], [-1, 1]], [-1, -1, 1, 1]
QUADRATIC = {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1}
ODD = ["$x_1$ & 50%", r"\input{ω}<b>[é]--"]

PAGES = {
    "perceptron": (
        lambda: tk.perceptron(*THREE),
        ["c = η if s ≤ 0", "5 2 2 0 = 0 update + (1, 0, 1/2) (1, −2, 1/2)"],
    ),
    "relaxation": (
        lambda: tk.relaxation(*THREE),
        ["c = η(1 − s)/‖y‖² if s ≤ 1", "a = (327/400, −801/400, 33/50)"],
    ),
    "batch": (
        lambda: tk.relaxation(*THREE, batch=True, rate=1.5),
        ["row 3 + (−21/40, −21/40, 0) (27/40, −81/40, 3/5)"],
    ),
    "lms": (
        lambda: tk.lms(*THREE, rate=tk.schedules.inverse(0.5), threshold=1e-3),
        ["(7/16, −11/16, 1/16)", "⋮", "166 56 1", "a = (0.323666…, −0.907088…, 0.240809…)"],
    ),
    "thinned": (lambda: tk.lms(*tk.datasets.pair(1, 3)), ["20,000 corrections", "in floating point"]),
    "averaged": (
        lambda: tk.averaged_perceptron(*THREE, max_epochs=4),
        ["12 visits is a = (5/6, −11/6, 1/3)"],
    ),
    "any criterion": (
        lambda: tk.descend(tk.criteria.least_squares, *THREE, b=1, rate=0.1, max_epochs=1),
        ["c = η(2 − 2s)"],
    ),
    "a criterion with several branches": (
        lambda: tk.descend(lambda s, b, n: jnp.clip(b - s, 0, 2), *THREE, b=1, rate=1, max_epochs=1),
        ["c = 0 if s < −1, c = η/2 if s = −1, c = η if s < 1, c = η/2 if s = 1, and c = 0 otherwise"],
    ),
    "optimal rate": (
        lambda: tk.descend(tk.criteria.least_squares, *THREE, b=1, rate="optimal", max_epochs=1),
        ["42/185 + (84/185, −168/185, 42/185)"],
    ),
    "one correction": (
        lambda: tk.perceptron(*THREE, start=[0, -1, 0], rate=tk.schedules.inverse(1)),
        ["The only correction has the rate η = 1/2"],
    ),
    "mean": (
        lambda: tk.lms(*THREE, batch="mean", rate=1, max_epochs=1),
        ["c = η(1 − s)/3", "a = (1/3, −2/3, 1/6)"],
    ),
    "penalised batch": (
        lambda: tk.descend(
            tk.criteria.perceptron, *THREE, b=1, penalty=1 / 9, rate=1, batch=True, max_epochs=2
        ),
        ["w ← (1 − 3ηλ)w", "a = (0, −7/3, 1/3)"],
    ),
    "budget": (
        lambda: tk.perceptron(*THREE, max_corrections=2),
        ["2 corrections in 1 pass", "a = (0, −2, 0)"],
    ),
    "one row": (lambda: tk.perceptron([[1, 2]], [-1]), ["a = (−1, −1, −2)"]),
    "ridge": (
        lambda: tk.least_squares([-1, 2], [-1, 1], penalty=1),
        ["r = nλ/2 = 1", "a₀ + 6a₁ = 3", "a₁ = 6/11"],
    ),
    "pegasos": (lambda: tk.pegasos(*THREE, penalty=0.1, max_epochs=2), ["η = 1/√k", "λ = 1/10", "shrink"]),
    "kernel perceptron": (lambda: tk.kernel_perceptron(*XOR, **QUADRATIC), ["a = (0, −1, −1, 1, 1)"]),
    "least squares": (
        lambda: tk.least_squares([[1, 2], [2, 0], [3, 1], [2, 3]], [1, 1, -1, -1]),
        ["8a₀ + 18a₁ + 11a₂ = −2", "only solution is a₀ = 11/3 a₁ = −4/3 a₂ = −2/3"],
    ),
    "singular": (
        lambda: tk.least_squares([[1, 1], [-1, -1]], [1, -1]),
        ["many solutions", "a₁ = 1/2 a₂ = 1/2"],
    ),
    "hard": (
        lambda: tk.svm(*HARD),
        [
            "3w₁ + 3w₂ + w₀ ≥ 1",
            "4α₂ + w₀ = 1",
            "α₁ = 1, α₂ = 1/2, α₃ = 1/2",
            "f(x) = x₁ + x₂ − 1",
            "√2/2",
            "4 0 5 beyond",
        ],
    ),
    "soft": (lambda: tk.svm(*SOFT, C=1), ["α₁ = 5/9, α₂ = 1", "2 1 −1/3 4/3 misclassified", "L(α) = 26/9"]),
    "no free row": (lambda: tk.svm(*SOFT, C=0.1), ["any w₀ from −1 to 2/5"]),
    "many multipliers": (
        lambda: tk.svm([[0, 0], [0, 1], [3, 0], [3, 1]], [0, 0, 1, 1]),
        ["Other multipliers", "α₁ = 1/9"],
    ),
    "origin": (
        lambda: tk.svm([[1, 1], [-2, -2]], [1, -1], offset=False),
        ["f(x) = w·x,", "2α₁ = 1", "= √2 ≈"],
    ),
    "xor": (lambda: tk.svm(*XOR, **QUADRATIC), ["α₄ = 1/8", "= −x₁x₂", "1/‖w‖ = √2"]),
    "witness": (
        lambda: tk.separable(*XOR),
        ["p = (1/2)·(1, −1) + (1/2)·(−1, 1) = (0, 0)", "both cannot hold"],
    ),
    "odd names": (
        lambda: tk.perceptron(pd.DataFrame(HARD[0], columns=ODD), np.array(ODD)[[0, 1, 1, 1]]),
        ODD,
    ),
}


def words(result, notation="duda"):
    return " ".join(str(tk.explain(result, notation)).split())


@pytest.mark.parametrize("name", PAGES)
def test_a_page_has_the_textbooks_working(name):
    solve, expected = PAGES[name]
    page = words(solve())
    assert [part for part in expected if part not in page] == []


def test_each_notation_has_its_letters():
    run = tk.perceptron(*THREE)
    assert "θ = (−2, 1/2) and θ₀ = 1" in words(run, "theta")
    assert "w = (−2, 1/2) and b = 1" in words(run, "w")
    assert "AᵀAa = Aᵀt" in words(tk.least_squares(*THREE), "w")
    assert r"$f(x) = \theta\cdot x + \theta_0$" in tk.explain(tk.svm(*HARD), "theta")._repr_markdown_()


def test_raw_columns_are_exact():
    X, labels = [[2001, 30_500], [2010, 52_000], [2020, 41_000]], [1, -1, 1]
    last = naive.path(naive.perceptron, naive.patterns(X, labels), epochs=3)[-1]
    expected = ", ".join(f"{value:.0f}" for value in last).replace("-", "−")
    assert f"a = ({expected})" in words(tk.perceptron(X, labels, max_epochs=3))


def test_rows_drawn_at_random_are_followed():
    X, labels = tk.datasets.pair(2, 3, 4)
    run = tk.perceptron(X, labels, order="random_mistake", seed=1)
    updates = re.findall(r"(\d+) \S+ [<=] 0 update", words(run))
    assert [int(row) - 1 for row in updates] == [line[2] for line in run.table().rows[1:]]
    assert "floating point" not in words(run)


def test_a_run_that_its_rule_did_not_make_is_refused():
    run = tk.perceptron(*THREE)
    slots = run.journal.slots.copy()
    slots[2, len(NOTES)] += 1
    with pytest.raises(ValueError, match="Correction 2"):
        tk.explain(replace(run, journal=run.journal._replace(slots=slots)))


def test_users_text_stays_text():
    page = tk.explain(PAGES["odd names"][0]())
    assert r"\$x\_1\$ \& 50%" in page.to_markdown()
    assert r"\\input{ω}\<b\>\[é\]" in page.to_markdown()
    assert r"\$x\_1\$ \& 50\%" in page.to_latex()
    assert r"\input" not in page.to_latex()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="TeX is not installed")
def test_the_latex_compiles_and_fits_the_page(tmp_path):
    pages = [
        tk.explain(solve(), "theta" if "a" in name else "duda").to_latex()
        for name, (solve, _) in PAGES.items()
    ]
    table = tk.perceptron(*THREE).table(["ω²", "[a]"]).to_latex()
    opening = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    (tmp_path / "all.tex").write_text(
        "\n\n".join([opening, *pages, table, r"\end{document}"]), encoding="utf-8"
    )
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "all.tex"], cwd=tmp_path, capture_output=True
    )
    log = done.stdout.decode(errors="replace")
    assert done.returncode == 0, log
    assert "Overfull" not in log


def test_newtons_minimum_of_least_squares_is_explained_by_the_normal_equations():
    run = tk.newton(tk.criteria.least_squares, *THREE, b=1)
    assert str(tk.explain(run)) == str(tk.explain(tk.least_squares(*THREE)))


@pytest.mark.parametrize(
    ("solve", "cause"),
    [
        (lambda: tk.line([1, 1]), "not a Line"),
        (lambda: tk.perceptron(*THREE, record=False), "record=True"),
        (lambda: tk.svm(*HARD, scale=True), "scale=True"),
        (lambda: tk.lms(*THREE, scale=True), "scale=True"),
        (lambda: tk.winnow(*THREE), "cannot be replayed"),
        (lambda: replace(tk.svm(*HARD), status=tk.Status.MAX_STEPS), "MAX_STEPS"),
        (lambda: tk.perceptron(np.eye(2, 21), [1, -1]), "at most"),
    ],
)
def test_what_has_no_explanation_is_refused(solve, cause):
    with pytest.raises(ValueError, match=cause):
        tk.explain(solve())


def test_numbers_are_read_and_written_as_a_person_would():
    assert [rational(value) for value in (1 / 3, 2.9 * 2.9, 0.3333)] == list(
        map(Fraction, ("1/3", "8.41", "0.3333"))
    )
    write = Numerals()
    squares = (Fraction(9, 4), Fraction(8, 3), Fraction(1, 5), Fraction(10**12 + 1))
    assert list(map(write.root, squares)) == ["3/2", "2√6/3 ≈ 1.63299", "√5/5 ≈ 0.447214", "1.00000…×10⁶"]
    assert write.sum([(-1, "x"), (0, "y"), (Fraction(1, 2), "z"), (-3, "")]) == "−x + (1/2)z − 3"
