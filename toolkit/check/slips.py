"""Common mistakes, each as a small change to what the real update sees."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from toolkit import criteria
from toolkit.explanations.numerals import Numerals, rational
from toolkit.explanations.replay import Inputs, Mutation, Replay


class Slip(NamedTuple):
    words: str
    """What happened, and what to do instead."""
    mutation: Mutation


def _scaled(offset: object = 1, weights: object = 1) -> Mutation:
    """The pattern is added with its parts multiplied, by a number or by "z" for the row's sign."""

    def mutation(inputs: Inputs) -> Inputs:
        first, rest = (inputs.z if factor == "z" else factor for factor in (offset, weights))
        return inputs._replace(y=np.c_[inputs.y[:, :1] * first, inputs.y[:, 1:] * rest])

    return mutation


def _tie_is_correct(inputs: Inputs) -> Inputs:
    return inputs._replace(score=np.where(inputs.score == inputs.b, inputs.b + 1, inputs.score))


def _never_negated(inputs: Inputs) -> Inputs:
    return inputs._replace(y=inputs.y * inputs.z, score=inputs.score * inputs.z[:, 0])


def _only_when_short(inputs: Inputs) -> Inputs:
    return inputs._replace(rate=inputs.rate * int((inputs.score <= inputs.b).any()))


def _no_offset(inputs: Inputs) -> Inputs:
    return inputs._replace(score=inputs.score - inputs.a[0] * inputs.y[:, 0])


TIE = Slip(
    "a tie was taken as correct. A score that equals its target is a mistake, and needs an update",
    _tie_is_correct,
)

_UPDATES = (
    Slip(
        "the offset was not updated. It moves with the weights, as the weight of a constant 1",
        _scaled(offset=0),
    ),
    Slip(
        "the offset was moved the wrong way. It goes up for a positive row, and down for a negative one",
        _scaled(offset=-1),
    ),
    Slip(
        "a negative row's pattern was not negated, so it was added where it should be subtracted",
        _scaled("z", "z"),
    ),
    Slip("a negative row's pattern was not negated, in its score or in the update", _never_negated),
    Slip(
        "for a negative row the pattern's leading 1 was not negated, so the offset moved the wrong way",
        _scaled(offset="z"),
    ),
    Slip("for a negative row x was not negated, though the offset moved the right way", _scaled(weights="z")),
    Slip("the update has the wrong sign. It must move the score towards its target", _scaled(-1, -1)),
)
_SCORES = (
    Slip("the offset was left out of the score", _no_offset),
    Slip("the target b was taken as 0", lambda inputs: inputs._replace(b=0 * inputs.b)),
    Slip("the target b was taken as 1", lambda inputs: inputs._replace(b=0 * inputs.b + 1)),
)
_RELAXATION = (
    Slip("the step was not divided by ‖y‖²", lambda inputs: inputs._replace(norm2=0 * inputs.norm2 + 1)),
    Slip(
        "‖y‖² lacks the pattern's leading 1. It is 1 + ‖x‖²",
        lambda inputs: inputs._replace(norm2=inputs.norm2 - 1),
    ),
    Slip(
        "the step was divided by ‖y‖, not by its square",
        lambda inputs: inputs._replace(norm2=np.array([rational(float(n) ** 0.5) for n in inputs.norm2])),
    ),
)
_PERCEPTRON = (
    Slip(
        "a tie got only half an update. It is a full mistake",
        lambda s: s._replace(y=(s.y.T / (1 + (s.score == s.b))).T),
    ),
    Slip(
        "a row was corrected though its score was above its target",
        lambda s: s._replace(score=np.minimum(s.score, s.b)),
    ),
)


def skipping(skipped: Callable[[int], bool]) -> Mutation:
    """Nothing happens at these visits."""
    return lambda inputs: inputs._replace(rate=inputs.rate * (not skipped(inputs.k)))


def _schedule_slips(replay: Replay) -> Iterator[Slip]:
    visits, schedule = len(replay.groups), replay.schedule

    def at(place: Callable[[int], int]) -> Mutation:
        return lambda inputs: inputs._replace(rate=schedule(place(inputs.k)))

    yield Slip("the rate was kept at its first value", at(lambda k: 1))
    yield Slip("k in the rate counted the passes. It counts the visits", at(lambda k: (k - 1) // visits + 1))
    yield Slip("k in the rate began again with each pass. It counts on", at(lambda k: (k - 1) % visits + 1))
    yield Slip("k in the rate is one too high. The first visit has k = 1", at(lambda k: k + 1))


def _penalty_slips(penalty: Fraction) -> Iterator[Slip]:
    def shrunk(offset: bool) -> Mutation:
        def mutation(inputs: Inputs) -> Inputs:
            keep = 1 - inputs.rate * penalty
            factors = [keep, 1] if offset else [1, 1 / (keep or 1)]
            return inputs._replace(a=np.r_[inputs.a[:1] * factors[0], inputs.a[1:] * factors[1]])

        return mutation

    yield Slip("the weights shrank only with an update. They shrink at every visit", _only_when_short)
    yield Slip("the offset was shrunk with the weights. It has no penalty", shrunk(offset=True))
    yield Slip("the weights were not shrunk by 1 − ηλ", shrunk(offset=False))


def slips(replay: Replay, rate: Fraction, used: Fraction | None) -> Iterator[Slip]:
    """Those that this procedure leaves room for, the most common first.

    `used` is the rate that would best explain the student's step, where `rate` was due.
    """
    criterion = replay.rule.rule.criterion
    if criterion is criteria.perceptron:
        yield TIE
    yield from _UPDATES
    if criterion is criteria.relaxation:
        yield from _RELAXATION
    if criterion is criteria.least_squares:
        yield Slip(
            "only scores below the target were corrected. LMS corrects those above it too", _only_when_short
        )
    if replay.schedule.power != 0:
        yield from _schedule_slips(replay)
    if replay.shrinkage:
        yield from _penalty_slips(replay.shrinkage)
    yield from _SCORES
    if used is not None and used > 0 and used != rate:
        write = Numerals(decimal=used.denominator % 5 == 0)
        yield Slip(f"the wrong rate, {write(used)}, was used", lambda inputs: inputs._replace(rate=used))
        words = f"the rate was {write(used / rate)} times what it should be"
        yield Slip(words, lambda inputs: inputs._replace(rate=inputs.rate * used / rate))
    if criterion is criteria.perceptron:
        yield from _PERCEPTRON
