"""A model as a record and arrays, in the fields of docs/models.md, and back."""

import math
from typing import Any

import numpy as np

from toolkit.checks import is_sparse
from toolkit.checks.matrices import MAX_COLUMNS
from toolkit.dual.monomials import FEW_TERMS, Monomials
from toolkit.files.data import Schema
from toolkit.kernels import NAMES, Kernel
from toolkit.kernels.formulas import bits_for
from toolkit.results import Status
from toolkit.scaling import Scaling
from toolkit.storage.model import LOSSES, Model

LABEL_TYPES = (str, bool, int, float)


def from_model(model: Model) -> tuple[dict[str, Any], dict[str, Any]]:
    record: dict[str, Any] = {
        "name": model.name,
        "status": None if model.status is None else model.status.name,
        "classes": list(model.classes),
        "features": model.features,
        "quadratic": model.quadratic,
        "decision": model.decision,
    }
    arrays = {"offset": model.offset, "weights": model.w}
    arrays |= {"support": model.support, "coefficients": model.coefficients}
    if scaling := model.scaling:
        arrays |= {"centre": scaling.centre, "spread": scaling.spread}
    if kernel := model.kernel:
        numbers = {"gamma": float(kernel.gamma), "coef0": float(kernel.coef0), "degree": int(kernel.degree)}
        record["kernel"] = {"name": kernel.name, **numbers}
    if model.monomials:
        record["homogeneous"] = model.monomials.homogeneous
    if model.counts:
        record["counts"] = model.counts
    if model.loss:
        record["loss"] = {"criterion": model.loss[0], "b": model.loss[1]}
    if table := model.table:
        sources = [{"name": name, "words": words} for name, words in table.sources.items()]
        record["table"] = {
            "columns": table.columns,
            "header": table.header,
            "label": table.label,
            "sources": sources,
        }
    return record, {name: _portable(array) for name, array in arrays.items() if array is not None}


def _portable(array: Any) -> Any:
    """The order in memory is kept, since it decides the order of a product's sums."""
    if is_sparse(array):
        return array.tocsr()
    array = np.asarray(array)
    return array.astype("<f8" if array.dtype.kind == "f" else "<i8", copy=False)


def _need(holds: Any, field: str) -> None:
    if not holds:
        raise ValueError(f"it has a wrong value for {field}")


def _field(record: dict[str, Any], name: str, kind: type) -> Any:
    value = record[name]
    _need(type(value) is kind and (kind is not float or math.isfinite(record[name])), name)
    return value


def _list(record: dict[str, Any], name: str, *kinds: type) -> list[Any]:
    _need(all(type(item) in kinds for item in _field(record, name, list)), name)
    return record[name]


def _kernel(record: dict[str, Any]) -> Kernel:
    name, degree = record["name"], _field(record, "degree", int)
    _need(name in (*NAMES, "precomputed") and 0 < degree < 2**31, "kernel")
    gamma, coef0 = _field(record, "gamma", float), _field(record, "coef0", float)
    return Kernel(name=name, gamma=gamma, coef0=coef0, degree=degree, degree_bits=bits_for(degree))


def _schema(record: dict[str, Any]) -> Schema:
    sources = {each["name"]: _list(each, "words", str) for each in record["sources"]}
    columns, label = _list(record, "columns", str), _field(record, "label", str)
    _need({*sources, label} <= {*columns, ""}, "table")
    return Schema(columns=columns, header=_field(record, "header", bool), label=label, sources=sources)


def _shapes(model: Model, width: int) -> dict[str, tuple[int, ...]]:
    """The arrays that a model with this record has. `width` counts the features and any products."""
    classes, precomputed = len(model.classes), model.kernel and model.kernel.name == "precomputed"
    scores = {"sign": (), "largest": (classes,), "votes": (math.comb(classes, 2),)}[model.decision]
    shapes = {"offset": scores} | dict.fromkeys(("centre", "spread") if model.scaling else (), (width,))
    if model.kernel is None or model.support is None:
        return shapes | {"weights": (*scores, model.monomials.count if model.monomials else width)}
    rows = sum(model.counts or ()) if model.decision == "votes" else model.support.shape[0]
    columns = (classes - 1,) if model.decision == "votes" else scores
    return shapes | {"support": (rows,) if precomputed else (rows, width), "coefficients": (rows, *columns)}


def _classes(record: dict[str, Any]) -> tuple[Any, ...]:
    classes = _list(record, "classes", *LABEL_TYPES)
    _need(len(set(classes)) == len(classes) and len({type(each) is str for each in classes}) == 1, "classes")
    _need(len(classes) == 2 if record["decision"] == "sign" else len(classes) >= 2, "classes")
    return tuple(classes)


def _check_form(model: Model, width: int) -> None:
    """That the fields make one of the sums and decisions that the format has."""
    kernel, voting = model.kernel and model.kernel.name, model.decision == "votes"
    _need(kernel or not voting, "decision")
    _need(not model.loss or (model.loss[0] in LOSSES and model.decision != "largest"), "loss")
    if model.counts is not None:
        _need(voting and len(model.counts) == len(model.classes) and min(model.counts) >= 0, "counts")
    if model.monomials:
        _need(kernel == "poly" and model.monomials.degree <= 2 * FEW_TERMS and model.w is not None, "kernel")
    elif kernel and model.w is not None:
        _need(kernel == "linear" and model.decision != "sign", "kernel")
    elif kernel == "precomputed":
        rows = np.asarray(model.support)
        _need(rows.dtype.kind == "i" and 0 <= rows.min() <= rows.max() < width, "support")


def to_model(record: dict[str, Any], arrays: dict[str, Any]) -> Model:
    """Anything that does not fit the format raises here, and not in a later prediction."""
    features, quadratic = _field(record, "features", int), _field(record, "quadratic", bool)
    table = _schema(record["table"]) if "table" in record else None
    _need(0 < features <= MAX_COLUMNS and (table is None or len(table.features) == features), "features")
    width = features * (features + 3) // 2 if quadratic else features
    kernel, monomials, loss = _kernel(record["kernel"]) if "kernel" in record else None, None, None
    if kernel and "homogeneous" in record:
        monomials = Monomials(width, kernel.degree, _field(record, "homogeneous", bool))
    if "loss" in record:
        loss = record["loss"]["criterion"], _field(record["loss"], "b", float)
    model = Model(
        name=_field(record, "name", str),
        status=None if record["status"] is None else Status[record["status"]],
        classes=_classes(record),
        names=tuple(table.features) if table and table.header else None,
        features=features,
        table=table,
        quadratic=quadratic,
        scaling=Scaling(centre=arrays["centre"], spread=arrays["spread"]) if "centre" in arrays else None,
        kernel=kernel,
        w=arrays.get("weights"),
        monomials=monomials,
        support=arrays.get("support"),
        coefficients=arrays.get("coefficients"),
        counts=tuple(_list(record, "counts", int)) if "counts" in record else None,
        offset=arrays["offset"][()],
        decision=record["decision"],
        loss=loss,
    )
    _check_form(model, width)
    _need({name: array.shape for name, array in arrays.items()} == _shapes(model, width), "an array's shape")
    return model
