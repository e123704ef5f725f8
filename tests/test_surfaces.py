import jax
import jax.numpy as jnp
import numpy as np
import pytest

import toolkit as tk

X, LABELS = tk.datasets.three_patterns()

TEXTBOOK = {
    "misclassified": lambda short, norm2: 1.0 * (short >= 0),
    "perceptron": lambda short, norm2: np.maximum(short, 0),
    "squared": lambda short, norm2: np.maximum(short, 0) ** 2,
    "relaxation": lambda short, norm2: np.maximum(short, 0) ** 2 / (2 * norm2),
    "least_squares": lambda short, norm2: short**2,
    "logistic": lambda short, norm2: np.logaddexp(0, short),
}


def naive(name, points, X, signs, b, offset=1):
    Y = np.c_[np.full(len(X), offset), X] * np.array(signs)[:, None]
    return TEXTBOOK[name](b - points @ Y.T, (Y * Y).sum(1)).sum(-1)


def random_data(rows, features):
    rng = np.random.default_rng(rows)
    return rng.normal(size=(rows, features)), np.resize([1, -1], rows), rng


@pytest.mark.parametrize("name", TEXTBOOK)
def test_every_criterion_on_any_plane(name):
    X, signs, rng = random_data(21, 4)
    b, (origin, u, v) = rng.normal(size=21), rng.normal(size=(3, 5))
    criterion, plane = getattr(tk.criteria, name), {"origin": origin, "directions": (u, v)}
    land = tk.landscape(criterion, X, signs, b=b, extent=(-1, 2, 0, 5), resolution=16, **plane)
    np.testing.assert_allclose(land.points[-1, 0], origin - u + 5 * v)
    expected = naive(name, land.points, X, signs, b)
    for values in (land.values, tk.evaluate(criterion, land.points, X, signs, b=b)):
        assert type(values) is np.ndarray
        np.testing.assert_allclose(values, expected, rtol=1e-12)
    assert not jax.config.jax_enable_x64


def test_data_larger_than_the_padding():
    X, signs, _ = random_data(16_390, 2)
    land = tk.landscape(tk.criteria.perceptron, X, signs, b=1, resolution=4)
    np.testing.assert_allclose(land.values, naive("perceptron", land.points, X, signs, 1), rtol=1e-12)


def test_a_tie_is_a_mistake_and_nothing_is_snapped():
    count = tk.evaluate(tk.criteria.misclassified, [[0, 0, 0], [1e-17, 0, 0]], X, LABELS, b=0)
    assert count.tolist() == [3, 1]
    land = tk.landscape(tk.criteria.misclassified, X, LABELS, b=0, origin=(1e-17, 0, 0), resolution=3)
    assert land.values[1, 1] == 1


def test_sizes_and_dimensions_share_compiled_code(caplog):
    def draw(rows, features):
        X, signs, _ = random_data(rows, features)
        tk.landscape(lambda score, b, norm2: abs(score - b), X, signs, b=1, resolution=16)

    with jax.log_compiles():
        draw(3, 2)
        assert "Compiling" in caplog.text
        caplog.clear()
        for rows, features in [(8, 1), (100, 7), (5000, 50)]:
            draw(rows, features)
    assert "Compiling" not in caplog.text


def test_a_run_supplies_b_the_offset_and_the_positive_class():
    X, signs, rng = random_data(9, 6)
    b = rng.uniform(size=9)
    run = tk.perceptron(X, np.where(signs > 0, "a", "b"), b=b, positive="a", offset=False)
    land = tk.landscape(tk.criteria.relaxation, X, np.where(signs > 0, "a", "b"), around=run, resolution=16)
    np.testing.assert_allclose(
        land.values, naive("relaxation", land.points, X, signs, b, offset=0), atol=1e-12
    )
    assert abs(land.points[..., 0]).max() < 1e-12


def test_the_plane_is_the_closest_through_the_result_and_frames_the_path():
    X, signs, rng = random_data(9, 6)
    run = tk.perceptron(X, signs)
    land = tk.landscape(tk.criteria.perceptron, X, signs, around=run, resolution=16)
    places, distances = land.project(run.path)
    assert distances[-1] < 1e-12
    assert (places > [land.s[0], land.t[0]]).all()
    assert (places < [land.s[-1], land.t[-1]]).all()
    for _ in range(50):
        rival = np.linalg.qr((land.directions + 0.1 * rng.normal(size=(2, 7))).T)[0]
        moves = run.path - run.a
        assert (distances**2).sum() < ((moves - moves @ rival @ rival.T) ** 2).sum()


@pytest.mark.parametrize("options", [{"start": [1, -2, 0.5]}, {"start": [0, -2, 0]}, {"record": False}])
def test_a_path_of_one_or_two_points_still_gets_a_plane(options):
    run = tk.perceptron(X, LABELS, **options)
    land = tk.landscape(tk.criteria.perceptron, X, LABELS, around=run, resolution=16)
    np.testing.assert_allclose(land.directions @ land.directions.T, np.eye(2), atol=1e-12)
    assert land.project(run.a if run.path is None else run.path)[1].max() < 1e-12


def test_slices_use_the_weights_as_coordinates():
    run = tk.perceptron(X, LABELS)
    land = tk.landscape(tk.criteria.perceptron, X, LABELS, around=run, axes=(2, 0), resolution=16)
    np.testing.assert_allclose(land.points[3, 5], [land.t[3], -2, land.s[5]])


def test_under_jit_vmap_and_grad():
    X, signs, rng = random_data(11, 2)
    Y, a = np.c_[np.ones(11), X] * signs[:, None], rng.normal(size=3)

    def land(origin, scale=1.0):
        def scaled(score, b, norm2):
            return scale * (score - b) ** 2

        return tk.landscape(scaled, X, signs, b=1, origin=origin, resolution=3)

    lands = jax.jit(jax.vmap(land))(jnp.array([a, -a]))
    np.testing.assert_allclose(lands.values[1], land(-a).values, rtol=1e-5)
    gradient = 2 * (Y @ a - 1) @ Y
    by_origin, by_scale = jax.jit(jax.grad(lambda *args: land(*args).values[1, 1], (0, 1)))(jnp.array(a), 1.0)
    np.testing.assert_allclose(by_origin, gradient, rtol=1e-4)
    np.testing.assert_allclose(by_scale, ((Y @ a - 1) ** 2).sum(), rtol=1e-5)
    at_point = jax.grad(lambda a: tk.evaluate(tk.criteria.least_squares, a, X, signs, b=1))(jnp.array(a))
    np.testing.assert_allclose(at_point, gradient, rtol=1e-4)
    np.testing.assert_allclose(jax.jit(lambda: land(a).values)(), land(a).values, rtol=1e-6)


def test_memory_is_not_cells_times_patterns():
    def mean(X):
        return tk.landscape(
            tk.criteria.squared, X, np.resize([1, -1], 4000), b=1, resolution=128
        ).values.mean()

    for function in (mean, jax.grad(mean)):
        memory = jax.jit(function).lower(jnp.zeros((4000, 2))).compile().memory_analysis()
        assert memory.temp_size_in_bytes < 128 * 128 * 4000 * 4 / 50


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"b": None}, "Give b"),
        ({"axes": (1, 1)}, "two different indices from 0 to 2"),
        ({"axes": (0, 3)}, "two different indices"),
        ({"axes": (0, 1), "directions": np.eye(3)[:2]}, "not both"),
        ({"directions": [[1, 0, 0], [2, 0, 0]]}, "not parallel"),
        ({"directions": np.eye(2)}, "3 entries per row"),
        ({"directions": [[1, 0, 0], [1]]}, "ragged"),
        ({"extent": -1}, "extent must be positive"),
        ({"origin": [0, np.nan, 0]}, "origin must be finite"),
        ({"extent": (1, 0, 0, 1)}, "left < right"),
        ({"extent": (0, 1)}, "4 entries"),
        ({"resolution": 1}, "at least 2"),
        ({"resolution": 10**6}, "past the limit"),
        ({"around": [0, 0, 0]}, "a run or a list of runs"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        tk.landscape(tk.criteria.perceptron, X, LABELS, **{"b": 0} | options)


def test_runs_on_different_surfaces_are_refused():
    runs = [tk.perceptron(X, LABELS, b=b) for b in (0, 1)]
    with pytest.raises(ValueError, match="differ in b"):
        tk.landscape(tk.criteria.perceptron, X, LABELS, around=runs)
    with pytest.raises(ValueError, match="X needs 2 weights"):
        tk.landscape(tk.criteria.perceptron, X[:, :1], LABELS, around=runs[0])


def test_the_offset_is_a_flag():
    with pytest.raises(ValueError, match="offset must be True or False"):
        tk.landscape(tk.criteria.perceptron, [0, 1], [-1, 1], b=0, offset="yes")
