"""The thread in a worker's parent process that watches over jobs.

It lives apart from the children, so a kernel that holds the GIL for a minute cannot cost a job its
lease, and one that never looks up can still be stopped.
"""

import os
import signal
import threading
import time
from contextlib import suppress

import billiard
from celery import Celery

from shapewise_core.errors import UnavailableError
from shapewise_core.runtime import health
from shapewise_core.runtime.jobs.broker import broker_queue, wake
from shapewise_core.runtime.jobs.files import JobFiles
from shapewise_core.runtime.jobs.ledger import Ledger
from shapewise_core.runtime.jobs.record import JobRecord
from shapewise_core.runtime.logs import log
from shapewise_core.runtime.store import Store

_ROUND_SECONDS = 0.25
_GRACE_SECONDS = 0.6  # For a cancelled job to stop by itself.
_HEARING_SECONDS = 2.5  # After Redis comes back, for the other workers to renew their leases.


class Warden:
    """Renews the worker's lease, requeues the jobs of the dead, and enforces cancellation."""

    def __init__(self, worker: str, queue: str, app: Celery, ledger: Ledger, store: Store) -> None:
        self._worker = worker
        self._queue = queue
        self._app = app
        self._ledger = ledger
        self._store = store
        self._children: dict[int, billiard.Process] = {}
        self._cancelled_since: dict[str, float] = {}
        self._in_contact_since: float | None = None
        # A child forked in the middle of a round would inherit whatever locks the round held.
        self._between_rounds = threading.RLock()
        os.register_at_fork(
            before=self._between_rounds.acquire,
            after_in_parent=self._between_rounds.release,
            after_in_child=self._between_rounds.release,
        )

    def watch(self) -> None:
        """Make rounds for the life of the process."""
        while True:
            with self._between_rounds:
                try:
                    health.heartbeat(self._queue).touch()
                    self._round()
                except UnavailableError as error:
                    if self._in_contact_since:
                        log.warning(str(error))
                    self._in_contact_since = None
                except Exception:
                    log.exception("a warden's round failed")
            time.sleep(_ROUND_SECONDS)

    def hand_back(self) -> None:
        """Stop all children for good and requeue their jobs, which is not counted as a crash."""
        self._between_rounds.acquire()
        for child in billiard.active_children():
            _kill(child.pid)
        with suppress(UnavailableError):
            for record in self._ledger.held():
                if record.holder and record.holder.worker == self._worker:
                    self._ledger.update_attempt(record, JobRecord.hand_back)
            self._ledger.drop_lease(self._worker, self._queue)

    def _round(self) -> None:
        self._ledger.renew_lease(self._worker, self._queue)
        self._in_contact_since = self._in_contact_since or time.monotonic()
        may_judge_others = time.monotonic() - self._in_contact_since > _HEARING_SECONDS

        held = self._ledger.held()
        alive = {child.pid: child for child in billiard.active_children()}
        known, self._children = self._children, alive
        idle = len(alive)
        cancelled_since = {}
        for record in held:
            if record.holder is None:
                continue
            if record.holder.worker != self._worker:
                if may_judge_others and not self._ledger.has_lease(record.holder.worker):
                    self._bury(record, "the whole worker stopped answering")
            elif record.holder.pid not in alive:
                self._bury(record, _cause_of_death(known.get(record.holder.pid)))
            else:
                idle -= 1
                if record.ended:
                    since = self._cancelled_since.get(record.id, time.monotonic())
                    cancelled_since[record.id] = since
                    if time.monotonic() - since > _GRACE_SECONDS:
                        _kill(record.holder.pid)
        self._cancelled_since = cancelled_since

        # Makes up for messages that were lost with a process, or never sent.
        if wanted := min(idle, self._ledger.queue_length(self._queue)):
            waiting = self._ledger.list_length(broker_queue(self._queue))
            wake(self._app, self._queue, processes=wanted - waiting)

    def _bury(self, record: JobRecord, cause: str) -> None:
        now = self._ledger.update_attempt(record, lambda record: record.crash(cause))
        if not record.ended:
            log.warning("a job lost its process", job=record.id, cause=cause)
        if now and now.ended and not now.parent:
            JobFiles(self._store, now).delete_work()


def _kill(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


def _cause_of_death(child: billiard.Process | None) -> str:
    code = child and child.exitcode
    if code == -signal.SIGKILL:
        return "its process was killed by SIGKILL, which most often means that memory ran out"
    if code and code < 0:
        return f"its process was killed by signal {-code} ({signal.strsignal(-code)})"
    return "its process exited"
