"""Small inputs of kinds that other solvers get wrong, with answers worked out exactly."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import toolkit as tk
from tests.dual.cases import HALVES, T_LABELS, TIED, XOR, XOR_LABELS, T
from toolkit import Status


@pytest.mark.parametrize(
    ("X", "labels", "options", "w", "b", "alpha"),
    [
        *[
            (T[::way], T_LABELS[::way], {"C": C}, [1, 1], -1, [1, 0.5, 0.5, 0][::way])
            for C in (10, 1e8, None)
            for way in (1, -1)
        ],
        (T, T_LABELS, {"C": 1e-15}, [1e-15, 1e-15], 1, [1e-15, 5e-16, 5e-16, 0]),
        (T + 1e12, T_LABELS, {}, [1, 1], -1 - 2e12, [1, 0.5, 0.5, 0]),
        (T * 1e-20, T_LABELS, {}, [1e20, 1e20], -1, [1e40, 5e39, 5e39, 0]),
        (T * 1e20, T_LABELS, {}, [1e-20, 1e-20], -1, [1e-40, 5e-41, 5e-41, 0]),
        (np.c_[T, np.ones(4), T[:, 0]], T_LABELS, {}, [0.5, 1, 0, 0.5], -1, [0.75, 0.25, 0.5, 0]),
        (XOR, XOR_LABELS, {"C": 1e10}, [0, 0], 0, [1e10] * 4),
        ([-1, 0, 0, 1], HALVES, {"C": 1}, [1], 0, [0.5, 1, 1, 0.5]),
        ([-1, 0, 0, 1], HALVES, {"C": 1e12}, [1], 0, None),
        ([-1, 1, 1], [-1, 1, 1], {}, [1], 0, [0.5, 0.25, 0.25]),
        ([10000, 10001], [-1, 1], {"C": 10}, [2], -20001, [2, 2]),
        ([99, 100, 102, 103], HALVES, {"C": 1}, [1], -101, [0, 0.5, 0.5, 0]),
        ([[0, 0], [0.002, 0], [0, 2000]], [-1, 1, 1], {}, [1000, 0.001], -1, [500000.0000005, 5e5, 5e-7]),
        (
            [-3, -2, -1, 1, 2, 3, -4],
            [-1, -1, -1, 1, 1, 1, 1],
            {"C": 1},
            [0.4],
            0.2,
            [0.08, 1, 1, 1, 0.08, 0, 1],
        ),
        ([0, 0.1, 0.5], [-1, -1, 1], {"C": 1}, [0.4], -1.02, [0, 1, 1]),
        ([9, -1, 1, 4], HALVES, {"C": 10, "sample_weight": [0, 1, 1, 1]}, [1], 0, [0, 0.5, 0.5, 0]),
        ([1e99, -1, 1, 4], HALVES, {"sample_weight": [0, 1, 1, 1]}, [1], 0, [0, 0.5, 0.5, 0]),
        ([0, 2], [-1, 1], {"penalize_offset": True}, [1], -1, [1.5, 0.5]),
        ([-1, 4], [-1, 1], {"offset": False}, [1], 0, [1, 0]),
        ([1, 4], [-1, 1], {"offset": False, "C": 1}, [0.25], 0, [1, 0.3125]),
        (TIED, [1, 1, 1, -1, -1, -1], {}, [2, 2], -3, [3, 0, 1, 0, 3, 1]),
    ],
)
def test_exact_answers(X, labels, options, w, b, alpha):
    fit = tk.svm(X, labels, **options)
    assert fit.status == Status.CONVERGED
    assert fit.gap < 1e-12
    np.testing.assert_allclose(fit.weights, w, rtol=1e-9, atol=1e-15 * max(w))
    assert fit.offset == pytest.approx(b, rel=1e-9, abs=1e-12)
    norm = np.linalg.norm([*w, b * ("penalize_offset" in options)])
    assert fit.margin == pytest.approx(1 / norm if norm else np.inf, rel=1e-9)
    if alpha:
        np.testing.assert_allclose(fit.alpha, alpha, rtol=1e-9)
        assert fit.support.tolist() == np.flatnonzero(alpha).tolist()


@pytest.mark.parametrize(
    ("load", "positive", "margin", "support"),
    [
        (datasets.load_breast_cancer, 1, 4.137136842545e-05, 31),
        (datasets.load_wine, 1, 0.188986166820, 12),
        (datasets.load_digits, 3, 0.130501257260, None),
    ],
)
def test_unscaled_public_data(load, positive, margin, support):
    X, y = load(return_X_y=True)
    fit = tk.svm(X, y == positive)
    assert (fit.status, fit.errors) == (Status.CONVERGED, 0)
    assert fit.margin == pytest.approx(margin, rel=1e-10)
    assert support in (None, len(fit.support))


@pytest.mark.parametrize(("C", "objective"), [(1, 48.8757257), (100, 2892.08851)])
def test_unscaled_soft_margins(C, objective):
    fit = tk.svm(*datasets.load_breast_cancer(return_X_y=True), C=C)
    assert fit.objective == pytest.approx(objective, rel=2e-9)


@pytest.mark.parametrize(
    ("X", "labels", "options"),
    [
        ([0.3, 0.2, 0.3, 0.2, 0, -0.3, -0.2, -0.2], [0, 1, 0, 1, 0, 1, 1, 1], {}),
        ([3, 3, -1, 2], [0, 0, 1, 0], {"C": 0.01}),
        ([-0.9, -1.1, -1.2], [1, 0, 0], {"C": 1}),
        ([0, 0, 0], [1, 1, 0], {"C": 1}),
        ([0, -0.2, 0.1, -0.1, -0.1], [0, 0, 1, 0, 0], {"C": 1, "kernel": "poly"}),
        ([-4, -3, -4, -19, -10, -10, -18], [0, 1, 0, 0, 0, 0, 1], {"kernel": "poly"}),
        (
            [-9, -9, 10, 14, -9, 15, -19, 4, -8, -8, 9],
            [0, 0, 0, 0, 0, 1, 1, 1, 0, 1, 1],
            {"C": 1e6, "kernel": "poly"},
        ),
    ],
)
def test_degenerate_faces_are_certified(X, labels, options):
    assert tk.symbolic.certify(tk.svm(X, labels, degree=2, gamma=0.1, coef0=1, **options)).holds


def test_a_shift_that_drowns_the_scores_is_not_convergence():
    assert tk.svm([2.0**53, 2.0**53 + 2], [0, 1]).status == Status.STALLED


@pytest.mark.parametrize(
    ("X", "labels", "options", "unique"),
    [
        (T, T_LABELS, {}, True),
        (TIED, [1, 1, 1, -1, -1, -1], {}, False),
        ([[0, 0], [2, 0], [2, 1], [2, 2]], T_LABELS, {}, True),  # rows in line, but no multiplier can move
        ([-1, 1, 1], [-1, 1, 1], {"kernel": "rbf"}, False),
        ([-1, 1, 2], [-1, 1, 1], {"kernel": "rbf"}, True),
    ],
)
def test_unique(X, labels, options, unique):
    assert tk.svm(X, labels, **options).unique is unique


def test_copies_share_their_multiplier_as_far_as_their_bounds_allow():
    fit = tk.svm([-1, 1, 1, 1], T_LABELS, C=1, kernel="rbf", gamma=100, sample_weight=[9, 0.1, 9, 9])
    np.testing.assert_allclose(fit.alpha, [1, 0.1, 0.45, 0.45])


def test_slack_is_the_hinge_of_every_row():
    fit = tk.svm([-1, 0, 0, 1, -3], [*HALVES, 1], C=1, sample_weight=[1, 1, 1, 1, 0])
    assert fit.slack.tolist() == pytest.approx([0, 1, 1, 0, 4], abs=0)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_scale_trains_on_standardised_columns_and_takes_the_users(kernel):
    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(1990, 2020, 24), rng.normal(5e4, 2e4, 24).round()]
    standard, labels = (X - X[:20].mean(0)) / X[:20].std(0), np.arange(20) % 2
    fit = tk.svm(X[:20], labels, C=1, kernel=kernel, scale=True)
    by_hand = tk.svm(standard[:20], labels, C=1, kernel=kernel)
    np.testing.assert_allclose(fit.decision_function(X), by_hand.decision_function(standard), atol=1e-9)
    assert (fit.margin, fit.objective) == pytest.approx((by_hand.margin, by_hand.objective))
    assert kernel == "rbf" or tk.symbolic.certify(fit).holds


def test_column_names_are_kept():
    frame = pd.DataFrame({"a": [0, 0, 3, 3], "b": [0, 5, 0, 5]})
    fit = tk.svm(frame, [0, 0, 1, 1])
    assert fit.predict(frame[["b", "a"]]).tolist() == [0, 0, 1, 1]
    assert fit.equation() == "f(x) = −1 + 0.666667·a + 0·b"


def test_the_printed_equation_classifies_timestamps():
    x = 1_700_000_000 + 60 * np.arange(10)
    offset, slope = tk.svm(x, np.arange(10) > 4).equation()[7:-3].replace("−", "-").split(" + ")
    assert ((float(offset) + float(slope) * x > 0) == (np.arange(10) > 4)).all()
