"""Check that a batch's landmarks are on its template, before the targets are uploaded."""

from typing import Any

from homolog.core.progress import Progress
from homolog.io.landmarks import read_landmarks
from homolog.transfer.landmarks import anchor_landmarks
from homolog_worker.protocol import LANDMARKS
from homolog_worker.reports import Delivery, Report
from homolog_worker.tasks.inputs import CACHE, Inputs
from homolog_worker.tasks.match import read_template


def run(inputs: Inputs, options: dict[str, Any], progress: Progress) -> Delivery:
    progress("reading", 0)
    (template,) = CACHE.read((read_template, inputs["source"]))
    anchor_landmarks(template.input, read_landmarks(inputs[LANDMARKS]))
    return Report(offers=[]), {}
