"""From the options of `toolkit fit` to its file, the method's keywords, and the values to choose among."""

from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

from toolkit.cli.options import DEFAULT_FOLDS, METHODS, flag
from toolkit.tables import listing

CHOICES: tuple[str, ...] = ("C", "penalty", "gamma")
"""The options that may have several values."""
GAMMA_WORDS = ("scale", "auto")


class Plan(NamedTuple):
    keywords: dict[str, Any]
    grid: dict[str, list[Any]]
    """The values of C or the penalty, from the strongest regularisation down, and then those of gamma."""
    folds: int | None


def _is_value(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return text in GAMMA_WORDS
    return True


def swallowed_file(arguments: Namespace) -> str:
    """The FILE of `--drop 1 FILE` or `--C 1 10 FILE`, taken back from the list that it fell into."""
    lists = [getattr(arguments, name) or [] for name in CHOICES]
    lists = [values for values in lists if len(values) > 1 and not _is_value(values[-1])]
    lists += [columns for columns in (arguments.drop, arguments.features or []) if len(columns) > 1]
    if not lists:
        raise ValueError("Give the FILE to train on. See toolkit fit --help.")
    return max(lists, key=lambda texts: Path(texts[-1]).expanduser().exists()).pop()


def _values(name: str, texts: list[str]) -> list[Any]:
    words = GAMMA_WORDS if name == "gamma" else ()
    for text in texts:
        if not _is_value(text) or (text in GAMMA_WORDS and not words):
            raise ValueError(f"{flag(name)} takes {' or '.join(['numbers', *words])}, not {text!r}.")
    values: list[Any] = list(dict.fromkeys(text if text in words else float(text) for text in texts))
    return values if name == "gamma" else sorted(values, reverse=name == "penalty")


def _check_applies(given: dict[str, Any], method: str) -> None:
    """An option that would do nothing is an error."""
    for name in given:
        if name not in METHODS[method]:
            takers = listing(each for each, names in METHODS.items() if name in names)
            also = "--cv, and for " * (name == "seed")
            raise ValueError(f"{flag(name)} does not apply to {method}. It is for {also}--method {takers}.")
    for name, kernels in ("gamma", ("poly", "rbf")), ("degree", ("poly",)), ("coef0", ("poly",)):
        if name in given and given.get("kernel") not in kernels:
            raise ValueError(f"{flag(name)} needs --kernel {' or '.join(kernels)}.")
    if method == "svm" and "class_weight" in given and "C" not in given:
        raise ValueError("--class-weight needs --C, since a hard margin has no violations to weigh.")


def planned(arguments: Namespace) -> Plan:
    known = (name for names in METHODS.values() for name in names)
    given = {name: value for name in known if (value := getattr(arguments, name)) is not None}
    grid = {name: _values(name, given[name]) for name in CHOICES if name in given}
    folds = arguments.cv
    if folds is None and any(len(values) > 1 for values in grid.values()):
        folds = DEFAULT_FOLDS
    if folds is not None and "seed" not in METHODS[arguments.method]:
        given.pop("seed", None)
    _check_applies(given, arguments.method)
    return Plan({name: given[name] for name in given.keys() - {*grid, "steps"}}, grid, folds)
