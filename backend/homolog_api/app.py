"""The FastAPI application."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from homolog import __version__
from homolog.core.errors import HomologError
from homolog_api import problems
from homolog_api.guard import Guard
from homolog_api.jobs.dispatcher import Dispatcher
from homolog_api.jobs.tickets import Tickets
from homolog_api.routes import (
    atlases,
    batches,
    bundles,
    corrections,
    jobs,
    masks,
    photo_sets,
    results,
    service,
    sessions,
    statistics,
    workers,
)
from homolog_api.settings import MAX_UPLOADED_FILES, Settings
from homolog_worker.protocol import API_PREFIX

PAGE = Path(__file__).parent / "static"


def create_app(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Dispatcher]]:
        assert settings.broker_url, "the supervisor starts a broker if none is set"
        with closing(Dispatcher(settings, Tickets(settings.broker_url, settings.run_seconds))) as dispatcher:
            chores = dispatcher.keep_publishing(), dispatcher.keep_planning(), dispatcher.keep_sweeping()
            loops = asyncio.gather(*chores, return_exceptions=True)
            yield {"dispatcher": dispatcher}
            loops.cancel()

    app = FastAPI(
        title="homolog",
        summary="Correspondence between two meshes, point sets or images",
        version=__version__,
        lifespan=lifespan,
        openapi_url=f"{API_PREFIX}/openapi.json",
        docs_url=None,  # both load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        form_limits={"max_files": MAX_UPLOADED_FILES},
    )
    failure: dict[str, Any] = {"model": problems.ErrorReply, "description": "A stable code, and what to do."}
    api = APIRouter(
        prefix=API_PREFIX,
        responses={"default": failure},
        dependencies=[Security(HTTPBearer(auto_error=False))],  # for OpenAPI alone: the guard checks the token
    )
    collections = batches, bundles, atlases, statistics, photo_sets
    for resource in (service, sessions, jobs, corrections, masks, results, *collections, workers):
        api.include_router(resource.router)
    app.include_router(api)
    app.frontend("/", directory=PAGE, fallback="index.html", check_dir=False)
    for kind in (HomologError, HTTPException, RequestValidationError, OSError, sqlite3.Error, Exception):
        app.add_exception_handler(kind, problems.handle)
    app.add_middleware(Guard, settings=settings)
    return app
