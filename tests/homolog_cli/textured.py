"""The lumpy shape as OBJ files: a template with UVs and two groups, and a larger scan with a texture of one colour."""

import io

import numpy as np
import PIL.Image

from homolog.io.files import File, safe_stem, write_zip
from tests.homolog_cli.specimens import SHAPE, SPHERE

COLOR = (200, 40, 90)


def _obj(name, points, has_uvs, header=""):
    x, y, z = SPHERE.vertices.T
    lines = [header, *(f"v {a} {b} {c}" for a, b, c in points)]
    if has_uvs:
        lines += [f"vt {u} {v}" for u, v in np.column_stack([x, y]) * (1 - z[:, None] / 2) * 0.4 + 0.5]
    is_cap = z[SPHERE.faces].max(axis=1) > 0.95
    for group, faces in ("body", SPHERE.faces[~is_cap]), ("cap", SPHERE.faces[is_cap]):
        lines += [
            f"g {group}",
            *("f " + " ".join(f"{k}/{k}" if has_uvs else str(k) for k in face) for face in faces + 1),
        ]
    return File(name, "\n".join(lines).encode() + b"\n")


def template_files(has_uvs=True):
    return [_obj("template.obj", SHAPE, has_uvs)]


def scan_files():
    image = io.BytesIO()
    PIL.Image.new("RGB", (8, 8), COLOR).save(image, "PNG")
    return [
        _obj("scan.obj", SHAPE * [11, 10, 10], True, "mtllib scan.mtl\nusemtl skin"),
        File("scan.mtl", b"newmtl skin\nmap_Kd skin.png\n"),
        File("skin.png", image.getvalue()),
    ]


def archive_of(files):
    stream = io.BytesIO()
    write_zip(stream, files)
    return File(f"{safe_stem(files[0].name)}.zip", stream.getvalue())
