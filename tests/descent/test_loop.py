from fractions import Fraction

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import toolkit as tk
from tests import naive
from tests.compiling import optimised_jit
from toolkit import Status
from toolkit.descent import procedure

THREE = tk.datasets.three_patterns()
XOR = [[0, 0], [2, 2], [0, 2], [2, 0]], [1, 1, -1, -1]


def test_a_tie_on_paper_is_a_mistake():
    run = tk.perceptron([[1.6, -0.4], [1.9, 1.6], [-0.4, 0.9]], [1, 1, -1])
    assert run.corrections == 2
    np.testing.assert_allclose(run.a, [0, 2, -1.3])


@pytest.mark.parametrize("batch", [False, True])
@pytest.mark.parametrize("scale", ["1", "1e-7", "1e5"])
def test_long_decimal_runs_follow_the_exact_path(batch, scale):
    rng = np.random.default_rng(1)
    for _ in range(15):
        X = [
            [float(Fraction(int(v), 10) * Fraction(scale)) for v in row]
            for row in rng.integers(-9, 10, (4, 2))
        ]
        run = tk.perceptron(X, [1, 1, -1, -1], batch=batch, offset=scale == "1", max_epochs=200)
        Y = naive.patterns(X, [1, 1, -1, -1], offset=scale == "1")
        expected = naive.path(naive.perceptron, Y, epochs=200, batch=batch)
        np.testing.assert_allclose(run.path, expected, atol=1e-9 * float(scale))


@pytest.mark.parametrize(
    "criterion", [tk.criteria.misclassified, lambda score, b, norm2: jax.nn.relu(-score)]
)
def test_no_slope_is_stalled(criterion):
    run = tk.descend(criterion, *THREE, b=0)
    assert (run.status, run.corrections, run.errors) == (Status.STALLED, 0, 3)


def test_xor_uses_its_budget_and_points_to_the_test():
    run = tk.perceptron(*XOR)
    assert run.status == Status.MAX_STEPS
    assert "tk.separable" in run.advice


def test_the_status_is_judged_at_the_final_weights():
    assert tk.perceptron(*THREE, max_epochs=1).status == Status.MAX_STEPS
    assert tk.perceptron(*THREE, max_epochs=2).status == Status.CONVERGED


def test_a_zero_pattern_spoils_nothing():
    run = tk.relaxation([[0, 0], [1, 0], [-1, 1]], [1, 1, -1], offset=False)
    assert (run.status, run.errors, run.offset) == (Status.STALLED, 1, 0)


def test_a_long_path_is_thinned_evenly_and_says_so():
    X, signs = [[0.0], [1], [2]], [1, -1, 1]
    run = tk.perceptron(X, signs, max_epochs=15_001)
    expected = naive.path(
        naive.perceptron, [np.array([z, z * int(x)]) for (x,), z in zip(X, signs)], epochs=15_001
    )
    assert run.thinned
    assert "thinned" in str(run)
    assert len(run.path) <= 16_386 < run.corrections == len(expected) - 1 == run.steps[-1]
    assert len(set(np.diff(run.steps[:-1]))) == 1
    np.testing.assert_array_equal(run.path, expected[run.steps])


def test_a_run_cut_into_calls_is_the_same_run(monkeypatch):
    whole = tk.lms(*THREE, rate=tk.schedules.inverse(0.5), max_epochs=30)
    monkeypatch.setattr(procedure, "WORK_PER_CALL", 1)
    np.testing.assert_array_equal(
        tk.lms(*THREE, rate=tk.schedules.inverse(0.5), max_epochs=30).path, whole.path
    )


def test_record_false_keeps_no_path():
    run = tk.perceptron(*THREE, record=False)
    assert run.path is None
    assert run.mistakes.tolist() == [1, 1, 1]
    with pytest.raises(ValueError, match="record=True"):
        run.table()


def test_start_and_targets_per_row():
    run = tk.perceptron(*THREE, start=[1, -2, 0.5], b=[0, 2, 0], max_epochs=1)
    assert run.path.tolist() == [[1, -2, 0.5], [2, -2, 1], [1, -3, 1]]


@pytest.mark.parametrize("shape", [(5000, 3), (300, 150), (6, 5000)])
def test_large_shapes_match_a_plain_loop(shape):
    rng = np.random.default_rng(0)
    X, signs = rng.normal(size=shape), np.resize([1, -1], shape[0])
    Y = list(np.c_[np.ones(len(X)), X] * signs[:, None])
    expected = naive.path(naive.perceptron, Y, epochs=2)
    np.testing.assert_allclose(tk.perceptron(X, signs, max_epochs=2).path, expected, atol=1e-9)


def test_vmap_gives_each_member_its_own_run():
    X = jnp.array([XOR[0], [[0, 0], [0, 2], [2, 2], [2, 0]]], float)
    runs = jax.jit(jax.vmap(lambda X: tk.perceptron(X, jnp.array(XOR[1]), max_epochs=50)))(X)
    assert runs.status.tolist() == [Status.MAX_STEPS, Status.CONVERGED]
    assert (runs.path, runs.weights.dtype) == (None, jnp.float32)
    np.testing.assert_array_equal(runs.a, [tk.perceptron(x, XOR[1], max_epochs=50).a for x in X])
    assert "batch shape (2,)" in str(runs)


def test_a_traced_run_records_on_request():
    run = jax.jit(lambda rate: tk.perceptron(*THREE, rate=rate, record=True))(2.0)
    np.testing.assert_array_equal(run.path, 2 * tk.perceptron(*THREE).path)


def test_traced_seeds_draw_the_orders_of_plain_calls():
    data = tk.datasets.pair(1, 2)
    orders = jax.jit(jax.vmap(lambda seed: tk.perceptron(*data, seed=seed, max_epochs=1).order))(
        jnp.arange(3)
    )
    np.testing.assert_array_equal(orders, [tk.perceptron(*data, seed=seed).order for seed in range(3)])


@pytest.mark.parametrize("batch", [False, True])
def test_grad_through_a_run_matches_differences(x64, batch):
    def weight(scale):
        loss = lambda score, b, norm2: (scale * (score - b) ** 2).sum()  # noqa: E731
        return tk.descend(loss, *THREE, b=1, rate=0.1, max_epochs=5, batch=batch).weights[1]

    one = np.ones(1)  # an array in a closure is data, where each number would be compiled in
    (slope,) = jax.jit(jax.grad(weight))(one)
    assert slope == pytest.approx((weight(one + 1e-6) - weight(one - 1e-6)) / 2e-6, rel=1e-7)


def test_cancellation_inside_a_batch_still_leaves_a_tie():
    run = tk.perceptron([[-0.3, 0], [0.5, 0.3], [0.9, -0.8], [0.1, 0]], [1, -1, 1, -1], batch=True)
    np.testing.assert_allclose(run.path, [[0, 0, 0], [0, 0, -1.1], [0, -0.4, -1.1]])


def test_a_weight_that_is_zero_on_paper_is_zero():
    run = tk.perceptron([0.8, -0.4, 0.3], [1, 1, -1], max_epochs=12)
    assert run.a.tolist() == run.path[-1].tolist() == [0, 0]


def test_divergence_shows_within_a_short_budget():
    assert tk.lms([10, 20, 30, 40], [0, 0, 1, 1], rate=0.1, max_epochs=2).status == Status.DIVERGED


def test_a_long_float32_run_on_integers_is_exact():
    X, labels = jnp.array([50.0, 51, 52, 53]), [0, 0, 1, 1]
    assert optimised_jit(lambda X: tk.perceptron(X, labels, max_epochs=10_000).a)(X).tolist() == [-103, 2]


def test_a_run_with_no_errors_is_not_sent_to_look_for_a_separator():
    run = tk.lms(*THREE, max_epochs=2)
    assert (run.status, run.errors) == (Status.MAX_STEPS, 0)
    assert "separator" not in run.advice
    assert "Raise" in run.advice
