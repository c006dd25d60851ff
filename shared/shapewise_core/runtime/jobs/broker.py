"""The Celery side of a queue.

A message names no job. It only wakes a worker process, which then claims jobs from the ledger
until none is left. So a message that is lost, late or delivered twice can do no harm.
"""

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from shapewise_core.runtime.logs import log

DRAIN_TASK = "shapewise.drain"


def broker_queue(queue: str) -> str:
    """The Redis list that holds a queue's messages."""
    return f"shapewise-wake-{queue}"


def celery_app(url: str) -> Celery:
    """An app on the durable Redis at `url`."""
    app = Celery("shapewise", broker=url.replace("unix://", "redis+socket://", 1))
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        # Together these keep a busy worker from taking a message that an idle one could use.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_lost_wait=0.1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        broker_connection_retry_on_startup=True,
        broker_transport_options={"max_retries": 0, "socket_timeout": 5},
    )
    return app


def wake(app: Celery, queue: str, *, processes: int = 1) -> None:
    """Wake idle worker processes now. If this fails, their wardens do it within a second."""
    try:
        for _ in range(processes):
            app.send_task(DRAIN_TASK, [queue], queue=broker_queue(queue))
    except (OperationalError, RedisError, OSError) as error:
        log.warning("could not wake a worker", error=repr(error))
