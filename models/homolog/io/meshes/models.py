"""Any mesh as a glTF document, with the UVs, materials and rig that its file has."""

import io
import re
from typing import Any, NamedTuple

import numpy as np
import PIL.ImageStat

from homolog.core.arrays import Array, Floats, Ints
from homolog.core.colors import to_linear
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.io.files import File, safe_stem, suffix_of
from homolog.io.images import FORMATS, opened
from homolog.io.meshes.gltf import Gltf
from homolog.io.meshes.mtl import Material, read_materials
from homolog.io.meshes.obj import Obj
from homolog.io.meshes.polygons import row_kinds, vertex_normals
from homolog.io.meshes.scene import Part, placement, scene_parts, world_transforms
from homolog.io.meshes.side_files import TEXTURE_SUFFIXES, SideFiles

TEXTURE_FORMATS = (*FORMATS, "TGA")
MATTE = {"metallicFactor": 0.0, "roughnessFactor": 0.8}
FLAT_NORMAL = (128, 128, 255)
_UV_LINE = re.compile(rb"[\r\n][ \t]*vt[ \t]")


class Model(NamedTuple):
    gltf: Gltf
    parts: list[Part]


class Contents(NamedTuple):
    has_uvs: bool
    has_texture: bool
    has_rig: bool  # a skin or blend shapes


def _document(mesh: Mesh) -> Gltf:
    return Gltf.parse(File(mesh.name, mesh.gltf_file), SideFiles(mesh.side_files.get))


def contents(mesh: Mesh) -> Contents:
    """Much quicker than opening the model."""
    if not mesh.gltf_file:
        has_uvs = bool(_UV_LINE.search(mesh.obj_file))
        has_images = any(suffix_of(name) in TEXTURE_SUFFIXES for name in mesh.side_files)
        return Contents(has_uvs, has_uvs and has_images, bool(mesh.blend_shapes))
    gltf = _document(mesh)
    text = str(gltf.all("meshes"))
    has_images = any(gltf.image(number) for number in range(len(gltf.all("images"))))
    has_shapes = bool(mesh.blend_shapes) or "'targets': [{" in text
    return Contents("'TEXCOORD_0'" in text, has_images, has_shapes or bool(gltf.all("skins")))


def add_texture(gltf: Gltf, image: bytes) -> dict[str, int]:
    """What a material holds to use the image."""
    return {"index": gltf.append("textures", {"source": gltf.append("images", {"bufferView": gltf.add_view(image)})})}


def portable_image(name: str, data: bytes) -> tuple[bytes, str]:
    """The image in a format that glTF allows, and its media type."""
    with opened(File(f"A texture of {name}", data), TEXTURE_FORMATS) as picture:
        if picture.format in ("PNG", "JPEG", "WEBP"):
            return data, f"image/{picture.format.lower()}"
        picture.convert("RGBA" if picture.has_transparency_data else "RGB").save(stream := io.BytesIO(), "PNG")
        return stream.getvalue(), "image/png"


def _is_normal_map(name: str, data: bytes) -> bool:
    with opened(File(f"A texture of {name}", data), TEXTURE_FORMATS) as picture:
        return bool(np.allclose(PIL.ImageStat.Stat(picture.convert("RGB")).median, FLAT_NORMAL, atol=40))


def _material(gltf: Gltf, name: str, material: Material, has_uvs: bool) -> int:
    surface: dict[str, Any] = dict(MATTE)
    entry: dict[str, Any] = {"name": name, "pbrMetallicRoughness": surface}
    if has_uvs and material.color_map:
        surface["baseColorTexture"] = add_texture(gltf, material.color_map)
    elif material.color:
        surface["baseColorFactor"] = [*material.color, 1.0]
    if has_uvs and material.bump_map and _is_normal_map(gltf.name, material.bump_map):
        entry["normalTexture"] = add_texture(gltf, material.bump_map)
    return gltf.append("materials", entry)


def _converted(mesh: Mesh) -> Model:
    """A primitive for each material. A vertex is split where its corners differ in UV or normal."""
    scene = {"scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"name": safe_stem(mesh.name), "mesh": 0}]}
    gltf = Gltf(mesh.name, scene | {"meshes": [{"primitives": []}]})
    is_whole = np.isfinite(mesh.points).all(axis=1)[mesh.faces].all(axis=1)
    uv_rows, normal_rows, uvs = np.full_like(mesh.faces, -1), np.full_like(mesh.faces, -1), np.zeros((1, 2))
    sections: dict[str, Ints] = {"": np.arange(len(mesh.faces))}
    materials: dict[str, Material] = {}
    if mesh.obj_file:
        obj = Obj(mesh.name, mesh.obj_file)
        sections = obj.sections(b"usemtl")
        materials, _ = read_materials(obj.names(b"mtllib"), SideFiles(mesh.side_files.get))
        if obj[b"vt"]:
            uv_rows = obj.corners(b"vt")[obj.triangles]
            uvs = np.vstack([np.nan_to_num(obj[b"vt"].floats((1, 2), "u and v")), uvs]) * [1, -1] + [0, 1]
        if obj[b"vn"]:  # by value: some exporters write a line for each corner
            directions = np.nan_to_num(obj[b"vn"].floats((1, 2, 3), "a normal")).round(3)
            normal_rows = np.append(row_kinds(directions)[1], -1)[obj.corners(b"vn")[obj.triangles]]
    corners = np.stack([mesh.faces, uv_rows, normal_rows], axis=2)
    first, owners = row_kinds(np.stack([row_kinds(mesh.points)[1][mesh.faces], normal_rows], axis=2).reshape(-1, 2))
    owners, parts = owners.reshape(-1, 3), []
    normals = vertex_normals(mesh.points[mesh.faces], owners, len(first))
    for name, faces in sections.items():
        if not len(faces := faces[is_whole[faces]]):
            continue
        first, kinds = row_kinds(corners[faces].reshape(-1, 3))
        rows, own_uvs, _ = corners[faces].reshape(-1, 3)[first].T
        arrays: dict[str, Array] = {"POSITION": mesh.points[rows], "NORMAL": normals[owners[faces].ravel()[first]]}
        if has_uvs := bool((own_uvs >= 0).any()):
            arrays["TEXCOORD_0"] = uvs[own_uvs]
        if mesh.colors is not None:
            arrays["COLOR_0"] = to_linear(mesh.colors[rows] / 255).clip(0, 1)
        material = materials.get(name) or (next(iter(materials.values())) if len(materials) == 1 else Material())
        primitive = {
            "attributes": {key: gltf.add(values) for key, values in arrays.items()},
            "indices": gltf.add(kinds.astype("<u4")),
            "material": _material(gltf, name or "default", material, has_uvs),
        }
        gltf.tree["meshes"][0]["primitives"].append(primitive)
        parts.append(Part(0, primitive, rows, kinds.reshape(-1, 3), faces))
    return Model(gltf, parts)


def _with_own_meshes(gltf: Gltf) -> Model:
    """Nodes that show the same mesh get a copy each, so that each can take its own shape."""
    parts, shared = scene_parts(gltf), gltf.all("meshes")
    gltf.tree["meshes"], mesh_of = [], dict[int, Any]()
    for place, part in enumerate(parts):
        node = gltf.tree["nodes"][part.node]
        if part.node not in mesh_of:
            mesh_of[part.node] = shared[node["mesh"]] | {"primitives": []}
            node["mesh"] = gltf.append("meshes", mesh_of[part.node])
        parts[place] = part._replace(primitive=part.primitive | {"attributes": dict(part.primitive["attributes"])})
        mesh_of[part.node]["primitives"].append(parts[place].primitive)
    for number, node in enumerate(gltf.all("nodes")):
        if number not in mesh_of:  # those of other scenes
            for key in ("mesh", "skin", "weights"):
                node.pop(key, None)
    gltf.tree |= {"scenes": [gltf.tree["scenes"][gltf.tree["scene"]]], "scene": 0}
    return Model(gltf, parts)


def linear_parts(model: Model) -> list[Floats]:
    """For each part, (1 or n, 3, 3) transforms from its stored vectors to the world."""
    worlds = world_transforms(model.gltf)
    return [placement(model.gltf, part, worlds)[:, :, :3] for part in model.parts]


def part_faces(model: Model) -> Ints:
    """(F, 3) the triangles of all parts, among their vertices taken in turn."""
    starts = np.cumsum([0, *(len(part.rows) for part in model.parts)])
    return np.concatenate([part.triangles + start for part, start in zip(model.parts, starts, strict=False)])


def open_model(mesh: Mesh) -> Model:
    """A new document each time, which the caller may change."""
    model = _with_own_meshes(_document(mesh)) if mesh.gltf_file else _converted(mesh)
    if not any(len(part.triangles) for part in model.parts):
        raise InputError(f"{mesh.name} has no faces with positions, so it cannot be saved as a model.")
    if mesh.blend_shapes:
        if any(part.primitive.get("targets") for part in model.parts):
            raise InputError(f"{mesh.name} has blend shapes of its own. Add the others to it in your editor.")
        for part, linear in zip(model.parts, linear_parts(model), strict=True):
            moves = (np.nan_to_num(shape[part.rows] - mesh.points[part.rows]) for shape in mesh.blend_shapes.values())
            inverse = np.linalg.pinv(linear)
            part.primitive["targets"] = [{"POSITION": model.gltf.add(np.matvec(inverse, move))} for move in moves]
        for entry in model.gltf.all("meshes"):
            entry["extras"] = {"targetNames": list(mesh.blend_shapes)}
    return model
