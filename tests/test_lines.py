import pickle
from fractions import Fraction

import jax
import numpy as np
import pytest

import toolkit as tk


def test_a_line_classifies_like_any_result():
    line = tk.line([1, Fraction(1, 2)], -1)
    assert line.decision_function([[0, 0], [2, 2], [1, 0]]).tolist() == [-1, 2, 0]
    assert line.predict([[0, 0], [2, 2], [1, 0]]).tolist() == [-1, 1, -1]
    assert str(line) == "Line: g(x) = −1 + 1·x1 + 0.5·x2"
    assert pickle.loads(pickle.dumps(line)).predict([2, 2]) == 1


def test_classes_keep_their_order():
    assert tk.line(2, -3, classes=("yes", "no")).predict([1, 2]).tolist() == ["yes", "no"]


def test_a_line_keeps_its_own_weights():
    weights = np.ones(2)
    line = tk.line(weights)
    weights[0] = 5
    assert line.weights.tolist() == [1, 1]


def test_a_line_can_be_differentiated():
    slope = jax.grad(lambda w: tk.line(w, 1).decision_function([2.0, 3.0]))(np.ones(2))
    assert slope.tolist() == [2, 3]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"weights": []}, "empty"),
        ({"weights": [1, np.nan]}, "finite"),
        ({"weights": [[1, 2], [3, 4]]}, "one per feature"),
        ({"weights": [1], "offset": [1, 2]}, "one number"),
        ({"weights": [1], "classes": (1, 1)}, "two different"),
        ({"weights": [1], "classes": "ab"}, "two different"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        tk.line(**arguments)
