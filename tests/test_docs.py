import doctest
import inspect
import re
from pathlib import Path

import pytest

import toolkit as tk

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    """An example fails by raising, by warning, or by one of its own assertions."""
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for block in examples(page):
        exec(compile(block, page.name, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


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
