"""The descent procedures as estimators."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from toolkit import criteria
from toolkit.algorithms.gradient import descend
from toolkit.algorithms.perceptrons import perceptron
from toolkit.descent.run import Run
from toolkit.estimators.adapter import Adapter


class _Descent(Adapter):
    """A procedure whose keywords are the parameters, run on each class against the rest."""

    _procedure: Callable[..., Run]

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._checked(X, y)
        codes = self._find_classes(y)
        positives = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        options = self.get_params(deep=False)
        runs = [self._procedure(X=X, labels=codes == code, record=False, **options) for code in positives]
        self.coef_ = np.array([run.weights for run in runs])
        self.intercept_ = np.array([run.offset for run in runs])
        self.n_iter_ = max(run.epochs for run in runs)
        self._record(
            runs, [f"Class {self.classes_[code]} against the rest" for code in positives], "max_epochs"
        )
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        scores = self._checked(X) @ self.coef_.T + self.intercept_
        return scores[:, 0] if len(self.classes_) == 2 else scores


class Perceptron(_Descent):
    """`tk.perceptron`, with its keywords as parameters."""

    _procedure = staticmethod(perceptron)

    def __init__(
        self,
        *,
        b: float = 0,
        rate: Any = 1,
        batch: bool = False,
        max_epochs: int = 1000,
        offset: bool = True,
        seed: int | None = None,
    ) -> None:
        self.b, self.rate, self.batch = b, rate, batch
        self.max_epochs, self.offset, self.seed = max_epochs, offset, seed


class CriterionClassifier(_Descent):
    """`tk.descend` on any criterion."""

    _procedure = staticmethod(descend)

    def __init__(
        self,
        criterion: criteria.Criterion = criteria.logistic,
        *,
        b: float = 1,
        rate: Any = None,
        batch: bool | None = None,
        max_epochs: int = 1000,
        tol: float | None = None,
        offset: bool = True,
        seed: int | None = None,
    ) -> None:
        self.criterion, self.b, self.rate, self.batch = criterion, b, rate, batch
        self.max_epochs, self.tol, self.offset, self.seed = max_epochs, tol, offset, seed
