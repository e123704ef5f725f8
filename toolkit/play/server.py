"""The playground as a page: the static files and one web socket, for this computer's own browser."""

import asyncio
import json
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.web import Application, StaticFileHandler
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from toolkit.play.session import Session

LOOPBACK = "127.0.0.1"
OWN_HOSTS = r"(127\.0\.0\.1|localhost)"
"""Another name may be a site that has pointed its own DNS entry at this computer."""
MOST_BYTES = 100_000
"""In one request. The largest scene takes a fifth of it."""
POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"


class _Files(StaticFileHandler):
    def set_default_headers(self) -> None:
        self.set_header("Content-Security-Policy", POLICY)
        self.set_header("Cache-Control", "no-cache")  # or an upgrade would meet the old page

    def get_content_type(self) -> str:
        """Windows may call a script plain text, which browsers will not run."""
        return "text/javascript" if self.path.endswith(".js") else super().get_content_type()


class _Questions(WebSocketHandler):
    """Tornado refuses a page from another origin, and reads no more from a page until it is answered."""

    def initialize(self, session: Session) -> None:
        self.session = session

    def open(self, *args: str, **kwargs: str) -> None:
        self.set_nodelay(True)

    async def on_message(self, message: str | bytes) -> None:
        try:
            question = dict(json.loads(message))
        except (ValueError, TypeError, RecursionError):
            self.close(1007, "That is not a JSON object.")
            return
        reply = await asyncio.to_thread(self.session.answer, question)
        with suppress(WebSocketClosedError):
            await self.write_message(json.dumps(reply))


async def serve(session: Session, port: int, ready: Callable[[str], Any]) -> None:
    """Calls `ready` with the address, and then serves until it is cancelled."""
    application = Application(websocket_max_message_size=MOST_BYTES, log_function=lambda handler: None)
    files = {"path": Path(__file__).with_name("static"), "default_filename": "index.html"}
    routes: Any = [("/socket", _Questions, {"session": session}), ("/(.*)", _Files, files)]
    application.add_handlers(OWN_HOSTS, routes)
    listener = socket.create_server((LOOPBACK, port))
    listener.setblocking(False)
    server = HTTPServer(application, max_body_size=MOST_BYTES)
    server.add_socket(listener)
    try:
        ready(f"http://{LOOPBACK}:{listener.getsockname()[1]}/")
        await asyncio.Event().wait()
    finally:
        server.stop()
