"""The verdict on an answer to an SVM problem."""

from typing import Any

from toolkit.check import conditions
from toolkit.check.answers import Answer
from toolkit.check.written import Verdict, Written, read
from toolkit.checks import check_matrix
from toolkit.dual import svm as solver
from toolkit.explanations.record import check_small
from toolkit.explanations.solution import ExactSolution
from toolkit.results import Status
from toolkit.tables import joined

OPTIONS = ("kernel", "gamma", "degree", "coef0", "sample_weight", "positive")


def _verdict(answer: Answer) -> Verdict:
    best, write = answer.best, answer.write
    if answer.weights and not (answer.weights_are_right() and answer.offset_is_right()):
        return conditions.line_failure(answer, answer.weights)
    if answer.alpha and not answer.alpha_is_right():
        return conditions.alpha_failure(answer, answer.alpha)
    if not answer.offset_is_right():
        return conditions.offset_failure(best)
    parts = {"the weights": answer.weights, "the offset": answer.offset, "the multipliers": answer.alpha}
    given = joined(name for name, part in parts.items() if part)
    reason = f"{given} are optimal{', to the digits written' * write.decimal}."
    low, high = best.offsets()
    if answer.offset and low != high:
        reason += f" So is any offset from {write(low)} to {write(high)}."
    if answer.alpha and not best.fit.unique:
        reason += " Other multipliers are optimal too."
    return Verdict(True, reason)


def _flat(part: Written, name: str, length: int, meaning: str) -> Written:
    if part.values.size != length or part.values.squeeze().ndim > 1:
        raise ValueError(f"{name} must have {meaning}, {length} in all, not shape {part.values.shape}.")
    return Written(part.values.ravel(), part.room.ravel())


def svm(
    X: Any,
    labels: Any,
    *,
    weights: Any = None,
    offset: Any = None,
    alpha: Any = None,
    C: Any = None,
    **options: Any,
) -> Verdict:
    """Check an answer to an SVM problem: the line f(x) = w·x + offset, the multipliers, or both.

    Any optimum is right, to the digits written. Otherwise the verdict's `counterexample` has the KKT
    `condition` that fails and, if one is to blame, the `row`. The answer's numbers may be fractions, or
    text such as "1/3".

    Args:
        X: One row per pattern.
        labels: One label per row, of two classes.
        weights: w, scaled so that the margin is at f(x) = ±1.
        offset: The constant term, or False for an SVM through the origin.
        alpha: One multiplier per row, with 0 off the support.
        C: The cost of a violation. None gives a hard margin.
        options: Any of `kernel`, `gamma`, `degree`, `coef0`, `sample_weight` and `positive`, as in `tk.svm`.

    >>> tk.check.svm([[0, 0], [2, 2]], [-1, 1], weights=["1/2", 0.5], offset=-1, alpha=[0.25, 0.25]).holds
    True
    """
    if unknown := options.keys() - OPTIONS:
        raise TypeError(f"check.svm takes no argument {unknown.pop()!r}.")
    if weights is None and alpha is None:
        raise ValueError("Give weights and an offset, or alpha, or all three.")
    if weights is not None and options.get("kernel", "linear") != "linear":
        raise ValueError("A kernel has no weight per feature. Give alpha, and the offset if you have it.")
    rows, features = check_matrix(X).shape
    check_small(rows, features)
    sizes = {
        "weights": (features, "one entry per feature"),
        "offset": (1, "one entry"),
        "alpha": (rows, "one entry per row"),
    }
    answer = {"weights": weights, "offset": None if isinstance(offset, bool) else offset, "alpha": alpha}
    given = {name: value for name, value in answer.items() if value is not None}
    written = {name: _flat(part, name, *sizes[name]) for name, part in zip(given, read(**given))}
    fit = solver.svm(X, labels, C=C, offset=offset is not False, **options)
    if fit.status == Status.NOT_SEPARABLE:
        reason = "the classes cannot be separated, so a hard margin has no answer. Give C for a soft margin."
        return conditions.failed(reason, conditions.PRIMAL)
    if fit.status != Status.CONVERGED:
        return Verdict(None, f"the solver ended with {fit.status}. {fit.advice}")
    return _verdict(Answer(ExactSolution(fit), **written))
