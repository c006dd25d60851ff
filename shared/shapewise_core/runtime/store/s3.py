"""A store in an S3 bucket. The endpoint and the credentials are boto3's own ``AWS_*`` settings."""

import io
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING, Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from shapewise_core.errors import StoreUnavailableError
from shapewise_core.runtime.store import Store, checked

if TYPE_CHECKING:
    from types_boto3_s3 import S3Client

_CONFIG = Config(
    connect_timeout=3,
    read_timeout=30,
    retries={"mode": "standard", "total_max_attempts": 3},
    max_pool_connections=64,
)
_MISSING = ("404", "NoSuchKey", "NoSuchUpload")
_TAKEN = ("PreconditionFailed", "ConditionalRequestConflict")
_READ_BYTES = 256 << 10
_SPOOLED_BYTES = 8 << 20
_PROBE = "write-once"


class S3Store(Store):
    """The server must honour ``If-None-Match`` on a write, as AWS and SeaweedFS do."""

    remote = True

    def __init__(self, bucket: str, prefix: str) -> None:
        # Otherwise a missing key would send boto3 to ask a cloud's metadata address for one.
        os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
        self._bucket = bucket
        self._root = f"{prefix.strip('/')}/".removeprefix("/")
        self._clients: dict[int, S3Client] = {}
        self._writes_once = False
        with self._client():
            pass  # Imports are then over before any fork.

    def open(self, key: str) -> IO[bytes]:
        with self._client() as s3:
            size = s3.head_object(**self._object(key))["ContentLength"]
        return io.BufferedReader(_Ranges(self, key, size), _READ_BYTES)

    def read(self, key: str, **request: Any) -> bytes:
        with self._client() as s3:
            return s3.get_object(**self._object(key), **request)["Body"].read()

    def names(self, prefix: str) -> list[str]:
        folder = self._path(prefix) + "/"
        return [
            (entry.get("Key") or entry["Prefix"]).removeprefix(folder).rstrip("/")
            for page in self._pages("list_objects_v2", Prefix=folder, Delimiter="/")
            for entry in (*page.get("Contents", ()), *page.get("CommonPrefixes", ()))
            if entry.get("Key") != folder  # The marker that some tools make for a folder.
        ]

    def modified(self, key: str) -> float:
        with self._client() as s3:
            return s3.head_object(**self._object(key))["LastModified"].timestamp()

    def write(self, key: str, content: bytes, *, replace: bool = True) -> None:
        condition: dict[str, Any] = {} if replace else {"IfNoneMatch": "*"}
        with self._client() as s3:
            s3.put_object(**self._object(key), Body=content, **condition)

    @contextmanager
    def writing(self, key: str) -> Iterator[IO[bytes]]:
        with tempfile.SpooledTemporaryFile(_SPOOLED_BYTES) as file:
            yield file
            file.seek(0)
            with self._client() as s3:
                s3.upload_fileobj(file, **self._object(key))

    def copy(self, source: str, key: str) -> None:
        with self._client() as s3:
            s3.copy({"Bucket": self._bucket, "Key": self._path(source)}, **self._object(key))

    def delete(self, key: str) -> None:
        with self._client() as s3:
            for page in self._pages("list_objects_v2", Prefix=self._path(key) + "/"):
                if below := [{"Key": entry["Key"]} for entry in page.get("Contents", ())]:
                    s3.delete_objects(Bucket=self._bucket, Delete={"Objects": below})  # type: ignore[typeddict-item]
            s3.delete_object(**self._object(key))

    def older_than(self, prefix: str, seconds: float) -> Iterator[str]:
        folder, newest = self._path(prefix) + "/", dict[str, float]()
        for page in self._pages("list_objects_v2", Prefix=folder):
            for entry in page.get("Contents", ()):
                name = entry["Key"].removeprefix(folder).partition("/")[0]
                newest[name] = max(newest.get(name, 0.0), entry["LastModified"].timestamp())
        return (name for name, when in newest.items() if name and when < time.time() - seconds)

    def drop_unfinished(self, *, idle_seconds: float) -> None:
        for page in self._pages("list_multipart_uploads", Prefix=self._root):
            for upload in page.get("Uploads", ()):
                # A server that does not say when an upload began is left to its own clean-up.
                began = upload["Initiated"].timestamp() if "Initiated" in upload else time.time()
                if began < time.time() - idle_seconds:
                    with suppress(FileNotFoundError), self._client() as s3:
                        s3.abort_multipart_upload(
                            Bucket=self._bucket, Key=upload["Key"], UploadId=upload["UploadId"]
                        )

    def check(self) -> None:
        if self._writes_once:
            self.names("models")
            return
        self.write(_PROBE, b"")
        with suppress(FileExistsError):
            self.write(_PROBE, b"", replace=False)
            raise StoreUnavailableError(
                "the S3 server ignores If-None-Match, so writers would overwrite each other's "
                "models and collections; upgrade it"
            )
        self._writes_once = True

    def _path(self, key: str) -> str:
        return self._root + checked(key)

    def _object(self, key: str) -> dict[str, Any]:
        return {"Bucket": self._bucket, "Key": self._path(key)}

    def _pages(self, listing: Any, **request: str) -> Iterator[Any]:
        with self._client() as s3:
            yield from s3.get_paginator(listing).paginate(Bucket=self._bucket, **request)

    @contextmanager
    def _client(self) -> Iterator["S3Client"]:
        """This process's client, since a forked worker must not share its parent's sockets."""
        try:
            if (pid := os.getpid()) not in self._clients:
                self._clients[pid] = boto3.Session().client("s3", config=_CONFIG)
            yield self._clients[pid]
        except ClientError as error:
            code = error.response.get("Error", {}).get("Code")
            if code in _MISSING:
                raise FileNotFoundError(code) from None
            if code in _TAKEN:
                raise FileExistsError(code) from None
            raise StoreUnavailableError(f"the S3 store refuses ({code})") from error
        except BotoCoreError as error:  # Its message would show callers an internal address.
            raise StoreUnavailableError(
                f"the S3 store cannot be used ({type(error).__name__})"
            ) from error


class _Ranges(io.RawIOBase):
    """An object read in ranges, so that one file of a large zip costs only its own bytes."""

    def __init__(self, store: S3Store, key: str, size: int) -> None:
        self._store, self._key, self._size, self._position = store, key, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if (position := (0, self._position, self._size)[whence] + offset) < 0:
            raise OSError("cannot seek before the start")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        content = self._take(len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def readall(self) -> bytes:
        return self._take(self._size)

    def _take(self, count: int) -> bytes:
        start, end = self._position, min(self._position + count, self._size)
        content = (
            self._store.read(self._key, Range=f"bytes={start}-{end - 1}") if start < end else b""
        )
        self._position += len(content)
        return content
