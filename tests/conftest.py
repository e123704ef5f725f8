from functools import lru_cache

import jax
import pytest

from toolkit.runtime import cache


@pytest.fixture(scope="session", autouse=True)
def _own_cache_folder(tmp_path_factory, worker_id):
    """The user's cache folder is left alone. The workers of one run share theirs."""
    folder = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder if worker_id == "master" else folder.parent))
        yield


@pytest.fixture
def cold(tmp_path, monkeypatch):
    """Nothing has been compiled, and what is compiled now is not seen by other tests."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(cache, "executable", lru_cache(cache.MAX_PROGRAMS)(cache.executable.__wrapped__))
    return tmp_path / "toolkit"


@pytest.fixture
def x64():
    with jax.enable_x64(True):
        yield


@pytest.fixture
def compilations():
    """A list that gains an entry each time XLA compiles a program."""
    seen = []

    def listen(event, duration, **details):
        if event.endswith("backend_compile_duration"):
            seen.append(details)

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield seen
    jax.monitoring.unregister_event_duration_listener(listen)
