"""``shapewise serve`` and ``shapewise worker``."""

import fcntl
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from shapewise.launcher import redis_server
from shapewise.launcher.supervisor import Stage, Supervisor
from shapewise_core.contract.operations import QUEUES
from shapewise_core.errors import ConflictError
from shapewise_core.runtime import access, addresses, health, logs
from shapewise_core.settings import settings

_SHAPEWISE = (sys.executable, "-P", "-m", "shapewise")
_NOTICE_SECONDS = 5


def serve(*, workers: bool) -> None:
    """Run the gateway, and every other part that the settings do not place elsewhere."""
    access.check_gateway()
    logs.configure("launcher")
    with _sole_use_of_data():
        for port in (settings().port, settings().grpc_port):
            addresses.listener(settings().host, port).close()
        parts = {"gateway": [*_SHAPEWISE, "gateway"], **(_workers() if workers else {})}
        elsewhere = settings().service_addresses
        if hosted := [name for name in addresses.offered_services() if name not in elsewhere]:
            parts["service host"] = [*_SHAPEWISE, "host", *hosted]
        redis = {}
        if not settings().cache_url:
            redis["cache"] = redis_server.cache_command()
        if not settings().queue_url:
            redis["queue"] = redis_server.queue_command()
        with Supervisor(parts, redis) as supervisor:
            _announce_when_ready(supervisor, own={"store", *parts, *redis, *hosted})
            while supervisor.tend():
                pass


def work() -> None:
    """Run a worker for each queue."""
    logs.configure("launcher")
    with Supervisor(_workers()) as supervisor:
        while supervisor.tend():
            pass


def _workers() -> Stage:
    return {f"{queue}-worker": [*_SHAPEWISE, "worker", "--queue", queue] for queue in QUEUES}


@contextmanager
def _sole_use_of_data() -> Iterator[None]:
    folder = settings().data_dir
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / "serve.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConflictError(
                f"another server uses {folder}; stop it, or pass --data-dir"
            ) from None
        yield


def _announce_when_ready(supervisor: Supervisor, own: set[str]) -> None:
    host = addresses.gateway_host()
    scheme = "https" if settings().tls_certificate else "http"
    url = f"{scheme}://{addresses.host_and_port(host, settings().port)}"
    start = noticed = time.monotonic()
    while supervisor.tend(restart=False):
        now = time.monotonic()
        if not (waiting := sorted(own & _not_ready())):
            print(
                f"Shapewise is ready after {now - start:.1f} s. Ctrl-C stops it.\n"
                f"  studio  {url}/\n"
                f"  REST    {url}/docs\n"
                f"  gRPC    {addresses.host_and_port(host, settings().grpc_port)}\n"
                f"  data    {settings().data_dir}",
                flush=True,
            )
            return
        if now - noticed > _NOTICE_SECONDS:
            noticed = now
            print(
                f"Waiting for {', '.join(waiting)} ({now - start:.0f} s). "
                "The first start compiles kernels for this CPU.",
                flush=True,
            )


def _not_ready() -> set[str]:
    if (answer := health.ask_gateway("/readyz")) is None:
        return {"gateway"}
    return {name for name, up in answer["parts"].items() if not up}
