"""Part 2: the criteria, and each algorithm's path on the one that it descends."""

from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from toolkit import criteria, schedules, symbolic
from toolkit.algorithms.gradient import lms, relaxation
from toolkit.algorithms.perceptrons import perceptron
from toolkit.criteria import Criterion
from toolkit.descent.run import Run
from toolkit.study.landscapes import BEST, CRITERIA, LABELS, X, Y, land_of, path_figure, value_of
from toolkit.study.sheet import Part, formula, number, table, vector
from toolkit.surfaces import Landscape
from toolkit.symbolic import formulas

FIGURES = ("criteria.png", "perceptron.png", "relaxation.png", "lms.png")

SAMPLE = (0.5, 0.5, -1)
RELAXATION_RATE, LMS_RATE, THRESHOLD = 1.5, 0.5, 1e-3


class Runs(NamedTuple):
    fixed: Run
    batch: Run
    single: Run
    creeping: Run
    stuck: Run
    printed: Run
    steady: Run


def solve() -> Runs:
    return Runs(
        fixed=perceptron(X, LABELS),
        batch=relaxation(X, LABELS, rate=RELAXATION_RATE, batch=True),
        single=relaxation(X, LABELS, rate=RELAXATION_RATE),
        creeping=relaxation(X, LABELS, rate=1),
        stuck=relaxation(X, LABELS, b=0),
        printed=lms(X, LABELS, rate=schedules.inverse(LMS_RATE), threshold=THRESHOLD),
        steady=lms(X, LABELS, rate=LMS_RATE),
    )


def _steps(name: str, run: Run, land: Landscape, shown: Any = slice(None)) -> str:
    """A run's corrections, with the true criterion and what the picture shows in its place."""
    path = np.asarray(run.path)[shown]
    places, distances = land.project(path)
    beneath = value_of(name, land.origin + places @ land.directions)
    rows = [
        [step, vector(a), number(value), number(distance, 3), number(colour, 3)]
        for step, a, value, distance, colour in zip(
            run.steps[shown], path, run.values[shown], distances, beneath
        )
    ]
    return table(
        ["Correction", "a = (a₀, a₁, a₂)", name, "Distance from the plane", f"{name} in the image"], rows
    )


def _rule(criterion: Criterion) -> str:
    """The step that the code derives, on a pattern whose score is short of b by d."""
    b, (d, rate, length) = sp.Symbol("b", real=True), sp.symbols("d η ‖y‖", positive=True)
    rule = symbolic.update_rule(criterion, score=b - d, b=b, norm2=length**2, rate=rate)
    return formula(rule.subs(formulas.A, 0))


def _outcome(run: Run) -> str:
    return f"{run.status} after {run.corrections} corrections at {vector(run.a)}"


def work(overview: bytes, runs: Runs) -> Part:
    fixed, batch, single, creeping, stuck, printed, steady = runs
    shown = {
        "Jp": {"Algorithm 4": fixed},
        "Jr": {"Algorithm 8": batch, "Algorithm 9": single},
        "Js": {f"LMS with η = {LMS_RATE} / k": printed, f"LMS with η = {LMS_RATE}": steady},
    }
    planes = {name: land_of(name, around=list(group.values())) for name, group in shown.items()}
    images = [overview, *(path_figure(n, shown[n], planes[n]) for n in shown)]

    samples = {name: number(value_of(name, SAMPLE)) for name in CRITERIA}
    columns = [
        "Criterion",
        "Sum over the patterns of",
        "b",
        f"At a = {vector(SAMPLE)}",
        "Step",
        "In `tk.criteria`",
    ]
    rows = [
        [f"{name}, {source}", loss, b, samples[name], _rule(criterion), f"`{criterion.__name__}`"]
        for name, (criterion, b, source, loss) in CRITERIA.items()
    ]
    span = np.linalg.matrix_rank(np.diff(np.asarray(fixed.path), axis=0))
    last, slowest = printed.corrections, np.linalg.eigvalsh(Y.T @ Y / len(Y))[0]
    spent = sum(LMS_RATE / k for k in range(1, last + 1))
    text = f"""\
## 2. Criteria and descent paths

{vector(X[0])} and {vector(X[1])} are in the positive class, and {vector(X[2])} is in the negative class. Draw
each criterion as an image over weight space, and draw each algorithm's intermediate weights on the image of
the criterion that it descends.

A pattern x is augmented to y = (1, x) (Eq. 10) and negated if it is in the negative class, which gives
{", ".join(map(vector, Y))}. The weight vector is a = (a₀, a₁, a₂), with the offset first, and
the score is a·y. A score of exactly 0 is a mistake. Rows are visited in the order given, from a = 0.

### The criteria

{table(columns, rows)}

The step is −η∇J, on one pattern whose score falls short of b by d = b − a·y, as sympy reads it
from the code. The exercise asks for J, Jp, Jr and Js, and Jq is the link between Jp and Jr.

![The five criteria on one slice of weight space]({FIGURES[0]})

J is flat almost everywhere, so it has no slope to descend. Jp is piecewise linear. Jq and Jr are smooth, but
flatten at the edge of the solution region, where every score is above b. Js is a bowl that also charges for
scores that are too high, so it is lowest at one point, not on a region.

### How to read the paths

**Weight space has three dimensions, and an image has two.** Algorithm 4's {len(fixed.values)} points span
{span} dimensions, so they lie in no one plane. Each figure therefore starts with the plane through the
result that is closest to the path, and gives the three coordinate slices through the result below it. A
hollow step lies off the plane and is drawn at its nearest point. The colour under it is not its criterion,
and it can even seem to be inside the solution region. The curve beside the image has the true values.

### Algorithm 4, the fixed-increment perceptron

a ← a + y wherever a·y ≤ 0, until no pattern is misclassified. **{_outcome(fixed)}.**

{_steps("Jp", fixed, planes["Jp"])}

![The perceptron's path on Jp]({FIGURES[1]})

Jp is no measure of progress here. A score of exactly 0 is a mistake that adds nothing to it, and every
mistake in this run is such a tie. So Jp never rises above {number(fixed.values.max())}, while the error count
goes {", ".join(map(number, value_of("J", fixed.path)))}.

### Algorithms 8 and 9, relaxation

The exercise names Algorithm 9 but prints Algorithm 8, so here are both, with b = 1 and η = {RELAXATION_RATE}.

Algorithm 8 is the batch rule a ← a + η Σ (b − a·y) y / ‖y‖², summed over the patterns with a·y ≤ b, until
there are none. **{_outcome(batch)}.**

{_steps("Jr", batch, planes["Jr"])}

Algorithm 9 takes the same step for one pattern at a time, until every a·y > b.
**{_outcome(single)}.**

{_steps("Jr", single, planes["Jr"])}

![Both relaxation paths on Jr]({FIGURES[2]})

**With η ≤ 1, relaxation never meets its printed stop.** A step moves the score η of the way to b, so the
corrected pattern still has a·y ≤ b. At η = 1 the weights tend to {vector(creeping.a, 4)}, on the edge of the
solution region, and the run needs a tolerance to end. It reports {creeping.status}, with {creeping.errors}
patterns misclassified.

**With b = 0 it never starts.** At a = 0 every b − a·y is 0, and so is every step. The run reports
{stuck.status} at {vector(stuck.a)}, which is no solution: {stuck.errors} patterns are misclassified.

### Algorithm 10, LMS

a ← a + η(k) (b − a·y) y for every pattern in turn, with b = 1 and η(k) = {LMS_RATE} / k, until one step is
shorter than {THRESHOLD}. The gradient of Js has a factor 2, which gives the step
{_rule(criteria.least_squares)} in the table above. Algorithm 10 folds that 2 into η, and `tk.lms` follows the
printed rule.

{_steps("Js", printed, planes["Js"], [0, 1, 2, 3, -1])}

![LMS on Js, with a falling rate and a constant one]({FIGURES[3]})

**The printed stop is not convergence.** The least-squares solution is {vector(BEST)}, where
Js = {number(value_of("Js", BEST))}. Algorithm 10 stops at step {last}, at {vector(printed.a)}, where
Js = {number(printed.values[-1])}, and reports {printed.status}. With a constant η = {LMS_RATE} the weights do
tend to the solution: that run reports {steady.status} at {vector(steady.a, 4)}.

They differ because a step is short when η(k) is small, however far away the solution is. Js has a long,
shallow valley: the smallest eigenvalue of the mean of yyᵀ is λ = {number(slowest, 4)}. Along it the error
shrinks by about exp(−λ Σ η). The first {last} rates add up to only {number(spent, 2)}, which leaves
{np.exp(-slowest * spent):.0%} of that error, and the sum grows only like log k. A constant rate adds up
quickly. It is safe here because η‖y‖² is at most {number(LMS_RATE * (Y * Y).sum(1).max())}, below the limit
of 2, and it settles because every a·y = b can be met at once, so that the steps vanish at the solution. On
data where they cannot, a constant rate keeps circling the minimum.
"""
    summary = f"""\
2. Criteria and descent paths
   At a = {vector(SAMPLE)}: {", ".join(f"{name} = {value}" for name, value in samples.items())}
   Algorithm 4, perceptron: {_outcome(fixed)}
   Algorithm 8, batch relaxation: {_outcome(batch)}
   Algorithm 9, relaxation: {_outcome(single)}
   Algorithm 10, LMS: {_outcome(printed)}
   There Js = {number(printed.values[-1])}. The least-squares solution is {vector(BEST)}."""
    return Part(text, summary, dict(zip(FIGURES, images, strict=True)))
