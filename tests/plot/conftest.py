import sys

import matplotlib
import pytest


def global_state():
    pyplot = sys.modules.get("matplotlib.pyplot")
    settings = {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"}
    return settings, pyplot.get_fignums() if pyplot else []


@pytest.fixture(autouse=True)
def _matplotlib_is_left_alone():
    before = global_state()
    yield
    assert global_state() == before
