"""An example to try: a generated town map, photographed from above and then closer, aslant, turned and in shadow."""

import cv2
import numpy as np

from homolog.core.arrays import Array, Floats

MAP_SIZE = (2000, 1500)
PHOTO_SIZE = (1000, 750)
STREET_PIXELS = 14
SMALLEST_BLOCK_PIXELS = 190
JPEG_QUALITY = 88

# Blue, green, red.
TABLE, STREET, YARD, LAWN, WATER = (62, 84, 112), (244, 248, 250), (196, 214, 224), (150, 206, 176), (214, 170, 110)
ROOFS = np.array([(70, 96, 190), (96, 130, 208), (110, 100, 104), (84, 168, 218), (150, 126, 112), (58, 70, 132)])

# Where the map's corners fall in each photo, clockwise from the top left.
SOURCE_CORNERS = ((52, 44), (958, 30), (975, 722), (28, 706))
TARGET_CORNERS = ((330, -130), (1130, 250), (800, 1090), (-190, 420))


def _blocks(corners: Floats, rng: np.random.Generator) -> list[Floats]:
    """A quadrilateral, cut across its longer sides until the pieces are the size of city blocks."""
    sides = np.linalg.norm(corners - np.roll(corners, -1, 0), axis=1)
    if sides.mean() < SMALLEST_BLOCK_PIXELS:
        return [corners]
    a, b, c, d = corners if sides[::2].sum() > sides[1::2].sum() else np.roll(corners, 1, 0)
    share = rng.uniform(0.38, 0.62) + rng.normal(0, 0.05, 2)
    top, bottom = a + share[0] * (b - a), d + share[1] * (c - d)
    return _blocks(np.array([a, top, bottom, d]), rng) + _blocks(np.array([top, b, c, bottom]), rng)


def _draw_block(sheet: Array, corners: Floats, rng: np.random.Generator) -> None:
    """A park with trees, or a yard with houses along its streets."""
    is_park, centre = rng.random() < 0.18, corners.mean(0)
    cv2.fillConvexPoly(sheet, corners.astype(np.int32), LAWN if is_park else YARD)
    for x, y in (rng.dirichlet([0.8] * 4, 22 if is_park else 3) @ corners).astype(int).tolist():
        cv2.circle(
            sheet, (x, y), int(rng.integers(5, 13)), (rng.uniform(0.7, 1.3) * np.array([72, 132, 78])).tolist(), -1
        )
    for start, end in [] if is_park else zip(corners, np.roll(corners, -1, 0), strict=True):
        stops = np.cumsum(rng.uniform(0.12, 0.3, 8))
        for first, last in np.column_stack([stops[:-1], stops[1:] - 0.04])[stops[1:] < 0.98]:
            front = start + np.outer([first, last], end - start)
            near, far = rng.uniform(0.14, 0.22), rng.uniform(0.35, 0.65)
            house = np.vstack([front + near * (centre - front), (front + far * (centre - front.mean(0)))[::-1]])
            cv2.fillConvexPoly(sheet, house.astype(np.int32), rng.choice(ROOFS).tolist())
    cv2.polylines(sheet, [corners.astype(np.int32)], True, STREET, STREET_PIXELS)


def _town(outline: Floats, rng: np.random.Generator) -> Array:
    sheet = np.empty((*MAP_SIZE[::-1], 3), np.uint8)
    for block in _blocks(outline, rng):
        _draw_block(sheet, block, rng)
    across = np.linspace(0, MAP_SIZE[0], 80)
    river = np.column_stack([across, 1050 - 0.3 * across + 130 * np.sin(across / 210)]).astype(np.int32)
    cv2.polylines(sheet, [river], False, STREET, 104)
    cv2.polylines(sheet, [river], False, WATER, 80)
    cv2.polylines(sheet, [outline.astype(np.int32)], True, STREET, 60)
    return sheet


def _photograph(sheet: Array, homography: Floats, shadow: float, rng: np.random.Generator) -> bytes:
    view = cv2.warpPerspective(cv2.GaussianBlur(sheet, (0, 0), 1.1), homography, PHOTO_SIZE, borderValue=TABLE)
    light = 1 - shadow * cv2.resize(rng.random((3, 4)), PHOTO_SIZE, interpolation=cv2.INTER_CUBIC)
    photo = view * light[..., None] + rng.normal(0, 2, view.shape)
    _, encoded = cv2.imencode(".jpg", photo.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    return encoded.tobytes()


def example_pair() -> tuple[tuple[str, bytes], tuple[str, bytes]]:
    """The name and content of a source and a target file."""
    rng = np.random.default_rng(0)
    outline = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]) * MAP_SIZE
    sheet = _town(outline, rng)
    source, target = (
        _photograph(sheet, cv2.findHomography(outline, np.array(corners, float))[0].astype(float), shadow, rng)
        for corners, shadow in ((SOURCE_CORNERS, 0.08), (TARGET_CORNERS, 0.4))
    )
    return ("map.jpg", source), ("map-aslant.jpg", target)
