"""Losses against the score."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from toolkit.checks import check_real
from toolkit.criteria import Criterion, misclassified
from toolkit.plot import style, titles
from toolkit.runtime import Array, Ordinary, as_criterion
from toolkit.tables import number

SCORES = 1000
"""Enough scores that a jump looks vertical."""
REACH = 2
"""How far the scores go on each side of 0 and b, in units of the greater of |b| and 1."""
HEIGHT = 3
"""The view ends at so many times the greatest loss at a score of 0, or a steep one would flatten the rest."""
DASHES = ("-", "--", "-.", ":")


def _losses(criterion: Criterion, scores: Array, b: Array) -> Array:
    return jax.vmap(criterion, (0, None, None))(scores, b, 1 + 0 * b)


def _at(criterion: Criterion, scores: np.ndarray, b: float) -> np.ndarray:
    return Ordinary().run(_losses, as_criterion(criterion), scores, np.float64(b))


def losses(*criteria: Criterion, b: float = 1, names: Sequence[str] | None = None, ax: Any = None) -> Any:
    """One pattern's loss against its score, at ‖y‖² = 1, over the 0/1 step that counts an error.

    Args:
        criteria: Each is a JAX function of the score, b and ‖y‖².
        b: The target of the scores.
        names: What the legend calls each loss. By default, its function's name.
        ax: The matplotlib axes to draw on. By default, those of a new figure.

    >>> tk.plot.losses(tk.criteria.perceptron, tk.criteria.logistic).get_title()
    'Losses at b = 1'
    """
    if not criteria:
        raise ValueError("Give at least one criterion, such as tk.criteria.perceptron.")
    b = float(check_real(b, "b"))
    own = [getattr(criterion, "__name__", "loss").replace("<lambda>", "loss") for criterion in criteria]
    names, reach = titles.check_names(names, own, "criterion"), REACH * max(abs(b), 1)
    scores = np.sort([0, b, *np.linspace(min(b, 0) - reach, max(b, 0) + reach, SCORES)])
    step, *curves = values = np.array(
        [_at(misclassified, scores, 0), *(_at(each, scores, b) for each in criteria)]
    )

    ax, name = style.axes(ax, 0.95), "0/1 error"
    entries = [(ax.fill_between(scores, step, color=style.ink(), alpha=style.tint(), label=name), name)]
    for index, (curve, name) in enumerate(zip(curves, names)):
        look = {"color": style.colour(style.CLASS_COLOURS, index), "linestyle": style.cycle(DASHES, index)}
        entries.append((ax.plot(scores, curve, linewidth=2 * style.zoom(), label=name, **look)[0], name))
    finite = np.where(np.isfinite(values), values, 0)
    most = HEIGHT * abs(finite[:, scores == 0]).max()
    low, high = np.clip([finite.min(), finite.max()], -most, most)
    ax.set(xlim=scores[[0, -1]], ylim=(low - 0.03 * (high - low), high + 0.03 * (high - low)))
    ax.grid(alpha=0.25)
    style.caption(ax, f"Losses at b = {number(b, 6)}", "score", "loss")
    style.legend(ax, entries)
    return ax
