"""The gateway process: both faces on one event loop."""

import asyncio
import gc
import math
import signal
import socket

import grpc
import uvicorn
import uvloop

from shapewise_core.runtime import access, addresses, logs
from shapewise_core.runtime.release import code_version
from shapewise_core.settings import settings
from shapewise_gateway import rpc
from shapewise_gateway.dispatcher import Dispatcher
from shapewise_gateway.rest.app import create_app


def serve() -> None:
    """Answer on both ports until told to stop."""
    access.check_gateway()
    logs.configure("gateway")
    # uvicorn raises the signal again once it has stopped, and the rest must still be closed.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: None)
    with addresses.listener(settings().host, settings().port) as listener:
        uvloop.run(_serve(listener))


def _credentials() -> grpc.ServerCredentials | None:
    key, certificate = settings().tls_key, settings().tls_certificate
    if not (key and certificate):
        return None
    return grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])


async def _serve(listener: socket.socket) -> None:
    code_version()
    dispatcher = Dispatcher()
    grpc_address = addresses.host_and_port(settings().host, settings().grpc_port)
    grpc_server = rpc.create_server(dispatcher, grpc_address, _credentials())
    http_server = uvicorn.Server(
        uvicorn.Config(
            create_app(dispatcher),
            http="httptools",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=math.ceil(settings().grace_seconds),
            ssl_certfile=settings().tls_certificate,
            ssl_keyfile=settings().tls_key,
        )
    )
    await asyncio.to_thread(dispatcher.jobs.connect)
    await grpc_server.start()
    gc.freeze()  # What start-up made lives on, and need not be searched for garbage again.
    logs.log.info("listening", host=settings().host, port=settings().port, grpc=grpc_address)
    try:
        await http_server.serve([listener])
    finally:
        await grpc_server.stop(settings().grace_seconds)
        await dispatcher.close()
