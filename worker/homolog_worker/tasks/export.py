"""Make a download, or a view, that takes real work."""

from typing import Any

from homolog.core.inputs import Mesh
from homolog.core.progress import Progress
from homolog.core.results import MeshResult
from homolog.core.selectors import VERTICES, make_mask
from homolog.export.formats import FORMATS, export, remarks, uses_wrap
from homolog.io.files import File
from homolog.transfer.morph import wrap
from homolog_worker.protocol import MORPH_VIEW, REGIONS
from homolog_worker.reports import Delivery, Offer, Regions, Report, WrapSummary
from homolog_worker.tasks.inputs import CACHE, Inputs
from homolog_worker.views import morph_view


def run(inputs: Inputs, options: dict[str, Any], progress: Progress) -> Delivery:
    progress("reading", 0)
    format, result = options["format"], CACHE.result(inputs)
    if format == REGIONS:
        assert isinstance(result, MeshResult)
        found = Regions(source=_regions(result.source), target=_regions(result.target))
        return Report(offers=[]), {format: File(format, found.model_dump_json().encode())}
    if format == MORPH_VIEW:
        assert isinstance(result, MeshResult)
        figures = WrapSummary.of(wrap(result, progress))
        offer = Offer(format=format, label="The arrays that show the wrap", suffix=".safetensors")
        return Report(wrap=figures, offers=[offer]), {format: File(format + offer.suffix, morph_view(result))}
    file = export(result, format, progress=progress, **{name: options[name] for name in options if name != "format"})
    report = Report(
        wrap=WrapSummary.of(wrap(result)) if uses_wrap(format) else None,
        notes=remarks(result, format) if options.get("bake", True) else [],
        offers=[Offer(format=format, label=FORMATS[format].description, suffix=FORMATS[format].suffix)],
    )
    return report, {format: file}


def _regions(mesh: Mesh) -> dict[str, str]:
    from homolog.matching.masks import regions  # it loads numba

    runs = {selector: make_mask(selector, vertices) for selector, vertices in regions(mesh).items()}
    return {selector: "".join(mask).removeprefix(VERTICES) for selector, mask in runs.items()}
