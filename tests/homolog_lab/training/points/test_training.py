import numpy as np
import pytest
import torch

from homolog_lab.training.points.pairs import PADDED_POINTS, make_pair, random_pair
from homolog_lab.training.points.recipe import NO_PARTNER, _padded_loss, recipe
from homolog_lab.training.points.report import sweeps
from homolog_lab.training.points.trials import TRIALS


@pytest.mark.parametrize("dimension", [2, 3])
def test_generated_pairs_are_finite_one_to_one_and_fit_the_padding(dimension):
    rng = np.random.default_rng(0)
    for pair in (random_pair(dimension, rng) for _ in range(150)):
        for points in (pair.source, pair.target):
            assert np.isfinite(points).all()
            assert 3 <= len(points) <= PADDED_POINTS
        found = pair.partner[pair.partner >= 0]
        assert 0 < len(found) == len(set(found))


def test_partners_survive_the_shuffle():
    rng = np.random.default_rng(0)
    points, kept = rng.normal(size=(20, 2)), np.arange(5, 20)
    pair = make_pair(points, np.arange(20), np.vstack([points[kept], [9, 9]]), kept, rng)
    here, there = pair.source[pair.partner >= 0] @ [1, 1j], pair.target[pair.partner[pair.partner >= 0]] @ [1, 1j]
    assert len(here) == 15
    assert np.diff(there) / np.diff(here) == pytest.approx(np.full(14, (there[1] - there[0]) / (here[1] - here[0])))


@pytest.mark.parametrize("dimension", [2, 3])
def test_the_loss_ignores_padding_and_falls_as_every_parameter_learns(dimension):
    torch.manual_seed(0)
    plan = recipe(dimension)
    samples = (plan.generate(np.random.default_rng(seed)) for seed in range(100))
    sample = next(each for each in samples if 20 < each["real"].sum() < 80 and each["real"].sum() % 2)
    assert (sample["real"] & (sample["partner"] == NO_PARTNER)).any()
    batch = {key: torch.from_numpy(value[None]) for key, value in sample.items()}
    with torch.no_grad():
        first = _padded_loss(plan.network, batch)["loss"].item()
        assert plan.loss(batch)["loss"].item() == pytest.approx(first, rel=1e-3)
    optimizer = torch.optim.Adam(plan.network.parameters(), 1e-3)
    for _ in range(25):
        optimizer.zero_grad()
        loss = plan.loss(batch)["loss"]
        loss.backward()
        optimizer.step()
    assert loss < 0.7 * first
    assert all(parameter.grad.any() for parameter in plan.network.parameters())


def test_the_report_has_a_row_for_each_trial(tmp_path):
    rows = list(sweeps(tmp_path, repeats=1, pairs=1))
    assert [row["trial"] for row in rows] == list(TRIALS)
    assert rows[0]["no network"] == rows[0]["descriptors"] == rows[0]["network"] == rows[0]["full matcher"] == 100
