import matplotlib
import pytest


def settings():
    return {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"}


@pytest.fixture(autouse=True)
def _the_style_is_left_alone():
    before = settings()
    yield
    assert settings() == before
