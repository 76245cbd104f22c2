"""The lines and words of a text mesh, found with array operations: a scan has millions of them."""

import codecs
import io
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from homolog.core.arrays import Array, Bools, Floats, Ints
from homolog.core.errors import InputError
from homolog.core.limits import MAX_TEXT_LINES, check_limit
from homolog.io.files import count_bytes
from homolog.io.spans import NEWLINE, SPACE

HASH = ord("#")
LONGEST_INDEX_DIGITS = 12
CHUNK_WORDS = 2**16  # keeps the working arrays of `integers_at` in the processor's cache


def _has_lone_return(text: Array) -> bool:
    """A return before a newline is only one more blank."""
    return bool(((text[:-1] == ord("\r")) & (text[1:] != NEWLINE)).any())


@dataclass(frozen=True, eq=False)
class Lines:
    """Some lines of a file. None is blank or a comment."""

    name: str
    data: bytes  # with the file's own offsets, every line ended by a newline
    starts: Ints  # offsets of each line's first visible character
    ends: Ints  # offsets of each line's newline
    numbers: Ints  # counted from 1, for messages

    @classmethod
    def of(cls, name: str, data: bytes) -> Lines:
        if data.startswith(codecs.BOM_UTF8):
            data = b"   " + data[3:]
        if b"\r" in data and _has_lone_return(np.frombuffer(data, np.uint8)):
            data = data.replace(b"\r\n", b" \n").replace(b"\r", b"\n")
        data = data if data.endswith(b"\n") else data + b"\n"
        check_limit(name, count_bytes(data, b"\n"), MAX_TEXT_LINES, "lines")
        text = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero(text == NEWLINE)
        starts = np.concatenate([[0], ends[:-1] + 1])
        indented = np.flatnonzero((text[starts] <= SPACE) & (starts < ends))
        if len(indented):
            stops = (text > SPACE) | (text == NEWLINE)
            after_gaps = np.flatnonzero(stops[1:] & ~stops[:-1]) + 1
            starts[indented] = after_gaps[np.searchsorted(after_gaps, starts[indented])]
        kept = np.flatnonzero((starts < ends) & (text[starts] != HASH))
        return cls(name, data, starts[kept], ends[kept], kept + 1)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: slice | Array) -> Lines:
        return replace(self, starts=self.starts[rows], ends=self.ends[rows], numbers=self.numbers[rows])

    @property
    def text(self) -> Array:
        return np.frombuffer(self.data, np.uint8)

    def line(self, row: int) -> bytes:
        """Without its comment."""
        return self.data[self.starts[row] : self.ends[row]].partition(b"#")[0]

    def error(self, row: int, expected: str) -> InputError:
        shown = self.line(row)[:60].decode(errors="replace").strip()
        return InputError(f"{self.name}, line {self.numbers[row]}: expected {expected}, but found {shown!r}.")

    def starting_with(self, keyword: bytes) -> Bools:
        text = self.text
        found = text.take(self.starts + len(keyword), mode="clip") <= SPACE
        for offset, letter in enumerate(keyword):
            found &= text.take(self.starts + offset, mode="clip") == letter
        return found

    def _joined(self) -> bytes:
        breaks = np.flatnonzero(self.starts[1:] != self.ends[:-1] + 1)
        firsts, lasts = self.starts[np.r_[0, breaks + 1]], self.ends[np.r_[breaks, -1]] + 1
        return b"".join([self.data[first:last] for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True)])

    def floats(self, columns: Sequence[int], expected: str) -> Floats:
        """(len(self), len(columns)) numbers from those words of each line. Decimal commas are accepted."""
        if not len(self):
            return np.empty((0, len(columns)))
        text = self._joined().replace(b",", b".")
        try:
            return np.loadtxt(io.BytesIO(text), usecols=columns, ndmin=2, encoding="latin-1").reshape(len(self), -1)
        except ValueError:
            if len(self) == 1:
                raise self.error(0, expected) from None
        half = len(self) // 2  # NumPy's message does not give the file's line, so narrow it down
        return np.concatenate([self[:half].floats(columns, expected), self[half:].floats(columns, expected)])

    def words(self) -> tuple[Ints, Ints, Ints]:
        """The offsets of words, and for each line its first word among them and its number of words."""
        if not len(self):
            return self.starts, self.starts, self.starts
        low, high = self.starts[0], self.ends[-1]
        text = self.text[low:high]
        visible = text > SPACE
        offsets = np.concatenate([[low], np.flatnonzero(visible[1:] > visible[:-1]) + low + 1])
        ends = self.ends
        if self.data.find(b"#", low, high) >= 0:
            comments = np.append(np.flatnonzero(text == HASH) + low, high)
            ends = np.minimum(ends, comments[np.searchsorted(comments, self.starts)])
        first = np.searchsorted(offsets, self.starts)
        return offsets, first, np.searchsorted(offsets, ends) - first

    def integers_at(self, offsets: Ints) -> tuple[Ints, Ints]:
        """The whole number that starts at each offset (0 if none does), and the offset after it."""
        text, values, stops = self.text, np.zeros(len(offsets), np.int64), offsets.copy()
        for start in range(0, len(offsets), CHUNK_WORDS):
            value, stop = values[start : start + CHUNK_WORDS], stops[start : start + CHUNK_WORDS]
            negative = text[stop] == ord("-")
            stop += negative
            for _ in range(LONGEST_INDEX_DIGITS):
                digit = text[stop] - np.uint8(ord("0"))
                more = digit < 10
                if not more.any():
                    break
                value *= more * np.uint8(9) + np.uint8(1)
                value += digit * more
                stop += more
            np.negative(value, out=value, where=negative)
        return values, stops

    def integers(self, offsets: Ints, expected: str, may_follow: bytes = b"") -> Ints:
        """The whole numbers at the offsets, which must end their words or be followed by `may_follow`."""
        values, stops = self.integers_at(offsets)
        may_end = np.arange(256) <= SPACE
        may_end[list(b"#" + may_follow)] = True
        wrong = ~may_end[self.text[stops]] | (stops == offsets)
        if wrong.any():
            raise self.error(int(np.searchsorted(self.ends, offsets[wrong.argmax()])), expected)
        return values

    def require(self, holds: Bools, expected: str) -> None:
        """Raise for the first line on which a condition fails."""
        if not holds.all():
            raise self.error(int(holds.argmin()), expected)
