"""The most that one input may hold. Readers check a file's own claims against these before they allocate."""

from homolog.core.errors import LimitError

MAX_FILE_BYTES = 2**30
MAX_RESULT_BYTES = 2**32  # a result holds both inputs and both maps
MAX_VERTICES = 5_000_000
MAX_FACES = 10_000_000  # triangles, after polygons are split
MAX_TEXT_LINES = 30_000_000  # an OBJ at the limits above, with a normal and texture coordinates for each vertex
MAX_POINTS = 5_000_000
MAX_COLUMNS = 1_000
MAX_CELLS = 50_000_000
MAX_PARTS = 100_000  # placed in one GLB scene
MAX_ZIP_MEMBERS = 10_000
MAX_JSON_BYTES = 2**26  # parsed JSON takes many times the memory of its text
MAX_PIXELS = 120_000_000
MAX_TEXTURE_SIDE = 8192  # of a bake
MAX_KEYPOINTS = 50_000  # that a caller brings
MAX_LANDMARKS = 100_000
MAX_PINS = 10_000
MAX_SELECTORS = 1_000  # in one mask
MAX_BATCH_TARGETS = 1_000


def check_limit(name: str, count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise LimitError(f"{name} has {count:,} {unit}; the limit is {limit:,}. Reduce it and try again.")
