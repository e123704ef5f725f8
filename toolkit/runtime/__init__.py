"""How the toolkit meets JAX. `boundary.py` is the place to start."""

from toolkit.runtime.boundary import Boundary, Ordinary, boundary, float_type, is_traced
from toolkit.runtime.devices import cores, in_float64, on_cpu, precise
from toolkit.runtime.drivers import INLINE, WORK_PER_CALL, Driver
from toolkit.runtime.functions import as_argument, as_criterion, work_of
from toolkit.runtime.transforms import differentiable
from toolkit.runtime.types import Array, pytree, static

__all__ = [
    "INLINE",
    "WORK_PER_CALL",
    "Array",
    "Boundary",
    "Driver",
    "Ordinary",
    "as_argument",
    "as_criterion",
    "boundary",
    "cores",
    "differentiable",
    "float_type",
    "in_float64",
    "is_traced",
    "on_cpu",
    "precise",
    "pytree",
    "static",
    "work_of",
]
