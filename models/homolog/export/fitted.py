"""The source's model in the target's shape: with its materials and rig, and the target's look baked in."""

import io
from copy import deepcopy
from typing import Any, Literal

import numpy as np

from homolog.core.arrays import Bools, Floats
from homolog.core.errors import OptionError
from homolog.core.progress import Progress
from homolog.core.provenance import provenance, provenance_lines
from homolog.core.results import MeshResult
from homolog.export.gltf import write_glb
from homolog.geometry.fields import area_vectors
from homolog.geometry.vectors import unit
from homolog.io.files import File, write_zip
from homolog.io.meshes.gltf import Gltf
from homolog.io.meshes.models import MATTE, Model, add_texture, contents, linear_parts, open_model
from homolog.io.meshes.scene import TRIANGLES, Part, placement, world_transforms
from homolog.transfer.blend_shapes import deformation_gradients, stored_moves
from homolog.transfer.morph import morphed_points
from homolog.transfer.rigs import move_skeleton
from homolog.transfer.shading import Shading, tangents
from homolog.transfer.sheets import Layout, lay_out
from homolog.transfer.textures import Maps, Surface, bake


def _left_out(result: MeshResult, side: Literal["source", "target"]) -> Bools:
    masked = result.source_masked if side == "source" else result.target_masked
    return np.zeros(len(getattr(result, side).points), bool) if masked is None else masked


def _layout(result: MeshResult, model: Model) -> tuple[Layout, str]:
    """With the reason if nothing can be baked."""
    layout, source, target = lay_out(model, _left_out(result, "source")), result.source, result.target
    if not contents(source).has_uvs:
        return layout, f"{source.name} has no UVs, so nothing is baked. Unwrap it, and save it as OBJ or GLB."
    if (layout.sheet < 0).all():
        return layout, f"The UVs of {source.name} are a palette or a tiling, so nothing is baked. Unwrap it."
    if not len(target.faces) and target.colors is None:
        return layout, f"{target.name} has neither faces nor colours, so nothing is baked."
    return layout, ""


def baking_remarks(result: MeshResult) -> list[str]:
    layout, obstacle = _layout(result, open_model(result.source))
    if obstacle:
        return [obstacle]
    remarks = []
    if result.target.colors is None and not contents(result.target).has_texture:
        remarks.append(
            f"{result.target.name} has no texture or vertex colours, so only its detail and its materials' colours are "
            "baked. If it should have a texture, give the mesh with its MTL and images."
        )
    if layout.is_stacked:
        remarks.append(f"Some UVs of {result.source.name} overlap, so those faces share one side's texture.")
    return remarks


def fit_skeleton(result: MeshResult, model: Model, after: Floats) -> None:
    source = result.source
    areas = np.linalg.norm(area_vectors(source.points[source.faces]), axis=1)
    vertex_areas = np.bincount(source.faces.ravel(), np.repeat(areas, 3), len(after))
    move_skeleton(model, source.points, after, vertex_areas, result.transform)


def store_shape(model: Model, shading: Shading, points: Floats, moves: list[list[Floats]], along: Floats) -> None:
    """Put world positions, their normals, the tangents `along` and each part's blend shapes into the primitives."""
    gltf, normals = model.gltf, shading.normals(points)
    worlds, targets = world_transforms(gltf), [list[Any]() for _ in model.parts]
    matrices = [placement(gltf, part, worlds) for part in model.parts]
    inverses = [np.linalg.pinv(matrix[:, :, :3]) for matrix in matrices]

    def local_normals(world: Floats) -> list[Floats]:
        return [unit(np.vecmat(own, at[:, :, :3])) for own, at in zip(shading.by_part(world), matrices, strict=True)]

    resting = local_normals(normals)
    for shape in range(max(map(len, moves))):
        own = [each[shape] if shape < len(each) else np.zeros_like(n) for each, n in zip(moves, resting, strict=True)]
        for place, turned in enumerate(local_normals(shading.normals(points + np.concatenate(own)))):
            if shape < len(moves[place]):
                target = {"POSITION": np.matvec(inverses[place], own[place]), "NORMAL": turned - resting[place]}
                targets[place].append({name: gltf.add_sparse(values) for name, values in target.items()})
    face_ends = np.cumsum([len(part.triangles) for part in model.parts])[:-1]
    first_rows = np.cumsum([0, *(len(part.rows) for part in model.parts)])
    shapes = zip(shading.by_part(points), shading.by_part(along), np.split(shading.faces, face_ends), strict=True)
    for place, (positions, own_tangents, faces) in enumerate(shapes):
        primitive, matrix = model.parts[place].primitive, matrices[place]
        attributes, sign = primitive["attributes"], -1 if np.linalg.det(matrix[:, :, :3]).sum() < 0 else 1
        attributes["POSITION"] = gltf.add(np.matvec(inverses[place], positions - matrix[:, :, 3]))
        attributes["NORMAL"] = gltf.add(resting[place])
        if "TANGENT" in attributes:
            local = unit(np.matvec(inverses[place], own_tangents[:, :3]))
            attributes["TANGENT"] = gltf.add(np.column_stack([local, sign * own_tangents[:, 3]]))
        if len(faces):
            indices = (faces - first_rows[place])[:, ::sign].astype("<u4").ravel()
            primitive |= {"indices": gltf.add(indices), "mode": TRIANGLES}
        primitive.pop("targets", None)
        primitive |= {"targets": targets[place]} if targets[place] else {}


def _baked_material(gltf: Gltf, primitive: Any, textures: dict[str, Any]) -> int:
    own = gltf.material(primitive)
    material = deepcopy(own) or {"pbrMetallicRoughness": dict(MATTE)}
    if "color" in textures:
        material.get("extensions", {}).pop("KHR_materials_pbrSpecularGlossiness", None)
        surface = material.setdefault("pbrMetallicRoughness", dict(MATTE))
        alpha = surface.get("baseColorFactor", [1.0] * 4)[3]
        surface |= {"baseColorTexture": dict(textures["color"]), "baseColorFactor": [1.0, 1.0, 1.0, alpha]}
    if "normal" in textures:
        material["normalTexture"] = dict(textures["normal"])
    return gltf.append("materials", material)


def _apply(model: Model, layout: Layout, sheets: list[Maps]) -> None:
    """A primitive is split where its faces are on several sheets."""
    gltf, materials = model.gltf, dict[tuple[int, int], int]()
    textures = [{name: add_texture(gltf, png) for name, png in maps._asdict().items() if png} for maps in sheets]
    face_ends = np.cumsum([len(part.triangles) for part in model.parts])[:-1]

    def pieces(part: Part, sheet_of: Any) -> list[Any]:
        found = []
        for sheet in np.unique(sheet_of).tolist():
            faces = gltf.stored(part.primitive["indices"]).reshape(-1, 3)[sheet_of == sheet]
            found.append(piece := deepcopy(part.primitive) | {"indices": gltf.add(faces.ravel())})
            if sheet >= 0:
                if (key := (piece.get("material", -1), sheet)) not in materials:
                    materials[key] = _baked_material(gltf, piece, textures[sheet])
                piece["material"] = materials[key]
                if "color" in textures[sheet]:
                    piece["attributes"].pop("COLOR_0", None)
        return found or [part.primitive]

    for mesh in gltf.all("meshes"):
        mesh["primitives"] = []
    for part, sheet_of in zip(model.parts, np.split(layout.sheet, face_ends), strict=True):
        gltf.tree["meshes"][gltf.tree["nodes"][part.node]["mesh"]]["primitives"] += pieces(part, sheet_of)


def _surface(result: MeshResult, shading: Shading, after: Floats, layout: Layout) -> Surface:
    points = np.nan_to_num(after[shading.rows])
    normals = shading.normals(points)
    along = tangents(points, shading.faces, normals, layout.uvs)
    return Surface(points, shading.faces, normals, along, _left_out(result, "source")[shading.rows])


def write_input(result: MeshResult, side: Literal["source", "target"]) -> bytes:
    return write_glb(open_model(getattr(result, side)).gltf, provenance(result))


def write_fitted(result: MeshResult, texture_size: int | None, progress: Progress) -> bytes:
    """Without a size nothing is baked."""
    source, after = result.source, morphed_points(result)
    gltf, parts = model = open_model(source)
    shading, (layout, obstacle) = Shading(model, source.points, result.is_mirrored), _layout(result, model)
    moves = [stored_moves(gltf, part, linear) for part, linear in zip(parts, linear_parts(model), strict=True)]
    if any(moves):
        gradients = deformation_gradients(source.points, after, source.faces, result.is_mirrored)
        moves = [[np.matvec(gradients[p.rows], move) for move in own] for p, own in zip(parts, moves, strict=True)]
    if gltf.all("skins") or gltf.all("animations"):
        fit_skeleton(result, model, after)
    surface, sheets = _surface(result, shading, after, layout), []
    if texture_size and not obstacle:
        sheets = bake(surface, layout, result.target, _left_out(result, "target"), texture_size, progress)
    for part in parts:
        material = gltf.material(part.primitive)
        if "TEXCOORD_0" in part.primitive["attributes"] and (sheets or "normalTexture" in material):
            part.primitive["attributes"]["TANGENT"] = None
    store_shape(model, shading, surface.points, moves, surface.tangents)
    if sheets:
        _apply(model, layout, sheets)
    return write_glb(gltf, provenance(result))


def write_textures(result: MeshResult, texture_size: int, progress: Progress) -> bytes:
    model = open_model(result.source)
    layout, obstacle = _layout(result, model)
    if obstacle:
        raise OptionError(obstacle)
    shading = Shading(model, result.source.points, result.is_mirrored)
    surface = _surface(result, shading, morphed_points(result), layout)
    sheets = bake(surface, layout, result.target, _left_out(result, "target"), texture_size, progress)
    materials = [model.gltf.material(part.primitive).get("name", "unnamed") for part in model.parts]
    names = np.repeat(materials, [len(part.triangles) for part in model.parts])
    u, v = np.floor(layout.uvs[shading.faces].mean(axis=1)).astype(int).T
    files, lines = [], ["Normal maps are in tangent space with green up, as in OpenGL.", ""]
    for number, maps in enumerate(sheets):
        ending, is_own = f"-{number + 1}.png" if len(sheets) > 1 else ".png", layout.sheet == number
        files += [File(name + ending, png) for name, png in maps._asdict().items() if png]
        uses = sorted(set(zip(names[is_own].tolist(), (1001 + u - 10 * v)[is_own].tolist(), strict=True)))
        lines += [f"*{ending}: material {name}, UDIM tile {tile}" for name, tile in uses]
    files.append(File("README.txt", "\n".join([*lines, "", *provenance_lines(result), ""]).encode()))
    write_zip(stream := io.BytesIO(), files)
    return stream.getvalue()
