"""The `toolkit` command. Each subcommand imports what it needs, so that `--help` loads no JAX."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from toolkit.cli.options import add_fit_options, add_play_options, add_predict_options
from toolkit.tables import printable


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message}. See {self.prog} --help.")


def _study(arguments: argparse.Namespace) -> str:
    from toolkit.study import run

    return run(arguments.out)


def _fit(arguments: argparse.Namespace) -> str:
    from toolkit.cli.fit import run

    return run(arguments)


def _predict(arguments: argparse.Namespace) -> str:
    from toolkit.cli.predict import run

    return run(arguments)


def _play(arguments: argparse.Namespace) -> str:
    from toolkit.cli.play import run

    return run(arguments)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="toolkit", description="See, run and prove linear classifiers.")
    commands = parser.add_subparsers(title="commands", dest="command", required=True)
    study = commands.add_parser("study", help="work the whole study and write its figures")
    study.add_argument(
        "--out", type=Path, default=Path("figures"), metavar="DIR", help="where to write (default: figures)"
    )
    study.set_defaults(run=_study, prepare=_compile_quickly)
    fit = commands.add_parser("fit", help="train a classifier on a data file")
    add_fit_options(fit)
    fit.set_defaults(run=_fit, prepare=lambda: None)
    predict = commands.add_parser("predict", help="classify a data file's rows with a saved model")
    add_predict_options(predict)
    predict.set_defaults(run=_predict, prepare=lambda: None)
    play = commands.add_parser("play", help="drag points in a browser, and watch a classifier follow")
    add_play_options(play)
    play.set_defaults(run=_play, prepare=lambda: None)
    return parser


def _compile_quickly() -> None:
    """The study's data are so small that optimising their code takes longer than running it."""
    import jax

    jax.config.update("jax_disable_most_optimizations", True)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 0 for any answer, and 2 after a one-line error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = _parser().parse_args(argv)
        if argv is None:  # a program that passes its own arguments keeps its own settings
            gc.set_threshold(200_000)  # imports and tracing make many objects and little garbage
            atexit.register(gc.freeze)
            arguments.prepare()
        if report := arguments.run(arguments):
            print(printable(report), flush=True)
    except BrokenPipeError:  # as after `| head`: the flush at exit must not fail again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt:
        return 130
    except (ValueError, OSError, OverflowError, MemoryError) as error:
        cause = str(error) or "Out of memory. Use fewer rows or columns."
        if isinstance(error, OSError) and error.filename:
            cause = f"{error.filename}: {error.strerror}."
        print("toolkit: error:", printable(" ".join(cause.splitlines())), file=sys.stderr)
        return 2
    return 0
