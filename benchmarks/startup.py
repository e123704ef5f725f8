"""What compiling costs: whole processes, on their first run and later ones, and data of a new size."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

import toolkit as tk
from benchmarks.harness import Case, Side, different_jobs, linear_data
from benchmarks.interfaces import save_csv
from benchmarks.svm import clusters, within_their_tolerance
from toolkit.runtime import cache

MOST_SHAPES = 12
COMMAND = "import sys; from toolkit.cli import main; sys.exit(main())"
FIT_A_FILE = """
import sys, pandas, sklearn.svm
table = pandas.read_csv(sys.argv[1])
print(sklearn.svm.SVC(kernel="linear").fit(table.drop(columns="label"), table["label"]).coef_[0].tolist())
"""
GRID_SEARCH = """
from sklearn import datasets, model_selection, preprocessing
from {} import SVC
X, y = datasets.load_{}(return_X_y=True)
grid = dict(C=[0.1, 1, 10, 100, 1000], gamma=[1e-4, 1e-3, 0.01, 0.1, 1])
search = model_selection.GridSearchCV(SVC(), grid).fit(preprocessing.scale(X), y)
print(search.cv_results_["mean_test_score"].tolist())
"""
TWO_FITS = """
import numpy as np
{}
rng = np.random.default_rng({})
X = rng.normal(size=(100, 2))
y = X[:, 0] + rng.normal(size=100) / 2 > 0
print([{}.decision_function(X).tolist() for kernel in ("linear", "rbf")])
"""


def _python(
    folder: Any, first: bool, *arguments: Any, read: Any = lambda text: np.array(json.loads(text))
) -> Side:
    """A process that keeps its compiled code in `folder`, or for a `first` run in a new place each time."""

    def call() -> str:
        home = tempfile.mkdtemp(dir=folder.name) if first else folder.name
        command = [sys.executable, "-c", *map(str, arguments)]
        environment = os.environ | {"XDG_CACHE_HOME": home}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout

    return Side(call, read)


def process(rng: Generator, name: str, first: bool) -> dict[str, Side]:
    folder = tempfile.TemporaryDirectory()
    python = partial(_python, folder, first)
    if name == "study":
        return {
            "toolkit": python(COMMAND, "study", "--out", Path(folder.name, "out"), read=str),
            "importing its libraries": python("import jax, sympy, matplotlib.pyplot", read=str),
        }
    if name == "script":
        seed = rng.integers(2**31)
        return {
            "toolkit": python(
                TWO_FITS.format("import toolkit as tk", seed, "tk.svm(X, y, C=1, kernel=kernel)")
            ),
            "scikit-learn": python(
                TWO_FITS.format("from sklearn.svm import SVC", seed, "SVC(kernel=kernel).fit(X, y)")
            ),
        }
    path = save_csv(folder.name, *linear_data(rng, 150, 4, 0.05))
    return {
        "toolkit": python(
            COMMAND,
            "fit",
            path,
            "--C",
            1,
            "--json",
            read=lambda text: np.array(json.loads(text)[0]["weights"]),
        ),
        "pandas and scikit-learn": python(FIT_A_FILE, path),
    }


def search(rng: Generator, name: str) -> dict[str, Side]:
    """The warm time is that of a second run."""
    folder = tempfile.TemporaryDirectory()
    return {
        side: _python(folder, False, GRID_SEARCH.format(module, name))
        for side, module in [("toolkit", "toolkit.estimators"), ("scikit-learn", "sklearn.svm")]
    }


def new_size(rng: Generator) -> dict[str, Side]:
    """The first call of either side has 5,000 rows. Every later call of one has a size never seen."""
    X, y = clusters(rng, 6000, 20, 0.03)
    sizes = itertools.chain([5000], itertools.count(5100))

    def fit(rows: int) -> float:
        return tk.svm(X[:rows], y[:rows], C=1, kernel="rbf").objective

    return {"toolkit": Side(lambda: fit(next(sizes))), "a repeat": Side(lambda: fit(5000))}


def many_sizes(rng: Generator, kernel: str) -> dict[str, Side]:
    """Each side's answer is how many shapes it compiled, and its peak memory shows any growth."""
    X, y = clusters(rng, 6000, 20, 0.03)
    shapes, executable = set(), cache.executable

    def counted(program: cache.Program, device: Any) -> Any:
        shapes.add(max(shape for shape, _ in program.arrays)[0])
        return executable(program, device)

    cache.executable = counted  # type: ignore[assignment]

    def fits(count: int) -> int:
        for rows in np.linspace(20, len(X), count).astype(int):
            tk.svm(X[:rows], y[:rows], C=1, kernel=kernel, tol=1e-3)
        return len(shapes)

    return {"toolkit": Side(lambda: fits(500), int), "a tenth of the sizes": Side(lambda: fits(50), int)}


def few_shapes(ours: int, theirs: int) -> bool:
    return max(ours, theirs) <= MOST_SHAPES


RUNS = {"first run ever": True, "later runs": False}
GROUPS = {
    "process": [
        Case(f"{label}, {run}", process, (name, first), agree)
        for name, label, agree in [
            ("script", "A linear and an RBF fit on 100 points, with predictions", within_their_tolerance),
            ("fit", "toolkit fit on a CSV of 150 rows", within_their_tolerance),
            ("study", "toolkit study", different_jobs),
        ]
        for run, first in RUNS.items()
    ],
    "search": [
        Case(f"A 5 × 5 GridSearchCV on {name}, second run", search, (name,), within_their_tolerance)
        for name in ("breast_cancer", "digits")
    ],
    "sizes": [
        Case("An RBF fit on 5,100 rows or more, after one on 5,000", new_size, (), different_jobs),
        *(
            Case(f"500 {kernel} fits of 20 to 6,000 rows", many_sizes, (kernel,), few_shapes)
            for kernel in ("linear", "rbf")
        ),
    ],
}
