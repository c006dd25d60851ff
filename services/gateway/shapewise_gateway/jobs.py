"""``JobService``. The ledger and the store block, so their calls go to threads."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from itertools import islice
from typing import IO

from shapewise_api.v1 import jobs_pb2 as pb
from shapewise_core.contract.media_types import PROTOBUF
from shapewise_core.contract.operations import QUEUES, AnyMessage
from shapewise_core.contract.problems import error_of, problem
from shapewise_core.errors import (
    ConflictError,
    InvalidInputError,
    NotAcceptableError,
    NotFoundError,
    ShapewiseError,
    UnavailableError,
)
from shapewise_core.runtime import addresses
from shapewise_core.runtime.jobs import broker, submission
from shapewise_core.runtime.jobs.files import JobFiles
from shapewise_core.runtime.jobs.ledger import Ledger
from shapewise_core.runtime.jobs.record import JobRecord
from shapewise_core.runtime.store import Store

_FIRST_LOOK_SECONDS = 0.01
_SLOWEST_LOOK_SECONDS = 0.25
_CHUNK_BYTES = 1 << 20


class Jobs:
    """The gateway holds nothing of a job, so any gateway can answer for any job."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._ledger = Ledger(addresses.queue_url())
        self._app = broker.celery_app(addresses.queue_url())
        self.handlers: dict[str, Callable[[AnyMessage], Awaitable[AnyMessage]]] = {
            "submit": self.submit,
            "list": self.list,
            "get": self.get,
            "cancel": self.cancel,
        }

    async def submit(self, request: pb.SubmitJobRequest) -> pb.Job:
        def accept() -> pb.Job:
            record = submission.submit(request, self._store, self._ledger)
            broker.wake(self._app, record.queue)
            return record.message()

        return await asyncio.to_thread(accept)

    async def list(self, request: pb.ListJobsRequest) -> pb.ListJobsResponse:
        def page() -> pb.ListJobsResponse:
            records = self._ledger.newest_first(before=request.page_token)
            wanted = (record for record in records if request.state in ("", record.state))
            jobs = [record.message() for record in islice(wanted, request.page_size)]
            more = next(wanted, None) is not None
            return pb.ListJobsResponse(jobs=jobs, next_page_token=jobs[-1].id if more else "")

        return await asyncio.to_thread(page)

    async def get(self, request: pb.GetJobRequest) -> pb.Job:
        return (await self.record(request.id)).message()

    async def cancel(self, request: pb.CancelJobRequest) -> pb.Job:
        def stop() -> pb.Job:
            record = self._ledger.cancel(request.id)
            if record.holder is None:  # Otherwise its worker tidies up.
                JobFiles(self._store, record).delete_work()
            return record.message()

        return await asyncio.to_thread(stop)

    async def record(self, job_id: str) -> JobRecord:
        return await asyncio.to_thread(self._ledger.get, job_id)

    async def changes(self, record: JobRecord) -> AsyncIterator[pb.Job]:
        """The job as it is, and then each time it changes, until it ends."""
        yield (shown := record.message())
        pause = _FIRST_LOOK_SECONDS
        while not record.ended:
            await asyncio.sleep(pause)
            pause = min(pause * 1.2, _SLOWEST_LOOK_SECONDS)
            with suppress(UnavailableError):  # The job outlives a restart of Redis; so does this.
                record = await self.record(record.id)
            if (job := record.message()) != shown:
                yield (shown := job)

    async def run(self, request: AnyMessage) -> bytes:
        """Submit and wait. A caller that gives up cannot name the job, so it is cancelled."""
        wrapped = pb.SubmitJobRequest()
        wrapped.request.Pack(request)
        job = await self.submit(wrapped)
        try:
            async for _ in self.changes(await self.record(job.id)):
                pass
        except asyncio.CancelledError:
            with suppress(ShapewiseError):
                await self.cancel(pb.CancelJobRequest(id=job.id))
            raise
        record = await self.record(job.id)
        if not (media_type := getattr(request, "accept", "")):
            return await self.result(record, PROTOBUF)
        response_type, _ = record.result_types()
        return bytes(
            response_type(content=await self.result(record, media_type)).SerializeToString()
        )

    async def open_result(self, record: JobRecord, media_type: str) -> IO[bytes]:
        """The stored answer; `PROTOBUF` is the typed response. A failed job raises its error."""
        if record.error:
            raise error_of(problem(*record.error))
        if record.state != "succeeded":
            raise ConflictError(f"the job is {record.state}, so it has no result")
        _, renderings = record.result_types()
        if media_type not in (PROTOBUF, *renderings):
            raise NotAcceptableError(f"this job's result comes as {', '.join(renderings)}")
        files = JobFiles(self._store, record)
        with suppress(FileNotFoundError):
            return await asyncio.to_thread(self._store.open, files.result_key(record, media_type))
        with suppress(FileNotFoundError):
            why = await asyncio.to_thread(self._store.read, files.refusal_key(record, media_type))
            raise InvalidInputError(why.decode())
        raise NotFoundError("the job's result is no longer in the store")

    async def result(self, record: JobRecord, media_type: str) -> bytes:
        with await self.open_result(record, media_type) as file:
            return await asyncio.to_thread(file.read)

    async def served_queues(self) -> set[str] | None:
        """None while Redis does not answer."""
        with suppress(UnavailableError):
            return await asyncio.to_thread(self._ledger.served_queues)
        return None

    async def queue_lengths(self) -> dict[str, int]:
        with suppress(UnavailableError):
            return {
                name: await asyncio.to_thread(self._ledger.queue_length, name) for name in QUEUES
            }
        return {}

    def connect(self) -> None:
        """Pay for Celery's lazy imports now, and not in the first submission."""
        broker.wake(self._app, QUEUES[0])

    def close(self) -> None:
        self._app.close()
        self._ledger.close()


async def chunks(file: IO[bytes]) -> AsyncIterator[bytes]:
    """Read a file a part at a time, and close it."""
    with file:
        while chunk := await asyncio.to_thread(file.read, _CHUNK_BYTES):
            yield chunk
