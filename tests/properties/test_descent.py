"""The theorems along whole runs of the compiled loop, and the loop against a calculation on paper."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import Phase, example, find, given, settings

import toolkit as tk
from tests.properties import broken
from tests.properties.problems import Case, cases, exact

RULES = {
    "perceptron": lambda residual, y: residual >= 0,
    "relaxation": lambda residual, y: max(residual, 0) / (y @ y),
    "lms": lambda residual, y: residual,
}
"""The multiple of ηy that the textbook adds, given b − a·y."""

FIRST_FIND = settings(phases=[Phase.generate], max_examples=500, derandomize=True, database=None)


def close(actual, expected, scale=1.0):
    expected = np.array(expected, float)
    np.testing.assert_allclose(
        actual, expected, rtol=0, atol=1e-10 * max(scale, abs(expected).max(initial=0))
    )


def on_paper(name, case, passes):
    """The rows corrected, and the weights after each, by a naive loop in fractions."""
    rows, path = [], [exact(case.start)]
    for row, y in list(enumerate(case.patterns)) * passes:
        if y.any() and (multiple := RULES[name](exact(case.b) - path[-1] @ y, y)):
            rows.append(row)
            path.append(path[-1] + exact(case.rate) * multiple * y)
    return rows, path


def rows_of(run):
    return [line[2] for line in run.table().rows[1:]]


def corrections(run, case):
    """Each correction's pattern, with the weights before and after it."""
    return zip(case.patterns.astype(float)[rows_of(run)], run.path, run.path[1:])


def plain_perceptron(case):
    return case.run(tk.perceptron, b=0, rate=1)


@given(cases())
@example(Case([[1.6, -0.4], [1.9, 1.6], [-0.4, 0.9]], [1, 1, -1], True, [0, 0, 0], 0, 1))
def test_the_perceptron_makes_the_corrections_made_on_paper(case):
    run, (rows, path) = case.run(tk.perceptron, max_epochs=25), on_paper("perceptron", case, 25)
    scores = case.patterns @ path[-1]
    assert rows_of(run) == rows
    close(run.path, path)
    assert run.errors == (scores <= 0).sum()
    assert (run.status == tk.Status.CONVERGED) == (scores > exact(case.b)).all()


@pytest.mark.parametrize("name", ["relaxation", "lms"])
@given(case=cases())
def test_relaxation_and_lms_end_where_they_do_on_paper(name, case):
    if name == "lms":  # a stable rate, or rounding would grow with the weights
        case = case._replace(rate=case.rate / 10 ** len(str(int(max(y @ y for y in case.patterns)))))
    run = case.run(getattr(tk, name))
    close(run.a, on_paper(name, case, run.epochs)[1][-1])


@given(cases())
def test_there_is_no_update_without_a_mistake(case):
    run = plain_perceptron(case)
    assert all(before @ y <= 1e-9 for y, before, _ in corrections(run, case))
    if not run.errors:
        assert plain_perceptron(case._replace(start=run.a)).corrections == 0


@given(cases())
def test_each_gain_is_the_proved_one(case):
    for y, before, after in corrections(plain_perceptron(case), case):
        close(after @ y - before @ y, y[1:] @ y[1:] + case.offset)


def own_errors(case):
    """The first row's 0/1 error before and after its visit."""
    run, y = plain_perceptron(case), case.patterns[0]
    after = run.path[1] if rows_of(run)[:1] == [0] else run.path[0]
    return tuple(int(exact(a.round(9)) @ y <= 0) for a in (run.path[0], after))


@given(cases())
def test_the_own_error_never_rises(case):
    y = case.patterns[0]
    agreement = exact(case.start) @ y
    before, after = own_errors(case)
    assert after <= before
    assert (after < before) == (-y @ y < agreement <= 0)


@pytest.mark.parametrize("outcome", [(1, 0), (1, 1), (0, 0)])
def test_the_own_error_can_fall_or_stay(outcome):
    found = find(cases(), lambda case: case.offset and own_errors(case) == outcome, settings=FIRST_FIND)
    assert own_errors(found) == outcome


@given(cases())
def test_the_weights_are_the_mistake_counts_times_the_patterns(case):
    run = case.run(tk.perceptron)
    close(run.a, exact(case.start) + exact(case.rate) * (run.mistakes @ case.patterns))


@given(cases())
def test_from_zero_a_constant_rate_only_scales_the_run(case):
    unit, scaled = (
        case.run(tk.perceptron, start=None, b=0, rate=rate, max_epochs=25) for rate in (1, case.rate)
    )
    assert rows_of(scaled) == rows_of(unit)
    close(scaled.path, case.rate * unit.path)


@given(cases(separable=True))
def test_the_perceptron_ends_within_novikoffs_bound(case):
    gamma = tk.svm(case.X, case.labels, penalize_offset=True).margin
    bound = float(max(y @ y for y in case.patterns)) / gamma**2 * (1 + 1e-9)
    run = tk.perceptron(case.X, case.labels, max_epochs=int(bound) + 1, record=False)
    assert (run.status, run.errors) == (tk.Status.CONVERGED, 0)
    assert run.corrections <= bound


@given(cases())
def test_relaxation_multiplies_each_residual_by_one_minus_the_rate(case):
    for y, before, after in corrections(case.run(tk.relaxation), case):
        close(case.b - after @ y, (1 - case.rate) * (case.b - before @ y), abs(before) @ abs(y) + 1)


@given(cases(separable=True))
def test_relaxation_moves_no_further_from_a_solution(case):
    fit = tk.svm(case.X, case.labels)
    solution = np.r_[fit.offset, fit.weights]  # every score is at least 1, and b is at most that
    distances = np.linalg.norm(case.run(tk.relaxation, max_epochs=25).path - solution, axis=1)
    assert np.all(np.diff(distances) <= 1e-9 * (1 + distances[0]))


@given(cases())
def test_lms_multiplies_each_residual_by_its_factor(case):
    for y, before, after in corrections(case.run(tk.lms, max_epochs=1), case):
        factor = 1 - case.rate * y @ y
        close(case.b - after @ y, factor * (case.b - before @ y), (abs(before) + abs(after)) @ abs(y) + 1)


@pytest.mark.parametrize("name", RULES)
@given(case=cases())
def test_a_batch_step_is_the_sum_of_the_single_steps(name, case):
    procedure, total = getattr(tk, name), 0
    for row in range(len(case.X)):
        run = case.run(procedure, max_epochs=1, order=np.roll(np.arange(len(case.X)), -row))
        total += (run.path[1] - run.path[0]) if run.mistakes[row] else 0
    close(case.run(procedure, max_epochs=1, batch=True).a - case.start, total + np.zeros(len(case.start)))


@given(cases())
def test_ho_kashyap_lowers_its_error_by_the_proved_amount(case):
    rate, Y = case.rate / 2, case.patterns.astype(float)
    P, b = Y @ np.linalg.pinv(Y, 1e-10), np.ones(len(Y))
    path = case.run(tk.ho_kashyap, b=1, rate=rate, start=None, max_epochs=6).path
    for before, after in pairwise(path[1:]):
        error = Y @ before - b
        plus = error.clip(0)
        b = b + 2 * rate * plus
        decrease = (error @ error - np.sum((Y @ after - b) ** 2)) / 4
        close(decrease, rate * (1 - rate) * plus @ plus + rate**2 * plus @ P @ plus, scale=100)


ON_PAPER, GAIN = test_the_perceptron_makes_the_corrections_made_on_paper, test_each_gain_is_the_proved_one
COUNTS, OWN_ERROR = test_the_weights_are_the_mistake_counts_times_the_patterns, test_the_own_error_never_rises
CAUGHT_BY = {
    broken.flipped_sign: [ON_PAPER, GAIN, COUNTS, OWN_ERROR],
    broken.no_offset_update: [ON_PAPER, GAIN, COUNTS],
    broken.strict_comparison: [ON_PAPER, OWN_ERROR],
    broken.half_a_step_at_the_tie: [ON_PAPER, GAIN, COUNTS],
    broken.no_division_by_length: [test_relaxation_multiplies_each_residual_by_one_minus_the_rate],
}


@pytest.mark.parametrize("fault", CAUGHT_BY)
def test_the_properties_catch_a_broken_update(fault, monkeypatch, cold):
    fault(monkeypatch)
    for claim in CAUGHT_BY[fault]:
        with pytest.raises(AssertionError):
            settings(FIRST_FIND, report_multiple_bugs=False)(given(cases())(claim.hypothesis.inner_test))()
