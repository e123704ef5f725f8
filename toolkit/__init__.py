"""See, run and prove linear classifiers in JAX.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from toolkit import check, criteria, datasets, estimators, plot, schedules, symbolic
    from toolkit.algorithms.gradient import descend, lms, logistic, newton, pegasos, relaxation
    from toolkit.algorithms.kernel_perceptron import kernel_perceptron
    from toolkit.algorithms.machines import linear_machine
    from toolkit.algorithms.perceptrons import averaged_perceptron, perceptron, pocket
    from toolkit.algorithms.squares import ho_kashyap, least_squares
    from toolkit.algorithms.winnow import winnow
    from toolkit.descent.run import Run
    from toolkit.dual.fit import Fit
    from toolkit.dual.svm import separable, svm
    from toolkit.explanations import explain
    from toolkit.files import read
    from toolkit.lines import line
    from toolkit.play import playground
    from toolkit.results import Status
    from toolkit.storage.loading import load
    from toolkit.storage.saving import save
    from toolkit.surfaces import evaluate, landscape

_HOMES = {
    "algorithms.gradient": ("descend", "lms", "logistic", "newton", "pegasos", "relaxation"),
    "algorithms.kernel_perceptron": ("kernel_perceptron",),
    "algorithms.machines": ("linear_machine",),
    "algorithms.perceptrons": ("averaged_perceptron", "perceptron", "pocket"),
    "algorithms.squares": ("ho_kashyap", "least_squares"),
    "algorithms.winnow": ("winnow",),
    "descent.run": ("Run",),
    "dual.fit": ("Fit",),
    "dual.svm": ("separable", "svm"),
    "explanations": ("explain",),
    "files": ("read",),
    "lines": ("line",),
    "play": ("playground",),
    "results": ("Status",),
    "storage.loading": ("load",),
    "storage.saving": ("save",),
    "surfaces": ("evaluate", "landscape"),
}
_MODULES = ("check", "criteria", "datasets", "estimators", "plot", "schedules", "symbolic")


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"toolkit.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return globals().setdefault(name, getattr(import_module(f"toolkit.{home}"), name))
    raise AttributeError(f"module 'toolkit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_MODULES, *(name for names in _HOMES.values() for name in names)])
