"""An OBJ's materials."""

import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from homolog.io.meshes.side_files import TEXTURE_SUFFIXES, SideFiles

# Options such as `-s 1 1 1` or `-clamp on` stand before a map's name, which may hold spaces.
_MAP_OPTIONS = re.compile(r"(?:-[a-zA-Z]+(?:\s+(?:[-+.\d]+|on|off|[rgbmlz])(?=\s))+\s+)*")


@dataclass
class Material:
    color: tuple[float, ...] | None = None  # linear
    color_map: bytes | None = None
    bump_map: bytes | None = None  # heights or normals: exporters use the same keyword for both


def read_materials(libraries: Iterable[str], side_files: SideFiles) -> tuple[dict[str, Material], list[str]]:
    """From the names on `mtllib` lines. Also returns the names of the files that are missing."""
    materials, missing = dict[str, Material](), list[str]()

    def fetch(name: str, suffixes: tuple[str, ...]) -> bytes | None:
        if (data := side_files.get(name, suffixes)) is None:
            missing.append(name)
        return data

    for library in (name for line in libraries for name in re.split(r"(?i)(?<=\.mtl)\s+", line)):
        material, folder = Material(), posixpath.dirname(library.replace("\\", "/"))
        for line in (fetch(library, (".mtl",)) or b"").decode("utf-8-sig", "replace").splitlines():
            keyword, rest = [*line.strip().split(None, 1), "", ""][:2]
            image = posixpath.join(folder, _MAP_OPTIONS.sub("", rest, 1).strip('"'))
            match keyword.lower():
                case "newmtl":
                    material = materials[rest] = Material()
                case "kd":
                    with suppress(ValueError):
                        red, green, blue = (min(1.0, max(0.0, float(word))) for word in rest.split()[:3])
                        material.color = red, green, blue
                case "map_kd" if rest:
                    material.color_map = fetch(image, TEXTURE_SUFFIXES)
                case "norm" | "bump" | "map_bump" if rest:
                    material.bump_map = fetch(image, TEXTURE_SUFFIXES)
    return materials, missing
