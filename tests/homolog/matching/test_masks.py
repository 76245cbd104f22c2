import numpy as np
import pytest

import homolog
from homolog.core.errors import OptionError
from homolog.matching.masks import masked_vertices, regions
from tests.homolog.io.samples import read
from tests.homolog.registration.heads import UNIT, ball, joined, misses, scan, scanned, skin

POINTS, FACES = skin()
OBJ = """v 0 0 0\nv 2 0 0\nv 2 2 0\nv 0 2 0\nv 3 1 0\nv 0 0 5\nv 1 0 5\nv 0 1 5
g face\nusemtl skin\nf 1 2 3 4\ng nose\nf 2 5 3\ng hat\nusemtl felt\nf 6 7 8\n"""


@pytest.mark.parametrize(
    ("mask", "vertices"),
    [
        (["nose"], [4]),
        (["group:nose", "material:felt"], [4, 5, 6, 7]),
        (["part:1"], [5, 6, 7]),
        (["vertices:5"], [5, 6, 7]),
        (["vertices:3-4"], [3, 4]),
    ],
)
def test_a_mask_takes_the_vertices_that_it_leaves_no_face(mask, vertices):
    assert np.flatnonzero(masked_vertices(read("head.obj", OBJ), mask, "source_mask")).tolist() == vertices


def test_regions_are_offered_by_their_selectors():
    found = regions(read("head.obj", OBJ))
    assert found["part:0"].tolist() == found["material:skin"].tolist() == [0, 1, 2, 3, 4]
    assert found["part:1"].tolist() == found["group:hat"].tolist() == [5, 6, 7]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"source_mask": "hair"}, "'hair'.* none"),
        ({"source_mask": "part:1"}, "has 1, counted from 0"),
        ({"target_mask": [len(POINTS)]}, "target_mask lists vertex"),
        ({"target_mask": "part:0"}, "target_mask leaves nothing"),
        ({"source_mask": [7], "pins": [(7, 1)]}, "vertex 7 .* is masked"),
    ],
)
def test_a_wrong_mask_is_named(options, cause):
    with pytest.raises(OptionError, match=cause):
        homolog.match((POINTS, FACES), scan(), **options)


def test_a_masked_region_of_the_source_follows():
    is_horn = POINTS[:, 0] > 1.3
    blunt = skin(turn=0.4)[0]
    blunt[:, 0] = blunt[:, 0].clip(max=1.3)
    result = homolog.match((POINTS, FACES), (scanned(blunt), FACES), source_mask=is_horn, wrap=True)
    assert (result.index[is_horn] < 0).all() and not is_horn[result.reverse.index[result.reverse.index >= 0]].any()
    assert misses(result.wrap.points, POINTS)[is_horn].max() < 0.3  # the horn is 0.9 long


def test_a_masked_region_of_the_target_attracts_nothing():
    hat = ball([-0.3, -1.3, 0.3], 0.5)
    target = joined((scanned(hat[0]), hat[1]), scan())
    result = homolog.match((POINTS, FACES), target, target_mask="part:1", wrap=True)
    assert (result.reverse.index[: len(hat[0])] < 0).all() and result.index.min() >= len(hat[0])
    assert misses(result.wrap.points, POINTS).mean() < 0.06
    landed = np.einsum("nc,ncd->nd", result.barycentric, target[0][target[1][result.face]])
    np.testing.assert_allclose(landed, result.wrap.points, atol=0.02 * UNIT)
