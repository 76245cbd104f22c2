"""What routes take from a request: the dispatcher, a job or batch, and options."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, Any

from fastapi import Depends, Form, Path, Query, Request
from pydantic import TypeAdapter, ValidationError

from homolog.core.errors import OptionError
from homolog.core.options import changed_options, make_options
from homolog_api.jobs.dispatcher import Dispatcher
from homolog_api.jobs.records import BatchRecord, Record
from homolog_api.problems import Refusal

LONGEST_WAIT_SECONDS = 60
_JSON_OBJECT = TypeAdapter(dict[str, Any])


async def _dispatcher(request: Request) -> Dispatcher:
    return request.state.dispatcher


Service = Annotated[Dispatcher, Depends(_dispatcher)]


async def _any_job(id: str, service: Service) -> Record:
    return service.records.get(id)


AnyJob = Annotated[Record, Depends(_any_job)]


async def _any_match(job: AnyJob) -> Record:
    if job.task != "match":
        raise Refusal("not_found", f"This job's task is {job.task}, not match. Use its parent.")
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


async def _any_batch(id: str, service: Service) -> BatchRecord:
    return service.records.batch(id)


AnyBatch = Annotated[BatchRecord, Depends(_any_batch)]
Search = Annotated[str, Query(max_length=255, description="Part of a file's name, in any case.")]
OptionsText = Annotated[str, Form(description="A JSON object. See /options.")]
Row = Annotated[int, Path(ge=0, le=10**9, description="Counted from 0.")]
Wait = Annotated[
    float, Query(ge=0, le=LONGEST_WAIT_SECONDS, description="Hold the reply until the work ends, at most this long.")
]
PageSize = Annotated[int, Query(ge=1, le=1000)]
PageStart = Annotated[int, Query(ge=0, le=10**9)]


def checked_options(values: Mapping[str, Any]) -> dict[str, Any]:
    return changed_options(make_options(values))


def parse_options(text: str, under: Mapping[str, Any] = {}) -> dict[str, Any]:
    try:
        values = _JSON_OBJECT.validate_json(text)
    except ValidationError:
        raise OptionError('options must be a JSON object, such as {"mirror": "always"}.') from None
    return checked_options({**under, **values})


async def wait_until(service: Dispatcher, has_ended: Callable[[], bool], seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while seconds and not has_ended():
                await service.next_change()


async def wait_for_end(request: Request, job: Record) -> Record:
    """For as long as the client waits too."""
    service = await _dispatcher(request)
    while not (job := service.records.get(job.id)).has_ended:
        await service.next_change()
        if await request.is_disconnected():
            raise Refusal("not_ready", "The client left before the job ended.")
    return job


async def wait_for_success(request: Request, job: Record) -> Record:
    """The job's failure becomes the request's."""
    job = await wait_for_end(request, job)
    if job.error:
        raise Refusal(job.error.code, job.error.message)
    return await finished_job(job)
