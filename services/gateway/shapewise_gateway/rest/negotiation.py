"""Which media type to answer in, and the answer in that type."""

import json
from functools import lru_cache

from starlette.responses import Response

from shapewise_core.contract.fields import shown
from shapewise_core.contract.media_types import JSON, PROTOBUF, summary, to_json
from shapewise_core.contract.operations import AnyMessage
from shapewise_core.errors import NotAcceptableError


@lru_cache(maxsize=256)
def preferred(accept: str, offered: tuple[str, ...]) -> str | None:
    """The offered type that an ``Accept`` header likes best (RFC 9110); the first on a tie."""
    qualities = {}
    for entry in (accept or "*/*").lower().split(","):
        media_range, *parameters = (part.strip() for part in entry.split(";"))
        quality = next((text[2:] for text in parameters if text.startswith("q=")), "1")
        qualities[media_range] = float(quality) if _is_decimal(quality) else 1.0

    def liking(media_type: str) -> tuple[float, int]:
        ranges = (media_type, media_type.split("/")[0] + "/*", "*/*")
        matches = (
            (qualities[name], -rank) for rank, name in enumerate(ranges) if name in qualities
        )
        return next(matches, (0.0, 0))

    best = max(offered, key=liking)
    return best if liking(best)[0] > 0 else None


def _is_decimal(text: str) -> bool:
    return text.replace(".", "", 1).isdecimal()


def choose(accept: str, asked: str, renderings: tuple[str, ...]) -> str:
    """The type of the HTTP body. `asked` is the request's own ``accept`` field, which comes first.

    A caller that takes protobuf gets the typed response, and finds any rendering inside it.
    """
    best = preferred(accept, offered := (JSON, *renderings, PROTOBUF))
    if asked and best != PROTOBUF:
        return asked
    if best is None:
        raise NotAcceptableError(
            f"cannot answer as {shown(accept)}; accept one of {', '.join(offered)}"
        )
    return best


def respond(
    response_type: type[AnyMessage],
    response: bytes,
    media_type: str,
    headers: dict[str, str],
    status: int = 200,
) -> Response:
    """A serialised response as the HTTP body that `choose` picked."""
    headers["vary"] = "Accept"
    if media_type == PROTOBUF:
        return Response(response, status, headers, media_type)
    message = response_type.FromString(response)
    if media_type == JSON:
        return Response(to_json(message), status, headers, media_type)
    headers["shapewise-summary"] = json.dumps(summary(message))
    return Response(message.content, status, headers, media_type)
