import pytest
import torch
from torch import nn

from homolog.core.errors import WeightsError
from homolog.networks.weights import SHIPPED, load_weights, save_weights


def test_saved_weights_load_again(tmp_path):
    network = nn.Linear(4, 3)
    save_weights(network, "tiny", tmp_path)
    torch.testing.assert_close(
        load_weights(nn.Linear(4, 3), "tiny", tmp_path).weight, network.weight, atol=1e-3, rtol=0
    )


def test_missing_damaged_or_foreign_weights_are_an_error(tmp_path):
    with pytest.raises(WeightsError, match="missing"):
        load_weights(nn.Linear(4, 3), "tiny", tmp_path)
    path = save_weights(nn.Linear(4, 3), "tiny", tmp_path)
    with pytest.raises(WeightsError, match="another network"):
        load_weights(nn.Linear(5, 3), "tiny", tmp_path)
    path.write_bytes(path.read_bytes()[:-1] + b"!")
    with pytest.raises(WeightsError, match="do not match"):
        load_weights(nn.Linear(4, 3), "tiny", tmp_path)


def test_each_shipped_network_is_under_ten_megabytes():
    sizes = {path.stem: path.stat().st_size for path in SHIPPED.glob("*.safetensors")}
    assert sizes.keys() == {"meshes", "meshes-ranker", "points2d", "points3d", "images"}
    assert max(sizes.values()) < 10e6
