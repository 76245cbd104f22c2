"""The source photo, warped onto the target by their homography."""

import io

import numpy as np
import PIL.Image

from homolog.core.results import ImageResult
from homolog.io.files import File
from homolog.io.images import displayed, opened


def lacks_plane(result: ImageResult) -> str:
    if result.model != "homography":
        return "no homography relates the two images"
    return "" if result.source_file else "the result does not hold the source's file"


def write_warped(result: ImageResult) -> bytes:
    """A PNG of the target's size as displayed. It is transparent where the source shows nothing."""
    import cv2  # listing the formats need not wait for it

    assert result.matrix is not None
    with opened(File(result.source.name, result.source_file)) as picture:
        pixels = np.asarray(displayed(result.source.name, picture, "RGB", kept_pixels=np.inf)[0])
    # Points behind the target's camera would come out mirrored. Those that were matched are in front.
    x, y = np.median(result.source.points[result.index >= 0], axis=0)
    depth = result.matrix[2] @ [x, y, 1]
    matrix, size = result.matrix / depth, result.target.size
    if (shrink := abs(np.linalg.det(matrix)) ** -0.5) > 1:  # or fine patterns alias
        pixels = cv2.GaussianBlur(pixels, (0, 0), 0.5 * (shrink**2 - 1) ** 0.5 + 1e-3)
    colors = cv2.warpPerspective(pixels, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    alpha = cv2.warpPerspective(np.full(pixels.shape[:2], 255, np.uint8), matrix, size, flags=cv2.INTER_NEAREST)
    across, down, offset = np.linalg.inv(matrix)[2]
    alpha *= across * np.arange(size[0]) > -(down * np.arange(size[1])[:, None] + offset)
    stream = io.BytesIO()
    PIL.Image.fromarray(np.dstack([colors * (alpha[..., None] > 0), alpha])).save(stream, "PNG", compress_level=1)
    return stream.getvalue()
