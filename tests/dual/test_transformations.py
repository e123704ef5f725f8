import jax
import jax.numpy as jnp
import numpy as np
import pytest

import toolkit as tk
from toolkit import Status

T, T_LABELS = np.array([[0, 0], [2, 0], [0, 2], [3, 3]]), np.array([-1, 1, 1, 1])
XOR, XOR_LABELS = np.array([[0, 0], [2, 2], [0, 2], [2, 0]]), np.array([1, 1, -1, -1])


def plane(X, labels, **options):
    fit = tk.svm(X, labels, **options)
    return jnp.append(fit.weights, fit.offset)


BY_WEIGHT = jax.jit(jax.grad(lambda s, z: tk.svm([-1, 1, 0.5, -0.2], z, C=0.1, sample_weight=s).objective))


def test_the_gradient_by_the_points(x64):
    np.testing.assert_allclose(
        jax.jacrev(plane)(jnp.array([0.0, 2, 5]), [-1, 1, 1], C=10), [[0.5, -0.5, 0], [-1, 0, 0]], atol=1e-12
    )
    doubled = jax.jacrev(plane)(jnp.array([0.0, 2, 2, 5]), [-1, 1, 1, 1], C=10)[0]
    np.testing.assert_allclose(doubled, [0.5, -0.25, -0.25, 0], atol=1e-8)


def test_the_gradient_by_c(x64):
    slope = jax.grad(lambda C: plane([0, 2], [-1, 1], C=C)[0])
    np.testing.assert_allclose([slope(0.1), slope(1.0), slope(jnp.inf)], [2, 0, 0], atol=1e-12)


def test_a_batch_keeps_its_members_apart(x64):
    X, labels = jnp.array([T, XOR, T + 5], float), jnp.array([T_LABELS, XOR_LABELS, T_LABELS])
    fits = jax.jit(jax.vmap(tk.svm))(X, labels)
    assert fits.status.tolist() == [Status.CONVERGED, Status.NOT_SEPARABLE, Status.CONVERGED]
    np.testing.assert_allclose(fits.offset[::2], [-1, -11])
    np.testing.assert_allclose(fits.witness, [[0] * 4, [0.5] * 4, [0] * 4])
    assert jax.tree.map(lambda x: x[2], fits).support.tolist() == [0, 1, 2]

    together = jax.grad(lambda X: jax.vmap(tk.svm)(X, labels).margin.sum())(X)
    alone = jax.grad(lambda X: tk.svm(X, T_LABELS).margin)(X[0])
    np.testing.assert_allclose(together, [alone, np.nan * alone, alone], atol=1e-12)


@pytest.mark.parametrize("flag", [False, True])
@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_the_answer_has_the_precision_in_use(flag, dtype):
    with jax.enable_x64(flag):
        fit = jax.jit(lambda X, C: tk.svm(X, T_LABELS, C=C))(T.astype(dtype), jnp.inf)
    assert int(fit.status) == Status.CONVERGED
    assert fit.weights.dtype == (np.float64 if flag and dtype == np.int32 else np.float32)
    np.testing.assert_allclose(
        [*np.asarray(fit.weights), float(fit.offset)], [1, 1, -1], rtol=20 * np.finfo(fit.weights.dtype).eps
    )


def test_constant_data_inside_jit():
    np.testing.assert_allclose(jax.jit(lambda x: tk.svm(T, T_LABELS).decision_function(x))(jnp.ones(2)), 1)
    np.testing.assert_allclose(jax.jit(lambda: tk.svm(T, T_LABELS).weights)(), [1, 1])


@pytest.mark.parametrize("side", [1, -1])
def test_a_weight_of_zero_has_the_derivative_from_above(x64, side):
    slopes = BY_WEIGHT(jnp.array([1.0, 1, 1, 0]), side * np.array([-1, 1, -1, 1]))
    assert slopes[3] == pytest.approx(0.196)


@pytest.mark.parametrize(
    ("rows", "C", "options"),
    [
        (20, 1e-3, lambda p: {}),
        (300, 2.0, lambda p: {"penalize_offset": True}),
        (20, 2.0, lambda p: {"kernel": "rbf"}),
        (1100, 2.0, lambda p: {"kernel": "rbf", "gamma": p}),
    ],
)
def test_derivatives_match_finite_differences(x64, rows, C, options):
    rng = np.random.default_rng(0)
    X, signs = rng.normal(size=(rows, 3)), np.resize([1, -1], rows)
    point = X + signs[:, None] / 2, C, 0.7
    direction = rng.normal(size=X.shape), C, -0.3

    def loss(X, C, p):
        fit = tk.svm(X, signs, C=C, **options(p))
        return (
            jnp.sin(fit.decision_function(np.eye(3))).sum()
            + jnp.log(fit.margin * fit.objective)
            + fit.alpha[:5].sum()
        )

    ahead, behind = (loss(*(x + step * d for x, d in zip(point, direction))) for step in (1e-7, -1e-7))
    gradient = jax.jit(jax.grad(loss, (0, 1, 2)))(*point)
    slope = sum(float(np.sum(g * d)) for g, d in zip(gradient, direction))
    assert slope == pytest.approx(float(ahead - behind) / 2e-7, rel=1e-5)
    if rows == 20 and C == 2:
        assert float(jax.jit(lambda *p: jax.jvp(loss, p, direction)[1])(*point)) == pytest.approx(
            slope, rel=1e-8
        )


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_float32_batches_converge_and_differentiate(kernel):
    rng = np.random.default_rng(1)
    signs = np.resize([1, -1], 40)
    X = (rng.normal(size=(30, 40, 2)) + signs[:, None]).astype(np.float32)

    def objective(C, X):
        fit = tk.svm(X, signs, C=C, kernel=kernel, gamma=0.5)
        return fit.objective, fit.status

    (values, statuses), slopes = jax.jit(jax.vmap(jax.value_and_grad(objective, has_aux=True), (None, 0)))(
        1.0, X
    )
    exact = np.array([[objective(C, x)[0] for x in X] for C in (1, 1 + 1e-6)])
    assert not statuses.any()
    np.testing.assert_allclose(values, exact[0], rtol=1e-4)
    np.testing.assert_allclose(slopes, (exact[1] - exact[0]) / 1e-6, rtol=1e-2, atol=1e-3)
