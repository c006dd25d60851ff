"""What a worker's child process does with the jobs it claims."""

import os
import time
from contextlib import ExitStack

from celery import Celery
from structlog.contextvars import bound_contextvars

from shapewise_api.v1.jobs_pb2 import Problem
from shapewise_core.compute import checkpoints, progress, tasks
from shapewise_core.contract.media_types import PROTOBUF, ZIP
from shapewise_core.contract.operations import AnyMessage, Operation
from shapewise_core.contract.problems import problem
from shapewise_core.errors import InvalidInputError, ShapewiseError, StoreUnavailableError
from shapewise_core.media.archives import Archive
from shapewise_core.runtime import batches
from shapewise_core.runtime.execution import execute
from shapewise_core.runtime.jobs.broker import wake
from shapewise_core.runtime.jobs.files import JobFiles
from shapewise_core.runtime.jobs.ledger import Ledger
from shapewise_core.runtime.jobs.record import Holder, JobRecord
from shapewise_core.runtime.jobs.submission import unpack
from shapewise_core.runtime.logs import log, presentable
from shapewise_core.runtime.service import Surroundings
from shapewise_core.runtime.store import Store
from shapewise_workers.attempt import Attempt, patiently
from shapewise_workers.sharing import Sharing, run_offer

_MOST_WOKEN = 32  # For a larger fleet, each worker's warden wakes its own.
_OUTAGE_SECONDS = 1.0


class Runner:
    """Runs the jobs of one worker process."""

    def __init__(self, worker: str, app: Celery, ledger: Ledger, store: Store) -> None:
        self._holder = Holder(worker=worker, pid=os.getpid())
        self._app = app
        self._ledger = ledger
        self._store = store
        # Reading a large zip's directory again for each item would make a batch quadratic.
        self._open_batch: tuple[str, Operation, AnyMessage, Archive] | None = None
        self._batch_files = ExitStack()

    def drain(self, queue: str) -> None:
        """Claim and run jobs until none is waiting."""
        try:
            while claimed := patiently(lambda: self._ledger.claim(queue, self._holder)):
                with bound_contextvars(job=claimed.id, attempt=claimed.attempt):
                    self._attempt(Attempt(self._ledger, claimed))
        finally:
            self._close_batch()

    def _attempt(self, attempt: Attempt) -> None:
        record, start = attempt.record, time.monotonic()
        files = JobFiles(self._store, record)
        error: ShapewiseError | None = None
        try:
            with progress.watching(attempt.hear, cancelled=attempt.cancelled):
                if record.task:
                    run_offer(record, self._store)
                elif record.parent:
                    self._run_item(record, files)
                elif not record.batch:
                    self._run_whole(attempt, files)
                elif record.items:
                    self._pack(record, files)
                else:
                    self._list_items(record, files)
        except StoreUnavailableError as outage:
            log.warning(str(outage))
            self._close_batch()
            time.sleep(_OUTAGE_SECONDS)
            patiently(lambda: self._ledger.update_attempt(record, JobRecord.hand_back))
            return
        except Exception as failure:
            error = presentable(failure)
        now = attempt.finish(error)
        if now and now.ended and not now.parent:
            files.delete_work()
            seconds = round(time.monotonic() - start, 3)
            log.info("job ended", operation=now.operation, state=now.state, seconds=seconds)

    def _run_whole(self, attempt: Attempt, files: JobFiles) -> None:
        record = attempt.record
        operation, request = unpack(files.submission())
        surroundings = Surroundings(self._store, files.uploads.archive, record.id, attempt.commit)
        sharing = Sharing(record, self._app, self._ledger, self._store)
        with checkpoints.kept_by(files), tasks.spread_by(sharing):
            answer = execute(operation, request, surroundings)
        self._store.write(files.result_key(record, PROTOBUF), answer.response.SerializeToString())
        for media_type, render in answer.renderings.items():
            progress.check()
            try:
                self._store.write(files.result_key(record, media_type), render())
            except InvalidInputError as refusal:
                # An answer may lack one form, as a picture without a building has no 3D model.
                if media_type == request.accept:
                    raise
                self._store.write(files.refusal_key(record, media_type), str(refusal).encode())

    def _list_items(self, record: JobRecord, files: JobFiles) -> None:
        _, _, archive = self._batch(record.id, files)
        patiently(lambda: self._ledger.add_items(record, list(archive)))
        wake(self._app, record.queue, processes=min(len(archive) - 1, _MOST_WOKEN))

    def _run_item(self, record: JobRecord, files: JobFiles) -> None:
        operation, template, archive = self._batch(record.parent, files)
        surroundings = Surroundings(self._store, files.uploads.archive)
        output = batches.run_item(operation, template, archive[record.file], surroundings)
        self._store.write(files.result_key(record, ZIP), output)

    def _pack(self, record: JobRecord, files: JobFiles) -> None:
        def output(item: JobRecord) -> bytes | Problem:
            progress.check()
            return (
                problem(*item.error)
                if item.error
                else self._store.read(files.result_key(item, ZIP))
            )

        _, template = unpack(files.submission())
        items = patiently(lambda: list(self._ledger.items(record)))
        with self._store.writing(files.result_key(record, ZIP)) as target:
            result = batches.pack(
                target, template, [item.file for item in items], map(output, items)
            )
        self._store.write(files.result_key(record, PROTOBUF), result.SerializeToString())

    def _batch(self, batch_id: str, files: JobFiles) -> tuple[Operation, AnyMessage, Archive]:
        if self._open_batch is None or self._open_batch[0] != batch_id:
            self._close_batch()
            submission = files.submission()
            archive = self._batch_files.enter_context(files.uploads.archive(submission.batch))
            self._open_batch = batch_id, *unpack(submission), archive
        return self._open_batch[1:]

    def _close_batch(self) -> None:
        self._open_batch = None
        self._batch_files.close()
