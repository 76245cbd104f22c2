"""What the API makes of stored files, away from the event loop. The latest are kept, since views come in bursts."""

import asyncio
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from homolog.core.results import Result
from homolog.export.archive import read_result
from homolog.io.files import File
from homolog_api.jobs.blobs import StoredFile
from homolog_api.jobs.dispatcher import Dispatcher
from homolog_api.jobs.records import Record
from homolog_worker.protocol import RESULT

KEPT_BYTES = 2**28  # the latest is kept whatever its size
KEPT_ITEMS = 32

_threads = ThreadPoolExecutor(2)  # each may hold a whole result or photo in memory
_kept: dict[Hashable, tuple[asyncio.Future[Any], int]] = {}  # with its size; the oldest first


def aside[T](make: Callable[[], T]) -> asyncio.Future[T]:
    return asyncio.wrap_future(_threads.submit(make))


async def kept[T](key: Hashable, size: int, make: Callable[[], T]) -> T:
    """Made once, even for requests that come together."""
    making, _ = _kept[key] = _kept.pop(key) if key in _kept else (aside(make), size)
    while len(_kept) > KEPT_ITEMS or (len(_kept) > 1 and sum(size for _, size in _kept.values()) > KEPT_BYTES):
        del _kept[next(iter(_kept))]
    try:
        return await asyncio.shield(making)
    except Exception:
        _kept.pop(key, None)
        raise


async def read[T](service: Dispatcher, file: StoredFile, reader: Callable[[File], T]) -> T:
    size = service.blobs.path(file).stat().st_size
    return await kept((reader, file), size, lambda: reader(service.blobs.read(file)))


async def derive[T](service: Dispatcher, job: Record, make: Callable[[Result], T]) -> T:
    """Make something from a match's result."""
    result = await read(service, service.records.files(job.id)[RESULT], read_result)
    return await aside(lambda: make(result))
