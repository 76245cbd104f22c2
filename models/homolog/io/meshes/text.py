"""The lines of a text mesh, and the numbers on them."""

import codecs
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from homolog.core.arrays import Array, Floats, Ints
from homolog.core.errors import InputError
from homolog.core.limits import MAX_TEXT_LINES, check_limit

CHUNK_LINES = 2**12  # a word as a Python object takes ten times its bytes, so few are kept at once


def split_lines(name: str, data: bytes, keepends: bool = False) -> list[bytes]:
    check_limit(name, max(data.count(b"\n"), data.count(b"\r")), MAX_TEXT_LINES, "lines")
    return data.removeprefix(codecs.BOM_UTF8).splitlines(keepends)


def words(line: bytes) -> list[bytes]:
    return line.partition(b"#")[0].split()


@dataclass(frozen=True)
class Lines:
    """Some lines of a file."""

    name: str
    texts: list[bytes] = field(default_factory=list)
    places: list[int] = field(default_factory=list)  # in the file, from 0

    @classmethod
    def of(cls, name: str, data: bytes, first_place: int = 0) -> Lines:
        """All but blank lines and comments."""
        texts = split_lines(name, data)
        kept = [place for place, text in enumerate(texts) if text.lstrip()[:1] not in b"#"]
        return cls(name, [texts[place] for place in kept], [place + first_place for place in kept])

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: slice) -> Lines:
        return Lines(self.name, self.texts[rows], self.places[rows])

    def error(self, row: int, expected: str) -> InputError:
        shown = self.texts[row][:60].decode(errors="replace").strip()
        return InputError(f"{self.name}, line {self.places[row] + 1}: expected {expected}, but found {shown!r}.")

    def parse(self, parse: Callable[[list[bytes]], Array], expected: str) -> Array:
        """`parse` of all lines, of which there is at least one. A failure names its line."""
        chunks = []
        for start in range(0, len(self), CHUNK_LINES):
            try:
                chunks.append(parse(self.texts[start : start + CHUNK_LINES]))
            except ValueError, OverflowError, IndexError:
                for row in range(start, len(self)):
                    try:
                        parse(self.texts[row : row + 1])
                    except ValueError, OverflowError, IndexError:
                        raise self.error(row, expected) from None
                raise
        return np.concatenate(chunks)

    def floats(self, columns: Sequence[int], expected: str) -> Floats:
        """(lines, columns) numbers. Decimal commas are accepted."""

        def parse(texts: list[bytes]) -> Floats:
            lines = b"\n".join(texts).replace(b",", b".").decode("latin-1").replace("\r", "").split("\n")
            return np.loadtxt(lines, usecols=columns, ndmin=2)

        return self.parse(parse, expected) if self.texts else np.empty((0, len(columns)))

    def polygons(self, before: Sequence[bool] = ()) -> tuple[Ints, Ints]:
        """The corners and sizes of a polygon on each line. `before` says which earlier fields are counted lists."""
        sizes: list[int] = []

        def parse(texts: list[bytes]) -> Ints:
            corners = []
            for row in map(words, texts):
                for is_list in before:
                    row = row[1 + (int(row[0]) if is_list else 0) :]
                if not 0 <= (size := int(row[0])) < len(row):
                    raise ValueError
                sizes.append(size)
                corners += row[1 : 1 + size]
            return np.array(list(map(int, corners)), np.int64)

        corners = self.parse(parse, "a count and that many vertex numbers") if self.texts else np.empty(0, np.int64)
        return corners, np.array(sizes, np.int64)
