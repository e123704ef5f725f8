"""Compiled code on disk and in memory."""

import gc
import os
import subprocess
import sys
import weakref
from functools import lru_cache

import jax
import numpy as np
import pytest

import toolkit as tk
from toolkit.runtime import Ordinary, cache, disk

SCRIPT = """
import jax, toolkit as tk
compiled, settings = [], dict(jax.config.values)
jax.monitoring.register_event_duration_secs_listener(lambda event, *_, **__: compiled.append(event))
X, labels = tk.datasets.three_patterns()
fit = tk.svm(X, labels, kernel=lambda x, z: {scale} * x @ z)
assert fit.predict(X).tolist() == labels.tolist() and dict(jax.config.values) == settings
print(round(fit.margin, 3), sum(event.endswith("backend_compile_duration") for event in compiled))
"""


def double(x):
    return 2 * x


def call(size=3):
    """A call as a new process would make it."""
    cache.executable.cache_clear()
    assert Ordinary().run(double, np.ones(size)).tolist() == [2] * size


def start(scale):
    return subprocess.Popen(
        [sys.executable, "-c", SCRIPT.format(scale=scale)], stdout=subprocess.PIPE, text=True
    )


@pytest.mark.slow
def test_processes_share_the_folder_and_never_each_others_kernels(cold):
    together = [start(1), start(1)]
    assert [process.communicate()[0].split()[0] for process in together] == ["0.559", "0.559"]
    assert start(1).communicate()[0].split() == ["0.559", "0"]
    assert start(100).communicate()[0].split()[0] == "5.59"
    assert cold.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("damage", [lambda old: old[:-9], lambda old: b"", lambda old: old[:-1] + b"?"])
def test_a_damaged_entry_is_replaced(cold, compilations, damage):
    call()
    (entry,) = cold.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    call()
    call()
    assert len(compilations) == 2


def test_an_entry_under_another_name_is_not_run(cold, compilations):
    call(3)
    call(4)
    first, second = cold.iterdir()
    contents = first.read_bytes(), second.read_bytes()
    second.write_bytes(contents[0])
    first.write_bytes(contents[1])
    call(3)
    assert len(compilations) == 3


@pytest.mark.parametrize("part", ["folder", "entry", "owner"])
def test_what_others_can_write_is_not_used(cold, compilations, monkeypatch, part):
    call()
    if part == "owner":
        monkeypatch.setattr(os, "geteuid", lambda: cold.stat().st_uid + 1)
    else:
        (cold if part == "folder" else next(cold.iterdir())).chmod(0o777)
    call()
    assert len(compilations) == 2


@pytest.mark.parametrize(
    "change",
    [
        lambda patch: patch.setattr(cache, "_SOURCE", "edited"),
        lambda patch: patch.setattr(jax, "__version__", "9"),
        lambda patch: patch.setattr(cache, "_hardware", lambda device: "another processor"),
        lambda patch: patch.setenv("XLA_FLAGS", "--xla_cpu_enable_fast_math=false"),
    ],
)
def test_a_stale_entry_is_not_used(cold, compilations, monkeypatch, change):
    call()
    change(monkeypatch)
    call()
    assert len(compilations) == 2


def test_a_relative_cache_home_is_ignored(cold, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    call()
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
    assert any((tmp_path / "home/.cache/toolkit").iterdir())


def test_a_folder_that_cannot_be_made_only_slows(cold, compilations):
    cold.touch()
    call()
    call()
    assert len(compilations) == 2


def test_it_can_be_switched_off(cold):
    jax.config.update("jax_enable_compilation_cache", False)
    try:
        call()
    finally:
        jax.config.update("jax_enable_compilation_cache", True)
    assert not cold.exists()


def test_the_folder_keeps_what_was_used_last(cold, monkeypatch):
    monkeypatch.setattr(disk, "MAX_BYTES", 3500)
    home = disk.folder()
    (home / "notes.txt").write_bytes(bytes(9000))
    for age, name in enumerate("abc"):
        disk.write(home, name, bytes(1000))
        os.utime(home / f"{name}.xla", (age, age))
    assert disk.read(home, "a") == bytes(1000)
    disk.write(home, "d", bytes(1000))
    assert sorted(path.stem for path in home.iterdir()) == ["a", "c", "d", "notes"]


def test_memory_lets_go_of_old_programs(cold, monkeypatch):
    monkeypatch.setattr(cache, "executable", lru_cache(2)(cache.executable.__wrapped__))
    programs, compile_ = [], cache._compile

    def watched(*args):
        compiled = compile_(*args)
        programs.append(weakref.ref(compiled))
        return compiled

    monkeypatch.setattr(cache, "_compile", watched)
    for size in range(1, 5):
        Ordinary().run(double, np.ones(size))
    gc.collect()
    assert [program() is not None for program in programs] == [False, False, True, True]


def test_memory_has_a_limit():
    assert cache.executable.cache_parameters()["maxsize"] == cache.MAX_PROGRAMS


def test_the_source_digest_covers_the_package(monkeypatch, tmp_path):
    (tmp_path / "runtime").mkdir()
    monkeypatch.setattr(cache, "__file__", str(tmp_path / "runtime/cache.py"))
    digests = set()
    for text in ("1", "2"):
        (tmp_path / "criteria.py").write_text(text)
        digests.add(cache._source_digest())
    assert len(digests) == 2


def test_an_ordinary_call_is_compiled_whatever_jit_is_told(cold):
    with jax.disable_jit():
        assert tk.perceptron(*tk.datasets.three_patterns()).a.tolist() == [1, -2, 0.5]
