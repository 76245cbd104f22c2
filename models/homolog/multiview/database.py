"""The COLMAP database of a matched set."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from homolog.core.arrays import Array, Floats
from homolog.core.errors import InputError, OptionError
from homolog.core.progress import Progress, ignore_progress
from homolog.export.colmap import stored_pixels
from homolog.io.files import AnyPath
from homolog.matching.images.features import rescale
from homolog.multiview.cameras import Exif, make_camera, pycolmap
from homolog.multiview.graph import Pair, groups
from homolog.multiview.records import Features, unpack
from homolog.multiview.tracks import build_tracks, shared

SQLITE_HEADER = b"SQLite format 3\0"
RANSAC_TRIALS = 100  # nearly all the matches of a verified pair fit


class _Photo(NamedTuple):
    points: Floats  # at the working resolution
    working_size: tuple[int, int]
    size: tuple[int, int]  # as displayed
    orientation: int
    exif: Exif

    @classmethod
    def read(cls, features: bytes) -> _Photo:
        stored = unpack(features)
        working_size, size = (tuple(stored[key].tolist()) for key in ("working_size", "size"))
        points, exif = rescale(stored["points"], size, working_size), Exif(*json.loads(stored["exif"].item()))
        return cls(points, working_size, size, stored["orientation"].item(), exif)

    @property
    def stored_size(self) -> tuple[int, int]:
        return self.size[::-1] if self.orientation >= 5 else self.size

    def stored(self, points: Floats) -> Floats:
        return stored_pixels(rescale(points, self.working_size, self.size), self.size, self.orientation)


def check_destination(path: Path) -> None:
    """Only an earlier database is replaced, and not while SQLite has a journal, which it would apply to the new one."""
    if path.is_dir():
        raise OptionError(f"{path} is a folder. Give the name of a file, such as database.db.")
    if path.exists():
        with path.open("rb") as stream:
            if not SQLITE_HEADER.startswith(stream.read(len(SQLITE_HEADER))):
                raise OptionError(f"{path} exists and is not a database. Give another name.")
    for journal in (Path(f"{path}-wal"), Path(f"{path}-journal")):
        if journal.exists():
            advice = f"Close that program, or delete {journal.name} if it has ended, or give another name."
            raise OptionError(f"{path} is open in another program. {advice}")
    path.parent.mkdir(parents=True, exist_ok=True)


def _trusted(links: Mapping[Pair, Mapping[str, Array]], count: int) -> list[Pair]:
    """The strongest first. A doubtful pair may show two like walls, so it only fills gaps that sure ones leave."""
    sure = {pair: bool(found["is_sure"]) for pair, found in links.items()}
    group = groups(range(count), sure)
    kept = [pair for pair in links if sure[pair] or group[pair[0]] is None or group[pair[0]] != group[pair[1]]]
    return sorted(kept, key=lambda pair: (not sure[pair], -len(links[pair]["source"]), pair))


def _add_cameras(database: pycolmap.Database, photos: list[_Photo], same: bool) -> list[tuple[pycolmap.Camera, int]]:
    """Each photo's camera and rig. Photos of one size share them if EXIF names the same lens, or if told to."""
    added: dict[object, tuple[pycolmap.Camera, int]] = {}
    keys = [(photo.stored_size, same or photo.exif.lens or str(at)) for at, photo in enumerate(photos)]
    for key, photo in zip(keys, photos, strict=True):
        if key not in added:
            camera, rig = make_camera(photo.stored_size, photo.exif), pycolmap.Rig()
            camera.camera_id = database.write_camera(camera)
            rig.add_ref_sensor(camera.sensor_id)
            added[key] = camera, database.write_rig(rig)
    return [added[key] for key in keys]


def _add_image(database: pycolmap.Database, name: str, exif: Exif, camera: pycolmap.Camera, rig: int) -> int:
    image = pycolmap.Image(name=name, camera_id=camera.camera_id)
    image.image_id = database.write_image(image)
    frame = pycolmap.Frame(rig_id=rig)
    frame.add_data_id(image.data_id)
    database.write_frame(frame)
    if exif.position:
        system = pycolmap.PosePriorCoordinateSystem.WGS84
        database.write_pose_prior(
            pycolmap.PosePrior(corr_data_id=image.data_id, position=exif.position, coordinate_system=system)
        )
    return image.image_id


def write_database(
    path: AnyPath,
    names: Mapping[int, str],
    features: Features,
    verified: Iterable[Pair],
    matches: Callable[[Pair], bytes],
    *,
    same_camera: bool = False,
    progress: Progress = ignore_progress,
) -> dict[Pair, int]:
    """Write all of it or nothing. Returns each pair's inliers, which include those that tracks add."""
    path, rows = Path(os.path.realpath(path)), sorted(names, key=names.__getitem__)
    place = {row: at for at, row in enumerate(rows)}
    links = {
        (place[source], place[target]): dict(unpack(matches((source, target))))
        for source, target in verified
        if source in place and target in place
    }
    if not links:
        raise InputError("No two photos could be matched. Give photos of one scene, from views that overlap.")
    check_destination(path)
    progress("Joining matches into tracks", 0.0)
    photos = [_Photo.read(features(row)) for row in rows]
    strongest_first = _trusted(links, len(photos))
    observed = build_tracks([photo.points for photo in photos], {pair: links.pop(pair) for pair in strongest_first})
    points = [photo.stored(seen.points) for photo, seen in zip(photos, observed, strict=True)]
    options = pycolmap.TwoViewGeometryOptions()
    options.ransac.random_seed, options.ransac.min_num_trials, options.ransac.max_num_trials = 0, 10, RANSAC_TRIALS

    inliers = {}
    with tempfile.TemporaryDirectory(prefix=".", suffix=".partial", dir=path.parent) as folder:
        partial = Path(folder, "database.db")
        with pycolmap.Database.open(partial) as database, pycolmap.DatabaseTransaction(database):
            cameras, ids = _add_cameras(database, photos, same_camera), []
            for row, photo, camera, own in zip(rows, photos, cameras, points, strict=True):
                ids.append(_add_image(database, names[row], photo.exif, *camera))
                database.write_keypoints(ids[-1], own.astype(np.float32))
            for done, (source, target) in enumerate(sorted(strongest_first)):
                progress("Writing the database", done / len(strongest_first))
                found = shared(observed[source], observed[target]).astype(np.uint32)
                geometry = pycolmap.estimate_two_view_geometry(
                    cameras[source][0], points[source], cameras[target][0], points[target], found, options
                )
                if len(geometry.inlier_matches):
                    database.write_matches(ids[source], ids[target], found)
                    database.write_two_view_geometry(ids[source], ids[target], geometry)
                    inliers[rows[source], rows[target]] = len(geometry.inlier_matches)
        check_destination(path)
        partial.replace(path)
    return inliers
