"""Gram matrices, sparse rows and scikit-learn's other kernels, against scikit-learn."""

import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import sparse
from sklearn import svm
from sklearn.datasets import load_iris
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel
from sklearn.model_selection import cross_val_score

import toolkit as tk
from toolkit import Status
from toolkit.estimators import SVC

IRIS, SPECIES = load_iris(return_X_y=True)
TWO = IRIS[50:], SPECIES[50:]
HASHED = 2**22
"""So many columns that sixty dense rows would be past the limit."""


def documents(count, seed):
    """Counts of words with Zipf's frequencies, some of which tell the topic."""
    rng = np.random.default_rng(seed)
    topics = np.arange(count) % 3
    words = np.c_[rng.zipf(1.3, (count, 20)), 50 + 5 * topics[:, None] + rng.integers(0, 8, (count, 4))]
    places = np.repeat(np.arange(count), 24), (words.ravel() * 7919 % HASHED)
    return sparse.csr_matrix((np.full(count * 24, 0.2), places), (count, HASHED)), topics


(TEXT, TOPICS), NEW = documents(90, 0), documents(30, 1)[0]


def test_a_gram_matrix_gives_the_kernels_own_fit():
    X, labels = TWO
    fit, own = (
        tk.svm(rbf_kernel(X), labels, C=5, kernel="precomputed"),
        tk.svm(X, labels, C=5, kernel="rbf", gamma=0.25),
    )
    np.testing.assert_allclose(
        fit.decision_function(rbf_kernel(IRIS, X)), own.decision_function(IRIS), atol=1e-8
    )
    assert (fit.margin, fit.objective, fit.errors) == pytest.approx((own.margin, own.objective, own.errors))
    np.testing.assert_allclose(fit.slack, own.slack, atol=1e-8)
    assert fit.unique == own.unique


def test_a_gram_matrix_can_be_inseparable_or_indefinite():
    X, labels = np.array([[0, 0], [2, 2], [0, 2], [2, 0]]), [1, 1, -1, -1]
    assert tk.separable(X @ X.T, labels, kernel="precomputed").witness == pytest.approx([0.5] * 4)
    assert "indefinite" in tk.svm(-X @ X.T, labels, C=1, kernel="precomputed").advice


@pytest.mark.parametrize(
    ("K", "options", "message"),
    [
        (TWO[0], {}, r"square Gram matrix .* \(100, 4\)"),
        (rbf_kernel(IRIS[:100], TWO[0]), {}, "must be symmetric"),
        (np.eye(100), {"scale": True}, "scale=True needs the columns"),
    ],
)
def test_what_is_no_gram_matrix_is_refused(K, options, message):
    with pytest.raises(ValueError, match=message):
        tk.svm(K, TWO[1], C=1, kernel="precomputed", **options)


@pytest.mark.usefixtures("x64")
def test_the_gradient_by_the_gram_matrix():
    rng = np.random.default_rng(0)
    K, way, new = rbf_kernel(rng.normal(size=(12, 2))), rng.normal(size=(12, 12)), rng.random((3, 12))

    def loss(K):
        fit = tk.svm(K, np.arange(12) % 2, C=4, kernel="precomputed")
        return fit.objective + fit.margin + (fit.decision_function(new) ** 2).sum()

    difference = (loss(K + 1e-7 * way) - loss(K - 1e-7 * way)) / 2e-7
    assert np.vdot(jax.jit(jax.grad(loss))(K), way) == pytest.approx(difference, rel=1e-5)


@pytest.mark.parametrize("kernel", ["precomputed", laplacian_kernel, lambda A, B: np.dot(A, B.T), "sigmoid"])
@pytest.mark.parametrize("rows", [slice(None), slice(50, None)])
def test_svc_takes_scikit_learns_other_kernels(kernel, rows):
    X, labels = IRIS[rows] - IRIS.mean(0), SPECIES[rows]
    train, queries = (rbf_kernel(X), rbf_kernel(X + 0.1, X)) if kernel == "precomputed" else (X, X + 0.1)
    options = {"kernel": kernel, "gamma": 0.02, "coef0": -0.3, "tol": 1e-7, "decision_function_shape": "ovo"}
    weights = 1 + np.arange(len(X)) % 2
    ours, theirs = (kind(**options).fit(train, labels, weights) for kind in (SVC, svm.SVC))
    np.testing.assert_allclose(ours.decision_function(queries), theirs.decision_function(queries), atol=2e-3)


def test_cross_validation_cuts_a_gram_matrix_both_ways():
    ours, theirs = (
        cross_val_score(kind(kernel="precomputed"), IRIS @ IRIS.T, SPECIES, cv=3) for kind in (SVC, svm.SVC)
    )
    np.testing.assert_array_equal(ours, theirs)


def test_a_function_of_two_matrices_must_give_their_matrix():
    with pytest.raises(ValueError, match=r"gave shape \(\) for two matrices"):
        SVC(kernel=lambda a, b: np.sum(np.asarray(a) * b)).fit(*TWO)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize("classes", [2, 3])
def test_svc_keeps_hashed_text_sparse(kernel, classes):
    X, topics = TEXT[classes > TOPICS], TOPICS[classes > TOPICS]
    options = {"kernel": kernel, "coef0": 1, "tol": 1e-8, "decision_function_shape": "ovo"}
    ours, theirs = (kind(**options).fit(X, topics) for kind in (SVC, svm.SVC))
    ours = pickle.loads(pickle.dumps(ours))
    np.testing.assert_allclose(ours.decision_function(NEW), theirs.decision_function(NEW), atol=1e-5)
    for name in ["support_vectors_", "dual_coef_"] + ["coef_"] * (kernel == "linear"):
        assert abs(getattr(ours, name) - getattr(theirs, name)).max() < 1e-5
        assert sparse.issparse(getattr(ours, name))


@pytest.mark.slow
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_sparse_rows_give_the_dense_answer(kernel):
    used = np.unique(np.r_[TEXT.indices, NEW.indices])
    options = {"C": 1, "kernel": kernel, "gamma": 0.5}
    for labels, strategy in [(TOPICS > 0, None), (TOPICS, "ovr")]:
        fit = tk.svm(TEXT.tocoo(), labels, multiclass=strategy, **options)
        dense = tk.svm(TEXT[:, used].toarray(), labels, multiclass=strategy, **options)
        np.testing.assert_allclose(
            fit.decision_function(NEW), dense.decision_function(NEW[:, used].toarray()), atol=1e-9
        )
        assert (fit.status, fit.errors) == (Status.CONVERGED, dense.errors)
        assert "CONVERGED" in repr(fit)


def test_one_document_in_both_classes_is_the_witness():
    fit = tk.svm(sparse.vstack([TEXT[:9], TEXT[:1]]), [0, 1] * 5)
    assert fit.status is Status.NOT_SEPARABLE
    assert fit.witness.tolist() == [1, *[0] * 8, 1]


def test_every_linear_result_predicts_on_sparse_rows():
    X, queries = np.eye(2, 600), sparse.eye_array(500_000, 600, format="csr")
    for result in tk.perceptron(X, [0, 1]), tk.svm(X, [0, 1]), tk.linear_machine(X, [0, 1]):
        assert result.predict(queries)[:2].tolist() == [0, 1]


def test_a_bad_sparse_entry_is_named():
    X = sparse.csr_array(([1, np.nan], ([0, 1], [5, 700])), (2, 900))
    with pytest.raises(ValueError, match="NaN in row 1, column 700"):
        tk.svm(X, [0, 1])


@pytest.mark.slow
def test_a_raw_column_among_sparse_ones_keeps_its_digits():
    seconds, labels = 1.7e9 + np.arange(30.0), np.arange(30) // 5 % 2
    X = sparse.csr_array((seconds, (np.arange(30), np.zeros(30, int))), (30, 600))
    assert tk.svm(X, labels, C=10, kernel="rbf", gamma=0.1).errors == 0
    assert tk.separable(X[4:6], [0, 1])

    X.resize(30, 2**24)  # which is too large to be dense
    with pytest.raises(ValueError, match="lose their digits"):
        tk.svm(X, labels, C=10, kernel="rbf", gamma=0.1)
    assert tk.svm(X, seconds > seconds[4]).status is not Status.NOT_SEPARABLE


def test_negative_distances_are_a_kernel():
    X, labels = TWO
    K = -np.linalg.norm(X[:, None] - X, axis=2)
    ours, theirs = (kind(kernel="precomputed", tol=1e-7).fit(K, labels) for kind in (SVC, svm.SVC))
    np.testing.assert_allclose(ours.decision_function(K), theirs.decision_function(K), atol=1e-4)
    own = tk.svm(X, labels, C=1, kernel=lambda x, y: -jnp.linalg.norm(x - y))
    assert own.status == tk.Status.CONVERGED
    np.testing.assert_allclose(own.decision_function(X), theirs.decision_function(K), atol=1e-4)


def test_a_row_without_weight_has_no_part_in_gamma():
    X, labels = np.r_[TWO[0], [[1e4] * 4]], np.r_[TWO[1], 1]
    fit = tk.svm(X, labels, C=1, kernel="rbf", sample_weight=np.arange(101) < 100)
    assert fit.kernel.gamma == pytest.approx(1 / (4 * TWO[0].var()))
