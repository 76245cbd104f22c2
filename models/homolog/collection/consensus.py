"""Landmarks from any number of specimens, combined and carried to all."""

from dataclasses import dataclass, field, replace

import numpy as np

from homolog.core.arrays import Bools, Floats, Ints
from homolog.core.errors import InputError
from homolog.core.inputs import Mesh
from homolog.io.landmarks import Landmarks
from homolog.transfer.landmarks import anchor_landmarks
from homolog.transfer.pins import label_keys


@dataclass(frozen=True, eq=False)
class Consensus:
    """Where each of D specimens has each of L landmarks on the atlas's mesh."""

    scheme: Landmarks  # the labels, curves, format and frame
    donors: Ints  # (D,) rows of the atlas; -1 for a template
    given: Floats  # (D, L, 3) in each donor's own frame; NaN where it has none
    corners: Ints  # (D, L, 3)
    weights: Floats  # (D, L, 3) NaN where it has none

    def on(self, points: Floats, present: Bools) -> tuple[Floats, Floats]:
        """(L, 3) the mean of the donors' places on that specimen, and (L,) their standard deviation about it.

        A landmark is NaN where the specimen lacks that part, and its spread where only one donor has it.
        """
        places = np.einsum("dlc,dlcx->dlx", np.nan_to_num(self.weights), points[self.corners])
        is_given = np.isfinite(self.weights[..., 0])
        counts = is_given.sum(axis=0)
        mean = places.sum(axis=0) / counts.clip(1)[:, None]
        squares = (((places - mean) ** 2).sum(axis=2) * is_given).sum(axis=0)
        is_there = np.nansum(self.weights * present[self.corners], axis=(0, 2)) > 0.5 * counts
        spread = np.where(is_there & (counts > 1), np.sqrt(squares / (counts - 1).clip(1)), np.nan)
        return np.where(is_there[:, None], mean, np.nan), spread


@dataclass
class Donors:
    """Gathers the specimens' landmarks, one at a time."""

    scheme: Landmarks
    found: list[tuple[int, Floats, Ints, Floats]] = field(default_factory=list)

    def add(self, row: int, wrapped: Mesh, landmarks: Landmarks) -> None:
        landmarks = _in_order_of(self.scheme, landmarks)
        anchors = anchor_landmarks(wrapped, landmarks)
        self.found.append((row, landmarks.in_frame_of(wrapped), anchors.corners, anchors.weights))

    def consensus(self) -> Consensus | None:
        return Consensus(self.scheme, *map(np.array, zip(*self.found, strict=True))) if self.found else None


def _in_order_of(scheme: Landmarks, landmarks: Landmarks) -> Landmarks:
    """By label, if each is one of the scheme's. Otherwise by order, as Slicer labels them after their specimen."""
    wanted, own = label_keys(scheme.labels), label_keys(landmarks.labels)
    is_numbered = own == [str(number + 1) for number in range(len(own))]
    if len(set(own)) == len(own) and len(set(wanted)) == len(wanted) and set(own) <= set(wanted) and not is_numbered:
        points = np.full((len(wanted), landmarks.points.shape[1]), np.nan)
        points[[wanted.index(label) for label in own]] = landmarks.points
        return replace(landmarks, points=points, labels=scheme.labels)
    if len(own) != len(wanted):
        raise InputError(
            f"{landmarks.name} has {len(own)} landmarks and {scheme.name} has {len(wanted)}. "
            "Give them the same landmarks in the same order, or the same labels."
        )
    return landmarks
