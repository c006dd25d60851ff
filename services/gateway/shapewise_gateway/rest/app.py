"""The FastAPI application."""

from collections.abc import Mapping
from functools import cache

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from shapewise_core.contract.operations import Operation, catalogue
from shapewise_core.settings import settings
from shapewise_gateway import telemetry
from shapewise_gateway.dispatcher import Dispatcher
from shapewise_gateway.rest import openapi, studio
from shapewise_gateway.rest.endpoints import Endpoint, endpoint
from shapewise_gateway.rest.guard import Guard, problem_response

_EXPOSED = (
    "Cache-Status",
    "Location",
    "Preference-Applied",
    "Retry-After",
    "Server-Timing",
    "Shapewise-Summary",
    "X-Request-ID",
)


def create_app(dispatcher: Dispatcher) -> ASGIApp:
    """The whole REST face."""
    routes = {
        operation: endpoint(dispatcher, operation)
        for operation in catalogue().values()
        if operation.http_path
    }
    routed = _routed_app(dispatcher, routes)
    # FastAPI's layers do nothing for these, and would be a tenth of the cost of a cache hit.
    direct = {
        (operation.http_method, operation.http_path): handle
        for operation, handle in routes.items()
        if operation.pure
    }

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if handle := direct.get((scope["method"], scope["path"])):
            response = await handle(Request(scope, receive))
            await response(scope, receive, send)
        else:
            await routed(scope, receive, send)

    if not (origins := settings().cors_origins):
        return Guard(app)
    # Outside the guard: a browser sends its preflight without the key, and must read refusals.
    return CORSMiddleware(
        Guard(app), origins, allow_methods=["*"], allow_headers=["*"], expose_headers=_EXPOSED
    )


def _routed_app(dispatcher: Dispatcher, routes: Mapping[Operation, Endpoint]) -> FastAPI:
    """The operations' routes, with probes, metrics, documentation and the studio."""
    app = FastAPIOffline(
        title="Shapewise",
        static_url="/docs/files",
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # The guard records these.
    )
    app.openapi = cache(openapi.document)  # type: ignore[method-assign]
    for operation, handle in routes.items():
        path = operation.http_path
        if operation.path_has_slashes:
            path = path.removesuffix("}") + ":path}"
        app.add_route(path, handle, [operation.http_method])
    app.router.routes += studio.routes()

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
