"""Answers a page's questions. Each question carries its scene, so pages cannot disturb each other."""

import logging
from dataclasses import asdict, replace
from typing import Any

import toolkit as tk
from toolkit.criteria import Criterion
from toolkit.play import PORT, ahead, training
from toolkit.play.frame import draw
from toolkit.play.scene import DEGREES, KERNELS, METHODS, MOST_POINTS, Scene, check_scene
from toolkit.play.sources import EXAMPLES, Source, standardised
from toolkit.runtime import as_criterion


class Session:
    def __init__(
        self,
        source: Source | None = None,
        criterion: Criterion | None = None,
        classes: tuple[int, int] = (0, 1),
    ) -> None:
        """`classes` are the indices in the source of the first pair to show, (negative, positive)."""
        if criterion is not None:
            as_criterion(criterion)  # so that a bad one is refused here and now
        self.source, self.criterion, self.classes = source, criterion, classes
        points, self.note = source.chosen((0, 1), classes) if source else (EXAMPLES["Two clouds"](), "")
        self.opening = check_scene(points)
        """What a new page shows."""
        if criterion is not None:
            self.opening = replace(self.opening, method="own", penalty=0)

    def answer(self, question: dict[str, Any]) -> dict[str, Any]:
        """Never raises: the page is told what went wrong, and carries on."""
        try:
            reply = {"value": self._value(question)}
        except ValueError as error:
            reply = {"error": str(error)}
        except Exception as error:
            logging.getLogger(__name__).exception("The playground could not answer.")
            reply = {"error": f"{type(error).__name__}: {error}"}
        return reply | {"id": question.get("id"), "compiling": ahead.COMPILER.left}

    def _value(self, question: dict[str, Any]) -> Any:
        match question:
            case {"ask": "menu"}:
                return self._menu()
            case {"ask": "progress"}:
                return None
            case {"ask": "check", "scene": scene}:
                return asdict(self.check(scene))
            case {"ask": "frame", "scene": scene}:
                frame = draw(self.check(scene), self.criterion)
                ahead.COMPILER.yield_to_user()
                return frame
            case {"ask": "example", "name": str(name)} if name in EXAMPLES:
                return {"fields": EXAMPLES[name](), "note": ""}
            case {"ask": "own", "columns": [int(), int()] as columns, "classes": [int(), int()] as classes}:
                if self.source and classes[0] != classes[1]:
                    return dict(zip(("fields", "note"), self.source.chosen(columns, classes)))
            case {"ask": "standardise", "scene": scene}:
                return {"fields": standardised(self.check(scene)), "note": ""}
            case {"ask": "code", "scene": scene}:
                return training.code(self.check(scene), self.criterion)
            case {"ask": "explain", "scene": scene}:
                return str(tk.explain(training.train(self.check(scene), self.criterion)))
        raise ValueError("The playground has no answer to that.")

    def check(self, given: Any) -> Scene:
        scene = check_scene(given)
        if scene.method == "own" and self.criterion is None:
            raise ValueError(
                "That scene needs a criterion, which only tk.playground(criterion=...) can give."
            )
        return scene

    def _menu(self) -> dict[str, Any]:
        methods = {name: {"title": m.title, "b": m.b, "options": m.options} for name, m in METHODS.items()}
        if self.criterion is None:
            del methods["own"]
        else:
            methods["own"]["title"] = f"Your criterion: {training.name_of(self.criterion)}"
        source = self.source
        return {
            "scene": asdict(self.opening),
            "note": self.note,
            "methods": methods,
            "kernels": KERNELS,
            "degrees": DEGREES,
            "examples": list(EXAMPLES),
            "own": source and {"names": source.names, "classes": source.classes, "chosen": self.classes},
            "mostPoints": MOST_POINTS,
            "port": PORT,
        }
