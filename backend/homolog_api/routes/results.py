"""Downloads and views of a finished job."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import FileResponse
from starlette.types import Message, Receive, Scope, Send

from homolog.core.errors import OptionError
from homolog.core.results import Result
from homolog.export.archive import read_result
from homolog.export.formats import FORMATS, export
from homolog.io import images
from homolog.io.landmarks import read_landmarks
from homolog_api.dispatcher import Dispatcher
from homolog_api.problems import Refusal
from homolog_api.routes.requests import FinishedJob, FinishedMatch, Service
from homolog_api.schemas import Labels
from homolog_api.store import Record
from homolog_api.views import match_view
from homolog_worker.protocol import LANDMARKS, RESULT, SIDES, VIEW

BINARY = "application/octet-stream"
_EXPORTERS = ThreadPoolExecutor(2)  # each holds a whole result or photo in memory

router = APIRouter(prefix="/jobs/{id}", tags=["results"])


class StoredResponse(FileResponse):
    """Starlette would refuse a bad Range header in plain text. Raising gives it the shape of every other failure."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_success(message: Message) -> None:
            if message.get("status", HTTPStatus.OK) >= HTTPStatus.BAD_REQUEST:
                raise HTTPException(message["status"], "The file has no such range")
            await send(message)

        await super().__call__(scope, receive, send_success)


def binary(media_type: str) -> dict[str, Any]:
    """How OpenAPI describes a route that returns a file."""
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


def attachment(name: str) -> dict[str, str]:
    encoded = quote(name, safe="")
    return {"Content-Disposition": f"attachment; filename=\"{encoded}\"; filename*=UTF-8''{encoded}"}


@router.get("/result", **binary("*/*"))
async def download(
    job: FinishedJob,
    service: Service,
    format: Annotated[str | None, Query(description="One of the job's `downloads`; by default the first.")] = None,
) -> Response:
    formats = [offer.format for offer in job.report.offers] if job.report else []
    format = format or next(iter(formats), "")
    if format not in formats:
        raise OptionError(f"This job has no such download. It has: {', '.join(formats) or 'none'}.")
    files = service.store.files(job.id)
    if file := files.get(RESULT if format == "npz" else format):
        return StoredResponse(service.store.blobs.path(file), media_type=BINARY, headers=attachment(file.name))
    name, data = await derive(service, job, lambda result: export(result, format))
    return Response(data, media_type=FORMATS[format].media_type, headers=attachment(name))


@router.get("/view", **binary(BINARY))
async def view(job: FinishedJob, service: Service) -> Response:
    """The arrays that show a match or a score, as safetensors."""
    files, blobs = service.store.files(job.id), service.store.blobs
    if job.task != "match":
        if VIEW not in files:
            raise Refusal("not_found", "This kind of job has no view.")
        return StoredResponse(blobs.path(files[VIEW]), media_type=BINARY)

    def build(result: Result) -> bytes:
        return match_view(result, read_landmarks(blobs.read(files[LANDMARKS])) if LANDMARKS in files else None)

    return Response(await derive(service, job, build), media_type=BINARY)


@router.get("/preview/{side}", **binary("image/jpeg"))
async def preview(job: FinishedMatch, side: Literal["source", "target"], service: Service) -> Response:
    """One of two matched images, as it is displayed, and no larger than a screen."""
    if not (job.report and job.report.summary and job.report.summary.kind == "images"):
        raise Refusal("not_found", f"This kind of job has no {side}-preview.")
    file, blobs = service.store.files(job.id)[side], service.store.blobs
    data = await asyncio.wrap_future(_EXPORTERS.submit(lambda: images.preview(blobs.read(file))))
    return Response(data, media_type="image/jpeg")


@router.get("/labels")
async def labels(job: FinishedMatch, service: Service) -> Labels:
    """The labels of two matched point sets."""

    def collect(result: Result) -> Labels:
        return Labels(**{side: getattr(getattr(result, side), "labels", None) for side in SIDES})

    return await derive(service, job, collect)


async def derive[T](service: Dispatcher, job: Record, make: Callable[[Result], T]) -> T:
    """Make something from a match's result, away from the event loop."""
    files, blobs = service.store.files(job.id), service.store.blobs
    return await asyncio.wrap_future(_EXPORTERS.submit(lambda: make(read_result(blobs.read(files[RESULT])))))
