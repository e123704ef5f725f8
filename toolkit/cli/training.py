"""One model from the rows of a file, by any method and for any number of classes."""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

import toolkit as tk
from toolkit import criteria
from toolkit.checks import Classes, check_number
from toolkit.results import Status
from toolkit.runtime import Array, as_criterion
from toolkit.scaling import standardising


def _balanced(labels: np.ndarray) -> np.ndarray:
    """Weights for the rows, with a mean of 1, that give every class the same total."""
    _, codes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return (counts.mean() / counts)[codes]


def _weighted_logistic(score: Array, weight: Array, norm2: Array) -> Array:
    """Logistic regression has no use for a target b, so each row's weight takes its place."""
    return weight * criteria.logistic(score, 0.0, norm2)


def _balanced_logistic(X: np.ndarray, labels: np.ndarray, penalty: float = 0, **options: Any) -> Any:
    weights, penalty = _balanced(labels), check_number(penalty, "penalty", zero=True)
    unit = weights.max()  # the tolerances follow the size of b
    run = tk.newton(_weighted_logistic, X, labels, b=weights / unit, penalty=penalty / unit, **options)
    loss = as_criterion(criteria.logistic), 0
    return replace(run, name="Logistic regression", loss=loss)


def _multipliers(earlier: Any, C: float) -> np.ndarray | None:
    """A start for a larger C. Multipliers at their bound tend to stay there, so all grow if most are."""
    if earlier is None or np.inf == C:  # a hard margin is quicker from nothing
        return None
    bounded = earlier.alpha[earlier.alpha >= earlier.bounds].sum() > earlier.alpha.sum() / 2
    return earlier.alpha * (C / earlier.C if bounded else 1)


def _svm(
    X: np.ndarray, labels: np.ndarray, classes: Classes, start: Any, balance: bool, **options: Any
) -> Any:
    options["sample_weight"] = _balanced(labels) if balance else None
    if balance and options.pop("scale", False):  # `svm` would weight the rows in their scaling too
        scaling, codes = standardising(X), (labels[:, None] == classes).argmax(1)
        many = tk.svm(scaling.rows(X), codes, multiclass="ovo", **options)
        many = replace(many, classes=classes, task=replace(many.task, X=X, scaling=scaling))
        return many if len(classes) > 2 else many.fit_of(0)
    if len(classes) > 2:  # pairs that are solved together gain nothing from a start
        return tk.svm(X, labels, multiclass="ovo", **options)
    start = _multipliers(start, options.get("C", np.inf))
    return tk.svm(X, labels, positive=classes[1], start=start, **options)


def trained(
    method: str,
    X: np.ndarray,
    labels: np.ndarray,
    classes: Classes,
    start: Any = None,
    class_weight: str | None = None,
    record: bool = False,
    **options: Any,
) -> Any:
    """The result for two `classes`, as (negative, positive), or for more the vote of their pairs.

    `start` is an earlier model of the same rows. It changes only the time taken.
    """
    if method == "svm":
        return _svm(X, labels, classes, start, class_weight is not None, **options)
    procedure = _balanced_logistic if class_weight else getattr(tk, method.replace("-", "_"))

    def run(pair: Classes, earlier: Any) -> Any:
        rows = np.isin(labels, pair)
        warm = {"start": earlier.a} if method == "logistic" and earlier is not None else {}
        return procedure(X[rows], labels[rows], positive=pair[1], record=record, **warm, **options)

    if len(classes) == 2:
        return run(classes, start)
    from toolkit.algorithms.pairwise import PairwiseRuns

    pairs = enumerate(combinations(classes, 2))
    return PairwiseRuns.of([run(pair, start and start.fits[i]) for i, pair in pairs], X, labels)


def classifies(result: Any) -> bool:
    """Whether it has an answer to predict with. Weights that grow for lack of a minimum are one."""
    if result.status != Status.DIVERGED:
        return result.status != Status.NOT_SEPARABLE
    if len(result.classes) > 2:
        return all(map(classifies, result.fits))
    return bool(result.unbounded)
