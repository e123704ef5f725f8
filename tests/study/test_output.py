import re
import shutil
from pathlib import Path

import matplotlib
import pytest
from PIL import Image

from toolkit import study
from toolkit.study import sealed

COMMITTED = Path(__file__).parents[2] / "figures"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    out = tmp_path_factory.mktemp("study") / "new" / "folder"
    return out, study.run(out)


@pytest.fixture
def clone(tmp_path):
    return shutil.copytree(COMMITTED, tmp_path / "figures")


def test_the_summary_has_the_answers(written):
    for answer in (
        "= ‖x‖² + 1",
        "J = 3, Jp = 1, Jq = 1, Jr = 1.65, Js = 6",
        "166 corrections at (0.323666, −0.907088, 0.240809)",
        "31.561379 (9.599902)  ω3 #1; ω4 #1",
        "8.998579 (0.576265)  ω3 #1, 2; ω4 #1, 2, 6",
        "fails at k = 7",
    ):
        assert answer in written[1]


def test_the_committed_page_is_current_and_shows_every_figure(written):
    out, _ = written
    page = (out / "README.md").read_text(encoding="utf-8")
    assert page == (COMMITTED / "README.md").read_text(encoding="utf-8")
    figures = re.findall(r"!\[.+\]\((.+)\)", page)
    assert {"README.md", *figures} == set(contents(out)) == set(contents(COMMITTED)) == set(study.FILES)
    for name in figures:
        with Image.open(out / name) as image:
            image.verify()


def test_a_second_run_gives_the_same_files_whatever_the_users_style(written, clone):
    (clone / "notes.txt").write_bytes(b"mine")
    with matplotlib.rc_context({"font.size": 30}):
        study.run(clone)
        assert matplotlib.rcParams["font.size"] == 30
    assert contents(clone) == contents(written[0]) | {"notes.txt": b"mine"}


def test_a_windows_checkout_is_recognised(clone):
    page = clone / "README.md"
    page.write_text(page.read_text(encoding="utf-8"), encoding="utf-8", newline="\r\n")
    sealed.write(clone, {"README.md": b"new\n"})
    assert page.read_bytes().startswith(b"new\n")


@pytest.mark.parametrize("name", ["README.md", "svm.png"])
@pytest.mark.parametrize(
    "edit",
    [
        lambda old: b"mine",
        lambda old: b"",
        lambda old: old + b"mine",
        lambda old: old[:99] + b"mine" + old[103:],
    ],
    ids=["replaced", "emptied", "extended", "altered"],
)
def test_a_users_work_is_never_overwritten(clone, name, edit):
    (clone / name).write_bytes(edit((clone / name).read_bytes()))
    (clone / "lms.png").unlink()
    before = contents(clone)
    with pytest.raises(ValueError, match=name):
        study.run(clone)
    with pytest.raises(ValueError, match=name):
        sealed.write(clone, dict.fromkeys(["lms.png", name], b"new"))
    assert contents(clone) == before


def test_a_link_or_a_file_in_the_way_is_refused(tmp_path):
    (tmp_path / "svm.png").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(ValueError, match=r"svm\.png"):
        study.run(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(ValueError, match="not a folder"):
        study.run(tmp_path / "file")
