"""Compiles in the background what the user is likely to ask for, so that it is ready when they do."""

import threading
import time
from contextlib import suppress
from typing import Any

from toolkit.play.frame import draw
from toolkit.play.scene import DEGREES, MOST_POINTS, Scene
from toolkit.play.sources import clouds
from toolkit.runtime.shapes import FEW_ROWS

QUIET_SECONDS = 0.4
"""Compiling would slow a drag, so it waits until the user has paused for this long."""

_SIZES = [*(rows for rows in FEW_ROWS if rows < MOST_POINTS), MOST_POINTS]
"""One for each shape that data are padded to."""
_RUNS: list[dict[str, Any]] = [{"method": name} for name in ("perceptron", "relaxation", "lms", "logistic")]
_FITS: list[dict[str, Any]] = [{}, {"C": 1}, {"C": 1, "kernel": "rbf"}, {"C": 1, "kernel": "poly"}]
LIKELY: list[tuple[int, dict[str, Any]]] = [
    *((_SIZES[0], options) for options in _FITS + _RUNS),
    *((size, options) for size in _SIZES[1:] for options in _FITS),
    *((_SIZES[0], options | {"batch": True}) for options in _RUNS[:3]),
    *((size, {"C": 1, "kernel": "poly", "degree": degree}) for size in _SIZES for degree in DEGREES[1:]),
    *((_SIZES[0], options | {"quadratic": True}) for options in _FITS[:2] + _RUNS),
    *((size, {"kernel": kernel}) for size in _SIZES for kernel in ("rbf", "poly")),
]
"""Numbers of points and options, the likeliest first."""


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
        for size, options in LIKELY:
            while time.monotonic() < self._asked + QUIET_SECONDS:
                time.sleep(QUIET_SECONDS / 4)
            if not threading.main_thread().is_alive():  # Python is waiting to exit
                return
            with suppress(Exception):  # the user will hear of it if they ask for this scene
                draw(Scene(**clouds(size), **options))
            self.left -= 1


COMPILER = Compiler()
"""Compiled code belongs to the process, so all playgrounds share one."""
