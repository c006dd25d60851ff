"""`tasks.spread` inside a job: idle workers of the same queue take some of the items.

The job works through the items from the front and offers them from the back. What no other worker
has finished by the time the two meet, it does itself, so help can only shorten it.
"""

import secrets
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from celery import Celery

from shapewise_core.compute import parallel, progress, tasks
from shapewise_core.compute.tasks import Arrays, Task
from shapewise_core.errors import ShapewiseError
from shapewise_core.media.npz import decode_npz, encode_npz
from shapewise_core.runtime.jobs.broker import wake
from shapewise_core.runtime.jobs.files import JobFiles
from shapewise_core.runtime.jobs.ledger import Ledger
from shapewise_core.runtime.jobs.record import JobRecord
from shapewise_core.runtime.store import Store

_LOOK_SECONDS = 0.02
_LEAST_ON_OFFER = 2


class Sharing:
    """The `tasks.Spreader` of one job."""

    def __init__(self, job: JobRecord, app: Celery, ledger: Ledger, store: Store) -> None:
        self.job, self.app, self.ledger, self.store = job, app, ledger, store

    def __call__(
        self, function: Task, shared: Arrays, items: Sequence[Arrays], stage: str | None
    ) -> list[Arrays]:
        spread = _Spread(self, function, shared, items)
        finished = threading.Event()
        offering = threading.Thread(target=spread.keep_offering, args=(finished,))

        def work(_: int) -> None:
            if (index := spread.take(front=True)) is not None:
                spread.results[index] = function(shared, items[index])
                if stage is not None:
                    progress.report(stage, len(spread.results), len(items))

        offering.start()
        try:
            parallel.map(work, range(len(items)))
        finally:
            finished.set()
            offering.join()
        spread.waiting.extend(set(range(len(items))) - spread.results.keys())
        parallel.map(work, range(len(spread.waiting)))
        return [spread.results[index] for index in range(len(items))]


class _Spread:
    def __init__(
        self, sharing: Sharing, function: Task, shared: Arrays, items: Sequence[Arrays]
    ) -> None:
        self.waiting = deque(range(len(items)))
        self.results: dict[int, Arrays] = {}
        self._sharing = sharing
        self._task = tasks.name_of(function)
        self._shared: Arrays | None = shared
        self._items = items
        self._name = secrets.token_hex(6)
        self._folder = JobFiles(sharing.store, sharing.job).spread_folder(self._name)
        self._offers: dict[int, JobRecord] = {}

    def take(self, *, front: bool) -> int | None:
        with suppress(IndexError):
            return self.waiting.popleft() if front else self.waiting.pop()
        return None

    def keep_offering(self, finished: threading.Event) -> None:
        """Any failure just ends the offers: the job then meets it, or does not, by itself."""
        with suppress(ShapewiseError):
            while not finished.wait(_LOOK_SECONDS):
                states = self._collect()
                wanted = max(_LEAST_ON_OFFER, states.count("running")) - states.count("queued")
                for _ in range(wanted):
                    if (index := self.take(front=False)) is not None:
                        self._offer(index)
        with suppress(ShapewiseError):
            self._collect()
            for offer in self._offers.values():
                self._sharing.ledger.forget(offer)
            self._sharing.store.delete(self._folder)

    def _offer(self, index: int) -> None:
        sharing = self._sharing
        if self._shared is not None:
            sharing.store.write(f"{self._folder}/shared", encode_npz(**self._shared))
            self._shared = None
        offer = self._offers[index] = sharing.job.offer(self._task, self._name, index)
        sharing.store.write(f"{self._folder}/{offer.id}", encode_npz(**self._items[index]))
        sharing.ledger.add(offer)
        wake(sharing.app, offer.queue)

    def _collect(self) -> list[str]:
        """Take in what others have finished. Gives the states of the offers."""
        ledger, store = self._sharing.ledger, self._sharing.store
        states: list[str] = []
        for index, offer in list(self._offers.items()):
            now = ledger.find(offer.id)
            states.append(now.state if now else "")
            if now and now.state == "succeeded":
                self.results[index] = decode_npz(store.read(f"{self._folder}/{now.id}-result"))
            if now is None or now.ended:
                ledger.forget(self._offers.pop(index))
        return states


def run_offer(offer: JobRecord, store: Store) -> None:
    """Do one item for another worker's job."""
    folder = JobFiles(store, offer).spread_folder(offer.file)
    with suppress(FileNotFoundError):  # The job has moved on, and no longer reads the answer.
        item = decode_npz(store.read(f"{folder}/{offer.id}"))
        result = tasks.named(offer.task)(_shared(store, folder), item)
        store.write(f"{folder}/{offer.id}-result", encode_npz(**result))


@lru_cache(maxsize=1)
def _shared(store: Store, folder: str) -> Arrays:
    return decode_npz(store.read(f"{folder}/shared"))
