"""Small inputs of kinds that other solvers get wrong, with answers worked out exactly."""

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import toolkit as tk
from toolkit import Status

T, T_LABELS = np.array([[0, 0], [2, 0], [0, 2], [3, 3]]), np.array([-1, 1, 1, 1])
XOR, XOR_LABELS = np.array([[0, 0], [2, 2], [0, 2], [2, 0]]), np.array([1, 1, -1, -1])
HALVES = [-1, -1, 1, 1]
TIED = [[1, 1], [2, 2], [2, 0], [0, 0], [1, 0], [0, 1]]


def assert_witness(fit, features, signs):
    assert fit.status == Status.NOT_SEPARABLE
    plus, weights = np.asarray(signs) > 0, fit.witness
    assert weights.min() >= 0
    np.testing.assert_allclose([weights[plus].sum(), weights[~plus].sum()], 1, rtol=1e-12)
    difference = weights[plus] @ features[plus] - weights[~plus] @ features[~plus]
    assert (abs(difference) <= 1e-12 * abs(features).max(0)).all()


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


@pytest.mark.parametrize("kernel", ["poly", lambda x, y: (1 + x @ y) ** 2])
def test_a_quadratic_kernel_learns_the_product(kernel):
    fit = tk.svm(XOR - 1, XOR_LABELS, kernel=kernel, degree=2, gamma=1, coef0=1)
    np.testing.assert_allclose([*fit.alpha, fit.margin], [1 / 8] * 4 + [2**0.5])
    np.testing.assert_allclose(fit.decision_function([[2, 3], [-0.5, 4]]), [6, -2])
    with pytest.raises(ValueError, match="no weight per feature"):
        _ = fit.weights


@pytest.mark.parametrize("options", [{}, {"penalize_offset": True}, {"kernel": lambda x, y: x @ y}])
def test_xor_has_a_witness_at_once(options):
    fit = tk.svm(XOR, XOR_LABELS, **options)
    assert_witness(fit, XOR, XOR_LABELS)
    assert fit.steps < 200
    with pytest.raises(ValueError, match="give the SVM a C"):
        fit.predict(XOR)


@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
def test_clashing_rows_are_the_witness(kernel):
    assert tk.svm([-1, 0, 0, 1], HALVES, kernel=kernel).witness.tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("shift", [0, 1000, 1e6])
def test_hulls_that_touch_on_paper_are_not_separable(shift):
    X = np.round(np.array([[0.1, 0.3], [0.3, 0.9], [0.2, 0.6], [2, -1]]) + shift, 1)
    assert_witness(tk.svm(X, HALVES), X, HALVES)


@pytest.mark.parametrize("gap", [1e-6, 1e-9, 1e-12, 1e-14, 1e-15, 3e-16])
def test_a_thin_margin_is_found_or_stalls(gap):
    fit = tk.svm([[0, 0], [2, 2], [1, 1 + gap], [0, 3]], HALVES)
    assert fit.status == (Status.CONVERGED if gap >= 1e-9 else Status.STALLED)
    if gap >= 1e-9:
        assert fit.margin == pytest.approx(gap / 8**0.5, rel=1e-15 / gap)


def test_quadratic_separability_ends_at_seven_points():
    assert tk.separable(*tk.datasets.pair(1, 3, 6), kernel="poly", degree=2, coef0=1)
    X, signs = tk.datasets.pair(1, 3, 7)
    assert_witness(tk.svm(X, signs, kernel="poly", degree=2, coef0=1), tk.datasets.quadratic(X), signs)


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


def test_separable_carries_its_evidence():
    X, y = datasets.load_digits(return_X_y=True)
    yes, no = tk.separable(X, y == 3), tk.separable(X, y == 8)
    assert (bool(yes), yes.witness, bool(no), no.separator) == (True, None, False, None)
    assert (yes.separator.predict(X) == (y == 3)).all()
    assert_witness(no.fit, X, y == 8)
    assert np.count_nonzero(no.witness) <= 66


def test_separable_never_guesses_from_a_step_limit():
    with pytest.raises(ValueError, match="undecided"):
        bool(tk.separable(*tk.datasets.pair(1, 3), max_steps=1))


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


def test_the_advice_on_a_stall_fits_the_call():
    X = [[0, 0], [2, 2], [1, 1 + 1e-14], [0, 3]]
    assert tk.svm(X, HALVES).advice.endswith("Give a C, or scale=True.")
    assert tk.svm(X, HALVES, scale=True).advice.endswith("Give a C.")


@pytest.mark.parametrize(("coef0", "errors", "objective"), [(0, 2, 2.66653469), (1, 1, 2.64889587)])
def test_a_polynomial_with_few_terms_is_exact_far_from_the_origin(coef0, errors, objective):
    x, signs = np.arange(99, 103), np.array([-1, 1, -1, 1])
    fit = tk.svm(x, signs, C=1, kernel="poly", degree=4, coef0=coef0)
    assert (fit.status, fit.errors, (fit.predict(x) != signs).sum()) == (Status.CONVERGED, errors, errors)
    assert fit.objective == pytest.approx(objective, abs=1e-8)
    assert fit.slack.sum() + fit.margin**-2 / 2 == pytest.approx(fit.objective, rel=1e-11)
    assert tk.symbolic.certify(fit).holds


def test_an_indefinite_kernel_is_named_and_has_no_margin():
    fit = tk.svm([0, 1], [-1, 1], C=1, kernel="poly", degree=2, gamma=1, coef0=-1)
    assert (fit.status, fit.objective, fit.gap) == (Status.CONVERGED, 2.5, 0)
    assert np.isnan(fit.margin)
    assert "indefinite" in repr(fit)


def test_an_indefinite_function_ends_at_a_kkt_point():
    X = np.random.default_rng(0).normal(size=(30, 2))
    signs = np.sign(X[:, 0] + X.prod(1))
    fit = tk.svm(X, signs, C=10, kernel=lambda x, y: jnp.tanh(x @ y - 1))
    agreement = signs * (np.tanh(X @ X.T - 1) @ (fit.alpha * signs) + fit.offset)
    assert fit.status == Status.CONVERGED
    assert np.isnan(fit.margin)
    assert "indefinite" in fit.advice
    assert agreement[fit.alpha < 10].min() > 1 - 1e-3
    assert agreement[fit.alpha > 0].max() < 1 + 1e-3
    np.testing.assert_allclose(fit.decision_function(X) * signs, agreement, atol=1e-10)


def test_a_stalled_kernel_keeps_scores_that_mean_something():
    x, signs = np.arange(20), np.resize([-1, 1], 20)
    fit = tk.svm(x, signs, kernel="rbf")
    u = (fit.alpha * signs).astype(np.longdouble)
    K = np.exp(-np.longdouble(fit.kernel.gamma) * np.subtract.outer(x, x) ** 2)
    assert (fit.status, fit.errors) == (Status.STALLED, (fit.predict(x) != signs).sum())
    assert (fit.objective, fit.margin) == pytest.approx((u @ K @ u / 2, (u @ K @ u) ** -0.5), rel=0.05)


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


@pytest.mark.parametrize("scale", [False, True])
def test_no_hyperplane_through_the_origin(scale):
    X, signs = np.array([[1, 0], [2, 0], [3, 1], [4, 1]]), np.array([-1, -1, 1, 1])
    answer = tk.separable(X, signs, offset=False, scale=scale)
    assert answer
    assert answer.separator.offset == 0
    signs = np.array([-1, 1, -1, 1])
    answer = tk.separable(X, signs, offset=False, scale=scale)
    assert not answer
    assert "No hyperplane through the origin" in repr(answer)
    np.testing.assert_allclose([answer.witness.sum(), *(answer.witness * signs @ X)], [1, 0, 0], atol=1e-14)
    assert tk.symbolic.certify(answer.fit).holds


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


def test_scale_keeps_hulls_that_touch_on_paper_touching():
    X = np.round(np.array([[0.1, 0.3], [0.3, 0.9], [0.2, 0.6], [2, -1]]) + 1e6, 1)
    assert_witness(tk.svm(X, HALVES, scale=True), X, HALVES)


def test_column_names_are_kept():
    frame = pd.DataFrame({"a": [0, 0, 3, 3], "b": [0, 5, 0, 5]})
    fit = tk.svm(frame, [0, 0, 1, 1])
    assert fit.predict(frame[["b", "a"]]).tolist() == [0, 0, 1, 1]
    assert fit.equation() == "f(x) = −1 + 0.666667·a + 0·b"


def test_the_printed_equation_classifies_timestamps():
    x = 1_700_000_000 + 60 * np.arange(10)
    offset, slope = tk.svm(x, np.arange(10) > 4).equation()[7:-3].replace("−", "-").split(" + ")
    assert ((float(offset) + float(slope) * x > 0) == (np.arange(10) > 4)).all()


@pytest.mark.parametrize("seed", [14, 630])
def test_one_hot_data_with_few_positives_are_decided(seed):
    rng = np.random.default_rng(seed)
    X = np.hstack(
        [np.eye(size)[rng.integers(size, size=120)] for size in rng.integers(2, 9, rng.integers(3, 12))]
    )
    assert_witness(tk.svm(X, np.arange(120) < 3), X, np.arange(120) < 3)


def test_rotated_digits_are_decided():
    X, y = datasets.load_digits(return_X_y=True)
    X = X @ np.linalg.qr(np.random.default_rng(0).normal(size=(64, 64)))[0]
    fit = tk.svm(X, y == 8)
    assert_witness(fit, X, y == 8)
    assert tk.symbolic.certify(fit).holds
