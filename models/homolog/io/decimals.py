"""Plainly written numbers, such as -1.5e3, read thousands at a time. Each is exactly what `float` gives."""

from typing import NamedTuple

import numpy as np

from homolog.core.arrays import Array, Bools, Floats, Ints
from homolog.io.spans import NEWLINE, Spans

LONGEST_NUMBER = 32  # characters before the exponent
LONGEST_EXPONENT = 5  # as in e-100
LARGEST_EXACT_POWER, LARGEST_POWER = 22, 280
_EXACT_POWERS = np.array([float(10**power) for power in range(LARGEST_EXACT_POWER + 1)])
_WIDE_POWERS = np.array([f"1e{power}" for power in range(-LARGEST_POWER, LARGEST_POWER + 1)]).astype(np.longdouble)
_WIDE_ERROR = 2 * np.finfo(np.longdouble).eps  # of a power, a product and a bound, each rounded once


class _Digits(NamedTuple):
    whole: Array  # uint64: all the digits, with the decimal mark left out
    decimals: Array  # how many of them follow the mark
    is_negative: Bools
    is_valid: Bools


def _digits(text: Array, starts: Ints, stops: Ints, mark: int) -> _Digits:
    lengths = stops - starts
    longest = min(int(lengths.max(initial=1)), LONGEST_NUMBER)
    width, tops = -(-longest // 4) * 4, stops - longest
    # A column for each number, aligned at its last character and with zeros above its first.
    characters, after = np.empty((width, len(stops)), np.uint8), np.arange(width, dtype=np.uint8)[::-1, None]
    for offset, row in enumerate(characters[-longest:]):
        text[offset:].take(tops, out=row, mode="wrap")
    characters *= (after < lengths.astype(np.uint8)).view(np.uint8)
    is_mark = (characters == mark).view(np.uint8)
    marks, decimals = is_mark.sum(axis=0, dtype=np.uint8), np.multiply(is_mark, after, out=is_mark).max(axis=0)
    values = np.subtract(characters, ord("0"), out=characters)
    is_digit = np.less(values, 10, out=is_mark.view(bool)).view(np.uint8)
    digits, first = is_digit.sum(axis=0, dtype=np.uint8), text.take(starts)
    is_negative = first == ord("-")
    is_valid = digits + marks + (is_negative | (first == ord("+"))) == lengths
    is_valid &= (digits > 0) & (marks < 2) & (tops >= 0)
    values *= is_digit
    scales = np.multiply(is_digit, 9, out=is_digit)
    scales += 1
    for dtype in (np.uint8, np.uint16):  # join neighbours while they fit a narrow type
        lower = scales[1::2].astype(dtype, copy=False)
        values, scales = values[::2] * lower + values[1::2], scales[::2] * lower
    whole = values[0].astype(np.uint64)
    for place in range(1, len(values)):
        if place > 3:
            is_valid &= whole < 10**15  # four more digits still fit
        whole *= scales[place]
        whole += values[place]
    return _Digits(whole, decimals, is_negative, is_valid)


def _exponents(cells: Spans) -> tuple[Ints, Ints] | None:
    """The exponent of each number, or 0, and where the digits before it stop. None if no number has one."""
    if b"e" not in cells.data and b"E" not in cells.data:
        return None
    text, lengths = cells.text, np.zeros(len(cells), np.uint8)
    for length in range(LONGEST_EXPONENT, 1, -1):
        lengths[text.take(cells.stops - length, mode="wrap") | 32 == ord("e")] = length
    if not lengths.any():
        return None
    letters = cells.stops - lengths
    exponent = _digits(text, np.minimum(letters + 1, cells.stops), cells.stops, NEWLINE)
    is_found = exponent.is_valid & (letters > cells.starts)
    signs = is_found.view(np.int8) * (1 - 2 * exponent.is_negative.view(np.int8))
    return exponent.whole.view(np.int64) * signs, cells.stops - lengths * is_found


def _scaled(whole: Array, powers: Ints) -> Floats:
    """whole / 10**powers, correctly rounded; NaN where that cannot be told."""
    if whole.max() < 2**53 and powers.min() >= 0 and powers.max() <= LARGEST_EXACT_POWER:
        return whole.view(np.int64) / _EXACT_POWERS.take(powers)  # both are exact, so it rounds only once
    wide = whole * _WIDE_POWERS.take(LARGEST_POWER - powers, mode="clip")
    low, high = (wide * (1 - _WIDE_ERROR)).astype(float), (wide * (1 + _WIDE_ERROR)).astype(float)
    return np.where((low == high) & (np.abs(powers) <= LARGEST_POWER), low, np.nan)


def read_decimals(cells: Spans, mark: str) -> Floats:
    """NaN for a cell that is anything else, and for a rare number: too long, too hard to round, or the text's first."""
    exponents, stops = _exponents(cells) or (np.int64(0), cells.stops)
    whole, decimals, is_negative, is_valid = _digits(cells.text, cells.starts, stops, ord(mark))
    numbers = _scaled(whole, decimals - exponents)
    np.copysign(numbers, -is_negative.view(np.int8), out=numbers)
    numbers[~is_valid] = np.nan
    return numbers
