"""Make a download that takes real work."""

from typing import Any

from homolog.core.progress import Progress
from homolog.export.archive import read_result
from homolog.export.formats import FORMATS, export
from homolog.io.files import File
from homolog_worker.protocol import MORPH_VIEW, RESULT
from homolog_worker.reports import Delivery, Offer, Report
from homolog_worker.tasks.inputs import CACHE, Inputs
from homolog_worker.views import morph_view


def run(inputs: Inputs, options: dict[str, Any], progress: Progress) -> Delivery:
    progress("reading", 0)
    format, (result,) = options["format"], CACHE.read((read_result, inputs[RESULT]))
    progress("exporting", 0.1)
    if format == MORPH_VIEW:
        offer = Offer(format=format, label="The arrays that show the wrap", suffix=".safetensors")
        return Report(offers=[offer]), {format: File(format + offer.suffix, morph_view(result))}
    offer = Offer(format=format, label=FORMATS[format].description, suffix=FORMATS[format].suffix)
    return Report(offers=[offer]), {format: export(result, format)}
