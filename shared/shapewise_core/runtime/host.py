"""The gRPC server that hosts one service, or several."""

import signal
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import grpc
import structlog
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from shapewise_core.compute import progress
from shapewise_core.contract.operations import Operation, catalogue
from shapewise_core.contract.problems import grpc_detail
from shapewise_core.errors import NotFoundError, UnavailableError
from shapewise_core.runtime import access, logs, wire
from shapewise_core.runtime.execution import execute, load_service
from shapewise_core.runtime.release import code_version
from shapewise_core.runtime.service import Call, Surroundings
from shapewise_core.runtime.store.location import configured_store
from shapewise_core.runtime.uploads import Uploads
from shapewise_core.settings import settings

_SPARE_THREADS = 8  # For health checks and refusals, while every place in the queue is taken.
# A gateway looks a name up again, and so finds new replicas, only when a connection ends.
_CONNECTION_AGE = ("grpc.max_connection_age_ms", 30_000)


class Turnstile:
    """Lets `running` calls compute and `waiting` more wait for their turn. Refuses the rest."""

    def __init__(self, *, running: int, waiting: int) -> None:
        self._places = threading.Semaphore(running + waiting)
        self._turns = threading.Semaphore(running)

    @contextmanager
    def turn(self) -> Iterator[None]:
        if not self._places.acquire(blocking=False):
            raise UnavailableError("the service is overloaded (SHAPEWISE_MAX_WAITING); try again")
        try:
            while not self._turns.acquire(timeout=0.05):
                progress.check()
            try:
                progress.check()
                yield
            finally:
                self._turns.release()
        finally:
            self._places.release()


class Host:
    """Answers the RPCs of `services`, and those on their models."""

    def __init__(self, services: Sequence[str]) -> None:
        self._services = services
        self._operations = [
            operation
            for operation in catalogue().values()
            if operation.group in (*services, "models")
        ]
        store = configured_store()
        self._surroundings = Surroundings(store, Uploads(store).archive)
        self._turnstile = Turnstile(running=settings().concurrency, waiting=settings().max_waiting)

    def warm_up(self) -> None:
        """Load each service and its kernels, compiling those that never ran here."""
        code_version()
        for name in self._services:
            service = load_service(name)
            for exercise in service.warm_ups:
                exercise(Call(service, self._surroundings))

    def start(self, address: str) -> grpc.Server:
        threads = settings().concurrency + settings().max_waiting + _SPARE_THREADS
        options = wire.server_options() + ([] if address.startswith("unix:") else [_CONNECTION_AGE])
        server = grpc.server(ThreadPoolExecutor(threads), options=options)
        for operation in self._operations:
            handler = grpc.unary_unary_rpc_method_handler(partial(self._answer, operation))
            wire.route(server, operation, handler)
        checks = health.HealthServicer()
        for name in wire.rpc_services(self._operations):
            checks.set(name, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(checks, server)
        wire.enable_reflection(server, self._operations)
        wire.listen(server, address)
        server.start()
        return server

    def _answer(self, operation: Operation, content: bytes, context: grpc.ServicerContext) -> bytes:
        metadata = dict(context.invocation_metadata())
        structlog.contextvars.bind_contextvars(request_id=metadata.get(wire.REQUEST_ID))
        signature = wire.CODE_VERSION, code_version()
        try:
            access.check_key(metadata)
            request = wire.parse_request(operation, content)
            operation.complete(request)
            if (name := operation.service_of(request)) not in self._services:
                raise NotFoundError(f"this process does not host {name}")
            with (
                progress.watching(cancelled=lambda: not context.is_active()),
                self._turnstile.turn(),
            ):
                start = time.perf_counter()
                response = execute(operation, request, self._surroundings).as_asked(request)
                milliseconds = (time.perf_counter() - start) * 1000
        except Exception as failure:
            error = logs.presentable(failure)
            context.set_trailing_metadata((signature,))
            context.abort(grpc.StatusCode[error.grpc_status], grpc_detail(error))
        context.set_trailing_metadata((signature, (wire.COMPUTE_MS, f"{milliseconds:.2f}")))
        return bytes(response.SerializeToString())


def serve(services: Sequence[str], address: str) -> None:
    """Host `services` until told to stop."""
    if not address.startswith("unix:"):
        access.check_binding(address.rpartition(":")[0])
    logs.configure("+".join(services))
    host = Host(services)
    host.warm_up()
    server = host.start(address)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: server.stop(settings().grace_seconds))
    logs.log.info("listening", address=address)
    server.wait_for_termination()
