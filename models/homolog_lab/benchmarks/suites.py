"""The table of suites."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from homolog.core.errors import InputError
from homolog.core.options import Kind
from homolog_lab.benchmarks import datasets, metrics
from homolog_lab.benchmarks.datasets import Listing


class Scale(NamedTuple):
    """How to read a suite's numbers."""

    score: str
    error: str  # the axis of the cumulative curve
    curve_end: float
    has_failed: Callable[[float], bool]  # from a pair's score
    gross_error: float | None = None  # confidence should rank larger errors below the rest


GEODESIC = Scale("geodesic error ↓", "geodesic error (% of √area)", 20, lambda score: score > 10, 10)
TOOTH = Scale("landmark error, % of √area ↓", "landmark error (% of √area)", 20, lambda score: score > 10, 10)
SKULL = Scale("landmark RMSE, mm ↓", "landmark error (mm)", 1, lambda score: score > 1)
FEMUR = Scale("landmark error, mm ↓", "landmark error (mm)", 20, lambda score: score > 10)
PART = Scale("% right, or rightly unmatched ↑", "error (% of √area)", 20, lambda score: score < 50)
OVERLAP = PART._replace(score="overlap IoU, % ↑")
EXACT = Scale("% right ↑", "error (% of the diagonal)", 20, lambda score: score < 50, 10)
CLOSE = EXACT._replace(score="% within 2% of the diagonal ↑")
POSE = Scale("pose AUC@10° ↑", "pose error (degrees)", 10, lambda score: score < 50)
CORNERS = Scale("homography AUC@10 px ↑", "corner error (px)", 10, lambda score: score < 50)


class Suite(NamedTuple):
    kind: Kind
    place: str  # the data set's folder or file, inside the data folder
    listing: Callable[[Path], Listing]
    scale: Scale
    peer: str | None
    pairs: int = 40  # drawn at random from the listing

    def problems(self, folder: Path) -> Listing:
        if listing := self.listing(folder / self.place):
            return listing
        raise InputError(f"{folder / self.place} holds no pair of shapes. See docs/benchmarks.md for the layout.")


_pose = partial(datasets.photos, beside=("strecha_castle", "sacre_coeur"))
_bent = partial(datasets.fish, settings=("def_3", "def_4", "def_5"))
_cluttered = partial(datasets.fish, settings=("outlier_3", "outlier_4", "occlusion_4", "occlusion_5"))
_parts = partial(datasets.partial_smal, metric=metrics.percent_right_or_absent)
_overlaps = partial(datasets.partial_smal, metric=metrics.overlap_iou)
_PASCAL = "points/pf_pascal_test299.json"

SUITES = {
    "faust": Suite("meshes", "FAUST", datasets.faust, GEODESIC, "pyfmaps"),
    "faust-remeshed": Suite("meshes", "FAUST_r", datasets.with_corres, GEODESIC, "pyfmaps"),
    "faust-uneven": Suite("meshes", "FAUST_a", datasets.with_corres, GEODESIC, "pyfmaps"),
    "scape": Suite("meshes", "SCAPE_a", datasets.with_corres, GEODESIC, "pyfmaps"),
    "tosca": Suite("meshes", "TOSCA", datasets.tosca, GEODESIC, "pyfmaps", 28),
    "tosca-mixed": Suite("meshes", "TOSCA_nonIsometric", datasets.with_corres, GEODESIC, "pyfmaps"),
    "smal": Suite("meshes", "SMAL_r", datasets.with_corres, GEODESIC, "pyfmaps"),
    "objects": Suite("meshes", "SHREC07", datasets.shrec07, GEODESIC, "pyfmaps"),
    "objects-more": Suite("meshes", "SHREC07_more", datasets.shrec07, GEODESIC, "pyfmaps"),
    "skulls": Suite("meshes", "skulls", datasets.skulls, SKULL, "Open3D, rescaled", 12),
    "teeth": Suite("meshes", "teeth", datasets.teeth, TOOTH, "Open3D, rescaled"),
    "femur-sides": Suite("meshes", "VSD", datasets.femurs, FEMUR, "Open3D, rescaled"),
    "cuts": Suite("meshes", "SHREC16/cuts", datasets.shrec16, GEODESIC, None),
    "holes": Suite("meshes", "SHREC16/holes", datasets.shrec16, GEODESIC, None),
    "parts": Suite("meshes", "PARTIALSMAL", _parts, PART, None, 100),
    "parts-overlap": Suite("meshes", "PARTIALSMAL", _overlaps, OVERLAP, None, 100),
    "fused": Suite("meshes", "TOPKIDS", datasets.topkids, GEODESIC, "pyfmaps", 25),
    "clouds": Suite("meshes", "FAUST_cloud", datasets.faust_clouds, GEODESIC, None),
    "scans": Suite("meshes", "points/stanford_dragon_stand.npz", datasets.dragon_scans, CLOSE, "Open3D", 45),
    "pascal": Suite("points", _PASCAL, partial(datasets.pascal, turn=False), EXACT, "Procrustes", 299),
    "pascal-turned": Suite("points", _PASCAL, partial(datasets.pascal, turn=True), EXACT, "Procrustes", 299),
    "house": Suite("points", "points/cmu_house.npy", datasets.house, EXACT, "Procrustes", 560),
    "fish-bent": Suite("points", "points/fish.npz", _bent, EXACT, "Procrustes", 100),
    "fish-cluttered": Suite("points", "points/fish.npz", _cluttered, EXACT, "Procrustes", 100),
    "pose": Suite("images", "images/strecha_fountain", _pose, POSE, "AdaLAM", 140),
    "pose-turned": Suite("images", "images/strecha_fountain", partial(_pose, turn=True), POSE, "AdaLAM", 140),
    "homography": Suite("images", "images/oxford", datasets.photos, CORNERS, "AdaLAM"),
}
OWN_FOLDER = Suite("meshes", ".", datasets.with_corres, GEODESIC, "pyfmaps")


def choose_suites(folder: Path, names: Sequence[str]) -> dict[str, Suite]:
    """Those named, singly or by kind. With no names: the folder itself if it has off/, else every suite it holds."""
    for name in names:
        if name in SUITES and not (folder / SUITES[name].place).exists():
            raise InputError(f"The suite {name} needs {folder / SUITES[name].place}, which does not exist.")
    if not names and (folder / "off").is_dir():
        return {f"{folder.resolve().name}/": OWN_FOLDER}
    chosen = {
        name: suite
        for name, suite in SUITES.items()
        if (not names or name in names or suite.kind in names) and (folder / suite.place).exists()
    }
    if not chosen:
        raise InputError(f"{folder} holds neither off/ and corres/ nor those data sets. See docs/benchmarks.md.")
    return chosen
