"""One step of a photo set. The library's modules load torch or pycolmap, so each step imports its own."""

import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from homolog.core.progress import Progress
from homolog.io.files import File
from homolog.multiview.graph import Pair
from homolog_worker.protocol import RESULT, THUMBNAIL
from homolog_worker.reports import Delivery, Report
from homolog_worker.tasks.inputs import Inputs

type Outcome = tuple[dict[str, Any], dict[str, bytes]]  # facts, and files by role


def run(inputs: Inputs, options: dict[str, Any], progress: Progress) -> Delivery:
    step = {"extract": _extract, "choose": _choose, "match": _match, "write": _write}[options["kind"]]
    facts, files = step(inputs, options, progress)
    return Report(facts=facts, offers=[]), {role: File(role, data) for role, data in files.items()}


def _photos(inputs: Inputs, options: dict[str, Any]) -> tuple[dict[int, str], Callable[[int], bytes]]:
    """By row, the names and the features."""
    keys = {row: key for row, _, key in options["photos"]}
    return {row: name for row, name, _ in options["photos"]}, lambda row: inputs[keys[row]].data


def _extract(inputs: Inputs, options: dict[str, Any], progress: Progress) -> Outcome:
    from homolog.multiview.features import extract

    found = extract(File(options["name"], inputs[options["sha256"]].data))
    return {"keypoints": found.keypoints}, {RESULT: found.features, THUMBNAIL: found.thumbnail}


def _choose(inputs: Inputs, options: dict[str, Any], progress: Progress) -> Outcome:
    from homolog.multiview.pairs import choose_pairs

    tried = {(source, target): inliers for source, target, inliers in options["tried"]}
    return {"pairs": choose_pairs(*_photos(inputs, options), tried)}, {}


def _match(inputs: Inputs, options: dict[str, Any], progress: Progress) -> Outcome:
    from homolog.multiview.matches import match_pairs

    pairs, counts, links = [(source, target) for source, target in options["pairs"]], list[Any](), {}
    with closing(match_pairs(pairs, _photos(inputs, options)[1], options["device"])) as outcomes:
        for pair, inliers, data in outcomes:
            counts.append([*pair, inliers])
            links[str(pair)] = np.frombuffer(data, np.uint8)
            progress("matching pairs", len(counts) / len(pairs))
    return {"matched": counts}, {RESULT: safetensors.numpy.save(links)}


def _write(inputs: Inputs, options: dict[str, Any], progress: Progress) -> Outcome:
    from homolog.multiview.database import write_database

    links: dict[Pair, bytes] = {}
    for key, pairs in options["matches"].items():
        held = safetensors.numpy.load(inputs[key].data) if pairs else {}
        links |= {(source, target): held[str((source, target))].tobytes() for source, target in pairs}
    with tempfile.TemporaryDirectory() as folder:
        path, (names, features) = Path(folder, "database.db"), _photos(inputs, options)
        inliers = write_database(
            path, names, features, sorted(links), links.pop, same_camera=options["same_camera"], progress=progress
        )
        return {"written": [[*pair, count] for pair, count in inliers.items()]}, {RESULT: path.read_bytes()}
