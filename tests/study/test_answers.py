import json
from pathlib import Path

import numpy as np
import pytest

from toolkit import Status
from toolkit.study import agreement, margins, paths

REFERENCE = json.loads(Path(__file__).with_name("svm_study.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def fits():
    return margins.solve()


@pytest.fixture(scope="module")
def runs():
    return paths.solve()


def test_the_witnesses_show_what_they_claim():
    cases = agreement.witnesses()
    assert [(case.agreements <= 0).tolist() for case in cases] == [[True, True], [True, False], [False, True]]
    for case in cases:
        before, after = case.weights
        assert (after - before).tolist() == (case.labels[0] * np.append(1, case.X[0])).tolist()
    before, after = cases[0].weights[:, 1:]
    assert (abs(after) < abs(before)).all()


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("fixed", [(1, -1, 0), (0, -2, 0), (1, -2, 0.5)]),
        ("batch", [(1.2, -1.5, 0.6), (0.675, -2.025, 0.6), (0.705, -2.025, 0.615)]),
        (
            "single",
            [
                (0.75, -0.75, 0),
                (1.05, -0.75, 0.15),
                (0.075, -1.725, 0.15),
                (1.095, -1.725, 0.66),
                (0.8175, -2.0025, 0.66),
            ],
        ),
    ],
)
def test_paths(runs, name, path):
    run = getattr(runs, name)
    assert run.status == Status.CONVERGED
    np.testing.assert_allclose(run.path, [(0, 0, 0), *path], atol=1e-12)


def test_relaxation_that_never_stops_or_never_starts(runs):
    assert (runs.creeping.status, runs.stuck.status) == (Status.STALLED, Status.STALLED)
    np.testing.assert_allclose(runs.creeping.a, [2 / 3, -5 / 3, 2 / 3], atol=1e-6)
    assert not runs.stuck.a.any()


def test_the_printed_stop_of_lms_is_not_convergence(runs):
    printed, steady = runs.printed, runs.steady
    np.testing.assert_allclose(16 * printed.path[1:4], [(8, -8, 0), (10, -8, 1), (7, -11, 1)])
    assert (printed.status, printed.corrections, steady.status) == (Status.STALLED, 166, Status.CONVERGED)
    np.testing.assert_allclose(
        [*printed.a, printed.values[-1]], [0.323666, -0.907088, 0.240809, 0.535842], atol=5e-7
    )
    np.testing.assert_allclose(steady.a, [0, -1, 2], atol=1e-6)


@pytest.mark.parametrize("series", ["free", "penalized"])
def test_every_svm_matches_exact_arithmetic(fits, series):
    for trained, exact in zip(getattr(fits, series), REFERENCE[f"{series}_offset"], strict=True):
        k, fit, support = trained.k, trained.fit, exact["support"]
        assert k == exact["k"]
        np.testing.assert_allclose(
            [fit.margin, fit.offset, *fit.weights], [exact["margin"], *exact["a"]], rtol=1e-9
        )
        assert (fit.support + 1).tolist() == support["omega3"] + [k + i for i in support["omega4"]]


def test_separation_fails_only_for_the_other_pair(fits):
    assert (fits.line.fit.predict(fits.line.X) == fits.line.labels).all()
    assert [trained.separable for trained in fits.failing] == [True] * 6 + [False]
    (x1, x2), witness = fits.failing[-1].X.T, fits.failing[-1].fit.witness
    mapped = np.c_[np.ones(14), x1, x2, x1**2, x1 * x2, x2**2]
    assert witness.min() >= 0
    assert witness[:7].sum() == pytest.approx(1)
    np.testing.assert_allclose(witness[:7] @ mapped[:7], witness[7:] @ mapped[7:], rtol=1e-9)
