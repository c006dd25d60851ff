"""One job's record, and the changes that its state can go through."""

import secrets
import time
from typing import Literal, Self

from pydantic import BaseModel, Field

from shapewise_api.v1 import jobs_pb2
from shapewise_core.contract.operations import AnyMessage, catalogue
from shapewise_core.contract.problems import problem
from shapewise_core.errors import ShapewiseError
from shapewise_core.settings import settings

MAX_CRASHES = 3

State = Literal["queued", "running", "succeeded", "failed", "cancelled"]


def new_id() -> str:
    """Unguessable, and sorting in order of creation."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(9)}"


class Holder(BaseModel, frozen=True):
    """The process that runs a job."""

    worker: str
    pid: int

    def __str__(self) -> str:
        return f"{self.worker}:{self.pid}"


class JobRecord(BaseModel):
    """Stored as JSON. A batch has a record of its own, and one for each file (an item)."""

    format: Literal[1] = 1
    id: str
    operation: str
    queue: str
    fingerprint: str = ""
    """Of the request, to tell a retry from another use of the same idempotency key."""

    state: State = "queued"
    holder: Holder | None = None
    attempt: int = 0
    """Counts claims. A process whose number is no longer this one can change nothing."""
    crashes: int = 0
    committed: bool = False
    """It has begun a lasting change, and can no longer be cancelled."""
    progress: float = 0.0
    stage: str = ""
    seconds_left: float | None = None
    error: tuple[int, str] | None = None
    """HTTP status and detail."""

    created: float = Field(default_factory=time.time)
    started: float | None = None
    finished: float | None = None

    batch: bool = False
    items: int = 0
    items_ended: int = 0
    parent: str = ""
    file: str = ""
    """Of an item: its name in the zip. Of an offer: the spread that it belongs to."""
    task: str = ""
    """Set on an offer: one item of a running job's `tasks.spread`, for any idle worker."""

    @property
    def ended(self) -> bool:
        return self.finished is not None

    @property
    def claimable(self) -> bool:
        """A batch is claimed twice: to list its items, and to pack their outputs."""
        return not self.ended and self.holder is None and self.items_ended == self.items

    def result_types(self) -> tuple[type[AnyMessage], tuple[str, ...]]:
        return catalogue()[self.operation].result_types(batch=self.batch)

    def item_id(self, index: int) -> str:
        return f"{self.id}.{index:06}"

    def item(self, index: int, file: str) -> Self:
        return type(self)(
            id=self.item_id(index),
            operation=self.operation,
            queue=self.queue,
            created=self.created,
            parent=self.id,
            file=file,
        )

    def offer(self, task: str, spread: str, index: int) -> Self:
        update = {"id": f"{self.id}.{spread}-{index}", "task": task}
        return self.item(index, spread).model_copy(update=update)

    def claim(self, holder: Holder) -> None:
        self.state, self.holder = "running", holder
        self.attempt += 1
        self.started = self.started or time.time()

    def end(self, state: State, error: ShapewiseError | None = None) -> None:
        self.state, self.finished, self.seconds_left = state, time.time(), None
        if state == "succeeded":
            self.progress, self.stage = 1.0, ""
        if error is not None:
            self.error = error.http_status, problem(error.http_status, str(error)).detail

    def hand_back(self) -> None:
        """Its process stopped through no fault of the job."""
        self.holder, self.seconds_left = None, None
        if not self.ended:
            self.state = "queued"

    def crash(self, cause: str) -> None:
        """Its process died."""
        self.hand_back()
        if not self.ended:
            self.crashes += 1
            if self.crashes >= MAX_CRASHES:
                during = f" during '{self.stage}'" if self.stage else ""
                detail = f"the worker died on each of {MAX_CRASHES} attempts, last{during}: {cause}"
                self.end("failed", ShapewiseError(detail))

    def count_item(self) -> None:
        """One more of a batch's items has ended."""
        self.items_ended += 1
        self.progress = self.items_ended / (self.items + 1)
        self.stage = f"{self.items_ended} of {self.items} files"
        elapsed = time.time() - (self.started or self.created)
        self.seconds_left = elapsed * (self.items - self.items_ended) / self.items_ended

    def message(self) -> jobs_pb2.Job:
        """What users see of it."""
        job = jobs_pb2.Job(
            **self.model_dump(
                include={"id", "operation", "state", "progress", "stage", "seconds_left"}
            ),
            error=problem(*self.error) if self.error else None,
            crashes=self.crashes,
            batch=self.batch,
        )
        expires = self.finished and self.finished + settings().job_keep_seconds
        for stamp, seconds in (
            (job.created, self.created),
            (job.started, self.started),
            (job.finished, self.finished),
            (job.expires, expires),
        ):
            if seconds is not None:
                stamp.FromMicroseconds(int(seconds * 1e6))
        return job
