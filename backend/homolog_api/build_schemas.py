"""The JSON of atlases and photo sets."""

from collections import Counter
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field

from homolog_api.jobs import atlases
from homolog_api.jobs.dispatcher import Dispatcher, Obstacle
from homolog_api.jobs.records import BuildRecord, Status
from homolog_api.schemas import Counts
from homolog_worker.protocol import API_PREFIX, Message, Problem
from homolog_worker.reports import Offer

Use = Literal["auto", "include", "exclude"]


class Output(Offer):
    url: str


class BuildInfo(Message):
    id: str
    created: datetime
    name: str = Field(description="That of the folder, or of the first file.")
    status: Status
    stage: str
    progress: float = Field(description="From 0 to 1.")
    error: Problem | None
    waiting_for: Obstacle | None = Field(description="What is down, absent or full, and so holds the work up.")
    can_retry: bool = Field(description="Whether `resume` would run anything.")
    counts: Counts

    @classmethod
    def of(cls, build: BuildRecord, dispatcher: Dispatcher) -> Self:
        state, running = build.state, dispatcher.records.running_steps(build.id)
        status = build.status
        if status == "running" or dispatcher.records.is_building(build.id):
            status = "running" if running or state.get("has_begun") else "queued"

        def current(row: dict[str, Any]) -> str:
            if row["status"] != "queued":
                return row["status"]
            return "running" if row["step"] in running else "queued" if status in ("queued", "running") else "cancelled"

        rows = [row | {"row": number, "status": current(row)} for number, row in enumerate(state.get("rows", ()))]
        details = cls._details(build, dispatcher, rows)
        counts = Counter[str](row["status"] for row in rows)
        counts["doubtful"] = sum(row["status"] == "succeeded" and row.get("is_doubtful", False) for row in rows)
        is_open = status in ("queued", "running")
        derived = {
            "status": status,
            "stage": state.get("stage") if build.status == "running" and state else status,
            "progress": state.get("progress", 0),
            "error": None if is_open else state.get("error"),
            "waiting_for": dispatcher.obstacle(not running, build.recipe["device"]) if is_open else None,
            "can_retry": status == "cancelled" or state.get("can_retry", False),
            "counts": counts,
            "rows": rows,
        }
        return cls.model_validate(vars(build) | derived | details)

    @staticmethod
    def _details(build: BuildRecord, dispatcher: Dispatcher, rows: list[dict[str, Any]]) -> dict[str, Any]:
        """A subclass's own fields. It may add to the rows too."""
        return {}


class Specimen(Message):
    row: int
    name: str
    status: Literal[Status, "excluded"]
    is_doubtful: bool
    quality: float | None
    is_mirrored: bool | None
    matched_shares: tuple[float, float] | None = Field(description="Of the atlas's surface and the specimen's.")
    message: str
    is_corrected: bool
    has_landmarks: bool
    is_used: bool = Field(description="Whether it is in the statistics.")
    use: Use
    job: str | None = Field(None, description="Its match, once it has been opened.")


class Atlas(BuildInfo):
    rows: list[Specimen] = Field(description="In the order of upload.")
    template: str | None
    vertices: int | None
    covariates: str | None
    ignored: list[str] = Field(description="Files that are neither specimens, their landmarks nor the covariates.")
    result: str | None = Field(description="Changes whenever the statistics do. Null until there are some.")
    downloads: list[Output]

    @staticmethod
    def _details(build: BuildRecord, dispatcher: Dispatcher, rows: list[dict[str, Any]]) -> dict[str, Any]:
        recipe, result, address = build.recipe, build.state.get("result"), f"{API_PREFIX}/atlases/{build.id}"
        for row, member in zip(rows, recipe["members"], strict=False):
            row["use"] = member["use"]
        for number, (*_, job) in atlases.standing_jobs(dispatcher.records, build).items():
            rows[number] |= {"job": job.id} | ({"status": job.status} if job.is_rerun and not job.has_ended else {})
        template, covariates = recipe["template"] or {}, recipe["covariates"] or {}
        downloads = [
            Output(format="bundle", label="Meshes, landmarks and statistics", suffix=".zip", url=f"{address}/bundle"),
            Output(format="atlas", label="The atlas, for homolog.load_atlas", suffix=".npz", url=f"{address}/result"),
        ]
        return {
            "template": template.get("name"),
            "vertices": recipe["vertices"],
            "covariates": covariates.get("name"),
            "ignored": recipe["ignored"],
            "result": result and result[:16] + covariates.get("sha256", "")[:16],
            "downloads": downloads if result else [],
        }


class UseChoice(Message):
    use: Use = Field(description="`auto` leaves out a specimen that does not seem to belong.")


class Covariate(Message):
    name: str
    kind: Literal["group", "number"]
    values: list[str | float | None]


class Unjoined(Message):
    specimens: list[str] = Field(description="Those that the table lacks.")
    rows: list[str] = Field(description="Those that name no specimen.")


class Statistics(Message):
    """Of the specimens that are used. Scores are given for the first 20 modes."""

    names: list[str]
    rows: list[int | None] = Field(description="Null for a specimen that has since been replaced.")
    centroid_sizes: list[float]
    distances_to_mean: list[float]
    scores: list[list[float]]
    shares: list[float] = Field(description="Of the variance, for each mode.")
    deviations: list[float]
    landmark_labels: list[str]
    covariates: list[Covariate]
    unjoined: Unjoined


class Group(Message):
    name: str
    count: int


class GroupPair(Message):
    first: str
    second: str
    distance: float
    p_value: float


class Comparison(Message):
    column: str
    kind: Literal["group", "number"]
    count: int
    r_squared: float
    f: float
    p_value: float
    permutations: int
    significant_share: float = Field(description="Of the vertices, after correction for multiple tests.")
    groups: list[Group]
    pairs: list[GroupPair]
    range: tuple[float, float] | None = Field(description="Of a number.")


class Photo(Message):
    row: int
    name: str = Field(description="Its path within the folder, as in the database.")
    status: Status
    message: str
    keypoints: int | None
    group: int | None = Field(description="Its connected part of the graph, 0 the largest. Null if it joins nothing.")


class PairChoice(Message):
    source: int = Field(ge=0, description="A row.")
    target: int = Field(ge=0)


class Pair(PairChoice):
    inliers: int


class PhotoSet(BuildInfo):
    rows: list[Photo] = Field(description="In the order of upload.")
    pairs: list[Pair] = Field(description="Those that are verified so far.")
    downloads: list[Output]

    @staticmethod
    def _details(build: BuildRecord, dispatcher: Dispatcher, rows: list[dict[str, Any]]) -> dict[str, Any]:
        address = f"{API_PREFIX}/photo-sets/{build.id}/result"
        database = Output(format="database", label="The database, for COLMAP's mapper", suffix=".db", url=address)
        return {"pairs": build.state.get("pairs", []), "downloads": [database] if build.state.get("result") else []}
