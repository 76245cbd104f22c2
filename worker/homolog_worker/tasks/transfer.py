"""Carry labels or a field through a match."""

from pathlib import PurePath
from typing import Any

from homolog.core.progress import Progress
from homolog.transfer.values import carry_file
from homolog_worker.protocol import FIELD
from homolog_worker.reports import Delivery, Offer, Report
from homolog_worker.tasks.inputs import CACHE, Inputs


def run(inputs: Inputs, options: dict[str, Any], progress: Progress) -> Delivery:
    progress("transferring", 0)
    carried = carry_file(CACHE.result(inputs), inputs[FIELD], options["onto"], options["method"])
    label = f"{inputs.names[FIELD]} on the {options['onto']}"
    offer = Offer(format="carried", label=label, suffix=PurePath(carried.name).suffix)
    return Report(offers=[offer]), {offer.format: carried}
