"""The SVM as an estimator."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from toolkit import sparse
from toolkit.checks import check_count, check_matrix, check_sample_weight, check_sparse
from toolkit.dual.multiclass import MulticlassFit
from toolkit.dual.svm import svm
from toolkit.dual.voting import Machines, class_scores, votes
from toolkit.estimators.adapter import Adapter
from toolkit.kernels import Kernel, check_kernel, scale_gamma
from toolkit.results import Classifier, Status, reworded

TINY_PAIR, EXACT_CLASSES = 64, 10
"""So few pairs of so few rows are solved exactly whatever `tol` allows, since that costs next to nothing."""


def _dense(X: Any) -> Any:
    return X.toarray() if issparse(X) else X


def _takes_matrices(kernel: Any, X: Any) -> bool:
    """Whether it is a function as scikit-learn has them, and not a JAX function of two points."""
    if not callable(kernel):
        return False
    if issparse(X) and sparse.is_worthwhile(X):  # a function of two points would need it dense
        return True
    try:
        check_kernel(kernel, X, None, None, None)
    except Exception:  # whatever a function of matrices makes of two traced points
        return True
    return False


def _gram(kernel: Any, A: Any, B: Any) -> np.ndarray:
    K, shape = _dense(kernel(A, B)), (A.shape[0], B.shape[0])
    if np.shape(K) != shape:
        raise ValueError(
            f"The kernel gave shape {np.shape(K)} for two matrices, and not {shape}. "
            "A function of two points must be written with jax.numpy, and return one number."
        )
    return check_matrix(K, "The kernel's matrix")


class SVC(Adapter):
    """`tk.svm` on each pair of classes, with the parameters and attributes of `sklearn.svm.SVC`.

    These parameters differ from scikit-learn's.

    Args:
        C: None or infinity is a hard margin.
        kernel: "linear", "poly", "rbf", "sigmoid", "precomputed", a function of two matrices, or a JAX
            function of two points.
        degree: At least 1.
        gamma: Above 0. "scale" uses the variance weighted by `sample_weight`.
        tol: None solves exactly, as does any value for up to 10 classes whose pairs have up to 64 rows.
        max_iter: The most steps of this solver on each pair. -1 is the default budget of `tk.svm`.
        probability: Must be False. `CalibratedClassifierCV` gives probabilities.
        shrinking, cache_size, verbose, random_state: Accepted, with no effect.

    Example:
        >>> model = SVC(kernel="linear").fit([[-1], [1]], ["no", "yes"])
        >>> model.predict([[-3], [2]]).tolist()
        ['no', 'yes']
    """

    probability, _on_matrices, _monomials = False, False, None  # for a pickle that does not hold them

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
        X = check_sparse(X) if issparse(X) and self.kernel != "precomputed" else check_matrix(X)
        codes = self._find_classes(y)
        weights = self._sample_weights(sample_weight, codes)
        self.class_weight_ = self._class_weights(y)
        self._on_matrices = _takes_matrices(self.kernel, X)
        scales = self.gamma == "scale" and self.kernel in ("poly", "rbf", "sigmoid")
        self._gamma = scale_gamma(X, None if sample_weight is None else weights) if scales else self.gamma
        weights = weights * self.class_weight_[codes]

        counted = np.flatnonzero(weights)
        sizes = np.sort(np.bincount(codes[counted]))
        if self._on_matrices:
            rows = _gram(self.kernel, X[counted], X[counted])
        elif self.kernel == "precomputed" and X.shape[0] == X.shape[1] > len(counted):
            rows = X[counted[:, None], counted]
        else:
            rows = X if len(counted) == len(y) or self.kernel == "precomputed" else X[counted]
        fit = svm(
            rows,
            codes[counted],
            C=self.C,
            kernel="precomputed" if self._on_matrices else self.kernel,
            gamma=self._gamma,
            degree=self.degree,
            coef0=self.coef0,
            sample_weight=weights[counted],
            tol=None if len(sizes) <= EXACT_CLASSES and sizes[-2:].sum() <= TINY_PAIR else self.tol,
            max_steps=None if self.max_iter == -1 else check_count(self.max_iter, "max_iter"),
            multiclass="ovo",
        )
        worst = int(np.argmax(fit.statuses == fit.status))
        title = "Class {} against {}".format(*self.classes_[list(fit.scheme.classes_of(worst, fit.classes))])
        if fit.status == Status.NOT_SEPARABLE:
            raise ValueError(f"{title} is not separable, so it has no hard margin. Give a finite C.")
        self._keep(fit, X, counted, codes)
        if fit.status != Status.CONVERGED:
            self._warn(title, fit.fit_of(worst), "max_iter")
        return self

    def _keep(self, fit: MulticlassFit, X: Any, counted: np.ndarray, codes: np.ndarray) -> None:
        """Set scikit-learn's attributes, with room for any class that was left out for having no weight."""
        count, fitted, (support, machines) = len(self.classes_), np.array(fit.classes), fit.machines()
        present, (first, second) = np.bincount(fitted, minlength=count) > 0, np.tri(count, k=-1).T.nonzero()
        solved = present[first] & present[second]
        sign = -1 if count == 2 else 1  # a pair's first class is positive, but with two classes the second is

        self.support_ = counted[support].astype(np.int32)
        self.support_vectors_ = np.empty((0, 0)) if self.kernel == "precomputed" else X[self.support_]
        own = codes[self.support_, None]
        self.n_support_ = np.bincount(own[:, 0], minlength=count).astype(np.int32)
        columns = np.where(fitted[:-1] < own, fitted[:-1], fitted[1:] - 1)
        dual = np.zeros((count - 1, len(support)))
        np.put_along_axis(dual.T, columns, sign * machines.coefficients, axis=1)
        self.dual_coef_ = type(X)(dual) if issparse(X) else dual
        # Against a class without weight, the optimum is a constant.
        self.intercept_ = 1.0 * present[first] - present[second]
        self.intercept_[solved] = sign * machines.offsets
        self._weights, self._monomials = None, machines.monomials
        if machines.weights is not None:
            spread = csr_array(
                (np.full(solved.sum(), sign), np.arange(solved.sum()), np.r_[0, solved.cumsum()])
            )
            weights = spread @ machines.weights
            self._weights = type(X)(weights) if issparse(X) and self.kernel == "linear" else weights

        self.n_iter_, statuses = np.zeros((2, len(solved)), np.int32)
        self.n_iter_[solved], statuses[solved] = np.maximum(fit.found.steps, 1), fit.statuses
        self.status_ = np.array(list(Status), object)[statuses].tolist()
        self.shape_fit_, self.fit_status_ = X.shape, int(fit.status != Status.CONVERGED)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def _sample_weights(self, sample_weight: Any, codes: np.ndarray) -> np.ndarray:
        weights = check_sample_weight(sample_weight, len(codes))
        left = self.classes_[np.bincount(codes, weights) > 0].tolist()
        if not left:
            raise ValueError("sample_weight is zero in every row.")
        if len(left) == 1:
            raise ValueError(f"sample_weight is zero outside class {left[0]!r}, and two classes are needed.")
        return weights

    def _class_weights(self, y: np.ndarray) -> np.ndarray:
        if self.class_weight is None:
            return np.ones(len(self.classes_))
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
        if self._weights is None or self._monomials:
            raise AttributeError("coef_ exists only for a linear kernel.")
        if issparse(self._weights):
            return self._weights.copy()
        weights = self._weights.view()
        weights.flags.writeable = False  # a change would leave dual_coef_ describing another classifier
        return weights

    def _advice(self, result: Classifier, budget: str) -> str:
        if result.status == Status.MAX_STEPS:  # the fit's own advice names keywords that only `tk.svm` has
            return f"Raise {budget}, or scale the columns with StandardScaler."
        return reworded(result.advice, {"scale=True": "scale the columns with StandardScaler"})

    def _pair_scores(self, X: Any) -> Iterator[np.ndarray]:
        """For each band of X's rows, its scores with one row per pair of classes."""
        support, kernel = self.support_vectors_, Kernel(name="precomputed")
        if self._on_matrices:
            X, support = _gram(self.kernel, X, support), np.arange(len(self.support_))
        elif self.kernel == "precomputed":
            X, support = check_matrix(X), self.support_
        else:
            kernel = check_kernel(self.kernel, support, self._gamma, self.degree, self.coef0)
            if issparse(support) and (callable(self.kernel) or not sparse.is_worthwhile(support)):
                support = _dense(support)
        return Machines(
            kernel=kernel,
            support=support,
            coefficients=_dense(self.dual_coef_).T,
            counts=tuple(self.n_support_.tolist()) if len(self.classes_) > 2 else None,
            offsets=self.intercept_,
            weights=self._weights,
            monomials=self._monomials,
        ).scores(X)

    def _winners(self, scores: np.ndarray) -> np.ndarray:
        if len(self.classes_) == 2:
            return (scores[0] >= 0).astype(int)
        if self.break_ties:
            return class_scores(scores, len(self.classes_)).argmax(0)
        return votes(scores > 0, len(self.classes_)).argmax(0)  # LIBSVM gives 0 to the second class

    def decision_function(self, X: Any) -> np.ndarray:
        bands, count = self._pair_scores(self._checked(X)), len(self.classes_)
        by_class = self.decision_function_shape == "ovr" and count > 2
        scores = np.concatenate([(class_scores(band, count) if by_class else band).T for band in bands])
        return scores[:, 0] if count == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "intercept_")
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError('break_ties must be False when decision_function_shape is "ovo".')
        bands = self._pair_scores(self._checked(X))
        return self.classes_[np.concatenate([self._winners(band) for band in bands])]
