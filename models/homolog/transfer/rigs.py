"""A model's skeleton, moved into a new shape so that its animations still play.

An animation sets each joint's rotation outright. So where the new shape is in another pose, the joints turn into that
pose, and an animation then takes it to the same poses as the old one. A small turn is the shape's own build, and stays.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from homolog.core.arrays import Floats
from homolog.io.meshes.gltf import Gltf
from homolog.io.meshes.models import Model
from homolog.io.meshes.scene import local_transform, scene_roots, skin_weights, walk, world_transforms

BUILD_DEGREES, POSE_DEGREES = 15, 35  # a turn under the first is build, and one over the second is pose
UPRIGHT_DEGREES = 25  # a target this near to the source's axes, in any order, is taken to stand on them
INERTIA = 0.05  # how far a joint's fit leans on a simpler one, for skin that is too thin or flat to decide


def node_weights(model: Model, vertex_count: int) -> sparse.csc_array:
    """(N, nodes) how far each node moves each vertex: by its skin, or wholly if the mesh just hangs on the node."""
    rows, nodes, weights, is_seen = [], [], [], np.zeros(vertex_count, bool)
    for part in model.parts:
        shares: Floats = np.ones((len(part.rows), 1))
        joints = np.full(shares.shape, part.node)
        if skinning := skin_weights(model.gltf, part):
            skin = model.gltf.tree["skins"][model.gltf.tree["nodes"][part.node]["skin"]]
            joints, shares = np.take(skin["joints"], skinning[0]), skinning[1]
        is_new = ~is_seen[part.rows]
        is_seen[part.rows] = True
        rows.append(np.repeat(part.rows[is_new], joints.shape[1]))
        nodes.append(joints[is_new].ravel())
        weights.append(shares[is_new].ravel())
    places = np.concatenate(rows), np.concatenate(nodes)
    return sparse.csc_array((np.concatenate(weights), places), (vertex_count, len(model.gltf.all("nodes"))))


def channels(gltf: Gltf, path: str) -> Iterator[tuple[Any, Any]]:
    """The animations and their channels that drive that property of a node."""
    for animation in gltf.all("animations"):
        for channel in animation["channels"]:
            if channel["target"]["path"] == path and "node" in channel["target"]:
                yield animation, channel


def _change_keys(gltf: Gltf, path: str, factors: Floats, offsets: Floats | None = None) -> None:
    """`offsets` has a row for each node. Channels may share a sampler, so each gets its own."""
    for animation, channel in channels(gltf, path):
        sampler = animation["samplers"][channel["sampler"]]
        keys = gltf.floats(sampler["output"]) * factors
        if offsets is not None:  # a cubic key stands between its two slopes
            places = slice(1, None, 3) if sampler.get("interpolation") == "CUBICSPLINE" else slice(None)
            keys[places] += offsets[channel["target"]["node"]]
        channel["sampler"] = len(animation["samplers"])
        animation["samplers"].append(sampler | {"output": gltf.add(keys)})


def _set_local(node: Any, local: Floats) -> None:
    if "matrix" in node:
        node["matrix"] = [*np.vstack([local[:3], [0, 0, 0, 1]]).T.ravel().tolist()]
        return
    turn = _nearest_rotation(local[:3, :3] * np.where(np.less(node.get("scale", 1), 0), -1, 1))
    node |= {"translation": local[:3, 3].tolist(), "rotation": Rotation.from_matrix(turn).as_quat().tolist()}


def _nearest_rotation(matrix: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrix)
    return left * [1, 1, np.sign(np.linalg.det(left @ right))] @ right


def _change_frame(gltf: Gltf, similarity: Floats) -> Floats:
    """Scale and reflection go into every node, and the rest into a new root. Returns the similarity that this makes."""
    determinant = np.linalg.det(similarity[:3, :3])
    stretch = np.append(np.abs(determinant) ** (1 / 3) * np.array([np.sign(determinant), 1, 1]), 1)
    for node in gltf.all("nodes"):
        _set_local(node, stretch[:, None] * local_transform(node) / stretch)
    if determinant < 0:
        _change_keys(gltf, "rotation", np.array([1.0, -1, -1, 1]))
    _change_keys(gltf, "translation", stretch[:3])
    rigid = similarity / stretch
    turn, upright = Rotation.from_matrix(_nearest_rotation(rigid[:3, :3])), Rotation.create_group("O")
    angles = np.degrees((upright.inv() * turn).magnitude())
    rigid[:3, :3] = (upright[int(angles.argmin())] if angles.min() < UPRIGHT_DEGREES else turn).as_matrix()
    roots = scene_roots(gltf)
    _set_local(root := {"name": "fitted", "children": list(roots)}, rigid)
    roots[:] = [gltf.append("nodes", root)]
    return rigid * stretch


def _moments(before: Floats, after: Floats, weights: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Both centres, the covariance of `before`, and that of `after` with it."""
    weights = weights / weights.sum()
    start, end = weights @ before, weights @ after
    weighted = (before - start) * weights[:, None]
    return start, end, (before - start).T @ weighted, (after - end).T @ weighted


def _posed_turn(before: Floats, after: Floats, weights: Floats, parents: Floats) -> Floats:
    """The rotation of a joint's skin."""
    _, _, _, cross = _moments(before, after, weights)
    return _nearest_rotation(cross + (INERTIA * np.linalg.norm(cross) + 1e-300) * parents)


def _without_build(turn: Floats) -> Floats:
    vector = Rotation.from_matrix(turn).as_rotvec(degrees=True)
    share = np.interp(np.linalg.norm(vector), [BUILD_DEGREES, POSE_DEGREES], [0, 1])
    return Rotation.from_rotvec(share * vector, degrees=True).as_matrix()


def _moved_pivot(pivot: Floats, before: Floats, after: Floats, weights: Floats, turn: Floats) -> Floats:
    """By the affine map that best fits the skin nearest to it (moving least squares)."""
    squares = ((before - pivot) ** 2).sum(axis=1)
    start, end, own, cross = _moments(before, after, weights / (squares + squares.mean() / 100 + 1e-30) ** 2)
    damping = INERTIA * np.trace(own) + 1e-30
    return end + (cross + damping * turn) @ np.linalg.solve(own + damping * np.eye(3), pivot - start)


def _unposed(places: Floats, turns: Floats, parent_of: dict[int, int | None], shared: Floats) -> Floats:
    """Where the joints are once every turn is undone.

    A chain that does not hang from a joint with skin, such as a foot that an IK target drives, goes with the joint that
    shares most skin with it.
    """
    unposed, is_done, chains = places.copy(), np.zeros(len(places), bool), dict[int, list[int]]()
    top_of = dict[int | None, int]()
    for node, parent in parent_of.items():
        if parent in top_of or shared[node, node]:
            top_of[node] = top_of.get(parent, node)
            chains.setdefault(top_of[node], []).append(node)
    for chain in sorted(chains.values(), key=len, reverse=True):
        for node in chain:
            lead = parent_of[node] if node != chain[0] else int((shared[node] * is_done).argmax())
            if lead is not None and is_done[lead] and (node != chain[0] or shared[node, lead]):
                unposed[node] = unposed[lead] + (places[node] - places[lead]) @ turns[lead]
            is_done[node] = True
    return unposed


def move_skeleton(model: Model, before: Floats, after: Floats, areas: Floats, similarity: Floats) -> None:
    """Change nodes, animations and skins, so that skinned vertices can be stored as they are in `after`.

    `before` and `after` are (N, 3), `areas` (N,), and `similarity` (4, 4) roughly takes the first to the second.
    """
    gltf = model.gltf
    frame = _change_frame(gltf, similarity)
    is_placed = np.isfinite(before + after).all(axis=1)
    before = before @ frame[:3, :3].T + frame[:3, 3]
    weights = sparse.csc_array(sparse.diags_array(areas * is_placed) @ node_weights(model, len(before)).power(2))
    weights.eliminate_zeros()
    old, parent_of = world_transforms(gltf), dict(walk(gltf))
    movable = {joint for skin in gltf.all("skins") for joint in skin["joints"]}
    movable |= {each["target"]["node"] for path in ("translation", "rotation") for _, each in channels(gltf, path)}
    new, turns = old.copy(), np.tile(np.eye(3), (len(old), 1, 1))
    posed, columns = turns.copy(), {node: weights[:, [node]] for node in parent_of}
    skins = {node: (before[own.indices], after[own.indices], own.data) for node, own in columns.items() if own.nnz}
    for node, parent in parent_of.items():
        if parent is None:
            continue
        entry = gltf.tree["nodes"][node]
        posed[node], turns[node] = posed[parent], turns[parent]
        if node in movable and skins.keys() & {node, parent}:
            if node in skins:
                posed[node] = _posed_turn(*skins[node], posed[parent])
                turns[node] = _without_build(posed[node])
            # However a joint is bent, the bones on both sides agree on where it is.
            pivots = [_moved_pivot(old[node, :3, 3], *skins[at], posed[at]) for at in (node, parent) if at in skins]
            new[node, :3, :3], new[node, :3, 3] = turns[node] @ old[node, :3, :3], np.mean(pivots, axis=0)
            _set_local(entry, np.linalg.pinv(new[parent]) @ new[node])
        new[node] = new[parent] @ local_transform(entry)
    shifts = _unposed(new[:, :3, 3], turns, parent_of, (weights.T @ weights).toarray()) - old[:, :3, 3]
    parents = np.arange(len(old))
    parents[list(parent_of)] = [node if parent is None else parent for node, parent in parent_of.items()]
    offsets = np.matvec(np.linalg.pinv(old[parents, :3, :3]), shifts - shifts[parents])
    _change_keys(gltf, "translation", np.ones(3), offsets)
    for each in gltf.all("skins"):
        bind(gltf, each)


def bind(gltf: Gltf, skin: Any) -> None:
    """Make the joints' present pose the one in which the skin's vertices are stored."""
    inverses = np.linalg.pinv(world_transforms(gltf)[skin["joints"]])
    inverses[:, 3] = 0, 0, 0, 1
    skin["inverseBindMatrices"] = gltf.add(inverses.mT)
