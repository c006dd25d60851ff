"""The gateway's gRPC connections to the services, balanced over each one's replicas."""

import asyncio
from collections import deque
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
_NETWORK_OPTIONS = [
    # One name may stand for many replicas, which come and go.
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.service_config_disable_resolution", 1),
    # A machine that dies closes no socket.
    ("grpc.keepalive_time_ms", wire.PING_MILLISECONDS),
    ("grpc.http2.ping_timeout_ms", wire.PING_MILLISECONDS),
    ("grpc.http2.max_pings_without_data", 0),
]
_HEALTH_SECONDS = 2.0
_ATTEMPTS = 2  # A request that kills its replica must not go on to kill them all.


@dataclass(frozen=True)
class Computed:
    """A service's serialised response, and what it said of making it."""

    response: bytes
    milliseconds: float
    code_version: str


class _Target:
    """One address of a service. Messages pass through as bytes."""

    def __init__(self, service: str, address: str) -> None:
        self.calls_in_flight = 0
        self._service = service
        options = _CHANNEL_OPTIONS + ([] if address.startswith("unix:") else _NETWORK_OPTIONS)
        self.channel = grpc.aio.insecure_channel(address, options)
        self._calls = {
            operation: self.channel.unary_unary(operation.rpc_path)
            for operation in catalogue().values()
            if operation.group in (service, "models")
        }
        self._credentials = tuple(("x-api-key", key) for key in settings().api_keys[:1])

    def burden(self) -> tuple[bool, int]:
        """Least for the target that should take the next call."""
        state = self.channel.get_state(try_to_connect=True)
        return state != grpc.ChannelConnectivity.READY, self.calls_in_flight

    async def call(self, operation: Operation, request: bytes, request_id: str) -> Computed:
        metadata = ((wire.REQUEST_ID, request_id), *self._credentials)
        call = self._calls[operation](request, metadata=metadata)
        self.calls_in_flight += 1
        try:
            response = await call
        except grpc.aio.AioRpcError as error:
            if wire.CODE_VERSION in error.trailing_metadata():  # The service's own words.
                raise error_of_grpc(error.code().name, error.details()) from None
            raise UnavailableError(
                f"the {self._service} service does not answer ({error.code().name})"
            ) from error
        finally:
            self.calls_in_flight -= 1
        trailer = await call.trailing_metadata()
        return Computed(response, float(trailer[wire.COMPUTE_MS]), trailer[wire.CODE_VERSION])

    async def answers(self) -> bool:
        [name] = wire.rpc_services(groups()[self._service])
        check = health_pb2_grpc.HealthStub(self.channel).Check
        try:
            reply = await check(
                health_pb2.HealthCheckRequest(service=name), timeout=_HEALTH_SECONDS
            )
        except grpc.aio.AioRpcError:
            return False
        return bool(reply.status == reply.SERVING)


class Backend:
    """One service, wherever its replicas run."""

    def __init__(self, service: str) -> None:
        found = addresses.service_addresses(service)
        self._targets = deque(_Target(service, address) for address in found)
        self._attempts = 1 if found[0].startswith("unix:") and len(found) == 1 else _ATTEMPTS

    async def call(self, operation: Operation, request: bytes, request_id: str) -> Computed:
        """Ask the least busy replica, and another if that one is overloaded or dies.

        Cancelling the caller cancels the work in the service.
        """
        target = self._least_busy()
        for _ in range(self._attempts - 1):
            try:
                return await target.call(operation, request, request_id)
            except UnavailableError:
                if not operation.changes_nothing:
                    raise
            target = self._least_busy(avoiding=target)
        return await target.call(operation, request, request_id)

    async def answers(self) -> bool:
        """Whether any replica does."""
        return any(await asyncio.gather(*(target.answers() for target in self._targets)))

    async def close(self) -> None:
        for target in self._targets:
            await target.channel.close()

    def _least_busy(self, *, avoiding: _Target | None = None) -> _Target:
        if len(self._targets) == 1:
            return self._targets[0]
        self._targets.rotate()  # Equals take turns.
        return min(self._targets, key=lambda target: (target is avoiding, target.burden()))


def connect() -> dict[str, Backend]:
    """A backend for each service. Connections are made, and made again, as needed."""
    return {service: Backend(service) for service in addresses.offered_services()}
