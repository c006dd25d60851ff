"""Giving up on an answer that has taken too long."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from shapewise_core.errors import DeadlineError
from shapewise_core.settings import settings


@asynccontextmanager
async def deadline(
    asked_seconds: float = float("inf"), *, unlimited: bool = False
) -> AsyncIterator[asyncio.Timeout]:
    """Cancel the work inside after the time that the caller or the settings allow."""
    seconds = min(asked_seconds, settings().request_seconds)
    try:
        async with asyncio.timeout(None if unlimited else seconds) as timeout:
            yield timeout
    except TimeoutError:
        raise DeadlineError(
            f"no answer within {seconds:g} s; allow more time, or run it as a job"
        ) from None
