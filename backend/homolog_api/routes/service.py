"""What the service says about itself."""

from dataclasses import fields
from typing import Any

from fastapi import APIRouter

from homolog import __version__
from homolog.collection.plan import MAX_SPECIMENS, VERTEX_RANGE
from homolog.core import limits
from homolog.core.options import Options, option_choices
from homolog.evaluation import TRUTH_FORMATS
from homolog.io.landmarks import LANDMARK_SUFFIXES
from homolog.io.reading import SUFFIXES
from homolog.multiview.graph import MAX_PHOTOS
from homolog_api.routes.requests import Service
from homolog_api.schemas import Health, Limits, OptionInfo

OPTION_TYPES: dict[type, Any] = {bool: "boolean", int: "integer", float: "number", str: "choice", tuple: "pairs"}

router = APIRouter(tags=["service"])


@router.get("/health")
async def health(service: Service) -> Health:
    """Whether the broker and any worker are up, and the disk has room. Needs no token."""
    return Health(
        status="ok" if service.broker_is_up and service.workers and service.disk_has_room else "degraded",
        version=__version__,
        broker=service.broker_is_up,
        disk=service.disk_has_room,
        workers=service.workers,
        gpu_workers=service.gpu_workers,
        local_workers=service.settings.workers,
        queued=service.records.count("queued"),
        running=service.records.count("running"),
    )


@router.get("/options")
async def list_options() -> list[OptionInfo]:
    """The options of a match."""
    return [
        OptionInfo(
            name=option.name,
            type="mask" if option.name.endswith("_mask") else OPTION_TYPES[type(option.default)],
            default=option.default,
            description=option.metadata["description"],
            kinds=option.metadata["kinds"],
            choices=list(option_choices(option.name)) or None,
            minimum=option.metadata.get("ge"),
            maximum=option.metadata.get("le"),
        )
        for option in fields(Options)
    ]


@router.get("/limits")
async def list_limits(service: Service) -> Limits:
    """The most that this service takes, and the kinds of file that it reads."""
    return Limits(
        upload_bytes=service.settings.upload_bytes,
        batch_bytes=service.settings.batch_bytes,
        batch_targets=limits.MAX_BATCH_TARGETS,
        atlas_specimens=MAX_SPECIMENS,
        atlas_vertices=list(VERTEX_RANGE),
        set_photos=MAX_PHOTOS,
        queued_jobs=service.settings.queued_jobs,
        run_seconds=service.settings.run_seconds,
        vertices=limits.MAX_VERTICES,
        points=limits.MAX_POINTS,
        pixels=limits.MAX_PIXELS,
        suffixes={kind: list(suffixes) for kind, suffixes in SUFFIXES.items()},
        landmark_suffixes=list(LANDMARK_SUFFIXES),
    )


@router.get("/truth-kinds")
async def list_truth_kinds() -> dict[str, str]:
    """The kinds of ground truth, each with a sentence."""
    return TRUTH_FORMATS
