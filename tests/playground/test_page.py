"""`toolkit play` in a real browser. The expected numbers are worked by hand."""

import json
import re
import signal
from urllib.parse import quote
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

import toolkit as tk

VIEW = [-5, 5, -5, 5]
CORNER = {"points": [[0, 0, 0], [2, 0, 1], [0, 2, 1]], "view": VIEW}
THREE = {"points": [[-1, 0, 1], [0, 0.5, 1], [1, 0, 0]], "view": VIEW, "method": "perceptron", "b": 0}
MARKUP = "<img src=x onerror=alert(1)>"
PEOPLE = (
    f"year,salary,{MARKUP},kind\n2001,30000,1,=1+1\n2003,52000,2,=1+1\n2015,31000,7,<b>\n2020,50000,9,<b>\n"
)


@pytest.fixture(scope="module")
def server(browser, play, tmp_path_factory):
    (file := tmp_path_factory.mktemp("play") / "people.csv").write_text(PEOPLE)
    with play(file, "--label", "kind") as (_, address):
        yield address


@pytest.fixture
def show(server, visit):
    return lambda scene: visit(f"{server}#{quote(json.dumps(scene))}").settled()


def points(screen):
    return [[float(cell) for cell in line.split(",")] for line in screen.saved("CSV").splitlines()[1:]]


def test_a_drag_moves_the_fit_and_no_other_tab(show):
    other, screen = show(CORNER), show(CORNER)
    assert screen.text(".data figcaption span") == "g(x) = −1 + 1·x₁ + 1·x₂"
    screen.page.get_by_label("Snap to a grid").check()
    screen.drag(screen.pixel([2, 0], VIEW), screen.pixel([4.2, 0.1], VIEW))
    assert screen.text(".data figcaption span") == "g(x) = −1 + 0.5·x₁ + 1·x₂"
    assert screen.text("h1") == "The widest margin is 0.8944"
    assert screen.text(".data .readout") == "Point 2 at (4, 0): score 1, α = 0.125"

    exec(screen.dialog("Python"), names := {})
    np.testing.assert_allclose(names["result"].weights, [0.5, 1])
    assert screen.dialog("Worked solution") == str(tk.explain(names["result"]))
    link, drawing = screen.dialog("Link"), ElementTree.fromstring(screen.saved("SVG"))
    boundary = drawing.find(".//*[@class='boundary']")
    assert sorted(re.findall(r"(\d+) (\d+)", boundary.get("d"))) == [("0", "150"), ("1000", "650")]
    assert boundary.get("stroke").startswith("rgb")

    assert screen.press("Undo").text("h1") == "The widest margin is 0.7071"
    assert screen.press("Redo").text("h1") == "The widest margin is 0.8944"
    other.page.bring_to_front()
    assert other.text("h1") == "The widest margin is 0.7071"
    other.page.goto(link)
    expect(other.page.locator("h1")).to_have_text("The widest margin is 0.8944")


def test_touch_and_keys_build_a_data_set_from_nothing(show):
    screen = show({"view": VIEW})
    page = screen.page
    assert screen.text("h1") == "No points yet"
    page.get_by_label("Snap to a grid").check()
    page.touchscreen.tap(*screen.pixel([3, 0], VIEW))
    assert screen.text("h1") == "Only one class so far"

    # A finger need not land on the point.
    touch = page.context.new_cdp_session(page)
    for kind, where in ("Start", [[3, 0.5]]), ("Move", [[2.5, 0]]), ("Move", [[2, 0]]), ("End", []):
        places = [dict(zip("xy", screen.pixel(point, VIEW))) for point in where]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": places})
    for key in "a", "r", "ArrowUp":
        screen.settled().page.locator(".data > svg").press(key)
    assert points(screen) == [[2, 0, 1], [0, 1, -1]]

    for key in "ArrowDown", "ArrowRight", "ArrowRight":
        page.locator(".data > svg").press(key)
    assert screen.text("h1") == "Nothing can separate the classes"
    for key in "n", "Delete":
        page.locator(".data > svg").press(key)
    assert points(screen) == [[2, 0, -1]]
    page.keyboard.press("Control+z")
    assert len(points(screen)) == 2


def test_a_run_can_be_stepped_played_and_started_by_hand(show):
    screen = show(THREE)
    page = screen.page
    expect(page.get_by_label("Rate η")).to_be_visible()
    expect(page.get_by_label("Cost C")).to_be_hidden()
    assert screen.text(".bound") == "Novikoff’s bound: 7 steps"  # R² = 2 and γ² = 2/7
    assert "a = (1, −1, 0) + (−1, −1, 0) = (0, −2, 0)" in screen.press("Back").text(".working")
    page.get_by_label("Step of the run").fill("0")
    assert screen.press("Step").text(".data figcaption span") == "g(x) = 1 − 1·x₁ + 0·x₂"
    screen.press("Play")
    expect(page.locator("h1")).to_have_text("Converged after 3 steps")

    screen.drag(screen.pixel([0.3, 0.5], chart="weights"), screen.pixel([0.9, 0.5], chart="weights"))
    assert screen.text("h1") == "Your own weights: 2 points misclassified"
    exec(screen.press("Start the run here").dialog("Python"), names := {})
    np.testing.assert_allclose(names["result"].path[0], [1, 2.88, 0], atol=0.05)


def test_a_point_and_its_line_light_each_other(show):
    screen = show(CORNER)
    screen.page.mouse.move(*screen.pixel([2, 0], VIEW))
    ends = screen.settled().page.locator(".weights .lit").get_attribute("d")
    left, _, right, _ = map(int, re.findall(r"-?\d+", ends))
    assert left == right == round(500 + 500 / 1.8)  # −1 + 2w₁ = 1, in a view that reaches 1.8
    screen.page.mouse.move(*screen.pixel([-1, 1], [-1.8, 1.8, -1.8, 1.8], "weights"))
    assert screen.text(".data .readout").startswith("Point 3 at (0, 2)")


def test_a_file_keeps_its_units_and_its_text(server, visit):
    screen = visit(server).settled()
    assert screen.text(".advice").endswith("no point misclassified.")
    screen.page.get_by_label("Up").select_option(label=MARKUP)
    expect(screen.page.locator(".data .name").last).to_have_text(f"x₂: {MARKUP}")
    assert screen.page.locator("img").count() == 0
    assert screen.saved("CSV").splitlines()[:2] == [f"year,{MARKUP},label", "2001,1,'=1+1"]
    assert f"x₂: {MARKUP}" in ElementTree.fromstring(screen.saved("SVG")).itertext()
    screen.press("Standardise")
    expect(screen.page.locator(".data .name").first).to_have_text("x₁: year, standardised")


def test_a_formula_after_a_space_or_a_semicolon_stays_text(show):
    screen = show(CORNER | {"names": [" =1", "a;=1"], "classes": ["-", "+"]})
    assert screen.saved("CSV").splitlines()[:2] == ["' =1,a;'=1,label", "0,0,-"]


def test_a_bad_link_opens_the_usual_scene(show):
    screen = show({"method": "__import__"})
    assert "bad value for method" in screen.text(".notice")
    assert screen.text("h1").startswith("The widest margin")
    screen.page.get_by_label("Snap to a grid").check()
    assert screen.text(".notice") == ""


def test_positions_that_are_passed_are_not_computed(show):
    screen = show(CORNER)
    screen.page.locator(".data > svg").press("n")
    screen.settled().page.evaluate(
        """() => {
          const send = WebSocket.prototype.send;
          window.asked = [];
          WebSocket.prototype.send = function (text) {
            asked.push(JSON.parse(text).scene.points[0][0]);
            send.call(this, text);
          };
          for (let i = 0; i < 10; i++)
            document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft" }));
        }"""
    )
    assert screen.settled().page.evaluate("asked") == [-0.1, -1]


def test_words_fit_and_the_pictures_hold_still_on_any_screen(show):
    screen = show(THREE | {"method": "lms", "b": 1, "max_epochs": 1})  # which has the longest advice
    page = screen.page
    cut = "all => all.filter((e) => e.scrollHeight > e.clientHeight).map((e) => e.textContent)"
    for width, height in (390, 844), (1024, 650), (1366, 768):
        page.set_viewport_size({"width": width, "height": height})
        assert screen.settled().page.locator(".lines, .working, .legend").evaluate_all(cut) == []
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.locator(".weights .border").scroll_into_view_if_needed()
        page.mouse.click(*(before := screen.pixel([0.3, 0.5], chart="weights")))
        assert screen.text("h1").startswith("Your own weights")
        assert screen.pixel([0.3, 0.5], chart="weights") == before
        screen.press("Back to the result")


@pytest.mark.slow
def test_ctrl_c_stops_the_server_and_the_page_keeps_its_points(play, visit):
    with play() as (process, address):
        screen = visit(f"{address}#{quote(json.dumps({'points': [[2, 0, 1]]}))}").settled()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
    expect(screen.page.locator(".notice")).to_contain_text("The server has stopped")
    assert points(screen) == [[2, 0, 1]]
