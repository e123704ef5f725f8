"""From a user's arguments to a `Kernel`."""

from typing import Any

from toolkit import sparse
from toolkit.checks import check_count, check_flag, check_number, check_real, is_sparse, require
from toolkit.kernels.formulas import bits_for
from toolkit.kernels.kernel import Kernel
from toolkit.runtime import Array, as_argument, boundary

NAMES = ("linear", "poly", "rbf", "sigmoid")
SYMMETRY_ROWS, ASYMMETRY = 32, 1e-3
"""So many rows of a Gram matrix are compared with their columns. A wrong matrix differs by more than this."""


def _check_gram(K: Array) -> None:
    if K.shape[0] != K.shape[1]:
        raise ValueError(
            f"A precomputed kernel takes the square Gram matrix of the training rows, not shape {K.shape}."
        )
    sample = slice(None, None, len(K) // SYMMETRY_ROWS + 1)
    require(
        abs(K[sample] - K[:, sample].T).max() <= ASYMMETRY * abs(K[sample]).max(),
        lambda: "A precomputed Gram matrix must be symmetric: the training rows against themselves.",
    )


def check_scale(scale: Any, kernel: Any) -> bool:
    if (scale := check_flag(scale, "scale")) and isinstance(kernel, str) and kernel == "precomputed":
        raise ValueError("scale=True needs the columns, which a precomputed Gram matrix does not have.")
    return scale


def scale_gamma(X: Array, weights: Array | None = None) -> Array:
    """gamma="scale": one over the entries' variance times the columns. A row of weight 2 counts as two."""
    if is_sparse(X):
        spread = X.shape[1] * sparse.variance(X, weights)
    elif weights is None:
        spread = X.shape[1] * X.var()
    else:
        call = boundary(X, weights)
        shares, X = call.convert(weights / weights.sum()), call.xp.where(weights[:, None] > 0, X, 0)
        spread = call.matmul(shares, call.squared_lengths(X - call.matmul(shares, X).mean()))
    return 1 / (spread + (spread == 0))


def check_kernel(
    kernel: Any, X: Array, gamma: Any, degree: Any, coef0: Any, used: Array | None = None
) -> Kernel:
    """The kernel that the user's arguments name. `used` marks the rows that take part, if not all do."""
    if callable(kernel):
        return Kernel(name="custom", function=as_argument(kernel, "kernel", X.shape[1:], X.shape[1:]))
    if isinstance(kernel, str) and kernel == "precomputed":
        _check_gram(X)
        return Kernel(name=kernel)
    if not isinstance(kernel, str) or kernel not in NAMES:
        raise ValueError(
            'kernel must be "linear", "poly", "rbf", "sigmoid", "precomputed" or a function of two points, '
            f"not {kernel!r}."
        )
    if kernel == "linear":
        return Kernel(name=kernel)
    if not isinstance(gamma, str):
        gamma = check_number(gamma, "gamma")
    elif gamma == "scale":
        gamma = scale_gamma(X, used)
    elif gamma == "auto":
        gamma = 1 / X.shape[1]
    else:
        raise ValueError(f'gamma must be "scale", "auto" or a positive number, not {gamma!r}.')
    if kernel == "rbf":
        return Kernel(name=kernel, gamma=gamma)
    coef0 = check_real(coef0, "coef0")
    if kernel == "sigmoid":
        return Kernel(name=kernel, gamma=gamma, coef0=coef0)
    degree = check_count(degree, "degree")
    return Kernel(name=kernel, gamma=gamma, coef0=coef0, degree=degree, degree_bits=bits_for(degree))
