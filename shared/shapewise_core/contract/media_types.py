"""The media types that answers come in, and responses as JSON."""

import base64
import json
from pathlib import PurePath
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct
from google.protobuf.timestamp_pb2 import Timestamp

from shapewise_core.errors import NotAcceptableError

JSON = "application/json"
GLB = "model/gltf-binary"
PROTOBUF = "application/x-protobuf"
CITY_JSON = "application/city+json"
COCO_RESULTS = "application/x-coco+json"
EVENTS = "text/event-stream"
FLO = "application/x-flo"
MP4 = "video/mp4"
NPZ = "application/x-npz"
PFM = "image/x-portable-floatmap"
PLY = "application/x-ply"
PNG = "image/png"
PROBLEM = "application/problem+json"
SVG = "image/svg+xml"
ZIP = "application/zip"

SUFFIXES = {
    JSON: ".json",
    PROTOBUF: ".pb",
    GLB: ".glb",
    FLO: ".flo",
    MP4: ".mp4",
    NPZ: ".npz",
    PFM: ".pfm",
    PLY: ".ply",
    PNG: ".png",
    SVG: ".svg",
    ZIP: ".zip",
    COCO_RESULTS: ".coco",
    CITY_JSON: ".cityjson",
}
"""Every type that an operation's ``accept`` lists needs its file suffix here."""

RENDERED = "content"
"""The response's field for what the request's ``accept`` asked for."""


def named(name: str, renderings: tuple[str, ...]) -> str:
    """The rendering that a media type or a suffix (``png``) names; empty for JSON."""
    offered = {JSON: "", **{media_type: media_type for media_type in renderings}}
    for media_type, accept in offered.items():
        if name.lower() in ("", media_type, SUFFIXES[media_type][1:]):
            return accept
    suffixes = ", ".join(SUFFIXES[media_type][1:] for media_type in offered)
    raise NotAcceptableError(f"cannot answer as {name!r}; the types are {suffixes}")


def of_file(path: PurePath, renderings: tuple[str, ...]) -> str:
    """`named`, for a file to be written."""
    return named(path.suffix[1:] or path.name, renderings)


def summary(message: Message) -> dict[str, Any]:
    """The single plain values of a response, which go along with any rendering of it."""
    values = {field.name: value for field, value in message.ListFields()}
    return {name: value for name, value in values.items() if isinstance(value, str | int | float)}


def to_json(message: Message, *, indent: int | None = None) -> bytes:
    """A response as the REST API sends it."""
    return json.dumps(to_plain(message), indent=indent).encode()


def to_plain(value: Any) -> Any:
    """A message as dictionaries and lists.

    Unlike protobuf's own mapping, every field is present (null if unset) under its declared name,
    and 64-bit integers stay numbers. protobuf's parser reads the result.
    """
    match value:
        case str() | int() | float():
            return value
        case bytes():
            return base64.b64encode(value).decode()
        case Timestamp():
            return value.ToJsonString()
        case Struct():
            return MessageToDict(value)
        case Message():
            return {
                field.name: None
                if field.has_presence and not value.HasField(field.name)
                else to_plain(getattr(value, field.name))
                for field in value.DESCRIPTOR.fields
                if field.name != RENDERED
            }
    if hasattr(value, "items"):
        return {key: to_plain(item) for key, item in sorted(value.items())}
    return [to_plain(item) for item in value]
