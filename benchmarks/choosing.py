"""`toolkit fit` choosing C and gamma, beside a `GridSearchCV` script. Both are whole processes."""

import json
import subprocess
import sys
import tempfile
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks import real_data
from benchmarks.harness import Case, Side
from benchmarks.interfaces import save_csv
from benchmarks.startup import COMMAND

NAMES = "segment", "spambase", "banana", "phoneme", "satimage", "penbased", "mnist5k"
"""The real sets of 2,000 to 11,000 rows."""
COSTS, WIDTHS = (0.1, 1, 10, 100, 1000), (1 / 9, 1 / 3, 1, 3, 9)
"""gamma is each of the widths over the number of features."""
MOST_DIFFERENCE = 0.002
"""Both solvers stop at a tolerance, which can move a few rows across the boundary."""
SCRIPT = """
import sys, pandas
from sklearn import model_selection, pipeline, preprocessing, svm
table = pandas.read_csv(sys.argv[1])
search = model_selection.GridSearchCV(
    pipeline.make_pipeline(preprocessing.StandardScaler(), svm.SVC()),
    dict(svc__C={}, svc__gamma={}),
    cv=model_selection.StratifiedKFold(5, shuffle=True, random_state={}),
)
search.fit(table.drop(columns="label").to_numpy(), table["label"].to_numpy())
print(search.cv_results_["mean_test_score"].tolist())
"""


def _accuracies(report: str) -> np.ndarray:
    return np.array([each["accuracy"] for each in json.loads(report)[0]["cv"]["table"]])


def search(rng: Generator, name: str) -> dict[str, Side]:
    """The toolkit's warm time is that of a second run."""
    folder, (X, y), seed = tempfile.TemporaryDirectory(), real_data.load(name), rng.integers(2**31)
    path, gammas = save_csv(folder.name, X, y), [width / X.shape[1] for width in WIDTHS]

    def python(*arguments: Any) -> str:
        command = [sys.executable, "-c", *map(str, arguments)]
        return subprocess.run(command, cwd=folder.name, capture_output=True, text=True, check=True).stdout

    options = "--scale", "--kernel", "rbf", "--C", *COSTS, "--gamma", *gammas, "--cv", 5, "--seed", seed
    script = SCRIPT.format(COSTS, gammas, seed)
    return {
        "toolkit": Side(lambda: python(COMMAND, "fit", path, *options, "--json"), _accuracies),
        "GridSearchCV": Side(lambda: python(script, path), json.loads),
    }


def same_accuracies(ours: Any, theirs: Any) -> bool:
    return bool(abs(ours - theirs).max() <= MOST_DIFFERENCE)


GROUPS = {"choosing": [Case(f"A 5 × 5 search on {name}", search, (name,), same_accuracies) for name in NAMES]}
