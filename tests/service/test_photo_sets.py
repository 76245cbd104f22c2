"""Photo sets over REST, and how any build is stopped, held up and resumed."""

import io

import PIL.Image
import pycolmap

import homolog
from homolog import __version__
from homolog.io.files import File
from homolog.synthetic.examples.photo_set import example_photos
from homolog_lab.local_service import until
from tests.service.helpers import WORKER_SECRET, drop, refusal, settled, started_steps, stored_files


def submit(service, files):
    return "/photo-sets/" + drop(service, "/photo-sets", files).raise_for_status().json()["id"]


def test_a_set_that_grows_has_the_pairs_and_database_that_python_gives(service, tmp_path):
    *views, stranger = example_photos(3, (400, 300))
    files = [*views[:2], stranger, File("notes.txt", b"text")]
    route = submit(service, files)
    assert len(settled(service, route)["pairs"]) == 1
    before = started_steps(service)
    drop(service, f"{route}/rows", [*files, views[2]]).raise_for_status()
    found = settled(service, route)
    assert started_steps(service) - before == 5  # one photo, two choices, its three pairs together, and the database
    assert [row["group"] for row in found["rows"]] == [0, 0, None, None, 0]
    assert found["rows"][3]["status"] == "failed" and "notes.txt" in found["rows"][3]["message"]

    (tmp_path / "photos").mkdir()
    for name, data in [*files, views[2]]:
        (tmp_path / "photos" / name).write_bytes(data)
    expected, names = homolog.match_photos(tmp_path / "photos", tmp_path / "own.db"), [r["name"] for r in found["rows"]]
    assert {(names[p["source"]], names[p["target"]]): p["inliers"] for p in found["pairs"]} == expected.pairs
    (tmp_path / "database.db").write_bytes(service.client.get(f"{route}/result").raise_for_status().content)
    with pycolmap.Database.open(tmp_path / "database.db") as database:
        assert {image.name for image in database.read_all_images()} == set(expected.names)
        assert database.num_inlier_matches() == sum(expected.pairs.values())

    assert PIL.Image.open(io.BytesIO(service.client.get(f"{route}/rows/0/preview").content)).size == (256, 192)
    refusal(service.client.get(f"{route}/rows/3/preview"), 409, "not_ready")
    pair = service.finish(service.post(f"{route}/pairs", json={"source": 4, "target": 0}))
    assert (pair["inputs"], pair["photo_set"]) == ([names[4], names[0]], found["id"]) and pair["summary"]["matched"]
    assert service.post(f"{route}/pairs", json={"source": 4, "target": 0})["id"] == pair["id"]
    refusal(service.client.post(f"{route}/pairs", json={"source": 0, "target": 5}), 404, "not_found")


def fail_next(hub, ticket, code):
    """Play a worker whose step fails."""
    route, headers = f"/worker/attempts/{ticket}", {"Authorization": f"Bearer {WORKER_SECRET}"}
    until(lambda: hub.client.put(route, params={"version": __version__}, headers=headers).json())
    hub.client.put(f"{route}/failure", json={"code": code, "message": "It broke."}, headers=headers).raise_for_status()


def test_a_fault_of_the_server_stops_a_build_and_a_fault_of_a_file_only_its_row(hub):
    route = submit(hub, [File(f"{name}.jpg", name.encode()) for name in "abc"])

    def statuses(build):
        return [build["status"], *(row["status"] for row in build["rows"])]

    assert (hub.get(route)["status"], hub.get(route)["waiting_for"]) == ("queued", "worker")
    assert statuses(hub.post(f"{route}/cancel")) == ["cancelled"] * 4 and not hub.get("/health")["queued"]
    assert statuses(hub.post(f"{route}/resume")) == ["queued"] * 4
    for code in "invalid_input", "worker_lost", "disk_full":
        fail_next(hub, f"build-{code}", code)
    stopped = settled(hub, route)
    assert statuses(stopped) == ["failed", "failed", "failed", "cancelled"]
    assert (stopped["error"]["code"], stopped["can_retry"]) == ("disk_full", True)
    assert statuses(hub.post(f"{route}/resume")) == ["running", "failed", "queued", "queued"]
    hub.client.delete(route).raise_for_status()
    assert not stored_files(hub) and not hub.get("/health")["queued"]
    assert "at least 2" in refusal(drop(hub, "/photo-sets", [File("a.jpg", b"a")]), 422, "invalid_input")
