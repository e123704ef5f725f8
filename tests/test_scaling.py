from fractions import Fraction

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.preprocessing import StandardScaler

from toolkit.scaling import standardising

X = np.array([[1.7e9 + 1, 52_000, 7], [1.7e9 + 2, 31_000, 7], [1.7e9 + 4, 78_500, 7], [1.7e9 + 9, 40_000, 7]])


def test_columns_are_standardised_as_scikit_learn_does():
    weights = np.array([0.0, 2, 1, 3])
    expected = StandardScaler().fit(X - X[0], sample_weight=weights).transform(X - X[0])
    assert_allclose(standardising(X, sample_weight=weights).rows(X), expected, atol=1e-7)


def test_a_column_that_varies_only_by_rounding_is_constant():
    column = np.array([[0.3], [0.1 + 0.2], [0.3]])
    assert abs(standardising(column).rows(column)).max() < 1e-15


@pytest.mark.parametrize("offset", [True, False])
def test_weights_keep_their_scores_in_the_users_units(offset):
    scaling, a = standardising(X, offset), np.array([0.5 * offset, -2, 3, 1])
    user = scaling.to_user(a)
    exact = [sum(Fraction(x) * Fraction(w) for x, w in zip([1, *row], user)) for row in X]
    assert_allclose(np.array(exact, float), a[0] + scaling.rows(X) @ a[1:], atol=1e-6)
    assert_allclose(scaling.from_user(np.array([user, user])), [a, a], atol=1e-6)
    assert offset or user[0] == 0
    assert_allclose((scaling.rows(X) ** 2).mean(0), [1, 1, not offset])


def test_it_is_differentiable_beside_a_constant_column(x64):
    def entry(X):
        return standardising(X).rows(X)[1, 1]

    step = np.zeros_like(X)
    step[2, 1] = 1
    gradient = jax.jit(jax.grad(entry))(X)
    assert np.isfinite(gradient).all()
    assert gradient[2, 1] == pytest.approx((entry(X + step) - entry(X - step)) / 2, rel=1e-6)
