"""Small files that claim to be huge are refused before anything is allocated."""

import os
import struct
import subprocess
import sys
import zipfile
import zlib

from tests.homolog.io import samples

BILLION = 10**9
READ_UNDER_A_CAP = """
import pathlib, resource, sys
import homolog
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    try:
        homolog.load(path) if path.suffix == ".npz" else homolog.match(path, path)
    except homolog.HomologError as error:
        print(error.code, error)
"""


def png(side):
    data = samples.saved(samples.photo(), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def jpeg():
    data = samples.saved(samples.photo(), "JPEG")
    size = data.index(b"\xff\xc0") + 5
    return data[:size] + struct.pack(">HH", 60_000, 60_000) + data[size + 4 :]


def webp():
    data = samples.saved(samples.photo(), "WEBP")
    size = data.index(b"\x9d\x01\x2a") + 3
    return data[:size] + struct.pack("<HH", 16_383, 16_383) + data[size + 4 :]


CLAIMS = {
    "vertices.ply": samples.ply("binary_little_endian").replace(b"vertex 6", b"vertex %d" % BILLION),
    "faces.ply": samples.ply().replace(b"face 2", b"face %d" % BILLION),
    "a.off": b"OFF\n%d 1 0\n" % BILLION,
    "a.stl": bytes(80) + struct.pack("<I", BILLION),
    "a.pcd": samples.pcd("binary_compressed", BILLION),
    "a.glb": samples.glb(accessors=[entry | {"count": BILLION} for entry in samples.glb_tree()["accessors"]]),
    "parts.glb": samples.glb(
        scenes=[{"nodes": list(range(2000))}],
        nodes=[{"mesh": 0}] * 2000,
        meshes=[{"primitives": [{"attributes": {"POSITION": 0}}] * 2000}],
    ),
    "a.tps": b"LM3=%d\n" % BILLION,
    "a.npy": samples.npy().replace(b"(6, 3), }" + b" " * 9, b"(%d, 3), }" % BILLION),
    "rows.csv": b"1,2\n" * 5_100_000,
    "rows.json": b"[" + b"[1,2]," * 5_100_000 + b"[1,2]]",
    "large.png": png(12_000),
    "huge.png": png(BILLION),
    "a.jpg": jpeg(),
    "a.webp": webp(),
}


def test_claims_past_a_limit_are_refused_under_a_memory_cap(tmp_path):
    for name, data in CLAIMS.items():
        (tmp_path / name).write_bytes(data)
    with (tmp_path / "sparse.obj").open("wb") as stream:
        stream.truncate(3 * BILLION)
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("index.npy", b"")
        archive.infolist()[0].file_size = 10 * BILLION
    command = [sys.executable, "-c", READ_UNDER_A_CAP, tmp_path]
    lines = subprocess.check_output(command, text=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}).splitlines()
    for path, line in zip(sorted(tmp_path.iterdir()), lines, strict=True):
        assert line.startswith(f"limit_exceeded {path.name} ") and "limit" in line.partition(" ")[2]
