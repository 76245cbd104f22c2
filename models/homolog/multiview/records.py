"""What the steps hand to one another: named arrays, with a version."""

import io
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from homolog.core.arrays import Array
from homolog.io.files import check_version

FORMAT_VERSION = 1

type Features = Callable[[int], bytes]  # fetches what `extract` made of the photo in that row


def pack(**arrays: ArrayLike) -> bytes:
    stream = io.BytesIO()
    np.savez(stream, allow_pickle=False, format_version=FORMAT_VERSION, **arrays)
    return stream.getvalue()


def unpack(data: bytes) -> Mapping[str, Array]:
    """An array is read when it is asked for."""
    arrays = np.load(io.BytesIO(data))
    check_version("The photo set", arrays["format_version"].item(), FORMAT_VERSION)
    return arrays
