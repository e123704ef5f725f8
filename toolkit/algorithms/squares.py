"""Procedures on the squared error ‖Ya − b‖²: the pseudoinverse, and Ho-Kashyap, which also moves b.

Algorithm numbers are those of Duda, Hart and Stork, chapter 5. `Options` lists the shared keywords.
"""

from typing import Any, NamedTuple, Unpack

import jax
import jax.numpy as jnp
from jax import lax

from toolkit import criteria
from toolkit.checks import check_data, check_number, check_penalty, check_vector, require
from toolkit.criteria import Criterion
from toolkit.descent.losses import slope
from toolkit.descent.minimisers import Minimiser
from toolkit.descent.newton import Newton
from toolkit.descent.options import Options
from toolkit.descent.procedure import run_rule
from toolkit.descent.rules import SUM_ROUNDINGS, Evaluation, Rule, Visit, factoring_work, stable_rate, update
from toolkit.descent.run import Run
from toolkit.descent.ties import snap
from toolkit.patterns import Patterns
from toolkit.runtime import Array, precise, pytree, static

CENTRING_ROUNDINGS = 4
"""What is left of a constant column once its mean is subtracted."""
CLEARLY = 1e-3
"""A row falls short, and a witness survives its repair, by at least this share of the most or the whole."""
BALANCE_ROUNDINGS = 64
"""How closely the weighted patterns of a witness must cancel. An ordinary call then confirms it."""


def pseudoinverse(Y: Array) -> Array:
    """Y⁺, with the rank decided on centred and scaled columns, so that shifted data lose no direction."""
    return _inverses_and_bases(Y)[0]


@jax.custom_jvp
def _inverses_and_bases(Y: Array) -> tuple[Array, Array, Array, Array]:
    """Y⁺; an inverse that fits more closely, though not by the shortest weights, and has no derivative; and
    orthonormal bases of the spans of Y's columns and of its rows."""
    first = Y[:, 0]
    centre = (first @ Y / jnp.maximum(first @ first, 1)).at[0].set(0)
    centred = Y - first[:, None] * centre
    eps, spread, size = jnp.finfo(Y.dtype).eps, jnp.linalg.norm(centred, axis=0), jnp.linalg.norm(Y, axis=0)
    varies = spread > CENTRING_ROUNDINGS * eps * size
    scale = jnp.where(varies, spread, 1)
    rtol = eps * jnp.maximum(max(Y.shape), jnp.where(varies, size / scale, 0).max())
    standard = jnp.where(varies, centred / scale, 0)
    left, values, directions = jnp.linalg.svd(standard, full_matrices=False)
    kept = values > rtol * values[0]
    inverse = directions.T * jnp.where(kept, 1 / values, 0) @ left.T / scale[:, None]
    inverse = inverse.at[0].add(-centre @ inverse)
    # That fits, but where Y has a null space the shortest solution is the part of it in the row space.
    basis = (
        jnp.linalg.qr(directions.T * scale[:, None] + centre[:, None] * directions[:, 0] * scale[0])[0] * kept
    )
    shortest = jnp.where(kept.sum() == (size > 0).sum(), inverse, basis @ (basis.T @ inverse))
    return shortest, inverse, left * kept, basis


def _outside(basis: Array, vectors: Array) -> Array:
    """The part of each vector that the basis does not span. The second pass removes the first's rounding."""
    for _ in range(2):
        vectors -= basis @ (basis.T @ vectors)
    return vectors


@_inverses_and_bases.defjvp
@precise
def _tangents(primals: tuple[Array], tangents: tuple[Array]) -> tuple[tuple[Array, ...], tuple[Array, ...]]:
    """Golub and Pereyra's formula, which holds while the rank stays the same.

    It projects with the bases, since on shifted columns the products YY⁺ and Y⁺Y lose their digits.
    """
    (dY,), (P, close, columns, rows) = tangents, _inverses_and_bases(*primals)
    misfit, unspanned = _outside(columns, dY), _outside(rows, dY.T)
    dP = sum(map(jnp.linalg.multi_dot, ([-P, dY, P], [P, P.T, misfit.T], [unspanned, P.T, P])))
    return (P, close, columns, rows), (dP, 0 * close, misfit @ (P @ columns), unspanned @ (P.T @ rows))


@pytree
class Pseudoinverse(Minimiser):
    is_gradient_step = False
    solves = True

    def step(self, patterns: Patterns, a: Array, memory: Any, visit: Visit) -> tuple[Array, Any, Array]:
        (Y, b, *_), (inverse, close, *_) = patterns, _inverses_and_bases(patterns.Y)
        rounding = SUM_ROUNDINGS * jnp.finfo(a.dtype).eps
        a = inverse @ b
        # Iterative refinement, unless the residuals' own rounding is all that it would fit.
        refinement, noise = lax.stop_gradient(close @ (b - Y @ a)), rounding * (abs(b) + abs(Y) @ abs(a))
        a += jnp.where(abs(Y @ refinement).max() > noise.max(), refinement, 0)
        a = snap(a, 0.0, rounding * abs(inverse) @ abs(b))
        # Beside shifted columns the offset is a difference of large terms, so it is fitted again, alone.
        share = Y[:, 0] / jnp.maximum(Y[:, 0] @ Y[:, 0], 1)
        offset = a[0] + lax.stop_gradient(share @ (b - Y @ a))
        offset = snap(offset, 0.0, rounding * abs(share) @ (abs(b) + abs(Y) @ abs(a)))
        return a.at[0].set(offset), memory, visit.rate

    def has_stalled(self, travelled: Array, first_travelled: Array, tol: Array) -> Array:
        return True  # a second step would be the same

    def step_work(self, rows: int, width: int) -> int:
        return factoring_work(rows, width)


def least_squares(
    X: Any,
    labels: Any,
    *,
    b: Any = 1,
    penalty: Any = 0,
    offset: bool = True,
    scale: bool = False,
    positive: Any = None,
    record: bool | None = None,
) -> Run:
    """a = Y⁺b, the shortest a that minimises ‖Ya − b‖².

    b="fisher" sets each target to n over the size of the row's class, which gives Fisher's discriminant.
    With a penalty it is ridge regression, where scikit-learn's alpha is nλ/2.

    Args:
        X: One row per pattern.
        labels: One label per row, of two classes.
        b: The target of the scores: a number, one per row, or "fisher".
        penalty: λ, to minimise the mean squared error plus λ‖w‖² / 2.
        offset, scale, positive, record: As in `Options`.

    >>> tk.least_squares([10, 20, 30, 40], [0, 0, 1, 1]).a.round(6).tolist()
    [-2.0, 0.08]
    """
    if isinstance(b, str) and b == "fisher":
        signs = check_data(X, labels, positive)[1]
        b = 2 * len(signs) / (len(signs) + signs * signs.sum())
    options: Options = {"offset": offset, "scale": scale, "positive": positive, "record": record}
    rule: Rule = Newton(criterion=criteria.least_squares, penalty=check_penalty(penalty))
    if rule.penalty is None:
        rule, options["max_epochs"] = Pseudoinverse(criterion=criteria.least_squares, batch=True), 1
    return run_rule("Least squares", rule, X, labels, b, 1, **options)


def raise_targets(b: Array, scores: Array, rate: Array) -> Array:
    """b + 2η e⁺, where e = Ya − b: descent on Js by b, taking only the part that raises it."""
    return b + rate * jnp.maximum(slope(criteria.least_squares, scores, b, jnp.ones_like(b)), 0)


def _witness_near(Y: Array, errors: Array) -> Array:
    """At the limit Yᵀe = 0 with e ≤ 0. Take the rows that fall short, and make that exact on them.

    The result is zero unless it is a witness: not negative, and with Yᵀw zero to rounding.
    """
    eps = jnp.finfo(Y.dtype).eps
    short = errors < CLEARLY * errors.min()
    rows, guess = Y * short[:, None], jnp.where(short, -errors, 0)
    inverse = pseudoinverse(rows)
    weights = guess
    for _ in range(2):
        weights = jnp.where(short, weights - (weights @ rows) @ inverse, 0)
    balanced = jnp.all(abs(weights @ Y) <= BALANCE_ROUNDINGS * eps * (abs(weights) @ abs(Y)))
    return jnp.where(balanced & jnp.all(weights >= 0) & (weights.sum() > CLEARLY * guess.sum()), weights, 0)


class Targets(NamedTuple):
    b: Array
    solver: Array
    """Y⁺, or for the descent form a stable rate."""
    witness: Array


@pytree
class HoKashyap(Rule):
    is_gradient_step = False
    descent: bool = static()

    @property
    def solves(self) -> bool:  # type: ignore[override]
        return not self.descent

    @property
    def shown_criterion(self) -> Criterion:
        return criteria.squared

    def begin(self, patterns: Patterns, a: Array) -> Targets:
        solver = stable_rate(self.criterion, patterns, True) if self.descent else pseudoinverse(patterns.Y)
        return Targets(patterns.b, solver, jnp.zeros_like(patterns.b))

    def step(self, patterns: Patterns, a: Array, memory: Any, visit: Visit) -> tuple[Array, Any, Array]:
        Y = patterns.Y
        b = raise_targets(memory.b, visit.score, visit.rate)
        a = (
            update(self.criterion, a, Y, visit.score, b, visit.norm2, memory.solver)
            if self.descent
            else memory.solver @ b
        )
        due = jnp.frexp(visit.k)[0] == 0.5  # the search costs a pseudoinverse, so it waits for powers of two
        errors = lax.stop_gradient(Y @ a - b)
        witness = lax.cond(due, lambda: _witness_near(lax.stop_gradient(Y), errors), lambda: memory.witness)
        return a, Targets(b, memory.solver, witness), visit.rate

    def reached(self, at: Evaluation, threshold: Any) -> Array:
        return ~at.errors.any()

    def witness(self, memory: Any) -> Array:
        return memory.witness


def ho_kashyap(
    X: Any, labels: Any, *, b: Any = 1, rate: Any = None, descent: bool = False, **options: Unpack[Options]
) -> Run:
    """Algorithm 11: with e = Ya − b and e⁺ its positive part, b ← b + 2η e⁺ and then a ← Y⁺b.

    `descent=True` is Algorithm 12, which needs no pseudoinverse for its steps: a ← a − Yᵀ(Ya − b) / λ,
    with λ the largest eigenvalue of YᵀY. It is much slower on unscaled data. The default η is 0.9, within
    the 0 < η < 1 that converges. CONVERGED means that every score is above 0.

    Since b moves, `values` and the table show Jq: what is left of Js once b has risen as far as helps.

    Args:
        X: One row per pattern.
        labels: One label per row, of two classes.
        b: The first targets, which must be positive.
        rate: η: a number, or a JAX function of k, which counts from 1.
        descent: Whether to use Algorithm 12.
        options: Any of `start`, `scale`, `max_epochs`, `max_corrections`, `tol`, `offset`, `record`,
            `positive`, `order` and `seed`.

    >>> X, labels = [[0, 0], [2, 2], [0, 2], [2, 0]], [1, 1, -1, -1]
    >>> tk.ho_kashyap(X, labels).witness.round(6).tolist()
    [0.5, 0.5, 0.5, 0.5]
    """
    rate = 0.9 if rate is None else rate
    if not callable(rate):
        require(
            check_number(rate, "rate") <= 1, lambda: f"rate must be at most 1 for Ho-Kashyap, not {rate!r}."
        )
    b = check_vector(b, "b", len(check_data(X, labels)[0]), "one per row, or a single number", scalar=True)
    require(b.min() > 0, lambda: f"b must be positive for Ho-Kashyap, not {b.min():g}.")
    options.setdefault("max_epochs", 100_000)
    rule = HoKashyap(criterion=criteria.least_squares, batch=True, descent=descent)
    return run_rule("Ho-Kashyap", rule, X, labels, b, rate, **options)
