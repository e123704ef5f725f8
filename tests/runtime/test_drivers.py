"""Long work is cut into calls, between which Python answers Ctrl-C."""

import io
import sys

import numpy as np
import pytest

import toolkit as tk
from toolkit.runtime import cache, drivers


def noisy(rows, features):
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, features)), rng.integers(2, size=rows)


@pytest.mark.parametrize(
    ("train", "shape", "most"),
    [
        (tk.pocket, (100_000, 20), 200),
        (lambda *data: tk.newton(tk.criteria.logistic, *data, b=0), (2000, 1000), 1),
    ],
)
def test_one_call_makes_few_costly_corrections(train, shape, most, monkeypatch):
    outcomes, call = [], cache.call

    def interrupted(*args):
        outcomes.append(call(*args))
        raise KeyboardInterrupt

    monkeypatch.setattr(cache, "call", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train(*noisy(*shape))
    assert 1 <= int(outcomes[0].state.now.corrections) <= most


def test_a_fit_cut_into_single_steps_is_the_same_fit(monkeypatch):
    whole = tk.svm(*noisy(6000, 8), C=1)
    monkeypatch.setattr(drivers, "WORK_PER_CALL", 1)
    cut = tk.svm(*noisy(6000, 8), C=1)
    assert (cut.steps, cut.objective) == (whole.steps, whole.objective)


def test_a_long_fit_needs_no_stderr(monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert tk.svm(*noisy(1500, 6), C=1, kernel="rbf").status == tk.Status.CONVERGED


def test_a_terminal_is_shown_the_progress(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(drivers, "QUIET_SECONDS", 0)
    tk.svm(*noisy(1500, 6), C=1, kernel="rbf")
    assert "SVM: " in sys.stderr.getvalue()
