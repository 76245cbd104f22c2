import numpy as np
import pytest

from homolog.core.errors import InputError
from homolog.core.inputs import Mesh, PointSet
from homolog.core.options import Options
from homolog.io.meshes.polygons import NO_FACES
from homolog.io.objects import to_input
from homolog.matching.kinds import choose_kind
from tests.homolog.evaluation.known import sheet
from tests.homolog.io.samples import photo

SCATTER = np.random.default_rng(0).normal(size=(2000, 3))
SPHERE = SCATTER / np.linalg.norm(SCATTER, axis=1, keepdims=True)
TURNS = np.linspace(0, 20, 2000)
INPUTS = {
    "mesh": sheet(5),
    "scan": PointSet(points=SPHERE * 1e-3 + 1e4),
    "scan as PLY": Mesh(points=SPHERE, faces=NO_FACES),
    "landmarks": PointSet(points=SPHERE[:50]),
    "volume": PointSet(points=SCATTER),
    "curve": PointSet(points=np.column_stack([np.cos(TURNS), np.sin(TURNS), TURNS])),
    "2D": PointSet(points=SCATTER[:, :2]),
    "2D as PLY": Mesh(points=SCATTER * [1, 1, 0], faces=NO_FACES),
    "photo": to_input(photo(), "photo"),
}


@pytest.mark.parametrize(
    ("source", "target", "asked", "kind"),
    [
        ("mesh", "mesh", "auto", "meshes"),
        ("scan", "mesh", "auto", "meshes"),
        ("scan", "scan as PLY", "auto", "meshes"),
        ("scan", "scan as PLY", "points", "points"),
        ("landmarks", "landmarks", "auto", "points"),
        ("volume", "volume", "auto", "points"),
        ("volume", "volume", "meshes", "meshes"),
        ("curve", "curve", "auto", "points"),
        ("2D", "2D as PLY", "auto", "points"),
        ("photo", "photo", "auto", "images"),
    ],
)
def test_the_kind_is_found_from_the_pair(source, target, asked, kind):
    found, first, second = choose_kind(INPUTS[source], INPUTS[target], Options(kind=asked))
    assert found == kind
    assert type(first) is type(second)
    assert isinstance(first, Mesh) == (kind == "meshes")


@pytest.mark.parametrize(
    ("source", "target", "asked", "cause"),
    [
        ("2D", "volume", "auto", "2D points and input is a set of 3D points"),
        ("mesh", "photo", "auto", "two images, or two shapes"),
        ("mesh", "mesh", "images", "cannot be matched as images"),
        ("photo", "photo", "points", "cannot be matched as points"),
        ("2D", "2D", "meshes", "not a 3D shape"),
    ],
)
def test_a_pair_that_does_not_go_together_is_refused(source, target, asked, cause):
    with pytest.raises(InputError, match=cause):
        choose_kind(INPUTS[source], INPUTS[target], Options(kind=asked))
