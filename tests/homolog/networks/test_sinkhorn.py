import numpy as np
import ot
import pytest
import torch

from homolog.networks.sinkhorn import sinkhorn


@pytest.mark.parametrize("seed", range(3))
def test_the_plan_is_the_one_that_pot_finds(seed):
    rng = np.random.default_rng(seed)
    scores, rows, columns = 2 * rng.normal(size=(12, 17)), rng.dirichlet(np.ones(12)), rng.dirichlet(np.ones(17))
    plan = sinkhorn(*(torch.tensor(each[None]).float() for each in (scores, rows, columns)), 300)[0].exp()
    np.testing.assert_allclose(plan, ot.sinkhorn(rows, columns, -scores, 1.0), atol=1e-5)


@pytest.mark.parametrize("firmness", [0.6, 1.0])
def test_rows_keep_their_mass_however_extreme_the_scores(firmness):
    scores, mass = 500 * torch.randn(2, 9, 9, generator=torch.Generator().manual_seed(0)), torch.full((2, 9), 1 / 9)
    torch.testing.assert_close(sinkhorn(scores, mass, mass, 3, firmness).exp().sum(-1), mass, atol=1e-4, rtol=0)
