"""Kernels, with scikit-learn's formulas, and their products in bounded memory."""

from toolkit.kernels.checks import NAMES, check_kernel, check_scale, scale_gamma
from toolkit.kernels.kernel import QUERIES, Kernel

__all__ = ["NAMES", "QUERIES", "Kernel", "check_kernel", "check_scale", "scale_gamma"]
