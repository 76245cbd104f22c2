"""What can be left out of a match: a mesh's named regions, and masks from files."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, File, Form, Request, UploadFile

from homolog.core.errors import OptionError
from homolog.core.selectors import VERTICES, vertex_runs
from homolog.io.masks import read_mask
from homolog.transfer.values import Side
from homolog_api.jobs.exports import order_export
from homolog_api.jobs.records import Record
from homolog_api.routes.requests import FinishedMatch, Service, wait_for_success
from homolog_api.routes.uploads import read_inline
from homolog_api.schemas import Selectors
from homolog_worker.protocol import REGIONS, SIDES
from homolog_worker.reports import Regions

router = APIRouter(prefix="/jobs/{id}", tags=["jobs"])


@router.get("/regions")
async def list_regions(job: FinishedMatch, service: Service, request: Request) -> Regions:
    """The groups, materials and connected parts of both meshes. The first request waits for a worker."""
    _check_meshes(job)
    made = await wait_for_success(request, await order_export(service, job, {"format": REGIONS}))
    file = await asyncio.to_thread(service.blobs.read, service.records.files(made.id)[REGIONS])
    return Regions.model_validate_json(file.data)


@router.post("/masks")
async def parse_mask(
    job: FinishedMatch,
    service: Service,
    request: Request,
    file: Annotated[UploadFile, File(description="Vertex numbers, a 0 or 1 for each vertex, or selectors.")],
    side: Annotated[Side, Form()],
) -> Selectors:
    """Read a mask from a file, to be shown or passed to `rerun`."""
    _check_meshes(job)
    mask = await asyncio.to_thread(lambda: read_mask(read_inline(file)))
    for selector in mask:
        if selector.startswith(VERTICES):
            runs = await asyncio.to_thread(vertex_runs, selector)
            job.check_vertex(SIDES.index(side), max(map(max, runs)), "The mask")
    if names := [selector for selector in mask if not selector.startswith((VERTICES, "part:"))]:
        known = getattr(await list_regions(job, service, request), side)
        for name in names:
            if not {name, f"group:{name}", f"material:{name}"} & known.keys():
                raise OptionError(f"The mask names {name!r:.60}, which {job.inputs[SIDES.index(side)]} lacks.")
    return Selectors(mask=list(mask))


def _check_meshes(job: Record) -> None:
    if job.kind != "meshes":
        raise OptionError(f"Masks apply only to meshes, and these inputs are {job.kind}.")
