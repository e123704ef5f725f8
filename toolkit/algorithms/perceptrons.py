"""Mistake-driven procedures: the perceptron and its relatives, and Winnow.

Algorithm numbers are those of Duda, Hart and Stork, chapter 5. `Options` lists the shared keywords.
"""

from typing import Any, Unpack

from toolkit import criteria
from toolkit.descent.procedure import Options, run_rule
from toolkit.descent.rules import Rule, separated
from toolkit.descent.run import Run


def perceptron(
    X: Any, labels: Any, *, b: Any = 0, rate: Any = 1, batch: bool = False, **options: Unpack[Options]
) -> Run:
    """Algorithm 4: a ← a + η(k) y wherever a·y ≤ b. `max_epochs=T` is the perceptron with offset for T passes.

    A schedule and a margin b make it Algorithm 5. `batch=True` adds all the misclassified patterns at once,
    which is Algorithm 3, or 6 with a schedule.
    """
    rule = Rule(criterion=criteria.perceptron, goal=separated, batch=batch)
    options.setdefault("tol", 0)  # a short pattern's correction is small, and still progress
    return run_rule("Batch perceptron" if batch else "Perceptron", rule, X, labels, b=b, rate=rate, **options)
