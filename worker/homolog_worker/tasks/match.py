"""Match two files. A row of a batch also gets its shape, and the names of its missing landmarks."""

import time
from typing import Any

import numpy as np

from homolog import __version__
from homolog.collection.bundle import missing_landmarks, shape_format, with_shape
from homolog.core.progress import Progress, part_of
from homolog.core.results import ImageResult, MeshResult, Result
from homolog.export.formats import FORMATS, export, formats_for
from homolog.io.files import File
from homolog.io.landmarks import read_landmarks
from homolog.io.objects import to_input
from homolog.io.reading import read_mesh
from homolog.matching.pipeline import Prepared, match
from homolog.transfer.landmarks import anchor_landmarks, carry_landmarks
from homolog_worker.protocol import LANDMARKS, RESULT
from homolog_worker.reports import Delivery, MatchSummary, Offer, Report
from homolog_worker.tasks.inputs import CACHE, Inputs

MATCHING_SHARE = 0.8  # of a row's progress; the rest is its shape


def run(inputs: Inputs, options: dict[str, Any], progress: Progress) -> Delivery:
    progress("reading", 0)
    if LANDMARKS in inputs:
        return _match_row(inputs, options, progress)
    start = time.perf_counter()
    source, target = CACHE.read((_read_input, inputs["source"]), (_read_input, inputs["target"]))
    result = match(source, target, progress=progress, **options)
    return _deliver(result, _summarise(result, time.perf_counter() - start))


def read_template(file: File) -> Prepared:
    return Prepared(read_mesh(file))


def _read_input(file: File) -> Prepared:
    return Prepared(to_input(file, file.name))


def _match_row(inputs: Inputs, options: dict[str, Any], progress: Progress) -> Delivery:
    start = time.perf_counter()
    template, target = CACHE.read((read_template, inputs["source"]), (_read_input, inputs["target"]))
    landmarks = read_landmarks(inputs[LANDMARKS])
    anchors = anchor_landmarks(template.input, landmarks)
    result = match(template, target, progress=part_of(progress, 0, MATCHING_SHARE), **options | {"kind": "meshes"})
    assert isinstance(result, MeshResult)
    summary = _summarise(result, time.perf_counter() - start)
    summary.missing_landmarks = missing_landmarks(carry_landmarks(result, landmarks, anchors))
    result, shape, failure = with_shape(result, part_of(progress, MATCHING_SHARE, 1))
    summary.notes += filter(None, [failure, result.wrap.warning if result.wrap else ""])
    report, files = _deliver(result, summary)
    report.facts = {"release": __version__}
    return report, files | ({shape_format(result.source): shape} if shape else {})


def _deliver(result: Result, summary: MatchSummary) -> Delivery:
    offers = [Offer(format=f, label=FORMATS[f].description, suffix=FORMATS[f].suffix) for f in formats_for(result)]
    return Report(summary=summary, offers=offers), {RESULT: export(result, "npz")}


def _summarise(result: Result, seconds: float) -> MatchSummary:
    particulars: dict[str, Any] = {}
    if isinstance(result, MeshResult):
        particulars = {
            "candidate": result.candidate,
            "runner_up": result.runner_up,
            "matched_shares": result.matched_shares,
            "is_mirrored": result.is_mirrored,
        }
    elif isinstance(result, ImageResult):
        particulars = {
            "model": result.model,
            "matrix": None if result.matrix is None else result.matrix.tolist(),
            "source_size": result.source.size,
            "target_size": result.target.size,
        }
    return MatchSummary(
        kind=result.kind,
        quality=result.quality,
        is_doubtful=result.is_doubtful,
        doubt=result.doubt,
        notes=list(result.notes),
        seconds=seconds,
        source_count=len(result.source.points),
        target_count=len(result.target.points),
        matched=int(np.count_nonzero(result.index >= 0)),
        dimensions=result.source.points.shape[1],
        **particulars,
    )
