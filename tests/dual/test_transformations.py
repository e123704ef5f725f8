from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import toolkit as tk
from tests.dual.cases import T_LABELS, XOR, XOR_LABELS, T
from toolkit import Status


@jax.jit
@partial(jax.jacrev, argnums=(0, 1, 2))
def slopes(x, C, weights, labels):
    """Of the weight, the offset and the objective: by the points, by C and by the sample weights."""
    fit = tk.svm(x, labels, C=C, sample_weight=weights)
    return jnp.array([fit.weights[0], fit.offset, fit.objective])


def test_the_gradient_by_the_points(x64):
    apart, doubled = (slopes(np.array([0.0, 2, x, 9]), 10.0, np.ones(4), T_LABELS)[0] for x in (5, 2))
    np.testing.assert_allclose(apart[:2], [[0.5, -0.5, 0, 0], [-1, 0, 0, 0]], atol=1e-12)
    np.testing.assert_allclose(doubled[0], [0.5, -0.25, -0.25, 0], atol=1e-8)


@pytest.mark.parametrize(("C", "slope"), [(0.1, 2), (1.0, 0), (np.inf, 0)])
def test_the_gradient_by_c(x64, C, slope):
    by_c = slopes(np.array([0.0, 2, 5, 9]), C, np.ones(4), T_LABELS)[1]
    assert by_c[0] == pytest.approx(slope, abs=1e-12)


@pytest.mark.parametrize("side", [1, -1])
def test_a_weight_of_zero_has_the_derivative_from_above(x64, side):
    x, weights, labels = np.array([[-1, 1, 0.5, -0.2], [1, 1, 1, 0], [-1, 1, -1, 1]])
    assert slopes(x, 0.1, weights, side * labels.astype(int))[2][2, 3] == pytest.approx(0.196)


def test_the_gradients_at_a_tiny_c_where_no_row_is_free(x64):
    x, C, labels = np.array([0, 1, 3, 7.0]), 1e-5, np.array([-1, 1, -1, 1])
    by_x, by_c, _ = slopes(x, C, np.ones(4), labels)
    # Every multiplier is C, so w = C Σ z x = 5C. The offset is the middle of its range, −w (x₀ + x₃) / 2.
    np.testing.assert_allclose(by_x[:2], [C * labels, -C * (3.5 * labels + [2.5, 0, 0, 2.5])], atol=1e-14)
    np.testing.assert_allclose(by_c, [5, -17.5, 4 - 25 * C])


def test_a_batch_keeps_its_members_apart(x64):
    def total_margin(X):
        fits = jax.vmap(tk.svm)(X, jnp.array([T_LABELS, XOR_LABELS, T_LABELS]))
        return fits.margin.sum(), fits

    together, fits = jax.jit(jax.grad(total_margin, has_aux=True))(np.array([T, XOR, T + 5], float))
    assert fits.status.tolist() == [Status.CONVERGED, Status.NOT_SEPARABLE, Status.CONVERGED]
    np.testing.assert_allclose(fits.offset[::2], [-1, -11])
    np.testing.assert_allclose(fits.witness, [[0] * 4, [0.5] * 4, [0] * 4])
    assert jax.tree.map(lambda x: x[2], fits).support.tolist() == [0, 1, 2]
    # The margin is half the distance from the first point to the middle of the next two.
    alone = np.array([[-2, -2], [1, 1], [1, 1], [0, 0]]) / 32**0.5
    np.testing.assert_allclose(together, [alone, np.nan * alone, alone], atol=1e-12)


@jax.jit
def with_traced_c(X, C):
    return tk.svm(X, T_LABELS, C=C)


@pytest.mark.parametrize("flag", [False, True])
@pytest.mark.parametrize("dtype", [np.int32, np.float32])
def test_the_answer_has_the_precision_in_use(flag, dtype):
    with jax.enable_x64(flag):
        fit = with_traced_c.eval_shape(T.astype(dtype), jnp.inf)
    assert fit.weights.dtype == (np.float64 if flag and dtype == np.int32 else np.float32)


def test_float32_data_are_solved_to_their_last_digits_under_x64(x64):
    fit = with_traced_c(T.astype(np.float32), jnp.inf)
    assert int(fit.status) == Status.CONVERGED
    np.testing.assert_allclose([*fit.weights, fit.offset], [1, 1, -1], rtol=20 * np.finfo(np.float32).eps)


def test_constant_data_inside_jit():
    np.testing.assert_allclose(jax.jit(lambda x: tk.svm(T, T_LABELS).decision_function(x))(jnp.ones(2)), 1)
    np.testing.assert_allclose(jax.jit(lambda: tk.svm(T, T_LABELS).weights)(), [1, 1])


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "options"), [(300, {"penalize_offset": True}), (1100, {"kernel": "rbf"})])
def test_derivatives_match_finite_differences(x64, rows, options):
    rng = np.random.default_rng(0)
    X, signs = rng.normal(size=(rows, 3)), np.resize([1, -1], rows)
    point = X + signs[:, None] / 2, 2.0, 0.7
    direction = rng.normal(size=X.shape), 2.0, -0.3

    def loss(X, C, gamma):
        fit = tk.svm(X, signs, C=C, gamma=gamma, **options)
        return (
            jnp.sin(fit.decision_function(np.eye(3))).sum()
            + jnp.log(fit.margin * fit.objective)
            + fit.alpha[:5].sum()
        )

    ahead, behind = (loss(*(x + step * d for x, d in zip(point, direction))) for step in (1e-7, -1e-7))
    gradient = jax.jit(jax.grad(loss, (0, 1, 2)))(*point)
    slope = sum(float(np.sum(g * d)) for g, d in zip(gradient, direction))
    assert slope == pytest.approx(float(ahead - behind) / 2e-7, rel=1e-5)


@pytest.mark.slow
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
