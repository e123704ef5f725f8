"""The descent procedures as estimators."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from toolkit import criteria
from toolkit.algorithms.gradient import descend, newton
from toolkit.algorithms.perceptrons import perceptron
from toolkit.checks import check_vector
from toolkit.descent.losses import check_gives_probabilities, probabilities, shape_of
from toolkit.descent.run import Run
from toolkit.estimators.adapter import Adapter
from toolkit.runtime import as_criterion


class _Descent(Adapter):
    """A procedure whose keywords are the parameters, run on each class against the rest."""

    scale: bool = False

    def _procedure(self) -> Callable[..., Run]:
        """The function of X and the labels."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._checked(X, y)
        codes = self._find_classes(y)
        positives = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        procedure = self._procedure()
        runs = [procedure(X=X, labels=codes == code, record=False) for code in positives]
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

    def __init__(
        self,
        *,
        b: float = 0,
        rate: Any = 1,
        batch: bool | str = False,
        max_epochs: int = 1000,
        offset: bool = True,
        scale: bool = False,
        seed: int | None = None,
    ) -> None:
        self.b, self.rate, self.batch = b, rate, batch
        self.max_epochs, self.offset, self.scale, self.seed = max_epochs, offset, scale, seed

    def _procedure(self) -> Callable[..., Run]:
        return partial(perceptron, **self.get_params(deep=False))


class NoProbabilities(ValueError, AttributeError):
    """As an AttributeError, it tells scikit-learn's meta-estimators to use `decision_function`."""


class CriterionClassifier(_Descent):
    """The minimum of any criterion, by `tk.newton`. Given a rate or a loss with a kink, it is `tk.descend`.

    By default b is 0 for the logistic loss, which makes it logistic regression, and 1 for any other.
    """

    penalty: float = 0

    def __init__(
        self,
        criterion: criteria.Criterion = criteria.logistic,
        *,
        b: float | None = None,
        penalty: float = 0,
        rate: Any = None,
        batch: bool | str | None = None,
        max_epochs: int = 1000,
        tol: float | None = None,
        offset: bool = True,
        scale: bool = False,
        seed: int | None = None,
    ) -> None:
        self.criterion, self.b, self.penalty, self.rate, self.batch = criterion, b, penalty, rate, batch
        self.max_epochs, self.tol, self.offset, self.scale, self.seed = max_epochs, tol, offset, scale, seed

    def _target(self) -> Any:
        return float(self.criterion is not criteria.logistic) if self.b is None else self.b

    def _loss(self) -> tuple[criteria.Criterion, float]:
        """The criterion, ready for compiled code, and the first row's b."""
        b = check_vector(np.ravel(self._target())[:1], "b", 1, "a number")[0]
        return as_criterion(self.criterion), b

    def _procedure(self) -> Callable[..., Run]:
        options = self.get_params(deep=False) | {"b": self._target()}
        if self.rate is not None or not shape_of(*self._loss()).smooth:
            return partial(descend, **options)
        del options["rate"], options["batch"], options["seed"]
        return partial(newton, **options)

    @property
    def predict_proba(self) -> Callable[[Any], np.ndarray]:
        """One column per class, from the loss as in `Run.predict_proba`. With more than two classes, each
        one's probability against the rest is divided by their sum."""
        try:
            check_gives_probabilities(*self._loss())
        except ValueError as error:
            raise NoProbabilities(str(error)) from None

        def predict_proba(X: Any) -> np.ndarray:
            chances = probabilities(*self._loss(), self.decision_function(X))
            if len(self.classes_) == 2:
                return chances
            own = np.maximum(chances[..., 1], np.finfo(float).tiny)  # every class may have been clipped to 0
            return own / own.sum(1, keepdims=True)

        return predict_proba
