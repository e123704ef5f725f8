"""The command, run in this process wherever that shows the same."""

import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from matplotlib.image import imread
from sklearn.datasets import load_iris

from toolkit.cli import main
from toolkit.cli.options import METHODS

ROOT = Path(__file__).parents[2]
T = "Title\nid,width,height,class\n7,3,3,yes\n\n8,0,0,no\n9,2,0,yes\n10,0,2,yes\n"
XOR = "x,y,class\n0,0,1\n2,2,1\n0,2,-1\n2,0,-1\n"


@pytest.fixture(autouse=True)
def files(folder):
    Path("t.csv").write_text(T)
    Path("xor.csv").write_text(XOR)
    iris = load_iris(as_frame=True)
    iris.data.assign(species=iris.target_names[iris.target]).to_csv("iris.csv")


def test_the_report_is_in_the_files_own_names_and_rows(fit):
    out = fit("t.csv")
    for part in [
        "4 rows (file rows 3 to 7)",
        "2 features: width, height",
        "left out column 1 (id)",
        "yes (+) against no (−)",
        "status: CONVERGED",
        "f(x) = −1 + 1·width + 1·height",
        "training errors: 0 of 4",
        "margin: 0.707106781187",
        "support rows (3): 5, 6, 7",
    ]:
        assert part in out


def test_json(fit):
    (pair,) = fit("--json --drop id t.csv")
    assert (pair["classes"], pair["rows"], pair["features"]) == (["no", "yes"], 4, ["width", "height"])
    assert (pair["status"], pair["errors"], pair["support"]) == ("CONVERGED", 0, [1, 2, 3])
    assert [*pair["weights"], pair["offset"], pair["margin"]] == pytest.approx([1, 1, -1, 0.5**0.5])


@pytest.mark.parametrize("options", ["--C 2", "--features 2 3 --C 2", "--C 2 2.0"])
def test_the_file_may_follow_a_list_of_values(fit, options):
    assert fit(f"--json {options} t.csv") == fit(f"t.csv {options} --json")


def test_not_separable_is_an_answer(fit):
    out = fit("xor.csv")
    for part in "NOT_SEPARABLE", "--C", "1: 0.5 × row 2, 0.5 × row 3", "the point: x = 1, y = 1":
        assert part in out
    (pair,) = fit("xor.csv --json --test xor.csv")
    assert [pair[key] for key in ("weights", "offset", "errors", "margin", "support")] == [None] * 5
    assert (pair["witness"]["file_rows"], pair["test"]["errors"]) == ([2, 3, 4, 5], None)


def test_a_row_counter_does_not_separate_the_classes(fit):
    Path("cats.csv").write_text("rownames,w,sex\n1,2,F\n2,3,F\n3,2,M\n4,3,M\n")
    assert fit("cats.csv --json")[0]["status"] == "NOT_SEPARABLE"
    assert fit("cats.csv --json --features rownames w")[0]["status"] == "CONVERGED"


@pytest.mark.parametrize(
    "command", ["t.csv --features height 2", "--features 3 2 t.csv", "--drop 1 1 --features 3 2 t.csv"]
)
def test_features(fit, command):
    assert fit(f"--json {command}")[0]["features"] == ["height", "width"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a,label=,c\n0,0,1\n1,1,0\n0,0,0\n", "", "label= (column 2). Choose one with --label."),
        (
            "a,b,class\n1,drop=9,p\n",
            "",
            "'drop=9', which is not a finite number. It is not a column of numbers or of a few words: "
            "leave it out with --drop 2.",
        ),
        ("a,class\n1,p\n?,q\n", "", "with --skip-incomplete."),
        ("a;class\n1,234;p\n5;q\n", "", '--decimal "." or --decimal ","'),
        ("0,1,2\n5,6,0\n7,8,1\n", "", "--header or --no-header."),
        (
            "".join(f"{i},5,{'pq'[i % 2]}\n" for i in range(10)),
            "",
            "--drop 1, or keep it by listing it in --features.",
        ),
        (T, "--sheet one", "Leave out --sheet."),
        (T, "--test t.csv --test-sheet one", "Leave out --test-sheet."),
    ],
)
def test_a_remedy_names_the_commands_options(capsys, text, options, message):
    Path("bad.csv").write_text(text)
    assert main(["fit", "bad.csv", *options.split()]) == 2
    assert message in capsys.readouterr().err


def test_json_has_null_for_an_infinite_margin_and_a_kernels_weights(fit):
    assert fit("xor.csv --json --C 1")[0]["margin"] is None
    (pair,) = fit("xor.csv --json --kernel rbf --gamma 1")
    assert (pair["weights"], pair["errors"]) == (None, 0)


def test_the_quadratic_map_separates_xor(fit):
    (pair,) = fit("xor.csv --json --quadratic --test xor.csv --classes -1 +1")
    assert (pair["classes"], pair["features"]) == ([1, -1], ["x", "y", "x²", "x·y", "y²"])
    assert (pair["status"], pair["errors"], pair["test"]["errors"]) == ("CONVERGED", 0, 0)


def test_an_inseparable_pair_leaves_no_model(fit):
    out = fit("iris.csv --test iris.csv")
    for part in [
        "NOT_SEPARABLE in 1 of 3 pairs: virginica against versicolor",
        "give --C",
        "accuracy: none",
        "versicolor (+) against setosa (−): CONVERGED, 0 training errors in 100 rows, margin 0.817556",
        "witness: these weighted means",
    ]:
        assert part in out
    assert "confusion" not in out
    model = fit("iris.csv --json")[0]["model"]
    assert (model["status"], model["training"]) == ("NOT_SEPARABLE", None)


def test_the_manual_shows_the_real_output(fit):
    page = (ROOT / "docs/command.md").read_text(encoding="utf-8")
    command, shown = re.findall(r"^\$ toolkit fit (.*?)\n…\n(.*?)…\n```", page, re.M | re.S)[0]
    assert shown in fit(command)


def test_each_pair_or_a_chosen_one(fit):
    first, second, third = fit("iris.csv --json")
    assert (first["classes"], third["classes"]) == (["setosa", "versicolor"], ["versicolor", "virginica"])
    assert (first["margin"], third["status"]) == (pytest.approx(0.817555769289), "NOT_SEPARABLE")
    assert max(second["support"]) >= 100  # rows of the whole file, not of the pair
    (chosen,) = fit("iris.csv --json --classes setosa versicolor")
    assert chosen["classes"] == ["versicolor", "setosa"]
    assert chosen["weights"] == pytest.approx([-w for w in first["weights"]])


@pytest.mark.parametrize("method", METHODS)
def test_every_method_classifies_a_line(fit, method):
    Path("line.txt").write_text("-2 0\n-1 0\n1 1\n2 1\n")
    (pair,) = fit(f"line.txt --json --method {method}")
    assert (pair["errors"], pair["weights"][0] > 0, "margin" in pair) == (0, True, method == "svm")


def test_the_step_table_names_the_files_rows(fit):
    Path("paper.csv").write_text("u,v,class\n1.6,-0.4,p\n9,9,other\n1.9,1.6,p\n-0.4,0.9,n\n")
    out = fit("paper.csv --method perceptron --steps --classes p n")
    head, _, one, two = (line.split() for line in out.splitlines()[-4:])
    assert head == ["step", "pass", "row", "score", "rate", "offset", "u", "v", "criterion"]
    assert (one[2], two[2], two[5:8]) == ("2", "5", ["0", "2", "-1.3"])


def test_advice_names_the_commands_options(fit):
    assert "Raise --max-epochs" in fit("xor.csv --method perceptron --max-epochs 3")
    (pair,) = fit("t.csv --method lms --rate 9 --json --steps")
    assert (pair["status"], "safe rate" in pair["advice"]) == ("DIVERGED", True)


def test_a_test_file(fit):
    Path("test.csv").write_text("class,height,width\nyes,0,5\nno,4,0\nodd,1,1\nno,?,0\n")
    out = fit("t.csv --test test.csv --skip-incomplete")
    for part in "test errors: 1 of 2 (rows 3)", "not scored: class odd", "skipped 1 incomplete row: 5":
        assert part in out


@pytest.mark.parametrize("command", ["iris.csv", "xor.csv --quadratic --method perceptron"])
def test_a_plot(fit, command):
    fit(f"{command} --plot out.png")
    assert imread("out.png").std() > 0.02


def test_users_text_stays_text(fit):
    Path("odd.csv").write_text("$a_b,class\n0,<b>\n1,\x1b[2J$\\x\n")
    out = fit("odd.csv")
    assert "·$a_b" in out
    assert "<b> (+) against \\x1b[2J$\\x (−)" in out


def test_control_characters_are_escapes_in_a_figure_and_a_table(fit):
    Path("odd.csv").write_text("a\x07,b\uffff,class\n0,0,p\n1,2,\x1b[2J\n", encoding="utf-8")
    out = fit("odd.csv --plot out.svg --method perceptron --steps")
    head, _, row = out[out.index("  step") :].splitlines()[:3]
    assert ("a\\x07" in head, len(head)) == (True, len(row))
    assert ElementTree.parse("out.svg").getroot().tag.endswith("svg")
    for text in "a\\x07", "b\\uffff", "\\x1b[2J":
        assert text in Path("out.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("", "required"),
        ("fit", "Give the FILE"),
        ("fit gone.csv", "gone.csv: No such file"),
        ("fit .", "directory"),
        ("fit t.csv --method tree", "invalid choice"),
        ("fit t.csv --C -1", "C must be positive"),
        ("fit t.csv --method lms --C 1", "--C does not apply to lms"),
        ("fit --C 1 10", "Give the FILE"),
        ("fit --C 1 10 gone.csv", "gone.csv: No such file"),
        ("fit t.csv --C 1 scale", "--C takes numbers, not 'scale'"),
        ("fit t.csv --kernel rbf --gamma wide", "--gamma takes numbers or scale or auto, not 'wide'"),
        ("fit t.csv --penalty 1", "It is for --method logistic, least-squares"),
        ("fit t.csv --class-weight balanced", "--class-weight needs --C"),
        ("fit t.csv --seed 1", "It is for --cv, and for --method perceptron"),
        ("fit iris.csv --cv 1", "at least 2 folds"),
        ("fit iris.csv --cv 51", "class 'setosa' has 50. Give --cv 50."),
        ("fit iris.csv --cv 2 --seed -1", "--seed must be from 0"),
        ("fit t.csv --C 1 10", "5 folds need 5 rows of every class, but class 'no' has 1. Add rows"),
        ("fit iris.csv --C 1 -1", "C must be positive"),
        ("fit t.csv --steps", "--steps does not apply to svm"),
        ("fit t.csv --gamma 2", "--gamma needs --kernel"),
        ("fit t.csv --label weight", "no column 'weight'"),
        ("fit t.csv --drop width height", "need two columns"),
        ("fit t.csv --classes yes maybe", "no class 'maybe'. The classes are no, yes"),
        ("fit xor.csv --classes 1 1.0", "two different classes"),
        ("fit t.csv --test xor.csv", "lacks these columns"),
        ("fit t.csv --plot ./t.csv", "would overwrite"),
        ("fit t.csv --test xor.csv --plot link.png", "would overwrite"),
        ("fit t.csv --save t.csv", "would overwrite"),
        ("fit t.csv --save gone/t.model", "not a folder"),
        ("fit iris.csv --save m", "no model to save: virginica (+) against versicolor (−) is NOT_SEPARABLE"),
        ("fit t.csv --plot out", "ends in .png"),
        ("fit t.csv --plot gone/out.png", "not a folder"),
    ],
)
def test_an_error_is_one_line(capsys, command, message):
    Path("link.png").symlink_to("xor.csv")
    assert main(command.split()) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n"), message in err) == ("", 1, True), err
    assert (Path("t.csv").read_text(), Path("xor.csv").read_text()) == (T, XOR)


def test_study_passes_on_its_folder(capsys, monkeypatch):
    monkeypatch.setattr("toolkit.study.run", lambda out: f"wrote {out}")
    assert (main(["study"]), main(["study", "--out", "here"])) == (0, 0)
    assert capsys.readouterr().out == "wrote figures\nwrote here\n"


def process(command, absent, **environment):
    """The command's output in a process of its own, which must not load the `absent` modules."""
    script = (
        "import sys; from toolkit.cli import main\n"
        "try: sys.exit(main())\n"
        f"finally: assert not sys.modules.keys() & {absent!r}"
    )
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("JAX_COMP")}
    environment = inherited | {"PYTHONPATH": str(ROOT)} | environment
    done = subprocess.run(
        [sys.executable, "-c", script, *command.split()], env=environment, capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


def test_help_loads_no_jax():
    assert "study" in process("--help", {"jax", "numpy"})


def test_fit_loads_little_and_keeps_its_compiled_code(tmp_path):
    heavy = {"sklearn", "matplotlib", "pandas", "sympy", "openpyxl"}
    assert "CONVERGED" in process("fit t.csv --method perceptron", heavy, XDG_CACHE_HOME=str(tmp_path))
    assert any((tmp_path / "toolkit").iterdir())


def test_fit_needs_no_cache_and_no_unicode_terminal(tmp_path):
    environment = {"XDG_CACHE_HOME": str(tmp_path / "t.csv"), "PYTHONIOENCODING": "ascii"}
    assert "CONVERGED" in process("fit t.csv --method perceptron", {"sklearn"}, **environment)


@pytest.mark.parametrize("method", METHODS)
def test_scale_is_advised_and_gives_the_files_units(fit, method):
    Path("pay.csv").write_text("pay,class\n51000,a\n52000,a\n53000,b\n54000,b\n")
    (pair,) = fit(f"pay.csv --method {method} --scale --json")
    assert 52_000 < -pair["offset"] / pair["weights"][0] < 53_000
    assert method != "lms" or "Give --scale" in fit("pay.csv --method lms")
