"""Which column of a table is the label, which are features, and which are left out."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from toolkit.files.arrow import Cells
from toolkit.files.cells import is_missing, is_text, to_labels
from toolkit.files.data import SAMPLE, Column, Grid, ReadError, Schema
from toolkit.files.features import FEW_CLASSES
from toolkit.files.layout import LABEL_NAMES
from toolkit.tables import listing


def _find_column(column: Column, names: Sequence[str]) -> int:
    """The index of a column. A number is a position if there is one, even where names are numbers too."""
    text = " ".join(str(column).split())
    if text.isdecimal() and 1 <= int(text) <= len(names):
        return int(text) - 1
    if text in names:
        return names.index(text)
    if len(alike := [i for i, name in enumerate(names) if name.casefold() == text.casefold()]) == 1:
        return alike[0]
    raise ReadError(f"There is no column {text!r}. The columns, 1 to {len(names)}, are {listing(names)}.")


def _find_columns(columns: Column | Iterable[Column], names: Sequence[str]) -> list[int]:
    """The indices of columns, where "a,b" is two and "3-5" is three, unless a column has that name."""
    if isinstance(columns, Iterable) and not isinstance(columns, str):
        return list(dict.fromkeys(i for column in columns for i in _find_columns(column, names)))
    if (text := str(columns)) not in names and "," in text:
        return _find_columns(text.split(","), names)
    if text not in names and re.fullmatch(r"\d+-\d+", text):
        first, last = sorted(_find_column(end, names) for end in text.split("-"))
        return list(range(first, last + 1))
    return [_find_column(text, names)]


def _names_rows(heading: str, column: Cells, first: bool) -> bool:
    """Whether a column is an id, or an index that pandas or R saved."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower())
    if "id" in words or heading == "#" or "".join(words) in ("rowname", "rownames", "rowid"):
        return True
    index = r"(?i)(row.?)?(index|idx)|row.?(number|num|no)|level_0|Unnamed: 0(\.\d+)*|\.\.\.1"
    if not (re.fullmatch(index, heading) or (first and not heading)):
        return False
    whole, distinct = all(cell.isdecimal() for cell in column if cell), len(set(column))
    return (whole and distinct > 2) or (distinct == len(column) and (whole or is_text(column)))


def _classes(column: Cells) -> np.ndarray:
    labels, missing = to_labels(column)
    return np.unique(labels[~missing])


def _could_be_label(column: Cells) -> bool:
    """Whether a column repeats a few values, which are words or whole numbers if there are more than two."""
    classes = _classes(column)
    discrete = len(classes) == 2 or classes.dtype.kind == "U" or not (classes % 1).any()
    return discrete and len(classes) < len(column) and len(classes) <= max(FEW_CLASSES, len(column) / 2)


def _find_label(grid: Grid, free: list[int]) -> int:
    """The column named as a label, else the only one of text or of two values, unless the last could be."""
    columns, headings = grid.columns, [heading.lower() for heading in grid.headings]
    candidates = named = [i for i in free if headings[i] in LABEL_NAMES]
    variety = {i: len(set(columns[i][:SAMPLE])) for i in free}
    if not named:
        text = [i for i in free if is_text(columns[i])]
        few = [i for i in free if i not in text and variety[i] <= FEW_CLASSES]
        pairs = [i for i in few if len(_classes(columns[i])) == 2]
        candidates = named = [i for i in free if headings[i] == "y"]
        if named and "x" in headings and named[0] not in text:  # y may be a coordinate
            rivals = pairs if pairs or _could_be_label(columns[named[0]]) else free
            candidates = text or (named if named[0] in pairs else sorted({*named, *rivals}))
        candidates = candidates or text or pairs
        if candidates == text and text and len(set(columns[text[0]])) > max(2, len(grid.numbers) / 2):
            candidates = text + pairs  # the text may name the rows
    if candidates != named and free[-1] not in candidates and _could_be_label(columns[free[-1]]):
        candidates = [*candidates, free[-1]]
    if len(candidates or free) == 1:
        return (candidates or free)[0]
    likely = sorted(candidates or free, key=lambda i: (i != free[-1], variety[i]))
    shown = listing(f"{grid.names[i]} (column {i + 1})" for i in likely)
    raise ReadError(f"It is not clear which column is the label: {shown}.", "Choose one with label=.")


def _check_first_row(grid: Grid, labels: Sequence[str] = (), names: Iterable[str] = ()) -> None:
    """Refuse to guess where a row of numbers may be a header: 0, 1, 2, …, `names`, or a class of its own."""
    if grid.header is None:
        first = [column[0] for column in grid.columns if column[0]]
        counts = {cell: count for cell, count in Counter(labels).items() if not is_missing(cell)}
        lone = len(counts) > 2 and [cell for cell in counts if counts[cell] == 1] == [labels[0]]
        if (
            lone
            or (names and set(names) <= set(first))
            or (len(first) > 2 and first == [str(i) for i in range(len(first))])
        ):
            problem = f"Row {grid.numbers[0]} ({listing(first, 5)}) could be a header or data."
            raise ReadError(problem, "Say which with header=True or header=False.")


def choose(grid: Grid, named: Column | None, features: Any, drop: Any) -> tuple[int, list[int]]:
    """The label and the features. The grid gains notes on the other columns."""
    _check_first_row(grid)
    names, headings, columns = grid.names, grid.headings, grid.columns
    named = named if grid.matrix is None else len(names)
    label = None if named is None else _find_column(named, names)
    listed = [] if features is None else _find_columns(features, names)
    left_out = dict.fromkeys(sorted(_find_columns(drop, names)), "as asked")
    if label in (taken := {*listed, *left_out}):
        raise ReadError(f"Column {names[label]} is the label, so it cannot be a feature or be dropped.")
    filled = [i for i, column in enumerate(columns) if headings[i] or any(column)]
    free = [i for i in filled if i not in taken]
    ids = [i for i in free if grid.header and _names_rows(headings[i], columns[i], i == filled[0])]
    if label is None:
        # A last column such as class_id may be the label.
        free = [i for i in free if i not in ids or (i == free[-1] and _could_be_label(columns[i]))]
        if len(free) + bool(listed) < 2:
            raise ReadError("A label and a feature need two columns, and too few are left to use.")
        grid.check_formulas(free)
        label = _find_label(grid, free)
    left_out |= {i: "an id or index" for i in ids if i != label}
    for i, why in left_out.items():
        grid.notes.append(f"left out column {i + 1} ({headings[i] or 'no heading'}): {why}")
    used = [i for i in (free if features is None else listed) if i != label and i not in left_out]
    _check_first_row(grid, columns[label])
    if not used:
        raise ReadError(f"No column is left for the features, besides the label {names[label]!r}.")
    return label, used


def match(grid: Grid, like: Schema, labelled: bool) -> tuple[int | None, list[int]]:
    """The label and features of `like`: by name if both files have a header, and otherwise by position.

    The label may be absent, unless the file has to be `labelled`.
    """
    _check_first_row(grid, names=like.sources if like.header else ())
    names, others = grid.names, [name for name in like.columns if name != like.label]
    if grid.matrix is not None and any(like.sources.values()):
        raise ReadError("This format holds only numbers, but the training file has columns of words.")
    if not (grid.header and like.header):
        layouts = [[*others, like.label]] if grid.matrix is not None else [like.columns, others]
        names = next((layout for layout in layouts if len(layout) == len(names)), [])
        if not names or (labelled and names is others):
            raise ReadError(f"It has {len(grid.names)} columns, but the training file has {len(layouts[0])}.")
        grid.names = names
        if like.label and names is others:  # another column could be the absent one
            grid.notes.append("matched the columns by position, and took the label to be the one absent")
    places = {name: i for i, name in enumerate(names)}
    if absent := [name for name in [*like.sources, *[like.label] * labelled] if name not in places]:
        raise ReadError(f"The file lacks these columns of the training file: {listing(absent)}.")
    return places.get(like.label) if like.label else None, [places[name] for name in like.sources]
