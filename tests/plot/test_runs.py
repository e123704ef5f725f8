import re
from itertools import accumulate

import jax.numpy as jnp
import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from PIL import Image

import toolkit as tk

X, LABELS = tk.datasets.three_patterns()
Y = np.array([[1, -1, 0], [1, 0, 0.5], [-1, -1, 0]])


@pytest.fixture(scope="module")
def run():
    return tk.perceptron(X, LABELS)


@pytest.fixture(scope="module")
def land(run):
    return tk.landscape(tk.criteria.perceptron, X, LABELS, around=run, axes=(0, 1), resolution=16)


def test_the_plane_is_named_and_steps_off_it_are_hollow(run, land):
    ax = tk.plot.landscape(land, run)
    assert (ax.get_title(), ax.get_ylabel()) == ("perceptron on the plane a₂ = 0.5", "a₁")
    path, filled, hollow = ax.lines
    assert path.get_xydata().tolist() == [[0, 0], [1, -1], [0, -2], [1, -2]]
    assert filled.get_xydata().tolist() == [[1, -2]]
    assert (len(hollow.get_xydata()), hollow.get_markerfacecolor()) == (3, "white")
    assert [(text.get_text(), *text.xy) for text in ax.texts][2] == ("2", 0, -2)
    assert (ax.images[0].get_array() == land.values).all()
    assert ax.images[0].origin == "lower"


def test_the_outline_holds_exactly_the_solutions(land):
    places = np.random.default_rng(0).uniform([land.s[0], land.t[0]], [land.s[-1], land.t[-1]], (500, 2))
    (outline,) = tk.plot.landscape(land).patches
    solves = (np.c_[places, np.full(500, 0.5)] @ Y.T > 0).all(1)
    assert (outline.get_path().contains_points(places) == solves).all()
    nowhere = tk.landscape(tk.criteria.perceptron, X, LABELS, b=9, resolution=16)
    assert not tk.plot.landscape(nowhere).patches


def test_a_surface_carries_the_path(run, land):
    ax = tk.plot.landscape(land, run, surface=True, names=["$x^$"])
    ax.figure.draw_without_rendering()
    (path,) = (line for line in ax.lines if line.get_label() == "$x^$")
    assert np.transpose(path.get_data_3d())[-1].tolist() == [1, -2, 0]
    with pytest.raises(ValueError, match="3-D axes"):
        tk.plot.landscape(land, surface=True, ax=Figure().add_subplot())


def test_a_run_that_diverges_can_be_drawn():
    x, labels = [10, 20, 30, 40], [0, 0, 1, 1]
    run = tk.lms(x, labels, rate=0.1)
    land = tk.landscape(tk.criteria.least_squares, x, labels, around=run, resolution=16)
    for ax in (tk.plot.landscape(land, run), tk.plot.data(run, x, labels), tk.plot.curves(run)):
        ax.figure.draw_without_rendering()
    assert ax.get_yscale() == "log"


@pytest.mark.parametrize(
    ("measure", "expected"),
    [("criterion", [0, 0, 0, 0]), ("errors", [3, 1, 1, 0]), ("mistakes", [0, 2, 3, 3])],
)
def test_curves(run, measure, expected):
    assert tk.plot.curves(run, measure=measure).lines[0].get_xydata().T.tolist() == [[0, 1, 2, 3], expected]


def test_novikoffs_bound_is_drawn_only_where_it_holds():
    def bounds(X, labels, **options):
        ax = tk.plot.curves(tk.perceptron(X, labels, **options), measure="mistakes")
        return [line.get_ydata()[0] for line in ax.lines[1:]]

    # y = (1, 2) and (−1, 0): R² = 5, and their segment's nearest point to 0 is (−½, ½), so γ² = ½.
    assert bounds([2, 0], [1, -1]) == pytest.approx([10])
    assert bounds([2, 0], [1, -1], b=1, rate=0.5) == pytest.approx([18])
    assert bounds([2, -1], [1, -1], offset=False) == pytest.approx([4])
    assert not bounds([2, 0], [1, -1], start=[5, 5])
    assert not bounds([0, 1, 2], [1, -1, 1], max_epochs=5)


def test_a_movie_has_one_correction_per_frame(run, land, tmp_path):
    movie = tk.plot.animation(run, X, LABELS, land=land)
    movie.save(tmp_path / "run.gif", dpi=30)
    with Image.open(tmp_path / "run.gif") as gif:
        assert gif.n_frames == 4
    movie.draw(2)
    left, right = movie.figure.axes
    assert left.lines[0].get_xydata().tolist() == [[0, 0], [1, -1], [0, -2]]
    assert right.get_title() == "Correction 2 of 3: a = (0, −2, 0)"
    assert right.lines[-1].get_xydata().tolist() == [[1, 0]]


def test_a_long_movie_ends_at_the_result_and_plays_with_a_slider():
    x, labels = [5, 6, 7, 8], ["no", "no", "yes", "yes"]
    left, right = Figure(dpi=30).subplots(1, 2)
    movie = tk.plot.animation(tk.perceptron(x, labels), x, labels, max_frames=2, ax=(left, right))
    with matplotlib.rc_context({"animation.embed_limit": 1e-6}):
        player = movie._repr_html_()
    assert 'type="range"' in player
    assert player.count("data:image/webp") == 2
    assert not re.search("https?:|<link", player)
    assert " ".join(right.get_title().split()) == "Correction 135 of 135: a = (−19, 3)"


def test_a_movie_keeps_each_boundary_in_view_or_says_that_there_is_none():
    X, labels = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
    movie = tk.plot.animation(tk.perceptron(X, labels), X, labels)
    (left, right), seen, views = movie.figure.axes, [], set()
    for frame in range(movie.frames):
        movie.draw(frame)
        seen.append(("boundary" in [c.get_gid() for c in right.collections], "w = 0" in right.get_title()))
        views.add(right.axis())
    assert seen == [(frame not in (0, 4), frame in (0, 4)) for frame in range(8)]
    assert len(views) == 1
    assert "a = (0, 0, 0)" in left.get_title()
    assert not pyplot.get_fignums()


def test_the_pocket_is_told_from_the_perceptron_that_it_watches():
    X, labels = tk.datasets.pair(1, 3)
    run = tk.pocket(X, labels, max_epochs=3)
    errors = [int((labels * (a[0] + X @ a[1:]) <= 1e-9).sum()) for a in run.path]
    assert run.errors < errors[-1]
    drawn = {
        line.get_label(): line.get_ydata().tolist() for line in tk.plot.curves(run, measure="errors").lines
    }
    assert drawn == {"Plain perceptron": errors, "Pocket perceptron": list(accumulate(errors, min))}
    value = np.maximum(-labels * run.decision_function(X), 0).sum()
    assert tk.plot.curves(run).lines[1].get_ydata()[-1] == pytest.approx(value)

    land = tk.landscape(tk.criteria.perceptron, X, labels, around=run, axes=(0, 1), resolution=16)
    assert tk.plot.landscape(land, run).lines[-1].get_xydata().tolist() == [run.a[:2].tolist()]
    movie = tk.plot.animation(run, X, labels, land=land, max_frames=3)
    (boundary,) = (c for c in movie.figure.axes[1].collections if c.get_gid() == "boundary")
    np.testing.assert_allclose(run.decision_function(boundary.get_paths()[0].vertices), 0, atol=1e-9)
    assert movie.frames == 3


def test_a_plain_path_and_runs_that_differ_in_a_setting(run, land):
    ax = tk.plot.landscape(land, [[0, 0, 0.5], [1, -1, 0.5]], run, tk.perceptron(X, LABELS, rate=0.5))
    assert ax.lines[0].get_xydata().tolist() == [[0, 0], [1, -1]]
    assert [text.get_text() for text in ax.get_legend().get_texts()][:3] == [
        "path",
        "Perceptron",
        "Perceptron, rate 0.5",
    ]
    with pytest.raises(ValueError, match="path must have 3 entries"):
        tk.plot.landscape(land, [[0, 0], [1, 1]])


def test_losses_stand_over_the_step():
    ax = tk.plot.losses(tk.criteria.perceptron, lambda score, b, norm2: jnp.exp(-4 * score) * norm2, b=2)
    (score, hinge), (_, steep) = (line.get_data() for line in ax.lines)
    np.testing.assert_allclose([hinge, steep], [np.maximum(2 - score, 0), np.exp(-4 * score)], atol=1e-12)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["0/1 error", "perceptron", "loss"]
    inside = ax.collections[0].get_paths()[0].contains_points([(-1, 0.9), (-1, 1.1), (0.1, 0.5)])
    assert inside.tolist() == [True, False, False]
    assert 2 < ax.get_ylim()[1] < 10


def test_bad_input_names_its_cause(run, land):
    with pytest.raises(ValueError, match="record=True"):
        tk.plot.landscape(land, tk.perceptron(X, LABELS, record=False))
    with pytest.raises(ValueError, match="its own argument"):
        tk.plot.curves([run, run])
    with pytest.raises(ValueError, match="one per run"):
        tk.plot.curves(run, names=["a", "b"])
    with pytest.raises(ValueError, match="measure must be"):
        tk.plot.curves(run, measure="loss")
