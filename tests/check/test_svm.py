from fractions import Fraction

import numpy as np
import pytest
from sklearn.svm import SVC

import toolkit as tk

HARD = [[0, 0], [2, 0], [0, 2], [3, 3]], [-1, 1, 1, 1]
THIRDS = [[10, 0], [13, 0], [20, 1]], [-1, 1, 1]
SQUARE = [[0, 0], [0, 2], [2, 0], [2, 2]], [-1, -1, 1, 1]
SOFT = [[0, 0], [1, 0], [2, 0], [3, 0]], [-1, 1, -1, 1]
XOR = [[1, 1], [-1, -1], [1, -1], [-1, 1]], [-1, -1, 1, 1]


@pytest.mark.parametrize(
    ("data", "answer"),
    [
        (HARD, {"weights": [1, 1], "offset": -1}),
        (HARD, {"weights": [[1], [1]]}),
        (HARD, {"alpha": [1, "1/2", Fraction(1, 2), 0], "offset": "−1"}),
        (HARD, {"alpha": [0.99999987, 0.50000002, 0.49999991, 3e-9]}),
        (THIRDS, {"weights": ["2/3", 0], "offset": "-23/3", "alpha": ["2/9", "2/9", 0]}),
        (THIRDS, {"weights": [0.67, 0], "offset": -7.67, "alpha": [0.22, 0.22, 0]}),
        (THIRDS, {"weights": [0.66, 0], "offset": "-7.60", "alpha": [0.22, 0.22, 0]}),
        (SQUARE, {"alpha": ["1/2", 0, "1/2", 0]}),
        (SQUARE, {"alpha": ["1/6", "1/3", "1/6", "1/3"], "weights": [1, 0], "offset": -1}),
        (SQUARE, {"alpha": [0.17, 0.33, 0.17, 0.33]}),
        (SOFT, {"C": 1, "weights": ["2/3", 0], "offset": -1, "alpha": ["5/9", 1, 1, "5/9"]}),
        (SOFT, {"C": 1 / 7, "alpha": ["1/7"] * 4}),
        (SOFT, {"C": 0.1, "weights": ["1/5", 0], "offset": -1}),
        (SOFT, {"C": 0.1, "weights": ["1/5", 0], "offset": "2/5"}),
        (XOR, {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1, "alpha": ["1/8"] * 4, "offset": 0}),
        (([[1, 1], [-2, -2]], [1, -1]), {"weights": ["1/2", "1/2"], "offset": False, "alpha": ["1/2", 0]}),
    ],
)
def test_every_optimum_passes(data, answer):
    assert tk.check.svm(*data, **answer).holds is True


@pytest.mark.parametrize(
    ("data", "answer", "words", "failure"),
    [
        (HARD, {"weights": [1, -1], "offset": -1}, "does not separate", ("primal feasibility", 2)),
        (HARD, {"weights": [2, 1], "offset": "-3/2"}, "not the widest", ("primal feasibility", 2)),
        (HARD, {"weights": [1, 1], "offset": 1}, "sign is wrong", ("primal feasibility", 0)),
        (HARD, {"weights": [2, 2], "offset": -2}, "wrong scale", ("complementary slackness", 0)),
        (HARD, {"weights": [0.707, 0.707], "offset": -0.707}, "wrong scale", ("primal feasibility", 0)),
        (HARD, {"weights": [-1, -1], "offset": 1}, "sides are swapped", ("primal feasibility", 3)),
        (HARD, {"weights": [0, 0], "offset": 0}, "does not separate", ("primal feasibility", 0)),
        (HARD, {"alpha": [-1, 0.5, 0.5, 0]}, "drop the signs", ("dual feasibility", 0)),
        (HARD, {"alpha": [0, 0, 0, 0]}, "at least 1", ("primal feasibility", 1)),
        (
            XOR,
            {"alpha": [0] * 4, "kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1},
            "row 1",
            ("primal feasibility", 0),
        ),
        (HARD, {"alpha": [1, 1, 1, 0]}, "Σ α z must be 0", ("stationarity", None)),
        (HARD, {"alpha": ["1/2", "1/2", 0, 0]}, "row 3", ("primal feasibility", 2)),
        (HARD, {"alpha": [2, 1, 1, 0]}, "divide every α by 2", ("complementary slackness", 1)),
        (
            HARD,
            {"alpha": [1, "1/2", "1/2", 0], "offset": 0},
            "not the offset",
            ("complementary slackness", 0),
        ),
        (HARD, {"weights": [1, 1], "alpha": ["1/3", 0, 0, "1/3"]}, "row 4", ("complementary slackness", 3)),
        (SQUARE, {"weights": [1, 0], "alpha": ["1/2", 0, 0, "1/2"]}, "is (1, 1)", ("stationarity", None)),
        (SOFT, {"C": 1, "alpha": [0, 2, 2, 0]}, "above C", ("dual feasibility", 1)),
        (SOFT, {"C": 1, "alpha": ["2/9", 0, 0, "2/9"]}, "α = C", ("complementary slackness", 1)),
        (SOFT, {"C": 0.1, "weights": ["1/5", 0], "offset": "1/2"}, "check the offset", ("stationarity", 3)),
        (SOFT, {"weights": [1, 0], "offset": 0}, "cannot be separated", ("primal feasibility", None)),
    ],
)
def test_a_wrong_answer_is_told_why(data, answer, words, failure):
    verdict = tk.check.svm(*data, **answer)
    assert verdict.holds is False
    assert words in verdict.reason
    assert verdict.counterexample == failure


def test_multipliers_that_round_from_no_optimum_fail():
    assert not tk.check.svm(*SQUARE, alpha=[0.17, 0.33, 0.19, 0.31])


@pytest.mark.parametrize("seed", range(12))
def test_libsvms_answers_pass_and_nudged_ones_fail(seed):
    rng = np.random.default_rng(seed)
    X, labels = rng.integers(-2, 3, (8, 2)), np.tile([1, -1], 4)
    peer = SVC(kernel="linear", C=0.7, tol=1e-10).fit(X, labels)
    alpha = np.zeros(8)
    alpha[peer.support_] = abs(peer.dual_coef_[0])
    answer = {"weights": peer.coef_[0], "offset": peer.intercept_, "alpha": alpha}
    answer = {name: np.char.mod("%.4f", value) for name, value in answer.items()}
    assert tk.check.svm(X, labels, C=0.7, **answer)
    assert not tk.check.svm(
        X, labels, C=0.7, **answer | {"weights": np.char.mod("%.4f", peer.coef_[0] + 0.01)}
    )
    assert not tk.check.svm(X, labels, C=0.7, alpha=np.char.mod("%.4f", alpha * 0.99))


def test_raw_columns():
    X, labels = [[2001, 30_000], [2003, 30_000], [2020, 90_000]], ["no", "yes", "yes"]
    assert tk.check.svm(X, labels, weights=[1, 0], offset=-2002)
    assert not tk.check.svm(X, labels, weights=[1, 0], offset=-2002.5)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({}, "Give weights"),
        ({"weights": [1]}, "per feature"),
        ({"alpha": [1, 1]}, "per row"),
        ({"weights": [1, "x"]}, "'x'"),
        ({"weights": [1, 1], "kernel": "rbf"}, "Give alpha"),
    ],
)
def test_bad_input_is_named(answer, cause):
    with pytest.raises(ValueError, match=cause):
        tk.check.svm(*HARD, **answer)


def test_an_offset_of_true_is_not_the_number_one():
    assert tk.check.svm([[0, 0], [2, 2]], [-1, 1], weights=[0.5, 0.5], offset=True)
