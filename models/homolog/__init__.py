"""Correspondence between two meshes, point sets or images."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from homolog.collection.atlas_file import load_atlas as load_atlas
    from homolog.collection.batch import match_batch as match_batch
    from homolog.collection.build import atlas as atlas
    from homolog.collection.placing import place as place
    from homolog.core.errors import HomologError as HomologError
    from homolog.core.inputs import Keypoints as Keypoints
    from homolog.core.results import Result as Result
    from homolog.export.archive import load as load
    from homolog.io.landmarks import load_landmarks as load_landmarks
    from homolog.io.masks import load_mask as load_mask
    from homolog.matching.pipeline import match as match
    from homolog.matching.pipeline import prepare as prepare
    from homolog.multiview.folder import match_photos as match_photos
    from homolog.transfer.landmarks import carry_landmarks as carry_landmarks
    from homolog.transfer.morph import wrap as wrap
    from homolog.transfer.pins import load_pins as load_pins
    from homolog.transfer.values import carry as carry

__version__ = "0.3.0"

# Names load on first use, so that `homolog --help` and the API pay only for what they need.
_MODULE_OF = {
    "HomologError": "core.errors",
    "Keypoints": "core.inputs",
    "Result": "core.results",
    "atlas": "collection.build",
    "carry": "transfer.values",
    "carry_landmarks": "transfer.landmarks",
    "load": "export.archive",
    "load_atlas": "collection.atlas_file",
    "load_landmarks": "io.landmarks",
    "load_mask": "io.masks",
    "load_pins": "transfer.pins",
    "match": "matching.pipeline",
    "match_batch": "collection.batch",
    "match_photos": "multiview.folder",
    "place": "collection.placing",
    "prepare": "matching.pipeline",
    "wrap": "transfer.morph",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'homolog' has no attribute {name!r}")
    return getattr(import_module(f"homolog.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
