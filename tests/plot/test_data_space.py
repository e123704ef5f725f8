from io import StringIO
from xml.sax.saxutils import escape

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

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
    ax = tk.plot.data(tk.svm(X, labels, C=1), X, labels, arrow=True, slack=True)
    assert legend(ax) == ["0", "1", "support vectors"]
    assert ax.get_title() == "SVM, C = 1: CONVERGED\nw = 0, so no boundary"
    assert (
        tk.plot.data(tk.line([1, 0], 99, classes=(0, 1)), X, labels)
        .get_title()
        .endswith("no boundary in view")
    )


POINTS, SIGNS = [[1, 1], [2, 3], [4, 3], [3, 2], [5, 1], [6, 3]], [-1, -1, -1, 1, 1, 1]


def test_bare_data_and_classes_that_share_a_place():
    ax = tk.plot.data([[0, 0], [0, 0], [0, 0], [1, 2]], ["a", "b", "c", "a"])
    assert legend(ax) == ["a", "b", "c"]
    there = [line for line in ax.lines if [0, 0] in line.get_xydata().tolist()]
    widest = {
        line.get_color(): line.get_markersize()
        for line in sorted(there, key=lambda line: line.get_markersize())
    }
    layers = {line.get_color(): line.get_zorder() for line in there}
    assert len(set(widest.values())) == 3
    assert sorted(widest, key=widest.get) == sorted(layers, key=layers.get, reverse=True)


def test_the_arrow_and_slacks_of_a_line():
    ax = tk.plot.data(tk.line([3, -4], -1), POINTS, SIGNS, arrow=True, slack=True)
    assert (ax.get_aspect(), ax.get_title()) == (1, "g(x) = −1 + 3·x1 − 4·x2")
    arrow, *numbers = ax.texts
    foot, step = np.array(arrow.xyann), np.subtract(arrow.xy, arrow.xyann)
    np.testing.assert_allclose([*step / np.linalg.norm(step), foot @ [3, -4]], [0.6, -0.8, 1])
    # (3, 2) has a score of 0, and (4, 3) is on its margin.
    assert [(text.get_text(), *text.xy) for text in numbers] == [("ξ = 1", 3, 2)]
    np.testing.assert_allclose(points(ax, "slack")[:2], [[3, 2], [3.12, 1.84]])


def test_a_curved_boundary_has_slacks_but_no_arrow():
    peer = SVC(C=1).fit(POINTS, SIGNS)
    ax = tk.plot.data(peer, POINTS, SIGNS, slack=True)
    assert ax.texts[0].get_text() == f"ξ = {max(1 - SIGNS * peer.decision_function(POINTS)):.3g}"
    assert points(ax, "support vectors").tolist() == peer.support_vectors_.tolist()
    with pytest.raises(ValueError, match="needs a linear classifier"):
        tk.plot.data(peer, POINTS, SIGNS, arrow=True)


def test_several_results_are_told_apart_by_what_differs():
    soft, firm = (tk.svm(POINTS, SIGNS, C=C) for C in (0.1, 100))
    ax = tk.plot.data([soft, firm], POINTS, SIGNS)
    assert (ax.get_title(), legend(ax)) == ("SVM", ["-1", "1", "C = 0.1", "C = 100", "margins"])
    boundaries = [lines for lines in ax.collections if lines.get_gid() == "boundary"]
    for fit, lines, sample in zip((soft, firm), boundaries, ax.get_legend().legend_handles[2:], strict=False):
        np.testing.assert_allclose(fit.decision_function(lines.get_paths()[0].vertices), 0, atol=1e-9)
        assert matplotlib.colors.same_color(lines.get_edgecolor()[0], sample.get_color())
    xor, signs = [[0, 0], [2, 2], [0, 2], [2, 0]], [1, 1, -1, -1]
    mixed = [tk.svm(xor, signs), tk.line([1, 0], -1), SVC(C=3).fit(xor, signs)]
    expected = ["SVM: NOT_SEPARABLE (no boundary)", "g(x) = −1 + 1·x1 + 0·x2", "SVC(C=3)"]
    assert legend(tk.plot.data(mixed, xor, signs))[2:5] == expected
    assert legend(tk.plot.data({"soft": soft, "firm": firm}, POINTS, SIGNS))[2:4] == ["soft", "firm"]


@pytest.mark.parametrize("train", [tk.least_squares, LogisticRegression().fit], ids=["ours", "scikit-learn"])
def test_a_data_frame_names_the_axes_and_is_matched_by_name(train):
    frame = pd.DataFrame(POINTS, columns=["age", "pay"]).assign(kind=SIGNS)
    result = train(frame[["age", "pay"]], frame.kind)
    ax = tk.plot.data(result, frame[["kind", "pay", "age"]], frame.kind)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("pay", "age")
    on_it = pd.DataFrame(curve(ax, "boundary")[:, ::-1], columns=["age", "pay"])
    np.testing.assert_allclose(result.decision_function(on_it), 0, atol=1e-9)
    with pytest.raises(ValueError, match="no column 'age'"):
        tk.plot.data(result, frame[["kind", "pay"]], frame.kind)


def test_a_result_remembers_the_names_for_a_bare_array():
    run = tk.least_squares(pd.DataFrame(POINTS, columns=["age", "pay"]), SIGNS)
    assert tk.plot.data(result=run, X=POINTS, labels=SIGNS).get_ylabel() == "pay"


@pytest.mark.parametrize("train", [tk.ho_kashyap, tk.svm])
@pytest.mark.parametrize(
    "X", [[[1, 0], [2, 0], [3, 1], [4, 1]], [[1, 0, 2], [2, 0, 4], [3, 1, 5], [4, 1, 9]]]
)
def test_a_witness_through_the_origin_is_a_mean_of_the_signed_rows(train, X):
    result = train(X, [0, 1, 0, 1], offset=False)
    ax = tk.plot.data(result, X, [0, 1, 0, 1])
    (origin,), negated = points(ax, "the origin, in their hull"), points(ax, "negative rows, negated")
    np.testing.assert_allclose((negated + points(ax, "0")) / 2, [origin, origin], atol=1e-9)
    np.testing.assert_allclose(
        result.witness[[0, 2, 1, 3]] @ np.r_[negated, points(ax, "1")], origin, atol=1e-6
    )
    assert len(X[0]) > 2 or not origin.any()
    assert "through the origin" in " ".join(ax.get_title().split())
    assert "in both hulls" not in legend(ax)


@pytest.mark.parametrize("text", ["$a_b", "<b>", r"$\frac{$", "_hidden"])
def test_users_text_is_shown_as_typed(text):
    X, labels = [[0, 0], [1, 1]], [text, "other"]
    ax, svg = tk.plot.data(tk.perceptron(X, labels), X, labels, names=[text, text]), StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    assert svg.getvalue().count(f">{escape(text)}</text>") == 3


def test_given_axes_keep_their_limits_and_only_new_ones_belong_to_pyplot():
    X, labels = tk.datasets.three_patterns()
    run, ax = tk.perceptron(X, labels), Figure().add_subplot(xlim=(-5, 5))
    assert tk.plot.data(run, X, labels, ax=ax) is ax
    assert ax.get_xlim() == (-5, 5)
    assert not pyplot.get_fignums()
    assert tk.plot.data(run, X, labels) is pyplot.gca()


def test_bad_input_names_its_cause():
    X, labels = tk.datasets.three_patterns()
    run = tk.perceptron(X, labels)
    with pytest.raises(ValueError, match="labels has 7 in row 2"):
        tk.plot.data(run, X, [1, 1, 7])
    with pytest.raises(ValueError, match="3 rows but labels has 2"):
        tk.plot.data(run, X, [1, 1])
    with pytest.raises(ValueError, match="names must have 2"):
        tk.plot.data(run, X, labels, names=["x"])
    with pytest.raises(ValueError, match="Give X and labels"):
        tk.plot.data(run, X)
    with pytest.raises(ValueError, match="this str is not"):
        tk.plot.data([run, "svm"], X, labels)
    with pytest.raises(ValueError, match="one at a time"):
        tk.plot.data([run, run], np.eye(3), labels)
    with pytest.raises(ValueError, match="trained on 2"):
        tk.plot.data(run, X, labels, transform=tk.datasets.quadratic)
