"""Where the networks run."""

import torch

from homolog.core.errors import OptionError


def choose_device(name: str = "auto") -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise OptionError("No CUDA device is available. Set device to auto or cpu.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")
