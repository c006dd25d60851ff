"""Running an operation. The gRPC host, the workers and the local command line all come here."""

import importlib
from functools import cache
from typing import Any

from shapewise_core.compute import parallel
from shapewise_core.contract.operations import AnyMessage, Operation, package_of
from shapewise_core.runtime import model_operations
from shapewise_core.runtime.service import Answer, Call, Service, Surroundings


@cache
def load_service(name: str) -> Service[Any]:
    """Import a service's code."""
    parallel.confine_libraries()
    service: Service[Any] = importlib.import_module(f"{package_of(name)}.service").service
    return service


def execute(operation: Operation, request: AnyMessage, surroundings: Surroundings) -> Answer:
    """Answer a request that has passed `Operation.complete`."""
    service = load_service(operation.service_of(request))
    handlers = model_operations.HANDLERS if operation.group == "models" else service.handlers
    call = Call(service, surroundings)
    with call.resources:
        return handlers[operation.name](request, call)
