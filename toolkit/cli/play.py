"""`toolkit play`: serve the playground, and open it."""

import asyncio
import errno
import threading
import webbrowser
from argparse import Namespace
from contextlib import suppress

from toolkit.cli.reading import chosen_classes, read_file
from toolkit.play.server import serve
from toolkit.play.session import Session
from toolkit.play.sources import Source
from toolkit.tables import printable

READING = ("label", "features", "drop", "skip_incomplete", "header", "decimal", "sheet")


def _session(arguments: Namespace) -> Session:
    keywords = {name: getattr(arguments, name) for name in READING}
    if arguments.file is None:
        if arguments.classes or any(keywords.values()):
            raise ValueError("Give the FILE to read, before the options. See toolkit play --help.")
        return Session()
    data = read_file(arguments.file, "--sheet", **keywords)
    for note in data.notes:
        print(printable(note))
    negative, positive = chosen_classes(data, arguments.classes)[:2]
    source = Source.of(data.X, data.labels, data.features)
    return Session(source, classes=(source.classes.index(negative), source.classes.index(positive)))


def run(arguments: Namespace) -> str:
    def ready(address: str) -> None:
        print(f"The playground is at {address}\nPress Ctrl-C to stop it.", flush=True)
        if not arguments.no_browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    try:
        with suppress(KeyboardInterrupt):
            asyncio.run(serve(_session(arguments), arguments.port, ready))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ValueError(f"Port {arguments.port} is in use. Give --port 0 for a free one.") from None
        raise
    return "The playground has stopped."
