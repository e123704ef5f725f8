"""The options of `toolkit fit`, `toolkit predict` and `toolkit play`."""

from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Callable
from pathlib import Path
from typing import Any

from toolkit.play import PORT

_FORMATS = "CSV, TSV, columns separated by spaces, .xlsx, .arff, .mat, .npz or LIBSVM"
_DESCENT = ("rate", "b", "batch", "max_epochs", "tol", "seed", "scale", "steps")
_KERNEL = ("kernel", "gamma", "degree", "coef0")
METHODS = {
    "svm": ("C", *_KERNEL, "class_weight", "penalize_offset", "max_steps", "tol", "scale"),
    "logistic": ("penalty", "class_weight", "max_epochs", "tol", "scale", "steps"),
    "perceptron": _DESCENT,
    "relaxation": _DESCENT,
    "lms": (*_DESCENT, "threshold"),
    "least-squares": ("b", "penalty", "scale", "steps"),
    "ho-kashyap": ("rate", "b", "max_epochs", "scale", "steps"),
}
"""Each method's options. All but `steps` and `class_weight` are keywords of the function of its name."""
DEFAULT_FOLDS = 5


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _add_layout_options(add: Callable[..., Any]) -> None:
    add("--skip-incomplete", action="store_true", help="drop and count rows with a missing or bad cell")
    add("--header", action=BooleanOptionalAction, help="whether the first row names the columns")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, . or ,")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")


def _add_data_options(parser: ArgumentParser) -> Callable[..., Any]:
    """Returns the function that adds to their group."""
    parser.add_argument("file", nargs="?", metavar="FILE", help=_FORMATS)

    add = parser.add_argument_group("data", "A COLUMN is a name, or a number counted from 1.").add_argument
    add("--label", metavar="COLUMN", help="the column of labels, where it is not plain from the file")
    add("--features", nargs="+", action="extend", metavar="COLUMN", help="the columns to use, such as 2-5")
    add("--drop", nargs="+", action="extend", default=[], metavar="COLUMN", help="columns to leave out")
    add("--classes", nargs=2, metavar=("A", "B"), help="only this pair, with A positive")
    _add_layout_options(add)
    return add


def add_predict_options(parser: ArgumentParser) -> None:
    parser.description = "Classify each row of a data file with a saved model, and write the result as CSV."
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a file written by toolkit fit --save or tk.save")
    add("file", type=Path, metavar="FILE", help=_FORMATS)
    add("--out", type=Path, metavar="FILE", help="where to write (default: standard output)")
    _add_layout_options(add)


def add_play_options(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s [FILE] [options]"
    parser.description = "Open the playground in a browser, on an example or on a data file."
    add = parser.add_argument
    add("--port", type=int, default=PORT, metavar="N", help=f"0 picks a free one (default: {PORT})")
    add("--no-browser", action="store_true", help="only print the address")
    _add_data_options(parser)


def add_fit_options(parser: ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [options]"
    parser.description = "Train a classifier on a data file. With many classes, each pair of them votes."
    add = _add_data_options(parser)
    add("--quadratic", action="store_true", help="add the features' squares and products")

    add = parser.add_argument_group("method").add_argument
    add("--method", choices=METHODS, default="svm", help="default: svm")
    add(
        "--scale", action="store_true", default=None, help="standardise the columns; results keep their units"
    )
    add("--class-weight", choices=["balanced"], help="for svm and logistic: give each class the same weight")
    add("--tol", type=float, help="the stopping tolerance")

    about = "Give several values of --C, --gamma or --penalty to train with the best of them."
    add = parser.add_argument_group("cross-validation", about).add_argument
    add(
        "--cv",
        type=int,
        metavar="K",
        help=f"the number of folds (default: {DEFAULT_FOLDS}, given several values)",
    )
    add("--seed", type=int, help="draws the folds, and the row order of perceptron, relaxation and lms")

    add = parser.add_argument_group("svm").add_argument
    add("--C", "-C", nargs="+", help="the cost of a margin violation (default: a hard margin)")
    add("--kernel", choices=("linear", "poly", "rbf"), help="default: linear")
    add("--gamma", nargs="+", help="for poly and rbf: a number, scale (the default) or auto")
    add("--degree", type=int, help="for poly (default: 3)")
    add("--coef0", type=float, help="for poly (default: 0)")
    add("--penalize-offset", action="store_true", default=None, help="count the offset in the norm")
    add("--max-steps", type=int, metavar="N", help="the solver's budget")

    add = parser.add_argument_group("other methods").add_argument
    add("--penalty", nargs="+", help="for logistic and least-squares: the ridge penalty (default: 0)")
    add("--rate", type=float, help="the learning rate (default: one that is stable on the data)")
    add("--b", type=float, help="the target score (default: 0 for the perceptron, else 1)")
    add("--batch", action="store_true", default=None, help="step on all rows at once")
    add("--max-epochs", type=int, metavar="N", help="the most passes over the data")
    add("--threshold", type=float, help="for lms: stop after the first step shorter than this")

    add = parser.add_argument_group("output").add_argument
    add("--save", type=Path, metavar="MODEL", help="keep the model, for toolkit predict")
    add("--steps", action="store_true", default=None, help="print the table of corrections")
    add("--plot", type=Path, metavar="OUT.png", help="draw the result (.png, .svg or .pdf)")
    add("--test", type=Path, metavar="FILE", help="score a second file with the same columns")
    add("--test-sheet", metavar="NAME", help="the sheet of that file, if it is a workbook")
    add("--json", action="store_true", help="print a JSON list with one object per pair")
