"""What is drawn, against the API's answers and plain geometry."""

import json
import re
from dataclasses import asdict

import jax.numpy as jnp
import numpy as np
import pytest
from matplotlib.path import Path

import toolkit as tk
from toolkit.play import ahead, training
from toolkit.play.frame import draw
from toolkit.play.scene import METHODS, MOST_POINTS, check_scene
from toolkit.play.session import Session
from toolkit.play.sources import EXAMPLES, Source, clouds, placed

CLOUDS, XOR = EXAMPLES["Two clouds"](), EXAMPLES["XOR"]()
PEOPLE = placed([[2001, 3e4], [2003, 5.2e4], [2015, 3.1e4], [2020, 5e4]], [-1, -1, 1, 1], ["it's", 'a "b"'])


def cubic(score, b, norm2):
    return jnp.where(score <= b, (b - score) ** 3, 0.0)


def drawn(fields, **options):
    scene = check_scene(fields | options)
    return scene, json.loads(json.dumps(draw(scene, cubic), allow_nan=False))


def unplaced(places, extent):
    left, right, bottom, top = extent
    return np.reshape(places, (-1, 2)) / 1000 * [right - left, bottom - top] + [left, top]


def corners(path, extent):
    return unplaced([int(text) for text in re.findall(r"-?\d+", path)], extent)


@pytest.mark.parametrize("method", METHODS)
def test_the_picture_is_of_what_the_python_lines_give(method):
    scene, frame = drawn(CLOUDS, method=method, rate=0.01)
    exec(training.code(scene, cubic), names := {"cubic": cubic})
    result = names["result"]
    assert frame["status"] == str(result.status)
    assert frame["a"] == [result.offset, *result.weights]
    distances = result.decision_function(corners(frame["data"]["boundary"], scene.view))
    assert abs(distances).max() / np.linalg.norm(result.weights) < 0.01
    assert method in ("svm", "logistic") or frame["run"]["rule"].startswith(
        "a ← a + c y" if method != "own" else "w ←"
    )


def test_raw_columns_and_quotes_reach_the_python_lines():
    scene, frame = drawn(PEOPLE)
    exec(training.code(scene), names := {})
    assert names["result"].predict(scene.X).tolist() == ["it's", "it's", 'a "b"', 'a "b"']
    for side, region in enumerate(frame["data"]["regions"]):
        inside = Path(corners(region, scene.view)).contains_points(scene.X)
        assert inside.tolist() == [row[2] == side for row in scene.points]


def test_weight_space_has_each_points_constraint_and_the_region_where_all_hold():
    scene, frame = drawn(CLOUDS)
    weights, offset = frame["weights"], frame["a"][0]

    def scores(w):
        return scene.signs * (offset + w @ scene.X.T)

    lines = np.array(weights["lines"])
    np.testing.assert_allclose(scores(unplaced(lines[:, :2], weights["extent"])).diagonal(), 1, atol=1e-3)
    ahead = lines[:, :2] + 50 * np.c_[np.cos(np.radians(lines[:, 2])), np.sin(np.radians(lines[:, 2]))]
    assert (scores(unplaced(ahead, weights["extent"])).diagonal() > 1.01).all()
    assert scores(corners(weights["region"], weights["extent"])).min() == pytest.approx(1, abs=0.01)
    np.testing.assert_allclose(unplaced(weights["at"], weights["extent"]), [frame["a"][1:]])


@pytest.mark.parametrize("method", ["svm", "perceptron"])
def test_xor_has_its_witness_where_the_diagonals_cross(method):
    scene, frame = drawn(XOR, method=method)
    assert frame["headline"] == "No line separates the classes"
    np.testing.assert_allclose(unplaced(frame["data"]["witness"], scene.view), 0, atol=1e-9)
    assert frame["data"]["witnesses"] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("last", "kept"), [([0, 1, 2, 3], True), ([4, 5, 6, 7], True), ([0, 1, 2], False), ([0, 1, 99], False)]
)
def test_the_last_witness_stays_only_while_it_is_one(last, kept):
    points = XOR["points"] + [[x + 1, y, side] for x, y, side in XOR["points"]]
    scene, frame = drawn({"points": points}, method="perceptron", witnesses=last)
    rows = frame["data"]["witnesses"]
    assert (rows == last) == kept
    if kept:
        np.testing.assert_allclose(unplaced(frame["data"]["witness"], scene.view)[0], scene.X[rows].mean(0))
    assert not tk.separable(scene.X[rows], scene.signs[rows])


def test_your_own_weights_get_the_svms_objective():
    _, frame = drawn(XOR, C=2, by_hand=[0, 1, 0])
    assert frame["advice"] == "The objective is 8.5 here."  # ½ + 2 × (2 + 0 + 0 + 2)


@pytest.mark.parametrize("options", [{"quadratic": True}, {"kernel": "rbf"}])
def test_xor_is_split_along_the_axes_by_a_curve(options):
    scene, frame = drawn(XOR, **options)
    assert frame["data"]["wrong"] == []
    assert frame["data"]["alpha"] == pytest.approx([1, 1, 1, 1])
    assert abs(corners(frame["data"]["boundary"], scene.view)).min(1).max() < 0.03


def test_a_step_is_written_out():
    _, frame = drawn(EXAMPLES["Study: three patterns"](), method="relaxation", step=1)
    assert frame["working"] == [
        "Point 1, in pass 1: y = (1, −1, 0) scores s = 0, and the rate is η = 1.5.",
        "a = (0, 0, 0) + (0.75, −0.75, 0) = (0.75, −0.75, 0)",
    ]
    assert frame["run"]["rule"] == "a ← a + c y, where c = η(1 − s)/‖y‖² if s ≤ 1, and c = 0 otherwise"


@pytest.mark.parametrize("step", [None, 0, 10**6])
@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"method": "lms", "rate": 10}, "safe rate|diverged"),
        ({"method": "logistic", "penalty": 0}, "penalty|diverged"),
        ({"points": [[0, 0, 0], [0, 0, 1]]}, "Points 1 and 2 are in the same place"),
        ({"points": [[1, 1, 0], [2, 2, 1]], "method": "relaxation", "offset": False}, "through the origin"),
        ({"points": [[1, 1, 0], [1, 1, 1]], "C": 1}, "margin"),
        ({"C": -1}, "C must"),
    ],
)
def test_awkward_scenes_get_a_plain_message(options, said, step):
    _, frame = drawn(CLOUDS, **options, step=step)
    assert re.search(said, frame["headline"] + frame["advice"], re.IGNORECASE)


@pytest.mark.parametrize(
    "bad",
    [
        {"points": [[0, float("nan"), 1]]},
        {"points": [[0, 0, 1]] * 301},
        {"classes": [1, "a"]},
        {"degree": 99},
    ],
)
def test_a_bad_scene_is_refused(bad):
    assert "bad value" in Session().answer({"ask": "frame", "scene": bad})["error"]


def test_a_large_file_is_sampled_and_keeps_its_rare_class():
    X = np.arange(30_000.0).reshape(-1, 3)
    fields, note = Source.of(X, np.minimum(np.arange(10_000), 1)).chosen([2, 0], [1, 0])
    assert len(fields["points"]) == MOST_POINTS
    assert fields["points"][0] == [2, 0, 1]
    assert "300 of the 10,000" in note


def test_the_widget_follows_the_page():
    play = tk.playground(criterion=cubic)
    opening = play._session.answer({"ask": "menu"})["value"]["scene"]
    play._handle_custom_msg({"ask": "frame", "scene": opening | {"rate": 0.01, "penalty": 0.01}}, [])
    assert play.result.name == "Descent on cubic"
    scene = asdict(check_scene(PEOPLE))
    play._handle_custom_msg({"ask": "frame", "scene": scene}, [])
    assert play.result.score(play.X, play.labels) == 1
    assert play.X[0].tolist() == [2001, 30_000]


def test_what_was_compiled_ahead_is_not_compiled_again(monkeypatch, compilations):
    monkeypatch.setattr(ahead, "LIKELY", [clouds(128) | {"method": "lms", "rate": 0.01}])
    (compiler := ahead.Compiler()).yield_to_user()
    compiler._thread.join()
    compilations.clear()
    assert drawn(EXAMPLES["Moons"](), method="lms", rate=0.01)[1]["status"] == "MAX_STEPS"
    assert (compiler.left, compilations) == (0, [])
