"""Files that carry a digest of their content, so that the study can tell its output from a user's work."""

import zlib
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

_PNG_END = 12
"""The length of the chunk that closes a PNG file."""


def _seal(name: str, content: bytes) -> bytes:
    words = b"Written by toolkit study, sha256 " + sha256(content).hexdigest().encode()
    if not name.endswith(".png"):
        return content + b"\n<!-- " + words + b" -->\n"
    text = b"Comment\0" + words
    chunk = len(text).to_bytes(4) + b"tEXt" + text + zlib.crc32(b"tEXt" + text).to_bytes(4)
    return content[:-_PNG_END] + chunk + content[-_PNG_END:]


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    found, added = path.read_bytes(), len(_seal(path.name, b""))
    if path.suffix == ".png":
        return found == _seal(path.name, found[: -added - _PNG_END] + found[-_PNG_END:])
    found = found.replace(b"\r\n", b"\n")  # as git checks it out on Windows
    return found == _seal(path.name, found[:-added])


def check(folder: Path, names: Iterable[str]) -> None:
    """Raise unless each of these files is missing or is the study's own, unedited."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is not a folder. Choose another place with --out.")
    for path in (folder / name for name in names):
        if (path.exists() or path.is_symlink()) and not _is_ours(path):
            raise ValueError(
                f"{path} was not written by the study, or has been edited since, so nothing was written. "
                "Move it away, or choose another folder with --out."
            )


def write(folder: Path, files: Mapping[str, bytes]) -> None:
    """Check every file and then write them, each whole or not at all."""
    check(folder, files)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as staging:
        for name, content in files.items():
            Path(staging, name).write_bytes(_seal(name, content))
        for name in files:
            Path(staging, name).replace(folder / name)
