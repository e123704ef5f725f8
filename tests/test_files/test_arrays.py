"""MATLAB and LIBSVM files."""

import numpy as np
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array

import toolkit as tk

X = np.array([[1.5, 0], [0, -2], [3, 4]])


@pytest.fixture
def matlab(tmp_path):
    def read(variables, **options):
        savemat(tmp_path / "data.mat", variables)
        return tk.read(tmp_path / "data.mat", **options)

    return read


@pytest.fixture
def libsvm(tmp_path):
    def read(text, **options):
        (tmp_path / "data").write_bytes(text.encode())
        return tk.read(tmp_path / "data", **options)

    return read


@pytest.mark.parametrize("matrix", [X, X.T, csc_array(X)], ids=["dense", "transposed", "sparse"])
@pytest.mark.parametrize(
    ("y", "labels"),
    [
        (np.array([[1], [0], [1]], np.uint8), [1, 0, 1]),
        (np.array(["yes", "no", "yes"]), ["yes", "no", "yes"]),
        (np.array(["yes", "no", "yes"], object), ["yes", "no", "yes"]),
    ],
    ids=["numbers", "characters", "cells"],
)
def test_matlab(matlab, matrix, y, labels):
    data = matlab({"X": matrix, "y": y})
    assert (data.X.tolist(), data.labels.tolist()) == (X.tolist(), labels)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"data": X}, "X and y, but has data"),
        ({"X": X, "y": [1, 0, 1, 0]}, "3 × 2, but y has 4"),
        ({"X": X, "y": np.eye(3)}, "y must be a vector"),
        ({"X": X * 1j, "y": [1, 0, 1]}, "real numbers"),
        ({"X": np.where(X == -2, np.nan, X), "y": [1, 0, 1]}, "Row 2, column x2 has 'nan'"),
        ({"X": csc_array((10**6, 1000)), "y": [1, 0]}, "past the limit"),
    ],
)
def test_matlab_faults(matlab, variables, message):
    with pytest.raises(ValueError, match=message):
        matlab(variables)


@pytest.mark.parametrize(
    "text",
    [
        "+1 1:1.5\n-1 2:-2\n+1 1:3 2:4\n",
        "\ufeff# a comment\r\n1 1:1.5 \r\n\r\n-1\t2:-2 # another\r\n1.0 1:3 2:4",
        "1 0:1.5\n-1 1:-2\n1 0:3 1:4\n",
    ],
)
def test_libsvm(libsvm, text):
    data = libsvm(text)
    assert (data.X.tolist(), data.labels.tolist()) == (X.tolist(), [1, -1, 1])


def test_libsvm_row_of_zeros_and_a_dropped_feature(libsvm):
    data = libsvm("0\n\n1 1:5 3:6\n", drop=2)
    assert (data.X.tolist(), data.features, data.rows.tolist()) == ([[0, 0], [5, 6]], ["x1", "x3"], [1, 3])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 2000000000:1", "past the limit"),
        ("1 99999999999999999999:1", "past the limit"),
        ("1 50000000:1", "past the limit"),
        ("1 1:abc", "Row 4 is not in LIBSVM's form.*abc"),
        ("1 2:1 1:1", "Row 4 .*sorted"),
        ("1 2:nan", "Row 4, column x2"),
    ],
)
def test_libsvm_faults(libsvm, line, message):
    with pytest.raises(ValueError, match=message):
        libsvm(f"1 1:1\n\n-1 2:1\n{line}\n-1 1:2\n")


def test_a_libsvm_test_file_takes_the_training_files_width(libsvm):
    train = libsvm("1 1:1 2:1\n-1 3:1\n", drop=2)
    assert libsvm("1 1:7\n", like=train).X.tolist() == [[7, 0]]
    wider = libsvm("1 3:8 5:9\n", like=train)
    assert (wider.X.tolist(), wider.notes) == (
        [[0, 8]],
        ["left out features that the training file lacks: 5"],
    )
