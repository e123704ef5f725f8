"""Small problems in decimals, on grids coarse enough that ties and repeated rows are common."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st


def tenths(low, high):
    return st.integers(low, high).map(lambda n: n / 10)


def exact(values):
    """Numbers as the fractions that they are on paper."""
    return np.vectorize(lambda value: Fraction(str(value)), otypes=[object])(values)[()]


@st.composite
def datasets(draw, separable=False, most=7):
    """X and labels of ±1, with both classes present."""
    features, reach = draw(st.integers(1, 3)), draw(st.sampled_from([3, 20]))
    point = st.lists(st.integers(-reach, reach), min_size=features, max_size=features)
    grid = np.array(draw(st.lists(point, min_size=2, max_size=most)))
    if separable:
        normal = np.array([1, *draw(point)[1:]])
        grid[0, 0] += np.ptp(grid @ normal) == 0
        heights = grid @ normal
        labels = np.where(heights > draw(st.integers(int(heights.min()), int(heights.max()) - 1)), 1, -1)
    else:
        labels = np.array([draw(st.sampled_from([1, -1])) for _ in grid])
        if abs(labels.sum()) == len(labels):
            labels[-1] *= -1
    return (grid / draw(st.sampled_from([10, 1]))).tolist(), labels.tolist()


class Case(NamedTuple):
    X: list
    labels: list
    offset: bool
    start: list
    b: float
    rate: float
    """Between 0 and 2."""

    @property
    def patterns(self):
        """The signed, augmented patterns, in fractions."""
        return exact(np.c_[np.full(len(self.X), float(self.offset)), self.X] * np.c_[self.labels])

    def run(self, procedure, **options):
        settings = {"offset": self.offset, "start": self.start, "b": self.b, "rate": self.rate}
        return procedure(self.X, self.labels, **settings | {"max_epochs": 4, "tol": 0} | options)


@st.composite
def cases(draw, separable=False):
    X, labels = draw(datasets(separable))
    offset, width = separable or draw(st.sampled_from([True, True, False])), len(X[0]) + 1
    start = draw(st.just([0.0] * width) | st.lists(tenths(-20, 20), min_size=width, max_size=width))
    b, rate = draw(st.sampled_from([0, 1, 0.3])), draw(st.just(1.0) | tenths(1, 19))
    return Case(X, labels, offset, [start[0] * offset, *start[1:]], b, rate)
