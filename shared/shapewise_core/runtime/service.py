"""What a service's ``service.py`` is written against."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Generic, TypeVar

from shapewise_api.v1 import models_pb2
from shapewise_api.v1.uploads_pb2 import Upload
from shapewise_core.arrays import Size
from shapewise_core.contract.media_types import PNG, summary
from shapewise_core.contract.operations import AnyMessage, catalogue
from shapewise_core.errors import InvalidInputError
from shapewise_core.learning.model_file import ModelFile
from shapewise_core.media.archives import Archive
from shapewise_core.runtime.registry import Registry, Version
from shapewise_core.runtime.store import Store

Model = TypeVar("Model")
Handler = Callable[[AnyMessage, "Call[Any]"], "Answer"]
HandlerType = TypeVar("HandlerType", bound=Handler)

_MODELS_IN_MEMORY = 32


@dataclass(frozen=True)
class Answer:
    """An operation's typed response, and how to render each media type in its ``accept``."""

    response: AnyMessage
    renderings: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)

    def as_asked(self, request: AnyMessage) -> AnyMessage:
        """The response; or the rendering asked for, beside the response's single plain values."""
        if not (media_type := getattr(request, "accept", "")):
            return self.response
        return type(self.response)(**summary(self.response), content=self.renderings[media_type]())


class Service(Generic[Model]):
    """A service's handlers.

    `load_model` turns a model file into what they run, or refuses it. `read_model` reads what
    users import, for a service that also takes other programs' formats.
    """

    def __init__(
        self,
        name: str,
        *,
        load_model: Callable[[ModelFile], Model] | None = None,
        read_model: Callable[[bytes], ModelFile] = ModelFile.from_bytes,
    ) -> None:
        self.name = name
        self.read_model = read_model
        self.handlers: dict[str, Handler] = {}
        self.warm_ups: list[Callable[[Call[Model]], None]] = []
        self._load_model = load_model

    def operation(self, handler: HandlerType) -> HandlerType:
        """Register a handler under the function's name, less any final ``_``."""
        self.handlers[handler.__name__.removesuffix("_")] = handler
        return handler

    def warm_up(self, exercise: Callable[["Call[Model]"], None]) -> None:
        """Register work that loads or compiles kernels before the service reports ready."""
        self.warm_ups.append(exercise)

    def load_model(self, file: ModelFile) -> Model:
        if self._load_model is None:
            raise InvalidInputError(f"{self.name} takes no models")
        if file.service != self.name:
            raise InvalidInputError(f"the model is for {file.service!r}, not for {self.name}")
        return self._load_model(file)


@dataclass(frozen=True)
class Surroundings:
    """What differs between a request, a job and a local command."""

    store: Store
    open_archive: Callable[[Upload], AbstractContextManager[Archive]]
    job_id: str = ""
    commit: Callable[[], None] = lambda: None
    """Called before a lasting change. Raises if the work was cancelled; after it, it cannot be."""


class Call(Generic[Model]):
    """A handler's way to models, uploads and the store."""

    def __init__(self, service: Service[Model], surroundings: Surroundings) -> None:
        self.service = service
        self.registry = Registry(surroundings.store, service.name)
        self.store = surroundings.store
        self.resources = ExitStack()
        self._surroundings = surroundings

    def needs_response(self, request: AnyMessage) -> bool:
        """Whether anyone will read more of the response than its single plain values.

        A job keeps it whatever was asked for. If not, a handler may leave out large arrays.
        """
        return bool(self._surroundings.job_id) or not getattr(request, "accept", "")

    def model(self, reference: str) -> tuple[Model, str]:
        """The model that ``name`` or ``name@version`` means now, and its ``name@version``."""
        version = self.registry.resolve(reference)
        return _loaded(self.service, self.store, version), str(version)  # type: ignore[return-value]

    def archive(self, upload: Upload) -> Archive:
        """The files of an upload, open until the handler returns."""
        return self.resources.enter_context(self._surroundings.open_archive(upload))

    def publish(self, name: str, file: ModelFile) -> models_pb2.Model:
        """Add a version, once however often a job is tried. Gives its card."""
        self.service.load_model(file)  # Nothing is published that could not be run.
        self._surroundings.commit()
        version = self.registry.publish(name, file.to_bytes(), publisher=self._surroundings.job_id)
        return model_message(version, self.model_file(version))

    def train(
        self, name: str, learn: Callable[[], ModelFile], response: Callable[..., AnyMessage]
    ) -> Answer:
        """What every ``train`` does: check the name, `learn`, publish, and answer with the card."""
        self.registry.check_writable(name)
        card = self.publish(name, file := learn())
        model = str(Version(card.name, card.version))
        return Answer(response(model=model, card=card), {PNG: lambda: file.plot})

    def rehearse(self, handler: Handler, request: AnyMessage) -> None:
        """Run a handler on a request of the service's own, with the contract's defaults."""
        operations = {operation.request_type: operation for operation in catalogue().values()}
        operations[type(request)].complete(request)
        handler(request, self)

    def model_file(self, version: Version) -> ModelFile:
        return ModelFile.from_bytes(self.registry.read(version))


@lru_cache(maxsize=_MODELS_IN_MEMORY)
def _loaded(service: Service[object], store: Store, version: Version) -> object:
    return service.load_model(ModelFile.from_bytes(Registry(store, service.name).read(version)))


def model_message(version: Version, file: ModelFile) -> models_pb2.Model:
    """A version with its card."""
    message = models_pb2.Model(
        name=version.name, version=version.number, method=file.method, **file.card.model_dump()
    )
    if version.created is not None:
        message.created.FromMilliseconds(int(version.created * 1000))
    return message


def size_fields(size: Size, working_size: Size) -> dict[str, Any]:
    """The four fields with which an answer says how large its input was, and was analysed."""
    names = "width", "height", "working_width", "working_height"
    return dict(zip(names, (*size, *working_size), strict=True))
