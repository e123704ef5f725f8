"""What titles and legends call a result: its name, and the settings that tell it from others."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from toolkit.descent.run import Run
from toolkit.dual.fit import Fit
from toolkit.lines import Line
from toolkit.results import Status
from toolkit.tables import number

LONGEST = 100
"""The most letters of an estimator's own description."""


def through_origin(result: Any) -> bool:
    if isinstance(result, Run):
        return result.problem is not None and not result.problem.offset
    return isinstance(result, Fit) and not result.has_offset


def _phrases(result: Any) -> list[str]:
    """The name, and then each setting that is not the plain one."""
    if isinstance(result, Line):
        return [result.equation()]
    if hasattr(result, "get_params"):  # scikit-learn's repr lists the parameters that were set
        return [textwrap.shorten(repr(result), LONGEST, placeholder=" …")]
    phrases = [str(getattr(result, "name", type(result).__name__))]
    if (kernel := getattr(result, "kernel", None)) is not None and str(kernel) != "linear kernel":
        phrases.append(str(kernel))
    if isinstance(result, Fit):
        phrases += [f"C = {number(result.C, 6)}"] * bool(np.isfinite(result.C))
        phrases += ["offset in the norm"] * result.penalize_offset
    if isinstance(result, Run) and result.problem is not None:
        b, rate = result.problem.b, result._fixed_rate()
        phrases += [f"b = {number(b[0], 6)}"] if b[0] and not np.ptp(b) else []
        phrases += [f"rate {number(rate)}"] if rate and rate != 1 and np.isfinite(rate) else []
        penalty = result.problem.rule.penalty
        phrases += [f"penalty {number(penalty, 6)}"] if penalty else []
    if isinstance(result, Fit | Run) and result.scaling is not None:
        phrases.append("scaled")
    return phrases + ["through the origin"] * through_origin(result)


def _status(result: Any) -> str:
    status = getattr(result, "status", None)
    return "" if status is None else f": {Status(int(status))}"


def title(result: Any) -> str:
    """Such as "SVM, C = 10: CONVERGED"."""
    return ", ".join(_phrases(result)) + _status(result)


def tell_apart(results: Sequence[Any]) -> tuple[str, list[str]]:
    """What the results have in common, and for each, what sets it apart."""
    each = [_phrases(result) for result in results]
    shared = [phrase for phrase in each[0] if all(phrase in other for other in each)]
    shared *= each[0][0] in shared  # settings mean little without the name
    own = [", ".join(phrase for phrase in phrases if phrase not in shared) or phrases[0] for phrases in each]
    short = [_status(result) * (getattr(result, "status", None) != Status.CONVERGED) for result in results]
    return ", ".join(shared), _numbered([name + status for name, status in zip(own, short)])


def _numbered(names: list[str]) -> list[str]:
    return [f"{name} ({i + 1})" if names.count(name) > 1 else name for i, name in enumerate(names)]


def check_names(names: Sequence[str] | None, own: list[str], noun: str) -> list[str]:
    """The names that the user gave for a legend, or else their own, made distinct."""
    if names is not None and (isinstance(names, str) or len(names) != len(own)):
        raise ValueError(f"names must be a list of {len(own)}, one per {noun}, not {names!r}.")
    return _numbered(own if names is None else list(map(str, names)))


def run_name(run: Run, others: Sequence[Any]) -> str:
    """Its name, with the settings in which it differs from others of that name."""
    name, *settings = _phrases(run)
    alike = [_phrases(other) for other in others if isinstance(other, Run) and other.name == name]
    return ", ".join([name, *(each for each in settings if not all(each in other for other in alike))])
