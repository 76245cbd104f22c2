"""A glTF document as one GLB file, with only what it still uses."""

import struct
from collections.abc import Iterator
from typing import Any

import orjson

from homolog.io.meshes.gltf import DRACO, HEADER, Gltf
from homolog.io.meshes.models import portable_image
from homolog.io.meshes.scene import scene_roots, walk

type Reference = tuple[Any, str]  # an object, and its key that holds an index
VERTEX_BUFFER, INDEX_BUFFER = 34962, 34963
_TRANSFORM_KEYS = ("matrix", "translation", "rotation", "scale")


def _references(tree: Any, key: str) -> Iterator[Reference]:
    """At any depth, so that those in extensions are found too."""
    if isinstance(tree, dict):
        if isinstance(tree.get(key), int):
            yield tree, key
        tree = [value for name, value in tree.items() if name != "extras"]
    if isinstance(tree, list):
        for branch in tree:
            yield from _references(branch, key)


def _keep(owner: Any, kind: str, references: Iterator[Reference] | list[Reference]) -> None:
    """Keep the entries that are referred to, and renumber them."""
    numbers: dict[int, int] = {}
    for holder, key in list(references):
        holder[key] = numbers.setdefault(holder[key], len(numbers))
    owner[kind] = [owner[kind][number] for number in numbers]


def _without_missing_textures(tree: Any, missing: set[int]) -> Any:
    if not isinstance(tree, dict):
        return tree
    kept = {key: value for key, value in tree.items() if not (key.endswith("Texture") and value["index"] in missing)}
    return {key: value if key == "extras" else _without_missing_textures(value, missing) for key, value in kept.items()}


def _embed_images(gltf: Gltf) -> None:
    tree = gltf.tree
    missing = {
        number
        for number, texture in enumerate(gltf.all("textures"))
        if not all(gltf.image(holder[key]) for holder, key in _references(texture, "source"))
    }
    tree["materials"] = [_without_missing_textures(material, missing) for material in tree["materials"]]
    _keep(tree, "textures", _references(tree["materials"], "index"))
    _keep(tree, "images", _references(tree["textures"], "source"))
    _keep(tree, "samplers", _references(tree["textures"], "sampler"))
    for number, image in enumerate(tree["images"]):
        data = gltf.image(number) or b""
        if image.get("mimeType") not in ("image/webp", "image/ktx2"):  # which come with their extensions
            data, image["mimeType"] = portable_image(gltf.name, data)
        image.pop("uri", None)
        image["bufferView"] = gltf.add_view(data)


def _lift_skinned_nodes(gltf: Gltf) -> None:
    """A skinned mesh goes where its joints go, and belongs at the top. The order of the meshes stays."""
    roots, nodes = scene_roots(gltf), gltf.all("nodes")
    shown = {number: parent for number, parent in walk(gltf, roots) if "mesh" in nodes[number]}
    joints = {joint for skin in gltf.all("skins") for joint in skin["joints"]}
    if all("skin" in nodes[number] and not nodes[number].get("children") for number in shown) and not joints & set(
        shown
    ):
        for number, parent in shown.items():
            (roots if parent is None else nodes[parent]["children"]).remove(number)
            roots.append(number)
            nodes[number] = {key: value for key, value in nodes[number].items() if key not in _TRANSFORM_KEYS}
        gltf.tree["nodes"] = [{key: value for key, value in node.items() if value != []} for node in nodes]
    for skin in gltf.tree["skins"]:
        skin.pop("skeleton", None)  # optional, and often wrong


def write_glb(gltf: Gltf, provenance: Any) -> bytes:
    """This uses up the document."""
    primitives = [primitive for mesh in gltf.all("meshes") for primitive in mesh["primitives"]]
    tree = gltf.tree
    _lift_skinned_nodes(gltf)
    _keep(tree, "skins", _references(tree["nodes"], "skin"))
    _keep(tree, "materials", _references(primitives, "material"))
    _embed_images(gltf)
    for animation in gltf.all("animations"):
        _keep(animation, "samplers", _references(animation["channels"], "sampler"))
    tables = [table for each in primitives for table in (each["attributes"], *each.get("targets", ()))]
    attributes = [(table, key) for table in {id(table): table for table in tables}.values() for key in table]
    indices = list(_references(primitives, "indices"))
    for references, target in ((attributes, VERTEX_BUFFER), (indices, INDEX_BUFFER)):
        for accessor in (tree["accessors"][holder[key]] for holder, key in references):
            if "bufferView" in accessor:
                tree["bufferViews"][accessor["bufferView"]]["target"] = target
    instancing = (node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}) for node in tree["nodes"])
    others = [(each["attributes"], key) for each in instancing for key in each.get("attributes", ())]
    for key in ("input", "output", "inverseBindMatrices"):
        others += _references([tree["animations"], tree["skins"]], key)
    _keep(tree, "accessors", attributes + indices + others)
    _keep(tree, "bufferViews", _references([tree["accessors"], tree["images"]], "bufferView"))
    binary = bytearray()
    for number, view in enumerate(tree["bufferViews"]):
        data = gltf.view(number)
        view |= {"buffer": 0, "byteOffset": len(binary)}
        binary += data
        binary += bytes(-len(binary) % 4)
    for key in ("extensionsUsed", "extensionsRequired"):
        tree[key] = [name for name in gltf.all(key) if name != DRACO]
    about = {key: value for key, value in tree.get("asset", {}).items() if key == "copyright"}
    about |= {"version": "2.0", "generator": "homolog", "extras": {"provenance": provenance}}
    tree |= {"asset": about, "buffers": [{"byteLength": len(binary)}]}
    text = orjson.dumps({key: value for key, value in tree.items() if value != []})
    text += b" " * (-len(text) % 4)
    chunk = struct.pack("<I4s", len(binary), b"BIN\0")
    length = HEADER.size + len(text) + len(chunk) + len(binary)
    return b"".join([HEADER.pack(b"glTF", 2, length, len(text), b"JSON"), text, chunk, binary])
