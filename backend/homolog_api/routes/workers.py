"""The routes that workers call, with the worker token. A ticket names one attempt at one job."""

from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile
from fastapi.responses import FileResponse
from pydantic import Json

from homolog import __version__
from homolog_api.problems import Refusal
from homolog_api.routes.requests import Service
from homolog_api.routes.responses import BINARY, binary
from homolog_api.routes.uploads import stored
from homolog_worker.protocol import Assignment, Heartbeat, Orders, Problem, Step
from homolog_worker.reports import Manifest

router = APIRouter(prefix="/worker", tags=["workers"])


@router.post("/heartbeat")
async def hear(heartbeat: Heartbeat, service: Service) -> Orders:
    _check_version(heartbeat.version)
    waiting = service.records.count_ready(heartbeat.has_gpu, 1)
    return Orders(stop=service.hear(heartbeat), jobs_are_waiting=bool(waiting))


@router.put("/attempts/{ticket}")
async def claim(ticket: str, version: str, service: Service, has_gpu: bool = False) -> Assignment | None:
    """Take the next job, if there is one. Those that ask for CUDA are left to workers with a GPU."""
    _check_version(version)
    job = await service.claim(ticket, has_gpu)
    if job is None:
        return None
    inputs = service.records.inputs(ticket)
    names, blobs = ({role: file[part] for role, file in inputs.items()} for part in range(2))
    return Assignment(job=job.id, task=job.task, options=job.options, inputs=names, blobs=blobs)


@router.get("/attempts/{ticket}/inputs/{role}", **binary(BINARY))
async def fetch_input(ticket: str, role: str, service: Service) -> Response:
    if not (inputs := service.records.inputs(ticket, role)):
        service.held(ticket)
        raise Refusal("not_found", "The job has no such input.")
    return FileResponse(service.blobs.path(inputs[role]), media_type=BINARY)


@router.put("/attempts/{ticket}/progress", status_code=204)
async def report_progress(ticket: str, step: Step, service: Service) -> None:
    service.advance(ticket, step)


@router.put("/attempts/{ticket}/result", status_code=204)
async def deliver(
    ticket: str,
    manifest: Annotated[Json[Manifest], Form()],
    service: Service,
    files: list[UploadFile] = [],  # noqa: B006  FastAPI copies it
) -> None:
    service.held(ticket)
    async with stored(service, zip(manifest.names.values(), (file.file for file in files), strict=True)) as outputs:
        await service.succeed(ticket, manifest.report, dict(zip(manifest.names, outputs, strict=True)))


@router.put("/attempts/{ticket}/failure", status_code=204)
async def report_failure(ticket: str, problem: Problem, service: Service) -> None:
    await service.fail(ticket, problem)


def _check_version(version: str) -> None:
    if version != __version__:
        raise Refusal("wrong_version", f"The API runs homolog {__version__}. Install the same version for the worker.")
