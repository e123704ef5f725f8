"""Data whose answers are known, and a check of the evidence that none separates."""

import numpy as np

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
