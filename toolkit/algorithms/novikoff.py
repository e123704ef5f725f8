"""The bound on a perceptron's corrections, which `proofs/novikoff.py` proves."""

import numpy as np

from toolkit import criteria
from toolkit.descent.run import Run
from toolkit.dual.svm import svm
from toolkit.results import Status


def novikoff_bound(run: Run) -> float | None:
    """(R² + 2b/η) / γ²: the most corrections that a fixed-increment perceptron from 0 can make on these data.

    R is the longest pattern's length, and γ the widest margin of a plane through the origin of their space.
    It is None for any other procedure, and for data that cannot be separated.
    """
    Y, rate = run._patterns(), run._fixed_rate()
    rule = run._problem().rule
    adds_patterns = rule.criterion is criteria.perceptron and rule.is_gradient_step and not rule.batch
    if not adds_patterns or rate is None or run.scaling or np.any(run.path[0]):  # type: ignore[index]
        return None
    # γ is the distance from the origin to the patterns' hull: twice the margin between the two.
    fit = svm(np.vstack([Y, 0 * Y[0]]), np.arange(len(Y) + 1) < len(Y))
    if fit.status != Status.CONVERGED:
        return None
    b = max(run._problem().b.max(), 0)
    return float(((Y * Y).sum(1).max() + 2 * b / rate) / (2 * fit.margin) ** 2)
