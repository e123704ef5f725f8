from io import StringIO
from xml.sax.saxutils import escape

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import toolkit as tk


def points(ax, label):
    return np.vstack([line.get_xydata() for line in ax.lines if line.get_label() == label])


def curve(ax, name):
    return np.vstack([path.vertices for c in ax.collections if c.get_gid() == name for path in c.get_paths()])


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_columns_of_very_different_scale():
    X, labels = [[0, 0], [0, 5e5], [0.002, 0], [0.002, 5e5]], ["no", "no", "yes", "yes"]
    ax = tk.plot.data(tk.svm(X, labels), X, labels)
    np.testing.assert_allclose(curve(ax, "boundary")[:, 0], 0.001, rtol=1e-6)
    assert len(curve(ax, "boundary")) < 1000
    np.testing.assert_allclose(np.divide(ax.get_xlim(), 0.002), np.divide(ax.get_ylim(), 5e5))
    assert -0.001 < ax.get_xlim()[0] < 0


def test_one_feature_is_a_number_line():
    x, labels = [1, 2, 4, 7], [0, 0, 1, 1]
    ax = tk.plot.data(tk.svm(x, labels), x, labels)
    assert points(ax, "support vectors").tolist() == [[2, 0], [4, 0]]
    assert not len(ax.get_yticks())
    np.testing.assert_allclose(curve(ax, "boundary")[:, 0], 3)
    assert set(curve(ax, "margins")[:, 0].round(9)) == {2, 4}


def test_many_features_are_projected_on_the_true_scores():
    X, labels = tk.datasets.pair(3, 4)
    X = tk.datasets.quadratic(X)
    fit = tk.svm(X, labels)
    ax = tk.plot.data(fit, X, labels)
    assert "5 features, projected on the true score" in ax.get_title()
    np.testing.assert_allclose(points(ax, "1")[:, 0], X[:10] @ fit.weights + fit.offset)
    np.testing.assert_allclose(abs(points(ax, "support vectors")[:, 0]), 1)


def test_curves_follow_the_feature_map_and_only_training_rows_are_circled():
    (X, labels), quadratic = tk.datasets.pair(3, 4), tk.datasets.quadratic
    fit = tk.svm(quadratic(X), labels)
    ax = tk.plot.data(fit, X, labels, transform=quadratic)
    np.testing.assert_allclose(fit.decision_function(quadratic(curve(ax, "boundary"))), 0, atol=1e-3)
    np.testing.assert_allclose(abs(fit.decision_function(quadratic(curve(ax, "margins")))), 1, atol=1e-3)
    assert points(ax, "support vectors").tolist() == X[[0, 1, 10, 11, 15]].tolist()
    assert "support vectors" not in legend(tk.plot.data(fit, X[:4], labels[:4], transform=quadratic))


@pytest.mark.parametrize(
    ("X", "labels", "shared"),
    [([[0, 0], [2, 2], [0, 2], [2, 0]], [1, 1, 0, 0], [1, 1]), ([-1, 0, 0, 1], [0, 0, 1, 1], [0, 0])],
)
def test_a_witness_shows_where_the_hulls_meet(X, labels, shared):
    ax = tk.plot.data(tk.svm(X, labels), X, labels)
    np.testing.assert_allclose(points(ax, "in both hulls")[0], shared, atol=1e-9)
    assert "boundary" not in legend(ax)


def test_a_linear_machine():
    X, labels = tk.datasets.four_classes()
    machine = tk.linear_machine(X, labels, method="least_squares")
    ax = tk.plot.data(machine, X, labels)
    best = np.sort(machine.decision_function(curve(ax, "boundary")))
    np.testing.assert_allclose(best[:, -1], best[:, -2], atol=0.01)
    assert legend(ax) == ["1", "2", "3", "4", "boundary"]

    X = tk.datasets.quadratic(X)
    machine = tk.linear_machine(X, labels, method="least_squares")
    ax = tk.plot.data(machine, X, labels)
    own, rival = np.vstack([points(ax, label) for label in "1234"]).T
    assert ((own > rival) == (machine.predict(X) == labels)).all()


def test_zero_weights_have_no_boundary():
    X, labels = [[0, 0], [2, 2], [0, 2], [2, 0]], [1, 1, 0, 0]
    assert legend(tk.plot.data(tk.svm(X, labels, C=1), X, labels)) == ["0", "1", "support vectors"]


@pytest.mark.parametrize("text", ["$a_b", "<b>", r"$\frac{$", "_hidden"])
def test_users_text_is_shown_as_typed(text):
    X, labels = [[0, 0], [1, 1]], [text, "other"]
    ax, svg = tk.plot.data(tk.perceptron(X, labels), X, labels, names=[text, text]), StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    assert svg.getvalue().count(f">{escape(text)}</text>") == 3


def test_given_axes_keep_their_limits_and_new_ones_show_in_a_notebook():
    X, labels = tk.datasets.three_patterns()
    run, ax = tk.perceptron(X, labels), Figure().add_subplot(xlim=(-5, 5))
    assert tk.plot.data(run, X, labels, ax=ax) is ax
    assert ax.get_xlim() == (-5, 5)
    assert tk.plot.data(run, X, labels)._repr_png_().startswith(b"\x89PNG")


def test_bad_input_names_its_cause():
    X, labels = tk.datasets.three_patterns()
    run = tk.perceptron(X, labels)
    with pytest.raises(ValueError, match="labels has 7 in row 2"):
        tk.plot.data(run, X, [1, 1, 7])
    with pytest.raises(ValueError, match="3 rows but labels has 2"):
        tk.plot.data(run, X, [1, 1])
    with pytest.raises(ValueError, match="names must have 2"):
        tk.plot.data(run, X, labels, names=["x"])
    with pytest.raises(ValueError, match="trained on 2"):
        tk.plot.data(run, X, labels, transform=tk.datasets.quadratic)
