"""The OpenAPI document, written from the same declarations as the routes."""

from importlib.metadata import version
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor

from shapewise_api.v1 import jobs_pb2
from shapewise_core.contract.fields import Field, Kind, comment
from shapewise_core.contract.media_types import EVENTS, JSON, PROBLEM, PROTOBUF, RENDERED, SUFFIXES
from shapewise_core.contract.operations import Operation, group_doc, groups, service_names
from shapewise_core.settings import settings

Schema = dict[str, Any]

_BINARY = {"type": "string", "format": "binary"}
_TYPES = {
    Kind.BOOLEAN: "boolean",
    Kind.INTEGER: "integer",
    Kind.NUMBER: "number",
    Kind.TEXT: "string",
}
_HEADERS = {
    "Prefer": "`respond-async` runs it as a job.",
    "Idempotency-Key": "Submitting the same request with the same key again gives the first job.",
    "Cache-Control": "`no-cache` computes again; `no-store` also keeps the answer uncached.",
    "Request-Timeout": "Seconds after which to give up.",
}


def document() -> Schema:
    """OpenAPI 3.1 for every REST route."""
    schemas: Schema = {}
    paths: dict[str, Schema] = {}
    tags = []
    for group, operations in groups().items():
        routed = [operation for operation in operations if operation.http_path]
        for operation in routed:
            route = paths.setdefault(operation.http_path, {})
            route[operation.http_method.lower()] = _operation(operation, schemas)
        if routed:
            tags.append({"name": group, "description": group_doc(group)})
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Shapewise",
            "summary": "Geometry from images, meshes and video.",
            "version": version("shapewise"),
        },
        "tags": tags,
        "x-suffixes": SUFFIXES,
        "paths": paths,
        "security": [{"key": []}] if settings().api_keys else [],
        "components": {
            "schemas": schemas,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(operation: Operation, schemas: Schema) -> Schema:
    parameters, body = [], []
    for name, field in operation.form_fields.items():
        in_path = operation.in_path(name)
        if in_path or operation.http_method != "POST":
            schema = _input(field)
            if name == "service":
                schema["enum"] = list(service_names())
            place = {"in": "path" if in_path else "query", "required": field.required}
            parameters.append({"name": name, "schema": schema, **place})
        else:
            body.append(field)
    if operation.runs_as_job:
        parameters += [
            {"name": name, "in": "header", "description": doc, "schema": {"type": "string"}}
            for name, doc in _HEADERS.items()
            if not operation.queue or name == "Idempotency-Key"
        ]
    described = {
        "operationId": operation.descriptor.name,
        "tags": [operation.group],
        "summary": operation.doc.partition(". ")[0].rstrip("."),
        "description": operation.doc,
        "parameters": parameters,
        "responses": _responses(operation, schemas),
        "x-shapewise": {
            "name": operation.name,
            "job": bool(operation.queue),
            "pure": operation.pure,
            "required": [name for name, field in operation.fields.items() if field.required],
        },
    }
    if body:
        form = {
            "type": "object",
            "properties": {field.name: _input(field) for field in body},
            # A batch takes the place of the first file.
            "required": [f.name for f in body if f.required and f is not operation.batched],
            "additionalProperties": False,
        }
        described["requestBody"] = {
            "required": True,
            "content": {"multipart/form-data": {"schema": form}},
        }
    return described


def _input(field: Field) -> Schema:
    rules = {
        "minimum": field.minimum,
        "maximum": field.maximum,
        "enum": list(field.choices) or None,
        "pattern": field.pattern and f"^{field.pattern}$",
        "default": field.parse(field.default) if field.default else None,
        "contentMediaType": JSON if field.kind is Kind.OBJECT else None,
        "x-model": field.names_model or None,
        "x-zip": field.kind is Kind.UPLOAD or None,
    }
    schema: Schema = dict(_BINARY) if field.is_file else {"type": _TYPES.get(field.kind, "string")}
    schema |= {name: value for name, value in rules.items() if value is not None}
    return ({"type": "array", "items": schema} if field.repeated else schema) | {
        "description": field.doc
    }


def _responses(operation: Operation, schemas: Schema) -> Schema:
    def typed(message: Any, media_type: str = JSON) -> Schema:
        return {media_type: {"schema": _message(message, schemas)}}

    def files(*media_types: str) -> Schema:
        return {media_type: {"schema": _BINARY} for media_type in media_types}

    answer = typed(operation.descriptor.output_type) | files(*operation.renderings, PROTOBUF)
    if operation.title == "jobs watch":
        answer = {EVENTS: {"schema": {"type": "string"}}}
    elif operation.title == "jobs result":
        answer = files(*SUFFIXES) | {JSON: {"schema": {"type": "object"}}}
    elif operation.renderings and operation.fields["accept"].default:
        del answer[JSON]

    responses: Schema = {"200": {"description": "The answer.", "content": answer}}
    if operation.queue:
        responses = {}
    if operation.runs_as_job:
        result = operation.descriptor.output_type
        _message(result, schemas)
        responses["202"] = {
            "description": f"The job, at `Location`. Its result is a {result.name}.",
            "content": typed(jobs_pb2.Job.DESCRIPTOR) | files(PROTOBUF),
        }
    problem = typed(jobs_pb2.Problem.DESCRIPTOR, PROBLEM)
    return responses | {"default": {"description": "What went wrong.", "content": problem}}


def _message(message: Descriptor, schemas: Schema) -> Schema:
    """The schema of `to_plain`'s output, added to `schemas` with those that it refers to."""
    if message.full_name == "google.protobuf.Timestamp":
        return {"type": "string", "format": "date-time"}
    if message.full_name == "google.protobuf.Struct":
        return {"type": "object"}
    if message.name not in schemas:
        schemas[message.name] = {}  # Ends the recursion of a message that contains itself.
        fields = [field for field in message.fields if field.name != RENDERED]
        schemas[message.name] = {
            "type": "object",
            "description": comment(message.full_name),
            "properties": {
                field.name: _output(field, schemas) | {"description": comment(field.full_name)}
                for field in fields
            },
            "required": [field.name for field in fields],
        }
    return {"$ref": f"#/components/schemas/{message.name}"}


def _output(field: FieldDescriptor, schemas: Schema) -> Schema:
    if (message := field.message_type) and message.GetOptions().map_entry:
        values = _output(message.fields_by_name["value"], schemas)
        return {"type": "object", "additionalProperties": values}
    if message:
        schema = _message(message, schemas)
    elif (kind := Kind.of(field)) is Kind.FILE:
        schema = {"type": "string", "contentEncoding": "base64"}
    else:
        schema = {"type": _TYPES[kind]}
    if field.is_repeated:
        return {"type": "array", "items": schema}
    return {"anyOf": [schema, {"type": "null"}]} if field.has_presence else schema
