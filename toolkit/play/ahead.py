"""Compiles in the background what the user is likely to ask for, so that it is ready when they do."""

import threading
import time
from contextlib import suppress
from typing import Any

from toolkit.play.frame import draw
from toolkit.play.scene import DEGREES, MOST_POINTS, Scene
from toolkit.play.sources import EXAMPLES, clouds
from toolkit.runtime.shapes import FIRST_RUNGS

QUIET_SECONDS = 0.4
"""Compiling would slow a drag, so it waits until the user has paused for this long."""

_SIZES = [*(rows for rows in FIRST_RUNGS if rows < MOST_POINTS), MOST_POINTS]
"""One for each shape that data are padded to."""
_RUNS: list[dict[str, Any]] = [{"method": name} for name in ("perceptron", "relaxation", "lms", "logistic")]
_FITS: list[dict[str, Any]] = [{}, {"C": 1}, {"C": 1, "kernel": "rbf"}, {"C": 1, "kernel": "poly"}]
_SMALL, *_LARGER = (clouds(size) for size in _SIZES)
LIKELY: list[dict[str, Any]] = [
    *(points | options for points in (EXAMPLES["Two clouds"](), _SMALL) for options in _RUNS + _FITS),
    *(points | options for points in _LARGER for options in _FITS + _RUNS),
    *(_SMALL | options | {"batch": True} for options in _RUNS[:3]),
    *(points | _FITS[-1] | {"degree": degree} for points in (_SMALL, *_LARGER) for degree in DEGREES[1:]),
    *(_SMALL | options | {"quadratic": True} for options in _FITS[:2] + _RUNS),
    *(points | {"kernel": kernel} for points in (_SMALL, *_LARGER) for kernel in ("rbf", "poly")),
]
"""The fields of scenes, the likeliest first. Points that a line separates need some code of their own."""


class Compiler:
    def __init__(self) -> None:
        self.left, self._asked = len(LIKELY), 0.0
        self._thread = threading.Thread(target=self._work, name="toolkit playground")
        self._once = threading.Lock()

    def yield_to_user(self) -> None:
        """Holds off for a moment. The first call starts the work."""
        self._asked = time.monotonic()
        if self._once.acquire(blocking=False):
            self._thread.start()

    def _work(self) -> None:
        for fields in LIKELY:
            while time.monotonic() < self._asked + QUIET_SECONDS:
                time.sleep(QUIET_SECONDS / 4)
            if not threading.main_thread().is_alive():  # Python is waiting to exit
                return
            with suppress(Exception):  # the user will hear of it if they ask for this scene
                draw(Scene(**fields))
            self.left -= 1


COMPILER = Compiler()
"""Compiled code belongs to the process, so all playgrounds share one."""
