"""Downloads and views of a finished job."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response

from homolog.core.errors import OptionError
from homolog.core.results import Result
from homolog.export.formats import FORMATS, ExportOptions, export
from homolog.io import images
from homolog.io.landmarks import read_landmarks
from homolog_api.jobs.exports import needs_worker, order_export
from homolog_api.jobs.records import Record
from homolog_api.problems import Refusal
from homolog_api.routes.derived import aside, derive
from homolog_api.routes.requests import FinishedJob, FinishedMatch, Service, wait_for_success
from homolog_api.routes.responses import BINARY, StoredResponse, attachment, binary
from homolog_api.schemas import Export, Job, Labels
from homolog_worker.protocol import LANDMARKS, MORPH_VIEW, RESULT, SIDES, VIEW
from homolog_worker.views import match_view

router = APIRouter(prefix="/jobs/{id}", tags=["results"])


@router.get("/result", **binary("*/*"))
async def download(
    job: FinishedJob,
    service: Service,
    request: Request,
    format: Annotated[str | None, Query(description="One of the job's `downloads`; by default the first.")] = None,
    texture_size: int = ExportOptions.texture_size,
    bake: bool = ExportOptions.bake,
) -> Response:
    """For a download that needs a worker, the reply waits until it is made."""
    format = _offered(job, format)
    files = service.records.files(job.id)
    if format not in files and needs_worker(job, format):
        options = Export(format=format, texture_size=texture_size, bake=bake).options()
        made = await wait_for_success(request, await order_export(service, job, options))
        files = service.records.files(made.id)
    elif format not in (*files, "npz"):
        name, data = await derive(service, job, lambda result: export(result, format))
        return Response(data, media_type=FORMATS[format].media_type, headers=attachment(name))
    file = files[RESULT if format == "npz" and job.task == "match" else format]
    media_type = FORMATS[format].media_type if format in FORMATS else BINARY
    return StoredResponse(service.blobs.path(file), media_type=media_type, headers=attachment(file.name))


@router.post("/exports", status_code=202)
async def submit_export(job: FinishedMatch, wanted: Export, service: Service) -> Job:
    """Have a worker make a download, as a job with progress. Asking again gives the same job."""
    wanted.format = _offered(job, wanted.format)
    return Job.of(await order_export(service, job, wanted.options()), service)


@router.get("/view", **binary(BINARY))
async def view(job: FinishedJob, service: Service) -> Response:
    """The arrays that show a match or a score, as safetensors."""
    files, blobs = service.records.files(job.id), service.blobs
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
    if job.kind != "images":
        raise Refusal("not_found", f"This kind of job has no {side}-preview.")
    file = service.records.files(job.id)[side]
    data = await aside(lambda: images.preview(service.blobs.read(file)))
    return Response(data, media_type="image/jpeg")


@router.get("/labels")
async def labels(job: FinishedMatch, service: Service) -> Labels:
    """The labels of two matched point sets."""

    def collect(result: Result) -> Labels:
        return Labels(**{side: getattr(getattr(result, side), "labels", None) for side in SIDES})

    return await derive(service, job, collect)


def _offered(job: Record, format: str | None) -> str:
    formats = [offer.format for offer in job.report.offers] if job.report else []
    format = format or next(iter(formats), "")
    # A format that suits the kind is tried: the result then says what it lacks, and an older job gains new formats.
    kinds = FORMATS[format].kinds if format in FORMATS else ("meshes",) if format == MORPH_VIEW else ()
    if format not in formats and job.kind not in kinds:
        raise OptionError(f"This job has no such download. It has: {', '.join(formats) or 'none'}.")
    return format
