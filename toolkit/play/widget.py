"""The playground in a notebook."""

from pathlib import Path
from typing import Any

import numpy as np
from anywidget import AnyWidget
from traitlets import Dict

from toolkit.play.session import Session
from toolkit.play.training import train

STATIC = Path(__file__).with_name("static")


class Playground(AnyWidget):
    """Its attributes follow what is on the screen."""

    _esm = (STATIC / "notebook.js").read_text("utf-8")
    _css = (STATIC / "style.css").read_text("utf-8")
    _modules = Dict({file.name: file.read_text("utf-8") for file in STATIC.glob("*.js")}).tag(sync=True)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.on_msg(self._reply)

    def _reply(self, _widget: Any, question: dict[str, Any], _buffers: Any) -> None:
        reply = self._session.answer(question)
        if question["ask"] == "frame" and "value" in reply:
            self._session.opening = self._session.check(question["scene"])
        self.send(reply)

    @property
    def X(self) -> np.ndarray:
        """The points, one per row."""
        return self._session.opening.X.copy()

    @property
    def labels(self) -> np.ndarray:
        return self._session.opening.labels

    @property
    def result(self) -> Any:
        """What the chosen method gives on the points, or on their quadratic features."""
        return train(self._session.opening, self._session.criterion)

    def __repr__(self) -> str:
        return f"A playground with {len(self.X)} points. A notebook shows it; elsewhere, run `toolkit play`."
