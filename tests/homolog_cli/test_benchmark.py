import json
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import trimesh

from homolog_cli.main import main
from homolog_lab.benchmarks import generated
from tests.homolog.evaluation.known import shuffled


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def records():
    return json.loads(Path("benchmark-results/records.json").read_text())["suites"]


def test_scores_a_folder_with_off_and_corres(capsys):
    problem = generated.meshes(2000)
    for folder in ("off", "corres"):
        Path("wolves", folder).mkdir(parents=True)
    for seed, shape in enumerate((problem.source, problem.target)):
        mesh, rows = shuffled(shape, seed)
        trimesh.Trimesh(mesh.points, mesh.faces, process=False).export(f"wolves/off/{seed}.off")
        np.savetxt(f"wolves/corres/{seed}.vts", rows + 1, "%d")
    assert main(["benchmark", "wolves", "--pairs", "1"]) == 0
    [pair] = records()["wolves/"]["methods"]["homolog"]["pairs"]
    assert pair["score"] < 3
    assert "| wolves/ | geodesic error ↓ | 1 |" in capsys.readouterr().out
    assert "Confidence and quality" in Path("benchmark-results/results.md").read_text()
    assert PIL.Image.open("benchmark-results/curves.png").width > 400


def test_a_refused_pair_counts_and_a_peer_gets_only_its_share():
    Path("points").mkdir()
    good, flat = generated.points(20).source.points.tolist(), [[1, 1]] * 20
    pairs = [{"a": "a", "b": "b", "pts_a": points, "pts_b": points} for points in (flat, good, good)]
    Path("points/pf_pascal_test299.json").write_text(json.dumps(pairs))
    assert main(["benchmark", ".", "--suites", "pascal-turned", "--peer-pairs", "1"]) == 0
    methods = records()["pascal-turned"]["methods"]
    outcomes = sorted((pair["score"], "error" in pair) for pair in methods["homolog"]["pairs"])
    assert outcomes == [(0, True), (100, False), (100, False)]
    assert [pair["pair"] for pair in methods["Procrustes"]["pairs"]] == [methods["homolog"]["pairs"][0]["pair"]]


def test_images_are_scored_stage_by_stage():
    problem, scene = generated.images(0.1), Path("images/oxford")
    scene.mkdir(parents=True)
    for name, pixels in (("a.png", problem.source), ("b.png", problem.target)):
        PIL.Image.fromarray(pixels).save(scene / name)
    (scene / "pairs.json").write_text(json.dumps([{"a": "a.png", "b": "b.png", "H": problem.metric.args[0].tolist()}]))
    assert main(["benchmark", ".", "--stages"]) == 0
    scores = {name: each["pairs"][0]["score"] for name, each in records()["homography"]["methods"].items()}
    assert set(scores) >= {"homolog", "ratio test", "network alone"}
    assert min(scores.values()) > 85


def test_unrelated_pairs_come_from_different_data_sets():
    Path("points").mkdir()
    rng = np.random.default_rng(0)
    np.save("points/cmu_house.npy", rng.random((11, 30, 2)))
    pair = {"a": "a", "b": "b", "pts_a": rng.random((25, 2)).tolist(), "pts_b": rng.random((25, 2)).tolist()}
    Path("points/pf_pascal_test299.json").write_text(json.dumps([pair]))
    assert main(["benchmark", ".", "--suites", "unrelated"]) == 0
    [row] = records()["unrelated"]["rows"]
    assert (row["kind"], row["across"], row["pairs"]) == ("points", "pascal, house", 12)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Name the folder"),
        ("--suites meshes", "Name the folder"),
        (".", "neither off/ and corres/"),
        (". --suites fuast", "no suite 'fuast'"),
        (". --suites smal", "needs SMAL_r"),
        (". --suites unrelated", "two data sets"),
    ],
)
def test_mistakes_are_explained(words, message, capsys):
    assert main(["benchmark", *words.split()]) != 0
    assert message in capsys.readouterr().err
