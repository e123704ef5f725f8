"""Hard margins that are thin or do not exist, and the evidence for each verdict."""

import numpy as np
import pytest
from sklearn import datasets

import toolkit as tk
from tests.dual.cases import HALVES, XOR, XOR_LABELS, assert_witness
from toolkit import Status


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


def test_the_advice_on_a_stall_fits_the_call():
    X = [[0, 0], [2, 2], [1, 1 + 1e-14], [0, 3]]
    assert tk.svm(X, HALVES).advice.endswith("Give a C, or scale=True.")
    assert tk.svm(X, HALVES, scale=True).advice.endswith("Give a C.")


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


def test_scale_keeps_hulls_that_touch_on_paper_touching():
    X = np.round(np.array([[0.1, 0.3], [0.3, 0.9], [0.2, 0.6], [2, -1]]) + 1e6, 1)
    assert_witness(tk.svm(X, HALVES, scale=True), X, HALVES)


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
