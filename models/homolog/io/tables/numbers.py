"""Which number a cell spells, with a decimal point or a decimal comma, and perhaps with its thousands grouped."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from homolog.core.arrays import Floats

_GROUPED = r"[+-]?[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?"
_EITHER = r"[+-]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 may have decimals or thousands
_NUMBER = re.compile(rf"[+-]?(?:\d+\.?|\d*[.,]\d+)(?:[eEdD][+-]?\d+)?|{_GROUPED}")
_MISSING = re.compile(r"|na|n/a|<na>|[+-]?nan|[+-]?inf(inity)?|null|none|\?|#[a-z/0]+[!?]|#n/a", re.IGNORECASE)
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "’": "'"})


class AmbiguousNumberError(Exception):
    """Its arguments are the row and the cell."""


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.translate(_TYPOGRAPHY).removeprefix("'")) is not None


def is_missing(cell: str) -> bool:
    """Whether the cell is one of the ways in which programs write that there is no value."""
    return _MISSING.fullmatch(cell) is not None


def are_numbers(column: Sequence[str]) -> bool:
    """Whether at least half of the cells that hold anything are numbers."""
    others = [cell for cell in column if not is_number(cell)]
    return len(column) - len(others) >= max(1, sum(not is_missing(cell) for cell in others))


def decimal_marks(text: str) -> set[str]:
    """Those that some line can only be using for decimals."""
    return {
        mark
        for mark, other in (".,", ",.")
        if mark in text and re.search(rf"(?m)^(?!{_EITHER})[+-]?[\d '{other}]*[{mark}]\d+([eE][+-]?\d+)?$", text)
    }


def _with_points(text: str, others: str, separator: str) -> str:
    """A column, a cell on each line, as Python writes numbers. It settles what 1,234 means, or else the others do."""
    own, shown = decimal_marks(text), decimal_marks(others)
    grouping = {found[1] for found in re.finditer(rf"(?m)^(?=\S+[.,]\d{{3}}[.,]){_GROUPED}$", others)}
    groups = dict.fromkeys(own, False)  # for each mark, whether it groups thousands
    if "," not in own and ("," in grouping or "." in shown or "," in shown or separator == ";"):
        groups[","] = "." in own or "," in grouping or shown == {"."}
    if "." not in own:
        if "." in grouping or ("," in own and separator != ","):
            groups["."] = True
        elif "." in shown or "," not in others:
            groups["."] = False

    def ungrouped(found: re.Match[str]) -> str:
        is_sure = not re.match(_EITHER, found[0])
        if not is_sure and found[1] not in groups:
            raise AmbiguousNumberError(text.count("\n", 0, found.start()), found[0])
        return found[0].replace(found[1], "") if is_sure or groups[found[1]] else found[0]

    return re.sub(rf"(?m)^{_GROUPED}$", ungrouped, text).replace(",", ".")


def _floats(text: str) -> Floats:
    with suppress(ValueError):
        return np.array(text.replace("_", "!").split("\n"), float)  # Python would read 1_25 as 125
    cells = text.lower().split("\n")
    return np.array([cell.replace("d", "e") if is_number(cell) else "nan" for cell in cells], float)


def parse_numbers(columns: Sequence[Sequence[str]], separator: str) -> Floats:
    """(rows, columns) numbers, not finite where a cell spells none."""
    texts = [re.sub("(?m)^'", "", "\n".join(column).translate(_TYPOGRAPHY)) for column in columns]
    whole = "\n".join(texts)
    if re.search(r"[, ']|\.\d{3}\.", whole):
        texts = [_with_points(text, whole, separator) for text in texts]
    return np.column_stack([_floats(text) for text in texts])
