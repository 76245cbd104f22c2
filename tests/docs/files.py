"""The files that the examples in the docs name: one animal in two poses, and two photos of one wall."""

import numpy as np
import trimesh

from homolog.io.landmarks import Landmarks
from homolog.synthetic.collection import example_collection
from homolog.synthetic.examples.photo_set import example_photos
from homolog_lab.benchmarks import generated

SOURCES = ("source.obj", "source.off", "source.ply", "character.obj", "skulls/A_J.ply")
TARGETS = ("target.ply", "target.off", "other.ply", "scan.ply", "skulls/PWD.ply", "skulls/WSB.ply")
LANDMARKS = ("source.mrk.json", "landmarks.fcsv", "skulls/A_J.mrk.json")


def write_files(folder):
    pair = generated.meshes(1000)
    rows = np.arange(len(pair.source.points))
    marked = rows[::200]
    (folder / "skulls").mkdir()
    (folder / "molars").mkdir()
    for name, data in example_collection(5, 14):
        (folder / "molars" / name).write_bytes(data)
    (folder / "photos").mkdir()
    for photo in example_photos(3, (400, 300)):
        (folder / "photos" / photo.name).write_bytes(photo.data)
    for names, shape in ((SOURCES, pair.source), (TARGETS, pair.target)):
        mesh = trimesh.Trimesh(shape.points, shape.faces, vertex_colors=[200, 80, 40], process=False)
        for name in names:
            mesh.export(folder / name)
    for name in LANDMARKS:
        Landmarks(name=name, labels=tuple(map(str, marked)), points=pair.source.points[marked]).save(folder / name)
    for name in ("source.vts", "target.vts"):
        np.savetxt(folder / name, rows + 1, "%d")
    for name in ("truth.txt", "labels.csv", "parts.csv"):
        np.savetxt(folder / name, rows, "%d")
    np.savetxt(folder / "thickness.csv", pair.source.points[:, 0])
    np.savetxt(folder / "pins.csv", np.column_stack([marked, marked]), "%d", ",")
    for name, photo in zip(("left.jpg", "right.jpg"), generated.files(generated.images(0.1), 0), strict=True):
        (folder / name).write_bytes(photo.data)
