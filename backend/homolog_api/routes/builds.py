"""What atlases and photo sets have in common: a dropped folder, and the routes that follow, stop and remove them."""

import asyncio
import io
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, UploadFile

from homolog.io.files import File, safe_stem
from homolog_api.build_schemas import BuildInfo
from homolog_api.jobs import builds
from homolog_api.jobs.blobs import StoredFile
from homolog_api.jobs.dispatcher import Dispatcher
from homolog_api.jobs.outlines import Dropped
from homolog_api.jobs.records import BuildRecord, CollectionKind, Files
from homolog_api.jobs.store import Store
from homolog_api.problems import Refusal
from homolog_api.routes.requests import PageSize, PageStart, Search, Service, Wait, wait_until
from homolog_api.routes.uploads import accept, path_of, stored

Device = Annotated[Literal["auto", "cpu", "cuda"], Form()]


def finder(kind: CollectionKind) -> Callable[[str, Dispatcher], Awaitable[BuildRecord]]:
    async def find(id: str, service: Service) -> BuildRecord:
        return service.records.build(kind, id)

    return find


def add_common_routes(router: APIRouter, kind: CollectionKind, schema: Any) -> None:
    noun, find = kind.replace(" ", "_"), Depends(finder(kind))

    def current(build: BuildRecord, service: Dispatcher) -> Any:
        return schema.of(service.records.build(kind, build.id), service)

    @router.get("", name=f"list_{router.prefix[1:].replace('-', '_')}")
    async def recent(
        service: Service, search: Search = "", limit: PageSize = 50, offset: PageStart = 0
    ) -> list[BuildInfo]:
        """Newest first."""
        return [BuildInfo.of(build, service) for build in service.records.recent_builds(kind, search, limit, offset)]

    @router.get("/{id}", name=f"get_{noun}", response_model=schema)
    async def get(service: Service, build: BuildRecord = find, wait: Wait = 0) -> Any:
        await wait_until(service, lambda: not service.records.is_building(build.id), wait)
        return current(build, service)

    @router.post("/{id}/cancel", name=f"cancel_{noun}", response_model=schema)
    async def cancel(service: Service, build: BuildRecord = find) -> Any:
        """Stop the work, and keep what is finished."""
        await service.change(builds.cancel, build)
        return current(build, service)

    @router.post("/{id}/resume", name=f"resume_{noun}", response_model=schema)
    async def resume(service: Service, build: BuildRecord = find) -> Any:
        """Go on after a cancel, and run again what failed for a cause other than its file."""
        service.check_room(1)
        await service.change(builds.resume, build)
        return current(build, service)

    @router.delete("/{id}", name=f"delete_{noun}", status_code=204)
    async def delete(service: Service, build: BuildRecord = find) -> None:
        await service.change(Store.delete_collection, build.id)


def visible(uploads: Iterable[UploadFile]) -> list[UploadFile]:
    """Without what an operating system leaves in a folder, such as .DS_Store and ._scan.ply."""
    return [upload for upload in uploads if not path_of(upload).name.startswith(".")]


def generated(folder: str, files: Iterable[File]) -> list[UploadFile]:
    return [UploadFile(io.BytesIO(data), size=len(data), filename=f"{folder}/{name}") for name, data in files]


def shared_folder(files: Sequence[Dropped]) -> PurePosixPath:
    return PurePosixPath(os.path.commonpath([file.path.parent for file in files] or [PurePosixPath()]))


def name_of(files: Sequence[Dropped]) -> str:
    return shared_folder(files).name or safe_stem(files[0].path.name)


@asynccontextmanager
async def dropped(service: Dispatcher, uploads: Sequence[UploadFile]) -> AsyncIterator[tuple[list[Dropped], Files]]:
    """Put the files on disk. Gives each one's path and hash, and the stored files by their hashes."""
    service.check_room(1)
    async with stored(service, [accept(upload, service.settings.upload_bytes) for upload in uploads]) as files:
        hashes = await asyncio.to_thread(lambda: [service.blobs.sha256(file) for file in files])
        yield list(map(Dropped, map(path_of, uploads), hashes, strict=True)), dict(zip(hashes, files, strict=True))


def result_of(build: BuildRecord, service: Dispatcher) -> StoredFile:
    if not build.state.get("result"):
        raise Refusal("not_ready", f"This {build.kind} has no result. Wait until it has succeeded, or read its error.")
    return service.records.stored(build.id, build.state["result"])
