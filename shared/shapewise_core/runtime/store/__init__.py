"""The one place where models, collections, uploads and job files are kept."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import IO, ClassVar


class Store(ABC):
    """Files under ``/``-separated keys. A file appears whole and durable, or not at all.

    Reading a key that is not there raises `FileNotFoundError`.
    """

    remote: ClassVar[bool]
    """Whether each call crosses a network, and so must stay off an event loop."""

    @abstractmethod
    def open(self, key: str) -> IO[bytes]:
        """A seekable file, which is not held in memory."""

    @abstractmethod
    def read(self, key: str) -> bytes: ...

    @abstractmethod
    def names(self, prefix: str) -> list[str]:
        """The names directly below `prefix`, in no order. An emptied folder may be among them."""

    @abstractmethod
    def modified(self, key: str) -> float:
        """When the file was written."""

    @abstractmethod
    def write(self, key: str, content: bytes, *, replace: bool = True) -> None:
        """Without `replace`, of several writers one wins and the rest get `FileExistsError`."""

    @abstractmethod
    def writing(self, key: str) -> AbstractContextManager[IO[bytes]]:
        """A file to fill, which takes its place under `key` if the block ends without error."""

    @abstractmethod
    def copy(self, source: str, key: str) -> None:
        """Give a file that never changes a second key, without reading it here."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Remove a file, or everything below a key. What is already gone is no error."""

    @abstractmethod
    def older_than(self, prefix: str, seconds: float) -> Iterator[str]:
        """The names below `prefix` that have not changed for so long."""

    @abstractmethod
    def drop_unfinished(self, *, idle_seconds: float) -> None:
        """Remove what killed writers left behind."""

    @abstractmethod
    def check(self) -> None:
        """Raise `StoreUnavailableError` unless the store can be used now."""


def checked(key: str) -> str:
    """A key that cannot leave the store."""
    if {"", ".", ".."} & set(key.split("/")):
        raise ValueError(f"{key!r} is not a key")
    return key
