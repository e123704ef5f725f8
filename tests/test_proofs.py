import re
import runpy
import sys
from importlib import import_module
from pathlib import Path

import jax
import jax.numpy as jnp
import pytest
import sympy as sp
from matplotlib.mathtext import MathTextParser

import proofs
from proofs.template import as_latex, equal, nonnegative, positive, verdict
from tests.properties import broken
from toolkit import criteria
from toolkit.algorithms import gradient, squares
from toolkit.descent import rules
from toolkit.descent.minimisers import Minimiser
from toolkit.dual import objective, pairs

ROOT = Path(__file__).parents[1]


def theorem(name):
    return import_module(f"proofs.{name}").THEOREM


def exit_code(monkeypatch, run, target, *arguments):
    monkeypatch.setattr(sys, "argv", ["proofs", *arguments])
    with pytest.raises(SystemExit) as stop:
        run(target, run_name="__main__")
    return stop.value.code


def test_every_theorem_is_proved(monkeypatch, capsys):
    assert exit_code(monkeypatch, runpy.run_module, "proofs") == 0
    files = [path for path in ROOT.glob("proofs/*.py") if "THEOREM = " in path.read_text("utf-8")]
    assert capsys.readouterr().out.count("Result: proved") == len(files) == len(proofs.NAMES)


@pytest.mark.parametrize("name", proofs.NAMES)
def test_each_runs_alone_and_gives_latex(name, monkeypatch, capsys):
    assert exit_code(monkeypatch, runpy.run_path, str(ROOT / "proofs" / f"{name}.py"), "--latex") == 0
    latex = capsys.readouterr().out
    assert latex.isascii()
    assert not re.search(r"[_^]", re.sub(r"\$.*?\$|\\\[.*?\\\]", "", latex)), "mathematics outside math mode"
    for formula in re.findall(r"\\\[(.*?)\\\]", latex):
        MathTextParser("path").parse(f"${formula}$")


def lms_without_its_half(monkeypatch):
    monkeypatch.setattr(gradient, "Minimiser", lambda factor=1, **fields: Minimiser(**fields))


def penalty_on_the_offset_too(monkeypatch):
    monkeypatch.setattr(criteria, "ridge", lambda a, penalty: penalty * a @ a / 2)


def dual_without_its_half(monkeypatch):
    monkeypatch.setattr(objective, "objective", lambda u, Ku, z: u @ Ku - z @ u)


def gradient_without_the_custom_rule(monkeypatch):
    monkeypatch.setattr(objective, "gradient", jax.grad(lambda u, Ku, z: u @ Ku / 2 - z @ u))


def pair_step_past_its_bounds(monkeypatch):
    monkeypatch.setattr(pairs, "step", lambda pull, curvature, up, down: jnp.minimum(pull / curvature, up))


def pair_step_too_long(monkeypatch):
    monkeypatch.setattr(pairs, "curvature", lambda Kii, Kjj, Kij: jnp.maximum(Kii - Kij, 1e-7))


def targets_that_also_fall(monkeypatch):
    monkeypatch.setattr(squares, "raise_targets", lambda b, scores, rate: b + 2 * rate * (scores - b))


def targets_at_half_speed(monkeypatch):
    monkeypatch.setattr(squares, "raise_targets", lambda b, s, rate: b + rate * jnp.maximum(s - b, 0))


def batch_step_twice_as_long(monkeypatch):
    real = rules.Rule.step

    def step(rule, patterns, a, memory, visit):
        return real(rule, patterns, a, memory, visit._replace(rate=visit.rate * (1 + rule.batch)))

    monkeypatch.setattr(rules.Rule, "step", step)


PERCEPTRON = ["textbook_rules", "perceptron_gain", "own_error"]
CAUGHT_BY = {
    broken.flipped_sign: [*PERCEPTRON, "novikoff", "relaxation_step", "lms_step"],
    broken.no_offset_update: [*PERCEPTRON, "novikoff", "relaxation_step", "lms_step"],
    broken.strict_comparison: [*PERCEPTRON, "novikoff"],
    broken.half_a_step_at_the_tie: [*PERCEPTRON, "novikoff"],
    broken.no_division_by_length: ["textbook_rules", "relaxation_step"],
    batch_step_twice_as_long: ["safe_rate"],
    lms_without_its_half: ["textbook_rules", "lms_step"],
    penalty_on_the_offset_too: ["textbook_rules"],
    dual_without_its_half: ["svm_dual"],
    gradient_without_the_custom_rule: ["svm_dual"],
    pair_step_past_its_bounds: ["pair_step"],
    pair_step_too_long: ["pair_step"],
    targets_that_also_fall: ["ho_kashyap"],
    targets_at_half_speed: ["ho_kashyap"],
}


@pytest.mark.parametrize(("fault", "name"), [(f, name) for f, names in CAUGHT_BY.items() for name in names])
def test_breaking_the_code_breaks_the_proof(fault, name, monkeypatch):
    fault(monkeypatch)
    assert verdict(theorem(name).check()) is not True


@pytest.mark.parametrize(
    ("fault", "word"), [(broken.flipped_sign, "FAILED"), (broken.no_offset_update, "UNDECIDED")]
)
def test_a_step_that_is_not_proved_is_shown_and_fails_the_command(fault, word, monkeypatch, capsys):
    fault(monkeypatch)
    assert "Novikoff" in exit_code(monkeypatch, runpy.run_path, str(ROOT / "proofs" / "novikoff.py"))
    assert f"[{word}]" in capsys.readouterr().out
    assert rf"\textbf{{{word}}}" in as_latex(theorem("novikoff"), theorem("novikoff").check())


def test_agreement_at_sample_points_is_no_proof():
    t, m = sp.Symbol("t", positive=True), sp.Symbol("m", nonnegative=True)
    assert equal("", "", t**2, 2 * t).holds is None
    assert positive("", "", 100 - t).holds is None
    assert nonnegative("", "", 100 - t).holds is None
    assert positive("", "", m).holds is False
    assert equal("", "", [t, t], [t, t + 1]).holds is False


def test_the_docs_table_names_real_proofs_and_properties():
    page = (ROOT / "docs" / "proofs.md").read_text("utf-8")
    tests = "".join(path.read_text("utf-8") for path in ROOT.glob("tests/properties/test_*.py"))
    assert set(re.findall(r"proofs/(\w+)\.py", page)) >= set(proofs.NAMES)
    assert set(re.findall(r"`(test_\w+)`", page)) <= set(re.findall(r"def (test_\w+)", tests))
