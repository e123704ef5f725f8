"""Runs that vote, against loops over their pairs."""

from itertools import combinations

import numpy as np
import pytest
from scipy.special import softmax

import toolkit as tk
from toolkit.algorithms.pairwise import PairwiseRuns, coupled

RNG = np.random.default_rng(0)
X, LABELS = RNG.normal(size=(32, 2)) * [10, 9000] + [1990, 50_000], np.array(list("dcba") * 8)
QUERIES = RNG.normal(size=(5000, 2)) * [10, 9000] + [1990, 50_000]


def voting(procedure, X, labels):
    pairs = (np.isin(labels, pair) for pair in combinations(np.unique(labels), 2))
    return PairwiseRuns.of([procedure(X[rows], labels[rows], record=False) for rows in pairs], X, labels)


def test_the_first_of_the_classes_with_most_votes_wins():
    many = voting(tk.logistic, X, LABELS)
    ballots = np.transpose([run.predict(QUERIES) for run in many.fits]).tolist()
    counts = [[ballot.count(label) for label in "abcd"] for ballot in ballots]
    assert any(count.count(max(count)) > 1 for count in counts)
    assert many.predict(QUERIES).tolist() == ["abcd"[count.index(max(count))] for count in counts]
    assert many.predict(QUERIES[0]) == many.predict(QUERIES)[0]
    assert many.errors == 32 - round(32 * many.score(X, LABELS))
    assert many.predict_proba(QUERIES).sum(1) == pytest.approx(1)
    assert "Class a against b: g(x) = " in repr(many)


def test_coupling_recovers_the_distribution_that_the_pairs_agree_with():
    logits = RNG.normal(size=(5, 4)) * [[1], [3], [10], [30], [2000]]
    scores = np.array([logits[:, i] - logits[:, j] for i, j in combinations(range(4), 2)])
    loss = tk.logistic(X, LABELS == "a", record=False).loss
    chances = coupled(loss, [scores[:, :2], scores[:, 2:]], 4)
    np.testing.assert_allclose(chances, softmax(logits, axis=1), atol=1e-12)


def test_the_worst_status_is_the_models():
    many = voting(tk.logistic, X + 1000 * (LABELS == "d")[:, None], LABELS)
    assert (many.fits[0].status, many.status) == (tk.Status.CONVERGED, tk.Status.DIVERGED)
