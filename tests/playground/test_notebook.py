"""`tk.playground` inside JupyterLab."""

import json
import os
import re
import secrets
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import expect

from toolkit.play.sources import view_of

SETTINGS = {
    "ServerApp.ip": "127.0.0.1",
    "ServerApp.port": 0,
    "ServerApp.allow_root": True,
    "LabApp.open_browser": False,
    "LabApp.news_url": None,
    "LabApp.extension_manager": "readonly",
    "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
}
X = [[0, 0], [2, 0], [0, 2], [4, 4]]
READ_BACK = "print('read', play.X[1], play.labels[1], play.result.weights.round(6))"


@pytest.fixture
def lab(browser, tmp_path, quiet_start):
    shown = f"import toolkit as tk; play = tk.playground({X}, ['no', 'yes', 'yes', 'yes']); play"
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [blank | {"source": source} for source in (f"{quiet_start}\n{shown}", READ_BACK)]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = {"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 4}
    (tmp_path / "a.ipynb").write_text(json.dumps(notebook))

    homes = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    token = secrets.token_hex()
    environment = os.environ | dict.fromkeys(homes, str(tmp_path / "home")) | {"JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", *(f"--{name}={value}" for name, value in SETTINGS.items())]
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            home = next(
                found[0]
                for line in process.stderr
                if (found := re.search(r"http://127[.\d]+:[1-9]\d*", line))
            )
            yield f"{home}/doc/tree/a.ipynb?token={token}"
        finally:
            process.terminate()
            process.communicate()


def run_cell(page, index):
    page.locator(".jp-Cell .cm-content").nth(index).click()
    page.wait_for_selector(".jp-Notebook.jp-mod-editMode")
    page.keyboard.press("Control+Enter")


@pytest.mark.slow
def test_python_reads_back_what_was_dragged(lab, visit):
    screen = visit(lab, strict=False)
    page = screen.page
    page.set_viewport_size({"width": 1500, "height": 1000})
    page.get_by_text("(ipykernel) | Idle").wait_for()
    run_cell(page, 0)
    page.wait_for_selector(".jp-OutputArea-output :is(.tk-play, pre)")
    assert page.locator(".jp-OutputArea-output pre:visible").all_inner_texts() == []  # no error or warning
    assert screen.text("h1") == "The widest margin is 0.7071"

    view = view_of(np.array(X, float))
    page.get_by_label("Snap to a grid").check()
    page.locator(".data .border").scroll_into_view_if_needed()
    screen.drag(screen.pixel([2, 0], view), screen.pixel([4, 0], view))
    assert screen.text("h1") == "The widest margin is 0.8944"
    page.keyboard.press("a")  # to JupyterLab, that means "add a cell"
    assert screen.text(".data .readout").startswith("Point 5")
    assert page.locator(".jp-Cell").count() == 2

    run_cell(page, 1)
    expect(page.locator(".jp-OutputArea-output").last).to_have_text("read [4. 0.] yes [0.5 1. ]")
