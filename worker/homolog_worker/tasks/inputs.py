"""A job's files, and the few that a worker keeps ready for the next job."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from homolog.core.results import Result
from homolog.export.archive import read_result
from homolog.io.files import File
from homolog_worker.protocol import RESULT

type Reading = tuple[Callable[[File], Any], File]

KEPT_FILES = 4
KEPT_BYTES = 2**26  # of the files themselves; what is made of them takes several times as much


class Inputs(Mapping[str, File]):
    """By role. Each is fetched when it is asked for, so a job with hundreds need not hold them all."""

    def __init__(self, names: Mapping[str, str], fetch: Callable[[str], bytes], blobs: Mapping[str, str] = {}) -> None:
        self.names, self.blobs = names, blobs
        self._fetch = fetch

    def __getitem__(self, role: str) -> File:
        return File(self.names[role], self._fetch(role))

    def __contains__(self, role: object) -> bool:
        return role in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)


class Cache:
    """What was made of the latest files: a batch's template, a pair that is being corrected, a result's wrap."""

    def __init__(self) -> None:
        self._entries: dict[tuple[object, ...], tuple[Any, int]] = {}  # with the file's size; the oldest first

    def read(self, *readings: Reading) -> list[Any]:
        """What each reader makes of its file. Those that are not kept are read side by side."""
        keys = [(reader, file.name, hashlib.sha256(file.data).digest()) for reader, file in readings]
        wanted = dict(zip(keys, readings, strict=True))
        self._make_room(list(wanted), sum(len(file.data) for _, file in wanted.values()))
        with ThreadPoolExecutor() as pool:
            reading = {key: pool.submit(*wanted[key]) for key in wanted if key not in self._entries}
        for key, (_, file) in wanted.items():
            self._entries[key] = (reading[key].result(), len(file.data)) if key in reading else self._entries.pop(key)
        return [self._entries[key][0] for key in keys]

    def result(self, inputs: Inputs) -> Result:
        """One that is kept is not even fetched."""
        key = (RESULT, inputs.blobs[RESULT])
        if key not in self._entries:
            file = inputs[RESULT]
            self._make_room([key], len(file.data))
            self._entries[key] = read_result(file), len(file.data)
        self._entries[key] = self._entries.pop(key)
        return self._entries[key][0]

    def _make_room(self, wanted: Sequence[tuple[object, ...]], size: int) -> None:
        others = [key for key in self._entries if key not in wanted]
        for count, key in enumerate(reversed(others), len(wanted) + 1):
            size += self._entries[key][1]
            if count > KEPT_FILES or size > KEPT_BYTES:
                del self._entries[key]


CACHE = Cache()
