"""One attempt at one job, in a worker's child process."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from shapewise_core.errors import CancelledError, ShapewiseError, UnavailableError
from shapewise_core.runtime.jobs.ledger import Change, Ledger
from shapewise_core.runtime.jobs.record import JobRecord

Result = TypeVar("Result")

_REPORT_SECONDS = 0.25
_RETRY_SECONDS = 0.25
_SETTLING_SECONDS = 1.0  # An estimate of the time left from less than this would be noise.


def patiently(step: Callable[[], Result]) -> Result:
    """Run a step on the ledger, waiting for as long as Redis is away."""
    while True:
        with suppress(UnavailableError):
            return step()
        time.sleep(_RETRY_SECONDS)


class Attempt:
    """Keeps a claimed job's record up to date, and notices when the job is no longer wanted."""

    def __init__(self, ledger: Ledger, claimed: JobRecord) -> None:
        self.record = claimed
        self._ledger = ledger
        self._wanted = not claimed.ended
        self._next_report = time.monotonic() + _REPORT_SECONDS
        self._stage, self._fraction = claimed.stage, claimed.progress
        # Work resumed from a checkpoint leaps ahead, which says nothing of its pace.
        self._paced_from = time.monotonic(), claimed.progress

    def hear(self, stage: str, fraction: float) -> None:
        """The `progress.Listener`."""
        if stage != self._stage:
            self._next_report = 0.0
        self._stage, self._fraction = stage, max(self._fraction, min(fraction, 1.0))
        if self.record.progress and fraction <= self.record.progress:
            self._paced_from = time.monotonic(), self.record.progress
        self.cancelled()

    def cancelled(self) -> bool:
        """Cheap enough for any loop: it goes to Redis, with the progress, a few times a second."""
        if self._wanted and time.monotonic() >= self._next_report:
            self._next_report = time.monotonic() + _REPORT_SECONDS
            with suppress(UnavailableError):  # The work goes on while Redis restarts.
                self._update(self._note_progress)
        return not self._wanted

    def commit(self) -> None:
        """Make sure that the job is still wanted, and that it stays so."""
        patiently(lambda: self._update(lambda record: setattr(record, "committed", True)))
        if not self._wanted:
            raise CancelledError("the job was cancelled")

    def finish(self, error: ShapewiseError | None) -> JobRecord | None:
        """Let go of the job, ending it unless it has been cancelled or given to another."""

        def end(record: JobRecord) -> None:
            record.holder = None
            if not record.ended:
                record.end("failed" if error else "succeeded", error)

        return patiently(lambda: self._ledger.update_attempt(self.record, end))

    def _update(self, change: Change) -> None:
        now = self._ledger.update_attempt(
            self.record, lambda record: record.ended or change(record)
        )
        self._wanted = now is not None and not now.ended and now.holder == self.record.holder

    def _note_progress(self, record: JobRecord) -> None:
        record.stage, record.progress = self._stage, self._fraction
        since, base = self._paced_from
        elapsed, gained = time.monotonic() - since, self._fraction - base
        if elapsed > _SETTLING_SECONDS and gained > 0:
            record.seconds_left = round(elapsed * (1 - self._fraction) / gained, 1)
