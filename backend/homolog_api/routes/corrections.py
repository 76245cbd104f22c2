"""Solving a match again: with other options, with pins, or with one of its files replaced."""

import asyncio
from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, File, UploadFile

from homolog.core.errors import OptionError
from homolog.core.results import MeshResult, Result
from homolog.io.landmarks import read_landmarks
from homolog.io.reading import check_suffix
from homolog.transfer.pins import pins_from_landmarks, read_pins
from homolog_api.jobs.atlases import CORRECTIONS
from homolog_api.jobs.records import Record
from homolog_api.problems import Refusal
from homolog_api.routes.derived import derive
from homolog_api.routes.requests import AnyMatch, OptionsText, Service, checked_options, finished_job, parse_options
from homolog_api.routes.uploads import accept, read_inline, stored
from homolog_api.schemas import Job, Pins, Rerun
from homolog_worker.protocol import LANDMARKS, SIDES, TRUTH

router = APIRouter(prefix="/jobs/{id}", tags=["jobs"])


@router.post("/rerun", status_code=202)
async def rerun_match(job: AnyMatch, rerun: Rerun, service: Service) -> Job:
    """Solve again as a new job, from the same files. It takes over the ground truth, and any row."""
    records, order = service.records, job.again(options=checked_options(job.options | rerun.options))
    _check_range(order.options.get("pins", ()), job)
    changed = {name for name in (*job.options, *order.options) if job.options.get(name) != order.options.get(name)}
    if job.collection_kind == "atlas" and (others := sorted(changed - set(CORRECTIONS))):
        raise OptionError(f"A specimen of an atlas is corrected by {', '.join(CORRECTIONS)}, and not by {others[0]}.")
    orders = [(order, records.files(job.id).only(*SIDES, LANDMARKS))]
    if scored := records.latest_truth(job.id):
        orders.append((order.follow_up("score", scored.options), records.files(scored.id).only(*TRUTH)))
    return Job.of(await service.submit(orders), service)


@router.post("/replace", status_code=202)
async def replace_input(
    job: AnyMatch,
    service: Service,
    source: UploadFile | None = None,
    target: UploadFile | None = None,
    options: OptionsText = "{}",
) -> Job:
    """Match again as a new job, with one file replaced and the other kept, but not pins, its mask or ground truth."""
    if job.row is not None:
        raise Refusal("invalid_request", f"This job is a row of its {job.collection_kind}. Replace its target there.")
    uploads = {side: upload for side, upload in zip(SIDES, (source, target), strict=True) if upload}
    streams = [accept(upload, service.settings.upload_bytes) for upload in uploads.values()]
    for name, _ in streams:
        check_suffix(name)
    outdated = ["pins", *(f"{side}_mask" for side in uploads)]
    kept = {name: value for name, value in job.options.items() if name not in outdated}
    values = parse_options(options, kept)
    async with stored(service, streams) as new:
        files = service.records.files(job.id)
        files.update(zip(uploads, new, strict=True))
        order = job.again(inputs=[files[side].name for side in SIDES], options=values, collection=None)
        return Job.of(await service.submit([(order, files.only(*SIDES))]), service)


@router.post("/pins")
async def parse_pins(
    job: AnyMatch,
    service: Service,
    file: Annotated[UploadFile, File(description="Pairs of vertex numbers, or landmarks on the source.")],
    target_file: Annotated[UploadFile | None, File(description="The same landmarks on the target.")] = None,
) -> Pins:
    """Read pins from files, to be shown or passed to `rerun`. Landmarks need a match that has succeeded."""
    if target_file is None:
        pins = list(dict.fromkeys(await asyncio.to_thread(lambda: read_pins(read_inline(file)))))
        _check_range(pins, job)
        _check_distinct(pins, job)
        return Pins(pins=pins)

    def nearest_vertices(result: Result) -> Pins:
        if not isinstance(result, MeshResult):
            raise OptionError(f"Pins apply only to meshes, and these inputs are {result.kind}.")
        on_source, on_target = (read_landmarks(read_inline(upload)) for upload in (file, target_file))
        return Pins(pins=list(pins_from_landmarks(result.source, on_source, result.target, on_target)))

    return await derive(service, await finished_job(job), nearest_vertices)


def _check_range(pins: Sequence[tuple[int, int]], job: Record) -> None:
    for side, vertices in enumerate(zip(*pins, strict=True)):
        job.check_vertex(side, max(vertices), "A pin")


def _check_distinct(pins: Sequence[tuple[int, int]], job: Record) -> None:
    for side, name in enumerate(job.inputs):
        seen = set()
        for pin in pins:
            if pin[side] in seen:
                raise OptionError(f"Two pins use vertex {pin[side]} of {name}. Keep one of them.")
            seen.add(pin[side])
