from fractions import Fraction

import numpy as np
import pytest

import toolkit as tk
from tests import naive

X, LABELS = [[1, 2], [-2, 1], [2, -1], [0, 2], [-1, -1]], [1, -1, 1, -1, -1]
Y = naive.patterns(X, LABELS)
THREE = tk.datasets.three_patterns()
RUN = tk.perceptron(X, LABELS)


def by_hand(step=naive.perceptron, rate=1, b=0, places=None, every_visit=False, passes=RUN.epochs):
    """A student's table, which goes on from its own rounded rows."""
    rows = [0 * Y[0]]
    for y in Y * passes:
        change = rate * step(y, y @ rows[-1], b)
        if change.any() or every_visit:
            rows.append(np.array([round(v, places) if places else v for v in rows[-1] + change]))
    return [[float(v) if places else v for v in row] for row in rows]


@pytest.mark.parametrize(
    "path",
    [by_hand(), by_hand(every_visit=True), by_hand(every_visit=True, passes=9), by_hand()[1:], RUN.path],
    ids=["corrections", "visits", "spare passes", "no start", "floats"],
)
def test_a_right_table_passes_in_any_layout(path):
    verdict = tk.check.steps(path, RUN)
    assert (verdict.holds, verdict.step, verdict.counterexample) == (True, None, None)
    assert isinstance(verdict, tk.symbolic.Verdict)


def test_rounding_is_no_mistake():
    run = tk.lms(X, LABELS, rate=1 / 7, max_epochs=2)
    exact = by_hand(naive.lms, Fraction(1, 7), b=1, passes=2)
    carried = by_hand(naive.lms, Fraction(1, 7), b=1, places=2, passes=2)
    assert abs(np.array(carried) - run.path).max() > 0.005
    for path in (
        exact,
        [[str(v).replace("-", "−") for v in row] for row in exact],
        run.path.round(2),
        carried,
    ):
        assert tk.check.steps(path, run)
    assert tk.check.steps(run.path.astype(np.float32), run)


def test_a_wrong_digit_is_a_mistake():
    run = tk.lms(X, LABELS, rate=1 / 7, max_epochs=2)
    for wrong in (0.15, "0.140", "1/6", 0):
        assert tk.check.steps([[0, 0, 0], [wrong, 0.14, 0.29]], run).step == 1


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (lambda y, s, b: y * (s <= b) * [0, 1, 1], "offset was not updated"),
        (lambda y, s, b: y * (s <= b) * [-1, 1, 1], "offset was moved the wrong way"),
        (lambda y, s, b: y * (s <= b) * y[0], "not negated"),
        (lambda y, s, b: y * (s <= b) * [y[0], 1, 1], "leading 1 was not negated"),
        (lambda y, s, b: -y * (s <= b), "wrong sign"),
        (lambda y, s, b: y * (s <= b) / 4, "wrong rate, 1/4"),
        (lambda y, s, b: y * (s <= b) * (y is not Y[1]), "row 2 was skipped"),
    ],
)
def test_the_slip_is_named_at_the_first_wrong_step(step, words):
    path, right = by_hand(step), by_hand()
    first = next(place for place, (a, b) in enumerate(zip(path, right)) if a != b)
    verdict = tk.check.steps(path, RUN)
    assert (verdict.holds, verdict.step, list(verdict.counterexample)) == (False, first, right[first])
    assert words in verdict.reason


def test_a_tie_taken_as_correct():
    run = tk.perceptron(*THREE)
    verdict = tk.check.steps([[0, 0, 0], [1, -1, 0], [1, -1, 0], [1, -1, 0]], run)
    assert verdict.step == 3
    assert "tie was taken as correct" in verdict.reason
    assert "tie was taken as correct" in tk.check.steps([[0, 0, 0], [1, -1, 0]], run).reason


def test_slips_of_relaxation_and_lms():
    undivided = by_hand(lambda y, s, b: y * (b - s) * (s <= b), Fraction(3, 2), b=1, passes=1)
    assert "not divided by ‖y‖²" in tk.check.steps(undivided, tk.relaxation(X, LABELS)).reason
    run = tk.lms(X, LABELS, rate=tk.schedules.inverse(0.1), max_epochs=2)
    assert "kept at its first value" in tk.check.steps(by_hand(naive.lms, Fraction(1, 10), b=1), run).reason


def test_the_ends_of_a_path():
    assert tk.check.steps([[1, 0, 0]], RUN).step == 0
    assert tk.check.steps(RUN.path[:-1], RUN).step == len(RUN.path) - 1
    assert tk.check.steps([*RUN.path, [9, 9, 9]], RUN).step == len(RUN.path)
    assert "Put it first" in tk.check.steps(np.roll(RUN.path, -1, 1), RUN).reason
    long = tk.lms(X, LABELS)
    assert tk.check.steps(long.path[:3], long)


@pytest.mark.parametrize(
    "options",
    [{"order": [4, 2, 0, 1, 3]}, {"start": [1, -2, 0.5]}, {"offset": False}, {"batch": True}, {"b": 1.5}],
)
def test_the_replay_follows_the_runs_options(options):
    run = tk.perceptron(X, LABELS, max_epochs=3, **options)
    assert tk.check.steps(run.path, run)
    assert tk.check.steps(run.path + (np.arange(len(run.path)) == 1)[:, None], run).step == 1


def test_ties_on_decimals_and_raw_columns_are_as_on_paper():
    for data in ([0.1, 0.2, 0.3, 0.7], [1990, 2001, 2005, 2020]):
        run = tk.perceptron(data, [1, -1, 1, -1], rate=0.1, max_epochs=5)
        path = naive.path(
            naive.perceptron, naive.patterns(data, [1, -1, 1, -1]), rate=lambda k: Fraction(1, 10), epochs=5
        )
        assert tk.check.steps(path, run)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ([], "3 entries"),
        ([[0, 0]], "3 entries"),
        ([[0, 0, 0], [1]], "ragged"),
        ([[0, 0, "1/0"]], "1/0"),
        ([[0, 0, np.nan]], "nan"),
        ([[0, 0, "1e999999999"]], "finite"),
        ([[0, 0, None]], "None"),
    ],
)
def test_bad_input_is_named(path, cause):
    with pytest.raises(ValueError, match=cause):
        tk.check.steps(path, RUN)
