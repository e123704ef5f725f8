"""`save`: from each kind of result, the part that predicts."""

import math
import warnings
from typing import Any

import jax
import numpy as np

from toolkit import criteria
from toolkit.algorithms.kernel_perceptron import KernelRun
from toolkit.algorithms.machines import LinearMachine
from toolkit.algorithms.pairwise import PairwiseRuns
from toolkit.checks import check_concrete, check_flag, check_single, is_sparse
from toolkit.descent.losses import shape_of
from toolkit.descent.run import Run
from toolkit.dual.fit import Fit
from toolkit.dual.multiclass import MulticlassFit
from toolkit.dual.voting import Machines
from toolkit.files.data import Schema
from toolkit.kernels import Kernel
from toolkit.lines import Line
from toolkit.results import Classifier, Status
from toolkit.runtime import Array, Ordinary
from toolkit.scaling import Scaling
from toolkit.storage import archive, record
from toolkit.storage.model import LOSSES, Model, features_only
from toolkit.storage.output import Place

Parts = dict[str, Any]
"""Fields of a `Model`. Its `features` are those that the result takes, with any products."""


def _hyperplanes(weights: Array, offset: Array) -> Parts:
    return {"features": weights.shape[-1], "w": weights, "offset": offset}


def _expansion(
    kernel: Kernel, scaling: Scaling | None, rows: Array, coefficients: Array, offset: Array
) -> Parts:
    """`rows` are the training rows as the kernel takes them."""
    if kernel.name == "precomputed":
        return _hyperplanes(coefficients, offset)
    used = Ordinary().rows_in_use(coefficients)
    support = {"support": rows[used], "coefficients": coefficients[used]}
    return {"features": rows.shape[1], "kernel": kernel, "scaling": scaling, "offset": offset, **support}


def _of_fit(fit: Fit) -> Parts:
    if fit.w is not None:
        return _hyperplanes(fit.w, fit.offset)
    parts = _expansion(fit.kernel, fit.scaling, fit.scaled(fit.X), fit.alpha * fit.signs, fit.offset)
    if fit.monomials is not None:
        parts |= {"monomials": fit.monomials, "w": fit.coefficients, "support": None, "coefficients": None}
    return parts


def _of_many(machines: Machines, features: int, pairwise: bool) -> Parts:
    parts = {"features": features, "kernel": machines.kernel, "offset": machines.offsets}
    parts |= {
        "decision": "votes" if pairwise else "largest",
        "w": machines.weights,
        "monomials": machines.monomials,
    }
    if machines.weights is None:
        parts |= {
            "support": machines.support,
            "coefficients": machines.coefficients,
            "counts": machines.counts,
        }
    return parts


def _loss(loss: tuple[Any, Any] | None) -> tuple[str, float] | None:
    """The criterion's name and b, if they give probabilities."""
    if loss is None or not all(shape_of(*loss)):
        return None
    for name in LOSSES:
        if getattr(loss[0], "func", None) is getattr(criteria, name):
            return name, float(loss[1])
    message = "A model file holds no code, so the loaded model will lack your criterion's predict_proba."
    warnings.warn(message, stacklevel=4)
    return None


def _parts(result: Classifier) -> Parts:
    match result:
        case KernelRun():
            return _expansion(result.kernel, result.columns, result.X, result.a[1:], result.a[0])
        case Run():
            return _hyperplanes(result.weights, result.offset) | {"loss": _loss(result.loss)}
        case Line():
            return _hyperplanes(result.weights, result.offset)
        case LinearMachine():
            return _hyperplanes(result.weights, result.offset) | {"decision": "largest"}
        case Fit():
            return _of_fit(result)
        case MulticlassFit():
            parts = _of_many(result.machines()[1], result.task.X.shape[1], result.scheme.pairwise)
            return parts | {"scaling": result.task.scaling}
        case PairwiseRuns():
            return _of_many(result.machines(), result.X.shape[1], True) | {"loss": _loss(result.loss)}
    raise ValueError(f"A model file cannot hold a {type(result).__name__}.")


def _check_result(result: Any) -> Status | None:
    """Its status, if it is one classifier that can predict."""
    if not isinstance(result, Classifier):
        advice = " Pickle a scikit-learn estimator." * hasattr(result, "get_params")
        raise ValueError(
            f"save takes a classifier such as tk.svm gives, not a {type(result).__name__}.{advice}"
        )
    check_concrete(result, "A traced result has no values to save. Return it from jit, vmap or grad first.")
    check_single(np.ndim(result.offset if isinstance(result, Line) else result.status) > 0)
    status = None if result.status is None else Status(int(result.status))
    if status == Status.NOT_SEPARABLE and isinstance(result, Fit | MulticlassFit):
        raise ValueError(
            "The classes are not separable, so there is no classifier to save. Give the SVM a C."
        )
    return status


def _classes(result: Classifier) -> tuple[Any, ...]:
    classes = tuple(each.item() if hasattr(each, "item") else each for each in result.classes)
    for each in classes:
        if type(each) not in record.LABEL_TYPES:
            raise ValueError(f"A model's classes must be text, numbers or booleans, not {each!r}.")
    return classes


def _model(
    result: Classifier, status: Status | None, parts: Parts, data: Schema | None, quadratic: bool
) -> Model:
    features = width = parts["features"]
    if quadratic:
        features = (math.isqrt(9 + 8 * width) - 3) // 2
        if features * (features + 3) != 2 * width:
            raise ValueError(f"The result has {width} features, which datasets.quadratic never gives.")
    if data is not None and len(data.features) != features:
        raise ValueError(f"The result takes {features} feature(s), but data has {len(data.features)}.")
    if result.names and not quadratic:
        if data is not None and data.features != list(result.names):
            raise ValueError("data's features are not the columns that the result was trained on.")
        data = data or features_only(result.names, header=True)
    parts |= {"features": features, "table": data, "quadratic": quadratic}
    return Model(name=result.name, classes=_classes(result), status=status, **parts)


def save(result: Any, path: Place, *, data: Schema | None = None, quadratic: bool = False) -> None:
    """Write a classifier to a file that holds no code, for `load` and `toolkit predict`.

    The file appears whole or not at all. It may replace an earlier model, but no other file.

    Args:
        result: Any classifier of the toolkit, apart from one with a kernel function of your own.
        path: The file to write.
        data: What `read` gave. With its columns and words, the model can read other files in the same way.
        quadratic: Whether it was trained on `datasets.quadratic(X)`. The model will then take X itself.

    >>> X, labels = tk.datasets.three_patterns()
    >>> tk.save(tk.perceptron(X, labels), "three.model")
    >>> tk.load("three.model").predict(X).tolist()
    [1, 1, -1]
    """
    if not isinstance(data, Schema | None):
        raise ValueError(f"data must be what tk.read gives, not a {type(data).__name__}.")
    status, quadratic = _check_result(result), check_flag(quadratic, "quadratic")
    if isinstance(result, Model):
        if data is not None or quadratic:
            raise ValueError("A loaded model has its columns already. Leave out data and quadratic.")
        model = result
    else:
        model = _model(result, status, _parts(jax.device_get(result)), data, quadratic)
    if model.kernel and model.kernel.function is not None:
        raise ValueError(
            'A model file holds no code, so it cannot hold your kernel. Train with kernel="precomputed".'
        )
    fields, arrays = record.from_model(model)
    if not all(np.isfinite(array.data if is_sparse(array) else array).all() for array in arrays.values()):
        raise ValueError("The weights are not finite, so there is no classifier to save.")
    archive.write(path, fields, arrays)
