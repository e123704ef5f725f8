"""One call of a student's function, which may do anything."""

import inspect
import io
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, NamedTuple

import numpy as np

MOST_LINES = 20_000
"""A function that runs so many of its own lines on a few rows is taken never to end."""


class _Endless(BaseException):
    """Not an Exception, so that the student's own `except` lets it through."""


class Trial(NamedTuple):
    a: np.ndarray | None = None
    """The offset and then the weights."""
    fault: str = ""
    """Why there are none."""


@contextmanager
def _counting_lines(home: Any) -> Iterator[None]:
    """Raise `_Endless` once code with the globals `home` has run too many lines."""
    left, outer = MOST_LINES, sys.gettrace()

    def count(frame: Any, event: str, argument: Any) -> Any:
        nonlocal left
        if (left := left - 1) < 0:
            raise _Endless
        return count

    sys.settrace(lambda frame, event, argument: count if frame.f_globals is home else None)
    try:
        yield
    finally:
        sys.settrace(outer)


def _raised(error: BaseException, home: Any) -> str:
    own = [(frame, line) for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_globals is home]
    fault = f"raised {type(error).__name__}: {str(error).strip().rstrip('.')}".removesuffix(": ")
    for place in traceback.StackSummary.extract(own[-1:]):
        fault += f", at line {place.lineno} of {place.name}" + f", `{place.line}`" * bool(place.line)
    return fault


def _as_weights(answer: Any, features: int) -> Trial:
    try:
        weights, offset = (np.array(part, float) for part in answer)
    except (TypeError, ValueError):
        return Trial(fault=f"returned {answer!r:.60}, which is not a pair (weights, offset) of numbers")
    if weights.size != features or offset.size != 1:
        return Trial(
            fault=f"returned weights of shape {weights.shape} and an offset of shape {offset.shape}, where "
            f"shape ({features},) and one number are due"
        )
    return Trial(np.append(offset, weights))


def try_function(mine: Callable[..., Any], X: np.ndarray, labels: np.ndarray, passes: int) -> Trial:
    """Call it on copies of the data, without its prints and warnings."""
    home = getattr(inspect.unwrap(getattr(mine, "func", mine)), "__globals__", None)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()), _counting_lines(home):
            answer = mine(X.copy(), labels.copy(), passes)
    except _Endless:
        return Trial(fault="did not end. It must stop after T passes, even if mistakes remain")
    except (Exception, SystemExit) as error:
        return Trial(fault=_raised(error, home))
    return _as_weights(answer, X.shape[1])
