import numpy as np
import pytest
import torch

from homolog.networks.bending_graphs.model import BendingGraphs
from homolog.networks.weights import load_weights
from homolog.synthetic.shapes.family import draw_family
from homolog_lab.training.meshes.losses import pair_loss, pick_pairs
from homolog_lab.training.meshes.samples import prepare_family


@pytest.fixture(scope="module")
def pair():
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    sample = prepare_family(rng, draw_family(rng, None, 2, "quadruped"))
    return pick_pairs({key: torch.from_numpy(rows)[None] for key, rows in sample.items()})


def test_the_shipped_network_beats_a_random_one(pair):
    with torch.no_grad():
        trained = pair_loss(load_weights(BendingGraphs(), "meshes"), pair, regularise=True)
        untrained = pair_loss(BendingGraphs(), pair, regularise=True)
    assert trained["loss"] < 0.6 * untrained["loss"]
    assert trained["error"] < 5


@pytest.mark.parametrize("without", [None, "local-graphs", "shape-graph", "gating"])
def test_every_parameter_gets_a_finite_gradient(pair, without):
    network = BendingGraphs(without)
    pair_loss(network, pair, regularise=True)["loss"].backward()
    assert all(each.grad is not None and each.grad.isfinite().all() for each in network.parameters())
