"""From a checked problem to its report: in one compiled call, phase by phase, or inside a traced program."""

from dataclasses import replace

import numpy as np
from jax import lax

from toolkit.dual.derivative import solve_differentiably
from toolkit.dual.monomials import FEW_TERMS, Monomials
from toolkit.dual.problem import STORED_ROWS, Problem
from toolkit.dual.report import Report, report, traced_report
from toolkit.dual.solver import solve
from toolkit.dual.tidy import tidied
from toolkit.runtime import Array, Boundary, Ordinary

LARGE_TOL = 1e-3
"""LIBSVM's default, in the same measure."""
QUICK_ROWS, QUICK_ENTRIES = 2048, 2**18
"""A problem within these sizes is one compiled call. A larger one goes phase by phase."""


def _solve_at_once(problem: Problem) -> Report:
    return report(problem, solve(problem))


def _solve_traced(problem: Problem, monomials: Monomials | None = None, known: bool = True) -> Report:
    """Monomials need coef0 > 0 to follow it. Unless it is `known`, the program holds both ways to solve."""
    if monomials is None:
        return traced_report(problem, solve_differentiably(problem))

    def on_monomials(problem: Problem) -> Report:
        linear = monomials.linear(problem)
        return monomials.from_linear(problem, linear, _solve_traced(linear))

    def on_gram(problem: Problem) -> Report:
        return monomials.from_gram(problem, _solve_traced(problem))

    if known:
        return on_monomials(problem)
    return lax.cond(problem.kernel.coef0 > 0, on_monomials, on_gram, problem)


def _padded(call: Ordinary, problem: Problem, least_width: int) -> Problem:
    (rows, features), constant = problem.X.shape, int(problem.on_features)  # which adds a column of its own
    height, width = problem.kernel.padded_shape(call, rows, max(features, least_width) + constant)
    return replace(
        problem,
        X=call.pad(problem.X, height, width - constant),
        signs=call.pad(problem.signs, height),
        bounds=call.pad(problem.bounds, height),
        start=None if problem.start is None else call.pad(problem.start, height),
    )


def _solve_ordinary(call: Ordinary, problem: Problem, least_width: int = 0) -> tuple[Report, Array]:
    """The report, and the copy of X that padding made."""
    (rows, features), padded = problem.X.shape, _padded(call, problem, least_width)
    X, height = padded.X[:rows, :features], len(padded.X)
    if padded.X.size <= QUICK_ENTRIES and height <= (QUICK_ROWS if problem.on_features else STORED_ROWS):
        found = call.driver().run(_solve_at_once, padded)
    else:
        work = rows * features * (min(rows, features) if problem.on_features else rows)
        with call.driver(parallel_work=work).showing_progress("SVM") as driver:
            padded = driver.put(padded)
            found = driver.run(report, padded, solve(padded, driver))
    found = call.fetch(found)
    w = None if found.w is None else found.w[:features].copy()
    found = found._replace(alpha=found.alpha[:rows].copy(), w=w, witness=found.witness[:rows])
    return tidied(problem, found), X


def _carried_on(call: Ordinary, problem: Problem, found: Report) -> Report:
    """An indefinite kernel can defeat Newton steps. Plain ones then go on, to LIBSVM's tolerance."""
    while found.stalled and np.isnan(found.margin) and 0 < found.steps < problem.max_steps:
        left, tol = problem.max_steps - found.steps, problem.tol or LARGE_TOL
        further = _solve_ordinary(call, replace(problem, start=found.alpha, tol=tol, max_steps=left))[0]
        found = further._replace(steps=found.steps + max(further.steps, 1))
    return found


def solved(call: Boundary, problem: Problem, monomials: Monomials | None) -> tuple[Report, Array]:
    """The report, whose `w` is for the `monomials` if there are any, and an X that the user cannot change."""
    if not isinstance(call, Ordinary):
        known = isinstance(problem.kernel.coef0, float)
        return call.solve(_solve_traced, problem, monomials=monomials, known=known), call.convert(problem.X)
    if monomials is not None:
        linear = monomials.linear(problem)
        found = _solve_ordinary(call, linear, FEW_TERMS)[0]
        return monomials.from_linear(problem, linear, found), problem.X.copy()
    found, X = _solve_ordinary(call, problem)
    return found if problem.hard else _carried_on(call, problem, found), X
