"""Many pieces of one text, held as offsets: a Python string for each costs more than reading its number."""

from dataclasses import dataclass

import numpy as np

from homolog.core.arrays import Array, Ints

SPACE, NEWLINE = b" \n"
LONGEST_PADDING = 32


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """Every index of each range, joined: ranges([5, 0], [2, 3]) is [5, 6, 0, 1, 2]."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


@dataclass(frozen=True, eq=False)
class Spans:
    """The pieces are in order, and each lies within a line of its own."""

    data: bytes  # UTF-8, ended by a newline
    starts: Ints
    stops: Ints

    @classmethod
    def lines(cls, data: bytes) -> Spans:
        stops = np.flatnonzero(np.frombuffer(data, np.uint8) == NEWLINE)
        return cls(data, np.concatenate([[0], stops[:-1] + 1]), stops)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: slice | Array) -> Spans:
        return Spans(self.data, self.starts[rows], self.stops[rows])

    @property
    def text(self) -> Array:
        return np.frombuffer(self.data, np.uint8)

    @property
    def lengths(self) -> Ints:
        return self.stops - self.starts

    def string(self, row: int) -> str:
        return self.data[self.starts[row] : self.stops[row]].decode()

    def strings(self) -> list[str]:
        return self.as_lines().data.decode().split("\n")[:-1] if len(self) else []

    def as_lines(self) -> Spans:
        """The same pieces, of which there must be some, in a text that has one on each line and nothing else."""
        first, last = self.starts[0], self.stops[-1]
        lengths = self.lengths
        if self.data[last] == NEWLINE and lengths.sum() + len(self) - 1 == last - first:
            return Spans(self.data[first : last + 1], self.starts - first, self.stops - first)
        text, stops = self.text.take(ranges(self.starts, lengths + 1)), np.cumsum(lengths + 1) - 1
        text[stops] = NEWLINE
        return Spans(text.tobytes(), stops - lengths, stops)

    def holding(self, signs: bytes) -> Ints:
        """The rows with any of those bytes."""
        found = np.zeros(len(self), bool)
        for sign in signs:
            if self.data.find(sign, self.starts[0]) >= 0:
                places = np.flatnonzero(self.text == sign)
                found |= np.searchsorted(places, self.starts) < np.searchsorted(places, self.stops)
        return np.flatnonzero(found)

    def unpadded(self) -> Spans:
        """Without spaces and tabs at either end, up to `LONGEST_PADDING` of them."""
        text, starts, stops = self.text, self.starts, self.stops
        for _ in range(LONGEST_PADDING):
            if not (is_padded := (text.take(starts) <= SPACE) & (starts < stops)).any():
                break
            starts = starts + is_padded
        for _ in range(LONGEST_PADDING):
            if not (is_padded := (text.take(stops - 1) <= SPACE) & (starts < stops)).any():
                break
            stops = stops - is_padded
        return Spans(self.data, starts, stops)
