"""What a build's planner is given, and what it says: the steps that can run now, and how far the whole has come."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from homolog.collection.plan import Upload
from homolog.core.errors import InputError, LimitError
from homolog_api.jobs.records import StepRecord
from homolog_worker.protocol import Problem

# A step that fails in one of these ways fails only its own file. Any other failure stops the build.
FAULTS_OF_A_FILE = (InputError.code, LimitError.code, "worker_lost", "time_limit")

type Facts = Mapping[str, Any]


class Dropped(NamedTuple):
    """An uploaded file."""

    path: PurePosixPath  # on the user's machine, as far as it was sent
    sha256: str

    @property
    def upload(self) -> Upload:
        return Upload(name=self.path.name, sha256=self.sha256)


class Wanted(NamedTuple):
    key: str  # a hash of what the step depends on, so that it is never done twice
    label: str
    inputs: Collection[str]  # hashes of uploads, and keys of finished steps
    options: dict[str, Any]


@dataclass(kw_only=True)
class Outline:
    table: dict[str, Any]  # the rows, and whatever else is shown
    stage: str = "failed"
    progress: float = 0
    steps: Sequence[Wanted] = ()
    error: Problem | None = None
    result: str | None = None  # the key of the last step, once it is done
    needed: set[str] = field(default_factory=set)  # the keys and hashes that are kept with the result
    is_provisional: bool = False  # planning again will say more


def outcomes(steps: Mapping[str, StepRecord]) -> dict[str, Facts]:
    """The facts of each step that succeeded, and the `error` of each that its file made fail."""
    blamed = {key: step.error for key, step in steps.items() if step.error and step.error.code in FAULTS_OF_A_FILE}
    done: dict[str, Facts] = {key: step.facts for key, step in steps.items() if step.status == "succeeded"}
    return done | {key: {"error": error.message} for key, error in blamed.items()}
