"""Each layout in docs/benchmarks.md, in miniature."""

import json

import numpy as np
import PIL.Image
import pytest
import scipy.io
import trimesh

from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog_lab.benchmarks.suites import SUITES, choose_suites
from tests.homolog.evaluation.known import sheet, shuffled

SHAPE = Mesh(points=sheet(6).points + np.random.default_rng(0).normal(0, 0.1, (36, 3)), faces=sheet(6).faces)
OTHER, ROWS = shuffled(SHAPE)
COUNTED = np.arange(36)
FLAT = SHAPE.points[:, :2]
FACE, CORNER = np.divmod([OTHER.faces.ravel().tolist().index(row) for row in ROWS], 3)
MARKS = json.dumps({"markups": [{"controlPoints": [{"position": p} for p in SHAPE.points[:9].tolist()]}]})
TOOTH = SHAPE.points[:18] / np.sqrt(trimesh.Trimesh(SHAPE.points, SHAPE.faces).area)
SHIFT = trimesh.transformations.translation_matrix([7, 0, 0])

# The suite, its number of pairs, and its files.
LAYOUTS = [
    ("faust", 2, {"FAUST/a.ply": SHAPE, "FAUST/b.ply": SHAPE}),
    ("tosca", 2, {f"TOSCA/{name}.off": SHAPE for name in ("cat0", "cat1", "cat10", "horse0")}),
    (
        "smal",
        2,
        {"SMAL_r/off/a.off": SHAPE, "SMAL_r/off/b.obj": OTHER, "SMAL_r/off/._a.off": "", "SMAL_r/off/notes.txt": ""}
        | {"SMAL_r/corres/a.vts": COUNTED + 1, "SMAL_r/corres/b.vts": ROWS + 1},
    ),
    (
        "objects",
        2,
        {"SHREC07/off/179.off": SHAPE, "SHREC07/off/180.off": OTHER, "SHREC07/off/181.off": OTHER}
        | {"SHREC07/corres/179.vts": np.c_[COUNTED, SHAPE.points][3:9]}
        | {f"SHREC07/corres/{number}.vts": np.c_[ROWS, SHAPE.points][3:9] for number in (180, 181)},
    ),
    (
        "cuts",
        1,
        {"SHREC16/cuts/cuts_cat_shape_1.off": SHAPE, "SHREC16/null/cat.off": OTHER}
        | {"SHREC16/cuts/cuts_cat_shape_1.baryc_gt": np.c_[FACE + 1, np.eye(3)[CORNER]]},
    ),
    (
        "fused",
        1,
        {"TOPKIDS/kid00.off": OTHER, "TOPKIDS/kid01.off": SHAPE, "TOPKIDS/kid01_ref.txt": np.c_[COUNTED, ROWS][5:] + 1},
    ),
    ("clouds", 1, {"FAUST_cloud/c.ply": SHAPE, "FAUST_cloud/c.txt": ROWS, "FAUST/a.ply": OTHER}),
    (
        "skulls",
        1,
        {"skulls/A_J.ply": SHAPE, "skulls/B.ply": OTHER, "skulls/A_J.mrk.json": MARKS, "skulls/B.mrk.json": MARKS},
    ),
    (
        "teeth",
        2,
        {"teeth/a_sas.off": SHAPE, "teeth/b_sas.off": OTHER}
        | {"teeth/landmarks_teeth.mat": {"names": np.array([*"abc"], object), "PP": [TOOTH, TOOTH, -TOOTH]}},
    ),
    (
        "scans",
        45,
        {
            "points/stanford_dragon_stand.npz": {
                f"T_{angle}": np.eye(4) + angle * (SHIFT - np.eye(4)) for angle in range(0, 360, 24)
            }
            | {f"scan_{angle}": OTHER.points - [7 * angle, 0, 0] for angle in range(0, 360, 24)}
        },
    ),
    (
        "pascal",
        1,
        {
            "points/pf_pascal_test299.json": json.dumps(
                [{"a": 1, "b": 2, "pts_a": FLAT.tolist(), "pts_b": FLAT.tolist()}]
            )
        },
    ),
    ("house", 2, {"points/cmu_house.npy": np.array([FLAT] * 12)}),
    (
        "fish-bent",
        3,
        {
            "points/fish.npz": {"template": FLAT}
            | {f"def_{level}": [OTHER.points[:, :2]] for level in (3, 4, 5)}
            | {f"def_{level}_gt": [np.r_[-2, -1, ROWS.argsort()[2:]]] for level in (3, 4, 5)}
        },
    ),
]


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Mesh):
            trimesh.Trimesh(content.points, content.faces, process=False).export(path)
        elif isinstance(content, str):
            path.write_text(content)
        elif isinstance(content, dict):
            scipy.io.savemat(path, content) if path.suffix == ".mat" else np.savez(path, **content)
        else:
            np.save(path, content) if path.suffix == ".npy" else np.savetxt(path, content, "%g")


@pytest.mark.parametrize(("name", "pairs", "files"), LAYOUTS, ids=[layout[0] for layout in LAYOUTS])
def test_ground_truth_joins_the_same_places(name, pairs, files, tmp_path):
    write(tmp_path, files)
    assert name in choose_suites(tmp_path, [])
    listing = SUITES[name].problems(tmp_path)
    assert len(listing) == pairs
    for read in listing.values():
        problem = read()
        assert len(problem.truth.source) > 5
        here, there = problem.source.points[problem.truth.source], problem.target.points[problem.truth.target]
        np.testing.assert_allclose(here, there, atol=1e-4)


def test_photos_come_with_their_homography(tmp_path):
    pair = {"a": "a.png", "b": "a.png", "H": [[1, 0, 4], [0, 1, 0], [0, 0, 1]]}
    write(tmp_path, {"images/oxford/pairs.json": json.dumps([pair])})
    PIL.Image.new("L", (30, 20)).save(tmp_path / "images/oxford/a.png")
    assert list(choose_suites(tmp_path, [])) == ["homography"]
    [read] = SUITES["homography"].problems(tmp_path).values()
    assert read().metric(FLAT * 5, FLAT * 5 + [4, 0], (30, 20)).score == pytest.approx(100, abs=0.1)


def test_an_empty_data_set_is_named(tmp_path):
    (tmp_path / "FAUST").mkdir()
    with pytest.raises(InputError, match="FAUST holds no pair"):
        SUITES["faust"].problems(tmp_path)


def test_shapes_pair_only_within_their_template(tmp_path, caplog):
    templates = {name: np.random.default_rng(seed).permutation(625) for seed, name in enumerate(("cat", "dog", "elk"))}
    for seed, name in enumerate(("cat0", "cat1", "dog0", "dog1", "elk0", "cat2")):
        mesh, rows = shuffled(sheet(25), seed)
        lines = rows[templates[name[:3]]][: 600 if name == "cat2" else None] + 1
        write(tmp_path, {f"off/{name}.off": mesh, f"corres/{name}.vts": lines})
    [suite] = choose_suites(tmp_path, []).values()
    assert list(suite.problems(tmp_path)) == ["cat0 → cat1", "cat1 → cat0", "dog0 → dog1", "dog1 → dog0"]
    assert [message.split()[0] for message in caplog.messages] == ["'cat2.off'", "'elk0.off'"]


def test_parts_are_marked_on_what_has_no_partner_too(tmp_path):
    truth = np.r_[[-1] * 12, ROWS[12:]]
    files = {
        "shapes/cuts_0_cat_1.off": SHAPE,
        "shapes/cuts_2_dog_3.off": OTHER,
        "maps/cuts_0_cat_1_cuts_2_dog_3.vts": truth,
    }
    write(tmp_path / "PARTIALSMAL", files)
    for name, scores in (("parts", [100, 200 / 3, 100 / 3]), ("parts-overlap", [100, 200 / 3, 0])):
        [problem] = (read() for read in SUITES[name].problems(tmp_path).values())
        found = [problem.metric(problem.target, each, problem.truth.target)[0] for each in (truth, ROWS, 0 * ROWS - 1)]
        assert found == pytest.approx(scores)


def test_a_femurs_landmarks_are_its_raters_median(tmp_path):
    table = np.empty((3, 6), object)
    for row, subject, side in zip(table, "abc", "LRL", strict=True):
        row[4:] = subject, side
        for trial, slip in enumerate((0, 0, 0, 50)):
            row[trial] = np.array([["name", place + slip] for place in SHAPE.points[:9]], object)
    for subject, side, mesh in (("a", "L", SHAPE), ("b", "R", OTHER)):
        femur = {"name": f"Femur_{side}", "mesh": {"vertices": mesh.points, "faces": mesh.faces + 1}}
        write(tmp_path, {f"VSD/Bones/{subject}.mat": {"B": np.array([{"name": "Sacrum"}, femur])}})
    write(tmp_path, {"VSD/Femur/Rater1.mat": {"Results": table}})
    listing = SUITES["femur-sides"].problems(tmp_path)
    assert list(listing) == ["a L → b R", "b R → a L"]
    assert listing["a L → b R"]().truth.target.tolist() == ROWS[:9].tolist()
