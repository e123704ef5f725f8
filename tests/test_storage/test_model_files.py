"""What is written, and what is refused."""

import io
import json
import os
import pickle
import shutil
import stat
import zipfile
from pathlib import Path

import numpy as np
import pytest

import toolkit as tk
from toolkit.storage import archive

LINE = tk.line([1, 2], 3)
RELEASED = Path(__file__).parent.parent / "released/models-1"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tk.save(LINE, "model")


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def rewrite(record=(), members=(), compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile("model") as old:
        contents = {name: old.read(name) for name in old.namelist()}
    contents[archive.RECORD] = json.dumps(json.loads(contents[archive.RECORD]) | dict(record))
    with zipfile.ZipFile("model", "w", compression) as new:
        for name, content in (contents | dict(members)).items():
            new.writestr(name, content)


def test_numpy_and_json_open_it():
    with np.load("model") as file:
        assert (file["weights"].tolist(), file["offset"]) == ([1, 2], 3)
        assert json.loads(file["toolkit-model.json"])["classes"] == [-1, 1]


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", pickle.dumps([1]), b"PK\3\4" + bytes(99)])
def test_a_foreign_file_is_named(content):
    Path("other").write_bytes(content)
    with pytest.raises(ValueError, match="other is not a toolkit model"):
        tk.load("other")


def test_a_newer_file_asks_for_an_upgrade():
    rewrite({"version": 2, "arrays": "anything"})
    with pytest.raises(ValueError, match=r"has format 2, .* up to 1\. Upgrade"):
        tk.load("model")


def test_a_cut_or_a_changed_byte_is_refused_or_harmless():
    whole, refused = Path("model").read_bytes(), 0
    for place in range(len(whole)):
        for content in whole[:place], whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]:
            Path("model").write_bytes(content)
            try:
                model = tk.load("model")
            except ValueError as error:
                refused += str(error).startswith("model is ")
            else:
                assert (len(content), model.decision_function([5, 7]), model.classes) == (
                    len(whole),
                    22,
                    (-1, 1),
                )
    assert refused > 1.5 * len(whole)


@pytest.mark.parametrize(
    ("record", "members", "cause"),
    [
        ({"classes": [1, 2, 3]}, {}, "classes"),
        ({"classes": ["a", 1]}, {}, "classes"),
        ({"features": 3}, {}, "shape"),
        ({"features": 10**12}, {}, "features"),
        ({"decision": "votes"}, {}, "decision"),
        ({"loss": {"criterion": "jax", "b": 0.0}}, {}, "loss"),
        ({"kernel": {"name": "custom", "gamma": 1.0, "coef0": 0.0, "degree": 1}}, {}, "kernel"),
        ({"arrays": {"offset": [], "centre": [2]}}, {}, "centre"),
        ({}, {"weights.npy": npy(np.array([print, 2]))}, "does not hold the numbers"),
        (
            {},
            {"weights.npy": npy([1.0, 2]).replace(b"(2,), }" + b" " * 12, b"(2000000000000,), }")},
            "declares",
        ),
        ({}, {"weights.npy": npy([1, np.nan])}, "not finite"),
    ],
)
def test_contents_that_do_not_fit_the_format_are_refused(record, members, cause):
    rewrite(record, members)
    with pytest.raises(ValueError, match=rf"model is a damaged model file \(.*{cause}"):
        tk.load("model")


@pytest.mark.parametrize(
    ("name", "member"), [("sparse-rbf", "support.indices.npy"), ("precomputed-ovr", "support.npy")]
)
def test_an_index_out_of_range_is_refused(name, member):
    shutil.copy(RELEASED / f"{name}.model", "model")
    with np.load("model") as file:
        indices = file[member] + 10**6
    rewrite(members={member: npy(indices)})
    with pytest.raises(ValueError, match="damaged"):
        tk.load("model")


def test_a_file_cannot_take_more_memory_than_its_size_and_the_limit(monkeypatch):
    rewrite(compression=zipfile.ZIP_DEFLATED)
    with pytest.raises(ValueError, match="is compressed"):
        tk.load("model")
    monkeypatch.setattr(archive, "MAX_BYTES", 20)
    for step in (lambda: tk.load("model")), (lambda: tk.save(LINE, "other")):
        with pytest.raises(ValueError, match="past the limit of 20 bytes"):
            step()


def test_a_failed_write_leaves_the_old_model_and_nothing_else(monkeypatch):
    def full(*args, **options):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np.lib.format, "write_array", full)
    with pytest.raises(OSError, match="No space"):
        tk.save(tk.line([9, 9]), "model")
    assert (os.listdir(), tk.load("model").weights.tolist()) == (["model"], [1, 2])


def test_only_a_model_is_replaced_and_it_keeps_its_links_and_mode():
    Path("data.csv").write_text("1,2\n")
    for path, message in (
        ("data.csv", "not a model"),
        (".", "folder or a device"),
        ("no/model", "not a folder"),
    ):
        with pytest.raises(ValueError, match=message):
            tk.save(LINE, path)
    assert Path("data.csv").read_text() == "1,2\n"
    Path("model").chmod(0o640)
    Path("link").symlink_to("model")
    tk.save(tk.line([9]), "link")
    assert (tk.load("model").weights, stat.S_IMODE(Path("model").stat().st_mode)) == ([9], 0o640)


def test_the_data_must_be_what_the_result_was_trained_on():
    Path("data.csv").write_text("a,class\n1,p\n2,q\n")
    with pytest.raises(ValueError, match=r"takes 2 feature\(s\), but data has 1"):
        tk.save(LINE, "model", data=tk.read("data.csv"))
