"""Errors as they cross a process boundary, and back."""

from http import HTTPStatus

from shapewise_api.v1.jobs_pb2 import Problem
from shapewise_core import errors
from shapewise_core.errors import ShapewiseError

_KINDS = [
    kind
    for kind in vars(errors).values()
    if isinstance(kind, type) and issubclass(kind, ShapewiseError)
]
_BY_HTTP_STATUS = {kind.http_status: kind for kind in _KINDS}
_BY_GRPC_STATUS = {kind.grpc_status: kind for kind in reversed(_KINDS)}
_TITLES = {status.value: status.phrase for status in HTTPStatus}

# A gRPC status travels in a header, percent-encoded, and clients cap headers at 8 kB.
_MOST_STATUS_BYTES = 2500


def problem(status: int, detail: str) -> Problem:
    """An RFC 9457 problem."""
    text = detail.encode(errors="backslashreplace").decode()
    return Problem(status=status, title=_TITLES.get(status, "Cancelled"), detail=text)


def problem_of(error: ShapewiseError) -> Problem:
    """The problem that reports `error`."""
    return problem(error.http_status, str(error))


def error_of(problem: Problem) -> ShapewiseError:
    """The error that `problem` reports."""
    return _BY_HTTP_STATUS.get(problem.status, ShapewiseError)(problem.detail)


def grpc_detail(error: ShapewiseError) -> str:
    """As much of the message as a gRPC status can carry."""
    return problem_of(error).detail.encode()[:_MOST_STATUS_BYTES].decode(errors="ignore")


def error_of_grpc(status: str, detail: str) -> ShapewiseError:
    """The error that a gRPC status reports."""
    return _BY_GRPC_STATUS.get(status, ShapewiseError)(detail)
