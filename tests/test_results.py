import pickle
import re
from fractions import Fraction

import jax
import numpy as np
import pandas as pd
import pytest

import toolkit as tk
from toolkit.cli.pairs import AS_OPTIONS
from toolkit.play.words import CONTROLS
from toolkit.results import as_printed, reworded

FRAME, LABELS = pd.DataFrame({"a": [0, 0, 3, 3], "b": [0, 5, 0, 5]}), [0, 0, 1, 1]


@pytest.mark.parametrize("train", [tk.perceptron, tk.ho_kashyap, tk.linear_machine, tk.kernel_perceptron])
def test_a_data_frames_columns_are_matched_by_name(train):
    result = pickle.loads(pickle.dumps(train(FRAME, LABELS)))
    assert result.names == ("a", "b")
    assert result.predict(FRAME[["b", "a"]].assign(note="text")).tolist() == LABELS
    assert result.predict(FRAME.to_numpy()).tolist() == LABELS
    with pytest.raises(ValueError, match="no column 'a'"):
        result.decision_function(FRAME.rename(columns={"a": "c"}))


def test_equations_and_tables_show_the_names():
    run = tk.perceptron(FRAME, LABELS)
    assert re.findall(r"·(\w+)", repr(run)) == ["a", "b"]
    assert re.findall(r"·(\w+)", run.equation(["u", "v"])) == ["u", "v"]
    assert run.table().columns[5:8] == ["offset", "a", "b"]


def test_a_printed_equation_has_the_digits_that_timestamps_need():
    times, labels = 1_700_000_000 + 60 * np.arange(10), np.arange(10) > 4
    text = tk.least_squares(times, labels).equation().replace("−", "-")
    offset, weight = map(Fraction, re.fullmatch(r"g\(x\) = (\S+) \+ (\S+)·x1", text).groups())
    assert [offset + weight * int(time) > 0 for time in times] == labels.tolist()


def test_only_noise_is_left_out_of_an_equation():
    X = np.array([[1, 2, 3e17], [-2, 1, 1e17]])
    a, digits = as_printed(np.array([[1.4e-17, 1 / 3, 2e-16, 1e-17]]), X)
    assert (a.tolist(), digits) == ([[0, 1 / 3, 0, 1e-17]], 6)


@pytest.mark.parametrize("pair", [(0, 1), (-1, 1), (False, True), np.uint8([0, 1])])
def test_traced_labels_come_back_from_predict(pair):
    X, labels = FRAME.to_numpy(float), np.repeat(pair, 2)
    run = traced_perceptron(X, labels)
    assert run.a.tolist() == tk.perceptron(X, labels).a.tolist()
    assert (run.predict(X).tolist(), run.predict(X).dtype == bool) == (labels.tolist(), labels.dtype == bool)


traced_perceptron = jax.jit(tk.perceptron)


def test_a_result_with_text_labels_passes_through_jit():
    run = tk.perceptron(FRAME, ["no", "no", "yes", "yes"])
    assert jax.jit(lambda run: run)(run).classes == ("no", "yes")


def test_score_is_the_accuracy():
    run = tk.perceptron(FRAME, ["no", "no", "yes", "yes"])
    assert run.score(FRAME, ["no", "yes", "yes", "yes"]) == 0.75
    assert run.score([3, 0], "yes") == 1
    with pytest.raises(ValueError, match="one label per row"):
        run.score(FRAME, ["no"])


def test_margin_is_the_signed_distance_to_the_worst_row():
    assert tk.least_squares([10, 20, 30, 40], LABELS).margin == pytest.approx(5)
    assert tk.least_squares([10, 30, 20, 40], LABELS).margin == pytest.approx(-5)
    assert tk.least_squares([10, 20, 20, 10], [0, 0, 1, 1]).margin == 0
    machine = tk.linear_machine([0, 1, 5], ["a", "b", "c"])
    (a0, a1), (b0, b1), (c0, c1) = machine.a
    ab, bc = (a0 - b0) / (b1 - a1), (b0 - c0) / (c1 - b1)
    assert machine.margin == pytest.approx(min(ab, 1 - ab, bc - 1, 5 - bc))


@pytest.mark.parametrize("terms", [AS_OPTIONS, CONTROLS], ids=["command", "playground"])
def test_other_interfaces_reword_all_the_advice_and_nothing_else(terms):
    xor, years = ([[0, 0], [2, 2], [0, 2], [2, 0]], [1, 1, 0, 0]), ([1990, 1995, 2005, 2020], [0, 0, 1, 1])
    runs = [
        tk.perceptron(*xor, max_epochs=2),
        tk.lms(*xor, max_epochs=2),
        tk.lms(*years, max_epochs=2),
        tk.lms(*tk.datasets.three_patterns(), batch=True, max_epochs=1),
        tk.logistic(*years),
    ]
    advice = " ".join(run.advice for run in runs)
    assert [term for term in terms if term not in advice] == []
    assert not re.search(r"=|tk\.|Raise it|Raise the", reworded(advice, terms))
