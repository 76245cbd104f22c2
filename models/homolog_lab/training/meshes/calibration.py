"""Fits the weights of the mesh matcher's confidence to the shipped network, on generated pairs.

python -m homolog_lab.training.meshes.calibration runs/meshes/templates.npz
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.special import expit
from tqdm import tqdm

from homolog.core.arrays import Bools, Floats
from homolog.core.errors import InputError
from homolog.core.options import Options
from homolog.matching.meshes.cache import finished_search
from homolog.matching.meshes.candidates import Candidate, Search
from homolog.matching.meshes.confidence import RIGHT_WITHIN, evidence
from homolog.matching.meshes.prepared import prepare
from homolog.synthetic.shapes.assets import Assets, load_assets
from homolog.synthetic.trials import CAPTURES, Trial, draw_trial

PAIRS = 200
SEED = 1000
POINTS_PER_MAP = 300
# The matcher is nearly always right on generated pairs, so wrong maps are added: second guesses and unrelated pairs.
SECOND_GUESS_EVERY, UNRELATED_EVERY = 5, 5
STRANGERS = ("person", "quadruped", "tooth", "hand", "skull", "statue", "tarsal", "head", "jaw")
RIDGE = 3.0


def _rows(trial: Trial, search: Search, candidate: Candidate) -> tuple[Floats, Bools]:
    """The evidence at some of the source's vertices, and whether each was matched rightly."""
    (source, target), fit = search.shapes, candidate.fits[0]
    vertices = np.flatnonzero(source.home >= 0)[:POINTS_PER_MAP]
    cells = source.proxy.of_dense[source.home[vertices]]
    vertex_in_cell = np.full(len(target.surface.proxy.points), -1)
    vertex_in_cell[target.proxy.of_dense[target.home]] = np.arange(len(target.home))
    index = np.full(len(source.home), -1)
    index[vertices] = vertex_in_cell[fit.partner_of(cells)]
    known = index[vertices] >= 0
    signs = evidence(source, target, candidate, 0, search.coarse[0])[cells]
    return signs[known], trial.errors(index)[vertices[known]] < RIGHT_WITHIN


def _examples(assets: Assets) -> Iterator[tuple[Floats, Bools]]:
    rng = np.random.default_rng(SEED)
    for number in tqdm(range(PAIRS), unit="pair"):
        if number % UNRELATED_EVERY == 1:
            one, other = (draw_trial(rng, str(kind), "whole", assets) for kind in rng.permutation(STRANGERS)[:2])
            trial = Trial(one.source, other.target, one.source_places, other.target_places + 1)
        else:
            trial = draw_trial(rng, None, str(rng.choice(["whole", *CAPTURES])), assets)
        try:
            search = finished_search((prepare(trial.source), prepare(trial.target)), Options())
        except InputError:
            continue  # a cut left only a scrap
        yield _rows(trial, search, search.polished(search.best))
        if number % SECOND_GUESS_EVERY == 0:
            yield _rows(trial, search, search.polished(search.second_guess()))


def logistic_weights(signs: Floats, is_right: Bools) -> Floats:
    """By Newton's method."""
    weights = np.zeros(signs.shape[1])
    for _ in range(30):
        chances = expit(signs @ weights)
        hessian = (signs.T * chances * (1 - chances)) @ signs + RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(hessian, signs.T @ (is_right - chances) - RIDGE * weights)
    return weights


if __name__ == "__main__":
    columns = zip(*_examples(load_assets(Path(sys.argv[1]))), strict=True)
    print("WEIGHTS =", logistic_weights(*map(np.concatenate, columns)).round(2).tolist())
