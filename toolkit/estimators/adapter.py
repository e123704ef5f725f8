"""What every estimator shares."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from toolkit.results import Classifier, Status


class Adapter(ClassifierMixin, BaseEstimator):
    """scikit-learn's input checks and warnings, around one or more two-class results."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _checked(self, X: Any, *y: Any) -> Any:
        """X, or X and y for training, in float64. A sparse X stays so."""
        if not y:
            check_is_fitted(self, "intercept_")
            return validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        X, labels = validate_data(self, X, *y, accept_sparse="csr", dtype=np.float64)
        if labels.dtype.kind not in "biu":  # whole numbers are always classes
            check_classification_targets(labels)
        return X, labels

    def _find_classes(self, y: np.ndarray) -> np.ndarray:
        """Set `classes_`, and return each row's index into it."""
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"y has only one class, {self.classes_.tolist()[0]!r}, and two are needed.")
        return codes

    def _record(self, results: Sequence[Classifier], titles: Sequence[str], budget: str) -> None:
        self.status_ = [result.status for result in results]
        failed = [pair for pair in zip(titles, results) if pair[1].status != Status.CONVERGED]
        if failed:
            self._warn(*failed[0], budget)

    def _warn(self, title: str, result: Classifier, budget: str) -> None:
        """Of the first result that did not converge, once `status_` is set."""
        more = sum(status != Status.CONVERGED for status in self.status_) - 1
        others = f" So did {more} more of the {len(self.status_)} problems." * (more > 0)
        message = f"{title} stopped short, with {result.status}.{others} {self._advice(result, budget)}"
        warnings.warn(message, ConvergenceWarning, stacklevel=4)

    def _advice(self, result: Classifier, budget: str) -> str:
        return result.advice + f" The budget is {budget}." * (result.status == Status.MAX_STEPS)

    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]
