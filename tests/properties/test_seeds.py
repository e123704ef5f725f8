"""The default run draws the same examples everywhere."""

import importlib

from hypothesis import given, settings
from hypothesis import strategies as st


def drawn():
    examples = []

    @settings(settings.get_profile("quick"))
    @given(st.lists(st.integers(0, 10**6), min_size=10))
    def record(numbers):
        examples.append(numbers)

    record()
    return examples


def test_the_examples_do_not_depend_on_what_was_imported(tmp_path, monkeypatch):
    before = drawn()
    (tmp_path / "many_constants.py").write_text(f"NUMBERS = {list(range(1000, 2000))}")
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("many_constants")
    assert drawn() == before
