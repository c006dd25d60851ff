"""The catalogue of operations, read from the descriptors."""

import importlib
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

from google.api import annotations_pb2
from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import MethodDescriptor

from shapewise_api import v1
from shapewise_api.v1 import jobs_pb2, options_pb2
from shapewise_core.contract.fields import Field, Kind, comment, options_of, shown
from shapewise_core.contract.media_types import ZIP
from shapewise_core.errors import InvalidInputError, NotFoundError

AnyMessage = Any
"""A request or response whose type is known only from its `Operation`."""

PLATFORM_GROUPS = ("jobs", "models", "uploads")
QUEUES = ("short", "training")
BATCH_FIELD = Field.describe(jobs_pb2.SubmitJobRequest.DESCRIPTOR.fields_by_name["batch"])


@dataclass(frozen=True, eq=False)
class Operation:
    """One RPC, with all that its ``.proto`` says of it."""

    group: str
    name: str
    doc: str
    descriptor: MethodDescriptor
    request_type: type[AnyMessage]
    response_type: type[AnyMessage]
    fields: Mapping[str, Field]
    http_method: str
    http_path: str
    """Empty for the few RPCs that REST offers in another way."""
    path_has_slashes: bool
    """Whether the path's last field takes all the rest, as a file's path needs."""
    pure: bool
    queue: str
    """Set if the operation always runs as a job."""

    @classmethod
    def describe(cls, method: MethodDescriptor) -> Self:
        rules = options_of(method)[options_pb2.operation]
        route = options_of(method)[annotations_pb2.http]
        verb = route.WhichOneof("pattern")
        return cls(
            group=options_of(method.containing_service)[options_pb2.group],
            name=rules.name,
            doc=comment(method.full_name),
            descriptor=method,
            request_type=message_factory.GetMessageClass(method.input_type),
            response_type=message_factory.GetMessageClass(method.output_type),
            fields={field.name: Field.describe(field) for field in method.input_type.fields},
            http_method=(verb or "").upper(),
            http_path=getattr(route, verb).replace("=**}", "}") if verb else "",
            path_has_slashes=bool(verb) and getattr(route, verb).endswith("=**}"),
            pure=rules.pure,
            queue=rules.queue,
        )

    @cached_property
    def title(self) -> str:
        """As typed on the command line: ``boundary detect``."""
        return f"{self.group} {self.name}"

    @cached_property
    def rpc_path(self) -> str:
        return f"/{self.descriptor.containing_service.full_name}/{self.descriptor.name}"

    @property
    def runs_as_job(self) -> bool:
        """Whether it can."""
        return self.group not in PLATFORM_GROUPS

    @cached_property
    def changes_nothing(self) -> bool:
        """Whether it is safe to run again, when nobody knows if it ran."""
        options = self.descriptor.GetOptions()
        declared = options.idempotency_level == options.NO_SIDE_EFFECTS
        return self.pure or self.http_method == "GET" or declared

    @property
    def is_plain_call(self) -> bool:
        """One request and one response over REST, which needs no code of its own in a client."""
        return bool(self.http_path) and not self.descriptor.server_streaming

    @property
    def renderings(self) -> tuple[str, ...]:
        """The media types offered besides the typed response."""
        return self.fields["accept"].choices if "accept" in self.fields else ()

    def result_types(self, *, batch: bool) -> tuple[type[AnyMessage], tuple[str, ...]]:
        """The message that its job answers with, and the renderings kept beside that."""
        return (jobs_pb2.BatchResult, (ZIP,)) if batch else (self.response_type, self.renderings)

    @cached_property
    def takes_zip(self) -> bool:
        return any(field.kind is Kind.UPLOAD for field in self.form_fields.values())

    @cached_property
    def form_fields(self) -> Mapping[str, Field]:
        """Its own fields and, where it can run as one, ``batch``."""
        return {**self.fields, BATCH_FIELD.name: BATCH_FIELD} if self.batched else self.fields

    @cached_property
    def batched(self) -> Field | None:
        """The field that a batch fills with each of its files."""
        files = (field for field in self.fields.values() if field.kind is Kind.FILE)
        return next(files, None) if self.pure else None

    def in_path(self, name: str) -> bool:
        """Whether the REST route holds the named field."""
        return f"{{{name}}}" in self.http_path

    def service_of(self, request: AnyMessage) -> str:
        """The service whose code answers `request`."""
        return known_service(request.service if self.group == "models" else self.group)

    def form_field(self, name: str) -> Field:
        """The named field. A misspelt option is an error, never a silent default."""
        if name not in self.form_fields:
            raise InvalidInputError(
                f"{self.title} has no field {shown(name)}; it takes {', '.join(self.fields)}"
            )
        return self.form_fields[name]

    def build(self, values: Mapping[str, Any]) -> AnyMessage:
        """A request from Python values, a list for each repeated field. See also `complete`."""
        request = self.request_type()
        for name, value in values.items():
            field = self.form_field(name)
            try:
                if field.kind is Kind.OBJECT:
                    json_format.ParseDict({name: value}, request)
                elif field.kind is Kind.UPLOAD:
                    getattr(request, name).CopyFrom(value)
                elif field.repeated:
                    getattr(request, name).extend(value)
                else:
                    setattr(request, name, value)
            except (OverflowError, TypeError, ValueError, json_format.ParseError) as error:
                raise InvalidInputError(f"{name}: cannot be {shown(value)} ({error})") from error
        return request

    def complete(self, request: AnyMessage, *, batch: bool = False) -> None:
        """Fill in the defaults and check the rules. Requests that mean the same become equal."""
        if batch and self.batched is None:
            raise InvalidInputError(f"{self.title} cannot run as a batch")
        request.DiscardUnknownFields()
        for name, field in self.fields.items():
            value = getattr(request, name)
            given = request.HasField(name) if field.has_presence else bool(value)
            if batch and field is self.batched:
                if given:
                    raise InvalidInputError(
                        f"{name}: leave it out; the batch's files take its place"
                    )
            elif given:
                field.check_count(len(value) if field.repeated else 1)
                for item in value if field.repeated else (value,):
                    field.check(item)
            elif field.default and field.repeated:
                value.append(field.parse(field.default))
            elif field.default:
                setattr(request, name, field.parse(field.default))
            elif field.required:
                raise InvalidInputError(f"{name}: is missing or empty; send {field.kind.value}")


@cache
def catalogue() -> dict[str, Operation]:
    """Every operation, by title."""
    files = [
        importlib.import_module(f"{v1.__name__}.{module.name}").DESCRIPTOR
        for module in pkgutil.iter_modules(v1.__path__)
        if module.name.endswith("_pb2")
    ]
    operations = [
        Operation.describe(method)
        for file in files
        for service in file.services_by_name.values()
        for method in service.methods
    ]
    operations.sort(key=lambda operation: operation.group in PLATFORM_GROUPS)
    return {operation.title: operation for operation in operations}


@cache
def groups() -> dict[str, list[Operation]]:
    """The operations of each service, then those of the platform."""
    grouped: dict[str, list[Operation]] = {}
    for operation in catalogue().values():
        grouped.setdefault(operation.group, []).append(operation)
    return grouped


def group_doc(group: str) -> str:
    """What a group of operations is for."""
    return comment(groups()[group][0].descriptor.containing_service.full_name)


@cache
def service_names() -> tuple[str, ...]:
    """The vision services."""
    return tuple(group for group in groups() if group not in PLATFORM_GROUPS)


def known_service(name: str) -> str:
    """`name`, if a service has it."""
    if name not in service_names():
        raise NotFoundError(
            f"no service is named {shown(name)}; there are {', '.join(service_names())}"
        )
    return name


def package_of(service: str) -> str:
    """The Python package that holds a service's code and shipped models."""
    return "shapewise_" + service.replace("-", "_")
