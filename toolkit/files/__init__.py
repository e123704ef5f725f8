"""Users' data files: delimited text, Excel, ARFF, MATLAB, NumPy and LIBSVM."""

from collections.abc import Iterable
from os import PathLike

from toolkit.files.cells import DecimalMark
from toolkit.files.columns import choose, match
from toolkit.files.data import Column, Data, Schema
from toolkit.files.features import to_data
from toolkit.files.formats import load, opened
from toolkit.tables import counted, listing

__all__ = ["Data", "read"]


def read(
    path: str | PathLike[str],
    *,
    label: Column | None = None,
    features: Column | Iterable[Column] | None = None,
    drop: Column | Iterable[Column] = (),
    skip_incomplete: bool = False,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    like: Schema | None = None,
) -> Data:
    r"""The patterns and labels in a file. The result unpacks: `X, labels = tk.read("iris.csv")`.

    Args:
        path: The file.
        label, features, drop: Columns, by name or by number from 1.
        skip_incomplete: Whether to leave out rows with a missing value.
        header, decimal, sheet: These settle what a file leaves in doubt.
        like: An earlier result, or a loaded model's `schema`, into whose columns to read a test file. With
            it, `label=False` reads a file that need have no labels.

    >>> import pathlib
    >>> _ = pathlib.Path("points.csv").write_text("x,y,class\n0,0,no\n2,1,yes\n")
    >>> tk.read("points.csv").X.tolist()
    [[0.0, 0.0], [2.0, 1.0]]
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
    if like is not None and (label not in (None, False) or features is not None or drop):
        raise ValueError("like fixes the columns, so it cannot go with label, features or drop.")
    with opened(path) as (file, suffix):
        grid = load(file, suffix, label, header, sheet, like)
        labelled = like is None or (label is None and bool(like.label))
        place, used = choose(grid, label, features, drop) if like is None else match(grid, like, labelled)
        mark, listed = DecimalMark(decimal), features is not None
        data = to_data(grid, place if labelled else None, used, mark, skip_incomplete, like, listed)
    if data.skipped:
        data.notes.append(f"skipped {counted(len(data.skipped), 'incomplete row')}: {listing(data.skipped)}")
    return data
