"""The ladder of shapes that ordinary calls are padded to, so that data sets share their compiled code.

Its rungs are far apart where compiling costs more than running, and close where padding would cost time.
"""

from toolkit.runtime.xla_cpu import LANES

FIRST_RUNGS = (32, 128, 384, 1024, 2048, 4096)
MANY_ROWS = 16_384
"""Up to here each doubling has two more rungs, and beyond it four. That makes twelve up to 24,576 rows."""
SHORT, FEW_ENTRIES = 384, 2**16
"""Up to this height and this size, each doubling of the columns has one rung. Beyond, it has four."""
MANY_ENTRIES, FINE_RUNGS = 2**21, 8
"""A larger matrix is read from main memory, so its rungs are closer in both directions."""
NARROW, LEAST_STEPPED_ROWS = 32, 384


def _round_up(size: int, rungs_per_doubling: int) -> int:
    below = 1 << (size - 1).bit_length() >> 1
    step = max(below // rungs_per_doubling, LANES)
    return -(-size // step) * step


def padded_shape(rows: int, columns: int) -> tuple[int, int]:
    if rows * columns > MANY_ENTRIES:
        return _round_up(rows, FINE_RUNGS), _round_up(columns, FINE_RUNGS)
    later = _round_up(rows, 2 if rows <= MANY_ROWS else 4)
    height = next((rung for rung in FIRST_RUNGS if rung >= rows), later)
    coarse = _round_up(columns, 1)
    return height, coarse if height <= SHORT and height * coarse <= FEW_ENTRIES else _round_up(columns, 4)


def batch_height(rows: int) -> int:
    """Many problems in one call pay for their padding many times, so they have two rungs to each doubling."""
    return _round_up(max(rows, FIRST_RUNGS[0]), 2)


def stepped_shape(rows: int, columns: int) -> tuple[int, int]:
    """For narrow rows that are taken one at a time, fewer shapes cost nothing. A step is even quicker on a
    row of four vector registers than on one of three."""
    if columns > NARROW:
        return padded_shape(rows, columns)
    return padded_shape(max(rows, LEAST_STEPPED_ROWS), columns)[0], _round_up(columns, 1)
