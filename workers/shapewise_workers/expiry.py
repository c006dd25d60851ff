"""Deleting what has been kept long enough, and what crashes left behind."""

import time
from contextlib import suppress

from shapewise_core.errors import UnavailableError
from shapewise_core.runtime.jobs import files
from shapewise_core.runtime.jobs.ledger import Ledger
from shapewise_core.runtime.logs import log
from shapewise_core.runtime.store import Store
from shapewise_core.runtime.uploads import Uploads
from shapewise_core.settings import settings

_ABANDONED_SECONDS = 3600


def sweep(ledger: Ledger, store: Store) -> None:
    """One pass. Any number of workers may sweep at once."""
    while expired := list(ledger.expired()):
        for record in expired:
            ledger.forget(record)
            files.JobFiles(store, record).delete()
    # Files with no record: their submission, or the line above, was cut short.
    patience = max(settings().job_keep_seconds, _ABANDONED_SECONDS)
    for job_id in store.older_than(files.PREFIX, patience):
        if ledger.find(job_id) is None:
            store.delete(f"{files.PREFIX}/{job_id}")
    Uploads(store).expire()
    store.drop_unfinished(idle_seconds=_ABANDONED_SECONDS)


def keep_sweeping(ledger: Ledger, store: Store) -> None:
    """Sweep for the life of the process."""
    while True:
        try:
            with suppress(UnavailableError):
                sweep(ledger, store)
        except Exception:
            log.exception("a sweep failed")
        time.sleep(min(300.0, settings().job_keep_seconds / 4))
