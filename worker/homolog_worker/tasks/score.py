"""Score a match against ground truth, or by its own consistency."""

from typing import Any

import numpy as np
import safetensors.numpy

from homolog import evaluation
from homolog.core.errors import OptionError
from homolog.core.progress import Progress
from homolog.core.results import ImageResult
from homolog.io.files import File
from homolog_worker.protocol import TRUTH, VIEW
from homolog_worker.reports import Delivery, Offer, Report, Scores
from homolog_worker.tasks.inputs import CACHE, Inputs

SCORE_LABELS = {"csv": "CSV", "ply": "coloured PLY", "json": "summary and curve"}


def run(inputs: Inputs, options: dict[str, Any], progress: Progress) -> Delivery:
    progress("scoring", 0)
    result = CACHE.result(inputs)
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
