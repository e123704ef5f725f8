from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.datasets import load_digits

from toolkit.exact import decimals, fraction
from toolkit.exact_witness import exact_witness


def assert_is_witness(X, signs, weights):
    assert min(weights) >= 0
    assert [sum(w for w, z in zip(weights, signs) if z == side) for side in (1, -1)] == [1, 1]
    used = [row for row, weight in enumerate(weights) if weight]
    for column in np.transpose(X):
        assert sum(weights[row] * int(signs[row]) * Fraction(str(column[row])) for row in used) == 0


def test_numbers_are_read_as_they_print():
    assert [fraction(q) for q in decimals([0.1, -2.5e-7, 3])] == [Fraction(1, 10), Fraction(-1, 4000000), 3]
    assert fraction(decimals(np.float32([0.1]))[0]) == Fraction(1, 10)


def test_hulls_that_touch_on_paper_only():
    X, signs = [[0.1, 0.1], [0.5, 0.7], [0.3, 0.4], [9, 0], [8, 1]], [1, 1, -1, -1, -1]
    assert exact_witness(X, signs, [0.5, 0.5 + 1e-16, 1, 1e-17, 3e-17]) == [0.5, 0.5, 1, 0, 0]


def test_a_tiny_weight_that_is_needed():
    X, signs = [[0], [1], [1e-14]], [1, 1, -1]
    assert exact_witness(X, signs, [1, 1e-14, 1])[1] == Fraction(1, 10**14)


def test_points_in_line_only_to_rounding_need_a_trace_of_another_row():
    X, signs, witness = (
        [[0, 0], [2, 0.6], [1, 0.1 + 0.2], [1, 5], [1, -5]],
        [1, 1, -1, -1, -1],
        [0.5, 0.5, 1, 0, 0],
    )
    assert_is_witness(X, signs, exact_witness(X, signs, witness))
    assert exact_witness(X[:4], signs[:4], witness[:4]) is None


@pytest.mark.parametrize("witness", [[0, 1, 1, 0], [1e-17, 1, 1, 1e-17], [0, 0, 0, 0]])
def test_classes_a_hair_apart_have_no_witness(witness):
    assert exact_witness([[0], [0.3], [0.1 + 0.2], [1]], [-1, -1, 1, 1], witness) is None


def test_weights_far_from_every_witness_are_not_repaired():
    assert exact_witness([[0, 0], [2, 2], [0, 2], [2, 0]], [1, 1, -1, -1], [0.9, 0.1, 0.5, 0.5]) is None


def test_a_dense_witness_with_noise_on_every_row():
    X, digit = load_digits(return_X_y=True)
    signs, random = np.where(digit == 8, 1, -1), np.random.default_rng(0)
    A, target = np.c_[X * signs[:, None], signs > 0, signs < 0].T, np.r_[np.zeros(64), 1, 1]
    corners = [linprog(random.random(len(X)), A_eq=A, b_eq=target).x for _ in range(2)]
    witness = np.mean(corners, 0) + 1e-17 * random.random(len(X))
    exact = exact_witness(X, signs, witness)
    assert_is_witness(X, signs, exact)
    np.testing.assert_allclose(np.array(exact, float), witness, atol=1e-9)


def test_thousands_of_rows_of_every_size():
    random = np.random.default_rng(0)
    X, signs = random.normal(size=(2000, 10)), np.resize([1, -1], 2000)
    witness = 10 ** random.uniform(-18, 0, 2000)
    for side in (signs > 0, signs < 0):
        witness[side] /= witness[side].sum()
        X[side] -= witness[side] @ X[side]
    assert_is_witness(X, signs, exact_witness(X, signs, witness))
