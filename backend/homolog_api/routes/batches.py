"""One template and its landmarks, matched to many targets. Each row is an ordinary job."""

import asyncio
import io
import logging

from fastapi import APIRouter, Request, UploadFile

from homolog.core.errors import OptionError
from homolog.core.limits import MAX_BATCH_TARGETS, check_limit
from homolog.io.landmarks import read_landmarks
from homolog.io.reading import check_suffix
from homolog_api.jobs import rows
from homolog_api.jobs.dispatcher import Dispatcher
from homolog_api.jobs.records import BatchRecord, Order
from homolog_api.jobs.store import Store
from homolog_api.problems import Refusal
from homolog_api.routes.requests import (
    AnyBatch,
    OptionsText,
    PageSize,
    PageStart,
    Row,
    Search,
    Service,
    parse_options,
    wait_for_success,
)
from homolog_api.routes.uploads import Stream, accept, path_of, read_inline, stored
from homolog_api.schemas import Batch, BatchInfo, RowChoice, TemplateCheck
from homolog_worker.protocol import LANDMARKS

log = logging.getLogger(__name__)

router = APIRouter(prefix="/batches", tags=["batches"])


@router.post("", status_code=202)
async def submit_batch(
    service: Service,
    template: UploadFile,
    landmarks: UploadFile,
    targets: list[UploadFile],
    options: OptionsText = "{}",
) -> Batch:
    values = parse_options(options)
    if "pins" in values:
        raise OptionError("A batch takes no pins. Add them to a single row afterwards, by solving it again.")
    service.check_device(values)
    streams, names = await _accept_template(service, template, landmarks)
    async with stored(service, [*streams, *_accept_targets(service, targets)]) as (source, points, *files):
        batch = BatchRecord(template=source.name, landmarks=points.name, landmark_names=names, options=values)
        specimens = list(zip(map(path_of, targets), files, strict=True))
        await service.change(rows.start, batch, {"source": source, LANDMARKS: points}, specimens)
    log.info("batch %s: %d targets accepted", batch.id, len(targets))
    return Batch.of(batch, service)


@router.post("/check")
async def check_template(
    service: Service, request: Request, template: UploadFile, landmarks: UploadFile
) -> TemplateCheck:
    """Have a worker check that the landmarks are on the template, before any target is uploaded. Nothing is kept."""
    streams, names = await _accept_template(service, template, landmarks)
    async with stored(service, streams) as (source, points):
        order = Order(task="check", inputs=[source.name], options={})
        job = await service.submit([(order, {"source": source, LANDMARKS: points})])
    try:
        await wait_for_success(request, job)
    finally:
        await service.change(Store.delete, job)
    return TemplateCheck(landmark_names=names)


@router.get("")
async def list_batches(
    service: Service, search: Search = "", limit: PageSize = 50, offset: PageStart = 0
) -> list[BatchInfo]:
    """Newest first."""
    return [BatchInfo.of(batch, service) for batch in service.records.recent_batches(search, limit, offset)]


@router.get("/{id}")
async def get_batch(batch: AnyBatch, service: Service) -> Batch:
    return Batch.of(batch, service)


@router.post("/{id}/rows", status_code=202)
async def add_rows(batch: AnyBatch, service: Service, targets: list[UploadFile]) -> Batch:
    """Add specimens."""
    async with stored(service, _accept_targets(service, targets)) as files:
        await service.change(rows.extend, batch, list(zip(map(path_of, targets), files, strict=True)))
    return Batch.of(batch, service)


@router.put("/{id}/rows/{row}")
async def choose_row(batch: AnyBatch, row: Row, choice: RowChoice, service: Service) -> Batch:
    """Go back to an earlier job of a row that was solved again."""
    job = service.records.get(choice.job)
    if (job.collection, job.row) != (batch.id, row):
        raise Refusal("not_found", "That job does not belong to this row.")
    await service.change(Store.choose, job)
    return Batch.of(batch, service)


@router.put("/{id}/rows/{row}/target", status_code=202)
async def replace_target(batch: AnyBatch, row: Row, service: Service, target: UploadFile) -> Batch:
    """Give a row another file. Its earlier jobs stay, and can be chosen again."""
    async with stored(service, _accept_targets(service, [target])) as (file,):
        await service.change(rows.replace, batch, row, (path_of(target), file))
    return Batch.of(batch, service)


@router.delete("/{id}/rows/{row}", status_code=204)
async def delete_row(batch: AnyBatch, row: Row, service: Service) -> None:
    """Remove a specimen with all its jobs. The last one takes the batch with it."""
    service.records.row(batch.id, row)
    await service.change(Store.delete_row, batch.id, row)


@router.post("/{id}/cancel")
async def cancel_batch(batch: AnyBatch, service: Service) -> Batch:
    """Stop the rows that have not ended."""
    await service.change(Store.cancel_collection, batch.id)
    return Batch.of(batch, service)


@router.post("/{id}/resume")
async def resume_batch(batch: AnyBatch, service: Service) -> Batch:
    """Run again the rows that were cancelled, or failed for a cause other than their files."""
    service.check_room(sum(job.can_retry for job in service.records.rows(batch.id)))
    await service.change(rows.resume, batch)
    return Batch.of(batch, service)


@router.delete("/{id}", status_code=204)
async def delete_batch(batch: AnyBatch, service: Service) -> None:
    await service.change(Store.delete_collection, batch.id)


async def _accept_template(
    service: Dispatcher, template: UploadFile, landmarks: UploadFile
) -> tuple[list[Stream], list[str]]:
    """The two files, and the names of the landmarks."""
    mesh = accept(template, service.settings.upload_bytes)
    check_suffix(mesh[0])
    file = await asyncio.to_thread(read_inline, landmarks)
    names = (await asyncio.to_thread(read_landmarks, file)).labels
    return [mesh, (file.name, io.BytesIO(file.data))], list(names)


def _accept_targets(service: Dispatcher, targets: list[UploadFile]) -> list[Stream]:
    """A stray file among them fails only its own row."""
    check_limit("The batch", len(targets), MAX_BATCH_TARGETS, "targets")
    service.check_room(len(targets))
    return [accept(upload, service.settings.upload_bytes) for upload in targets]
