"""The gateway's gRPC connections to the services."""

from dataclasses import dataclass

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from shapewise_core.contract.operations import Operation, catalogue, groups
from shapewise_core.contract.problems import error_of_grpc
from shapewise_core.errors import UnavailableError
from shapewise_core.runtime import addresses, wire
from shapewise_core.settings import settings

_CHANNEL_OPTIONS = [
    ("grpc.max_send_message_length", wire.LARGEST_MESSAGE),
    ("grpc.max_receive_message_length", wire.LARGEST_MESSAGE),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 200),
    ("grpc.enable_http_proxy", 0),
    ("grpc.enable_retries", 0),
    ("grpc.enable_channelz", 0),
]
_HEALTH_SECONDS = 2.0


@dataclass(frozen=True)
class Computed:
    """A service's serialised response, and what it said of making it."""

    response: bytes
    milliseconds: float
    code_version: str


class Backend:
    """One service, wherever it runs. Messages pass through as bytes."""

    def __init__(self, service: str) -> None:
        self._service = service
        self._channel = grpc.aio.insecure_channel(
            addresses.service_address(service), _CHANNEL_OPTIONS
        )
        self._calls = {
            operation: self._channel.unary_unary(operation.rpc_path)
            for operation in catalogue().values()
            if operation.group in (service, "models")
        }
        self._credentials = tuple(("x-api-key", key) for key in settings().api_keys[:1])

    async def call(self, operation: Operation, request: bytes, request_id: str) -> Computed:
        """Cancelling the caller cancels the work in the service."""
        metadata = ((wire.REQUEST_ID, request_id), *self._credentials)
        call = self._calls[operation](request, metadata=metadata)
        try:
            response = await call
        except grpc.aio.AioRpcError as error:
            if wire.CODE_VERSION in error.trailing_metadata():  # The service's own words.
                raise error_of_grpc(error.code().name, error.details()) from None
            raise UnavailableError(
                f"the {self._service} service does not answer ({error.code().name})"
            ) from error
        trailer = await call.trailing_metadata()
        return Computed(response, float(trailer[wire.COMPUTE_MS]), trailer[wire.CODE_VERSION])

    async def answers(self) -> bool:
        [name] = wire.rpc_services(groups()[self._service])
        check = health_pb2_grpc.HealthStub(self._channel).Check
        try:
            reply = await check(
                health_pb2.HealthCheckRequest(service=name), timeout=_HEALTH_SECONDS
            )
        except grpc.aio.AioRpcError:
            return False
        return bool(reply.status == reply.SERVING)

    async def close(self) -> None:
        await self._channel.close()


def connect() -> dict[str, Backend]:
    """A backend for each service. Connections are made, and made again, as needed."""
    return {service: Backend(service) for service in addresses.offered_services()}
