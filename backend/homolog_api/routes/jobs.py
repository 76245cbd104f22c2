"""Submitting, following and removing jobs."""

import asyncio
import io
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Annotated, Any, Literal

from fastapi import APIRouter, File, Form, Query, UploadFile
from fastapi.sse import EventSourceResponse

from homolog.core.errors import OptionError
from homolog.core.options import Kind
from homolog.evaluation import TRUTH_FORMATS
from homolog.io.reading import check_suffix
from homolog.transfer.values import Method, Side
from homolog_api.jobs.dispatcher import Dispatcher
from homolog_api.jobs.records import Files, Order
from homolog_api.jobs.store import Store
from homolog_api.problems import Refusal
from homolog_api.routes.requests import (
    AnyJob,
    FinishedMatch,
    OptionsText,
    PageSize,
    PageStart,
    Search,
    Service,
    Wait,
    parse_options,
    wait_until,
)
from homolog_api.routes.uploads import Stream, accept, stored
from homolog_api.schemas import Job
from homolog_worker.protocol import FIELD, TRUTH

Example = Literal[Kind, "wrap"]
Truth = Annotated[list[UploadFile], File(max_length=len(TRUTH), description="Of two files, the source's comes first.")]
TruthKind = Annotated[str, Form(json_schema_extra={"enum": list(TRUTH_FORMATS)})]
IndexBase = Annotated[int | None, Form(ge=0, le=1, description="By default it is found from the file.")]

router = APIRouter(tags=["jobs"])


@router.post("/jobs", status_code=202)
async def submit_match(
    service: Service,
    source: UploadFile,
    target: UploadFile,
    options: OptionsText = "{}",
    truth: Truth = [],  # noqa: B006  FastAPI copies it
    truth_kind: TruthKind = "auto",
    index_base: IndexBase = None,
) -> Job:
    """Match two files. With ground truth, a score job follows; find it with `/jobs?parent=`."""
    streams = [accept(upload, service.settings.upload_bytes) for upload in (source, target, *truth)]
    scoring = _scoring(truth_kind, index_base) if truth or truth_kind != "auto" else None
    return await _submit_match(service, streams, parse_options(options), scoring)


@router.post("/examples/{kind}", status_code=202)
async def submit_example(kind: Example, service: Service) -> Job:
    """Match a pair that homolog generates."""
    pair = await asyncio.to_thread(_example_pair, kind)
    return await _submit_match(service, [(name, io.BytesIO(data)) for name, data in pair], {}, None)


@router.get("/jobs")
async def list_jobs(
    service: Service,
    parent: Annotated[str | None, Query(description="List what came from this job instead.")] = None,
    search: Search = "",
    limit: PageSize = 50,
    offset: PageStart = 0,
) -> list[Job]:
    """The matches outside batches, atlases and photo sets, newest first."""
    return [Job.of(job, service) for job in service.records.recent(parent, search, limit, offset)]


@router.get("/jobs/{id}")
async def get_job(job: AnyJob, service: Service, wait: Wait = 0) -> Job:
    await wait_until(service, lambda: service.records.get(job.id).has_ended, wait)
    return Job.of(service.records.get(job.id), service)  # it may have ended just as the time ran out


@router.get("/jobs/{id}/events", response_class=EventSourceResponse)
async def follow_job(job: AnyJob, service: Service) -> AsyncIterator[Job]:
    """The job each time it changes, until it ends or is deleted."""
    sent = None
    with suppress(Refusal):
        while True:
            job = service.records.get(job.id)
            if (current := Job.of(job, service)) == sent:
                await service.next_change()
                continue
            yield (sent := current)
            if job.has_ended:
                return


@router.post("/jobs/{id}/cancel")
async def cancel_job(job: AnyJob, service: Service) -> Job:
    """Stop the job and keep its files. A job that has ended stays as it is."""
    await service.change(Store.cancel, job.id)
    return Job.of(service.records.get(job.id), service)


@router.delete("/jobs/{id}", status_code=204)
async def delete_job(job: AnyJob, service: Service) -> None:
    """Stop the job, and remove it with its files, scores, transfers and exports."""
    await service.change(Store.delete, job)


@router.post("/jobs/{id}/scores", status_code=202)
async def submit_score(
    job: FinishedMatch,
    service: Service,
    truth: Truth = [],  # noqa: B006  FastAPI copies it
    truth_kind: TruthKind = "auto",
    index_base: IndexBase = None,
) -> Job:
    """Score a match against ground truth. Without any, measure round-trip error and stretch."""
    order = job.follow_up("score", _scoring(truth_kind, index_base))
    return await _submit_following(service, order, truth, TRUTH)


@router.post("/jobs/{id}/transfers", status_code=202)
async def submit_transfer(
    job: FinishedMatch,
    service: Service,
    file: Annotated[UploadFile, File(description="Labels or numbers, with one row for each vertex.")],
    onto: Annotated[Side, Form()] = "target",
    method: Annotated[Method, Form()] = "auto",
) -> Job:
    """Carry labels or a field through a match."""
    order = job.follow_up("transfer", {"onto": onto, "method": method})
    return await _submit_following(service, order, [file], [FIELD])


@cache
def _example_pair(kind: Example) -> tuple[tuple[str, bytes], ...]:
    return import_module(f"homolog.synthetic.examples.{kind}").example_pair()


async def _submit_match(
    service: Dispatcher, streams: list[Stream], options: dict[str, Any], scoring: dict[str, Any] | None
) -> Job:
    """The streams are the source, the target and any ground truth."""
    for name, _ in streams[:2]:
        check_suffix(name)
    async with stored(service, streams) as (source, target, *truth):
        order = Order(task="match", inputs=[source.name, target.name], options=options)
        orders: list[tuple[Order, Files]] = [(order, {"source": source, "target": target})]
        if scoring:
            orders.append((order.follow_up("score", scoring), dict(zip(TRUTH, truth, strict=False))))
        return Job.of(await service.submit(orders), service)


async def _submit_following(service: Dispatcher, order: Order, uploads: list[UploadFile], roles: Sequence[str]) -> Job:
    async with stored(service, [accept(upload, service.settings.upload_bytes) for upload in uploads]) as files:
        return Job.of(await service.submit([(order, dict(zip(roles, files, strict=False)))]), service)


def _scoring(truth_kind: str, index_base: int | None) -> dict[str, Any]:
    if truth_kind not in TRUTH_FORMATS:
        raise OptionError(f"truth_kind must be one of {', '.join(TRUTH_FORMATS)}.")
    return {"truth_kind": truth_kind, "index_base": index_base}
