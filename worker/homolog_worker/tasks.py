"""The work that a job can ask for. Each task takes files by role, and returns a report and files by role."""

import time
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import PurePath
from typing import Any

import numpy as np
import safetensors.numpy

from homolog import evaluation
from homolog.core.errors import OptionError
from homolog.core.inputs import Mesh
from homolog.core.progress import Progress
from homolog.core.results import ImageResult, MeshResult, Result
from homolog.export.archive import read_result
from homolog.export.formats import FORMATS, export, formats_for
from homolog.io.files import File
from homolog.io.landmarks import read_landmarks
from homolog.io.reading import read_mesh
from homolog.matching import pipeline
from homolog.transfer.landmarks import anchor_landmarks
from homolog.transfer.values import carry_file
from homolog_worker.protocol import FIELD, LANDMARKS, RESULT, TRUTH, VIEW, Task
from homolog_worker.reports import MatchSummary, Offer, Report, Scores

Files = Mapping[str, File]
Delivery = tuple[Report, dict[str, File]]

SCORE_LABELS = {"csv": "CSV", "ply": "coloured PLY", "json": "summary and curve"}


def match(inputs: Files, options: dict[str, Any], progress: Progress) -> Delivery:
    start = time.perf_counter()
    source: File | Mesh = inputs["source"]
    if LANDMARKS in inputs:
        source, options = _template(inputs["source"], inputs[LANDMARKS]), options | {"kind": "meshes"}
    result = pipeline.match(source, inputs["target"], progress=progress, **options)
    summary = _summarise(result, time.perf_counter() - start)
    offers = [Offer(format=f, label=FORMATS[f].description, suffix=FORMATS[f].suffix) for f in formats_for(result)]
    return Report(summary=summary, offers=offers), {RESULT: export(result, "npz")}


def score(inputs: Files, options: dict[str, Any], progress: Progress) -> Delivery:
    progress("scoring", 0)
    result = read_result(inputs[RESULT])
    given = [inputs[role] for role in TRUTH if role in inputs]
    kind = options["truth_kind"]
    if given or kind != "auto":
        truth = evaluation.read_truth(result, *given, format=kind, index_base=options["index_base"])
        scores = [evaluation.score(result, truth)]
        against = ", ".join(file.name for file in given) or kind
    elif names := evaluation.measures_for(result):
        scores, against = [evaluation.measure(result, name) for name in names], None
    else:
        raise OptionError("These inputs can be scored only against ground truth. Add it, and try again.")
    progress("exporting", 0.8)
    shown = {each.name: each.shown.astype(np.float32) for each in scores}
    files = {VIEW: File(VIEW, safetensors.numpy.save(shown))}
    offers = []
    for each in scores:
        for suffix, label in SCORE_LABELS.items():
            if not (suffix == "ply" and isinstance(result, ImageResult)):
                name = f"{each.name.replace(' ', '-')}.{suffix}"
                files[name] = File(name, evaluation.export_score(each, suffix))
                offers.append(Offer(format=name, label=f"{each.name}: {label}", suffix=f".{suffix}"))
    return Report(score=Scores(truth=against, measures=[each.summary() for each in scores]), offers=offers), files


def transfer(inputs: Files, options: dict[str, Any], progress: Progress) -> Delivery:
    progress("transferring", 0)
    carried = carry_file(read_result(inputs[RESULT]), inputs[FIELD], options["onto"], options["method"])
    label = f"{inputs[FIELD].name} on the {options['onto']}"
    offer = Offer(format="carried", label=label, suffix=PurePath(carried.name).suffix)
    return Report(offers=[offer]), {offer.format: carried}


TASKS: dict[Task, Callable[[Files, dict[str, Any], Progress], Delivery]] = {
    "match": match,
    "score": score,
    "transfer": transfer,
}


@lru_cache(1)
def _template(file: File, landmarks: File) -> Mesh:
    """Read once for a whole batch, and refused before any matching if the landmarks are not on it."""
    mesh = read_mesh(file)
    anchor_landmarks(mesh, read_landmarks(landmarks))
    return mesh


def _summarise(result: Result, seconds: float) -> MatchSummary:
    particulars: dict[str, Any] = {}
    if isinstance(result, MeshResult):
        particulars = {"candidate": result.candidate, "runner_up": result.runner_up}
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
        notes=list(result.notes),
        seconds=seconds,
        source_count=len(result.source.points),
        target_count=len(result.target.points),
        matched=int(np.count_nonzero(result.index >= 0)),
        dimensions=result.source.points.shape[1],
        **particulars,
    )
