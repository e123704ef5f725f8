"""What is compiled once: the ladder of shapes, and numbers that are only data."""

import numpy as np
import pytest

import toolkit as tk
from toolkit.runtime import cache, shapes

X, LABELS = tk.datasets.three_patterns()


def sample(rows, features):
    X = np.random.default_rng(rows).normal(size=(rows, features))
    return X, X[:, 0] > np.median(X[:, 0])


@pytest.fixture
def programs(monkeypatch):
    """The set of programs that are run, whether or not they had been compiled before."""
    seen, executable = set(), cache.executable
    monkeypatch.setattr(
        cache, "executable", lambda program, device: seen.add(program) or executable(program, device)
    )
    return seen


def test_the_ladder_is_short_and_close():
    assert len({shapes.padded_shape(rows, 20) for rows in range(1, 24_577)}) == 12
    assert len({shapes.padded_shape(100, columns) for columns in range(1, 513)}) == 7
    rng = np.random.default_rng(0)
    for rows, columns in np.geomspace(1, [10**7, 10**5], 500).astype(int).tolist():
        for size in (rows, columns), (rows, int(rng.integers(1, 2000))):
            height, width = shapes.padded_shape(*size)
            assert height >= size[0]
            assert width >= size[1]
            if size[0] * size[1] > shapes.MANY_ENTRIES and min(size) >= 64:
                assert height * width < 1.27 * size[0] * size[1]


@pytest.mark.slow
@pytest.mark.parametrize("train", [tk.perceptron, tk.lms, lambda *data: tk.svm(*data, C=1)])
def test_fifty_sizes_take_at_most_four_programs(train, programs):
    for rows in range(4, 504, 10):
        train(*sample(rows, 2 + rows % 3))
    assert 1 <= len(programs) <= 4


def test_a_few_more_rows_or_features_compile_nothing(programs):
    tk.svm(*sample(5000, 10), C=1, kernel="rbf").predict(np.zeros(10))
    before = set(programs)
    for shape in (5001, 10), (5100, 9), (4200, 11):
        tk.svm(*sample(*shape), C=1, kernel="rbf")
    assert programs == before
    # A soft margin to LIBSVM's tolerance needs neither constraint generation nor Newton steps.
    assert not {"_next_subset", "_some_steps"} & {program.function.__name__ for program in programs}


def test_numbers_and_fresh_lambdas_compile_nothing(programs):
    def call(number):
        budget = 100 * int(number)
        tk.descend(
            lambda score, b, norm2: (score - b) ** 4,
            X,
            LABELS,
            b=number,
            rate=number / 100,
            max_epochs=budget,
        )
        tk.svm(X, LABELS, C=number, penalize_offset=number == 1, max_steps=budget)
        tk.svm(
            X,
            LABELS,
            C=1,
            kernel="poly",
            gamma=number / 9,
            degree=int(number),
            coef0=number,
            tol=number / 100,
        )
        tk.svm(X * 1e3**number, LABELS, C=1, kernel="rbf", gamma=number)

    call(1.0)
    before = set(programs)
    for number in (1, 2, np.float32(3), np.int64(4)):
        call(number)
    assert programs == before
