"""The SVM against its optimality conditions, an independent solver, and its symmetries."""

from fractions import Fraction
from typing import NamedTuple

import clarabel
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.optimize import linprog
from scipy.spatial.distance import cdist

import toolkit as tk
from tests.properties.problems import datasets, tenths

KERNELS = {
    "linear": lambda X: X @ X.T,
    "poly": lambda X: (0.1 * X @ X.T + 1) ** 2,
    "rbf": lambda X: np.exp(-0.1 * cdist(X, X, "sqeuclidean")),
}


class Problem(NamedTuple):
    X: np.ndarray
    z: np.ndarray
    weights: np.ndarray
    C: float | None
    kernel: str
    penalized: bool

    def fit(self, **options):
        kernel = {"kernel": self.kernel, "gamma": 0.1, "degree": 2, "coef0": 1} | options
        return tk.svm(
            self.X, self.z, C=self.C, sample_weight=self.weights, penalize_offset=self.penalized, **kernel
        )

    @property
    def caps(self):
        return np.where(self.weights > 0, np.inf, 0) if self.C is None else self.C * self.weights

    @property
    def gram(self):
        return KERNELS[self.kernel](self.X) + self.penalized


@st.composite
def problems(draw, kernel="linear", penalized=(False, False, True)):
    X, z = map(np.array, draw(datasets(separable=draw(st.booleans()), most=12)))
    weights = np.ones(len(z))
    if draw(st.booleans()):
        weights = np.array([draw(st.sampled_from([1, 0, 0.5, 3])) for _ in z], float)
        weights[[z.argmin(), z.argmax()]] += 1
    # An RBF kernel separates any distinct points, by margins that floats cannot always resolve.
    C = draw(st.sampled_from([None, None, 1, 0.01, 100][2 * (kernel == "rbf") :]))
    return Problem(X, z, weights, C, kernel, draw(st.sampled_from(penalized)))


@pytest.mark.parametrize("kernel", KERNELS)
@given(data=st.data())
def test_the_optimality_conditions_or_the_witness_hold(kernel, data):
    problem = data.draw(problems(kernel))
    fit, z, K = problem.fit(), problem.z, problem.gram
    if fit.status == tk.Status.NOT_SEPARABLE:
        assert problem.C is None
        assert np.all((fit.witness >= 0) & (fit.witness <= problem.caps))
        assert_allclose([fit.witness[z > 0].sum(), fit.witness[z < 0].sum()], 1)
        assert_allclose(K @ (z * fit.witness), 0, atol=1e-10 * abs(K).max())
        return
    assert fit.status == tk.Status.CONVERGED
    alpha, u = fit.alpha, z * fit.alpha
    scores = K @ u + (0 if problem.penalized else fit.offset)
    slack = 1e-9 + 1e-13 * (abs(K) @ alpha).max()
    assert np.all((alpha >= 0) & (alpha <= problem.caps))
    assert u.sum() == pytest.approx(fit.offset if problem.penalized else 0, abs=slack)
    assert np.all((z * scores)[alpha < problem.caps] >= 1 - slack)
    assert np.all((z * scores)[alpha > 0] <= 1 + slack)
    assert_allclose(fit.decision_function(problem.X), scores, atol=slack)
    assert fit.gap <= 100 * slack


def clarabel_primal(problem):
    """The least ½‖w‖² + C Σ ξ over (offset, w, ξ)."""
    used = problem.weights > 0
    Y = (np.c_[np.ones(len(used)), problem.X] * problem.z[:, None])[used]
    rows, width = Y.shape
    slacks = np.eye(rows)[:, : rows * (problem.C is not None)]
    count = slacks.shape[1]
    P = np.diag(np.r_[float(problem.penalized), np.ones(width - 1), np.zeros(count)])
    A = -np.block([[Y, slacks], [np.zeros((count, width)), np.eye(count)]])
    options = clarabel.DefaultSettings()
    options.verbose = False
    solution = clarabel.DefaultSolver(
        sparse.csc_matrix(P),
        np.r_[np.zeros(width), problem.caps[used][:count]],
        sparse.csc_matrix(A),
        np.r_[-np.ones(rows), np.zeros(count)],
        [clarabel.NonnegativeConeT(len(A))],
        options,
    ).solve()
    return solution.obj_val, np.array(solution.x[1:width])


@given(problems())
def test_it_agrees_with_independent_solvers(problem):
    fit, Y = (
        problem.fit(),
        (np.c_[np.ones(len(problem.z)), problem.X] * problem.z[:, None])[problem.weights > 0],
    )
    separable = linprog(np.zeros(Y.shape[1]), -Y, -np.ones(len(Y)), bounds=(None, None)).success
    assert (fit.status == tk.Status.NOT_SEPARABLE) == (problem.C is None and not separable)
    if fit.status != tk.Status.NOT_SEPARABLE:
        objective, weights = clarabel_primal(problem)
        assert fit.objective == pytest.approx(objective, rel=1e-6, abs=1e-7)
        assert_allclose(fit.weights, weights, atol=1e-3 * (1 + objective) ** 0.5)


@pytest.mark.parametrize("kernel", ["linear", "poly"])
@given(data=st.data())
def test_every_answer_is_certified(kernel, data):
    certificate = tk.symbolic.certify(data.draw(problems(kernel)).fit())
    assert certificate.holds, certificate.reason


@pytest.mark.parametrize("kernel", ["linear", "poly"])
@given(data=st.data())
def test_every_answer_through_the_origin_is_certified(kernel, data):
    fit = data.draw(problems(kernel)).fit(offset=False)
    assert fit.offset == 0
    assert tk.symbolic.certify(fit).holds


@pytest.mark.parametrize("kernel", KERNELS)
@given(data=st.data())
def test_whatever_the_status_the_figures_describe_the_predictions(kernel, data):
    problem = data.draw(problems(kernel, penalized=[False]))
    X, z, used = problem.X.copy(), problem.z, problem.weights > 0
    X[0] = X[-1] + data.draw(st.sampled_from([1, 1e-4, 1e-7, 1e-13]))  # a thin margin, if their labels differ
    problem = problem._replace(X=X, C=data.draw(st.sampled_from([None, 1, 100])))
    fit = problem.fit(max_steps=data.draw(st.sampled_from([1, 3, 10, None])))
    if fit.status == tk.Status.NOT_SEPARABLE:
        return
    agreement, u = (z * fit.decision_function(X))[used], z * fit.alpha
    tie = 1e-6 * (fit.status == tk.Status.CONVERGED)
    assert (agreement < -tie).sum() <= fit.errors <= (agreement <= tie).sum()
    assert_allclose(fit.slack[used], np.maximum(1 - agreement, 0), atol=1e-7)
    square = fit.margin**-2
    if kernel == "linear":
        assert square == pytest.approx(fit.weights @ fit.weights)
    else:
        assert square == pytest.approx(
            u @ problem.gram @ u, abs=1e-9 + 1e-14 * fit.alpha @ problem.gram @ fit.alpha
        )
    hinges = 0 if problem.C is None else problem.caps[used] @ np.maximum(1 - agreement, 0)
    assert fit.objective == pytest.approx(square / 2 + hinges, rel=1e-6)
    if problem.C is not None:
        assert fit.gap == pytest.approx(
            1 - (fit.alpha.sum() - u @ problem.gram @ u / 2) / fit.objective, abs=1e-6
        )


@given(problems(penalized=[False]))
def test_the_multipliers_have_the_least_norm(problem):
    """They do if no feasible direction lowers the norm. They are unique if no direction is feasible."""
    fit, z = problem.fit(), problem.z
    if fit.status == tk.Status.CONVERGED:
        sums = np.c_[z * z, z, z[:, None] * problem.X].T
        optima = {"A_eq": sums, "b_eq": sums @ fit.alpha, "bounds": np.c_[0 * z, problem.caps]}
        size, probe = fit.alpha.max(), np.random.default_rng(0).normal(size=len(z))
        assert linprog(fit.alpha, **optima).fun == pytest.approx(fit.alpha @ fit.alpha, rel=1e-6)
        assert fit.unique == (-linprog(probe, **optima).fun - linprog(-probe, **optima).fun < 1e-6 * size)
        assert not np.any((fit.weights != 0) & (abs(fit.weights) < 1e-13))


@pytest.mark.parametrize("scale", [False, True])
@given(data=st.data())
def test_convergence_is_true_in_any_units(scale, data):
    problem = data.draw(problems(penalized=[False]))
    columns = [
        [float((Fraction(str(x)) + shift) * Fraction(10) ** power) for x in column]
        for column in problem.X.T
        for shift, power in [data.draw(st.tuples(st.sampled_from([0, 2000, 10**9]), st.integers(-9, 9)))]
    ]
    moved = problem._replace(X=np.transpose(columns))
    fit = moved.fit(scale=scale)
    assert (fit.status == tk.Status.NOT_SEPARABLE) <= (problem.fit().status == tk.Status.NOT_SEPARABLE)
    if fit.status != tk.Status.CONVERGED:
        assert problem.C is None or not scale
    elif scale:
        spread = (
            np.cov(problem.X.T, aweights=problem.weights, ddof=0).reshape(len(columns), -1).diagonal() ** 0.5
        )
        objective, _ = clarabel_primal(problem._replace(X=problem.X / np.where(spread > 1e-9, spread, 1)))
        assert fit.objective == pytest.approx(objective, rel=1e-4, abs=1e-7)
    else:  # no solver in floats is a match for such columns, so the minimum is the exact one
        certificate = tk.symbolic.certify(fit)
        exact = sum(certificate.alpha) - sum(w * w for w in certificate.weights) / 2
        assert fit.objective == pytest.approx(float(exact), rel=1e-4)


@pytest.mark.parametrize("seed", [4, 17, 28, 107, 118, 155, 191, 393])
def test_clashing_rows_at_a_huge_c_are_certified(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(-9, 10, (rng.integers(3, 20), rng.integers(1, 5)))
    X = np.c_[X, X[:, 0] - X[:, -1]] + rng.choice([0, 0, 10**5])
    X = np.round(np.r_[X, X[:3]] * 10.0 ** rng.integers(-3, 4, X.shape[1]), 3)
    fit = tk.svm(X, np.r_[1, -1, rng.choice([1, -1], len(X) - 2)], C=[1e6, 1e10, 1e12][seed % 3])
    assert tk.symbolic.certify(fit).holds


def assert_same_classifier(problem, changed, points, sign=1):
    """The changed problem scores `points` as the first scores its own rows."""
    fit, other = problem.fit(), changed.fit()
    assert other.status == fit.status
    if fit.status == tk.Status.CONVERGED:
        scores = fit.decision_function(problem.X)
        assert_allclose(sign * other.decision_function(points), scores, atol=1e-7 * (1 + abs(scores).max()))
        assert other.objective == pytest.approx(fit.objective, rel=1e-8)


@pytest.mark.parametrize("kernel", KERNELS)
@given(data=st.data())
def test_row_order_changes_nothing(kernel, data):
    problem = data.draw(problems(kernel))
    order = data.draw(st.permutations(range(len(problem.z))))
    X, z, weights = (column[order] for column in problem[:3])
    assert_same_classifier(problem, problem._replace(X=X, z=z, weights=weights), problem.X)


@pytest.mark.parametrize("kernel", KERNELS)
@given(data=st.data())
def test_swapping_the_labels_negates_the_scores(kernel, data):
    problem = data.draw(problems(kernel))
    assert_same_classifier(problem, problem._replace(z=-problem.z), problem.X, sign=-1)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@given(data=st.data())
def test_a_translation_moves_the_boundary_along(kernel, data):
    problem = data.draw(problems(kernel, penalized=[False]))
    moved = (problem.X + [data.draw(tenths(-10_000, 10_000)) for _ in problem.X.T]).round(1)
    assert_same_classifier(problem, problem._replace(X=moved), moved)


@pytest.mark.parametrize("kernel", KERNELS)
@given(data=st.data())
def test_a_rotation_turns_the_boundary_along(kernel, data):
    problem = data.draw(problems(kernel))
    turned = np.c_[problem.X, np.zeros(len(problem.z))]
    # These angles keep the data in short decimals, so that hulls that touch still do.
    for cos, sin in data.draw(
        st.lists(st.sampled_from([(0.6, 0.8), (0.28, -0.96), (-0.8, 0.6)]), min_size=1, max_size=3)
    ):
        plane = data.draw(st.permutations(range(turned.shape[1])))[:2]
        turned[:, plane] = (turned[:, plane] @ [[cos, sin], [-sin, cos]]).round(7)
    assert_same_classifier(problem, problem._replace(X=turned), turned)
