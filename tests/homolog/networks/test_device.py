import numpy as np
import pytest
import torch

import homolog


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a GPU that cannot be used")
def test_a_gpu_that_cannot_be_used_gives_the_cpu_result_and_a_logged_reason(monkeypatch, caplog):
    points = np.random.default_rng(0).random((20, 2))
    bent = (points + 0.2 * np.sin(5 * points[:, ::-1]))[:2:-1]  # an easy pair would end before the network runs
    expected = homolog.match(points, bent)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    result = homolog.match(points, bent)
    assert (result.index.tolist(), result.options) == (expected.index.tolist(), expected.options)
    assert "The GPU failed, so the CPU is used" in caplog.text
    with pytest.raises((RuntimeError, AssertionError)):
        homolog.match(points, bent, device="cuda")
