"""The HTTP handler of each operation, built from its declaration."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from shapewise_api.v1 import jobs_pb2
from shapewise_core.contract.fields import shown
from shapewise_core.contract.media_types import EVENTS, JSON, PROTOBUF, to_json
from shapewise_core.contract.operations import BATCH_FIELD, AnyMessage, Operation
from shapewise_core.errors import CancelledError, DeadlineError, InvalidInputError
from shapewise_gateway.deadlines import deadline
from shapewise_gateway.dispatcher import Dispatcher
from shapewise_gateway.jobs import chunks
from shapewise_gateway.rest import negotiation
from shapewise_gateway.rest.forms import Form

Endpoint = Callable[[Request], Awaitable[Response]]

_KEEP_ALIVE_SECONDS = 15
_UNWATCHED_SECONDS = 0.05  # Most requests are over before a watcher would pay for itself.


def endpoint(dispatcher: Dispatcher, operation: Operation) -> Endpoint:
    """The handler for an operation's route."""

    async def handle(http: Request) -> Response:
        http.state.exchange.operation = operation.title
        async with Form(operation.form_field, dispatcher.uploads) as form:
            await form.read(http, takes_zip=operation.takes_zip)
            batch = form.values.pop(BATCH_FIELD.name, None)
            request = operation.build(form.values)
            form.values.clear()
            if operation.title in _STREAMING:
                return await _STREAMING[operation.title](dispatcher, request, http)
            wants_job = "respond-async" in http.headers.get("prefer", "").lower()
            if operation.queue or batch is not None or (wants_job and operation.runs_as_job):
                return await _submit(dispatcher, operation, request, batch, http)
            return await _call(dispatcher, operation, request, http)

    return handle


async def _call(
    dispatcher: Dispatcher, operation: Operation, request: AnyMessage, http: Request
) -> Response:
    asked = request.accept or operation.fields["accept"].default if operation.renderings else ""
    media_type = negotiation.choose(http.headers.get("accept", ""), asked, operation.renderings)
    if media_type in operation.renderings:
        request.accept = media_type
    async with _while_wanted(http):
        reply = await dispatcher.call(
            operation,
            request,
            http.state.exchange.request_id,
            http.headers.get("cache-control", "").lower(),
        )
    return negotiation.respond(operation.response_type, reply.response, media_type, reply.headers())


@asynccontextmanager
async def _while_wanted(http: Request) -> AsyncIterator[None]:
    """Stop the work inside at the deadline, or when the client goes away."""

    async def notice_leaving(timeout: asyncio.Timeout) -> None:
        while (await http.receive())["type"] != "http.disconnect":
            pass
        if not timeout.expired():
            timeout.reschedule(0)

    def watch(timeout: asyncio.Timeout) -> None:
        watchers.append(asyncio.create_task(notice_leaving(timeout)))

    watchers: list[asyncio.Task[None]] = []
    try:
        async with deadline(_seconds_allowed(http)) as timeout:
            soon = asyncio.get_running_loop().call_later(_UNWATCHED_SECONDS, watch, timeout)
            try:
                yield
            finally:
                soon.cancel()
                left = any(not watcher.cancel() for watcher in watchers)
    except DeadlineError:
        if left:
            raise CancelledError("the client went away") from None
        raise


def _seconds_allowed(http: Request) -> float:
    text = http.headers.get("request-timeout", "inf")
    try:
        if (seconds := float(text)) > 0:
            return seconds
    except ValueError:
        pass
    raise InvalidInputError(f"Request-Timeout: {shown(text)} is not a positive number of seconds")


async def _submit(
    dispatcher: Dispatcher,
    operation: Operation,
    request: AnyMessage,
    batch: AnyMessage | None,
    http: Request,
) -> Response:
    best = negotiation.preferred(
        http.headers.get("accept", ""), (JSON, *operation.renderings, PROTOBUF)
    )
    if batch is not None and best in operation.renderings and not request.accept:
        request.accept = best
    submission = jobs_pb2.SubmitJobRequest(
        batch=batch, idempotency_key=http.headers.get("idempotency-key", "")
    )
    submission.request.Pack(request)
    job = await dispatcher.jobs.submit(submission)
    headers = {"location": f"/v1/jobs/{job.id}", "preference-applied": "respond-async"}
    media_type = PROTOBUF if best == PROTOBUF else JSON
    return negotiation.respond(jobs_pb2.Job, job.SerializeToString(), media_type, headers, 202)


async def _watch(dispatcher: Dispatcher, request: AnyMessage, http: Request) -> Response:
    changes = dispatcher.jobs.changes(await dispatcher.jobs.record(request.id))

    async def events() -> AsyncIterator[bytes]:
        while True:
            coming = asyncio.ensure_future(anext(changes, None))
            try:
                while not (await asyncio.wait([coming], timeout=_KEEP_ALIVE_SECONDS))[0]:
                    yield b": still waiting\n\n"
            finally:
                coming.cancel()
            if (job := coming.result()) is None:
                return
            yield b"data: " + to_json(job) + b"\n\n"

    headers = {"cache-control": "no-store", "x-accel-buffering": "no"}
    return StreamingResponse(events(), media_type=EVENTS, headers=headers)


async def _result(dispatcher: Dispatcher, request: AnyMessage, http: Request) -> Response:
    record = await dispatcher.jobs.record(request.id)
    response_type, renderings = record.result_types()
    # Whoever fetches a batch's result without saying more wants the zip.
    accept = http.headers.get("accept", "*/*")
    asked = request.accept or (renderings[0] if record.batch and accept == "*/*" else "")
    media_type = asked or negotiation.choose(accept, "", renderings)
    if media_type == JSON:
        response = await dispatcher.jobs.result(record, PROTOBUF)
        return negotiation.respond(response_type, response, JSON, {})
    file = await dispatcher.jobs.open_result(record, media_type)
    headers = {"content-length": str(file.seek(0, 2)), "vary": "Accept"}
    file.seek(0)
    return StreamingResponse(chunks(file), media_type=media_type, headers=headers)


_STREAMING = {"jobs watch": _watch, "jobs result": _result}
