"""The toolkit's real procedures as formulas, and inner products of vectors in any dimension."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from unittest.mock import patch

import jax.numpy as jnp
import sympy as sp

from toolkit import patterns
from toolkit.algorithms import perceptrons
from toolkit.descent.rules import Rule, Visit
from toolkit.runtime import boundary
from toolkit.symbolic import lift
from toolkit.symbolic.formulas import A, Y, lift_update

B = sp.Symbol("b", real=True)
RATE = sp.Symbol("η", positive=True)
NORM2 = sp.Symbol("‖y‖²", positive=True)

EVERY_DIMENSION = (
    "Every dimension. The update is read on three coordinates, where it is one multiple of $a$ plus one "
    "multiple of $y$, and the steps use only inner products."
)
ALIKE = "The code treats further coordinates as it treats those three, and floats stand for real numbers."


class _Handed(Exception):
    """Stops a procedure at the door of the loop."""


def handed_to_loop(
    procedure: Callable[..., Any], *leading: Any, **options: Any
) -> tuple[Rule, dict[str, Any]]:
    """The rule and the settings that a procedure gives to the loop."""
    with (
        patch.object(sys.modules[procedure.__module__], "run_rule", side_effect=_Handed) as loop,
        suppress(_Handed),
    ):
        procedure(*leading, [[0.0], [1.0]], [-1, 1], **options)
    _, rule, _, _, b, rate, *_ = loop.call_args.args
    return rule, {"b": b, "rate": rate}


def visit(rule: Rule, a: Any, y: Any, score: Any, b: Any, norm2: Any, rate: Any) -> Any:
    """The weights after one visit. As in the loop, the step is taken if the rule says that it acts."""
    seen = Visit(y, score, b, norm2, rate, 0, 1.0)
    new = rule.step(None, a, (), seen)[0]  # type: ignore[arg-type]
    return new if rule.batch else jnp.where(rule.corrects(seen), new, a)


def correction(
    procedure: Callable[..., Any], score: Any, b: Any = None, rate: Any = None, norm2: Any = NORM2
) -> Any:
    """A procedure's new weights in the vectors A and Y. Without `b` or `rate`, it uses its own default."""
    rule, defaults = handed_to_loop(procedure)
    b, rate = defaults["b"] if b is None else b, defaults["rate"] if rate is None else rate
    return lift_update(lambda *args: visit(rule, *args), score, b, norm2, rate)


def perceptron_on_example(a: list[Any], x: list[Any], label: int, offset: bool = True) -> list[Any]:
    """The perceptron's (offset, weights) after it meets a raw example, in coordinates."""
    rule, defaults = handed_to_loop(perceptrons.perceptron)

    def meet(a: Any, x: Any) -> Any:
        seen = patterns.sign_patterns(boundary(x), x[None], jnp.array([float(label)]), defaults["b"], offset)
        return visit(rule, a, seen.Y[0], seen.Y[0] @ a, seen.b[0], seen.norm2[0], defaults["rate"])

    return [entry.replace(lambda part: part.is_Relational, sp.expand) for entry in lift(meet, a, x)]


def inner(u: Any, v: Any, products: dict[tuple[Any, Any], Any]) -> Any:
    """u·v for linear combinations of vector symbols, given the products of those symbols in pairs."""
    products = products | {pair[::-1]: value for pair, value in products.items()}
    vectors = {left for left, _ in products}
    terms = ((u.diff(left) * v.diff(right), left, right) for left in vectors for right in vectors)
    return sp.expand(sum(scale * products[left, right] for scale, left, right in terms if scale != 0))


def new_score(new: Any, score: Any, norm2: Any = NORM2) -> Any:
    """a′·y, where a·y was `score`."""
    return sp.factor(inner(new, Y, {(A, Y): score, (Y, Y): norm2}))
