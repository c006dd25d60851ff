"""The failures that a caller can act on. Each message names the input, the cause and the remedy.

An error knows its HTTP status and the name of its gRPC status, and nothing of either framework.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar, Self


class ShapewiseError(Exception):
    """The base of all errors below; raised as itself only for a fault of the server's own."""

    http_status: ClassVar[int] = 500
    grpc_status: ClassVar[str] = "INTERNAL"


class InvalidInputError(ShapewiseError, ValueError):
    """A file or an option cannot be used."""

    http_status = 422
    grpc_status = "INVALID_ARGUMENT"

    def bare(self) -> Self:
        """A copy to keep for a `listing`. The traceback would keep the damaged file in memory."""
        return type(self)(str(self))

    @staticmethod
    def listing(
        summary: str, faults: Sequence[str | Exception], *, most: int = 50
    ) -> "InvalidInputError":
        """One error for many faults, a line each. If one of them is past a limit, so is it."""
        too_large = any(isinstance(fault, TooLargeError) for fault in faults)
        rest = [f"and {len(faults) - most} more"] if len(faults) > most else []
        lines = [f"{summary}:", *dict.fromkeys(map(str, faults[:most])), *rest]
        return (TooLargeError if too_large else InvalidInputError)("\n- ".join(lines))


class TooLargeError(InvalidInputError):
    """The input is past a stated limit."""

    http_status = 413
    grpc_status = "OUT_OF_RANGE"


class NotAcceptableError(InvalidInputError):
    """The operation cannot answer in any of the media types asked for."""

    http_status = 406


class UnauthenticatedError(ShapewiseError):
    """The API key is missing or wrong."""

    http_status = 401
    grpc_status = "UNAUTHENTICATED"


class ForbiddenError(ShapewiseError):
    """The request comes from somewhere that may not use this server."""

    http_status = 403
    grpc_status = "PERMISSION_DENIED"


class NotFoundError(ShapewiseError, LookupError):
    """No model, job or upload has that name."""

    http_status = 404
    grpc_status = "NOT_FOUND"


class ConflictError(ShapewiseError):
    """The request is sound, but the thing it names is in the wrong state for it."""

    http_status = 409
    grpc_status = "FAILED_PRECONDITION"


class CancelledError(ShapewiseError):
    """Nobody waits for the answer any more."""

    http_status = 499
    grpc_status = "CANCELLED"


class UnavailableError(ShapewiseError):
    """A part of the server is down or overloaded; the same request may succeed later."""

    http_status = 503
    grpc_status = "UNAVAILABLE"


class StoreUnavailableError(UnavailableError):
    """The store cannot be reached. A job that meets this waits, and is tried again."""


class DeadlineError(ShapewiseError):
    """The answer was not ready in the time allowed."""

    http_status = 504
    grpc_status = "DEADLINE_EXCEEDED"


class StorageFullError(ShapewiseError):
    """The store has no room left."""

    http_status = 507
    grpc_status = "RESOURCE_EXHAUSTED"


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put the name of a file or field in front of any complaint about it."""
    try:
        yield
    except InvalidInputError as error:
        raise type(error)(f"{name}: {error}") from error
