"""What a user would run instead, from two files to an answer. Each imports its library only when it is called."""

import logging
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from homolog.core.arrays import Floats
from homolog_lab.benchmarks.problems import Answer

SIFT_KEYPOINTS = 4000
SIFT_LONGEST_SIDE = 1600
SIFT_CONTRAST = 0.01
SIFT_FRAME = 6  # kornia's frame of a keypoint, in OpenCV's sizes
VOXELS_PER_SPREAD = 8
PROCRUSTES_STARTS = 24
PROCRUSTES_ROUNDS = 3


def pyfmaps(source: Path, target: Path) -> Answer:
    """Wave kernel signatures with the orientation term, then ZoomOut from 20 to 100 functions."""
    import trimesh
    from pyFM.functional import FunctionalMapping
    from pyFM.mesh import TriMesh

    def at_unit_area(path: Path) -> Any:
        mesh = trimesh.load_mesh(path, process=False)
        return TriMesh(np.asarray(mesh.vertices) * mesh.area**-0.5, np.asarray(mesh.faces))

    mapping = FunctionalMapping(at_unit_area(target), at_unit_area(source))  # its point map runs from second to first
    mapping.preprocess(descr_type="WKS", n_descr=100, subsample_step=5, k_process=128)
    mapping.fit(K=(20, 20), w_orient=1, w_descr=1, w_dcomm=0.1, w_lap=0.01)
    refined = mapping.zoomout_refine(step=5, nit=16)
    return Answer(mapping.get_p2p(refined))


def open3d_rigid(source: Path, target: Path, rescale: bool = False) -> Answer:
    """Open3D's global registration (FPFH, RANSAC, ICP), then nearest points."""
    import open3d as o3d

    tools: Any = o3d.pipelines.registration  # its type stubs leave out defaults

    def centred(path: Path) -> Floats:
        points = np.asarray(o3d.io.read_point_cloud(path).points)
        points = np.nan_to_num(points - np.nanmean(points, axis=0))
        return points / points.std() if rescale else points

    def described(points: Floats) -> tuple[Any, Any]:
        cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points)).voxel_down_sample(voxel)
        cloud.estimate_normals(o3d.geometry.KDTreeSearchParamHybrid(radius=2 * voxel, max_nn=30))
        cloud.orient_normals_towards_camera_location()
        return cloud, tools.compute_fpfh_feature(cloud, o3d.geometry.KDTreeSearchParamHybrid(5 * voxel, max_nn=100))

    moving, fixed = centred(source), centred(target)
    voxel = fixed.std() / VOXELS_PER_SPREAD
    reach = 1.5 * voxel
    clouds, features = zip(described(moving), described(fixed), strict=True)
    checkers = [tools.CorrespondenceCheckerBasedOnEdgeLength(), tools.CorrespondenceCheckerBasedOnDistance(reach)]
    o3d.utility.random.seed(0)
    with o3d.utility.VerbosityContextManager(o3d.utility.VerbosityLevel.Error):
        rough = tools.registration_ransac_based_on_feature_matching(
            *clouds, *features, mutual_filter=True, max_correspondence_distance=reach, checkers=checkers
        )
    fine = tools.registration_icp(*clouds, reach, rough.transformation).transformation
    return Answer(cKDTree(fixed).query(moving @ fine[:3, :3].T + fine[:3, 3])[1])


def procrustes(source: Path, target: Path) -> Answer:
    """From evenly spread turns of a 2D set, alternate Hungarian assignment with the best rotation for it."""

    def standardised(path: Path) -> Floats:
        points = np.loadtxt(path, delimiter=",", skiprows=1)
        points -= points.mean(0)
        return points / np.sqrt(np.mean(points**2))

    moving, fixed = standardised(source), standardised(target)
    least, index = np.inf, np.full(len(moving), -1)
    for angle in np.linspace(0, 2 * np.pi, PROCRUSTES_STARTS, endpoint=False):
        for _ in range(PROCRUSTES_ROUNDS):
            turned = moving @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
            squares = cdist(turned, fixed, "sqeuclidean")
            rows, columns = linear_sum_assignment(squares)
            (xx, xy), (yx, yy) = moving[rows].T @ fixed[columns]
            angle = np.arctan2(xy - yx, xx + yy)
        if (cost := squares[rows, columns].sum()) < least:
            least, index[:] = cost, -1
            index[rows] = columns
    return Answer(index)


def adalam(source: Path, target: Path) -> Answer:
    """OpenCV's RootSIFT, filtered by kornia's AdaLAM."""
    import torch
    from kornia.feature import laf_from_center_scale_ori, match_adalam

    def features(path: Path) -> tuple[Any, Any, Any, Any]:
        pixels: Any = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        shrink = min(1.0, SIFT_LONGEST_SIDE / max(pixels.shape))
        pixels = cv2.resize(pixels, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
        found, sift = cv2.SIFT.create(SIFT_KEYPOINTS, contrastThreshold=SIFT_CONTRAST).detectAndCompute(pixels, None)
        places = torch.tensor([key.pt for key in found])
        sizes, angles = torch.tensor([(SIFT_FRAME * key.size, -key.angle) for key in found]).T
        frames = laf_from_center_scale_ori(places[None], sizes.reshape(1, -1, 1, 1), angles.reshape(1, -1, 1))
        roots = torch.nn.functional.normalize(torch.from_numpy(sift), p=1).sqrt()
        return roots, frames, pixels.shape, (places.numpy() + 0.5) / shrink - 0.5

    descriptors, frames, sizes, places = zip(features(source), features(target), strict=True)
    rows, columns = match_adalam(*descriptors, *frames, hw1=sizes[0], hw2=sizes[1])[1].numpy().T
    index = np.full(len(places[0]), -1)
    index[rows] = columns
    return Answer(index, places[0], places[1][index])


class Peer(NamedTuple):
    match: Callable[[Path, Path], Answer]
    module: str

    def load(self) -> bool:
        """Import the library, so that no timing includes that, and say whether it is installed."""
        try:
            import_module(self.module)
        except ImportError as error:
            logging.getLogger(__name__).warning("A peer is left out: %s. Install homolog[peers].", error)
            return False
        return True


PEERS = {
    "pyfmaps": Peer(pyfmaps, "pyFM.functional"),
    "Open3D": Peer(open3d_rigid, "open3d"),
    "Open3D, rescaled": Peer(partial(open3d_rigid, rescale=True), "open3d"),
    "Procrustes": Peer(procrustes, "scipy"),
    "AdaLAM": Peer(adalam, "kornia.feature"),
}
