"""Every map that the proposers make of a generated pair, with its evidence and how wrong it truly is."""

from functools import cache
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from homolog.core.arrays import Floats
from homolog.core.errors import InputError
from homolog.geometry.sampling import MIRROR
from homolog.geometry.vectors import length
from homolog.matching.meshes import proposers
from homolog.matching.meshes.candidate import Candidate, polished
from homolog.matching.meshes.config import CONFIG
from homolog.matching.meshes.evidence import local_evidence
from homolog.matching.meshes.pins import NO_PINS, Pins
from homolog.matching.meshes.prepared import Prepared, prepare
from homolog.matching.meshes.search import Search
from homolog.networks.device import choose_device
from homolog.synthetic.shapes.assets import load_assets
from homolog.synthetic.trials import Trial
from homolog_lab.training.meshes.problems import draw_problem
from homolog_lab.training.pool import Sample

PARTNER_GAPS = (
    0.02,
    0.04,
)  # a point has a partner within the first, and none beyond the second
WORST_ERROR = 0.2  # in units of √area
MOST_WRONG_SHARE = 0.25  # of its points, in a map that is right
PROBES = 600  # vertices of each shape on which a map is marked
LOCAL_POINTS = 100
WRONG_PIN_SHARE = 0.3

_assets = cache(load_assets)


def draw_contest(templates: Path | None, device: str, seed: tuple[int, int]) -> Sample | None:
    """A row for each map, and rows for some points of the best. None if a capture left only scraps."""
    rng = np.random.default_rng(seed)
    try:
        trial, is_opposite = draw_problem(rng, _assets(templates) if templates else None)
        search = Search((prepare(trial.source), prepare(trial.target)), "auto", choose_device(device))
    except InputError:
        return None
    search.run(is_exhaustive=True)
    if rng.random() < WRONG_PIN_SHARE:
        pairing = search.best.proposal.pairing
        search.add(proposers.from_pins(pairing, _wrong_pin(rng, trial).on(pairing.shapes)))
    candidates = [each.candidate for each in search.tried]
    errors = np.array([np.concatenate([_errors(trial, each, side)[1] for side in (0, 1)]) for each in candidates])
    errors[[each.is_mirrored != is_opposite for each in candidates]] = WORST_ERROR
    is_right = (errors > CONFIG.right_within).mean(1) < MOST_WRONG_SHARE
    best = polished(candidates[errors.mean(1).argmin()], NO_PINS)
    cells, local_errors = _errors(trial, best, 0)
    kept = np.flatnonzero(best.signs[0].is_shared[cells] & is_right.any())[:LOCAL_POINTS]
    return {
        "evidence": np.array([each.evidence for each in search.tried]),
        "is_motion": np.array([each.proposal.contact is not None for each in candidates]),
        "error": errors.mean(1),
        "is_right": is_right,
        "local_evidence": local_evidence(best, 0)[cells[kept]].astype(np.float32),
        "local_is_motion": np.full(len(kept), best.proposal.contact is not None),
        "local_is_right": local_errors[kept] < CONFIG.right_within,
    }


def _wrong_pin(rng: np.random.Generator, trial: Trial) -> Pins:
    """An outlying vertex, pinned to the other side of the body."""
    places = np.nan_to_num(trial.source_places)
    vertex = np.argmax(places @ rng.normal(size=3))
    return Pins(np.array([[vertex], [np.argmin(length(np.nan_to_num(trial.target_places) - places[vertex] * MIRROR))]]))


def _errors(trial: Trial, candidate: Candidate, side: int) -> tuple[np.ndarray, Floats]:
    """The proxy points of some vertices of one shape, and how far from its true place each is put."""
    own, theirs = (trial.source_places, trial.target_places)[:: 1 - 2 * side]
    moving, fixed = candidate.shapes[side], candidate.shapes[1 - side]
    vertices = np.random.default_rng(0).integers(len(own), size=PROBES)
    cells = moving.proxy.of_dense[moving.home[vertices]]
    is_matched = candidate.signs[side].is_shared[cells] & (moving.home[vertices] >= 0)
    places = np.nan_to_num(own[vertices], nan=-9)
    errors = length(_proxy_places(fixed, theirs)[candidate.fits[side].partner_of(cells)] - places)
    gaps = cKDTree(np.nan_to_num(theirs, nan=9), balanced_tree=False).query(places, distance_upper_bound=0.1)[0]
    errors = np.where(
        is_matched, errors + WORST_ERROR * (gaps > PARTNER_GAPS[1]), WORST_ERROR * (gaps < PARTNER_GAPS[0])
    )
    return cells, errors.clip(max=WORST_ERROR)


def _proxy_places(shape: Prepared, places: Floats) -> Floats:
    rows = shape.surface.rows
    nearest = cKDTree(shape.surface.points[rows], balanced_tree=False).query(shape.surface.proxy.points)[1]
    return np.nan_to_num(places[rows[nearest]], nan=9)
