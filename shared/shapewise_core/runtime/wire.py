"""What the gateway and the services agree on in gRPC, beyond the contracts."""

from collections.abc import Iterable
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1 import health
from grpc_reflection.v1alpha import reflection

from shapewise_core.contract.operations import AnyMessage, Operation
from shapewise_core.errors import InvalidInputError
from shapewise_core.settings import settings

REQUEST_ID = "x-request-id"
COMPUTE_MS = "shapewise-compute-ms"
CODE_VERSION = "shapewise-code-version"

LARGEST_MESSAGE = (1 << 31) - 1
PING_MILLISECONDS = 10_000


def server_options() -> list[tuple[str, int]]:
    """Room for the largest file allowed, and no sharing of a port with another server."""
    return [
        ("grpc.max_receive_message_length", min(largest_request(), LARGEST_MESSAGE)),
        ("grpc.max_send_message_length", LARGEST_MESSAGE),
        ("grpc.so_reuseport", 0),
        ("grpc.enable_channelz", 0),
        ("grpc.http2.min_ping_interval_without_data_ms", PING_MILLISECONDS // 2),
    ]


def largest_request() -> int:
    """The bytes that a request may hold in memory: a pair of files, and its options."""
    return 2 * settings().max_file_bytes + (1 << 20)


def parse_request(operation: Operation, content: bytes) -> AnyMessage:
    """The request that `content` encodes."""
    try:
        return operation.request_type.FromString(content)
    except DecodeError as error:
        raise InvalidInputError(
            f"the message is not a {operation.request_type.__name__}"
        ) from error


def route(server: Any, operation: Operation, handler: grpc.RpcMethodHandler) -> None:
    """Have `server` send an operation's calls to `handler`."""
    service, method = operation.descriptor.containing_service.full_name, operation.descriptor.name
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler(service, {method: handler})]
    )


def listen(server: Any, address: str, credentials: grpc.ServerCredentials | None = None) -> None:
    """Bind `server`, or say why not."""
    try:
        if credentials:
            server.add_secure_port(address, credentials)
        else:
            server.add_insecure_port(address)
    except RuntimeError as error:
        raise InvalidInputError(f"cannot listen on {address}; is it in use?") from error


def rpc_services(operations: Iterable[Operation]) -> list[str]:
    """The full names of the gRPC services that hold `operations`."""
    return sorted({operation.descriptor.containing_service.full_name for operation in operations})


def enable_reflection(server: grpc.Server, operations: Iterable[Operation]) -> None:
    """Let clients such as grpcurl discover the contracts."""
    names = [*rpc_services(operations), health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(names, server)
