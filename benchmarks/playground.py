"""The playground, in Chromium. As a program, it checks the targets: `python -m benchmarks.playground`."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import numpy as np
from numpy.random import Generator

from benchmarks.harness import Case, Side
from toolkit.play.frame import draw
from toolkit.play.scene import check_scene
from toolkit.play.sources import clouds

POINTS, DRAG_MS = 200, 2000
SLOWEST_MS, FIRST_PICTURE_SECONDS = 50, 2
SCENES: dict[str, tuple[dict[str, Any], int]] = {
    "perceptron": ({"method": "perceptron", "b": 0}, 30),
    "relaxation": ({"method": "relaxation"}, 30),
    "LMS": ({"method": "lms"}, 30),
    "logistic regression": ({"method": "logistic"}, 30),
    "hard margin": ({}, 30),
    "soft margin": ({"C": 1}, 30),
    "RBF": ({"C": 1, "kernel": "rbf"}, 20),
}
"""Each has its target, in updates a second."""
COMMAND = "import sys; from toolkit.cli import main; sys.exit(main())"
OFFLINE = (
    "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
)
DRAWN = ".tk-play[aria-busy=false]"

WATCH = """
window.waits = [];
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (text) {
  const moved = window.moved;
  const drawn = () => requestAnimationFrame(() => waits.push(performance.now() - moved));
  if (moved && text.includes('"frame"')) this.addEventListener("message", drawn, { once: true });
  send.call(this, text);
};
"""
"""Times each update, from the pointer's move until its frame is drawn."""
CIRCLE = """async ([x, y, duration]) => {
  const picture = document.querySelector(".data > svg");
  for (const end = performance.now() + duration; performance.now() < end; ) {
    await new Promise(requestAnimationFrame);
    const angle = (window.moved = performance.now()) / 200;
    const place = { clientX: x + 80 * Math.cos(angle), clientY: y + 80 * Math.sin(angle) };
    picture.dispatchEvent(new PointerEvent("pointermove", { isPrimary: true, ...place }));
  }
  return waits;
}"""


def update(rng: Generator, name: str) -> dict[str, Side]:
    """Python's share of one update."""
    scene = clouds(POINTS) | SCENES[name][0]

    def call() -> str:
        scene["points"][0][:2] = rng.normal(size=2).tolist()
        frame = draw(check_scene(scene))
        scene["witnesses"] = frame["data"].get("witnesses", [])  # as the page does
        return json.dumps(frame)

    return {"toolkit": Side(call, lambda text: None)}


GROUPS = {"playground": [Case(f"one update of {POINTS} points, {name}", update, (name,)) for name in SCENES]}


@contextmanager
def _server(cache: str) -> Iterator[str]:
    command = [sys.executable, "-c", COMMAND, "play", "--port", "0", "--no-browser"]
    environment = os.environ | {"XDG_CACHE_HOME": cache}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process.stdout.readline().split()[-1]  # type: ignore[union-attr]
        finally:
            process.terminate()


def _drag(browser: Any, address: str, options: dict[str, Any]) -> np.ndarray:
    """The wait for each update, in milliseconds."""
    with browser.new_page() as page:
        page.add_init_script(WATCH)
        page.goto(f"{address}#{quote(json.dumps(clouds(POINTS) | options))}")
        page.wait_for_selector(DRAWN)
        box = page.locator(".data .border").bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2  # a press takes a point, or adds one
        page.mouse.move(x, y)
        page.mouse.down()
        return np.array(page.evaluate(CIRCLE, [x, y, DRAG_MS]))


def _meets_targets(browser: Any, address: str, name: str) -> bool:
    options, target = SCENES[name]
    waits = _drag(browser, address, options)
    rate, slow = 1000 * len(waits) / DRAG_MS, np.percentile(waits, 95)
    met = rate >= target and slow <= SLOWEST_MS
    waited = f"half within {np.median(waits):.0f} ms, 95% within {slow:.0f} ms"
    print(f"{name:20} {rate:3.0f} updates a second, {waited}{'' if met else '  MISSED'}")
    return met


def main() -> int:
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as cache, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE.split())
        for start in "first", "later":
            began = time.perf_counter()
            with _server(cache) as address, browser.new_page() as page:
                page.goto(address)
                page.wait_for_selector(DRAWN)
                seconds = time.perf_counter() - began
                page.locator(".progress").wait_for(state="hidden", timeout=0)
                ready = time.perf_counter() - began
                print(f"{start} start: a picture in {seconds:.2f} s, and all compiled in {ready:.0f} s")
                if start == "later":
                    met = [_meets_targets(browser, address, name) for name in SCENES]
    return int(seconds > FIRST_PICTURE_SECONDS or not all(met))


if __name__ == "__main__":
    sys.exit(main())
