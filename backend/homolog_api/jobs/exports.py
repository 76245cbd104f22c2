"""Which process makes a download. The API writes out what a result already holds; the rest is a job, and is kept."""

from typing import Any

from homolog_api.jobs.dispatcher import Dispatcher
from homolog_api.jobs.records import Record
from homolog_api.jobs.store import Store

WRITTEN_BY_API = {
    *("npz", "csv", "json", "txt", "mat", "colmap"),
    *("source-ply", "target-ply", "colors-on-target", "colors-on-source"),
}


def needs_worker(job: Record, format: str) -> bool:
    return job.task == "match" and format not in WRITTEN_BY_API


async def order_export(service: Dispatcher, match: Record, options: dict[str, Any]) -> Record:
    """The job that makes this export, or has made it."""
    order = match.follow_up("export", options)
    if twin := service.records.twin(order):
        return twin
    service.check_room(1)
    return service.records.get(await service.change(Store.add_once, order))
