"""Which column of a table is the label, which are features, and which are left out."""

import re
from collections import Counter

import numpy as np

from toolkit.files.cells import (
    decimal_mark,
    is_missing,
    is_number,
    is_text,
    is_word,
    row_blocks,
    to_labels,
    to_numbers,
)
from toolkit.files.data import Data, Request, bad_cell, find_column, find_columns, finish, listing
from toolkit.files.layout import LABEL_NAMES, Table, find_table
from toolkit.files.sheets import SAMPLE, Row, Sheet


def _names(table: Table) -> list[str]:
    """A distinct name for each column. One with no heading is x and its number."""
    given = table.header or [""] * len(table.columns)
    names = [name or f"x{number}" for number, name in enumerate(given, 1)]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name}[{number}]" for number, name in enumerate(names, 1)]


def _numbers_rows(heading: str, column: Row, first: bool) -> bool:
    """Whether a column is an id, or an index that pandas or R saved."""
    if heading.lower() in ("id", "#"):
        return True
    unnamed = (first and not heading) or re.fullmatch(r"Unnamed: 0(\.\d+)*", heading)
    if not unnamed and heading.lower() not in ("index", "level_0"):
        return False
    whole, distinct = all(cell.isdecimal() for cell in column if cell), len(set(column))
    if not unnamed:
        return whole and distinct == len(column)
    return (whole and distinct > 2) or (distinct == len(column) and (whole or is_text(column)))


def _is_two_valued(column: Row) -> bool:
    if len(set(column[:SAMPLE])) > 10:
        return False
    return len(set(to_numbers([cell for cell in set(column) if is_number(cell)], "."))) == 2


def _find_label(table: Table, names: list[str], free: list[int]) -> int:
    """The column named as a label, else the only one of text, else the only one with two values."""
    headings = {i: table.header[i].lower() for i in free} if table.header else {}
    candidates = [i for i in headings if headings[i] in LABEL_NAMES]
    if not candidates:
        text = [i for i in free if is_text(table.columns[i])]
        two_valued = [i for i in free if i not in text and _is_two_valued(table.columns[i])]
        candidates = [i for i in headings if headings[i] == "y"]
        if candidates and "x" in headings.values() and candidates[0] not in text:  # y may be a coordinate
            candidates = text or candidates + two_valued * (candidates[0] not in two_valued)
        candidates = candidates or text or two_valued
        if candidates == text and text and len(set(table.columns[text[0]])) > max(2, len(table.numbers) / 2):
            candidates = text + two_valued  # the text may name the rows
    if len(candidates) == 1:
        return candidates[0]
    shown = listing(f"{names[i]} (column {i + 1})" for i in candidates or free)
    raise ValueError(f"It is not clear which column is the label. Choose one with --label: {shown}.")


def _choose(table: Table, names: list[str], request: Request) -> tuple[int, list[int], list[str]]:
    """The label, the features, and notes on the other columns."""
    label = None if request.label is None else find_column(request.label, names)
    left_out = dict.fromkeys(sorted(find_columns(request.drop, names)), "as asked")
    if label in left_out:
        raise ValueError(f"Column {names[label]} cannot be both the label and dropped.")
    filled = [
        i for i, column in enumerate(table.columns) if any(column) or (table.header and table.header[i])
    ]
    for i in filled:
        if table.header and i != label and _numbers_rows(table.header[i], table.columns[i], i == filled[0]):
            left_out.setdefault(i, "an id or index")
    free = [i for i in filled if i not in left_out]
    if label is None:
        if len(free) < 2:
            raise ValueError(f"A label and a feature need two columns, and there are {len(free)} to use.")
        label = _find_label(table, names, free)
    notes = [
        f"left out column {i + 1} ({(table.header or names)[i] or 'no heading'}): {why}"
        for i, why in left_out.items()
    ]
    return label, [i for i in free if i != label], notes


def _match(table: Table, names: list[str], like: Data) -> tuple[int, list[int]]:
    """The label and features of `like`: by name if both files have a header, and otherwise by position."""
    if not (table.header and like.header):
        if len(names) != len(like.columns):
            raise ValueError(
                f"The file has {len(names)} columns, but the training file has {len(like.columns)}."
            )
        names = like.columns
    places = {name: i for i, name in enumerate(names)}
    if absent := [name for name in (*like.features, like.label) if name not in places]:
        raise ValueError(f"The file lacks these columns of the training file: {listing(absent)}.")
    return places[like.label], [places[name] for name in like.features]


def _check_first_row(table: Table, label: int | None = None) -> None:
    """Refuse to guess where a first row of numbers may be a header: 0, 1, 2, …, or a class of its own."""
    first = [column[0] for column in table.columns if any(column)]
    if label is None:
        counting = [cell for cell in first if cell]
        doubtful = len(counting) > 2 and counting == [str(i) for i in range(len(counting))]
    else:
        counts = Counter(cell for cell in table.columns[label] if not is_missing(cell))
        doubtful = (
            counts.pop(table.columns[label][0], 0) == 1 and len(counts) > 1 and min(counts.values()) > 1
        )
    if doubtful:
        raise ValueError(
            f"Row {table.numbers[0]} ({listing(first, 5)}) could be a header or data. "
            "Say which with --header or --no-header."
        )


def from_sheet(sheet: Sheet, request: Request) -> Data:
    table = find_table(sheet, request.header)
    names, notes = _names(table), table.notes
    if unsure := table.header is None and request.header is None:
        _check_first_row(table)
    if request.like is not None:
        label, features = _match(table, names, request.like)
    else:
        label, features, left_out = _choose(table, names, request)
        notes = notes + left_out
    if unsure and request.like is None:
        _check_first_row(table, label)

    def title(column: int) -> str:
        return f"{column + 1} ({names[column]})" if table.header else str(column + 1)

    for i in features:
        if not any(map(is_number, column := table.columns[i])):
            row = next((row for row, cell in enumerate(column) if is_word(cell)), 0)
            raise ValueError(
                f"{bad_cell(table.numbers[row], title(i), column[row])} The column has no numbers: "
                f"leave it out with --drop {i + 1}."
            )
    columns = {title(i): table.columns[i] for i in features}
    decimal = request.decimal or decimal_mark(columns, table.numbers, sheet.separator == ";")
    X = np.empty((len(table.numbers), len(features)))
    for block in row_blocks(len(X)):
        for index, column in enumerate(columns.values()):
            X[block, index] = to_numbers(column[block], decimal)
    labels, unlabelled = to_labels(table.columns[label], decimal)
    unusable = unlabelled | ~np.isfinite(X).all(1)
    unusable[list(table.misfits)] = True

    def explain(row: int) -> str:
        if row in table.misfits:
            return table.misfits[row]
        if np.isfinite(X[row]).all():
            cell = table.columns[label][row]
            return f"Row {table.numbers[row]}, column {title(label)} has no label: {cell!r}."
        i = features[np.isfinite(X[row]).argmin()]
        return bad_cell(table.numbers[row], title(i), table.columns[i][row])

    used = [names[i] for i in features]
    data = Data(
        X, labels, used, names[label], np.array(table.numbers), notes, names, table.header is not None
    )
    return finish(data, unusable, explain, request.skip_incomplete)
