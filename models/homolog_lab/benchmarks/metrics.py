"""The score of one pair, as each field defines it."""

from typing import NamedTuple

import cv2
import numpy as np

from homolog.core.arrays import Floats, Ints
from homolog.core.inputs import Mesh, PointSet
from homolog.evaluation.geodesics import surface_area
from homolog.evaluation.measures import charge_misses, diagonal, distance_errors, geodesic_errors
from homolog.geometry.two_views import warp
from homolog.geometry.vectors import length, unit
from homolog_lab.benchmarks.problems import Marks

CLOSE_ENOUGH = 2.0  # percent of the diagonal
SAME_REGION = 10.0  # percent of √area
AUC_LIMIT = 10.0  # degrees for a pose, pixels for a homography
FAILED = 180.0  # the error when no model can be fitted
POSE_FITS = 5  # a robust fit depends on the order of the matches
POSE_THRESHOLD = 1 / 1600  # of the source's longer side
HOMOGRAPHY_THRESHOLD = 3.0  # pixels


def mean_geodesic(target: Mesh | PointSet, found: Ints, expected: Ints) -> tuple[float, Floats]:
    assert isinstance(target, Mesh)
    errors = charge_misses(geodesic_errors(target, found, expected))
    return float(errors.mean()), errors


def mean_distance(target: Mesh | PointSet, found: Ints, expected: Ints) -> tuple[float, Floats]:
    """In the target's own units."""
    errors = charge_misses(distance_errors(target.points, found, expected)) * diagonal(target.points) / 100
    return float(errors.mean()), errors


def rms_distance(target: Mesh | PointSet, found: Ints, expected: Ints) -> tuple[float, Floats]:
    errors = mean_distance(target, found, expected)[1]
    return float(np.sqrt(np.mean(errors**2))), errors


def percent_exact(target: Mesh | PointSet, found: Ints, expected: Ints) -> tuple[float, Floats]:
    return 100 * float(np.mean(found == expected)), charge_misses(distance_errors(target.points, found, expected))


def percent_close(target: Mesh | PointSet, found: Ints, expected: Ints) -> tuple[float, Floats]:
    errors = charge_misses(distance_errors(target.points, found, expected))
    return 100 * float(np.mean(errors < CLOSE_ENOUGH)), errors


def percent_right_or_absent(target: Mesh | PointSet, found: Ints, expected: Ints) -> tuple[float, Floats]:
    """Errors are straight, in percent of √area. Giving no partner where there is none is no error."""
    assert isinstance(target, Mesh)
    gaps = 100 * length(target.points[found] - target.points[expected]) / np.sqrt(surface_area(target))
    errors = charge_misses(np.select([found == expected, np.minimum(found, expected) < 0], [0, np.inf], gaps))
    return 100 * float(np.mean(errors < SAME_REGION)), errors


def overlap_iou(target: Mesh | PointSet, found: Ints, expected: Ints) -> tuple[float, Floats]:
    both, either = (np.sum(pick(found, expected) >= 0) for pick in (np.minimum, np.maximum))
    return 100 * float(both / either if either else 1), percent_right_or_absent(target, found, expected)[1]


class Cameras(NamedTuple):
    """A point X in the source camera's frame is at rotation · X + translation in the target's."""

    source: Floats  # (3, 3) intrinsics
    target: Floats
    rotation: Floats
    translation: Floats


def pose_auc(cameras: Cameras, source: Floats, target: Floats, size: tuple[int, int]) -> Marks:
    rays = np.stack([warp(np.linalg.inv(cameras.source), source), warp(np.linalg.inv(cameras.target), target)])
    threshold = POSE_THRESHOLD * max(size) * 2 / (cameras.source[0, 0] + cameras.target[0, 0])
    rng = np.random.default_rng(0)
    return _auc([_pose_error(cameras, rng.permutation(rays, axis=1), threshold) for _ in range(POSE_FITS)])


def _pose_error(cameras: Cameras, rays: Floats, threshold: float) -> float:
    """The larger of the angles, in degrees, by which the rotation and the baseline (up to sign) are off."""
    if rays.shape[1] < 8:
        return FAILED
    source, target = np.ascontiguousarray(rays)
    fit = cv2.findEssentialMat(
        source, target, np.eye(3), method=cv2.USAC_MAGSAC, prob=0.9999, threshold=threshold, maxIters=5000
    )
    if fit[0] is None:
        return FAILED
    rotation, baseline = cv2.recoverPose(fit[0][:3], source, target, np.eye(3), mask=fit[1])[1:3]
    cosines = (np.sum(rotation * cameras.rotation) - 1) / 2, abs(baseline.ravel() @ unit(cameras.translation.ravel()))
    return float(np.degrees(np.arccos(np.clip(cosines, -1, 1).min())))


def homography_auc(truth: Floats, source: Floats, target: Floats, size: tuple[int, int]) -> Marks:
    """From the mean distance between the source's corners under the fitted homography and under the true one."""
    fitted = None if len(source) < 4 else cv2.findHomography(source, target, cv2.USAC_MAGSAC, HOMOGRAPHY_THRESHOLD)[0]
    corners = np.array([(x, y) for x in (0, size[0]) for y in (0, size[1])], float)
    if fitted is None:
        return _auc([FAILED])
    return _auc([float(length(warp(np.asarray(fitted, float), corners) - warp(truth, corners)).mean())])


def _auc(errors: list[float]) -> Marks:
    """The mean of these scores over many pairs is the area under their cumulative curve, up to the limit."""
    return Marks(100 * float(np.mean(1 - np.minimum(errors, AUC_LIMIT) / AUC_LIMIT)), np.array(errors))
