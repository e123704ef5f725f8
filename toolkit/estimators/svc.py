"""The SVM as an estimator."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any, Self

import numpy as np
from sklearn.utils import gen_batches
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from toolkit.checks import check_count, check_matrix, check_vector
from toolkit.dual.svm import svm
from toolkit.estimators.adapter import Adapter
from toolkit.kernels import QUERIES, check_kernel
from toolkit.results import Classifier, Status

TINY_PAIR = 64
"""A pair of classes this small is solved exactly whatever `tol` allows, since that costs next to nothing."""
BAND_SCORES = 2**22
"""The most pair scores that `SVC` holds at once, 32 MB: their number grows as the square of the classes'."""
GROUP_PAIRS = 128
"""Classes share one kernel product while they are in about so many pairs. Beyond, it is mostly zeros."""


class SVC(Adapter):
    """`tk.svm` on each pair of classes, with the parameters and attributes of `sklearn.svm.SVC`.

    These parameters differ from scikit-learn's.

    Args:
        C: None or infinity is a hard margin.
        kernel: "linear", "poly", "rbf" or a JAX function of two points.
        degree: At least 1.
        gamma: Above 0. "scale" uses the variance weighted by `sample_weight`.
        tol: None solves exactly, as does any value on a pair of up to 64 rows.
        max_iter: The most steps of this solver on each pair. -1 is the default budget of `tk.svm`.
        probability: Must be False. `CalibratedClassifierCV` gives probabilities.
        shrinking, cache_size, verbose, random_state: Accepted, with no effect.

    Example:
        >>> model = SVC(kernel="linear").fit([[-1], [1]], ["no", "yes"])
        >>> model.predict([[-3], [2]]).tolist()
        ['no', 'yes']
    """

    probability = False  # for a pickle that does not hold it

    def __init__(
        self,
        *,
        C: float | None = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float | None = 1e-3,
        cache_size: float = 200,
        class_weight: Any = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
    ) -> None:
        self.C, self.kernel, self.degree, self.gamma, self.coef0 = C, kernel, degree, gamma, coef0
        self.tol, self.class_weight, self.max_iter = tol, class_weight, max_iter
        self.decision_function_shape, self.break_ties = decision_function_shape, break_ties
        self.shrinking, self.cache_size, self.verbose = shrinking, cache_size, verbose
        self.probability, self.random_state = probability, random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if self.probability not in (False, "deprecated"):  # the latter is in scikit-learn's own get_params()
            raise ValueError(
                f"probability must be False, not {self.probability!r}. For predict_proba, use "
                "sklearn.calibration.CalibratedClassifierCV(SVC(), ensemble=False)."
            )
        if self.decision_function_shape not in ("ovr", "ovo"):
            raise ValueError(
                f'decision_function_shape must be "ovr" or "ovo", not {self.decision_function_shape!r}.'
            )
        X, y = self._checked(X, y)
        check_matrix(X)  # here, so that an error counts rows in X and not in a pair
        codes = self._find_classes(y)
        weights = self._sample_weights(sample_weight, codes)
        self.class_weight_ = self._class_weights(y)
        self._gamma = self.gamma
        if self.gamma == "scale":  # from all the classes, with a row of weight 2 counted as two rows
            deviations = X - np.average(X.mean(1), weights=weights)
            self._gamma = 1 / (np.average((deviations**2).sum(1), weights=weights) or 1)
        weights = weights * self.class_weight_[codes]
        options = {
            "C": self.C,
            "kernel": self.kernel,
            "gamma": self._gamma,
            "degree": self.degree,
            "coef0": self.coef0,
        }
        options |= {"max_steps": None if self.max_iter == -1 else check_count(self.max_iter, "max_iter")}

        # scikit-learn's layout: a row has a multiplier for each other class, and a pair's first is positive.
        pairs = list(combinations(range(len(self.classes_)), 2))
        dual, offsets = np.zeros((len(self.classes_) - 1, len(X))), np.zeros(len(pairs))
        counted = weights > 0
        present = np.isin(range(len(self.classes_)), codes[counted])
        fits, titles = {}, []
        for pair, (i, j) in enumerate(pairs):
            if not (present[i] and present[j]):  # the optimum is a constant, for the class that has weight
                offsets[pair] = int(present[i]) - int(present[j])
                continue
            rows = np.flatnonzero(counted & ((codes == i) | (codes == j)))
            first = codes[rows] == i
            tol = None if len(rows) <= TINY_PAIR else self.tol
            fit = svm(X[rows], first, sample_weight=weights[rows], tol=tol, **options)
            titles.append(f"Class {self.classes_[i]} against {self.classes_[j]}")
            if fit.status == Status.NOT_SEPARABLE:
                raise ValueError(f"{titles[-1]} is not separable, so it has no hard margin. Give a finite C.")
            dual[np.where(first, j - 1, i), rows] = fit.alpha * fit.signs
            offsets[pair] = fit.offset
            fits[pair] = replace(fit, X=None)
        support = np.flatnonzero(dual.any(0))
        sign = -1 if len(pairs) == 1 else 1  # but with two classes, the second is
        self.support_ = support[codes[support].argsort(stable=True)].astype(np.int32)
        self.support_vectors_ = X[self.support_]
        self.n_support_ = np.bincount(codes[support], minlength=len(self.classes_)).astype(np.int32)
        self.dual_coef_ = sign * dual[:, self.support_]
        self.intercept_ = sign * offsets
        self._weights = None
        if self.kernel == "linear":
            self._weights = np.zeros((len(pairs), X.shape[1]))
            self._weights[list(fits)] = sign * np.array([fit.w for fit in fits.values()])
        self.n_iter_ = np.zeros(len(pairs), np.int32)
        self.n_iter_[list(fits)] = [max(fit.steps, 1) for fit in fits.values()]
        self.shape_fit_ = X.shape
        self.fit_status_ = int(any(fit.status != Status.CONVERGED for fit in fits.values()))
        self._record(list(fits.values()), titles, "max_iter")
        self.status_ = [fits[pair].status if pair in fits else Status.CONVERGED for pair in range(len(pairs))]
        return self

    def _sample_weights(self, sample_weight: Any, codes: np.ndarray) -> np.ndarray:
        given = 1 if sample_weight is None else sample_weight
        weights = check_vector(given, "sample_weight", len(codes), "one per row", scalar=True)
        if weights.min() < 0:
            raise ValueError(
                f"sample_weight cannot be negative, but is {weights.min():g} in row {weights.argmin()}. "
                "A weight of 0 leaves a row out."
            )
        left = self.classes_[np.unique(codes[weights > 0])].tolist()
        if not left:
            raise ValueError("sample_weight is zero in every row.")
        if len(left) == 1:
            raise ValueError(f"sample_weight is zero outside class {left[0]!r}, and two classes are needed.")
        return weights

    def _class_weights(self, y: np.ndarray) -> np.ndarray:
        weights = compute_class_weight(self.class_weight, classes=self.classes_, y=y)
        for label, weight in zip(self.classes_.tolist(), weights):
            if not 0 < weight < np.inf:
                raise ValueError(
                    f"class_weight must be positive and finite, but is {weight:g} for class {label!r}."
                )
        return weights

    @property
    def coef_(self) -> np.ndarray:
        check_is_fitted(self, "intercept_")
        if self._weights is None:
            raise AttributeError("coef_ exists only for a linear kernel.")
        weights = self._weights.view()
        weights.flags.writeable = False  # a change would leave dual_coef_ describing another classifier
        return weights

    def _advice(self, result: Classifier, budget: str) -> str:
        if result.status == Status.MAX_STEPS:  # the fit's own advice names keywords that only `tk.svm` has
            return f"Raise {budget}, or scale the columns with StandardScaler."
        return result.advice

    def _support_by_group(self) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For a few classes at a time: their support, the pairs that they are in, and its coefficients."""
        count = len(self.classes_)
        first, second = np.triu_indices(count, 1)
        codes = np.repeat(np.arange(count), self.n_support_)
        size = max(GROUP_PAIRS // count, 1)
        for group in np.unique(codes // size):
            rows, pairs = codes // size == group, (first // size == group) | (second // size == group)
            own, dual, i, j = codes[rows, None], self.dual_coef_[:, rows], first[pairs], second[pairs]
            yield self.support_vectors_[rows], pairs, (own == i) * dual[j - 1].T + (own == j) * dual[i].T

    def _pair_scores(self, X: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Each band of X's rows, and its scores with one row per pair of classes."""
        kernel = check_kernel(self.kernel, self.support_vectors_, self._gamma, self.degree, self.coef0)
        groups = list(self._support_by_group()) if self._weights is None else []
        most = max(BAND_SCORES // len(self.intercept_), 1)
        height = max((size for size in QUERIES if size <= most), default=most)  # which needs no padding
        for band in gen_batches(len(X), height):
            points = X[band]
            scores = np.repeat(self.intercept_[:, None], len(points), axis=1)
            if self._weights is not None:
                scores += self._weights @ points.T
            for support, pairs, coefficients in groups:
                scores[pairs] += kernel.expansion(points, support, coefficients).T
            yield band, scores

    def _net(self, values: np.ndarray) -> np.ndarray:
        """For each class, the sum over the pairs where it is first, less the sum where it is second."""
        count = len(self.classes_)
        net, start = np.zeros((count, values.shape[1])), 0
        for code in range(count - 1):
            against_later = values[start : start + count - 1 - code]
            net[code] += against_later.sum(0)
            net[code + 1 :] -= against_later
            start += len(against_later)
        return net

    def _votes(self, first_wins: np.ndarray) -> np.ndarray:
        """How many pairs each class wins. Class k is second in k pairs, and `_net` takes off its losses."""
        return self._net(first_wins) + np.arange(len(self.classes_))[:, None]

    def _against_the_rest(self, scores: np.ndarray) -> np.ndarray:
        votes, sums = self._votes(scores >= 0), self._net(scores)  # scikit-learn gives 0 to the first class
        return votes + sums / (3 * (abs(sums) + 1))  # within a third of a vote, so that it only breaks ties

    def _winners(self, scores: np.ndarray) -> np.ndarray:
        if len(self.classes_) == 2:
            return scores[0] >= 0
        if self.break_ties:
            return self._against_the_rest(scores).argmax(0)
        return self._votes(scores > 0).argmax(0)  # LIBSVM gives 0 to the second class

    def decision_function(self, X: Any) -> np.ndarray:
        X = self._checked(X)
        by_class = self.decision_function_shape == "ovr" and len(self.classes_) > 2
        result = np.empty((len(X), len(self.classes_ if by_class else self.intercept_)))
        for band, scores in self._pair_scores(X):
            result[band] = (self._against_the_rest(scores) if by_class else scores).T
        return result[:, 0] if len(self.classes_) == 2 else result

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "intercept_")
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError('break_ties must be False when decision_function_shape is "ovo".')
        X = self._checked(X)
        codes = np.empty(len(X), int)
        for band, scores in self._pair_scores(X):
            codes[band] = self._winners(scores)
        return self.classes_[codes]
