"""The studio's files. They hold nothing of any user's, so they need no key."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from shapewise_core.runtime.registry import package_folder

_FOLDER = Path(__file__).parents[1] / "studio"
_HEADERS = {
    "cache-control": "no-cache",  # Asked for again by ETag, so an upgrade never mixes versions.
    "content-security-policy": (
        "default-src 'self'; img-src 'self' blob: data:; media-src 'self' blob:; "
        "object-src 'none'; base-uri 'none'; frame-ancestors 'none'"
    ),
}


class _Files(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


def routes() -> list[BaseRoute]:
    """The page, its scripts, and the sample photographs that scikit-image installs."""

    async def page(request: Request) -> Response:
        return FileResponse(_FOLDER / "index.html", headers=_HEADERS)

    return [
        Route("/", page),
        Mount("/studio/photos", _Files(directory=package_folder("skimage") / "data")),
        Mount("/studio", _Files(directory=_FOLDER)),
    ]
