"""A store in a folder. A file is written beside its place, flushed, then linked or renamed."""

import errno
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from shapewise_core.errors import StorageFullError, StoreUnavailableError
from shapewise_core.runtime.store import Store, checked

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_UNFINISHED = "unfinished"


class FolderStore(Store):
    """Several machines may share one, on a file system with hard links."""

    remote = False

    def __init__(self, root: Path) -> None:
        self._root = root.absolute()

    def open(self, key: str) -> IO[bytes]:
        return self._path(key).open("rb")

    def read(self, key: str) -> bytes:
        return self._path(key).read_bytes()

    def names(self, prefix: str) -> list[str]:
        try:  # Every request with a model comes here, and a `Path` is slow to make.
            return os.listdir(f"{self._root}/{checked(prefix)}")  # noqa: PTH208
        except FileNotFoundError:
            return []

    def modified(self, key: str) -> float:
        return self._path(key).stat().st_mtime

    def write(self, key: str, content: bytes, *, replace: bool = True) -> None:
        with self.writing(key, replace=replace) as file:
            file.write(content)

    @contextmanager
    def writing(self, key: str, *, replace: bool = True) -> Iterator[IO[bytes]]:
        with _room_needed():
            folder = self._path(_UNFINISHED)
            _make_folder(folder)
            handle, name = tempfile.mkstemp(dir=folder)
            try:
                with os.fdopen(handle, "wb") as file:
                    yield file
                    file.flush()
                    os.fsync(handle)
                self._place(Path(name), key, replace=replace)
            finally:
                Path(name).unlink(missing_ok=True)

    def copy(self, source: str, key: str) -> None:
        with _room_needed(), suppress(FileExistsError):
            self._place(self._path(source), key, replace=False)

    def delete(self, key: str) -> None:
        if (path := self._path(key)).is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)

    def older_than(self, prefix: str, seconds: float) -> Iterator[str]:
        for name in self.names(prefix):
            with suppress(FileNotFoundError):
                if self.modified(f"{prefix}/{name}") < time.time() - seconds:
                    yield name

    def drop_unfinished(self, *, idle_seconds: float) -> None:
        for name in self.older_than(_UNFINISHED, idle_seconds):
            self.delete(f"{_UNFINISHED}/{name}")

    def check(self) -> None:
        nearest = next(filter(Path.exists, (self._root, *self._root.parents)))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise StoreUnavailableError("the store's folder cannot be written")

    def _path(self, key: str) -> Path:
        return self._root / checked(key)

    def _place(self, source: Path, key: str, *, replace: bool) -> None:
        target = self._path(key)
        _make_folder(target.parent)
        if replace:
            source.replace(target)
        else:
            target.hardlink_to(source)
        _flush_folder(target.parent)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _flush_folder(folder.parent)


def _flush_folder(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


@contextmanager
def _room_needed() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise StorageFullError(
            f"the store's disk is full ({error.strerror}); free some space and try again"
        ) from error
