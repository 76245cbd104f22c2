import zipfile
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import trimesh

import homolog
from homolog_cli.main import main
from tests.homolog_cli.textured import COLOR, scan_files, template_files


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, data in [*template_files(), *scan_files()]:
        Path(name).write_bytes(data)


def test_a_masked_template_is_wrapped_with_its_figures_and_the_scans_texture(capsys):
    Path("mask.txt").write_text("3\n4\n5\n")
    Path("smile.obj").write_bytes(Path("template.obj").read_bytes())
    flags = "--source-mask cap --source-mask mask.txt --stiffness 2 --texture-size 64 --blend-shapes smile.obj"
    assert main(f"match template.obj scan.obj -o fitted.glb -o map.npz {flags}".split()) == 0
    printed, result = capsys.readouterr().out, homolog.load("map.npz")
    assert (result.options.source_mask, result.options.stiffness) == (("cap", "vertices:3-5"), 2)
    assert printed.index("Saved map.npz") < printed.index(f"{homolog.wrap(result).folded_share:.2%} of its faces")
    assert b'"smile"' in Path("fitted.glb").read_bytes()
    np.testing.assert_allclose(trimesh.load("fitted.glb").extents, np.ptp(result.target.points, axis=0), rtol=0.1)

    assert main(["transfer", "map.npz", "-o", "baked.textures.zip", "--texture-size", "64"]) == 0
    with zipfile.ZipFile("baked.textures.zip") as archive:
        image = PIL.Image.open(archive.open("color.png")).convert("RGB")
    assert image.size == (64, 64)
    np.testing.assert_allclose(np.median(image, axis=(0, 1)), COLOR, atol=3)


def test_the_map_is_kept_when_its_only_export_fails(capsys):
    Path("template.obj").write_bytes(template_files(has_uvs=False)[0].data)
    Path("baked.npz").write_text("the user's")
    assert main(["match", "template.obj", "scan.obj", "-o", "baked.textures.zip"]) == 2
    printed = capsys.readouterr()
    assert "no UVs" in printed.err and "The map is kept in baked_2.npz" in printed.out
    assert (homolog.load("baked_2.npz").index >= 0).all()
    assert Path("baked.npz").read_text() == "the user's"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--texture-size 10", "from 64 to 8192"),
        ("--blend-shapes absent.obj", "absent.obj"),
        ("--source-mask hair", "cap"),
    ],
)
def test_a_wrong_flag_is_refused_before_the_match(capsys, flags, cause):
    assert main(f"match template.obj scan.obj -o fitted.glb -o map.npz {flags}".split())
    assert cause in capsys.readouterr().err and not Path("map.npz").exists()


def test_a_target_that_lacks_the_masked_group_fails_only_its_own_row():
    Path("plain.obj").write_bytes(scan_files()[0].data.replace(b"g cap", b"g lid"))
    specimens = homolog.match_batch("template.obj", ["plain.obj", "scan.obj"], "out", target_mask="cap")
    assert ["'cap'" in specimen.error for specimen in specimens] == [True, False]
    assert homolog.load("out/results/scan.npz").wrap is not None  # so that resuming wraps nothing again
