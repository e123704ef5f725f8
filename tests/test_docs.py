import doctest
import inspect
import re
from pathlib import Path

import pytest
from sklearn.datasets import load_iris

import toolkit as tk
from toolkit.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    """Each block of code, with the block of output that follows it, if one does."""
    pattern = r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?"
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.M | re.S)


def squeezed(text):
    return "".join(text.split())


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run_and_print_what_they_show(page, tmp_path, monkeypatch, capsys):
    """An example fails by raising, by warning, or by one of its own assertions."""
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for block, output in examples(page):
        exec(compile(block, page.name, "exec"), namespace)
        printed = capsys.readouterr().out
        for shown in [output, *re.findall(r"# prints (.*)", block)]:
            assert squeezed(shown) in squeezed(printed), printed


def test_the_command_prints_what_its_page_shows(tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs/command.md").read_text(encoding="utf-8")
    ((command, shown),) = re.findall(r"^```console\n\$ toolkit (.*?)\n(.*?)^```", page, re.M | re.S)
    monkeypatch.chdir(tmp_path)
    iris = load_iris(as_frame=True)
    iris.data.assign(species=iris.target_names[iris.target]).to_csv("iris.csv", index=False)
    assert main(command.split()) == 0
    assert shown.strip("…\n") in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, section in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if section:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8").lower(), re.M)
            assert section in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_api_page_names_everything_public():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    assert [name for name in dir(tk) if getattr(tk, name) and f"tk.{name}" not in page] == []


MODULES = (tk, tk.schedules, tk.plot, tk.symbolic, tk.check)
DATASETS = [
    getattr(tk.datasets, name) for name in ("three_patterns", "four_classes", "pair", "quadratic", "exercise")
]
FUNCTIONS = [
    *(
        value
        for module in MODULES
        for name in dir(module)
        if inspect.isfunction(value := getattr(module, name))
        and not name.startswith("_")
        and value.__module__.startswith(module.__name__)
    ),
    *DATASETS,
]


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_a_docstring_has_its_arguments_and_an_example_that_runs(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(function)
    listed = re.findall(r"\w+", " ".join(re.findall(r"^    ([\w, ]+):", text, re.M)))
    assert sorted(listed) == sorted(inspect.signature(function).parameters)
    example = doctest.DocTestParser().get_doctest(text, {"tk": tk}, function.__name__, None, None)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted
    assert not outcome.failed
