"""The statistics, views and downloads of an atlas. While a change is worked in, they are those from before it."""

from typing import Annotated

import numpy as np
import safetensors.numpy
from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse

from homolog.collection import views
from homolog.collection.atlas import Atlas
from homolog.collection.atlas_exports import atlas_files, specimen_mesh
from homolog.collection.atlas_file import read_atlas
from homolog.collection.covariates import Covariates, read_covariates
from homolog.io.files import File, safe_stem
from homolog_api.build_schemas import Comparison, Statistics
from homolog_api.jobs.atlases import AtlasRecipe
from homolog_api.problems import Refusal
from homolog_api.routes.atlases import AnyAtlas
from homolog_api.routes.builds import result_of
from homolog_api.routes.derived import aside, kept, read
from homolog_api.routes.requests import Row, Service
from homolog_api.routes.responses import BINARY, StoredResponse, attachment, binary, zipped

KeepSize = Annotated[bool, Query(description="Compare forms, in place of shapes scaled to one size.")]
Column = Annotated[str, Query(max_length=1000, description="The name of one of the statistics' `covariates`.")]

router = APIRouter(prefix="/atlases/{id}", tags=["atlases"])


def _read_atlas(file: File) -> Atlas:
    return read_atlas(file.data)


async def _built(atlas: AnyAtlas, service: Service) -> Atlas:
    return await read(service, result_of(atlas, service), _read_atlas)


async def _table(atlas: AnyAtlas, service: Service) -> Covariates | None:
    table = atlas.recipe["covariates"]
    return table and await read(service, service.records.stored(atlas.id, table["sha256"]), read_covariates)


Built = Annotated[Atlas, Depends(_built)]
Table = Annotated[Covariates | None, Depends(_table)]


async def _overview(built: Built, table: Table, keep_size: KeepSize = False) -> views.View:
    return await aside(lambda: views.overview(built, table, keep_size))


async def _comparison(
    atlas: AnyAtlas, built: Built, table: Table, column: Column, keep_size: KeepSize = False
) -> views.View:
    key = atlas.id, atlas.state["result"], table, column, keep_size
    return await kept(key, built.mean.nbytes, lambda: views.comparison(built, table, column, keep_size))


Overview = Annotated[views.View, Depends(_overview)]
Compared = Annotated[views.View, Depends(_comparison)]


@router.get("/statistics")
async def get_statistics(atlas: AnyAtlas, overview: Overview) -> Statistics:
    rows = {member["name"]: row for row, member in enumerate(atlas.recipe["members"])}
    return Statistics(**overview[0], rows=[rows.get(name) for name in overview[0]["names"]])


@router.get("/view", **binary(BINARY))
async def view_atlas(overview: Overview) -> Response:
    """As safetensors: `mean`, `faces`, `modes` of one standard deviation, `variation` and `landmarks`."""
    return _arrays(overview)


@router.get("/comparison")
async def get_comparison(compared: Compared) -> Comparison:
    """A permutation test between groups, or a regression on a number."""
    return Comparison(**compared[0])


@router.get("/comparison/view", **binary(BINARY))
async def view_comparison(compared: Compared) -> Response:
    """As safetensors: the `shapes` of the groups or at the range's ends, and each vertex's `effect` and `p_values`."""
    return _arrays(compared)


@router.get("/rows/{row}/mesh", **binary(BINARY))
async def download_specimen(atlas: AnyAtlas, built: Built, row: Row) -> Response:
    """The atlas's mesh on that specimen, as a PLY."""
    member = AtlasRecipe(**atlas.recipe).member(row)
    if (member.name, member.sha256) not in zip(built.names, built.files, strict=True):
        raise Refusal("not_ready", f"{member.name} is not in the atlas yet. Wait until that has succeeded again.")
    name, data = await aside(lambda: specimen_mesh(built, member.name))
    return Response(data, media_type=BINARY, headers=attachment(name))


@router.get("/bundle", **binary("application/zip"))
async def download_atlas_bundle(atlas: AnyAtlas, built: Built, table: Table, keep_size: KeepSize = False) -> Response:
    """Meshes, landmarks, scores and tests."""
    await aside(lambda: (built.statistics(keep_size), built.covariates(table)))  # once the reply begins, it cannot fail
    files, name = atlas_files(built, table, keep_size=keep_size), f"{safe_stem(atlas.name + '.')}-atlas.zip"
    return StreamingResponse(zipped(files), media_type="application/zip", headers=attachment(name))


@router.get("/result", **binary(BINARY))
async def download_atlas(atlas: AnyAtlas, service: Service) -> Response:
    """The file that `homolog.load_atlas` reads."""
    path, name = service.blobs.path(result_of(atlas, service)), f"{safe_stem(atlas.name + '.')}-atlas.npz"
    return StoredResponse(path, media_type=BINARY, headers=attachment(name))


def _arrays(view: views.View) -> Response:
    arrays = {name: np.ascontiguousarray(values) for name, values in view[1].items()}
    return Response(safetensors.numpy.save(arrays), media_type=BINARY)
