"""The durable Redis: every job's record, the queues, and which workers are alive.

The records are the truth. Each change is one transaction that also brings the queues and indexes
into line with the record, so a crash at any moment leaves them consistent.
"""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from shapewise_core.contract.operations import QUEUES
from shapewise_core.errors import ConflictError, NotFoundError, UnavailableError
from shapewise_core.runtime.jobs.record import Holder, JobRecord
from shapewise_core.settings import settings

LEASE_SECONDS = 5.0

_RECORD = "shapewise:job:"
_IDEMPOTENCY = "shapewise:idempotency:"
_QUEUE = "shapewise:queue:"  # Sorted set of claimable jobs, next first.
_LEASE = "shapewise:lease:"  # Expires unless its worker renews it.
_SERVED = "shapewise:served:"  # Expires unless some worker of that queue renews it.
_LISTED = "shapewise:jobs"  # Sorted set of ids, in order of creation.
_ENDED = "shapewise:ended"  # Sorted set of ids, by the time they ended.
_HELD = "shapewise:held"  # Hash from process to job.

_BEHIND_SINGLE_JOBS = 1e10  # Seconds added to an item's turn, so that a batch delays nobody.
_OFFER_SECONDS = 24 * 3600  # In case the job that made it dies without withdrawing it.
_UNFINISHED_SECONDS = 30 * 24 * 3600  # A job may wait and run for long before its keeping starts.
_AT_ONCE = 1000

Change = Callable[[JobRecord], object]
Result = TypeVar("Result")


class Ledger:
    """Safe to share among threads. Raises `UnavailableError` while Redis does not answer."""

    def __init__(self, url: str) -> None:
        self._redis: Any = Redis.from_url(
            url, socket_timeout=5, retry=Retry(NoBackoff(), 1), decode_responses=True
        )

    def close(self) -> None:
        self._redis.close()

    def add(self, record: JobRecord, idempotency_key: str = "") -> JobRecord:
        """Queue a new job; or return the one first submitted with this key."""
        key = _idempotency_slot(idempotency_key)

        def transaction(pipe: Any) -> JobRecord:
            # The second case is this very transaction, tried again because its answer was lost.
            if earlier := self.repeated(record, idempotency_key) or self.find(record.id):
                return earlier
            pipe.multi()
            _write(pipe, record)
            if idempotency_key:
                pipe.set(key, record.id, ex=int(settings().job_keep_seconds) + _UNFINISHED_SECONDS)
            return record

        return self._transact(transaction, key)

    def repeated(self, record: JobRecord, idempotency_key: str) -> JobRecord | None:
        """The job first submitted with this key, which must have had the same request."""
        with _reaching():
            job_id = idempotency_key and self._redis.get(_idempotency_slot(idempotency_key))
        earlier = self.find(job_id) if job_id else None
        if earlier and earlier.fingerprint != record.fingerprint:
            raise ConflictError(
                f"the idempotency key belongs to job {earlier.id}, whose request differs"
            )
        return earlier

    def find(self, job_id: str) -> JobRecord | None:
        with _reaching():
            return _parsed(self._redis.get(_RECORD + job_id))

    def get(self, job_id: str) -> JobRecord:
        """A job that a user submitted."""
        if (record := self.find(job_id)) is None or record.parent:
            raise NotFoundError("no job has that id; it may have expired")
        return record

    def newest_first(self, *, before: str = "") -> Iterator[JobRecord]:
        while True:
            with _reaching():
                ids = self._redis.zrevrangebylex(
                    _LISTED, f"({before}" if before else "+", "-", 0, 100
                )
            if not ids:
                return
            yield from self._records(ids)
            before = ids[-1]

    def items(self, batch: JobRecord) -> Iterator[JobRecord]:
        return self._records([batch.item_id(index) for index in range(batch.items)])

    def held(self) -> list[JobRecord]:
        """The jobs that some process is working on."""
        with _reaching():
            ids = self._redis.hvals(_HELD)
        return list(self._records(ids))

    def queue_length(self, queue: str) -> int:
        with _reaching():
            return int(self._redis.zcard(_QUEUE + queue))

    def backlog(self, queue: str) -> int:
        """`queue_length` without the items of batches."""
        with _reaching():
            return int(self._redis.zcount(_QUEUE + queue, 0, _BEHIND_SINGLE_JOBS))

    def list_length(self, name: str) -> int:
        """How many messages wait in one of the broker's lists, which live in the same Redis."""
        with _reaching():
            return int(self._redis.llen(name))

    def claim(self, queue: str, holder: Holder) -> JobRecord | None:
        """Take the next job. If the answer is lost, asking again gives the same one."""

        def take(record: JobRecord) -> None:
            if record.claimable:
                record.claim(holder)

        while True:
            with _reaching():
                held = self._redis.hget(_HELD, str(holder))
                ids = [held] if held else self._redis.zrange(_QUEUE + queue, 0, 0)
            if not ids:
                return None
            if (record := self.update(ids[0], take)) is None:  # An offer that was withdrawn.
                with _reaching():
                    self._redis.hdel(_HELD, str(holder))
                    self._redis.zrem(_QUEUE + queue, ids[0])
            elif record.holder == holder:
                return record

    def update(self, job_id: str, change: Change) -> JobRecord | None:
        """Apply `change` to the current record, atomically. It may be called more than once."""

        def transaction(pipe: Any) -> JobRecord | None:
            if (before := _parsed(pipe.get(_RECORD + job_id))) is None:
                return None
            change(record := before.model_copy())
            if record == before:
                return record
            parent = None
            if record.parent and not record.task and record.ended and not before.ended:
                pipe.watch(_RECORD + record.parent)
                parent = _parsed(pipe.get(_RECORD + record.parent))
            pipe.multi()
            if before.holder:
                pipe.hdel(_HELD, str(before.holder))
            _write(pipe, record)
            if parent and not parent.ended:
                parent.count_item()
                _write(pipe, parent)
            return record

        return self._transact(transaction, _RECORD + job_id)

    def update_attempt(self, claimed: JobRecord, change: Change) -> JobRecord | None:
        """`update`, unless the job has changed hands since it was `claimed`."""

        def if_still_held(record: JobRecord) -> None:
            if (record.attempt, record.holder) == (claimed.attempt, claimed.holder):
                change(record)

        return self.update(claimed.id, if_still_held)

    def add_items(self, claimed: JobRecord, files: Sequence[str]) -> None:
        """Queue an item for each file of a batch, and let go of the batch until they end."""

        def transaction(pipe: Any) -> None:
            batch = _parsed(pipe.get(_RECORD + claimed.id))
            if batch is None or batch.ended or batch.holder != claimed.holder:
                return
            pipe.multi()
            pipe.hdel(_HELD, str(batch.holder))
            batch.holder, batch.items, batch.stage = None, len(files), f"0 of {len(files)} files"
            _write(pipe, batch)
            for index, file in enumerate(files):
                _write(pipe, batch.item(index, file))

        self._transact(transaction, _RECORD + claimed.id)

    def cancel(self, job_id: str) -> JobRecord:
        """End a job now; its worker notices and stops. Cancelling twice is no error."""

        def stop(record: JobRecord) -> None:
            if not record.ended and not record.committed:
                record.end("cancelled")

        self.update(self.get(job_id).id, stop)
        if (record := self.get(job_id)).state != "cancelled":
            stands = f"has {record.state}" if record.ended else "is publishing its result"
            raise ConflictError(f"the job {stands}, so it cannot be cancelled")
        if record.items:
            with _reaching():
                self._redis.zrem(_QUEUE + record.queue, *map(record.item_id, range(record.items)))
            for item in self.held():
                if item.parent == record.id:
                    self.update(item.id, stop)
        return record

    def expired(self) -> Iterator[JobRecord]:
        """Some of the jobs that have been kept long enough."""
        with _reaching():
            cutoff = time.time() - settings().job_keep_seconds
            ids = self._redis.zrangebyscore(_ENDED, 0, cutoff, 0, _AT_ONCE)
        return (record for record in self._records(ids) if record.holder is None)

    def forget(self, record: JobRecord) -> None:
        ids = [record.id, *map(record.item_id, range(record.items))]
        with _reaching(), self._redis.pipeline() as pipe:
            pipe.unlink(*(_RECORD + job_id for job_id in ids))
            pipe.zrem(_QUEUE + record.queue, *ids)
            pipe.zrem(_LISTED, record.id).zrem(_ENDED, record.id).execute()

    def renew_lease(self, worker: str, queue: str) -> None:
        with _reaching(), self._redis.pipeline() as pipe:
            for key in (_LEASE + worker, _SERVED + queue):
                pipe.set(key, worker, px=int(LEASE_SECONDS * 1000))
            pipe.execute()

    def drop_lease(self, worker: str, queue: str) -> None:
        with _reaching():
            self._redis.delete(_LEASE + worker, _SERVED + queue)

    def has_lease(self, worker: str) -> bool:
        with _reaching():
            return bool(self._redis.exists(_LEASE + worker))

    def served_queues(self) -> set[str]:
        """The queues that have a live worker."""
        with _reaching():
            return {queue for queue in QUEUES if self._redis.exists(_SERVED + queue)}

    def _records(self, ids: Sequence[str]) -> Iterator[JobRecord]:
        for start in range(0, len(ids), _AT_ONCE):
            with _reaching():
                texts = self._redis.mget([_RECORD + key for key in ids[start : start + _AT_ONCE]])
            yield from (record for text in texts if (record := _parsed(text)))

    def _transact(self, transaction: Callable[[Any], Result], key: str) -> Result:
        with _reaching():
            result: Result = self._redis.transaction(transaction, key, value_from_callable=True)
        return result


def _idempotency_slot(key: str) -> str:
    return _IDEMPOTENCY + hashlib.sha256(key.encode()).hexdigest()


def _parsed(text: str | None) -> JobRecord | None:
    return None if text is None else JobRecord.model_validate_json(text)


def _write(pipe: Any, record: JobRecord) -> None:
    lifetime = _OFFER_SECONDS if record.task else None
    pipe.set(_RECORD + record.id, record.model_dump_json(exclude_none=True), ex=lifetime)
    if record.claimable:
        turn = record.created + (_BEHIND_SINGLE_JOBS if record.parent else 0)
        pipe.zadd(_QUEUE + record.queue, {record.id: turn})
    else:
        pipe.zrem(_QUEUE + record.queue, record.id)
    if record.holder:
        pipe.hset(_HELD, str(record.holder), record.id)
    if not record.parent:
        pipe.zadd(_LISTED, {record.id: 0})
        if record.finished:
            pipe.zadd(_ENDED, {record.id: record.finished})


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise UnavailableError(
            f"the job queue is down, or its disk is full ({type(error).__name__})"
        ) from error
