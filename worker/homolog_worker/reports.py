"""What a finished job says about itself."""

from typing import Any, Self

from pydantic import Field

from homolog.core.options import Kind
from homolog.core.results import Model, Wrap
from homolog.evaluation import ScoreSummary
from homolog.io.files import File
from homolog_worker.protocol import Message


class MatchSummary(Message):
    kind: Kind
    quality: float = Field(description="From 0 to 1: how well the inputs correspond as a whole.")
    is_doubtful: bool = False
    doubt: str = Field("", description="For a doubtful result, the cause and what to try.")
    notes: list[str]
    seconds: float
    source_count: int
    target_count: int
    matched: int
    dimensions: int
    matched_shares: tuple[float, float] | None = Field(None, description="Of the source's surface and the target's.")
    is_mirrored: bool | None = None
    missing_landmarks: list[str] | None = Field(None, description="In a batch, those that this target lacks.")
    candidate: str | None = None
    runner_up: str | None = None
    model: Model | None = None
    matrix: list[list[float]] | None = None
    source_size: tuple[int, int] | None = None
    target_size: tuple[int, int] | None = None


class Scores(Message):
    truth: str | None = Field(description="What the map was scored against; null for measures that need no truth.")
    measures: list[ScoreSummary]


class WrapSummary(Message):
    folded_share: float = Field(description="Of the source's faces, from 0 to 1.")
    mean_distance: float = Field(description="From the target's surface, in its units.")
    gap_share: float = Field(description="Of both surfaces, what lies far from the other.")
    warning: str = Field(description="A sentence, if the shapes are too unlike to wrap.")

    @classmethod
    def of(cls, wrap: Wrap) -> Self:
        return cls.model_validate(wrap, from_attributes=True)


class Regions(Message):
    """The vertices of each selector, as runs such as `0-99,120`."""

    source: dict[str, str]
    target: dict[str, str]


class Offer(Message):
    """A file that a finished job can give."""

    format: str
    label: str
    suffix: str


class Report(Message):
    summary: MatchSummary | None = None
    score: Scores | None = None
    wrap: WrapSummary | None = None
    notes: list[str] = Field(default=[], description="What an export lacks.")
    facts: dict[str, Any] = Field(
        default={}, description="What a step tells its build, or the release that made a row."
    )
    offers: list[Offer]


type Delivery = tuple[Report, dict[str, File]]  # the files go by role


class Manifest(Message):
    """What a worker delivers beside its files."""

    report: Report
    names: dict[str, str] = Field(description="The name of the file in each role, in the order they are sent.")
