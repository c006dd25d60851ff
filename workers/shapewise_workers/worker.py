"""A Celery worker for one queue."""

import os
import secrets
import socket
import threading
import warnings
from functools import cache
from typing import Any

from celery import platforms, signals
from celery.worker.consumer import Consumer

from shapewise_core.runtime import addresses, logs
from shapewise_core.runtime.jobs import broker
from shapewise_core.runtime.jobs.ledger import Ledger
from shapewise_core.runtime.store.location import configured_store
from shapewise_core.settings import settings
from shapewise_workers import expiry
from shapewise_workers.runner import Runner
from shapewise_workers.warden import Warden

_TRAINING_NICENESS = 10


class _PromptConsumer(Consumer):  # type: ignore[misc]
    """Gets over a restarted Redis or a dead child at once. Celery would take 15 to 30 s."""

    def ensure_connected(self, connection: Any) -> Any:
        self.first_connection_attempt = False
        return connection.ensure_connection(interval_start=0.25, interval_step=0, interval_max=0.25)

    def register_with_event_loop(self, hub: Any) -> None:
        super().register_with_event_loop(hub)
        # A dead child's message takes up its successor's place until the pool writes it off.
        hub.call_repeatedly(0.25, self.pool.maintain_pool)


def work(queue: str) -> None:
    """Run `queue`'s jobs until told to stop, then hand the unfinished ones back.

    The parent imports no service. Each child loads one with its first job, so nothing that a
    service starts has to survive a fork.
    """
    logs.configure(f"{queue}-worker")
    name = f"{queue}-{secrets.token_hex(6)}@{socket.gethostname()}"
    url, store = addresses.queue_url(), configured_store()
    app = broker.celery_app(url)
    warden = Warden(name, queue, app, Ledger(url), store)

    @cache
    def runner() -> Runner:
        if queue == "training":  # So that requests and short jobs come first.
            os.nice(_TRAINING_NICENESS)
        return Runner(name, app, Ledger(url), store)

    def drain(queue: str) -> None:
        runner().drain(queue)

    def start(**_: object) -> None:
        threading.Thread(target=warden.watch, daemon=True).start()
        threading.Thread(
            target=expiry.keep_sweeping, args=(Ledger(url), store), daemon=True
        ).start()
        logs.log.info("waiting for jobs")

    def stop(**_: object) -> None:
        # Celery would wait for running tasks, and training may have an hour to go.
        warden.hand_back()
        os._exit(0)

    app.task(name=broker.DRAIN_TASK)(drain)
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_ready.connect(start, weak=False)
    signals.worker_shutting_down.connect(stop, weak=False)
    # Celery's warning about root concerns pickled messages, and only JSON is accepted.
    warnings.filterwarnings("ignore", category=platforms.SecurityWarning)

    training = queue == "training"
    app.Worker(
        hostname=name,
        queues=[broker.broker_queue(queue)],
        concurrency=settings().training_concurrency if training else settings().concurrency,
        consumer_cls=_PromptConsumer,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    ).start()
