"""What the playground says. Points are counted from 1, as in `tk.explain`."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

import toolkit as tk
from toolkit import datasets
from toolkit.criteria import Criterion
from toolkit.play.scene import Scene
from toolkit.play.training import train
from toolkit.results import Status, equation
from toolkit.tables import counted

DIGITS = 4
NOISE = 1e-12
"""An entry below this share of its vector's largest is rounding."""
CONTROLS = {
    "scale=True": "“Standardise” a try",
    "batch=True": "“Batch” a try",
    "Raise it, or ask tk.separable(X, labels) whether a separator exists.": "Raise it.",
    "Raise it.": "Allow more passes.",
    "Raise the budget": "Allow more passes",
    "The budget": "The passes",
}
"""The toolkit's advice names keywords and functions. Here it names the controls."""


def number(value: float) -> str:
    return f"{value + 0.0:.{DIGITS}g}".replace("-", "−")


def _cleaned(values: np.ndarray) -> np.ndarray:
    return np.where(abs(values) > NOISE * abs(values).max(), values, 0)


def vector(values: np.ndarray) -> str:
    return f"({', '.join(map(number, _cleaned(values)))})"


def formula(scene: Scene, a: np.ndarray) -> str:
    if not scene.has_weights:
        return f"g(x) = {number(a[0])} + Σ αᵢ zᵢ k(xᵢ, x)"
    names = [name if len(name) < 3 else f"[{name}]" for name in scene.names]
    offset, *weights = a if scene.names != list(Scene.names) else _cleaned(a)  # other units may be far apart
    names = datasets.quadratic_names(names) if scene.is_quadratic else names
    return f"g(x) = {equation(offset, weights, names, DIGITS)}"


def mistakes(count: int) -> str:
    return f"{counted(count, 'point')} misclassified" if count else "no point misclassified"


def _inseparable(scene: Scene) -> tuple[str, str]:
    remedy = "Lower C to allow a soft margin." if scene.method == "svm" else "So this rule can never finish."
    if not scene.is_straight:
        reason = "In feature space, the marked points of each class have the same weighted mean."
        return "No such boundary separates the classes", f"{reason} {remedy}"
    if not scene.offset:
        reason = "With the negative class reflected through the origin, the points surround it."
        return "No line through the origin separates them", f"{reason} {remedy}"
    reason = "The star lies in both convex hulls, so it would have to be on both sides."
    return "No line separates the classes", f"{reason} {remedy}"


def verdict(scene: Scene, result: Any, inseparable: bool) -> tuple[str, str]:
    """A headline, and the advice."""
    if inseparable:
        return _inseparable(scene)
    if result.status == Status.CONVERGED and isinstance(result, tk.Fit):
        headline = f"The {'widest' if scene.C is None else 'soft'} margin is {number(result.margin)}"
        return headline, f"{counted(len(result.support), 'support vector')}, and {mistakes(result.errors)}."
    if result.status == Status.CONVERGED:
        steps = counted(result.corrections, "step")
        return f"Converged after {steps}", f"It ends with {mistakes(result.errors)}."
    advice = result.advice
    for keyword, control in CONTROLS.items():
        advice = advice.replace(keyword, control)
    headlines = {Status.DIVERGED: "Diverged", Status.STALLED: "Stalled"}
    return headlines.get(result.status, f"Not finished, with {mistakes(result.errors)}"), advice


def problem(scene: Scene, fit: tk.Fit) -> list[str]:
    """What the SVM solves, and how well."""
    goal = "½‖w‖², with z·g(x) ≥ 1 at every point" if scene.C is None else "½‖w‖² + C Σ max(0, 1 − z·g(x))"
    lines = [f"Minimise {goal}, where z = ±1 is its class."]
    if fit.status != Status.CONVERGED:
        return lines
    found = f"The minimum is {number(fit.objective)}, and the margin is 1/‖w‖ = {number(fit.margin)}"
    if scene.is_quadratic:  # too long for the picture's heading
        found += f", with {formula(scene, np.r_[fit.offset, fit.weights])}"
    return [*lines, found + ("." if scene.has_weights else f", for the {fit.kernel}.")]


def notation(scene: Scene) -> str:
    a, y = ("(offset, w)", "(1, x)") if scene.offset else ("w", "x")
    return f"Here a = {a}. A point’s pattern is y = ±{y}, signed by its class, and its score is s = a·y."


def rule(scene: Scene, own: Criterion | None) -> str:
    if scene.method == "logistic":
        return "Newton’s method: a ← a − η H⁻¹∇J(a)"
    return _explained_rule(scene.method, scene.b, scene.batch, scene.penalty > 0, own)


@lru_cache
def _explained_rule(method: str, b: float, batch: bool, penalised: bool, own: Criterion | None) -> str:
    """As `tk.explain` reads it from the criterion, on the smallest of runs."""
    points = [[1, 0, 1], [0, 1, 0]]
    scene = replace(Scene(points, method=method, b=b, batch=batch), max_epochs=1, penalty=float(penalised))
    try:
        text = " ".join(str(tk.explain(train(scene, own))).split())
    except ValueError:  # sympy cannot follow every function
        text = ""
    found = re.search(r"sets (.*? ← .*?) where (.*?)\. ", text)
    return f"{found[1].replace(' w₀ ←', ' and w₀ ←')}, where {found[2]}" if found else "a ← a − η ∇J(a)"


def step(scene: Scene, run: tk.Run, index: int) -> tuple[list[str], int | None]:
    """A row of the path with its numbers, and the point that was corrected."""
    first = int(not scene.offset)
    after = run.path[index, first:]  # type: ignore[index]
    if index == 0:
        return [f"Start at a = {vector(after)}.", notation(scene)], None
    table = run.table()
    count, epoch, row, score, rate, *_ = table.rows[index]
    before = run.path[index - 1, first:]  # type: ignore[index]
    change = f"a = {vector(before)} + {vector(after - before)} = {vector(after)}"
    if count - table.rows[index - 1][0] > 1:
        change = f"a = {vector(after)}. {table.note}"
    numbers = f"s = {number(score)} and η = {number(rate)}"
    if row is None:
        return [f"Step {count:,} uses all the points. The lowest score is {numbers}.", change], None
    pattern = scene.signs[row] * np.r_[1, scene.features(scene.X)[row]][first:]
    return [f"Point {row + 1}, in pass {epoch}: y = {vector(pattern)}, {numbers}.", change], row
