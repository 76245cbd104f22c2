"""One small atlas of generated molars, built for real, and each thing that a user then does with it."""

import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOLegacy import vtkPolyDataReader

import homolog
from homolog.collection import steps
from homolog.collection.arrays import pack, unpack
from homolog.collection.checking import check_fit
from homolog.collection.fitting import fit_specimen
from homolog.collection.model import Model
from homolog.errors import InputError, OptionError
from homolog.io.files import File, save_file
from homolog.io.landmarks import read_landmarks
from homolog.io.meshes.ply import write_ply
from homolog.synthetic.collection import example_collection, molars
from homolog_cli.main import main

COUNT, RINGS = 6, 16
MOLARS = list(molars(COUNT + 1, RINGS))


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def landmark_error(found, molar):
    size = np.sqrt(trimesh.Trimesh(molar.points, molar.faces).area)
    return np.nanmean(np.linalg.norm(found.points - molar.landmarks, axis=1)) / size


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("atlas")
    for name, data in [*example_collection(COUNT, RINGS), ("torn.ply", b"ply\nformat")]:
        save_file(folder / "in" / name, data)
    words = ["atlas", folder / "in", "-o", folder / "out", "-c", folder / "in/covariates.csv", "--vertices", 800]
    assert main(list(map(str, words))) == 1  # one file is unreadable
    return folder


@pytest.fixture
def folder(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


@pytest.fixture
def ran(monkeypatch):
    kinds, run_step = [], steps.run_step
    monkeypatch.setattr(steps, "run_step", lambda step, fetch: kinds.append(step.kind) or run_step(step, fetch))
    return kinds


def test_each_specimen_has_the_mesh_and_landmarks_in_its_own_frame(built):
    atlas = homolog.load_atlas(built / "out")
    assert atlas.points.shape == (COUNT + 1, len(atlas.mean), 3)
    assert [row.side == "mirrored" for row in atlas.rows[:COUNT]] == [molar.is_left for molar in MOLARS[:COUNT]]
    for molar, points in zip(MOLARS[:COUNT], atlas.points, strict=False):
        assert trimesh.Trimesh(points, atlas.faces).area == pytest.approx(trimesh.Trimesh(*molar[1:3]).area, rel=0.05)
        assert landmark_error(homolog.load_landmarks(built / f"out/landmarks/{molar.name}.mrk.json"), molar) < 0.02
    assert_allclose(atlas.landmarks("molar_01")[0].points, MOLARS[0].landmarks)
    assert (atlas.landmarks("molar_05")[1] > 0).all()
    assert np.isnan(atlas.points[-1]).all()
    assert "torn.ply" in table(built / "out/quality.csv")[0]["message"]


def test_species_is_the_first_mode_and_side_is_not(built):
    scores = table(built / "out/scores.csv")
    assert len({(row["species"], float(row["PC1"]) > 0) for row in scores}) == 2
    explained = {row["column"]: float(row["r_squared"]) for row in table(built / "out/tests.csv")}
    assert explained["species"] > 0.6 > 0.2 > explained["side"]


def test_vtk_reads_the_meshes_and_their_fields(built):
    atlas, reader = homolog.load_atlas(built / "out"), vtkPolyDataReader()
    reader.SetFileName(str(built / "out/mean.vtk"))
    reader.Update()
    mesh, statistics = reader.GetOutput(), atlas.statistics()
    assert_allclose(vtk_to_numpy(mesh.GetPoints().GetData()), atlas.mean)
    assert mesh.GetNumberOfPolys() == len(atlas.faces)
    mode = vtk_to_numpy(mesh.GetPointData().GetArray("mode_1"))
    assert np.linalg.norm(mode) / np.linalg.norm(atlas.mean) == pytest.approx(statistics.deviations[0], rel=0.01)


def test_the_tps_file_holds_one_side(built):
    blocks = (built / "out/semilandmarks.tps").read_bytes().split(b"LM3=")[1:]
    shapes = [read_landmarks(File("a.tps", b"LM3=" + block)).points for block in blocks]
    assert len(shapes) == COUNT
    for shape in shapes:
        rows = np.isfinite(shape + shapes[0]).all(axis=1)
        assert np.linalg.det((shape[rows] - shape[rows].mean(0)).T @ shapes[0][rows]) > 0


def test_an_exclusion_is_remembered_and_matches_nothing(folder, ran):
    homolog.atlas(folder / "in", folder / "out", exclude=["molar_04"])
    (folder / "in/molar_06.ply").unlink()
    atlas = homolog.atlas(folder / "in", folder / "out")
    assert ran == ["assemble", "assemble"]
    assert atlas.statistics().names == tuple(f"molar_0{number}.ply" for number in (1, 2, 3, 5))
    assert not (folder / "out/shapes/molar_06.vtk").exists()


def test_one_of_two_copies_can_be_excluded(folder):
    shutil.copy(folder / "in/molar_04.ply", folder / "in/twin.ply")
    assert "molar_04.ply" in homolog.atlas(folder / "in", folder / "out", exclude="twin").statistics().names


def test_the_collection_repairs_a_map_of_the_wrong_side(built):
    atlas, molar = homolog.load_atlas(built / "out"), MOLARS[COUNT]
    reference, specimen = homolog.prepare((atlas.reference, atlas.faces)), homolog.prepare(molar[1:3])
    wrong = replace(fit_specimen(reference, specimen, mirror="always"), status="succeeded")
    fit = check_fit(wrong, Model.from_bytes(atlas.model), lambda: reference, lambda: specimen)
    assert (fit.is_mirrored, fit.status) == (False, "succeeded")
    assert landmark_error(atlas.landmarks_on("new", fit.points, fit.present, "LPS")[0], molar) < 0.02


def test_a_stopped_correction_resumes(folder, ran):
    def stop(stage, done):
        if ran:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        homolog.atlas(folder / "in", folder / "out", corrections={"molar_02": {"mirror": "always"}}, progress=stop)
    row = homolog.atlas(folder / "in", folder / "out").rows[1]
    assert ran == ["fit", "check", "assemble"]
    assert (row.side, row.is_corrected) == ("mirrored", True)


def test_a_placed_specimen_lands_among_its_own_species(built):
    molar = MOLARS[COUNT]
    placed = homolog.place(homolog.load_atlas(built / "out/atlas.npz"), (molar.points + 1e7, molar.faces))
    assert placed.row.status == "succeeded"
    assert next(each.species for each in MOLARS if each.name in placed.nearest) == molar.species
    assert landmark_error(placed.landmarks, molar._replace(landmarks=molar.landmarks + 1e7)) < 0.02


def test_a_stranger_is_left_out_and_a_broken_specimen_is_not(folder):
    before, molar = homolog.load_atlas(folder / "out"), MOLARS[COUNT]
    lost = molar.landmarks[1]
    is_kept = np.linalg.norm(molar.points - lost, axis=1) > 0.25 * np.ptp(molar.points, axis=0).max()
    save_file(folder / "in/x_broken.ply", write_ply(molar.points, molar.faces[is_kept[molar.faces].all(axis=1)]))
    trimesh.creation.torus(1, 0.2).export(folder / "in/y_ring.ply")
    atlas = homolog.atlas(folder / "in", folder / "out")
    assert [(row.name, row.is_used) for row in atlas.rows[-2:]] == [("x_broken.ply", True), ("y_ring.ply", False)]
    assert np.isnan(atlas.landmarks("x_broken")[0].points[1]).all()
    assert atlas.statistics().distances_to_mean[-1] < 1.3 * before.statistics().distances_to_mean.max()


def test_landmarks_of_another_specimen_are_listed_and_not_used(folder):
    shutil.copy(folder / "in/molar_01.mrk.json", folder / "in/molar_05.mrk.json")
    atlas = homolog.atlas(folder / "in", folder / "out")
    assert atlas.rows[4].message.startswith("Its landmarks were not used")
    assert landmark_error(atlas.landmarks("molar_05")[0], MOLARS[4]) < 0.02


def test_a_template_gives_its_mesh_and_its_landmarks(built):
    paths = [built / f"in/molar_0{number}.ply" for number in (4, 5, 6)]
    atlas = homolog.atlas(paths, template=built / "in/molar_01.ply", landmarks=built / "in/molar_01.mrk.json")
    assert np.array_equal(atlas.faces, MOLARS[0].faces)
    assert landmark_error(atlas.landmarks("molar_06")[0], MOLARS[5]) < 0.03


def test_refusals_are_quick_and_harm_nothing(folder, ran):
    with pytest.raises(InputError, match="at least 3"):
        homolog.atlas(sorted(folder.glob("in/*.ply"))[:2], folder / "new")
    with pytest.raises(InputError, match="holds other files"):
        homolog.atlas(folder / "in", folder / "in")
    with pytest.raises(InputError, match="another template or size"):
        homolog.atlas(folder / "in", folder / "out", vertices=900)
    with pytest.raises(OptionError, match="No specimen is called"):
        homolog.atlas(folder / "in", folder / "out", exclude=["nobody"])
    assert not ran
    assert not (folder / "new").exists()


def test_a_newer_or_damaged_file_is_refused(folder):
    data = (folder / "out/atlas.npz").read_bytes()
    arrays, meta = unpack(data)
    for content, cause in (
        (pack(arrays | {"atlas_format_version": np.array(99)}, meta), "Upgrade homolog"),
        (pack(arrays | {"faces": arrays["faces"] + 1}, meta), "damaged"),
        (data[:-99], "damaged"),
    ):
        save_file(folder / "bad.npz", content)
        with pytest.raises(InputError, match=cause):
            homolog.load_atlas(folder / "bad.npz")
