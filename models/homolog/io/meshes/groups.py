"""The named regions of a mesh."""

from collections import defaultdict

import numpy as np

from homolog.core.arrays import Ints
from homolog.core.inputs import Mesh
from homolog.io.files import File
from homolog.io.meshes.gltf import Gltf
from homolog.io.meshes.obj import Obj
from homolog.io.meshes.scene import scene_parts
from homolog.io.meshes.side_files import SideFiles


def face_groups(mesh: Mesh) -> dict[str, Ints]:
    """Rows of `mesh.faces` by "group:NAME" (OBJ groups and objects, glTF nodes and meshes) and "material:NAME"."""
    groups = defaultdict[tuple[str, str], list[Ints]](list)
    if mesh.obj_file:
        obj = Obj(mesh.name, mesh.obj_file)
        for kind, keyword in (("group", b"g"), ("group", b"o"), ("material", b"usemtl")):
            for line, rows in obj.sections(keyword).items():
                for name in line.split() if keyword == b"g" else [line]:
                    groups[kind, name].append(rows)
    elif mesh.gltf_file:
        gltf = Gltf.parse(File(mesh.name, mesh.gltf_file), SideFiles(mesh.side_files.get))
        materials = dict(enumerate(gltf.all("materials")))
        for part in scene_parts(gltf):
            node, material = gltf.tree["nodes"][part.node], materials.get(part.primitive.get("material", -1), {})
            for kind, entry in (("group", node), ("group", gltf.tree["meshes"][node["mesh"]]), ("material", material)):
                groups[kind, entry.get("name", "")].append(part.face_rows)
    return {f"{kind}:{name}": np.unique(np.concatenate(rows)) for (kind, name), rows in groups.items() if name}
