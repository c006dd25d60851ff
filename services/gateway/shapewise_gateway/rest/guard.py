"""What every HTTP request passes through: an id, the access checks, and errors as problems."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shapewise_core.contract.media_types import PROBLEM, to_json
from shapewise_core.contract.problems import problem
from shapewise_core.errors import ForbiddenError
from shapewise_core.runtime import access, logs, wire
from shapewise_core.settings import settings
from shapewise_gateway.telemetry import Exchange

PROBES = ("/healthz", "/readyz")
_OPEN = (*PROBES, "/", "/docs", "/openapi.json")
_OPEN_FOLDERS = ("/studio/", "/docs/")
_UNLOGGED = (*PROBES, "/metrics")
_ADVICE = {401: {"www-authenticate": "Bearer"}, 503: {"retry-after": "1"}}


def problem_response(status: int, detail: str) -> Response:
    """An RFC 9457 problem document."""
    return Response(to_json(problem(status, detail)), status, _ADVICE.get(status), PROBLEM)


class Guard:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        exchange = Exchange("http", headers.get(wire.REQUEST_ID))
        scope.setdefault("state", {})["exchange"] = exchange
        started = False

        async def send_with_id(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started, exchange.status = True, message["status"]
                message["headers"] += [
                    (wire.REQUEST_ID.encode(), exchange.request_id.encode()),
                    (b"x-content-type-options", b"nosniff"),
                ]
            await send(message)

        try:
            if not settings().api_keys:
                _check_local(headers)
            elif not (scope["path"] in _OPEN or scope["path"].startswith(_OPEN_FOLDERS)):
                access.check_key(headers)
            await self._app(scope, receive, send_with_id)
        except ClientDisconnect:
            pass
        except Exception as failure:
            if started:
                raise
            error = logs.presentable(failure)
            await problem_response(error.http_status, str(error))(scope, receive, send_with_id)
        finally:
            if scope["path"] not in _UNLOGGED:
                exchange.close()


def _check_local(headers: Headers) -> None:
    """Without keys, a web page must not reach the server: not by a form, nor by DNS rebinding."""
    host, origin = headers.get("host", ""), headers.get("origin")
    try:
        local = access.is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        local = False
    if not local:
        raise ForbiddenError("without SHAPEWISE_API_KEYS, the Host header must be localhost")
    if origin not in (None, *settings().cors_origins, f"http://{host}", f"https://{host}"):
        raise ForbiddenError("pages from this origin may not call (SHAPEWISE_CORS_ORIGINS)")
