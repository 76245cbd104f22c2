"""One template and its landmarks, matched to many targets. Each row is an ordinary job."""

import asyncio
import io
import os
from collections.abc import AsyncIterator, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from fastapi import APIRouter, Depends, Response, UploadFile
from fastapi.responses import StreamingResponse

from homolog.collection.bundle import Outcome, bundle_files
from homolog.core.errors import HomologError, OptionError
from homolog.core.results import MeshResult
from homolog.export.archive import read_result
from homolog.io.files import File, safe_stem, write_zip
from homolog.io.landmarks import read_landmarks
from homolog.io.reading import check_suffix
from homolog_api.blobs import Blobs
from homolog_api.dispatcher import Dispatcher
from homolog_api.problems import Refusal
from homolog_api.routes.requests import (
    OptionsText,
    PageSize,
    PageStart,
    Service,
    accept,
    parse_options,
    read_inline,
    stored,
)
from homolog_api.routes.results import attachment, binary
from homolog_api.schemas import Batch, BatchInfo, Job, RowChoice
from homolog_api.store import BatchRecord, Files, Order, Record
from homolog_worker.protocol import API_PREFIX, LANDMARKS, RESULT

CHUNK_BYTES = 2**20

router = APIRouter(prefix="/batches", tags=["batches"])


async def _any_batch(id: str, service: Service) -> BatchRecord:
    return service.store.batch(id)


AnyBatch = Annotated[BatchRecord, Depends(_any_batch)]


@router.post("", status_code=202)
async def submit_batch(
    service: Service,
    template: UploadFile,
    landmarks: UploadFile,
    targets: list[UploadFile],
    options: OptionsText = "{}",
) -> Batch:
    service.check_room(len(targets))
    values = parse_options(options)
    if "pins" in values:
        raise OptionError("A batch takes no pins. Add them to a single row afterwards, by solving it again.")
    meshes = [accept(upload, service.settings.upload_bytes) for upload in (template, *targets)]
    check_suffix(meshes[0][0])  # a stray file among the targets fails only its own row
    landmark_file = await asyncio.to_thread(read_inline, landmarks)
    names = (await asyncio.to_thread(read_landmarks, landmark_file)).labels
    streams = [(landmark_file.name, io.BytesIO(landmark_file.data)), *meshes]
    async with stored(service, streams) as (points, source, *specimens):
        batch = BatchRecord(template=source.name, landmarks=points.name, landmark_names=names)
        orders = [
            (
                Order(task="match", source=source.name, target=target.name, options=values, batch=batch.id, row=row),
                {"source": source, "target": target, LANDMARKS: points},
            )
            for row, target in enumerate(specimens)
        ]
        service.submit(orders, batch)
    return _describe(batch, service)


@router.get("")
async def list_batches(service: Service, limit: PageSize = 50, offset: PageStart = 0) -> list[BatchInfo]:
    """Newest first."""
    return [_outline(batch, service) for batch in service.store.recent_batches(limit, offset)]


@router.get("/{id}")
async def get_batch(batch: AnyBatch, service: Service) -> Batch:
    return _describe(batch, service)


@router.put("/{id}/rows/{row}")
async def choose_row(batch: AnyBatch, row: int, choice: RowChoice, service: Service) -> Batch:
    """Go back to an earlier job of a row that was solved again."""
    job = service.store.get(choice.job)
    if (job.batch, job.row) != (batch.id, row):
        raise Refusal("not_found", "That job does not belong to this row.")
    service.store.choose(job)
    return _describe(batch, service)


@router.post("/{id}/cancel")
async def cancel_batch(batch: AnyBatch, service: Service) -> Batch:
    """Stop the rows that have not ended."""
    service.store.cancel_batch(batch.id)
    service.announce()
    return _describe(batch, service)


@router.delete("/{id}", status_code=204)
async def delete_batch(batch: AnyBatch, service: Service) -> None:
    service.store.delete_batch(batch.id)
    service.announce()


@router.get("/{id}/bundle", **binary("application/zip"))
async def download_bundle(batch: AnyBatch, service: Service) -> Response:
    """Landmarks and shapes for the rows that have succeeded, and a quality table of all rows."""
    rows = [(job, service.store.files(job.id)) for job in service.store.rows(batch.id)]
    if not any(job.status == "succeeded" for job, _ in rows):
        raise Refusal("not_ready", "No row of this batch has succeeded yet. Wait for one, or read their errors.")
    blobs = service.store.blobs
    landmarks = await asyncio.to_thread(lambda: read_landmarks(blobs.read(rows[0][1][LANDMARKS])))
    files = bundle_files(landmarks, (_outcome(job, files, blobs) for job, files in rows))
    name = f"{safe_stem(batch.template)}-batch.zip"
    return StreamingResponse(_zipped(files), media_type="application/zip", headers=attachment(name))


def _outline(batch: BatchRecord, service: Dispatcher) -> BatchInfo:
    return BatchInfo.model_validate(vars(batch) | {"counts": service.store.count_rows(batch.id)})


def _describe(batch: BatchRecord, service: Dispatcher) -> Batch:
    outline = _outline(batch, service)
    return Batch(
        **vars(outline),
        landmark_names=list(batch.landmark_names),
        rows=[Job.of(job, service) for job in service.store.rows(batch.id)],
        bundle=f"{API_PREFIX}/batches/{batch.id}/bundle" if outline.counts.succeeded else None,
    )


def _outcome(job: Record, files: Files, blobs: Blobs) -> Outcome:
    if job.status != "succeeded":
        return Outcome(job.target, None, job.error.message if job.error else f"Not matched: the job is {job.status}.")
    try:
        result = read_result(blobs.read(files[RESULT]))
    except HomologError as error:  # deleted since the download began, or in a newer format
        return Outcome(job.target, None, str(error))
    assert isinstance(result, MeshResult)
    return Outcome(job.target, result)


async def _zipped(files: Iterable[File]) -> AsyncIterator[bytes]:
    """A large batch takes minutes to pack, so it is sent as it is written. A failure breaks off the reply."""
    reader, writer = os.pipe()

    def pack() -> None:
        with os.fdopen(writer, "wb") as stream:
            write_zip(stream, files)

    pool = ThreadPoolExecutor(2)
    try:
        packing = pool.submit(pack)
        while chunk := await asyncio.wrap_future(pool.submit(os.read, reader, CHUNK_BYTES)):
            yield chunk
        await asyncio.wrap_future(packing)
    finally:
        pool.submit(os.close, reader)  # if the client left, this ends `pack` with a broken pipe
        pool.shutdown(wait=False)
