"""Uploaded files: their names, their limits, and their way to the disk."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import PurePosixPath
from typing import IO

from fastapi import UploadFile

from homolog.core.limits import check_limit
from homolog.io.files import File
from homolog_api.jobs.blobs import StoredFile
from homolog_api.jobs.dispatcher import Dispatcher
from homolog_api.jobs.store import Store

LONGEST_PATH = 255
INLINE_FILE_BYTES = 2**24  # for the small text files that the API reads itself

Stream = tuple[str, IO[bytes]]  # a file's name and content


def path_of(upload: UploadFile) -> PurePosixPath:
    """Its name, after any folders that were sent with it. It is only ever text, and never opens a file."""
    text = "".join(c if c.isprintable() else " " for c in (upload.filename or "")[-LONGEST_PATH:])
    return PurePosixPath(*[part for part in re.split(r"[/\\]", text) if part.strip(".")] or ["unnamed"])


def accept(upload: UploadFile, limit_bytes: int) -> Stream:
    """An upload that is within its limit, under a name without folders."""
    name = path_of(upload).name
    check_limit(name, upload.size or 0, limit_bytes, "bytes")
    return name, upload.file


def read_inline(upload: UploadFile) -> File:
    name, stream = accept(upload, INLINE_FILE_BYTES)
    return File(name, stream.read())


@asynccontextmanager
async def stored(service: Dispatcher, streams: Iterable[Stream]) -> AsyncIterator[list[StoredFile]]:
    """Put files on disk. Those that no job refers to when the block ends are removed again."""
    files = await asyncio.to_thread(service.blobs.write, streams)
    try:
        yield files
    finally:
        await service.change(Store.remove_unused, [file.blob for file in files])
