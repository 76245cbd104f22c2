"""From a folder of photos to a database, on this machine."""

import os
import tempfile
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from homolog.core.errors import InputError
from homolog.core.limits import check_limit
from homolog.core.options import Options, make_options
from homolog.core.progress import Progress, ignore_progress, part_of
from homolog.io.files import AnyPath, load_file, suffix_of
from homolog.io.reading import SUFFIXES
from homolog.multiview.database import check_destination, write_database
from homolog.multiview.features import check_photo_name, find_features
from homolog.multiview.graph import MAX_PHOTOS, Pair, groups
from homolog.multiview.matches import match_pairs
from homolog.multiview.pairs import choose_pairs
from homolog.networks.device import choose_device
from homolog.networks.threads import in_parallel

EXTRACTED_SHARE, MATCHED_SHARE = 0.3, 0.95  # of the time, when those steps end


@dataclass(frozen=True)
class PhotoSet:
    """What the database holds. A photo's name is its path within the folder."""

    names: tuple[str, ...]
    pairs: dict[tuple[str, str], int]  # the inliers of each verified pair
    groups: tuple[tuple[str, ...], ...]  # photos that pairs connect, the largest group first
    isolated: tuple[str, ...]  # photos that join nothing
    skipped: dict[str, str]  # why each other file was left out


def _list_files(folder: Path, database: Path) -> list[str]:
    """With those of its subfolders, but for hidden ones."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Name the folder that holds the photos.")

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be opened: {error.strerror}.") from error

    paths = []
    for parent, folders, files in folder.walk(on_error=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths += [parent / name for name in files if not name.startswith(".")]
    check_limit(str(folder), sum(suffix_of(path.name) in SUFFIXES["images"] for path in paths), MAX_PHOTOS, "photos")
    own = os.path.realpath(database)
    return sorted(path.relative_to(folder).as_posix() for path in paths if os.path.realpath(path) != own)


def _extract(folder: Path, name: str, keypoints: int, features: Path) -> str:
    """Why the file is skipped, if it is."""
    legible = os.fsencode(name).decode(errors="replace")
    try:
        check_photo_name(legible)
        if legible != name:
            raise InputError(f"The name {legible} is not in UTF-8, which COLMAP needs. Rename it.")
        features.write_bytes(find_features(load_file(folder / name)._replace(name=name), keypoints))
    except InputError as error:
        return str(error)
    return ""


def _summary(names: dict[int, str], inliers: dict[Pair, int], skipped: dict[str, str]) -> PhotoSet:
    members: dict[int | None, tuple[str, ...]] = {}
    for row, group in groups(names, inliers).items():
        members[group] = (*members.get(group, ()), names[row])
    isolated = members.pop(None, ())
    pairs = {(names[source], names[target]): count for (source, target), count in inliers.items()}
    return PhotoSet(tuple(names.values()), pairs, tuple(members[at] for at in range(len(members))), isolated, skipped)


def match_photos(
    folder: AnyPath,
    database: AnyPath,
    *,
    same_camera: bool = False,
    keypoints: int = Options.keypoints,
    device: str = "auto",
    progress: Progress = ignore_progress,
) -> PhotoSet:
    """Match the photos in a folder and its subfolders, and write a database that COLMAP's mapper runs on.

    Photos of one size share a camera if EXIF names the same model and focal length, or with `same_camera`.
    An earlier database is replaced only once the new one is complete.
    """
    options, folder, database = make_options({"keypoints": keypoints, "device": device}), Path(folder), Path(database)
    choose_device(options.device)
    files = _list_files(folder, database)
    check_destination(database)
    # Beside the database, since the system's temporary folder may be small or in memory.
    with tempfile.TemporaryDirectory(prefix=".", suffix=".partial", dir=database.parent) as scratch:

        def stored(*rows: int) -> Path:
            return Path(scratch, "-".join(map(str, rows)))

        def features(row: int) -> bytes:
            return stored(row).read_bytes()

        names, skipped = {}, {}
        jobs = (partial(_extract, folder, name, options.keypoints, stored(row)) for row, name in enumerate(files))
        with closing(in_parallel(jobs)) as reasons:
            for row, reason in enumerate(reasons):
                progress("Finding keypoints", EXTRACTED_SHARE * (row + 1) / len(files))
                if reason:
                    skipped[files[row]] = reason
                else:
                    names[row] = files[row]
        if len(names) < 2 and skipped:
            raise InputError(f"{folder} has fewer than 2 photos that can be read. {next(iter(skipped.values()))}")

        tried: dict[Pair, int] = {}
        matching, done = part_of(progress, EXTRACTED_SHARE, MATCHED_SHARE), 0.0
        while pairs := choose_pairs(names, features, tried):
            total = len(tried) + len(pairs)
            with closing(match_pairs(pairs, features, options.device)) as outcomes:
                for pair, count, data in outcomes:
                    tried[pair] = count
                    stored(*pair).write_bytes(data)
                    matching("Matching pairs", done := max(done, len(tried) / total))
        inliers = write_database(
            database,
            names,
            features,
            filter(tried.get, tried),
            lambda pair: stored(*pair).read_bytes(),
            same_camera=same_camera,
            progress=part_of(progress, MATCHED_SHARE, 1),
        )
    return _summary(names, inliers, skipped)
