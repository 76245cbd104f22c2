"""Carry labels or a field through a match."""

from pathlib import PurePath
from typing import Any

from homolog.core.progress import Progress
from homolog.export.archive import read_result
from homolog.transfer.values import carry_file
from homolog_worker.protocol import FIELD, RESULT
from homolog_worker.reports import Delivery, Offer, Report
from homolog_worker.tasks.inputs import Inputs


def run(inputs: Inputs, options: dict[str, Any], progress: Progress) -> Delivery:
    progress("transferring", 0)
    carried = carry_file(read_result(inputs[RESULT]), inputs[FIELD], options["onto"], options["method"])
    label = f"{inputs.names[FIELD]} on the {options['onto']}"
    offer = Offer(format="carried", label=label, suffix=PurePath(carried.name).suffix)
    return Report(offers=[offer]), {offer.format: carried}
