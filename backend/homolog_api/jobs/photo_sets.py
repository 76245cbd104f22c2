"""A photo set as a build: keypoints for each photo, rounds of choosing and matching pairs, and then the database."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from itertools import batched, count
from pathlib import PurePosixPath
from typing import Any

from homolog.core.errors import InputError
from homolog.core.limits import check_limit
from homolog.io.files import suffix_of
from homolog.multiview.graph import MAX_PHOTOS, groups
from homolog_api.jobs.outlines import Dropped, Facts, Outline, Wanted, outcomes
from homolog_api.jobs.records import BuildRecord, Order, Records, StepRecord
from homolog_api.jobs.store import Store
from homolog_api.problems import Refusal
from homolog_worker.protocol import SIDES

PAIRS_IN_A_STEP = 8  # neighbours in the list share photos, which a worker then fetches once
EXTRACTED_SHARE, MATCHED_SHARE = 0.3, 0.95  # of the time, when those stages end


def adding(recipe: dict[str, Any], files: Sequence[Dropped]) -> dict[str, Any]:
    """COLMAP finds a photo by its name: its path within the set's folder."""
    photos, folder = list(recipe["photos"]), recipe["folder"]
    taken = {photo["name"]: photo["sha256"] for photo in photos}
    for path, sha256 in files:
        name = own = str(path.relative_to(folder) if path.parent.is_relative_to(folder) else path)
        for copy in count(2):
            if taken.get(name, sha256) == sha256:
                break
            name = f"{own[: len(own) - len(suffix_of(own))]}_{copy}{suffix_of(own)}"
        if name not in taken:  # a folder that is dropped again brings only what is new
            taken[name] = sha256
            photos.append({"name": name, "sha256": sha256})
    check_limit("The set", len(photos), MAX_PHOTOS, "files")
    if len(photos) < 2:
        raise InputError(f"A set needs at least 2 photos, and this has {len(photos)}. Add more.")
    return recipe | {"photos": photos}


def photo(photo_set: BuildRecord, row: int) -> dict[str, str]:
    if row >= len(photo_set.recipe["photos"]):
        raise Refusal("not_found", "The photo set has no such row.")
    return photo_set.recipe["photos"][row]


def extraction(photo: Mapping[str, str]) -> Wanted:
    return _step("extract", photo["name"], [photo["sha256"]], photo, **photo)


def open_pair(store: Store, id: str, rows: Sequence[int]) -> str:
    """An ordinary match of two of the photos, which is made when it is first asked for."""
    photo_set = store.build("photo set", id)
    photos, device = [photo(photo_set, row) for row in rows], photo_set.recipe["device"]
    names = [each["name"] for each in photos]
    if job := store.pair_job(id, names):
        return job.id
    order = Order(task="match", inputs=names, options={} if device == "auto" else {"device": device}, collection=id)
    files = (store.stored(id, each["sha256"])._replace(name=PurePosixPath(each["name"]).name) for each in photos)
    store.add([(order, dict(zip(SIDES, files, strict=True)))])
    return order.id


def _step(kind: str, label: str, inputs: Collection[str], identity: Any, **options: Any) -> Wanted:
    key = hashlib.sha256(json.dumps([kind, identity]).encode()).hexdigest()
    return Wanted(key, label, inputs, {"kind": kind, **options})


def plan(records: Records, photo_set: BuildRecord, steps: Mapping[str, StepRecord]) -> Outline:
    photos, blamed = photo_set.recipe["photos"], outcomes(steps)
    done = {key: facts for key, facts in blamed.items() if "error" not in facts}
    extractions = [extraction(each) for each in photos]
    features = {row: step.key for row, step in enumerate(extractions) if step.key in done}
    # Rows never change, so the pairs that were matched before photos were added still stand.
    matched = {key: facts["matched"] for key, facts in done.items() if "matched" in facts}
    tried = [pair for pairs in matched.values() for pair in pairs]

    def outline(stage: str, progress: float, wanted: Sequence[Wanted] = (), pairs: Any = tried) -> Outline:
        group = groups(features, {(source, target): inliers for source, target, inliers in pairs})
        rows = [_photo(step, blamed.get(step.key), group.get(row)) for row, step in enumerate(extractions)]
        verified = [dict(zip((*SIDES, "inliers"), pair, strict=True)) for pair in sorted(pairs) if pair[2]]
        return Outline(table={"rows": rows, "pairs": verified}, stage=stage, progress=progress, steps=wanted)

    if waiting := [step for step in extractions if step.key not in blamed]:
        return outline("finding keypoints", EXTRACTED_SHARE * (1 - len(waiting) / len(photos)), waiting)
    known = [[row, photos[row]["name"], key] for row, key in features.items()]
    for round in count():
        choice = _step("choose", "the pairs", features.values(), [known, round], photos=known, tried=tried)
        if choice.key not in done:
            return outline("choosing pairs", MATCHED_SHARE if round else EXTRACTED_SHARE, [choice])
        chunks = [
            _matching(pairs, features) for pairs in batched(done[choice.key]["pairs"], PAIRS_IN_A_STEP, strict=False)
        ]
        if waiting := [step for step in chunks if step.key not in done]:
            share = 1 if round else 1 - len(waiting) / len(chunks)  # later rounds are short
            return outline("matching pairs", EXTRACTED_SHARE + (MATCHED_SHARE - EXTRACTED_SHARE) * share, waiting)
        if not chunks:
            break
    holders = {key: [pair[:2] for pair in pairs if pair[2]] for key, pairs in sorted(matched.items())}
    options = {"photos": known, "matches": holders, "same_camera": photo_set.recipe["same_camera"]}
    writing = _step("write", "the database", [*features.values(), *holders], options, **options)
    if writing.key not in done:
        return outline("writing the database", MATCHED_SHARE, [writing])
    finished = outline("done", 1, pairs=done[writing.key]["written"])
    finished.result = writing.key
    finished.needed = {writing.key, *(key for key, facts in blamed.items() if "written" not in facts)}
    finished.needed |= {each["sha256"] for each in photos}
    return finished


def _matching(pairs: Sequence[Sequence[int]], features: Mapping[int, str]) -> Wanted:
    photos = [[row, "", features[row]] for row in sorted({row for pair in pairs for row in pair})]
    return _step("match", "some pairs", [str(key) for *_, key in photos], pairs, photos=photos, pairs=pairs)


def _photo(step: Wanted, facts: Facts | None, group: int | None) -> dict[str, Any]:
    status = "queued" if facts is None else "failed" if "error" in facts else "succeeded"
    found = {"message": (facts or {}).get("error", ""), "keypoints": (facts or {}).get("keypoints")}
    return {"name": step.label, "step": step.key, "status": status, "group": group} | found
