import json

import numpy as np
import torch
from torch import nn

from homolog.networks.weights import load_weights
from homolog_lab.training.loop import Run, train
from homolog_lab.training.muon import orthogonalise
from homolog_lab.training.steps import Recipe


def noise(rng):
    return {"x": rng.normal(size=32).astype(np.float32)}


def copying():
    network = nn.Linear(32, 32)

    def loss(batch):
        return {"loss": (network(batch["x"]) - batch["x"]).square().mean()}

    return Recipe(
        name="copy",
        network=network,
        generate=noise,
        loss=loss,
        gpu_batch=64,
        cpu_batch=64,
        gpu_pool=5000,
        learning_rate=0.02,
    )


def test_a_run_learns_saves_and_resumes(tmp_path):
    steps = []
    for minutes in 0.03, 0.06:
        train(copying(), Run(folder=tmp_path, minutes=minutes, device="cpu", workers=1))
        steps.append(json.loads((tmp_path / "manifest.json").read_text())["copy"]["steps"])
    log = [json.loads(line)["step"] for line in (tmp_path / "copy.log.jsonl").read_text().splitlines()]
    assert 0 < steps[0] < steps[1]
    assert log == sorted(log)
    assert load_weights(nn.Linear(32, 32), "copy", tmp_path).weight.diagonal().mean() > 0.05


def test_muon_draws_singular_values_to_about_one():
    matrices = torch.randn(3, 96, 40, generator=torch.Generator().manual_seed(0)) * torch.linspace(0.2, 5, 40)
    values = np.linalg.svd(orthogonalise(matrices), compute_uv=False)
    assert 0.6 < values.min() < values.max() < 1.3
