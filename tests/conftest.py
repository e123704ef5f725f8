import gc
import os
import sys
from functools import lru_cache

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

# Before NumPy and matplotlib load. Idle BLAS threads would spin on the other workers' cores.
os.environ.update(MPLBACKEND="agg", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
# uv installs no bytecode, so without this each worker and subprocess would compile every library anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import jax

from tests.compiling import optimise_only_ordinary_calls
from toolkit.runtime import cache

# The first example of a test compiles, so time says nothing here.
_shared = settings(deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow])
settings.register_profile("quick", _shared, max_examples=60, derandomize=True)
settings.register_profile("thorough", _shared, max_examples=2000, derandomize=False, print_blob=True)
settings.load_profile("quick")


def pytest_configure():
    sys.dont_write_bytecode = False
    gc.set_threshold(50_000)  # tracing makes many objects, and little garbage
    optimise_only_ordinary_calls()
    # Hypothesis also draws the constants in every loaded module of the project, and has no setting for that.
    # Its examples would depend on which tests had run before.
    providers._get_local_constants = providers.Constants


@pytest.fixture(autouse=True)
def _figures_are_closed():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture(scope="module", autouse=True)
def _old_objects_are_left_out_of_collections():
    """JAX keeps all that it has traced, and searching that for garbage would take seconds each time."""
    gc.collect()
    gc.freeze()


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
