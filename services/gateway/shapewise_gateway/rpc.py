"""The gRPC face: every RPC of the contracts, with health and reflection."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from shapewise_api.v1 import jobs_pb2
from shapewise_core.contract.media_types import PROTOBUF
from shapewise_core.contract.operations import AnyMessage, Operation, catalogue
from shapewise_core.contract.problems import grpc_detail
from shapewise_core.errors import InvalidInputError
from shapewise_core.runtime import access, logs, wire
from shapewise_gateway.deadlines import deadline
from shapewise_gateway.dispatcher import Dispatcher
from shapewise_gateway.jobs import chunks
from shapewise_gateway.telemetry import Exchange

_MOST_CALLS = 1024


class _Call:
    """One RPC in progress. Its messages are read only once its key has been checked."""

    def __init__(self, operation: Operation, context: grpc.aio.ServicerContext) -> None:
        self.operation = operation
        self.context = context
        self.metadata = dict(context.invocation_metadata())
        self.exchange = Exchange("grpc", self.metadata.get(wire.REQUEST_ID))
        self.exchange.operation = operation.title

    async def requests(self) -> AsyncIterator[AnyMessage]:
        while (content := await self.context.read()) is not grpc.aio.EOF:
            yield wire.parse_request(self.operation, content)

    async def request(self) -> AnyMessage:
        if (content := await self.context.read()) is grpc.aio.EOF:
            raise InvalidInputError("the call has no message, or one past SHAPEWISE_MAX_FILE_BYTES")
        return wire.parse_request(self.operation, content)

    def set_trailer(self, **entries: str) -> None:
        entries[wire.REQUEST_ID] = self.exchange.request_id
        self.context.set_trailing_metadata(tuple(entries.items()))


async def _unary(dispatcher: Dispatcher, call: _Call) -> bytes:
    request, control = await call.request(), call.metadata.get("cache-control", "")
    # The caller's own deadline cancels this task; so does its leaving.
    async with deadline(unlimited=bool(call.operation.queue)):
        reply = await dispatcher.call(call.operation, request, call.exchange.request_id, control)
    call.set_trailer(**reply.headers())
    return reply.response


async def _upload(dispatcher: Dispatcher, call: _Call) -> bytes:
    writer = await asyncio.to_thread(dispatcher.uploads.writer)
    try:
        async for request in call.requests():
            await asyncio.to_thread(writer.write, request.chunk)
        return (await asyncio.to_thread(writer.finish)).SerializeToString()
    finally:
        writer.abandon()


async def _watch(dispatcher: Dispatcher, call: _Call) -> None:
    record = await dispatcher.jobs.record((await call.request()).id)
    async for job in dispatcher.jobs.changes(record):
        await call.context.write(job.SerializeToString())


async def _result(dispatcher: Dispatcher, call: _Call) -> None:
    request = await call.request()
    record = await dispatcher.jobs.record(request.id)
    if request.accept:
        async for chunk in chunks(await dispatcher.jobs.open_result(record, request.accept)):
            await call.context.write(
                jobs_pb2.GetJobResultResponse(content=chunk).SerializeToString()
            )
    else:
        response_type, _ = record.result_types()
        message = jobs_pb2.GetJobResultResponse()
        message.response.Pack(
            response_type.FromString(await dispatcher.jobs.result(record, PROTOBUF))
        )
        await call.context.write(message.SerializeToString())


_Handler = Callable[[Dispatcher, _Call], Awaitable[bytes | None]]
_STREAMING: dict[str, _Handler] = {
    "uploads create": _upload,
    "jobs watch": _watch,
    "jobs result": _result,
}


async def _answer(
    dispatcher: Dispatcher, operation: Operation, _: object, context: grpc.aio.ServicerContext
) -> bytes | None:
    call = _Call(operation, context)
    call.set_trailer()
    try:
        access.check_key(call.metadata)
        response = await _STREAMING.get(operation.title, _unary)(dispatcher, call)
        call.exchange.status = 200
        return response
    except Exception as failure:
        error = logs.presentable(failure)
        call.exchange.status = error.http_status
        await context.abort(grpc.StatusCode[error.grpc_status], grpc_detail(error))
        return None
    finally:
        call.exchange.close()


class _Health(health_pb2_grpc.HealthServicer):  # type: ignore[misc]
    """The empty name stands for all that ``/readyz`` checks; a service's name, for that service."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._groups = {
            operation.descriptor.containing_service.full_name: operation.group
            for operation in catalogue().values()
        }

    async def Check(self, request: Any, context: grpc.aio.ServicerContext) -> Any:  # noqa: N802
        if request.service and request.service not in self._groups:
            await context.abort(grpc.StatusCode.NOT_FOUND, "no service has that name")
        parts = await self._dispatcher.readiness()
        serving = parts.get(self._groups.get(request.service, ""), all(parts.values()))
        return health_pb2.HealthCheckResponse(status="SERVING" if serving else "NOT_SERVING")

    async def Watch(self, request: Any, context: grpc.aio.ServicerContext) -> None:  # noqa: N802
        sent = None
        while True:
            if (status := await self.Check(request, context)) != sent:
                await context.write(sent := status)
            await asyncio.sleep(1)


def create_server(
    dispatcher: Dispatcher, address: str, credentials: grpc.ServerCredentials | None
) -> grpc.aio.Server:
    """A bound server, not yet started."""
    server = grpc.aio.server(options=wire.server_options(), maximum_concurrent_rpcs=_MOST_CALLS)
    for operation in catalogue().values():
        # On the wire, a unary request is a stream of one message.
        handler = (
            grpc.stream_stream_rpc_method_handler
            if operation.descriptor.server_streaming
            else grpc.stream_unary_rpc_method_handler
        )
        wire.route(server, operation, handler(partial(_answer, dispatcher, operation)))
    health_pb2_grpc.add_HealthServicer_to_server(_Health(dispatcher), server)
    wire.enable_reflection(server, catalogue().values())
    wire.listen(server, address, credentials)
    return server
