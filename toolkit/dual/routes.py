"""From a checked problem to its report: in one compiled call, phase by phase, or inside a traced program."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from jax import lax

from toolkit.dual.derivative import solve_differentiably
from toolkit.dual.monomials import FEW_TERMS, Monomials
from toolkit.dual.plain import WIDE_ENTRIES, takes_all_rows
from toolkit.dual.problem import FEW_FEATURES, STORED_ROWS, Problem
from toolkit.dual.proximal import FOUND
from toolkit.dual.report import Report, report, traced_report
from toolkit.dual.solver import Solution, solve, solve_plainly
from toolkit.dual.spaces import LARGEST_FACE
from toolkit.dual.tidy import tidied
from toolkit.runtime import Array, Boundary, Driver, Ordinary

LARGE_TOL = 1e-3
"""LIBSVM's default, in the same measure."""
QUICK_ROWS, QUICK_ENTRIES = 2048, 2**18
"""A problem within these sizes is one compiled call. A larger one goes phase by phase."""
FEW_ROWS = 128
"""Plain steps on more rows than this compute the rows of K that they need, and not the whole."""
MOST_RESTARTS = 30
"""For an indefinite kernel. If it has not converged by then, rounding is in the way."""
TRIAL_STEPS, ROWS_PER_TRIAL_STEP = 60, 64
"""The budget of `_after_a_trial`."""


def starts_on_features(call: Boundary, rows: int, features: int) -> bool:
    """For a linear kernel. A traced call cannot come back to them `_after_a_trial`, so it is the warier."""
    return features <= FEW_FEATURES or rows <= (FEW_FEATURES if call.traced else FEW_ROWS)


def at_once(problem: Problem, plainly: bool = False) -> Report:
    return report(
        problem, solve_plainly(replace(problem, most_stored=FEW_ROWS)) if plainly else solve(problem)
    )


def is_quick(problem: Problem, height: int, width: int) -> bool:
    return height * width <= QUICK_ENTRIES and height <= (QUICK_ROWS if problem.on_features else STORED_ROWS)


def tries_plainly(problem: Problem, height: int, width: int) -> bool:
    """Whether plain steps alone may well do, in one call that compiles nothing else."""
    stored = problem.kernel.name == "precomputed"
    suits = problem.in_pairs and problem.tol > 0 and not (problem.kernel.name == "linear" or problem.hard)
    return suits and (stored or takes_all_rows(height, width))


def _solve_traced(problem: Problem, monomials: Monomials | None = None, known: bool = True) -> Report:
    """Monomials need coef0 > 0 to follow it. Unless it is `known`, the program holds both ways to solve."""
    if monomials is None:
        return traced_report(problem, solve_differentiably(problem))

    def on_gram(problem: Problem) -> Report:
        return monomials.from_gram(problem, _solve_traced(problem))

    on_monomials = partial(monomials.solved, solve=_solve_traced)
    if known:
        return on_monomials(problem)
    return lax.cond(problem.kernel.coef0 > 0, on_monomials, on_gram, problem)


def padded(call: Ordinary, problem: Problem, least_width: int = 0) -> Problem:
    (rows, features), constant = problem.X.shape, int(problem.on_features)  # which adds a column of its own
    height, width = problem.kernel.padded_shape(call, rows, max(features, least_width) + constant)
    return replace(
        problem,
        X=call.pad(problem.X, height, width - constant),
        signs=call.pad(problem.signs, height),
        bounds=call.pad(problem.bounds, height),
        start=None if problem.start is None else call.pad(problem.start, height),
    )


def _in_phases(call: Ordinary, problem: Problem, solver: Callable[[Problem, Driver], Solution]) -> Report:
    height, width = problem.X.shape
    if height * width > WIDE_ENTRIES:
        problem = replace(problem, most_stored=LARGEST_FACE)
    work = height * width * (min(height, width) if problem.on_features else height)
    with call.driver(work * (problem.kernel.name != "precomputed")).showing_progress("SVM") as driver:
        problem = driver.put(problem)
        return call.fetch(driver.run(report, problem, solver(problem, driver)))


def _solve_padded(call: Ordinary, problem: Problem) -> Report:
    if problem.steps_taken is None and tries_plainly(problem, *problem.X.shape):
        found = call.solve(at_once, problem, plainly=True)
        if found.optimal or found.stalled or found.steps >= problem.max_steps:
            return found
        problem = replace(problem, start=found.alpha, steps_taken=found.steps)
    if is_quick(problem, *problem.X.shape):
        return call.solve(at_once, problem)
    return _in_phases(call, problem, solve)


def _after_a_trial(call: Ordinary, problem: Problem) -> Problem:
    """A linear problem of many rows and many columns, to be carried on where that is quickest.

    If plain steps find its support, K is well conditioned and is the cheaper. Otherwise only the features
    keep the digits. The trial takes less time than those do, so that no size of data falls off a cliff.
    """
    rows = len(problem.X)
    budget = min(problem.max_steps, TRIAL_STEPS + rows // ROWS_PER_TRIAL_STEP)
    trial = replace(problem, tol=max(problem.tol, FOUND), max_steps=budget)
    found = _in_phases(call, padded(call, trial), partial(solve_plainly, sets=True))
    if problem.hard and not found.optimal:  # constraint generation begins afresh
        return replace(problem, on_features=True)
    return replace(problem, start=found.alpha[:rows], steps_taken=found.steps, on_features=not found.optimal)


def _solve_ordinary(call: Ordinary, problem: Problem, least_width: int = 0) -> tuple[Report, Array]:
    """The report, and the copy of X that padding made."""
    if problem.kernel.name == "linear" and not problem.on_features:
        problem = _after_a_trial(call, problem)
    (rows, features), larger = problem.X.shape, padded(call, problem, least_width)
    found = _solve_padded(call, larger)
    w = None if found.w is None else found.w[:features].copy()
    found = found._replace(alpha=found.alpha[:rows].copy(), w=w, witness=found.witness[:rows])
    return tidied(problem, found), larger.X[:rows, :features]


def _carried_on(call: Ordinary, problem: Problem, found: Report) -> Report:
    """An indefinite kernel can defeat Newton steps. Plain ones then go on, to LIBSVM's tolerance."""
    for _ in range(MOST_RESTARTS):
        indefinite = np.isnan(found.margin) and np.isfinite(found.objective)
        if not (found.stalled and indefinite and 0 < found.steps < problem.max_steps):
            break
        left, tol = problem.max_steps - found.steps, problem.tol or LARGE_TOL
        further = _solve_ordinary(
            call, replace(problem, start=found.alpha, tol=tol, max_steps=left, steps_taken=None)
        )[0]
        found = further._replace(steps=found.steps + max(further.steps, 1))
    return found


def solved(call: Boundary, problem: Problem, monomials: Monomials | None) -> tuple[Report, Array]:
    """The report, whose `w` is for the `monomials` if there are any, and an X that the user cannot change."""
    if not isinstance(call, Ordinary):
        known = isinstance(problem.kernel.coef0, float)
        return call.solve(_solve_traced, problem, monomials=monomials, known=known), call.convert(problem.X)
    if monomials is not None:
        found = monomials.solved(problem, lambda linear: _solve_ordinary(call, linear, FEW_TERMS)[0])
        return found, problem.X.copy()
    found, X = _solve_ordinary(call, problem)
    return found if problem.hard else _carried_on(call, problem, found), X
