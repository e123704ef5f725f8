"""What the playground says. Points are counted from 1, as in `tk.explain`."""

from functools import lru_cache, partial
from typing import Any

import numpy as np

import toolkit as tk
from toolkit import datasets, tables
from toolkit.criteria import Criterion
from toolkit.play.scene import Scene
from toolkit.play.training import train
from toolkit.results import Status, equation, reworded
from toolkit.tables import counted, without_noise

DIGITS = 4
CONTROLS = {
    "scale=True": "“Standardise” a try",
    "batch=True": "“Batch” a try",
    "Raise it, or ask tk.separable(X, labels) whether a separator exists.": "Allow more passes.",
    "Raise it.": "Allow more passes.",
    "Raise the budget": "Allow more passes",
    "The budget": "The passes",
}


number, vector = partial(tables.number, digits=DIGITS), partial(tables.vector, digits=DIGITS)


def _variables(scene: Scene) -> list[str]:
    plain = list(Scene.names)
    return datasets.quadratic_names(plain) if scene.is_quadratic else plain


def formula(scene: Scene, a: np.ndarray) -> str:
    if not scene.has_weights:
        return f"g(x) = {number(a[0])} + Σ αᵢ zᵢ k(xᵢ, x)"
    offset, *w = without_noise(a) if tuple(scene.names) == Scene.names else a  # other units may be far apart
    return f"g(x) = {equation(offset, w, _variables(scene), DIGITS)}"


def held(scene: Scene, a: np.ndarray) -> str:
    """Which part of weight space is shown."""
    if scene.is_quadratic:
        return "a slice, with the other weights held"
    if not scene.offset:
        return "all of it, with no offset"
    return f"a slice, with the offset at {number(without_noise(a[:1], 1)[0])}"


def mistakes(count: int) -> str:
    return f"{counted(count, 'point')} misclassified" if count else "no point misclassified"


def _inseparable(scene: Scene, rows: np.ndarray) -> tuple[str, str]:
    remedy = "Lower C to allow a soft margin." if scene.method == "svm" else "So this rule can never finish."
    if len(rows) == 2 and scene.signs[rows].sum() == 0 and np.array_equal(*scene.X[rows]):
        reason = f"Points {rows[0] + 1} and {rows[1] + 1} are in the same place, but in different classes."
        return "Nothing can separate the classes", f"{reason} Move one, or relabel it."
    if not scene.is_straight:
        reason = "In feature space, the marked points of each class have the same weighted mean."
        return "No such boundary separates the classes", f"{reason} {remedy}"
    if not scene.offset:
        reason = "With the negative class reflected through the origin, the points surround it."
        return "No line through the origin separates them", f"{reason} {remedy}"
    reason = "The star lies in both convex hulls, so it would have to be on both sides."
    return "No line separates the classes", f"{reason} {remedy}"


def verdict(scene: Scene, result: Any, witness: np.ndarray | None) -> tuple[str, str]:
    """A headline, and the advice."""
    if witness is not None:
        return _inseparable(scene, np.flatnonzero(witness))
    if result.status == Status.CONVERGED and isinstance(result, tk.Fit):
        headline = f"The {'widest' if scene.C is None else 'soft'} margin is {number(result.margin)}"
        return headline, f"{counted(len(result.support), 'support vector')}, and {mistakes(result.errors)}."
    if result.status == Status.CONVERGED:
        steps = counted(result.corrections, "step")
        return f"Converged after {steps}", f"It ends with {mistakes(result.errors)}."
    advice = reworded(result.advice, CONTROLS)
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


def weights(scene: Scene, lead: str, a: np.ndarray) -> list[str]:
    """Weights that no step is shown for, and what the letters mean."""
    named = f"(offset, w) = {vector(a)}" if scene.offset else f"w = {vector(a[1:])}"
    y = ", ".join(["1"] * scene.offset + _variables(scene))
    return [
        f"{lead} a = {named}.",
        f"A point of class z = ±1 has the pattern y = z({y}), and scores s = a·y.",
    ]


def rule(scene: Scene, own: Criterion | None) -> str:
    if scene.method == "logistic":
        return "Newton’s method: a ← a − η H⁻¹∇J(a)"
    return _explained_rule(scene.method, scene.b, scene.batch, scene.penalty > 0, own)


@lru_cache
def _explained_rule(method: str, b: float, batch: bool, penalised: bool, own: Criterion | None) -> str:
    """As `tk.explain` reads it from the criterion, on the smallest of runs."""
    from toolkit.explanations.procedure import rule_of  # sympy would delay the first picture

    points = [[1, 0, 1], [0, 1, 0]]
    scene = Scene(points, method=method, b=b, batch=batch, max_epochs=1, penalty=float(penalised))
    try:
        return rule_of(train(scene, own))
    except ValueError:  # sympy cannot follow every function
        return "a ← a − η ∇J(a)"


def step(scene: Scene, run: tk.Run, index: int) -> tuple[list[str], int | None]:
    """A row of the path with its numbers, and the point that was corrected."""
    path, first = np.asarray(run.path), int(not scene.offset)
    if index == 0:
        return weights(scene, "Start at", path[0]), None
    table = run.table()
    count, epoch, row, score, rate, *_ = table.rows[index]
    before, after = path[index - 1 : index + 1, first:]
    change = f"a = {vector(before)} + {vector(after - before)} = {vector(after)}"
    if count - table.rows[index - 1][0] > 1:
        change = f"a = {vector(after)}. {table.note}"
    numbers = f"s = {number(score)}, and the rate is η = {number(rate)}"
    if row is None:
        return [f"Step {count:,} uses all the points. The lowest score is {numbers}.", change], None
    pattern = scene.signs[row] * np.r_[1, scene.features(scene.X)[row]][first:]
    return [f"Point {row + 1}, in pass {epoch}: y = {vector(pattern)} scores {numbers}.", change], row
