"""Photos as the nodes of a graph, whose edges are verified pairs. A photo is known by its row."""

from collections import Counter
from collections.abc import Iterable, Mapping

MAX_PHOTOS = 2_000

type Pair = tuple[int, int]  # the source's row, then the target's


def groups(rows: Iterable[int], inliers: Mapping[Pair, int]) -> dict[int, int | None]:
    """Each photo's connected part, numbered from the largest. None for a photo that joins nothing."""
    from scipy.cluster.hierarchy import DisjointSet  # slow to load, and the API starts without it

    parts = DisjointSet(rows)
    for (source, target), count in inliers.items():
        if count and source in parts and target in parts:
            parts.merge(source, target)
    sizes = Counter(parts[row] for row in parts)
    numbers = {root: number for number, (root, size) in enumerate(sizes.most_common()) if size > 1}
    return {row: numbers.get(parts[row]) for row in parts}
