"""The FastAPI application."""

from functools import cache

from fastapi import FastAPI
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from shapewise_core.contract.operations import catalogue
from shapewise_gateway import telemetry
from shapewise_gateway.dispatcher import Dispatcher
from shapewise_gateway.rest import openapi
from shapewise_gateway.rest.endpoints import endpoint
from shapewise_gateway.rest.guard import Guard, problem_response


def create_app(dispatcher: Dispatcher) -> ASGIApp:
    """The whole REST face."""
    routed = _routed_app(dispatcher)
    # FastAPI's layers do nothing for these, and would be a tenth of the cost of a cache hit.
    direct = {
        (operation.http_method, operation.http_path): endpoint(dispatcher, operation)
        for operation in catalogue().values()
        if operation.pure
    }

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if handle := direct.get((scope["method"], scope["path"])):
            response = await handle(Request(scope, receive))
            await response(scope, receive, send)
        else:
            await routed(scope, receive, send)

    return Guard(app)


def _routed_app(dispatcher: Dispatcher) -> FastAPI:
    """A route for each operation that declares one, with probes, metrics and documentation."""
    app = FastAPI(
        title="Shapewise",
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # The guard records these.
    )
    app.openapi = cache(openapi.document)  # type: ignore[method-assign]
    for operation in catalogue().values():
        if operation.http_path:
            path = operation.http_path
            if operation.path_has_slashes:
                path = path.removesuffix("}") + ":path}"
            app.add_route(path, endpoint(dispatcher, operation), [operation.http_method])

    @app.exception_handler(HTTPException)
    async def no_such_route(request: Request, error: HTTPException) -> Response:
        response = problem_response(
            error.status_code, f"there is no {request.method} {request.url.path}; see /docs"
        )
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(Exception)
    async def leave_to_the_guard(request: Request, error: Exception) -> Response:
        raise error

    @app.get("/")
    async def home() -> Response:
        return RedirectResponse("/docs")

    @app.get("/healthz")
    async def alive() -> Response:
        return JSONResponse({"alive": True})

    @app.get("/readyz")
    async def ready() -> Response:
        parts = await dispatcher.readiness()
        ready = all(parts.values())
        return JSONResponse({"ready": ready, "parts": parts}, 200 if ready else 503)

    @app.get("/metrics")
    async def metrics() -> Response:
        for part, up in (await dispatcher.readiness()).items():
            telemetry.PART_UP.labels(part).set(up)
        for queue, length in (await dispatcher.jobs.queue_lengths()).items():
            telemetry.QUEUED_JOBS.labels(queue).set(length)
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return app
