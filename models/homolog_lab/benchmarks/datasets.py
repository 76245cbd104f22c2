"""The public data sets: where their files are, which pairs are matched, and what the true answers are.

Each function takes a data set's folder or file, and lists its pairs by name. A pair is read only when it is called.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache, partial
from itertools import permutations, product
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
import scipy.io
from scipy.spatial import cKDTree

from homolog.core.arrays import Array, Floats, Ints
from homolog.core.inputs import Mesh, PointSet
from homolog.evaluation.geodesics import surface_area
from homolog.evaluation.indices import SCRAMBLED, read_index_map, read_pairs, read_vts, roughness
from homolog.evaluation.measures import diagonal
from homolog.evaluation.saved import read_saved
from homolog.evaluation.truth import Pairs
from homolog.io.files import File, load_file, read_json
from homolog.io.landmarks import read_landmarks
from homolog.io.meshes.polygons import make_mesh
from homolog.io.reading import SUFFIXES, read_mesh
from homolog_lab.benchmarks import metrics
from homolog_lab.benchmarks.problems import ImageProblem, Problem, ShapeMetric, ShapeProblem

Listing = dict[str, Callable[[], Problem]]

KEPT_MESHES = 16
SKULL_TEMPLATE = "A_J"
TOOTH_LANDMARKS = 16
FEMUR_TRIALS = 4
OVERLAP_GAP = 0.005  # of the diagonal: scan points this close to the other scan have a partner


def _listing(read: Callable[..., Problem], pairs: Iterable[tuple[Any, ...]]) -> Listing:
    return {" → ".join(str(getattr(side, "stem", side)) for side in pair): partial(read, *pair) for pair in pairs}


def _files(folder: Path, pattern: str) -> list[Path]:
    return sorted(folder.glob(pattern), key=lambda path: path.stem)


def _mesh(path: Path) -> Mesh:
    return read_mesh(load_file(path))


def _geodesic(source: Path, target: Path, truth: Callable[[Mesh, Mesh], Pairs], same_units: bool = False) -> Problem:
    shapes = _mesh(source), _mesh(target)
    return ShapeProblem(*shapes, truth(*shapes).with_partners(), metrics.mean_geodesic, same_units=same_units)


def _same_order(source: Path, target: Path) -> Problem:
    return _geodesic(source, target, lambda shape, _: Pairs.in_order(len(shape.points)))


def _beside(path: Path, suffix: str) -> File:
    return load_file(path.with_name(path.stem + suffix))


def with_corres(folder: Path, category: Callable[[Path], int] = lambda _: 0) -> Listing:
    """Every ordered pair of the shapes in off/ whose .vts files in corres/ are for the same template.

    A folder may hold several templates, of equal size, as remeshed TOSCA does. Across two, the "truth" is scrambled.
    """
    mesh = lru_cache(KEPT_MESHES)(_mesh)

    def vts(path: Path) -> File:
        return load_file(folder / "corres" / f"{path.stem}.vts")

    def read(*pair: Path) -> ShapeProblem:
        source, target = map(mesh, pair)
        truth = read_vts(source, target, vts(pair[0]), vts(pair[1])).with_partners()
        return ShapeProblem(source, target, truth, metrics.mean_geodesic)

    def share_template(*pair: Path) -> bool:
        problem = read(*pair)
        return roughness(problem.source, problem.target, problem.truth) < SCRAMBLED

    shapes = [path for path in _files(folder / "off", "[!.]*") if path.suffix.lower() in SUFFIXES["meshes"]]
    founders: dict[tuple[int, int], list[Path]] = {}
    founder_of = {}
    for path in shapes:
        alike = founders.setdefault((category(path), read_saved(vts(path), ()).numbers.size), [])
        founder_of[path] = next((founder for founder in alike if share_template(founder, path)), path)
        if founder_of[path] == path:
            alike.append(path)
    for founder, members in Counter(founder_of.values()).items():
        if members == 1:
            logging.getLogger(__name__).warning("%r is left out: its .vts file fits no other shape's.", founder.name)
    return _listing(read, (pair for pair in permutations(shapes, 2) if founder_of[pair[0]] == founder_of[pair[1]]))


def shrec07(folder: Path) -> Listing:
    """Each twenty numbers are one class, whose landmarks are too few to show whether they fit another's."""
    return with_corres(folder, lambda path: (int(path.stem) - 1) // 20)


def faust(folder: Path) -> Listing:
    return _listing(_same_order, permutations(_files(folder, "*.ply"), 2))


def tosca(folder: Path) -> Listing:
    rest_pose = {path: path.with_stem(path.stem.rstrip("0123456789") + "0") for path in _files(folder, "*.off")}
    return _listing(_same_order, (pair for pair in rest_pose.items() if pair[0] != pair[1]))


def shrec16(folder: Path) -> Listing:
    """Parts, named like cuts_cat_shape_1, against the whole shapes in ../null."""

    def read(part: Path) -> Problem:
        whole = folder.parent / "null" / f"{part.stem.split('_')[1]}.off"
        return _geodesic(part, whole, partial(read_index_map, file=_beside(part, ".baryc_gt")), same_units=True)

    return _listing(read, zip(_files(folder, "*.off")))


def topkids(folder: Path) -> Listing:
    def read(path: Path) -> Problem:
        return _geodesic(path, folder / "kid00.off", partial(read_pairs, file=_beside(path, "_ref.txt"), index_base=1))

    return _listing(read, zip(path for path in _files(folder, "*.off") if path.stem != "kid00"))


def faust_clouds(folder: Path) -> Listing:
    def read(cloud: Path, mesh: Path) -> Problem:
        return _geodesic(cloud, mesh, partial(read_index_map, file=_beside(cloud, ".txt"), index_base=0))

    return _listing(read, product(_files(folder, "*.ply"), _files(folder.parent / "FAUST", "*.ply")))


def _nearest_vertices(mesh: Mesh, places: Floats) -> Ints:
    finite = np.flatnonzero(np.isfinite(mesh.points).all(1))
    return finite[cKDTree(mesh.points[finite]).query(places)[1]]


def skulls(folder: Path) -> Listing:
    def specimen(path: Path) -> tuple[Mesh, Ints]:
        mesh = _mesh(path)
        return mesh, _nearest_vertices(mesh, read_landmarks(_beside(path, ".mrk.json")).in_frame_of(mesh))

    def read(path: Path) -> Problem:
        (source, on_source), (target, on_target) = specimen(path.with_stem(SKULL_TEMPLATE)), specimen(path)
        return ShapeProblem(source, target, Pairs(on_source, on_target), metrics.rms_distance)

    return _listing(read, zip(path for path in _files(folder, "*.ply") if path.stem != SKULL_TEMPLATE))


def teeth(folder: Path) -> Listing:
    """Pairs from the same side of the jaw, scaled to an area of 100². The landmarks are given at unit area."""
    table = scipy.io.loadmat(folder / "landmarks_teeth.mat", simplify_cells=True)
    landmarks = dict(zip(table["names"], table["PP"], strict=True))
    reference = table["PP"][0] - table["PP"][0].mean(0)
    is_like_reference = {name: np.linalg.det(reference.T @ places) > 0 for name, places in landmarks.items()}

    def specimen(name: str) -> tuple[Mesh, Ints]:
        mesh = _mesh(folder / f"{name}_sas.off")
        mesh = replace(mesh, points=mesh.points * 100 / np.sqrt(surface_area(mesh)))
        return mesh, _nearest_vertices(mesh, 100 * landmarks[name][:TOOTH_LANDMARKS])

    def read(first: str, second: str) -> Problem:
        (source, on_source), (target, on_target) = specimen(first), specimen(second)
        return ShapeProblem(source, target, Pairs(on_source, on_target), metrics.mean_distance)

    pairs = permutations(landmarks, 2)
    return _listing(read, (pair for pair in pairs if is_like_reference[pair[0]] == is_like_reference[pair[1]]))


def femurs(folder: Path) -> Listing:
    """Lefts and rights. A rater's table has a row for each bone: its trials, the subject and the side."""
    trials = defaultdict[str, list[Floats]](list)
    for path in _files(folder / "Femur", "*.mat"):
        for row in scipy.io.loadmat(path, squeeze_me=True)["Results"]:
            *placed, subject, side = row[: FEMUR_TRIALS + 2]
            if (folder / "Bones" / f"{subject}.mat").exists():
                trials[f"{subject} {side}"] += [np.stack(trial[:, 1]) for trial in placed]

    @lru_cache(KEPT_MESHES)
    def specimen(name: str) -> tuple[Mesh, Ints]:
        subject, side = name.split()
        bones = scipy.io.loadmat(folder / "Bones" / f"{subject}.mat", simplify_cells=True)["B"]
        found = next(bone["mesh"] for bone in bones if bone["name"] == f"Femur_{side}")
        mesh = make_mesh(name, found["vertices"], found["faces"].astype(int) - 1)
        return mesh, _nearest_vertices(mesh, np.median(trials[name], axis=0))

    def read(first: str, second: str) -> Problem:
        (source, on_source), (target, on_target) = specimen(first), specimen(second)
        return ShapeProblem(source, target, Pairs(on_source, on_target), metrics.mean_distance)

    return _listing(read, permutations(trials, 2))


def partial_smal(folder: Path, metric: ShapeMetric) -> Listing:
    """A map is named after its two parts, and has -1 where the second lacks a vertex of the first."""

    def read(path: Path) -> Problem:
        _, *names = path.stem.split("cuts_")
        source, target = (_mesh(folder / "shapes" / f"cuts_{name.rstrip('_')}.off") for name in names)
        return ShapeProblem(source, target, read_index_map(source, target, load_file(path), index_base=0), metric)

    return _listing(read, zip(_files(folder / "maps", "*.vts")))


def dragon_scans(path: Path) -> Listing:
    scans = _arrays(path)

    def read(*angles: int) -> Problem:
        poses = [(scans[f"scan_{angle}"], scans[f"T_{angle}"]) for angle in angles]
        source, target = (Mesh(points=p @ t[:3, :3].T + t[:3, 3], faces=np.empty((0, 3), int)) for p, t in poses)
        gaps, nearest = cKDTree(target.points).query(source.points)
        overlap = np.flatnonzero(gaps < OVERLAP_GAP * diagonal(target.points))
        return ShapeProblem(source, target, Pairs(overlap, nearest[overlap]), metrics.percent_close, same_units=True)

    return _listing(read, ((angle, (angle + step) % 360) for angle in range(0, 360, 24) for step in (24, 48, 72)))


def _arrays(path: Path) -> dict[str, Array]:
    with np.load(path) as archive:
        return dict(archive)


def _points(source: Any, target: Any, truth: Pairs | None = None, turn: bool = True) -> Problem:
    first, second = (PointSet(points=np.array(points, float)) for points in (source, target))
    return ShapeProblem(first, second, truth or Pairs.in_order(len(source)), metrics.percent_exact, turn)


def pascal(path: Path, turn: bool) -> Listing:
    return {
        f"{number}: {pair['a']} → {pair['b']}": partial(_points, pair["pts_a"], pair["pts_b"], turn=turn)
        for number, pair in enumerate(read_json(load_file(path)))
    }


def house(path: Path) -> Listing:
    frames = np.load(path)
    pairs = ((frame, frame + gap) for gap in range(10, 101, 10) for frame in range(len(frames) - gap))
    return _listing(lambda first, second: _points(frames[first], frames[second]), pairs)


def fish(path: Path, settings: tuple[str, ...]) -> Listing:
    """Each target point is labelled with its template point, -1 if it is clutter, or -2 if it is only padding."""
    arrays = _arrays(path)

    def read(setting: str, trial: int) -> Problem:
        labels = arrays[f"{setting}_gt"][trial]
        points, labels = arrays[setting][trial][labels > -2], labels[labels > -2]
        return _points(arrays["template"], points, Pairs(labels[labels >= 0], np.flatnonzero(labels >= 0)))

    return {f"{s} {trial}": partial(read, s, trial) for s in settings for trial in range(len(arrays[s]))}


def _pixels(path: Path) -> Array:
    """As stored, whatever EXIF says, since that is what the cameras were calibrated on."""
    with PIL.Image.open(path) as photo:
        return np.asarray(photo.convert("RGB"))


def photos(folder: Path, beside: tuple[str, ...] = (), turn: bool = False) -> Listing:
    """The folder's scene and those named beside it. A pairs.json gives H, or the cameras K_a, K_b, R and t."""

    def read(scene: Path, pair: dict[str, Any]) -> Problem:
        if "H" in pair:
            metric = partial(metrics.homography_auc, np.array(pair["H"]))
        else:
            metric = partial(metrics.pose_auc, metrics.Cameras(*(np.array(pair[k]) for k in ("K_a", "K_b", "R", "t"))))
        return ImageProblem(_pixels(scene / pair["a"]), _pixels(scene / pair["b"]), metric, turn)

    return {
        f"{scene.name}: {pair['a']} → {pair['b']}": partial(read, scene, pair)
        for scene in (folder, *map(folder.with_name, beside))
        for pair in read_json(load_file(scene / "pairs.json"))
    }
