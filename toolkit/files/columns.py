"""Which column of a table is the label, which are features, and which are left out."""

import re
from collections import Counter
from collections.abc import Container

import numpy as np

from toolkit.files.cells import decimal_mark, is_missing, is_text, to_labels, to_numbers
from toolkit.files.data import FEW_CLASSES, Data, ReadError, Request, find_column, find_columns, finish
from toolkit.files.layout import LABEL_NAMES, Grid, find_table
from toolkit.files.sheets import SAMPLE, Row, Sheet
from toolkit.tables import listing

COUNTER_ROWS = 10
"""In fewer rows than this, 1, 2, 3, … is as likely a worked example's feature as a row counter."""

BLOCK = 1024
"""A row's cells lie together in memory, so columns are read quickest this many rows at a time."""


def _names(table: Grid) -> list[str]:
    """A distinct name for each column. One with no heading is x and its number."""
    given = table.header or [""] * len(table.columns)
    names = [name or f"x{number}" for number, name in enumerate(given, 1)]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name}[{number}]" for number, name in enumerate(names, 1)]


def _names_rows(heading: str, column: Row, first: bool) -> bool:
    """Whether a column is an id, or an index that pandas or R saved."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower())
    if "id" in words or heading == "#" or "".join(words) in ("rowname", "rownames", "rowid"):
        return True
    index = r"(?i)(row.?)?(index|idx)|row.?(number|num|no)|level_0|Unnamed: 0(\.\d+)*|\.\.\.1"
    if not (re.fullmatch(index, heading) or (first and not heading)):
        return False
    whole, distinct = all(cell.isdecimal() for cell in column if cell), len(set(column))
    return (whole and distinct > 2) or (distinct == len(column) and (whole or is_text(column)))


def _classes(column: Row) -> np.ndarray:
    labels, missing = to_labels(list(set(column)))
    return np.unique(labels[~missing])


def _could_be_label(column: Row) -> bool:
    """Whether a column repeats a few values, which are words or whole numbers if there are more than two."""
    classes = _classes(column)
    discrete = len(classes) == 2 or classes.dtype.kind == "U" or not (classes % 1).any()
    return discrete and len(classes) < len(column) and len(classes) <= max(FEW_CLASSES, len(column) / 2)


def _find_label(table: Grid, names: list[str], free: list[int]) -> int:
    """The column named as a label, else the only one of text or of two values, unless the last could be."""
    columns, headings = table.columns, [heading.lower() for heading in table.header or names]
    candidates = named = [i for i in free if headings[i] in LABEL_NAMES]
    variety = {i: len(set(columns[i][:SAMPLE])) for i in free}
    if not named:
        text = [i for i in free if is_text(columns[i])]
        few = [i for i in free if i not in text and variety[i] <= FEW_CLASSES]
        pairs = [i for i in few if len(_classes(columns[i])) == 2]
        candidates = named = [i for i in free if headings[i] == "y"]
        if named and "x" in headings and named[0] not in text:  # y may be a coordinate
            candidates = text or named + pairs * (named[0] not in pairs)
        candidates = candidates or text or pairs
        if candidates == text and text and len(set(columns[text[0]])) > max(2, len(table.numbers) / 2):
            candidates = text + pairs  # the text may name the rows
    if candidates != named and free[-1] not in candidates and _could_be_label(columns[free[-1]]):
        candidates = [*candidates, free[-1]]
    if len(candidates or free) == 1:
        return (candidates or free)[0]
    likely = sorted(candidates or free, key=lambda i: (i != free[-1], variety[i]))
    shown = listing(f"{names[i]} (column {i + 1})" for i in likely)
    raise ReadError(f"It is not clear which column is the label: {shown}.", "Choose one with label=.")


def _check_formulas(table: Grid, names: list[str], used: Container[int]) -> None:
    if stale := [f"{i + 1} ({names[i]})" for i in table.uncalculated if i in used]:
        problem = f"The formulas have not been calculated in column {listing(stale)}."
        raise ReadError(problem, "Open the workbook in a spreadsheet program, recalculate it and save it.")


def _choose(table: Grid, names: list[str], request: Request) -> tuple[int, list[int]]:
    """The label and the features. The table gains notes on the other columns."""
    label = None if request.label is None else find_column(request.label, names)
    listed = [] if request.features is None else find_columns(request.features, names)
    left_out = dict.fromkeys(sorted(find_columns(request.drop, names)), "as asked")
    if label in (taken := {*listed, *left_out}):
        raise ReadError(f"Column {names[label]} is the label, so it cannot be a feature or be dropped.")
    headings = table.header or [""] * len(names)
    filled = [i for i, column in enumerate(table.columns) if headings[i] or any(column)]
    free = [i for i in filled if i not in taken]
    ids = [i for i in free if table.header and _names_rows(headings[i], table.columns[i], i == filled[0])]
    if label is None:
        # A last column such as class_id may be the label.
        free = [i for i in free if i not in ids or (i == free[-1] and _could_be_label(table.columns[i]))]
        if len(free) + bool(listed) < 2:
            raise ReadError("A label and a feature need two columns, and too few are left to use.")
        _check_formulas(table, names, free)
        label = _find_label(table, names, free)
    left_out |= {i: "an id or index" for i in ids if i != label}
    for i, why in left_out.items():
        table.notes.append(f"left out column {i + 1} ({headings[i] or 'no heading'}): {why}")
    features = free if request.features is None else listed
    return label, [i for i in features if i != label and i not in left_out]


def _match(table: Grid, names: list[str], like: Data) -> tuple[int, list[int]]:
    """The label and features of `like`: by name if both files have a header, and otherwise by position."""
    if not (table.header and like.header):
        if len(names) != len(like.columns):
            raise ReadError(f"It has {len(names)} columns, but the training file has {len(like.columns)}.")
        names = like.columns
    places = {name: i for i, name in enumerate(names)}
    if absent := [name for name in (*like.features, like.label) if name not in places]:
        raise ReadError(f"The file lacks these columns of the training file: {listing(absent)}.")
    return places[like.label], [places[name] for name in like.features]


def _check_first_row(table: Grid, label: int | None = None) -> None:
    """Refuse to guess where a first row of numbers may be a header: 0, 1, 2, …, or a class of its own."""
    first = [column[0] for column in table.columns if column[0]]
    doubtful = len(first) > 2 and first == [str(i) for i in range(len(first))]
    if label is not None:
        counts = Counter(table.columns[label])
        lone = [cell for cell, count in counts.items() if count == 1 and not is_missing(cell)]
        doubtful = lone == [table.columns[label][0]] and sum(not is_missing(cell) for cell in counts) > 2
    if doubtful:
        problem = f"Row {table.numbers[0]} ({listing(first, 5)}) could be a header or data."
        raise ReadError(problem, "Say which with header=True or header=False.")


def _counts_rows(values: np.ndarray) -> bool:
    """Whether the values that are there count 0, 1, 2, … or 1, 2, 3, …."""
    starts = (values - np.arange(len(values)))[np.isfinite(values)]
    return len(starts) >= COUNTER_ROWS and starts[0] in (0, 1) and (starts == starts[0]).all()


def from_sheet(sheet: Sheet, request: Request) -> Data:
    table = find_table(sheet, request.header)
    names, like = _names(table), request.like
    if unsure := table.header is None and request.header is None:
        _check_first_row(table)
    label, features = _choose(table, names, request) if like is None else _match(table, names, like)
    if unsure and like is None:
        _check_first_row(table, label)
    titles = {i: f"{i + 1} ({names[i]})" if table.header else str(i + 1) for i in (*features, label)}
    _check_formulas(table, names, titles)
    cells = {titles[i]: table.columns[i] for i in features}
    decimal = request.decimal or decimal_mark(cells, table.numbers, sheet.separator == ";")
    X = np.empty((len(table.numbers), len(features)))
    for start in range(0, len(X), BLOCK):
        for index, column in enumerate(cells.values()):
            X[start : start + BLOCK, index] = to_numbers(column[start : start + BLOCK], decimal)
    if request.features is None and like is None and len(features) > 1 and _counts_rows(X[:, 0]):
        remedy = f"Leave it out with drop={features[0] + 1}, or keep it by listing it in features=."
        raise ReadError(f"Column {titles[features[0]]} seems only to count the rows.", remedy)
    cells[titles[label]] = table.columns[label]
    labels, unlabelled = to_labels(table.columns[label], decimal)
    used, rows = [names[i] for i in features], np.array(table.numbers)
    data = Data(X, labels, used, names[label], rows, table.notes, names, table.header is not None)
    return finish(data, cells, unlabelled, table.misfits, request.skip_incomplete)
