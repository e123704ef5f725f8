import json

import numpy as np
import pandas as pd
import pytest

from toolkit.cli import main


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fit(folder, capsys):
    def fit(command):
        status = main(["fit", *command.split()])
        out, err = capsys.readouterr()
        assert (status, err) == (0, "")
        return json.loads(out, parse_constant=pytest.fail) if "--json" in command else out

    return fit


@pytest.fixture
def staff(folder):
    """Writes years and salaries, in classes that overlap. Up to 32 rows share one compiled shape."""

    def staff(*sizes, path="staff.csv"):
        rng = np.random.default_rng(len(sizes))
        codes = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
        X = (rng.normal(size=(len(codes), 2)) + np.c_[codes % 2, codes // 2]) * [8, 9000] + [1990, 50_000]
        labels = np.array([f"grade {code:02}" for code in codes])
        pd.DataFrame(X.round(), columns=["year", "salary"]).assign(label=labels).to_csv(path, index=False)
        return X.round(), labels

    return staff
