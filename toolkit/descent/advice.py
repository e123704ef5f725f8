"""What to change when a run ends short of its goal."""

import numpy as np

from toolkit.descent.rules import Rule

BADLY_SCALED = 30
"""Columns whose scales differ by this factor need about its square in steps: the default budget."""

NO_MINIMUM = (
    "The criterion has no minimum: a hyperplane separates the classes, or some rows from the rest, so it "
    "falls as the weights grow without bound. Give a penalty."
)
NOT_THROUGH_ORIGIN = (
    "No hyperplane through the origin separates the classes: the witness gives a mean of the signed patterns "
    "that is 0. One with an offset still may."
)
NO_SOLVE = "The loss may have a kink or be flat, or a column may vary by too little beside its size."


def on_scale(X: np.ndarray, offset: bool) -> str:
    """The remedy if the columns' units or origins make the steps crawl, and otherwise nothing."""
    sizes = np.sqrt((X**2).mean(0))
    spreads = (X - X[0]).std(0) if offset else sizes
    sizes, spreads = sizes[spreads > 0], spreads[spreads > 0]
    if offset:  # its column of ones has the size 1, and differs from another by that one's relative spread
        sizes, spreads = np.r_[sizes, 1], np.r_[spreads, spreads / sizes, 1]
    if not len(sizes) or sizes.max() <= BADLY_SCALED * spreads.min():
        return ""
    return "The columns' scale makes the steps crawl: they are far from mean 0 and size 1. Give scale=True."


def on_budget(rule: Rule) -> str:
    """For a minimiser on columns that are not at fault."""
    if rule.batch:
        return "Raise it."
    if rule.penalty is not None:
        return "Single-sample steps only approach it. Raise the budget to come closer."
    return (
        "Single-sample steps circle it unless every target can be met at once. Raise the budget if they can, "
        "or else give batch=True."
    )


def on_divergence(general: str, rule: Rule, safe_rate: float) -> str:
    if not 0 < safe_rate < np.inf:
        return general.replace(Rule.remedy, rule.remedy)
    return f"{general} On these data a safe rate is {safe_rate:.3g}; the limit is {2 * safe_rate:.6g}."
