"""Columns of numbers as text."""

from collections.abc import Iterable

import numpy as np

from homolog.core.arrays import Array

SIGNIFICANT_DIGITS = 12  # a micrometre in survey coordinates of a thousand kilometres
CHUNK_ROWS = 2**14


def format_rows(columns: Iterable[Array], separator: str, prefix: str = "", end: str = "", missing: str = "") -> bytes:
    """One line for each row. NaN is written as `missing`."""
    columns = list(columns)
    patterns = {"f": f"%.{SIGNIFICANT_DIGITS}g"}
    cells = ("%.9g" if c.dtype == np.float32 else patterns.get(c.dtype.kind, "%d") for c in columns)
    line = (prefix + separator.join(cells) + end + "\n").encode()
    chunks = []
    for start in range(0, len(columns[0]), CHUNK_ROWS):  # one % for many rows is twice as fast as np.savetxt
        block = np.column_stack([column[start : start + CHUNK_ROWS].astype(object) for column in columns])
        chunks.append((line * len(block) % tuple(block.ravel().tolist())).replace(b"nan", missing.encode()))
    return b"".join(chunks)
