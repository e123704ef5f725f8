"""Files that are written whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

Place = str | os.PathLike[str]


def check_output(path: Place, inputs: Iterable[Place] = ()) -> Path:
    """The file that `path` leads to, if that may be written. `inputs` are the files being read."""
    target = Path(os.path.realpath(Path(path).expanduser()))
    sources = [Path(each).expanduser() for each in inputs]
    if not target.parent.is_dir():
        raise ValueError(f"Cannot write {path}, since {Path(path).parent} is not a folder.")
    if target.exists() and any(source.exists() and target.samefile(source) for source in sources):
        raise ValueError(f"Writing {path} would overwrite the input. Choose another name.")
    if target.exists() and not target.is_file():
        raise ValueError(f"Cannot write {path}, which is a folder or a device. Give a file's name.")
    return target


@contextmanager
def replacing(path: Place, inputs: Iterable[Place] = ()) -> Iterator[IO[bytes]]:
    """A new file, which takes the place of `path` once the block has ended without an error."""
    target = check_output(path, inputs)
    draft = target.with_name(f".toolkit-{os.urandom(8).hex()}.part")  # mkstemp would ignore the umask
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
