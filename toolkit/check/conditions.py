"""For an answer that is no optimum: the KKT condition that fails, and where."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from toolkit.check.answers import Answer
from toolkit.check.written import Verdict, Written
from toolkit.explanations.notation import rows_named
from toolkit.explanations.numerals import rounded
from toolkit.explanations.solution import ExactSolution

PRIMAL, DUAL = "primal feasibility", "dual feasibility"
STATIONARITY, SLACKNESS = "stationarity", "complementary slackness"
NEAR = Fraction(1, 200)
"""An answer so near, relative to its largest number, is more likely imprecise than mistaken."""
SIMPLE_FACTOR = 12
"""A factor that is read off rounded numbers is shown with a denominator up to this, if one fits."""


class Failure(NamedTuple):
    condition: str
    row: int | None = None
    """Its index in X. The reason counts from 1."""


def failed(reason: str, condition: str, row: Any = None) -> Verdict:
    return Verdict(False, reason, Failure(condition, None if row is None else int(row)))


def _common_factor(given: Written, right: np.ndarray) -> Fraction | None:
    """A c ≠ 0 for which `given` is c times `right`, to the digits written."""
    if not (used := right != 0).any():
        return None
    ratios, rooms = given.values[used] / right[used], given.room[used] / abs(right[used])
    middle = ((ratios - rooms).max() + (ratios + rooms).min()) / 2
    factors = middle.limit_denominator(SIMPLE_FACTOR), middle
    return next((c for c in factors if c and given.matches(c * right)), None)


def _if_near(given: Written, right: np.ndarray) -> str:
    near = any(given.room) and max(abs(given.values - right)) <= NEAR * max(abs(right))
    return " It is close, so early rounding or a solver's tolerance may be to blame. Try fewer digits." * near


def _kindest_offset(best: ExactSolution, weights: Written) -> Written:
    """For weights that came alone: the offset that does them most credit."""
    products = best.X @ weights.values
    if not best.problem.tied:
        offset = Fraction(0)
    elif (factor := _common_factor(weights, best.weights)) is not None:
        offset = factor * best.offset
    elif best.problem.hard:
        offset = -(products[best.z > 0].min() + products[best.z < 0].max()) / 2
    else:
        kinks = best.z - products  # the hinge losses are least at one of these
        rough, z, caps = (part.astype(float) for part in (kinks, best.z, best.caps))
        offset = kinks[(np.maximum(z * (rough - rough[:, None]), 0) @ caps).argmin()]
    return Written(np.array([offset]), np.array([abs(offset) * weights.room.max()]))


def _wrong_scale(answer: Answer, factor: Fraction) -> Verdict:
    best, write = answer.best, answer.write
    if factor < 0:
        reason = (
            "the boundary is right, but its sides are swapped. f must be positive on the class "
            f"{best.fit.classes[1]!r}, so change every sign."
        )
        return failed(reason, PRIMAL, best.scores.argmax())
    reason = (
        f"this is the right line at the wrong scale. Divide the weights and the offset by {write(factor)}"
    )
    if not len(on_margin := np.flatnonzero(best.scores == 1)):
        return failed(f"{reason}.", STATIONARITY)
    reason += f", so that z f(x) = 1 on the margin, as at row {on_margin[0] + 1}."
    return failed(reason, PRIMAL if factor < 1 else SLACKNESS, on_margin[0])


def _not_widest(answer: Answer, scores: np.ndarray, norm2: Fraction, hint: str) -> Verdict:
    write, row = answer.write, scores.argmin()
    if scores[row] <= 0:
        place = "on the wrong side of" if scores[row] else "on"
        reason = f"Row {row + 1} is {place} it, with z f(x) = {write(scores[row])}."
        return failed(f"the line does not separate the classes. {reason}{hint}", PRIMAL, row)
    reason = (
        f"the line separates the classes, but is not the widest. Its nearest point, row {row + 1}, is at a "
        f"distance of {write.root(scores[row] ** 2 / norm2)}, and a margin of "
        f"{write.root(1 / answer.best.norm2)} is possible."
    )
    return failed(reason + hint, PRIMAL if scores[row] < 1 else STATIONARITY, row)


def _not_least(answer: Answer, scores: np.ndarray, norm2: Fraction, hint: str) -> Verdict:
    best, write, row = answer.best, answer.write, None
    reason = (
        f"the line is not optimal: ½‖w‖² + C Σ ξ is {rounded(best.objective(norm2, scores))}, and "
        f"{rounded(best.objective(best.norm2, best.scores))} is possible. No multipliers that suit its "
        "slacks meet stationarity."
    )
    if len(moved := np.flatnonzero(np.sign(scores - 1) != np.sign(best.scores - 1))):
        row = moved[abs(scores - best.scores)[moved].argmax()]
        place = "on" if best.scores[row] == 1 else "inside" if best.scores[row] < 1 else "beyond"
        reason += f" Row {row + 1} has z f(x) = {write(scores[row])}, but belongs {place} the margin."
    return failed(reason + hint, STATIONARITY, row)


def line_failure(answer: Answer, weights: Written) -> Verdict:
    best = answer.best
    offset = answer.offset or _kindest_offset(best, weights)
    line, right = Written(*map(np.append, offset, weights)), np.append([best.offset], best.weights)
    if (factor := _common_factor(line, right)) is not None:
        return _wrong_scale(answer, factor)
    hint = _if_near(line, right)
    if answer.weights_are_right():
        sign = ", whose sign is wrong: f(x) = w·x + offset" * offset.matches(-best.offset)
        hint = f" The weights are right, so check the offset{sign}."
    scores, norm2 = best.z * (answer.products() + offset.values[0]), weights.values @ weights.values
    return (_not_widest if best.problem.hard else _not_least)(answer, scores, norm2, hint)


def _infeasible(answer: Answer, alpha: Written) -> Verdict | None:
    best, write, (values, room) = answer.best, answer.write, alpha
    for row, value in enumerate(values):
        reason = f"{DUAL} fails: row {row + 1} has α = {write(value)}"
        if value + room[row] < 0:
            signed = " These look like α z, so drop the signs." * bool((values * best.z >= 0).all())
            return failed(f"{reason}, and none may be negative.{signed}", DUAL, row)
        if value - room[row] > best.caps[row]:
            return failed(f"{reason}, which is above C = {write(best.caps[row])}.", DUAL, row)
    if best.problem.tied and abs(values @ best.z) > room[values != 0].sum():
        return failed(
            f"{STATIONARITY} fails: Σ α z must be 0, and is {write(values @ best.z)}.", STATIONARITY
        )
    return None


def _scores(answer: Answer, free: np.ndarray) -> tuple[np.ndarray, str]:
    """z f(x) at each row, for an answer with wrong multipliers, and where that f comes from."""
    best, products, offset, source = answer.best, answer.products(), answer.best.offset, ""
    if answer.weights:  # the line is right, so its rounding should take no blame
        if answer.offset:
            low, high = best.offsets()
            offset = min(max(answer.offset.values[0], low), high)
        return best.scores + best.z * (offset - best.offset), "your line"
    if answer.offset:
        offset = answer.offset.values[0]
    elif best.problem.tied:
        offset = (best.z - products)[free[0]] if len(free) else offset
        source = f" and an offset of {answer.write(offset)}"
        source += f", which puts row {free[0] + 1} on the margin" if len(free) else ""
    return best.z * (products + offset), f"your multipliers{source}"


def alpha_failure(answer: Answer, alpha: Written) -> Verdict:
    if (verdict := _infeasible(answer, alpha)) is not None:
        return verdict
    best, write, (values, room) = answer.best, answer.write, alpha
    used, full, hint = values > 0, values + room >= best.caps, _if_near(alpha, best.alpha)
    if (factor := _common_factor(alpha, best.alpha)) is not None:
        hint = f" The proportions are right: divide every α by {write(factor)}."
    scores, source = _scores(answer, np.flatnonzero(used & ~full))
    breaches = np.maximum((scores - 1) * used, (1 - scores) * ~full)
    if breaches[row := breaches.argmax()] <= 0 and answer.weights:
        made = write.vector(values * best.z @ best.X)
        return failed(f"{STATIONARITY} fails: Σ α z x is {made}, which is not your w.{hint}", STATIONARITY)
    condition, need = SLACKNESS, f"A row beyond the margin must have α = 0, not {write(values[row])}"
    if scores[row] < 1 and best.problem.hard:
        condition, need = PRIMAL, "It must be at least 1"
    elif scores[row] < 1:
        need = f"A row inside the margin must have α = C, not {write(values[row])}"
    reason = f"{condition} fails at row {row + 1}. With {source}, z f(x) = {write(scores[row])} there."
    return failed(f"{reason} {need}.{hint}", condition, row)


def offset_failure(best: ExactSolution) -> Verdict:
    reason = "the multipliers are right, but not the offset."
    if len(free := best.free(best.alpha)):
        return failed(f"{reason} It must make z f(x) = 1 at {rows_named(free)}.", SLACKNESS, free[0])
    return failed(f"{reason} It must give z f(x) ≥ 1 where α = 0, and z f(x) ≤ 1 where α = C.", SLACKNESS)
