"""The shipped weights: a safetensors file for each network, and a manifest of their hashes."""

import hashlib
import json
from pathlib import Path

import safetensors.torch
from torch import nn

from homolog.core.errors import WeightsError

SHIPPED = Path(__file__).parent
MANIFEST = "manifest.json"


def load_weights[Network: nn.Module](network: Network, name: str, folder: Path = SHIPPED) -> Network:
    """Fill every parameter of the network from the named file, and return it in evaluation mode."""
    advice = "Reinstall homolog." if folder == SHIPPED else "Give a folder that `homolog train` wrote."
    try:
        data = (folder / f"{name}.safetensors").read_bytes()
        expected = json.loads((folder / MANIFEST).read_bytes())[name]["sha256"]
    except (OSError, KeyError, ValueError) as error:
        raise WeightsError(f"The {name} weights are missing. {advice}") from error
    if hashlib.sha256(data).hexdigest() != expected:
        raise WeightsError(f"The {name} weights do not match their manifest. {advice}")
    try:
        network.load_state_dict(safetensors.torch.load(data))
    except RuntimeError as error:
        raise WeightsError(f"The {name} weights were made for another network. {advice}") from error
    return network.eval().requires_grad_(False)


def save_weights(network: nn.Module, name: str, folder: Path, **facts: float) -> Path:
    """Write the weights, with matrices in half precision, and record them and the facts in the folder's manifest."""
    state = {key: (value.half() if value.ndim > 1 else value).cpu() for key, value in network.state_dict().items()}
    data = safetensors.torch.save({key: value.contiguous() for key, value in state.items()})
    folder.mkdir(parents=True, exist_ok=True)
    path, manifest = folder / f"{name}.safetensors", folder / MANIFEST
    entries = json.loads(manifest.read_bytes()) if manifest.exists() else {}
    parameters = sum(parameter.numel() for parameter in network.parameters())
    entries[name] = {"sha256": hashlib.sha256(data).hexdigest(), "parameters": parameters, **facts}
    path.write_bytes(data)
    manifest.write_text(json.dumps(entries, indent=2, sort_keys=True) + "\n")
    return path
