"""Whether a part on this machine is alive, as a container's health check asks."""

import http.client
import json
import ssl
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from shapewise_core.runtime import addresses
from shapewise_core.settings import settings

_PATIENCE_SECONDS = 5
_BEAT_SECONDS = 30  # A warden's round may wait for Redis several times over.


def ask_gateway(path: str) -> Any:
    """The JSON of one of the gateway's probes; None if it does not answer."""
    place = addresses.gateway_host(), settings().port
    if settings().tls_certificate:
        # Its certificate names the public host. Nothing secret passes either way.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection: http.client.HTTPConnection = http.client.HTTPSConnection(
            *place, timeout=_PATIENCE_SECONDS, context=context
        )
    else:
        connection = http.client.HTTPConnection(*place, timeout=_PATIENCE_SECONDS)
    with suppress(OSError, ValueError), closing(connection):
        connection.request("GET", path)
        return json.load(connection.getresponse())
    return None


def host_answers(address: str) -> bool:
    """A service host listens only once its kernels are loaded."""
    import grpc
    from grpc_health.v1 import health_pb2, health_pb2_grpc

    options = [("grpc.enable_http_proxy", 0)]
    with suppress(grpc.RpcError), grpc.insecure_channel(address, options) as channel:
        check = health_pb2_grpc.HealthStub(channel).Check
        return bool(check(health_pb2.HealthCheckRequest(), timeout=_PATIENCE_SECONDS).status)
    return False


def heartbeat(queue: str) -> Path:
    """The file that a queue's worker keeps touching, whether or not Redis answers."""
    return addresses.run_folder() / f"{queue}-worker.beat"


def worker_beats(queue: str) -> bool:
    """Whether a worker for `queue` runs here."""
    with suppress(FileNotFoundError):
        return time.time() - heartbeat(queue).stat().st_mtime < _BEAT_SECONDS
    return False
