"""What users stored with an earlier release still opens."""

import json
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


MODELS = Path(__file__).with_name("models-1")
ANSWERS = json.loads((MODELS / "answers.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", ANSWERS)
def test_models_of_format_1(name):
    """The answers are those of the results that were saved. Never write these files again."""
    model, stored = tk.load(MODELS / f"{name}.model"), ANSWERS[name]
    np.testing.assert_allclose(model.decision_function(stored["X"]), stored["scores"], rtol=1e-9, atol=1e-9)
    assert repr(model.predict(stored["X"]).tolist()) == repr(stored["predictions"])
    if "probabilities" in stored:
        np.testing.assert_allclose(model.predict_proba(stored["X"]), stored["probabilities"], atol=1e-9)


def test_a_model_of_format_1_reads_its_files(tmp_path):
    (tmp_path / "new.csv").write_text("town,mass\nKöln,2\n", encoding="utf-8")
    schema = tk.load(MODELS / "table.model").schema
    assert tk.read(tmp_path / "new.csv", like=schema, label=False).X.tolist() == [[2, 0, 1]]
    assert (schema.columns, schema.label) == (["id", "mass", "town", "class"], "class")
