"""One step of an atlas."""

from typing import Any

from homolog.collection.plan import Step
from homolog.core.progress import Progress
from homolog.io.files import File
from homolog_worker.protocol import RESULT
from homolog_worker.reports import Delivery, Report
from homolog_worker.tasks.inputs import Inputs


def run(inputs: Inputs, options: dict[str, Any], progress: Progress) -> Delivery:
    from homolog.collection.steps import run_step  # it loads numba

    step = Step(**options["step"])
    # Nobody sees a step's stages, and each new one would cost the API a request.
    data, summary = run_step(step, lambda key: inputs[key].data, lambda _, done: progress(step.kind, done))
    return Report(facts=summary, offers=[]), {RESULT: File(step.kind, data)}
