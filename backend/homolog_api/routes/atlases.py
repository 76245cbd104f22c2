"""Building an atlas from a folder of specimens, and changing it."""

import asyncio
import logging
from collections.abc import Callable
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Depends, File, Form, UploadFile

from homolog.collection.covariates import read_covariates
from homolog.collection.plan import VERTEX_RANGE
from homolog.core.limits import check_limit
from homolog.io import files as user_files
from homolog.io.reading import check_suffix
from homolog_api.build_schemas import Atlas, UseChoice
from homolog_api.jobs import atlases, builds
from homolog_api.jobs.atlases import AtlasRecipe
from homolog_api.jobs.dispatcher import Dispatcher
from homolog_api.jobs.records import BuildRecord, Files
from homolog_api.jobs.store import Store
from homolog_api.problems import Refusal
from homolog_api.routes.builds import Device, add_common_routes, dropped, finder, generated, name_of, visible
from homolog_api.routes.requests import Row, Service
from homolog_api.routes.uploads import INLINE_FILE_BYTES, path_of
from homolog_api.schemas import Job, RowChoice

log = logging.getLogger(__name__)

AnyAtlas = Annotated[BuildRecord, Depends(finder("atlas"))]
Folder = Annotated[list[UploadFile], File(description="Meshes, landmark files named after them, and covariates.csv.")]

router = APIRouter(prefix="/atlases", tags=["atlases"])
add_common_routes(router, "atlas", Atlas)


@router.post("", status_code=202)
async def submit_atlas(
    service: Service,
    files: Folder,
    template: UploadFile | None = None,
    covariates: UploadFile | None = None,
    vertices: Annotated[int | None, Form(ge=VERTEX_RANGE[0], le=VERTEX_RANGE[1])] = None,
    device: Device = "auto",
) -> Atlas:
    service.check_device({"device": device})
    files, given = visible(files), {"template": template, "covariates": covariates}
    given = {role: upload for role, upload in given.items() if upload}
    if template:
        check_suffix(path_of(template).name)
    async with dropped(service, [*files, *filter(None, given.values())]) as (found, uploads):
        folder, chosen = found[: len(files)], dict(zip(given, found[len(files) :], strict=True))
        settings = {role: file.upload for role, file in chosen.items()} | {"vertices": vertices, "device": device}
        recipe = AtlasRecipe.model_validate({"members": (), **settings}).adding(folder)
        if covariates:
            recipe = recipe.model_copy(update={"covariates": chosen["covariates"].upload})
        atlas = BuildRecord(kind="atlas", recipe=recipe.checked(), name=name_of(folder))
        await asyncio.to_thread(_check_covariates, service, recipe, uploads)
        await service.change(builds.start, atlas, uploads)
    log.info("atlas %s: %d specimens accepted", atlas.id, len(recipe.members))
    return _current(atlas, service)


@router.post("/example", status_code=202)
async def submit_example_atlas(service: Service) -> Atlas:
    """Molars of two species, which homolog generates."""
    return await submit_atlas(service, generated("molars", await asyncio.to_thread(_example)))


@router.post("/{id}/rows", status_code=202)
async def add_specimens(atlas: AnyAtlas, service: Service, files: Folder) -> Atlas:
    """The mean shape's mesh stays, so only the new specimens are fitted."""
    async with dropped(service, visible(files)) as (found, uploads):
        return await _revise(atlas, service, lambda recipe: recipe.adding(found), uploads)


@router.post("/{id}/rows/{row}/job")
async def open_specimen(atlas: AnyAtlas, row: Row, service: Service) -> Job:
    """A match of the atlas's mesh to the specimen. A `rerun` of it that succeeds corrects the atlas."""
    service.check_room(1)
    return Job.of(service.records.get(await service.change(atlases.open_row, atlas.id, row)), service)


@router.put("/{id}/rows/{row}")
async def choose_correction(atlas: AnyAtlas, row: Row, choice: RowChoice, service: Service) -> Atlas:
    """Go back to an earlier job of a row."""
    job = service.records.get(choice.job)
    if job not in atlases.standing_jobs(service.records, atlas).get(row, ()):
        raise Refusal("not_found", "That job is no match of this row's present file.")
    await service.change(Store.choose, job)
    return await _revise(atlas, service, lambda recipe: recipe, {})


@router.put("/{id}/rows/{row}/use")
async def set_use(atlas: AnyAtlas, row: Row, choice: UseChoice, service: Service) -> Atlas:
    """Exclude a specimen from the statistics, or include it."""
    return await _revise(atlas, service, lambda recipe: recipe.changing(row, use=choice.use), {})


@router.put("/{id}/rows/{row}/target", status_code=202)
async def replace_specimen(atlas: AnyAtlas, row: Row, service: Service, target: UploadFile) -> Atlas:
    """Give a row another file. It keeps its landmarks, but not its correction."""
    check_suffix(path_of(target).name)
    async with dropped(service, [target]) as ((file,), uploads):
        return await _revise(atlas, service, lambda recipe: recipe.replacing(row, file), uploads)


@router.put("/{id}/covariates")
async def set_covariates(atlas: AnyAtlas, service: Service, file: UploadFile) -> Atlas:
    """A table with the specimens' names in one column. Nothing is built again."""
    async with dropped(service, [file]) as ((table,), uploads):
        change = {"covariates": table.upload}
        return await _revise(atlas, service, lambda recipe: recipe.model_copy(update=change), uploads)


@router.delete("/{id}/covariates")
async def delete_covariates(atlas: AnyAtlas, service: Service) -> Atlas:
    return await _revise(atlas, service, lambda recipe: recipe.model_copy(update={"covariates": None}), {})


async def _revise(
    atlas: BuildRecord, service: Dispatcher, edit: Callable[[AtlasRecipe], AtlasRecipe], uploads: Files
) -> Atlas:
    await asyncio.to_thread(lambda: _check_covariates(service, edit(AtlasRecipe(**atlas.recipe)), uploads))
    await service.change(builds.revise, atlas, lambda recipe: edit(AtlasRecipe(**recipe)).checked(), uploads)
    return _current(atlas, service)


def _check_covariates(service: Dispatcher, recipe: AtlasRecipe, uploads: Files) -> None:
    """If the table is among the new files."""
    if recipe.covariates and (file := uploads.get(recipe.covariates.sha256)):
        check_limit(file.name, service.blobs.path(file).stat().st_size, INLINE_FILE_BYTES, "bytes")
        read_covariates(service.blobs.read(file)).joined([member.name for member in recipe.members])


def _current(atlas: BuildRecord, service: Dispatcher) -> Atlas:
    return Atlas.of(service.records.build("atlas", atlas.id), service)


@cache
def _example() -> list[user_files.File]:
    from homolog.synthetic.collection import example_collection

    return example_collection()
