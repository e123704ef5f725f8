"""What users stored with an earlier release still opens."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import toolkit as tk

X, LABELS = tk.datasets.four_classes()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_estimators_pickled_by_0_1_0():
    """The file holds six estimators fitted on the four classes, each with its scores on every eighth row."""
    stored = pickle.loads(Path(__file__).with_name("estimators-0.1.0.pickle").read_bytes())
    assert len(stored) == 6
    for model, scores in stored:
        np.testing.assert_allclose(model.decision_function(X[::8]), scores, atol=1e-10)
        assert all(isinstance(status, tk.Status) for status in model.status_)
        assert clone(model).fit(X, LABELS).classes_.tolist() == [1, 2, 3, 4]
