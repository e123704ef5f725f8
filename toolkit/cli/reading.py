"""Files and classes as the commands' options name them."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from toolkit.checks import Classes
from toolkit.cli.options import flag
from toolkit.files import Data, read
from toolkit.files.cells import tidy, to_number
from toolkit.files.data import ReadError
from toolkit.tables import listing


@contextmanager
def remedies_as_options(sheet_flag: str) -> Iterator[None]:
    """Spells the keywords in a reader's error as options of the command."""

    def option(keyword: re.Match[str]) -> str:
        name, value = keyword.groups("")
        if name == "sheet":
            return sheet_flag
        if value == "False":
            return flag(f"no_{name}")
        return flag(name) if value in ("", "True") else f"{flag(name)} {value}"

    try:
        yield
    except ReadError as error:
        problem, *remedies = error.args
        raise ReadError(problem, *(re.sub(r'(\w+)=(\w+|".")?', option, text) for text in remedies)) from None


def read_file(path: Path, sheet_flag: str, **keywords: Any) -> Data:
    with remedies_as_options(sheet_flag):
        return read(path, **keywords)


def class_finder(classes: Sequence[Any]) -> Callable[[str], int | None]:
    """A function from a cell to the index of the class that it spells, where +1 and 1.0 are the number 1."""
    by_value = {each: index for index, each in enumerate(classes)}
    by_text = {tidy(str(each)): index for each, index in by_value.items()}
    return lambda cell: by_text.get(text := tidy(cell), by_value.get(to_number(text)))


def chosen_classes(data: Data, chosen: list[str] | None) -> Classes:
    """All the classes in order, or the two of `--classes` as (negative, positive)."""
    classes = np.unique(data.labels).tolist()
    if len(classes) < 2:
        raise ValueError(f"The label {data.label!r} has only one class, {classes[0]!r}, and two are needed.")
    if chosen is None:
        return tuple(classes)
    found = list(map(class_finder(classes), chosen))
    if None in found:
        raise ValueError(
            f"There is no class {chosen[found.index(None)]!r}. The classes are {listing(classes)}."
        )
    positive, negative = (classes[index] for index in found)
    if positive == negative:
        raise ValueError(f"--classes needs two different classes, not {positive!r} twice.")
    return negative, positive


def labels_as_trained(test: Data, train: Data) -> np.ndarray:
    """The test labels as the training file's classes. Any other is None, and gets a note."""
    classes = np.unique(train.labels).tolist()
    values, first, inverse = np.unique(test.labels, return_index=True, return_inverse=True)
    indices = map(class_finder(classes), map(str, values.tolist()))
    found = [None if index is None else classes[index] for index in indices]
    if not any(value is not None for value in found):
        raise ValueError(
            f"The test file's classes ({listing(values)}) are not the training file's ({listing(classes)})."
        )
    for value, row, match in zip(values, test.rows[first], found):
        if match is None:
            test.notes.append(f"not scored: class {value}, first in row {row}, which the training file lacks")
    return np.array(found, object)[inverse]
