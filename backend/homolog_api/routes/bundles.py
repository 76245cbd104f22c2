"""A batch as one download."""

import asyncio
from typing import NamedTuple

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from homolog.collection.bundle import Outcome, bundle_files, shape_format
from homolog.core.errors import HomologError
from homolog.core.results import MeshResult
from homolog.export.archive import read_result
from homolog.io.files import safe_stem
from homolog.io.landmarks import read_landmarks
from homolog_api.jobs.blobs import Blobs, StoredFile
from homolog_api.jobs.exports import order_export
from homolog_api.jobs.records import Record
from homolog_api.problems import Refusal
from homolog_api.routes.derived import derive
from homolog_api.routes.requests import AnyBatch, Service, wait_for_end
from homolog_api.routes.responses import attachment, binary, zipped
from homolog_worker.protocol import LANDMARKS, RESULT

STILL_CORRECTING = "This is the earlier result: a correction had not ended."

router = APIRouter(prefix="/batches", tags=["batches"])


class Matched(NamedTuple):
    result: StoredFile
    shape: StoredFile | None
    message: str


@router.get("/{id}/bundle", **binary("application/zip"))
async def download_bundle(batch: AnyBatch, service: Service, request: Request) -> Response:
    """Landmarks and shapes for the rows that have a result, and a quality table of all rows."""
    records, blobs = service.records, service.blobs
    rows = records.rows(batch.id)
    earlier = {job.row: job for job in records.earlier_results(batch.id)}
    rows = [earlier.get(job.row, job) for job in rows]
    done = [job for job in rows if job.status == "succeeded"]
    if not done:
        raise Refusal("not_ready", "No row of this batch has succeeded yet. Wait for one, or read their errors.")
    landmark_file = records.files(done[0].id)[LANDMARKS]
    landmarks = await asyncio.to_thread(lambda: read_landmarks(blobs.read(landmark_file)))
    format = await derive(service, done[0], lambda result: shape_format(result.source))  # type: ignore[arg-type]
    # A row's job makes its shape. One that did not, such as a job of version 0.2.0, needs an export.
    makers = [
        job if format in records.files(job.id) else await order_export(service, job, {"format": format}) for job in done
    ]
    matched = {}
    for job, maker in zip(done, makers, strict=True):
        maker = await wait_for_end(request, maker)
        messages = [STILL_CORRECTING] if job.row in earlier else []
        if maker.status != "succeeded":
            messages.append(f"It has no shape. {maker.error.message if maker.error else 'That was cancelled.'}")
        matched[job.id] = Matched(
            records.files(job.id)[RESULT], records.files(maker.id).get(format), " ".join(messages)
        )
    files = bundle_files(landmarks, (_outcome(job, matched.get(job.id), blobs) for job in rows))
    name = f"{safe_stem(batch.template)}-batch.zip"
    return StreamingResponse(zipped(files), media_type="application/zip", headers=attachment(name))


def _outcome(job: Record, matched: Matched | None, blobs: Blobs) -> Outcome:
    name = job.inputs[-1]
    if matched is None:
        return Outcome(name, message=job.error.message if job.error else "", status=job.status)
    try:
        result, shape = read_result(blobs.read(matched.result)), matched.shape and blobs.read(matched.shape)
    except HomologError as error:  # deleted since the download began, or in a newer format
        return Outcome(name, message=str(error))
    assert isinstance(result, MeshResult)
    return Outcome(name, result, shape, matched.message)
