"""A zip or a folder as one mapping from relative names to contents.

Nothing is ever unpacked to disk, so no name in a zip can reach the file system.
"""

import os
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import IO, Any, Self

from shapewise_core.errors import InvalidInputError, UnavailableError
from shapewise_core.settings import check_limit

_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}
_UTF8_NAMES = 0x800
_ENCRYPTED = 0x1
_ENTRIES_PER_FILE = 4  # Finder adds a twin for each file, and folders have entries too.
_LONG_ENTRY = 256  # Bytes.


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    read: Callable[[], bytes]


class Archive(Mapping[str, bytes]):
    """Files by name, sorted, each read when asked for. Threads may share one.

    Names use ``/`` and composed accents. What Finder and Explorer add, and hidden files, are left
    out. A wrapping folder stays in the names, so layouts must not count on depth.
    """

    def __init__(self, members: Iterable[_Member]) -> None:
        self._members: dict[str, _Member] = {}
        for member in members:
            path = unicodedata.normalize("NFC", member.name).replace("\\", "/")
            parts = [part for part in path.split("/") if part not in ("", ".", "..")]
            if not parts or any(map(_is_litter, parts)):
                continue
            if self._members.setdefault(name := "/".join(parts), member) is not member:
                raise InvalidInputError(f"two files are named {name}; rename one")
        self._members = dict(sorted(self._members.items()))
        check_limit("max_archive_files", len(self), "the archive has {} files")
        check_limit("max_unpacked_bytes", self.unpacked_size, "the archive unpacks to {} bytes")

    @classmethod
    def from_zip(cls, file: IO[bytes], *, in_memory: bool = False) -> Self:
        """Open a seekable zip. `in_memory` holds its whole content to the limit of one file."""
        try:
            _check_directory(file)
            archive = zipfile.ZipFile(file)
        except InvalidInputError:
            raise
        except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError) as error:
            raise InvalidInputError("the file is not a zip, or is cut short") from error
        if any(entry.flag_bits & _ENCRYPTED for entry in archive.infolist()):
            raise InvalidInputError("the zip is encrypted; zip it again without a password")
        files = cls(
            _Member(_entry_name(entry), entry.file_size, partial(_unpack, archive, entry))
            for entry in archive.infolist()
            if not entry.filename.endswith(("/", "\\"))
        )
        if in_memory:
            check_limit("max_file_bytes", files.unpacked_size, "the file unpacks to {} bytes")
        return files

    @classmethod
    def from_file(cls, file: IO[bytes], name: str) -> Self:
        """A zip; or any other file, as the only one, under `name`."""
        if is_zip(file, name):
            return cls.from_zip(file)

        def read() -> bytes:
            file.seek(0)
            return file.read()

        return cls([_Member(name, file.seek(0, os.SEEK_END), read)])

    @classmethod
    def from_paths(cls, paths: Mapping[str, Path]) -> Self:
        """Local files under the given names."""
        return cls(
            _Member(name, path.stat().st_size, path.read_bytes) for name, path in paths.items()
        )

    @classmethod
    def from_folder(cls, folder: Path) -> Self:
        """Everything below a local folder."""
        return cls.from_paths(files_below(folder))

    @property
    def unpacked_size(self) -> int:
        """The bytes in all files together."""
        return sum(member.size for member in self._members.values())

    def __getitem__(self, name: str) -> bytes:
        member = self._members[name]
        check_limit("max_file_bytes", member.size, "the file has {} bytes")
        return member.read()

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)


def is_zip(file: IO[bytes] | Path, name: str) -> bool:
    """Whether a file is meant as a zip of others. An npz is a zip only by construction."""
    suffix = Path(name).suffix.lower()
    return suffix == ".zip" or (suffix != ".npz" and zipfile.is_zipfile(file))


def files_below(folder: Path) -> dict[str, Path]:
    """The files in a local folder and its subfolders, by relative name, without the litter."""
    found = {}
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = filterfalse(_is_litter, folders)
        for path in (Path(parent, name) for name in filterfalse(_is_litter, names)):
            found[path.relative_to(folder).as_posix()] = path
    return found


def _check_directory(file: IO[bytes]) -> None:
    """zipfile builds an object for every entry, ten times its size, before they can be counted."""
    private: Any = zipfile
    if end := private._EndRecData(file):
        entries = max(end[private._ECD_ENTRIES_TOTAL], end[private._ECD_SIZE] // _LONG_ENTRY)
        files = entries // _ENTRIES_PER_FILE
        check_limit("max_archive_files", files, "the archive has at least {} files")


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _LITTER


def _entry_name(entry: zipfile.ZipInfo) -> str:
    """Finder writes UTF-8 names without setting the flag that says so."""
    if not entry.flag_bits & _UTF8_NAMES:
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    try:
        with archive.open(entry) as file:
            return file.read(entry.file_size + 1)  # Bounded, even if the size was a lie.
    except UnavailableError:
        raise
    except Exception as error:  # Each of the zip's codecs has errors of its own.
        raise InvalidInputError(f"the file cannot be unpacked ({error})") from error
