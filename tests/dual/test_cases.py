"""Small inputs of kinds that other solvers get wrong, with answers worked out exactly."""

import numpy as np
import pytest
from sklearn import datasets

import toolkit as tk
from toolkit import Status

T, T_LABELS = np.array([[0, 0], [2, 0], [0, 2], [3, 3]]), np.array([-1, 1, 1, 1])
XOR, XOR_LABELS = np.array([[0, 0], [2, 2], [0, 2], [2, 0]]), np.array([1, 1, -1, -1])
HALVES = [-1, -1, 1, 1]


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


def test_a_hard_margin_that_stalls_is_not_told_to_lower_c():
    assert "Give a C," in tk.svm([[0, 0], [2, 2], [1, 1 + 1e-14], [0, 3]], HALVES).advice
