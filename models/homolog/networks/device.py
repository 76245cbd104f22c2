"""Where the networks run."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import torch

from homolog.core.errors import OptionError
from homolog.core.options import Options
from homolog.core.results import Result

log = logging.getLogger(__name__)


def choose_device(name: str = "auto") -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise OptionError("No CUDA device is available. Set device to auto or cpu.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def with_cpu_fallback(work: Callable[[Options], Result], options: Options) -> Result:
    """Under `auto`, work that fails on the GPU is done again on the CPU.

    torch reports a GPU that is too old, out of memory or out of order with these two general types alone.
    """
    if options.device != "auto" or not torch.cuda.is_available():
        return work(options)
    try:
        return work(options)
    except (RuntimeError, AssertionError) as error:
        log.warning("The GPU failed, so the CPU is used instead: %s", error)
    with suppress(RuntimeError):
        torch.cuda.empty_cache()
    return replace(work(replace(options, device="cpu")), options=options)
