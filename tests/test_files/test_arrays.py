"""MATLAB, NumPy and LIBSVM files."""

import struct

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
        ({"data": X}, "variables are: data. Save them as X and y"),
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


def test_matlab_variables_of_other_names(matlab):
    test = {"Xtest": X, "ytest": [1, 0, 1], "gamma": 2, "about": "some text"}
    data = matlab(test)
    assert (data.X.tolist(), data.labels.tolist(), data.notes) == (
        X.tolist(),
        [1, 0, 1],
        ["read Xtest and ytest"],
    )
    both = test | {"Xtrain": np.eye(4), "ytrain": [0, 0, 1, 1]}
    with pytest.raises(ValueError, match=r"Xtest, ytest.*label="):
        matlab(both)
    assert matlab(both, label="ytrain").X.shape == (4, 4)
    assert matlab(both | {"X": 2 * X, "y": [0, 0, 1]}).X.tolist() == (2 * X).tolist()


def element(kind, content):
    """A data element of a MAT-file, version 5."""
    return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)


def test_a_matlab_string_beside_the_data(tmp_path):
    matrix, words, integers, text, opaque, uint32 = 14, 6, 5, 1, 17, 13

    def flags(kind):
        return element(words, struct.pack("<II", kind, 0))

    reference = (
        flags(uint32)
        + element(integers, struct.pack("<ii", 1, 1))
        + element(text, b"")
        + element(words, bytes(4))
    )
    names = b"".join(element(text, name) for name in (b"about", b"MCOS", b"string"))
    savemat(path := tmp_path / "data.mat", {"Xtest": X, "ytest": [1, 0, 1]})
    saved = path.read_bytes()
    path.write_bytes(
        saved[:128] + 2 * element(matrix, flags(opaque) + names + element(matrix, reference)) + saved[128:]
    )
    assert tk.read(path).X.tolist() == X.tolist()


def test_matlab_version_4(tmp_path):
    savemat(tmp_path / "data.mat", {"X": csc_array(X), "y": [1, 0, 1]}, format="4")
    assert tk.read(tmp_path / "data.mat").X.tolist() == X.tolist()


@pytest.mark.parametrize("index", [3, 2_000_000_000, -1])
def test_a_sparse_row_index_out_of_range(tmp_path, index):
    savemat(path := tmp_path / "data.mat", {"X": csc_array(X), "y": [1, 0, 1]})
    path.write_bytes(
        path.read_bytes().replace(struct.pack("<4i", 0, 2, 1, 2), struct.pack("<4i", 0, 2, 1, index))
    )
    with pytest.raises(ValueError, match=r"not a readable \.mat file \(.*ind"):
        tk.read(path)


@pytest.mark.parametrize("kind", ["U", "S"])
def test_numpy(tmp_path, kind):
    labels = np.array(["yes", "no", "yes"], kind)
    np.savez_compressed(path := tmp_path / "data.npz", X, labels, about=np.array({"by": "me"}))
    data = tk.read(path, features=[2, 1])
    assert (data.X.tolist(), data.labels.tolist()) == (X[:, ::-1].tolist(), ["yes", "no", "yes"])
    assert tk.read(path, like=data).X.tolist() == data.X.tolist()
    np.savez(path, x=X[:, 0], y=[True, False, True])
    assert [part.tolist() for part in tk.read(path)] == [[[1.5], [0], [3]], [1, 0, 1]]


def test_numpy_pickles_are_not_loaded(tmp_path):
    np.savez(tmp_path / "data.npz", X=X, y=np.array(["yes", "no", "yes"], object))
    with pytest.raises(ValueError, match=r"Object arrays.*astype\(str\)"):
        tk.read(tmp_path / "data.npz")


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
    data = libsvm("0 # none\n\n1 1:5 3:6\n", drop=2)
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


def test_numbers_in_a_padded_char_matrix_are_labels(tmp_path):
    savemat(tmp_path / "padded.mat", {"X": np.eye(4, 2), "y": np.array([" 1", "10", "1 ", "10"])})
    assert tk.read(tmp_path / "padded.mat").labels.tolist() == [1, 10, 1, 10]
