"""What the API and its workers say to each other."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

API_PREFIX = "/api/v1"
HEARTBEAT_SECONDS = 0.5

Task = Literal["match", "score", "transfer", "export", "check", "atlas", "photos"]  # the last two are steps of a build

# A job's files go by role.
SIDES = ("source", "target")
LANDMARKS = "landmarks"  # on the source, in a batch
FIELD = "field"  # what a transfer carries
RESULT = "result"  # the NPZ of a match: its output, and an input of its follow-ups. Also the output of a step
VIEW = "view"  # the arrays that show a score
MORPH_VIEW = "morph-view"  # the arrays that show the wrap
REGIONS = "regions"  # what a mask can name
THUMBNAIL = "thumbnail"  # of a photo in a set
TRUTH = ("truth", "second-truth")


class Message(BaseModel):
    # Fields with defaults are always sent, and clients generated from OpenAPI should know it.
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Problem(Message):
    code: str = Field(description="Stable, for programs.")
    message: str = Field(description="A sentence for the user.")


class Assignment(Message):
    job: str
    task: Task
    options: dict[str, Any]
    inputs: dict[str, str] = Field(description="The name of the file in each role.")
    blobs: dict[str, str] = Field(description="For each role, a text that names that content and no other.")


class Step(Message):
    stage: str = Field(max_length=200)
    done: float = Field(ge=0, le=1)


class Heartbeat(Message):
    worker: str = Field(max_length=200)
    version: str = Field(max_length=200)
    ready: bool = Field(description="False until the models are loaded and the broker has answered.")
    has_gpu: bool
    tickets: list[str] = Field(description="The attempts that are running here.")


class Orders(Message):
    stop: list[str] = Field(description="Tickets whose job was cancelled, deleted or ran out of time.")
    jobs_are_waiting: bool
