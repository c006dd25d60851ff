"""From an HTTP request's path, query and multipart body to an operation's values.

Starlette's form reader would spool every file to a temporary one before any limit could apply.
Here a file is checked as it arrives, and a zip goes straight to the store.
"""

import asyncio
from collections.abc import Callable, Iterable
from types import TracebackType
from typing import Any, ClassVar, Self
from urllib.parse import parse_qsl

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import Request

from shapewise_api.v1.uploads_pb2 import Upload
from shapewise_core.contract.fields import Field, Kind
from shapewise_core.errors import InvalidInputError, TooLargeError, UnavailableError
from shapewise_core.runtime import wire
from shapewise_core.runtime.uploads import Uploads, UploadWriter
from shapewise_core.settings import check_limit, settings

_FLUSH_BYTES = 4 << 20
_MOST_PARTS = 10_000
_MOST_TEXT_BYTES = 4 << 20  # Parsed, JSON takes many times its size, and holds up other requests.


class Form:
    """The values of one request. Leaving the ``with`` block frees its memory and its uploads."""

    _buffered_by_all: ClassVar[int] = 0

    def __init__(self, find_field: Callable[[str], Field], uploads: Uploads) -> None:
        self.values: dict[str, Any] = {}
        self._find_field = find_field
        self._uploads = uploads
        self._stored: list[Upload] = []
        self._buffered = 0
        self._parts = 0
        self._field: Field | None = None
        self._filename = ""
        self._pieces: list[bytes] = []
        self._size = 0
        self._writer: UploadWriter | None = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        Form._buffered_by_all -= self._buffered
        if self._writer:
            self._writer.abandon()
        for upload in self._stored:  # A job has adopted those that it needs.
            await asyncio.to_thread(self._uploads.delete, upload)

    async def read(self, request: Request, *, takes_zip: bool) -> None:
        self._add_texts(request.path_params.items())
        if request.scope["query_string"]:
            self._add_texts(request.query_params.multi_items())
        length = int(request.headers.get("content-length", 0))
        if not length and "transfer-encoding" not in request.headers:
            return
        if length > (settings().max_upload_bytes if takes_zip else 0) + wire.largest_request():
            setting = "max_upload_bytes" if takes_zip else "max_file_bytes"
            check_limit(setting, length, "the request has {} bytes")
        media_type, options = parse_options_header(request.headers.get("content-type"))
        if media_type == b"multipart/form-data" and b"boundary" in options:
            await self._read_multipart(request, options[b"boundary"])
        elif media_type == b"application/x-www-form-urlencoded" and 0 < length < 1 << 16:
            body = await request.body()
            if not body.isascii():
                raise _not_a_form()
            self._add_texts(parse_qsl(body.decode()))
        else:
            raise _not_a_form()

    async def _read_multipart(self, request: Request, boundary: bytes) -> None:
        events: list[tuple[str, bytes]] = []

        def record(event: str) -> Callable[..., None]:
            return lambda data=b"", start=0, end=0: events.append((event, data[start:end]))

        names = ("header_field", "header_value", "header_end", "part_data", "part_end", "end")
        callbacks: Any = {f"on_{name}": record(name) for name in names}
        header, value, complete = b"", b"", False
        try:
            parser = MultipartParser(boundary, callbacks)
            async for chunk in request.stream():
                parser.write(chunk)
                for event, data in events:
                    match event:
                        case "header_field":
                            header += data
                        case "header_value":
                            value += data
                        case "header_end":
                            if header.lower() == b"content-disposition":
                                self._begin(parse_options_header(value)[1])
                            header = value = b""
                        case "part_data":
                            await self._extend(data)
                        case "part_end":
                            await self._end()
                        case "end":
                            complete = True
                events.clear()
        except FormParserError as error:
            raise InvalidInputError(f"the multipart body is malformed ({error})") from error
        if not complete:
            raise InvalidInputError("the multipart body is truncated")

    def _begin(self, disposition: dict[bytes, bytes]) -> None:
        name, self._filename = (
            disposition.get(key, b"").decode(errors="replace") for key in (b"name", b"filename")
        )
        self._field, self._size = self._find_field(name), 0
        self._parts += 1
        if self._parts > _MOST_PARTS:
            raise TooLargeError(f"the request has over {_MOST_PARTS:,} parts; send them as a zip")

    async def _extend(self, data: bytes) -> None:
        field = self._current()
        self._pieces.append(data)
        self._size += len(data)
        if field.kind is Kind.UPLOAD:
            if self._size >= _FLUSH_BYTES:
                await self._flush()
            return
        if field.kind is not Kind.FILE and self._size > _MOST_TEXT_BYTES:
            raise TooLargeError(f"{field.name}: an option may have {_MOST_TEXT_BYTES:,} bytes")
        self._buffered += len(data)
        Form._buffered_by_all += len(data)
        check_limit("max_file_bytes", self._size, field.name + " has at least {} bytes")
        if self._buffered > wire.largest_request():
            check_limit("max_file_bytes", self._buffered, "the request has at least {} bytes")
        if Form._buffered_by_all > max(settings().max_buffered_bytes, self._buffered):
            raise UnavailableError(
                "the gateway is overloaded (SHAPEWISE_MAX_BUFFERED_BYTES); try again"
            )

    async def _flush(self) -> UploadWriter:
        self._writer = self._writer or await asyncio.to_thread(self._uploads.writer)
        await asyncio.to_thread(self._writer.write, b"".join(self._pieces))
        self._pieces, self._size = [], 0
        return self._writer

    async def _end(self) -> None:
        field = self._current()
        if field.kind is Kind.UPLOAD and (self._size or self._writer):
            self._stored.append(await asyncio.to_thread((await self._flush()).finish))
            self._stored[-1].name = self._filename if field.lone_file else ""
            self._add(field, self._stored[-1])
        elif field.kind is Kind.FILE:
            self._add(field, b"".join(self._pieces))
        else:
            try:
                self._add_texts([(field.name, b"".join(self._pieces).decode("utf-8-sig"))])
            except UnicodeDecodeError:
                raise InvalidInputError(f"{field.name}: is not UTF-8 text") from None
        self._field, self._pieces, self._writer = None, [], None

    def _current(self) -> Field:
        if self._field is None:
            raise InvalidInputError("a part of the multipart body has no name")
        return self._field

    def _add_texts(self, texts: Iterable[tuple[str, str]]) -> None:
        for name, text in texts:
            field = self._find_field(name)
            if not text:  # A browser sends the fields that were left blank too.
                continue
            for value in field.parse_several(text) if field.repeated else [field.parse(text)]:
                self._add(field, value)

    def _add(self, field: Field, value: Any) -> None:
        if field.repeated:
            self.values.setdefault(field.name, []).append(value)
            field.check_count(len(self.values[field.name]))
        elif self.values.setdefault(field.name, value) is not value:
            raise InvalidInputError(f"{field.name}: is given more than once")


def _not_a_form() -> InvalidInputError:
    return InvalidInputError("send files and options as multipart/form-data, as curl -F does")
