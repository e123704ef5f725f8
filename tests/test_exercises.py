from fractions import Fraction
from hashlib import sha256

import numpy as np
import pytest

import toolkit as tk
from tests import naive

KINDS = ["perceptron", "relaxation", "least_squares", "svm"]
PINNED = dict(zip(KINDS, ["e507522a87e5b23b", "53e938e5dfe61e27", "8fb7d80a4e261883", "0c4dad6ae0ed546d"]))


@pytest.fixture(scope="module", params=KINDS)
def problems(request):
    return request.param, [tk.datasets.exercise(request.param, seed) for seed in range(30)]


def denominator(values):
    simple = [Fraction(value).limit_denominator(1000) for value in np.ravel(values)]
    np.testing.assert_allclose(np.array(simple, float), np.ravel(values), atol=1e-12)
    return max(value.denominator for value in simple)


def test_a_seed_gives_the_same_problem_in_every_release(problems):
    kind, found = problems
    assert (
        sha256(str([np.c_[problem].tolist() for problem in found]).encode()).hexdigest()[:16] == PINNED[kind]
    )


def test_seeds_give_different_problems_whatever_the_order_of_the_rows(problems):
    assert len({frozenset(map(tuple, np.c_[problem])) for problem in problems[1]}) == 30


def test_the_problems_are_fit_for_hand_work(problems):
    kind, found = problems
    for X, labels in found:
        assert X.dtype.kind == "i"
        assert abs(X).max() <= 4
        Y = np.array(naive.patterns(X, labels))
        if kind == "perceptron":
            assert 3 <= len(naive.path(naive.perceptron, Y, epochs=6)) - 1 <= 6
        elif kind == "relaxation":
            path = naive.path(naive.relaxation, Y, b=1, rate=lambda k: Fraction(3, 2), epochs=6)
            assert 2 <= len(path) - 1 <= 4
            assert denominator(path) <= 40
        elif kind == "least_squares":
            a, _, rank, _ = np.linalg.lstsq(Y.astype(float), np.ones(4))
            assert rank == 3
            assert denominator(a) <= 12
        else:
            fit = tk.svm(X, labels)
            assert np.isclose(labels * fit.decision_function(X), 1).sum() == len(fit.support) == 3
            assert denominator([*fit.alpha, *fit.weights, fit.offset]) <= 20


def test_a_long_student_number_is_not_cut_short():
    first, second = (tk.datasets.exercise("least_squares", 10**12 + step)[0] for step in (0, 1))
    assert first.tolist() != second.tolist()


@pytest.mark.parametrize(
    ("kind", "seed", "cause"), [("lms", 0, "kind"), ("svm", -1, "seed"), ("svm", 0.5, "seed")]
)
def test_bad_input_is_named(kind, seed, cause):
    with pytest.raises(ValueError, match=cause):
        tk.datasets.exercise(kind, seed)
