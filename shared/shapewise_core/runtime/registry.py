"""A service's models by name and version: those it ships with, and those in the store.

Below ``models/<service>/<name>/``, ``3.claim`` reserves version 3 for one publisher and
``3.model`` is the model. Claims are never deleted, so a number never comes to mean another model.
"""

import importlib.util
import uuid
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from shapewise_core.contract.operations import AnyMessage, Operation, package_of
from shapewise_core.errors import ConflictError, NotFoundError
from shapewise_core.runtime.store import Store

SHIPPED = 0
"""The version number of every shipped model."""

_only_shipped: set[tuple[Store, str, str]] = set()


@dataclass(frozen=True)
class Version:
    """One immutable model. Prints as ``name@number``."""

    name: str
    number: int
    created: float | None = None

    def __str__(self) -> str:
        return f"{self.name}@{self.number}"


class Registry:
    """Holds model files as bytes. Names must have passed the contract's check."""

    def __init__(self, store: Store, service: str) -> None:
        self._store = store
        self._service = service
        self.shipped = shipped_models(service)

    def names(self) -> list[str]:
        stored = self._store.names(f"models/{self._service}")
        return sorted(name for name in {*self.shipped, *stored} if self.numbers(name))

    def numbers(self, name: str) -> list[int]:
        """The versions of `name`, oldest first."""
        if name not in self.shipped:
            return self._stored(name, ".model")
        # Stored versions stay in use even if a later release ships a model of the same name.
        # Where there are none there never will be, so the store need not be asked again.
        place = self._store, self._service, name
        if place in _only_shipped or not (stored := self._stored(name, ".model")):
            _only_shipped.add(place)
            return [SHIPPED]
        return [SHIPPED, *stored]

    def resolve(self, reference: str) -> Version:
        """The version that ``name`` (the newest) or ``name@number`` means at this moment."""
        name, _, wanted = reference.partition("@")
        if not (numbers := self.numbers(name)):
            raise NotFoundError(
                f"{self._service} has no model named {name}; it has {', '.join(self.names())}"
            )
        number = int(wanted) if wanted else numbers[-1]
        if number == SHIPPED and number in numbers:
            return Version(name, number)
        try:
            return Version(name, number, self._store.modified(self._key(name, f"{number}.model")))
        except FileNotFoundError:
            raise NotFoundError(
                f"the model {name} has no version {number}; it has {', '.join(map(str, numbers))}"
            ) from None

    def read(self, version: Version) -> bytes:
        if version.number == SHIPPED:
            return self.shipped[version.name].read_bytes()
        try:
            return self._store.read(self._key(version.name, f"{version.number}.model"))
        except FileNotFoundError:
            raise NotFoundError(f"the model {version} has been deleted") from None

    def check_writable(self, name: str) -> None:
        """Refuse the name of a shipped model, which means the same on every server."""
        if self.numbers(name) == [SHIPPED]:
            raise ConflictError(f"{name} is a shipped model, which cannot be replaced or deleted")

    def publish(self, name: str, content: bytes, *, publisher: str = "") -> Version:
        """Add the next version. A `publisher` that tries again gets the version it had."""
        self.check_writable(name)
        number = self._claim(name, (publisher or uuid.uuid4().hex).encode())
        with suppress(FileExistsError):
            self._store.write(self._key(name, f"{number}.model"), content, replace=False)
        return self.resolve(f"{name}@{number}")

    def delete(self, reference: str) -> list[int]:
        """Remove ``name@number``, or every version of ``name``. Returns the numbers removed."""
        version = self.resolve(reference)
        self.check_writable(version.name)
        numbers = [version.number] if "@" in reference else self._stored(version.name, ".model")
        for number in numbers:
            self._store.delete(self._key(version.name, f"{number}.model"))
        return numbers

    def _claim(self, name: str, publisher: bytes) -> int:
        claimed = self._stored(name, ".claim")
        for number in reversed(claimed):
            if self._store.read(self._key(name, f"{number}.claim")) == publisher:
                return number
        number = max(claimed, default=0) + 1
        while True:
            try:
                self._store.write(self._key(name, f"{number}.claim"), publisher, replace=False)
            except FileExistsError:
                number += 1
            else:
                return number

    def _stored(self, name: str, suffix: str) -> list[int]:
        files = self._store.names(f"models/{self._service}/{name}")
        return sorted(int(file.removesuffix(suffix)) for file in files if file.endswith(suffix))

    def _key(self, name: str, file: str) -> str:
        return f"models/{self._service}/{name}/{file}"


def pin_models(operation: Operation, request: AnyMessage, store: Store) -> list[Version]:
    """Rewrite each model in `request` as the ``name@version`` that it means now."""
    pinned: list[Version] = []
    for name, field in operation.fields.items():
        if field.names_model and (references := getattr(request, name)):
            registry = Registry(store, operation.group)
            if field.repeated:
                versions = [registry.resolve(reference) for reference in references]
                references[:] = map(str, versions)
            else:
                versions = [registry.resolve(references)]
                setattr(request, name, str(versions[0]))
            pinned += versions
    return pinned


def package_folder(package: str) -> Path:
    """Where a package is installed, found without importing it."""
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(package)
    return Path(spec.origin).parent


@cache
def shipped_models(service: str) -> dict[str, Path]:
    """The model files in a service's package, by name."""
    return {path.stem: path for path in package_folder(package_of(service)).glob("models/*.model")}
