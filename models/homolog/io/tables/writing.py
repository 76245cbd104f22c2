"""Columns as text."""

import io
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from homolog.core.arrays import Array

FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet runs a cell that starts with one of these
SIGNIFICANT_DIGITS = 12  # a micrometre in survey coordinates of a thousand kilometres
_SIGNED_NUMBER = re.compile(r"[+-]\d*[.,]?\d+([eE][+-]?\d+)?")


def format_rows(columns: Iterable[Array], separator: str, prefix: str = "", end: str = "", missing: str = "") -> bytes:
    """One line for each row. NaN is written as `missing`."""
    columns = list(columns)
    patterns = {"f": f"%.{SIGNIFICANT_DIGITS}g"}
    cells = ("%.9g" if column.dtype == np.float32 else patterns.get(column.dtype.kind, "%d") for column in columns)
    stream = io.BytesIO()
    np.savetxt(stream, np.column_stack(columns), prefix + separator.join(cells) + end)
    return stream.getvalue().replace(b"nan", missing.encode())


def safe_cell(text: str) -> str:
    """A CSV cell that a spreadsheet shows as text and never runs."""
    if text.lstrip(" ").startswith(FORMULA_SIGNS) and not _SIGNED_NUMBER.fullmatch(text):
        text = "'" + text
    text = text.replace("\r", " ").replace("\n", " ").replace("\0", " ")
    # A spreadsheet that splits on semicolons or tabs would start a new cell inside this one.
    text = re.sub(r"([;\t][ \"]*)([=+\-@])", r"\1'\2", text)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;|\t#]', text) else text


def original_text(cell: str) -> str:
    """Undoes the apostrophe that `safe_cell`, like a spreadsheet's user, puts before a sign."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_SIGNS) else cell


def write_csv(columns: Mapping[str, Array | Sequence[str]], comments: Sequence[str] = ()) -> bytes:
    """NaN is an empty cell. CSV has no comments, so they go in the first cell of a last column, `provenance`."""
    names, end = ([*columns, "provenance"], ",") if comments else (list(columns), "")
    numeric = {name: c for name, c in columns.items() if isinstance(c, np.ndarray) and c.dtype.kind in "biuf"}
    if len(numeric) == len(columns):
        body = format_rows(numeric.values(), ",", end=end)
    else:
        written = [
            format_rows([numeric[name]], ",").decode().splitlines() if name in numeric else map(safe_cell, map(str, c))
            for name, c in columns.items()
        ]
        body = "".join([",".join(row) + end + "\n" for row in zip(*written, strict=True)]).encode(errors="replace")
    if comments:
        body = body.replace(b"\n", safe_cell(". ".join(comments)).encode() + b"\n", 1)
    return (",".join(map(safe_cell, names)) + "\n").encode(errors="replace") + body
