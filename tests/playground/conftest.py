import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from toolkit.play import ahead

PATIENCE_MS = 180_000
NO_COMPILING_AHEAD = "from toolkit.play import ahead; ahead.LIKELY.clear(); ahead.COMPILER.left = 0"
OFFLINE = (
    "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
)


@pytest.fixture(autouse=True)
def _nothing_is_compiled_ahead(monkeypatch):
    monkeypatch.setattr(ahead, "LIKELY", [])
    monkeypatch.setattr(ahead, "COMPILER", ahead.Compiler())


@pytest.fixture(scope="session")
def quiet_start():
    """Code that keeps another process from compiling ahead."""
    return NO_COMPILING_AHEAD


@pytest.fixture(scope="session")
def play():
    """Runs `toolkit play`, and gives its process and its address."""

    @contextmanager
    def running(*arguments):
        # A shell starts background jobs deaf to Ctrl-C.
        hearing = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
        code = f"{hearing}; {NO_COMPILING_AHEAD}; import sys, toolkit.cli; sys.exit(toolkit.cli.main())"
        command = [sys.executable, "-c", code, "play", "--no-browser", "--port", "0", *map(str, arguments)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield process, next(line for line in process.stdout if "http" in line).split()[-1]
            finally:
                process.send_signal(signal.SIGTERM)

    return running


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium")):
        give_up = pytest.fail if os.environ.get("TOOLKIT_REQUIRE_BROWSER") else pytest.skip
        give_up("The playground's browser tests need `chromium` on the PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE.split(), timeout=PATIENCE_MS)


class Screen:
    """The playground on a page, as a user handles it."""

    def __init__(self, page):
        self.page = page

    def settled(self):
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
        self.page.wait_for_selector(".tk-play[aria-busy=false]")
        return self

    def text(self, selector):
        return self.settled().page.locator(f".tk-play {selector}").first.text_content()

    def press(self, name):
        self.page.locator(".tk-play").get_by_role("button", name=name, exact=True).click()
        return self.settled()

    def pixel(self, point, view=(0, 1, 0, 1), chart="data"):
        box, (left, right, bottom, top) = self.page.locator(f".{chart} .border").bounding_box(), view
        across, down = (point[0] - left) / (right - left), (top - point[1]) / (top - bottom)
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()
        return self.settled()

    def dialog(self, name):
        self.press(name).page.wait_for_selector(".tk-play pre:not(:text-is('Working…'))")
        text = self.text("pre")
        self.press("Close")
        return text

    def saved(self, name):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=name).click()
        return download.value.path().read_text("utf-8")


@pytest.fixture
def visit(browser):
    """Opens a tab. Its script may raise no error, and it may ask for nothing from elsewhere."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 720}, has_touch=True) as context:
        context.set_default_timeout(PATIENCE_MS)

        def opened(address, strict=True):
            page, home = context.new_page(), address.partition("#")[0]
            if strict:
                page.on("pageerror", lambda error: faults.append(error))
                page.on("request", lambda asked: asked.url.startswith(home) or faults.append(asked.url))
            page.goto(address)
            return Screen(page)

        yield opened
    assert faults == []
