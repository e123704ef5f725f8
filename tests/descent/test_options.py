"""`scale`, and the conventions of other courses."""

from collections import Counter
from fractions import Fraction

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose

import toolkit as tk
from tests import naive
from toolkit import Status

MIXED = tk.datasets.pair(1, 3)
PAY = MIXED[0] * [1e4, 2] + [5e4, 2000], MIXED[1]
STANDARD = (PAY[0] - PAY[0].mean(0)) / PAY[0].std(0)


def test_a_scaled_run_takes_and_gives_the_users_units():
    start = np.array([3, 1e-5, -0.002])
    standard_start = np.r_[start[0] + start[1:] @ PAY[0].mean(0), start[1:] * PAY[0].std(0)]
    run = tk.relaxation(*PAY, scale=True, start=start, max_epochs=3)
    by_hand = tk.relaxation(STANDARD, PAY[1], start=standard_start, max_epochs=3)
    ones = np.ones(len(STANDARD))
    assert_allclose(run.path @ np.c_[ones, PAY[0]].T, by_hand.path @ np.c_[ones, STANDARD].T, atol=1e-9)
    assert_allclose(run.path[[0, -1]], [start, run.a])
    assert_allclose(run.table().rows[-1][5:], [*run.a, by_hand.values[-1]])


@pytest.mark.parametrize(
    "train",
    [
        tk.kernel_perceptron,
        tk.linear_machine,
        lambda *data, **options: tk.kernel_perceptron(*data, kernel="linear", **options),
    ],
)
def test_scale_is_standardising_by_hand(train):
    result = train(*PAY, scale=True, max_epochs=3)
    expected = train(STANDARD, PAY[1], max_epochs=3).decision_function(STANDARD)
    assert_allclose(result.decision_function(PAY[0]), expected, atol=1e-9)
    if "rbf" not in result.equation():
        assert_allclose(PAY[0] @ result.weights.T + result.offset, expected, atol=1e-9)


def test_the_advice_names_the_scale_only_where_it_is_the_cause():
    hundreds = [100, 200, 300, 400], [0, 0, 1, 1]
    assert "scale=True" in tk.lms(*hundreds).advice
    assert "Raise" not in tk.lms(*hundreds).advice
    assert tk.lms(*hundreds, scale=True).errors == 0
    assert "scale" not in tk.lms(*hundreds, scale=True).advice + tk.perceptron(*MIXED).advice


def test_a_far_start_sets_no_low_standard():
    run = tk.lms([-1, 0, 1], [0, 1, 1], batch=True, start=[1e10, 0])
    assert run.status == Status.CONVERGED
    assert_allclose(run.a, [1 / 3, 1], atol=1e-6)


@pytest.mark.parametrize("batch", [False, True])
def test_a_budget_in_corrections(batch):
    run, whole = (tk.perceptron(*MIXED, batch=batch, **most) for most in ({"max_corrections": 7}, {}))
    assert (run.status, run.epochs) == (Status.MAX_STEPS, whole.table().rows[7][1])
    assert run.path.tolist() == whole.path[:8].tolist()
    assert tk.perceptron(*MIXED, batch=batch, max_corrections=20_000).corrections == 20_000


def test_the_average_ends_with_the_last_correction_of_the_budget():
    run = tk.averaged_perceptron(*tk.datasets.three_patterns(), max_corrections=2)
    assert_allclose(run.a, np.mean([[1, -1, 0], [1, -1, 0], [0, -2, 0]], 0))


def test_a_random_mistake_is_a_mistake_and_any_may_be_drawn():
    Y = np.array(naive.patterns(*MIXED), float)
    run = tk.perceptron(*MIXED, order="random_mistake", seed=3, max_corrections=50)
    rows = [line[2] for line in run.table().rows[1:]]
    assert_allclose(np.diff(run.path, axis=0), Y[rows], atol=1e-12)
    assert ((run.path[:-1] * Y[rows]).sum(1) <= 1e-12).all()

    def first_row(seed):
        run = tk.perceptron(
            [1, 2, 3, 4], [1, -1, -1, -1], start=[1, 0], order="random_mistake", seed=seed, max_corrections=1
        )
        return run.mistakes.argmax()

    drawn = jax.jit(jax.vmap(first_row))(np.arange(300)).tolist()
    assert drawn[:20] == list(map(first_row, range(20)))
    assert sorted(Counter(drawn)) == [1, 2, 3]
    assert min(Counter(drawn).values()) > 75
    assert tk.perceptron(*tk.datasets.pair(1, 2), order="random_mistake").status == Status.CONVERGED


def test_a_batch_rate_on_the_mean_gradient():
    run = tk.lms(*MIXED, batch="mean", rate=0.01, max_epochs=5)
    expected = naive.path(
        naive.lms, naive.patterns(*MIXED), b=1, rate=lambda k: Fraction(1, 2000), epochs=5, batch=True
    )
    assert_allclose(run.path, expected)
    assert run.table().rows[1][4] == 0.01
    assert_allclose(tk.lms(*MIXED, batch="mean").a, tk.lms(*MIXED, batch=True).a)


def test_one_pattern_or_one_class_of_signs():
    assert tk.evaluate(tk.criteria.perceptron, [1, 1, 1], [2, 3], -1, b=1) == 7
    assert tk.perceptron([[2, 3]], [-1]).a.tolist() == [-1, -2, -3]
    assert tk.perceptron([1, 2], [1, 1]).predict([-9, 9]).tolist() == [-1, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": "random"}, "random_mistake"),
        ({"order": "random_mistake", "batch": True}, "no batch"),
        ({"batch": "sum"}, "mean"),
        ({"max_corrections": 0}, "max_corrections"),
        ({"scale": "yes"}, "scale must be True or False"),
        ({"penalty": -1}, "penalty must be zero or positive"),
    ],
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        tk.descend(tk.criteria.squared, *MIXED, b=1, **options)
