"""Zips too large for memory: streamed to the store, and opened from there."""

import io
import re
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

from blake3 import blake3

from shapewise_api.v1.uploads_pb2 import Upload
from shapewise_core.errors import NotFoundError
from shapewise_core.media.archives import Archive
from shapewise_core.runtime.store import Store
from shapewise_core.settings import check_limit

KEEP_SECONDS = 24 * 3600
_ID = re.compile("[0-9a-f]{32}-[0-9a-f]{32}")  # A random name, then the content's digest.


class Uploads:
    """The uploads below one prefix of the store: the loose ones, or those a job has adopted."""

    def __init__(self, store: Store, prefix: str = "uploads") -> None:
        self._store = store
        self._prefix = prefix

    def writer(self) -> "UploadWriter":
        return UploadWriter(self._store, self._prefix)

    @contextmanager
    def archive(self, upload: Upload) -> Iterator[Archive]:
        """The files in an uploaded zip."""
        with self._found(upload):
            file = self._store.open(self._key(upload)) if upload.id else io.BytesIO(upload.content)
        with file:
            yield Archive.from_file(file, upload.name) if upload.name else Archive.from_zip(file)

    def adopt(self, upload: Upload, source: Self) -> None:
        """Keep one of `source`'s uploads here too, where it does not expire with the others."""
        if upload.id:
            with self._found(upload):
                self._store.copy(source._key(upload), self._key(upload))

    def delete(self, upload: Upload) -> None:
        self._store.delete(self._key(upload))

    def expire(self) -> None:
        for name in self._store.older_than(self._prefix, KEEP_SECONDS):
            self._store.delete(f"{self._prefix}/{name}")

    def _key(self, upload: Upload) -> str:
        if not _ID.fullmatch(upload.id):
            raise FileNotFoundError(upload.id)
        return f"{self._prefix}/{upload.id.partition('-')[0]}"

    @contextmanager
    def _found(self, upload: Upload) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise NotFoundError("no upload has that id; uploads are kept for a day") from None


class UploadWriter:
    """Takes a file a chunk at a time. Nothing is kept unless `finish` is called."""

    def __init__(self, store: Store, prefix: str) -> None:
        self._name = secrets.token_hex(16)
        self._digest = blake3()
        self._size = 0
        self._writing = ExitStack()
        self._file = self._writing.enter_context(store.writing(f"{prefix}/{self._name}"))

    def write(self, chunk: bytes) -> None:
        # An error in here reaches the store, which tidies up.
        with self._writing.pop_all() as writing:
            self._size += len(chunk)
            check_limit("max_upload_bytes", self._size, "the upload has at least {} bytes")
            self._digest.update(chunk)
            self._file.write(chunk)
            self._writing = writing.pop_all()

    def finish(self) -> Upload:
        self._writing.close()
        return Upload(id=f"{self._name}-{self._digest.hexdigest(16)}")

    def abandon(self) -> None:
        """Drop an unfinished upload; a finished one stays."""
        self._writing.__exit__(InterruptedError, InterruptedError(), None)


def content_digest(upload: Upload) -> str:
    """Equal for two uploads of the same file."""
    digest = upload.id.partition("-")[2] if upload.id else blake3(upload.content).hexdigest(16)
    return digest + upload.name
