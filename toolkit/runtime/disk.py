"""The folder that keeps compiled code between runs. Any failure here only makes things slower.

Loading compiled code runs it, so it is read only from files that the user alone can write.
"""

import hashlib
import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

import jax

MAX_BYTES = 256 * 2**20
"""Room for some hundreds of programs. Those unused for longest go first."""
SUFFIX = ".xla"


def _is_private(status: os.stat_result) -> bool:
    if not hasattr(os, "geteuid"):  # Windows has no such bits, and keeps a home folder private by itself
        return True
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def folder() -> Path | None:
    """The cache folder, or None if it is switched off, left to JAX's own cache, or cannot be trusted."""
    settings = jax.config.values
    if not settings["jax_enable_compilation_cache"] or settings["jax_compilation_cache_dir"]:
        return None
    base = Path(os.environ.get("XDG_CACHE_HOME", ""))
    with suppress(OSError, RuntimeError):  # RuntimeError: there is no home
        path = (base if base.is_absolute() else Path.home() / ".cache") / "toolkit"
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        return path if _is_private(path.stat()) else None
    return None


def _seal(name: str, content: bytes) -> bytes:
    return hashlib.sha256(name.encode() + content).digest()


def read(home: Path, name: str) -> bytes | None:
    """An entry, unless it is missing, damaged or open to others."""
    path = home / (name + SUFFIX)
    with suppress(OSError), path.open("rb") as file:
        seal, content = file.read(hashlib.sha256().digest_size), file.read()
        if _is_private(os.fstat(file.fileno())) and seal == _seal(name, content):
            with suppress(OSError):  # a folder that is read-only still serves
                os.utime(path)
            return content
    return None


def write(home: Path, name: str, content: bytes) -> None:
    """Add an entry whole or not at all, so that processes can share the folder."""
    with suppress(OSError):
        handle, draft = tempfile.mkstemp(SUFFIX, dir=home)
        with open(handle, "wb") as file:
            file.write(_seal(name, content) + content)
        os.replace(draft, home / (name + SUFFIX))
    with suppress(OSError):
        _prune(home)


def _prune(home: Path) -> None:
    entries = [(path.stat(), path) for path in home.glob("*" + SUFFIX)]
    kept = 0
    for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
        kept += status.st_size
        if kept > MAX_BYTES:
            path.unlink(missing_ok=True)
