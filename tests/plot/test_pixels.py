"""What is seen once a picture is rendered."""

from functools import partial

import matplotlib.style
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from sklearn.svm import SVC

import toolkit as tk

UNIT = np.random.default_rng(0).uniform(size=(20, 2))
APART, MIXED = UNIT.sum(1) > 1, np.arange(20) % 3 == 0
COLUMNS = {
    "unit": UNIT,
    "years and salaries": UNIT * [30, 1e5] + [1990, 3e4],
    "timestamps": UNIT * [600, 1] + [1.7e9, 0],
}
PROCEDURES = {
    "perceptron": partial(tk.perceptron, max_epochs=50),
    "pocket": partial(tk.pocket, max_epochs=50),
    "averaged": partial(tk.averaged_perceptron, max_epochs=50),
    "winnow": partial(tk.winnow, max_epochs=50),
    "kernel perceptron": partial(tk.kernel_perceptron, max_epochs=50),
    "relaxation": partial(tk.relaxation, b=0, max_epochs=50),
    "lms": partial(tk.lms, rate=3),
    "pegasos": partial(tk.pegasos, penalty=0.01, max_epochs=50),
    "least squares": tk.least_squares,
    "newton": partial(tk.newton, tk.criteria.logistic, b=0),
    "ho-kashyap": partial(tk.ho_kashyap, max_epochs=500),
    "svm": partial(tk.svm, C=10),
    "svm cut short": partial(tk.svm, C=10, max_steps=1),
    "scaled rbf": partial(tk.svm, C=10, kernel="rbf", scale=True),
}
CLASS_COLOURS = np.array([to_rgb(colour) for colour in ("#D55E00", "#0072B2", "#009E73")])


def rendered(figure):
    """Its pixels, with the first row at the bottom."""
    FigureCanvasAgg(figure).draw()
    return np.asarray(figure.canvas.buffer_rgba())[::-1, :, :3] / 255


def agreement(result, X, labels):
    """The share of the tinted pixels that have the tint of the class that `predict` gives."""
    ax = Figure((0.64, 0.64), dpi=100).add_axes((0, 0, 1, 1))
    tk.plot.data(result, X, labels, ax=ax).set_axis_off()
    for artist in *ax.lines, *ax.patches, *ax.collections, ax.get_legend():
        artist.set_visible(str(artist.get_gid()).startswith("region"))
    darkening = 1 - rendered(ax.figure).reshape(-1, 3)
    hues = (1 - CLASS_COLOURS) / np.linalg.norm(1 - CLASS_COLOURS, axis=1, keepdims=True)
    likeness = darkening @ hues.T
    pure = likeness.max(1) > 0.995 * np.linalg.norm(darkening, axis=1)  # not blank, nor blended at an edge
    assert pure.mean() > 0.85
    centres = ax.transData.inverted().transform(np.indices((64, 64))[::-1].reshape(2, -1).T + 0.5)
    with np.errstate(all="ignore"):
        return np.mean(likeness[pure].argmax(1) == result.predict(centres[pure]))


def test_the_regions_are_those_of_predict_for_every_procedure_and_status():
    statuses = set()
    for name, train in PROCEDURES.items():
        for (columns, X), labels in [*zip(COLUMNS.items(), (MIXED, APART, APART)), (("unit", UNIT), APART)]:
            result = train(X, labels)
            statuses.add(result.status)
            assert agreement(result, X, labels) > 0.995, (name, columns, result)
    assert statuses == set(tk.Status)


class Scores:
    def decision_function(self, X):
        return X[:, 0] - X[:, 1] ** 2

    def predict(self, X):
        return self.decision_function(X) > 0


@pytest.mark.parametrize(
    "train",
    [
        SVC(decision_function_shape="ovo", gamma=9).fit,
        SVC(gamma=9).fit,
        partial(tk.linear_machine, method="least_squares"),
    ],
    ids=["pairs", "votes", "machine"],
)
def test_three_classes_are_shown_as_predict_decides(train):
    labels = np.digitize(UNIT[:, 0], [0.35, 0.7])
    assert agreement(train(UNIT, labels), UNIT, labels) > 0.995


def test_any_object_with_scores_is_drawn():
    assert agreement(Scores(), UNIT, APART) > 0.995


@pytest.mark.parametrize("gamma", [1e5, 1e12])
def test_a_region_narrower_than_its_mark_still_shows(gamma):
    fit = tk.svm(UNIT, MIXED, C=10, kernel="rbf", gamma=gamma)
    assert fit.errors == 0
    (discs,) = (line for line in tk.plot.data(fit, UNIT, MIXED).lines if line.get_gid() == "island 1")
    assert discs.get_xydata().tolist() == UNIT[MIXED].tolist()


@pytest.mark.parametrize("style", ["default", ["dark_background", {"font.size": 20}]], ids=["plain", "slide"])
def test_nothing_is_cut_off_or_invisible(style):
    X, labels = tk.datasets.three_patterns()
    fit, run, x = tk.svm(X, labels), tk.perceptron(X, labels), X[:, 0]
    with matplotlib.style.context(style):
        land = tk.landscape(tk.criteria.perceptron, X, labels, around=run, resolution=16)
        pictures = [tk.plot.data(fit, X, labels, arrow=True), tk.plot.data(tk.svm(x, labels), x, labels)]
        for ax in *pictures, tk.plot.landscape(land, run), tk.plot.curves(run, measure="mistakes"):
            pixels, whole = rendered(ax.figure), ax.figure.bbox.padded(1)
            assert all(whole.contains(*corner) for corner in ax.get_tightbbox().corners())
            assert ax.bbox.width > 0.5 * whole.width
            assert ax.bbox.height > 0.25 * whole.height
            for lines in (lines for lines in ax.collections if lines.get_gid() == "boundary"):
                assert abs(lines.get_edgecolor()[0, :3] - pixels[0, 0]).min() > 0.7
