"""`load`."""

from pathlib import Path

from toolkit.storage import archive, record
from toolkit.storage.model import Model
from toolkit.storage.output import Place
from toolkit.tables import printable


def load(path: Place) -> Model:
    """The model that `save` or `toolkit fit --save` wrote. Loading it runs no code from the file.

    Args:
        path: The model's file.

    >>> tk.save(tk.line([1, 1], -1), "line.model")
    >>> tk.load("line.model").decision_function([[2, 3]]).tolist()
    [4.0]
    """
    with Path(path).expanduser().open("rb") as file:
        try:
            return record.to_model(*archive.read(file))
        except archive.ModelError as error:
            raise ValueError(f"{path} {error}") from None
        except MemoryError:
            raise
        except Exception as error:  # zip, JSON and NumPy fail on a damaged file in many ways
            cause = printable(f"it lacks {error}" if isinstance(error, KeyError) else str(error))[:200]
            raise ValueError(f"{path} is a damaged model file ({cause}). Copy or save it again.") from error
