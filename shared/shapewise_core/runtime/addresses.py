"""Where the parts find each other: as the settings say, or on one machine by Unix socket."""

import hashlib
import os
import re
import socket
import tempfile
from pathlib import Path

from shapewise_core.contract.operations import known_service, service_names
from shapewise_core.errors import ConflictError, ForbiddenError
from shapewise_core.settings import settings

# A socket's whole path must fit in 104 bytes, and it goes into URLs as it is.
_FIT_FOR_SOCKETS = re.compile("[A-Za-z0-9_./-]{1,80}")


def socket_path(part: str) -> Path:
    """The socket of a part that serves this data folder."""
    return run_folder() / f"{part}.sock"


def run_folder() -> Path:
    """Where this data folder's parts meet, which only this user can open."""
    folder = settings().data_dir.resolve() / "run"
    if not _FIT_FOR_SOCKETS.fullmatch(str(folder)):
        digest = hashlib.sha256(bytes(folder)).hexdigest()[:12]
        folder = Path(tempfile.gettempdir(), f"shapewise-{digest}")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise ForbiddenError(f"{folder} must be a folder that only this user can open")
    return folder


def cache_url() -> str:
    """The Redis that holds results and may evict them."""
    return settings().cache_url or f"unix://{socket_path('cache')}"


def queue_url() -> str:
    """The Redis that holds jobs and never evicts."""
    return settings().queue_url or f"unix://{socket_path('queue')}"


def offered_services() -> tuple[str, ...]:
    """The services that this installation runs: all, unless the settings name some."""
    return tuple(map(known_service, settings().services)) or service_names()


def service_addresses(service: str) -> list[str]:
    """The gRPC target of each of a service's replicas. A DNS name may stand for several."""
    listed = settings().service_addresses.get(service, "").replace(",", " ").split()
    return listed or [f"unix:{socket_path('services')}"]


def gateway_host() -> str:
    """Where this machine reaches its own gateway."""
    return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings().host, settings().host)


def host_and_port(host: str, port: int) -> str:
    """As written in a URL or a gRPC target."""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def listener(host: str, port: int) -> socket.socket:
    """A listening TCP socket, or the reason why there can be none."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise ConflictError(f"cannot listen on port {port}: {error.strerror}") from error
