"""The playground. `frame.draw` turns a scene into all that is shown, and the page in `static/` only draws.

A `Session` answers the page, over a web socket (`server.py`) or a notebook's channel (`widget.py`).
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from toolkit.criteria import Criterion
    from toolkit.play.widget import Playground

PORT = 8642
"""Where `toolkit play` listens by default. It is fixed, so that a saved link works on another day."""


def playground(X: Any = None, labels: Any = None, *, criterion: "Criterion | None" = None) -> "Playground":
    """The playground, for a notebook to show. Its `X`, `labels` and `result` follow what is on the screen.

    Args:
        X: Your own points, one per row. Any two of the columns can be shown.
        labels: One label per row. Any two of the classes can be shown.
        criterion: A loss of your own to descend, as a JAX function of the score, b and ‖y‖².

    >>> play = tk.playground([[0, 0], [2, 0], [0, 2]], ["no", "yes", "yes"])
    >>> play.result.weights.round(9).tolist()
    [1.0, 1.0]
    """
    from toolkit.play.session import Session
    from toolkit.play.sources import Source
    from toolkit.play.widget import Playground

    if (X is None) != (labels is None):
        raise ValueError("Give both X and labels, or neither.")
    return Playground(Session(None if X is None else Source.of(X, labels), criterion))
