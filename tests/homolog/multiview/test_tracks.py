from itertools import combinations

import numpy as np
import pytest

from homolog.multiview.tracks import build_tracks, shared


@pytest.mark.parametrize("seed", range(5))
def test_a_track_marks_one_spot_though_its_keypoints_do_not(seed):
    """Four affine views of a plane, with keypoints that are each a little off, and matches that are exact."""
    rng = np.random.default_rng(seed)
    spots, maps = rng.uniform(0, 1000, (60, 2)), np.eye(2) + rng.normal(0, 0.1, (4, 2, 2))
    keypoints, matches = [spots @ own.T + rng.uniform(-0.7, 0.7, spots.shape) for own in maps], {}
    for source, target in combinations(range(4), 2):
        rows, between = np.flatnonzero(rng.random(60) < 0.7), maps[target] @ np.linalg.inv(maps[source])
        matches[source, target] = {
            "source": rows.astype(np.int32),
            "target": np.where(rng.random(len(rows)) < 0.7, rows, -1).astype(np.int32),
            "landings": (keypoints[source][rows] @ between.T).astype(np.float32),
            "maps": np.tile(between, (len(rows), 1, 1)).astype(np.float32),
        }
    observed = build_tracks(keypoints, matches)
    for seen, own in zip(observed, keypoints, strict=True):
        tracks = seen.track[seen.track >= 0]
        assert len(set(tracks)) == len(tracks) and np.abs(seen.points[:60] - own).max() < 3
    for source, target in matches:
        here, there = shared(observed[source], observed[target]).T
        between = maps[target] @ np.linalg.inv(maps[source])
        assert len(here) > len(matches[source, target]["source"])
        np.testing.assert_allclose(observed[source].points[here] @ between.T, observed[target].points[there], atol=0.01)
