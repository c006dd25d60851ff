"""The handlers of ``ModelService``, which every service offers for its own models."""

from typing import Any

from shapewise_api.v1 import models_pb2 as pb
from shapewise_core.contract.media_types import PNG, ZIP
from shapewise_core.errors import NotFoundError, naming
from shapewise_core.runtime.service import Answer, Call, Handler, model_message


def _list(request: pb.ListModelsRequest, call: Call[Any]) -> Answer:
    registry = call.registry
    versions = [
        registry.resolve(f"{name}@{number}")
        for name in registry.names()
        for number in registry.numbers(name)
    ]
    models = [model_message(version, call.model_file(version)) for version in versions]
    return Answer(pb.ListModelsResponse(models=models))


def _get(request: pb.GetModelRequest, call: Call[Any]) -> Answer:
    version = call.registry.resolve(request.name)
    file = call.model_file(version)
    if request.accept and not file.plot:
        raise NotFoundError(f"the card of {version} has no plot")
    response = pb.GetModelResponse(
        model=model_message(version, file), versions=call.registry.numbers(version.name)
    )
    return Answer(response, {PNG: lambda: file.plot})


def _export(request: pb.ExportModelRequest, call: Call[Any]) -> Answer:
    version = call.registry.resolve(request.name)
    response = pb.ExportModelResponse(model=str(version))
    return Answer(response, {ZIP: lambda: call.registry.read(version)})


def _import(request: pb.ImportModelRequest, call: Call[Any]) -> Answer:
    with naming("file"):
        file = call.service.read_model(request.file)
        return Answer(call.publish(request.name, file))


def _delete(request: pb.DeleteModelRequest, call: Call[Any]) -> Answer:
    return Answer(pb.DeleteModelResponse(versions=call.registry.delete(request.name)))


HANDLERS: dict[str, Handler] = {
    "list": _list,
    "get": _get,
    "export": _export,
    "import": _import,
    "delete": _delete,
}
