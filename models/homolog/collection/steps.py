"""Run one step of an atlas: files in, one file and a summary out."""

from collections.abc import Callable
from dataclasses import replace
from threading import Lock
from typing import Any

from homolog.collection.assembly import assemble
from homolog.collection.checking import check_fit, is_symmetric
from homolog.collection.fits import Fit
from homolog.collection.fitting import fit_specimen
from homolog.collection.model import Model
from homolog.collection.plan import STAND_IN, Step
from homolog.collection.reference import describe_shape, mean_mesh, seed_mesh
from homolog.core.errors import HomologError, WeightsError
from homolog.core.inputs import Mesh
from homolog.core.progress import Progress, ignore_progress
from homolog.io.files import File
from homolog.io.meshes.ply import write_ply
from homolog.io.reading import read_mesh
from homolog.matching.pipeline import Prepared, prepare, versions

type Fetch = Callable[[str], bytes]
type Output = tuple[bytes, dict[str, Any]]

_kept: dict[str, tuple[str, Any]] = {}  # by role, the last input that every specimen shares, and what was made of it
_keeping = Lock()


class _CallersError(Exception):
    """Carries a failure of the caller's own past the handler that blames the specimen."""


class _Work:
    def __init__(self, step: Step, fetch: Fetch, progress: Progress) -> None:
        self.step, self.settings, self._fetch, self._progress = step, step.settings, fetch, progress

    def data(self, role: str) -> bytes:
        try:
            return self._fetch(self.step.inputs[role])
        except Exception as error:
            raise _CallersError from error

    def progress(self, stage: str, done: float) -> None:
        try:
            self._progress(stage, done)
        except Exception as error:
            raise _CallersError from error

    def mesh(self) -> Mesh:
        return read_mesh(File(STAND_IN + self.settings["suffix"], self.data("file")))

    def specimen(self) -> Prepared:
        return Prepared(self.mesh())

    def shared[T](self, role: str, make: Callable[[bytes], T]) -> T:
        with _keeping:
            if role not in _kept or _kept[role][0] != self.step.inputs[role]:
                _kept[role] = self.step.inputs[role], make(self.data(role))
            return _kept[role][1]

    def reference(self) -> Prepared:
        return self.shared("reference", lambda data: prepare(read_reference(data), kind="meshes"))

    def fits(self) -> list[Fit]:
        return [Fit.from_bytes(self.data(role)) for role in sorted(filter(str.isdigit, self.step.inputs), key=int)]

    def options(self) -> dict[str, Any]:
        return {name: value for name, value in self.settings.items() if name != "suffix"}


def read_reference(data: bytes) -> Mesh:
    return read_mesh(File("reference.ply", data))


def _mesh_output(mesh: Mesh) -> Output:
    return write_ply(mesh.points, mesh.faces), {"vertices": len(mesh.points)}


def _run(work: _Work) -> Output:
    settings = work.settings
    match work.step.kind:
        case "describe":
            return b"", describe_shape(work.mesh())
        case "seed":
            return _mesh_output(seed_mesh(work.mesh(), settings["vertices"], settings["is_template"]))
        case "reference":
            return _mesh_output(mean_mesh(read_reference(work.data("reference")), work.fits(), settings["is_kept"]))
        case "model":
            model = Model.of(work.fits(), read_reference(work.data("reference")).faces)
            has_no_side = is_symmetric(work.reference(), model.spacing, **work.options())
            return replace(model, is_symmetric=has_no_side).to_bytes(), {}
        case "assemble":
            return assemble(settings, work.data, versions("meshes"))
        case "draft" | "fit":
            fit = fit_specimen(work.reference(), work.specimen(), work.progress, **work.options())
        case "check":
            fit, model = Fit.from_bytes(work.data("fit")), work.shared("model", Model.from_bytes)
            fit = check_fit(fit, model, work.reference, work.specimen, work.progress, **work.options())
    return fit.to_bytes(), fit.summary()


def run_step(step: Step, fetch: Fetch, progress: Progress = ignore_progress) -> Output:
    """An unusable file gives the summary `{"error": ...}`. What `fetch` or `progress` raises passes on."""
    try:
        return _run(_Work(step, fetch, progress))
    except _CallersError as error:
        raise error.__cause__ or error from None
    except WeightsError, OSError, MemoryError:
        raise  # no fault of the file's
    except HomologError as error:
        return b"", {"error": str(error)}
    except Exception as error:
        if "file" not in step.inputs:
            raise
        return b"", {"error": f"{STAND_IN}{step.settings['suffix']} failed: {error!r}"}
