"""Matching a folder of photos into a COLMAP database."""

import asyncio
import logging
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Response, UploadFile

from homolog.core.errors import OptionError
from homolog.io.files import File
from homolog_api.build_schemas import PairChoice, PhotoSet
from homolog_api.jobs import builds, photo_sets
from homolog_api.jobs.dispatcher import Dispatcher
from homolog_api.jobs.records import BuildRecord
from homolog_api.problems import Refusal
from homolog_api.routes.builds import (
    Device,
    add_common_routes,
    dropped,
    finder,
    generated,
    name_of,
    result_of,
    shared_folder,
    visible,
)
from homolog_api.routes.requests import Row, Service
from homolog_api.routes.responses import BINARY, StoredResponse, attachment, binary
from homolog_api.schemas import Job
from homolog_worker.protocol import THUMBNAIL

log = logging.getLogger(__name__)

AnySet = Annotated[BuildRecord, Depends(finder("photo set"))]

router = APIRouter(prefix="/photo-sets", tags=["photo sets"])
add_common_routes(router, "photo set", PhotoSet)


@router.post("", status_code=202)
async def submit_photo_set(
    service: Service,
    files: list[UploadFile],
    same_camera: Annotated[bool, Form(description="Photos of one size share a camera, whatever EXIF says.")] = False,
    device: Device = "auto",
) -> PhotoSet:
    """A file that is no image fails only its own row."""
    service.check_device({"device": device})
    async with dropped(service, visible(files)) as (found, uploads):
        recipe = {"photos": [], "folder": str(shared_folder(found)), "same_camera": same_camera, "device": device}
        photo_set = BuildRecord(kind="photo set", recipe=photo_sets.adding(recipe, found), name=name_of(found))
        await service.change(builds.start, photo_set, uploads)
    log.info("photo set %s: %d files accepted", photo_set.id, len(found))
    return _current(photo_set, service)


@router.post("/example", status_code=202)
async def submit_example_photo_set(service: Service) -> PhotoSet:
    """Views of a scene that homolog generates."""
    return await submit_photo_set(service, generated("example", await asyncio.to_thread(_example)))


@router.post("/{id}/rows", status_code=202)
async def add_photos(photo_set: AnySet, service: Service, files: list[UploadFile]) -> PhotoSet:
    """Pairs that are matched already stand."""
    async with dropped(service, visible(files)) as (found, uploads):
        await service.change(builds.revise, photo_set, lambda recipe: photo_sets.adding(recipe, found), uploads)
    return _current(photo_set, service)


@router.post("/{id}/pairs")
async def open_pair(photo_set: AnySet, pair: PairChoice, service: Service) -> Job:
    """An ordinary match of any two of the photos. Asking again gives the same job."""
    if pair.source == pair.target:
        raise OptionError("A pair takes two different photos.")
    service.check_room(1)
    job = await service.change(photo_sets.open_pair, photo_set.id, (pair.source, pair.target))
    return Job.of(service.records.get(job), service)


@router.get("/{id}/rows/{row}/preview", **binary("image/jpeg"))
async def preview_photo(photo_set: AnySet, row: Row, service: Service) -> Response:
    """A thumbnail, once the photo's keypoints are found."""
    photo = photo_sets.photo(photo_set, row)
    try:
        file = service.records.stored(photo_set.id, photo_sets.extraction(photo).key, THUMBNAIL)
    except Refusal:
        raise Refusal("not_ready", f"{photo['name']} has not been read as a photo.") from None
    return StoredResponse(service.blobs.path(file), media_type="image/jpeg")


@router.get("/{id}/result", **binary(BINARY))
async def download_database(photo_set: AnySet, service: Service) -> Response:
    path = service.blobs.path(result_of(photo_set, service))
    return StoredResponse(path, media_type=BINARY, headers=attachment("database.db"))


def _current(photo_set: BuildRecord, service: Dispatcher) -> PhotoSet:
    return PhotoSet.of(service.records.build("photo set", photo_set.id), service)


@cache
def _example() -> list[File]:
    from homolog.synthetic.examples.photo_set import example_photos

    return example_photos()
