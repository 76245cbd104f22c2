"""Fits the mesh matcher's ranker to the shipped network, on contests between the maps of generated pairs."""

import multiprocessing
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid
from torch.nn.utils import parameters_to_vector, vector_to_parameters
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from homolog.matching.meshes.ranker import WEIGHTS_NAME, Penalties, Ranker
from homolog.networks.weights import save_weights
from homolog_lab.training.meshes.contests import draw_contest
from homolog_lab.training.pool import Sample

ERROR_SCALE = 0.003  # in units of √area: a map with this much more mean error is worth 1/e as much
SPREAD_WEIGHT = 0.2
LOSERS_WEIGHT = 0.03  # in telling whether a winner is right
RIDGE = 0.5  # on each weight, in units of its evidence's spread


def train_ranker(folder: Path, templates: Path | None, pairs: int, workers: int, device: str, seed: int) -> Path:
    """Contests are kept in the folder, so a stopped run resumes. Returns the weights file."""
    (folder / "contests").mkdir(parents=True, exist_ok=True)
    with multiprocessing.get_context("spawn").Pool(workers, _use_one_thread) as pool:
        work = partial(_contest, folder / "contests", templates, device, seed)
        contests = [each for each in tqdm(pool.imap(work, range(pairs)), total=pairs, unit="pair") if each]
    return save_weights(fit_ranker(contests), WEIGHTS_NAME, folder, pairs=len(contests))


def _use_one_thread() -> None:
    torch.set_num_threads(1)
    threadpool_limits(1)


def _contest(folder: Path, templates: Path | None, device: str, seed: int, number: int) -> Sample:
    path = folder / f"{seed}-{number}.npz"
    if not path.exists():
        np.savez(
            path.with_suffix(".partial.npz"),
            allow_pickle=False,
            **draw_contest(templates, device, (seed, number)) or {},
        )
        path.with_suffix(".partial.npz").replace(path)
    with np.load(path) as file:
        return dict(file)


def fit_ranker(contests: list[Sample]) -> Ranker:
    def padded(key: str, filler: float = 0) -> Tensor:
        return pad_sequence([torch.from_numpy(each[key]).float() for each in contests], True, filler)

    def joined(key: str) -> Tensor:
        return torch.cat([torch.from_numpy(each[key]).float() for each in contests])

    ranker, evidence, is_motion, is_right = Ranker(), padded("evidence"), padded("is_motion"), padded("is_right", -1)
    exists, spread = is_right >= 0, joined("evidence").std(0)
    errors, is_winnable = padded("error", 1e3), (is_right > 0).any(1)
    regrets = (errors - errors.amin(1, keepdim=True)) / ERROR_SCALE

    def log_shares() -> Tensor:
        scores = ranker.rank(evidence, is_motion) + logsigmoid(ranker.right(evidence, is_motion)).detach()
        return scores.masked_fill(~exists, -1e4).log_softmax(1)

    def rank_loss() -> Tensor:
        """Belief should go to a best map, and none that is about as good should be despised."""
        shares = log_shares()
        return -((shares - regrets).logsumexp(1) + SPREAD_WEIGHT * ((-regrets).softmax(1) * shares).sum(1))[
            is_winnable
        ].sum()

    _minimise(ranker.rank, rank_loss, spread)
    weights = (log_shares().detach().exp() + LOSERS_WEIGHT) * exists
    _minimise(ranker.right, partial(_cross_entropy, ranker.right, evidence, is_motion, is_right, weights), spread)
    _minimise(ranker.rank, rank_loss, spread)
    local = joined("local_evidence"), joined("local_is_motion"), joined("local_is_right")
    _minimise(ranker.local, partial(_cross_entropy, ranker.local, *local, None), local[0].std(0))
    return ranker


def _cross_entropy(
    head: Penalties, evidence: Tensor, is_motion: Tensor, is_right: Tensor, weights: Tensor | None
) -> Tensor:
    return binary_cross_entropy_with_logits(head(evidence, is_motion), is_right.clamp_min(0), weights, reduction="sum")


def _minimise(head: Penalties, loss: Callable[[], Tensor], spread: Tensor) -> None:
    """With no weight below 0."""

    def value_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        vector_to_parameters(torch.tensor(values, dtype=torch.float32), head.parameters())
        total = loss() + RIDGE * (head.weights * spread).square().sum() + 1e-3 * head.start.square().sum()
        return total.item(), parameters_to_vector(torch.autograd.grad(total, list(head.parameters()))).double().numpy()

    bounds = [(0.0, np.inf)] * len(spread) + [(-np.inf, np.inf)] * len(head.start)
    options = {"maxiter": 2000, "ftol": 1e-12, "maxcor": 40}
    value_and_gradient(minimize(value_and_gradient, np.zeros(len(bounds)), jac=True, bounds=bounds, options=options).x)
