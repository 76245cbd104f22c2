"""LZF, the compression of PCD files."""

import numpy as np

from homolog.core.arrays import Array
from homolog.core.kernels import kernel

LONGEST_LITERAL = 32
LONG_REFERENCE = 9  # a reference of this length is followed by a byte that adds to it
MOST_EXPANSION = 88  # three bytes stand for at most 264


@kernel
def unpack_lzf(data: Array, size: int) -> Array:
    """The first `size` bytes, or fewer if the data is damaged. LZF alternates literal runs and back references."""
    out, place, filled = np.empty(min(size, MOST_EXPANSION * len(data)), np.uint8), 0, 0
    while place + 1 < len(data) and filled < len(out):
        control = int(np.int64(data[place]))  # numba would keep a byte unsigned
        if control < LONGEST_LITERAL:
            origin, start, length = data, place + 1, min(control + 1, len(data) - place - 1)
            place += control + 2
        else:
            length = (control >> 5) + 2
            if length == LONG_REFERENCE:
                place += 1
                length += data[place]
            place += 2
            if place > len(data):
                break
            origin, start = out, filled - ((control & 31) << 8) - data[place - 1] - 1
            if start < 0:
                break
        for step in range(min(length, len(out) - filled)):  # a reference may overlap what it writes
            out[filled] = origin[start + step]
            filled += 1
    return out[:filled]
