"""The suites of whole jobs, on small inputs. No test here judges a real time."""

import homolog
from homolog.registration.wrap import template
from homolog_cli.main import main, make_parser
from homolog_lab.benchmarks import speed, workflows
from homolog_lab.benchmarks.timing import Cost
from tests.homolog_cli.textured import archive_of, scan_files, template_files


def rigged_pair():
    (neutral,) = template_files()
    return archive_of([neutral, neutral._replace(name="smile.obj")]), archive_of(scan_files())


def only_parsed(*words):
    make_parser().parse_args(list(map(str, words)))
    return Cost(9, 0)


def test_only_the_wrap_is_timed_with_wrapping(tmp_path, monkeypatch):
    wraps, wrap_template = [], template.wrap_template
    monkeypatch.setattr(template, "wrap_template", lambda *given: wraps.append(1) or wrap_template(*given))
    monkeypatch.setattr(speed, "command_cost", lambda *words: Cost(main(list(map(str, words))), 0))
    monkeypatch.setattr(workflows, "example_pair", rigged_pair)
    monkeypatch.setattr(workflows, "TEXTURE_SIZES", [64])
    so_far = {row["step"]: (len(wraps), row[speed.COMMAND]) for row in workflows.wraps(tmp_path, 1)}
    assert so_far == {"match": (0, 0), "wrap": (3, 0), "bake 64 × 64": (3, 0), "rig the target": (3, 0)}


def test_a_collections_time_is_shared_among_its_files(tmp_path, monkeypatch):
    atlas = homolog.atlas  # the call without a folder only warms up
    monkeypatch.setattr(homolog, "atlas", lambda meshes, out=None: out and atlas(meshes, out, vertices=500))
    monkeypatch.setattr(workflows, "SPECIMENS", 3)
    monkeypatch.setattr(workflows, "MOLAR_RINGS", 12)
    monkeypatch.setattr(workflows, "PHOTOS", 3)
    monkeypatch.setattr(workflows, "PHOTO_SIZE", (320, 240))
    monkeypatch.setattr(workflows, "seconds", lambda call: call() and 6)
    monkeypatch.setattr(speed, "command_cost", only_parsed)
    rows = [*workflows.specimens(tmp_path, 1), *workflows.photo_set(tmp_path, 1)]
    assert [row["each, warm (s)"] for row in rows] == [3, 2, 2]
    assert (tmp_path / "database.db").exists()
    assert len(homolog.load_atlas(tmp_path / "atlas/atlas.npz").names) == 3
