"""Structured logs on standard error: JSON lines, or plain text on a terminal."""

import logging
import sys

import structlog

from shapewise_core.errors import ShapewiseError
from shapewise_core.settings import settings

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


def configure(part: str) -> None:
    """Send this process's logs, and its libraries' warnings, out under the name of `part`."""
    stamps: list[structlog.typing.Processor] = [
        lambda logger, method, event: {**event, "part": part},
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,
    ]
    renderer: structlog.typing.Processor = (
        structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    structlog.configure(
        processors=[*stamps, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(settings().log_level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(processor=renderer, foreign_pre_chain=stamps)
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("shapewise_core").setLevel(settings().log_level.upper())
    logging.captureWarnings(True)


def presentable(error: BaseException) -> ShapewiseError:
    """The error to show the caller. A bug's details go to the log alone."""
    if isinstance(error, ShapewiseError):
        return error
    log.error("unexpected error", exc_info=error)
    if isinstance(error, MemoryError):
        return ShapewiseError("the server ran out of memory; try a smaller input")
    return ShapewiseError(f"the server failed with {type(error).__name__}; its log has the details")
