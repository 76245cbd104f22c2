"""What routes take from a request: the dispatcher, a job, options and uploaded files."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from typing import IO, Annotated, Any

from fastapi import Depends, Form, Query, Request, UploadFile
from pydantic import TypeAdapter, ValidationError

from homolog.core.errors import OptionError
from homolog.core.limits import check_limit
from homolog.core.options import changed_options, make_options
from homolog.io.files import File
from homolog_api.blobs import StoredFile
from homolog_api.dispatcher import Dispatcher
from homolog_api.problems import Refusal
from homolog_api.store import Record

LONGEST_NAME = 255
INLINE_FILE_BYTES = 2**24  # for the small text files that the API reads itself
_JSON_OBJECT = TypeAdapter(dict[str, Any])

Stream = tuple[str, IO[bytes]]  # a file's name and content


async def _dispatcher(request: Request) -> Dispatcher:
    return request.state.dispatcher


Service = Annotated[Dispatcher, Depends(_dispatcher)]


async def _any_job(id: str, service: Service) -> Record:
    return service.store.get(id)


AnyJob = Annotated[Record, Depends(_any_job)]


async def _any_match(job: AnyJob) -> Record:
    if job.task != "match":
        raise Refusal("not_found", f"This job is a {job.task}, not a match. Use its parent.")
    return job


AnyMatch = Annotated[Record, Depends(_any_match)]


async def finished_job(job: AnyJob) -> Record:
    if job.status != "succeeded":
        advice = "Solve it again, or submit other files." if job.has_ended else "Wait until it has succeeded."
        raise Refusal("not_ready", f"This job has no result: its status is {job.status}. {advice}")
    return job


FinishedJob = Annotated[Record, Depends(finished_job)]


async def _finished_match(job: FinishedJob) -> Record:
    return await _any_match(job)


FinishedMatch = Annotated[Record, Depends(_finished_match)]
OptionsText = Annotated[str, Form(description="A JSON object. See /options.")]
PageSize = Annotated[int, Query(ge=1, le=1000)]
PageStart = Annotated[int, Query(ge=0, le=10**9)]


def checked_options(values: Mapping[str, Any]) -> dict[str, Any]:
    return changed_options(make_options(values))


def parse_options(text: str) -> dict[str, Any]:
    try:
        values = _JSON_OBJECT.validate_json(text)
    except ValidationError:
        raise OptionError('options must be a JSON object, such as {"mirror": true}.') from None
    return checked_options(values)


def accept(upload: UploadFile, limit_bytes: int) -> Stream:
    """An upload that is within its limit, under a name without folders or control characters."""
    name = re.split(r"[/\\]", upload.filename or "")[-1][-LONGEST_NAME:]
    name = "".join(character if character.isprintable() else " " for character in name) or "unnamed"
    check_limit(name, upload.size or 0, limit_bytes, "bytes")
    return name, upload.file


def read_inline(upload: UploadFile) -> File:
    name, stream = accept(upload, INLINE_FILE_BYTES)
    return File(name, stream.read())


@asynccontextmanager
async def stored(service: Dispatcher, streams: Iterable[Stream]) -> AsyncIterator[list[StoredFile]]:
    """Put files on disk. Those that no job refers to when the block ends are removed again."""
    files = await asyncio.to_thread(service.store.blobs.write, streams)
    try:
        yield files
    finally:
        service.store.remove_unused(file.blob for file in files)
