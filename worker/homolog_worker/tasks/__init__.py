"""The work that a job can ask for. Each task takes files by role, and returns a report and files by role."""

from collections.abc import Callable
from typing import Any

from homolog.core.progress import Progress
from homolog_worker.protocol import Task
from homolog_worker.reports import Delivery
from homolog_worker.tasks import atlas, check, export, match, photos, score, transfer
from homolog_worker.tasks.inputs import Inputs

TASKS: dict[Task, Callable[[Inputs, dict[str, Any], Progress], Delivery]] = {
    "match": match.run,
    "score": score.run,
    "transfer": transfer.run,
    "export": export.run,
    "check": check.run,
    "atlas": atlas.run,
    "photos": photos.run,
}
